"""A quick look at each file, to learn in what order files are best analysed."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from spark_lineage.model import Dataset, Gap, Origin, Process, Resolver
from spark_lineage.sources.readers.source_file import SourceFile
from spark_lineage.sources.repository.order import RunOrder
from spark_lineage.sources.repository.reading import EntryReader, Item
from spark_lineage.sources.sql.definitions import DefinedName, defined_by
from spark_lineage.sources.sql.script.statements import Statement
from spark_lineage.sources.sql.session import Switch

_PART = r"(?:`[^`]+`|[\w\ue000\ue001]+)"
_NAME = rf"{_PART}(?:\.{_PART})*"
_LISTED = rf"(?:(?:\s+as)?(?:\s+\w+)?\s*,\s*{_NAME})*"
# Applied to lower case. It is a forecast: a table that it misses costs time, and changes nothing.
_MENTION = re.compile(
    rf"\b(?:from\s+({_NAME}{_LISTED})|(?:join|into|overwrite|table|like|using|update|view)\s+"
    rf"(?:table\s+|if\s+exists\s+)?({_NAME}))"
)
_FIRST_NAME = re.compile(rf"(?:^|,)\s*({_NAME})")
_DROP = re.compile(r"drop\s+(?:table|(?:materialized\s+)?view)\s+(?:if\s+exists\s+)?", re.I)
_UNLESS_EXISTS = re.compile(r"(?:\w+\s+){2,5}if\s+not\s+exists\b")
_KEEPS_COLUMNS = re.compile(r"\bpartitions?\b|properties\b|\bconcatenate\b|\bcompact\b")
_CHANGES_COLUMNS = re.compile(r"\bcolumns?\b|\bselect\b")
_FEW_DEFINERS = 16


class Outline(NamedTuple):
    name: str
    kind: str
    #: Of the statements and their places, after variables and calls.
    digest: str
    size: int
    creates: frozenset[Dataset]
    #: Those of them that it only creates IF NOT EXISTS, and so does not rebuild.
    provides: frozenset[Dataset]
    alters: frozenset[Dataset]
    mentions: frozenset[Dataset]
    #: The files that ran as a part of it, and those of them that a `source` directive named.
    called: frozenset[str]
    sourced: frozenset[str]
    #: The code that was not read, and the files of which nothing else was.
    passed_over: tuple[Gap, ...]
    not_understood: frozenset[str]
    #: As in `Trail`.
    unreached: tuple[tuple[str, frozenset[Origin]], ...] = ()
    reached: frozenset[Origin] = frozenset()
    roots: frozenset[Origin] = frozenset()
    sites: tuple[tuple[Origin, bool], ...] = ()
    asks_columns: bool = False
    #: The base names that it looked for and the files that it read, with a digest of all it found.
    sought: tuple[str, ...] = ()
    consulted: tuple[str, ...] = ()
    surroundings: str = ""
    #: Its writes that no file comes to. They are known once all files have been outlined.
    missed: tuple[Gap, ...] = ()


class HashingIterator:
    """Passes what was read on, and fingerprints it on the way."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._items = items
        self._hash = hashlib.sha256()

    def __iter__(self) -> Iterator[Item]:
        for item in self._items:
            if isinstance(item, Statement):
                text = f"{item[1:]!r}{len(item.text)}:{item.text}"
            else:
                text = repr(item.to_dict() if isinstance(item, Process) else item)
            self._hash.update(text.encode("utf-8", "surrogatepass"))
            yield item

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()


def outline(
    file: SourceFile,
    reading: EntryReader,
    kind: str,
    resolver: Resolver,
    seen: Callable[[Item], None],
) -> Outline:
    size = 0
    databases: dict[int, str] = {}
    defines: dict[str, set[Dataset]] = {"table": set(), "alter": set()}
    rebuilds: set[Dataset] = set()
    mentions: set[tuple[str, str]] = set()
    paths: set[Dataset] = set()
    items = HashingIterator(reading)
    for item in items:
        seen(item)
        if isinstance(item, Switch):
            current = item
            databases.setdefault(item.session, item.database)
        if not isinstance(item, Statement):
            continue
        text, database = item.text, databases[current.session]
        size += len(text)
        if item.frame and item.frame.option("named"):
            path = resolver.path(item.frame.option("path"), file=current.job)
            (defines["table"] if item.frame.rule == "save" else paths).add(path)
        lower = text.lower()
        for listed, single in _MENTION.findall(lower):
            mentions.update((n, database) for n in _FIRST_NAME.findall(listed) or [single])
        if dropped := dropped_by(text, current.dialect):
            rebuilds.add(table_of(dropped, database, resolver))
        defined = defined_by(text, current.dialect)
        if defined and defined.kind == "use":
            databases[current.session] = defined.parts[-1]
        elif defined and (defined.kind == "table" or _may_change_columns(lower)):
            table = table_of(defined, database, resolver)
            defines[defined.kind].add(table)
            if defined.kind == "table" and not _UNLESS_EXISTS.match(lower):
                rebuilds.add(table)
    passed_over = {gap.origin.file or "" for gap in reading.passed_over if gap.origin}
    return Outline(
        name=file.name or "",
        kind=kind,
        digest=items.digest,
        size=size,
        creates=frozenset(defines["table"]),
        provides=frozenset(defines["table"] - rebuilds),
        alters=frozenset(defines["alter"] - defines["table"]),
        mentions=frozenset(paths).union(
            resolver.table(name.replace("`", "").split("."), db) for name, db in mentions
        ),
        called=frozenset(file.trail.used),
        sourced=frozenset(reading.sourced),
        passed_over=tuple(dict.fromkeys(reading.passed_over)),
        not_understood=frozenset(passed_over - reading.understood),
        unreached=tuple(file.trail.unreached.items()),
        reached=frozenset(file.trail.reached),
        roots=frozenset(file.trail.roots),
        sites=tuple(file.trail.sites.items()),
        asks_columns=file.trail.asks_columns,
        sought=tuple(sorted(file.trail.sought)),
        consulted=tuple(sorted(file.trail.consulted)),
    )


def dropped_by(text: str, dialect: str) -> DefinedName | None:
    drop = _DROP.match(text)
    return defined_by(f"ALTER TABLE {text[drop.end() :]}", dialect) if drop else None


def table_of(defined: DefinedName, database: str, resolver: Resolver) -> Dataset:
    if defined.path:
        return resolver.path(defined.path, globs=False)
    # SHOW CREATE TABLE prints `sales.orders` inside one pair of backticks.
    parts = defined.parts[0].split(".") if len(defined.parts) == 1 else defined.parts
    return resolver.table(parts, database)


def _may_change_columns(alter: str) -> bool:
    return bool(_CHANGES_COLUMNS.search(alter) or not _KEEPS_COLUMNS.search(alter))


def levels(outlines: Sequence[Outline], order: RunOrder) -> list[list[Outline]]:
    """Groups of files, each after those that seem to define its tables. Circles are cut."""
    definers: dict[Dataset, list[int]] = {}
    for index, file in enumerate(outlines):
        for dataset in file.creates | file.alters:
            definers.setdefault(dataset, []).append(index)

    # A number beyond the files' stands for all of a table's definers, which many files may need.
    whole = {dataset: len(outlines) + n for n, dataset in enumerate(definers)}
    ties = {
        dataset: set().union(*[order.ties(outlines[index].name) for index in indexes])
        for dataset, indexes in definers.items()
        if len(indexes) > _FEW_DEFINERS
    }

    def needed(dataset: Dataset, index: int) -> list[int]:
        file, others = outlines[index], definers.get(dataset, [])
        is_apart = dataset in ties and ties[dataset].isdisjoint(order.ties(file.name))
        if is_apart and dataset not in file.alters:
            return [whole[dataset]]
        earlier = [i for i in others if not order.before(file.name, outlines[i].name)]
        return [
            other
            for other in earlier or others
            if dataset not in file.alters or other < index or dataset in outlines[other].creates
        ]

    needs = {
        index: sorted(
            {n for dataset in file.mentions - file.creates for n in needed(dataset, index)}
        )
        for index, file in enumerate(outlines)
    }
    depths = _depths(needs | {whole[dataset]: definers[dataset] for dataset in ties})
    grouped: dict[int, list[Outline]] = {}
    for index, file in enumerate(outlines):
        grouped.setdefault(depths[index], []).append(file)
    return [grouped[depth] for depth in sorted(grouped)]


def _depths(needs: Mapping[int, Sequence[int]]) -> dict[int, int]:
    depths: dict[int, int] = {}
    begun = set()
    stack = list(reversed(list(needs)))
    while stack:
        node = stack[-1]
        if node not in begun:
            begun.add(node)
            stack.extend(other for other in needs[node] if other not in begun)
            continue
        stack.pop()
        if node not in depths:
            depths[node] = 1 + max((depths.get(other, 0) for other in needs[node]), default=0)
    return depths
