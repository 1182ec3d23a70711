"""A job may be both recorded and read. The recording wins, until the job's source changes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from spark_lineage.check.reading import file_digest, file_of
from spark_lineage.model import Origin, OutputColumn, Process
from spark_lineage.model.symbols import symbols_of
from spark_lineage.settings import Settings
from spark_lineage.sources import readers
from spark_lineage.sources.files import Disk
from spark_lineage.sources.readers.options import FileOptions
from spark_lineage.sources.readers.source_file import SourceFile
from spark_lineage.sources.readers.tree import Tree
from spark_lineage.sources.repository.reading import EntryReader

#: With any other gap, the source may not show all of a write's logic.
_HIDE_NO_LOGIC = ("unknown_schema", "unbound_variable", "ambiguous_column")


class JobSources:
    """The files that a job is made of: those that led to its write, and all that they read."""

    def __init__(self, settings: Settings) -> None:
        self._tree = Tree(Disk(settings.root), settings)

    def digests(self, callers: Iterable[str], is_test: Callable[[str], bool]) -> dict[str, str]:
        names = {name for caller in callers for name in self._with_imports(caller)}
        files = self._tree.files
        return {name: file_digest(files, name) for name in sorted(names) if not is_test(name)}

    def _with_imports(self, name: str) -> set[str]:
        def read() -> set[str]:
            file = SourceFile(name, FileOptions.of(name, self._tree.settings), self._tree)
            list(EntryReader(file, readers.PYTHON))
            return {name, *file.trail.consulted}

        return self._tree.memo(("job", name), read)


def sources_of(recorded: Process) -> list[str]:
    """A recording of an earlier release names only the file that holds the write."""
    own = file_of(recorded.origin)
    return [name for name, _ in recorded.code] or ([own] if own.endswith(".py") else [])


def changed_sources(recorded: Process, files: Disk) -> list[str]:
    return [name for name, then in recorded.code if file_digest(files, name) != then]


def is_same_write(declared: Process, recorded: Process) -> bool:
    """A test may write elsewhere than the job does, so an unknown name is told by its line."""
    if recorded.operation == "SELECT" and declared.operation != "SELECT":
        return False
    if declared.sql is not None and not file_of(declared.origin).endswith(".py"):
        return declared.job in sources_of(recorded) and declared.outputs == recorded.outputs
    here, there = declared.origin or Origin(), recorded.origin or Origin()
    if declared.job not in sources_of(recorded) and here.file != there.file:
        return False
    is_unnamed = not declared.outputs or any(map(symbols_of, declared.outputs))
    if is_unnamed and declared.job in sources_of(recorded):
        return here[:2] == there[:2]
    return declared.outputs == recorded.outputs


def joined(
    declared: Sequence[Process], recorded: Sequence[Process], only_to_compare: Collection[str]
) -> list[Process]:
    """Each write once. The jobs that were read `only_to_compare` add none of their own."""
    by_source: dict[str, list[Process]] = {
        name: [] for each in recorded for name in sources_of(each)
    }
    for process in declared:
        for name in {process.job, file_of(process.origin)} & by_source.keys():
            by_source[name].append(process)
    replaced: set[int] = set()
    winners = []
    for each in recorded:
        near = {id(p): p for name in sources_of(each) for p in by_source[name]}.values()
        same = [process for process in near if is_same_write(process, each)]
        replaced.update(map(id, same))
        winners.append(_with_logic_of(same, each))
    kept = [p for p in declared if id(p) not in replaced and p.job not in only_to_compare]
    return [*kept, *winners]


def _with_logic_of(declared: Sequence[Process], recorded: Process) -> Process:
    """A run sees the time of day as a literal, so the source says better whether logic changed."""
    line = recorded.origin and recorded.origin.line
    same = [p for p in declared if p.origin and p.origin.line == line] or declared
    if len(same) != 1 or any(gap.reason not in _HIDE_NO_LOGIC for gap in same[0].gaps):
        return recorded

    def taken(
        columns: Sequence[OutputColumn], read: Sequence[OutputColumn]
    ) -> tuple[OutputColumn, ...]:
        by_name, by_place = (
            {c.path: c for c in read},
            {c.position: c for c in read if c.by_position},
        )
        pairs = ((c, by_name.get(c.path) or by_place.get(c.position)) for c in columns)
        return tuple(
            column._replace(digest=other.digest, origin=other.origin) if other else column
            for column, other in pairs
        )

    columns = taken(recorded.columns, same[0].columns)
    return replace(recorded, columns=columns, rows_digest=same[0].rows_digest)
