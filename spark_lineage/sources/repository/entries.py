"""A file that others call is read where they call it, and not also alone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from spark_lineage.model import Origin, Process
from spark_lineage.model.identity import id_within
from spark_lineage.sources.repository.analysis.outline import Outline
from spark_lineage.sources.repository.finding import InputFiles
from spark_lineage.sources.sql import gaps

#: Those that call the most come first, so that what they call need not be outlined.
_CALLERS = ("oozie", "shell", "notebook", "python")


def entry_files(found: InputFiles, outline: Callable[[str], Outline]) -> list[Outline]:
    """The outlines of the files that nothing calls, in the order of their names."""

    def likely_caller(name: str) -> tuple[int, int]:
        kind = found.kinds[name]
        return _CALLERS.index(kind) if kind in _CALLERS else len(_CALLERS), name.count("/")

    entries: dict[str, Outline] = {}
    inside: set[str] = set()
    unreached: dict[str, frozenset[Origin]] = {}
    both: set[str] = set()

    def enter(name: str) -> None:
        file = entries[name] = outline(name)
        # Naming a script has it read alone, even if another sources it.
        called = file.called - (file.sourced & found.named) - {name}
        inside.update(called)
        for other in called - both:
            entries.pop(other, None)
        for other, writes in file.unreached:
            unreached[other] = unreached.get(other, writes) & writes

    names = sorted(found.kinds, key=likely_caller)
    for name in names:
        if name not in inside:
            enter(name)
    # A script may have branches for arguments that no caller gives.
    for name in names:
        if unreached.get(name) and name not in entries:
            both.add(name)
            enter(name)
    _read_roots(entries, found, outline)
    return [entries[name] for name in found.kinds if name in entries]


def _read_roots(
    entries: dict[str, Outline], found: InputFiles, outline: Callable[[str], Outline]
) -> None:
    """Python that may write, and that no file comes to, is read alone or else counted."""
    reached = {place for file in entries.values() for place in file.reached}
    # A file has consulted all that its imports have, so callers come first.
    for file in sorted(entries.values(), key=lambda file: -len(file.consulted)):
        if roots := file.roots - reached:
            found.roots[file.name] = roots
            entries[file.name] = outline(file.name)
            reached |= entries[file.name].reached
    for name, file in entries.items():
        missed = [gaps.not_reached(*site) for site in file.sites if site[0] not in reached]
        reached.update(origin for origin, _ in file.sites)
        entries[name] = file._replace(missed=tuple(missed)) if missed else file


class Repeats:
    """Several calls may run one statement, and several files may have one job's name."""

    def __init__(self) -> None:
        self._owners: dict[str, tuple[str, set[int]]] = {}
        self._seen: set[tuple[str, int]] = set()

    def kept_apart(
        self, processes: Iterable[Process], entry: str, repeated: list[Process]
    ) -> Iterator[Process]:
        """Each process once, and different ones under different ids.

        Those that an earlier entry file gave are added to `repeated`.
        """
        for process in processes:
            shape = (process.origin, process.inputs, process.sql)
            owner, shapes = self._owners.setdefault(process.id, (entry, set()))
            if owner == entry:
                shapes.add(hash(shape))
            elif hash(shape) not in shapes:
                process = replace(process, id=id_within(entry, process.id))
            content = hash((shape, process.columns, process.rows_digest, process.gaps))
            if (process.id, content) not in self._seen:
                self._seen.add((process.id, content))
                yield process
            elif owner != entry:
                repeated.append(process)


def distinct(processes: Iterable[Process]) -> Iterator[Process]:
    """The processes, less those that a loop or another call repeats with other literals.

    Only their digests differ, which matter to the check alone.
    """
    seen: set[int] = set()
    for each in processes:
        columns = tuple((column.path, column.sources) for column in each.columns)
        place = each.origin, each.job, each.operation, each.sql
        key = hash((place, each.inputs, each.outputs, columns, each.influences, each.gaps))
        if key not in seen:
            seen.add(key)
            yield each
