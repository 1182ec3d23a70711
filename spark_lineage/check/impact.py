"""What each change reaches downstream, and which readers it breaks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from spark_lineage.check.changes import REMOVALS, LineageChange
from spark_lineage.check.faults import cannot_run
from spark_lineage.check.findings import Finding, PathStep, name_of, step_of
from spark_lineage.check.lock import Lock
from spark_lineage.check.reading import last_word
from spark_lineage.check.repository import Repository
from spark_lineage.check.scope import PolicyScope
from spark_lineage.graph import Direction, Edge, Graph, walk
from spark_lineage.graph.impact import of_change
from spark_lineage.graph.positions import is_position
from spark_lineage.graph.traversal import best_hops
from spark_lineage.model import (
    Column,
    Dataset,
    Dependency,
    Gap,
    Operation,
    Origin,
    Process,
    Resolver,
    split_name,
)

Place = tuple[Column, Origin | None]


# A rewrite of everything would list all that is downstream once for each change. Past these limits
# a list is cut, and says so. Whether a change breaks anything is always settled in full.
_MOST_FOR_ONE = 5_000
_MOST_FOR_ALL = 200_000
_LEAST_FOR_ONE = 20


def column_of(change: LineageChange, repository: Repository) -> Column:
    name = change.dataset
    dataset = repository.datasets.get(name) or replace(Resolver().named(name), name=name)
    return Column(dataset, change.path)


def affected(column: Column) -> Column:
    """A column that is written by position may be any of its table's."""
    return column.dataset.column() if column.path and is_position(column.path[0]) else column


class _Followed(Graph):
    """Some graphs as one. A whole dataset's edges are sifted once, and not for each change."""

    def __init__(self, *graphs: Graph) -> None:
        super().__init__()
        self._graphs = graphs
        self._wholes: dict[Column, list[Edge]] = {}

    def at(self, column: Column, direction: Direction) -> list[Edge]:
        if column in self._wholes:
            return self._wholes[column]
        edges = [edge for graph in self._graphs for edge in graph.at(column, direction)]
        if not column.path:
            start, follow = of_change(column)
            edges = self._wholes[column] = [edge for edge in edges if follow(start, edge)]
        return edges


class Impact:
    """The present graph, with the edges that led from columns which no longer exist."""

    def __init__(self, scope: PolicyScope, before: Lock) -> None:
        self._scope = scope
        self._repository = repository = scope.repository
        changes = [change for change, _ in scope.changes]
        self._before = before
        self._budget = _MOST_FOR_ALL
        self._column_names: dict[Dataset, list[str]] = {}
        removed = [column_of(c, repository) for c in changes if c.kind in REMOVALS]
        self._resized = {column_of(c, repository) for c in changes if c.kind == "column_removed"}
        self._broken = {column: list(self._broken_by(column)) for column in removed}
        self._vanished = Graph(self._vanished_edges(removed))
        lost = Graph([*self._vanished, *(e for es in self._broken.values() for e in es)])
        self._present, self._with_lost = _Followed(scope.graph), _Followed(lost, scope.graph)

    def finding(self, change: LineageChange, origin: Origin | None) -> Finding:
        column = column_of(change, self._repository)
        finding = Finding(
            "change", change.kind, subject=name_of(column), message=change.message, origin=origin
        )
        start = PathStep(finding.subject, origin)
        if change.kind in REMOVALS:
            finding.breaks = self._breaks(column, start)
        elif change.kind == "column_added":
            edges = (*self._miscounted(column), *self._made_ambiguous(column))
            finding.breaks = [_broken(edge, start) for edge in edges]
        limit = max(min(self._budget, _MOST_FOR_ONE), _LEAST_FOR_ONE)
        graph = self._with_lost if change.kind in REMOVALS else self._present
        first, follow = of_change(affected(column))
        hops = list(islice(walk(graph, [first], "downstream", follow=follow), limit + 2))
        self._budget -= len(hops)
        finding.truncated = len(hops) > limit + 1
        steps = {id(hops[0]): start}
        for hop in hops[1 : limit + 1]:
            columns = () if hop.column.path else self._columns(hop.column.dataset)
            steps[id(hop)] = step_of(hop, steps[id(hop.previous)], columns)
        finding.impact = [
            steps[id(hop)] for hop in best_hops(hops[: limit + 1]).values() if hop.edge
        ]
        return finding

    def _columns(self, dataset: Dataset) -> list[str]:
        if dataset not in self._column_names:
            self._column_names[dataset] = list(map(str, self._repository.columns(dataset)))
        return self._column_names[dataset]

    def _breaks(self, column: Column, start: PathStep) -> list[PathStep]:
        """Its readers, and those of the columns that vanish with it, as through `SELECT *`."""
        hops = list(walk(self._vanished, [column], "downstream"))
        steps: dict[int, PathStep] = {}
        found = {}
        for hop in hops:
            step = steps[id(hop)] = step_of(hop, steps[id(hop.previous)]) if hop.edge else start
            # A gap names a view's tables as well as the view, and the longer path is the true one.
            found.update({(e.target, e.origin): _broken(e, step) for e in self._broken[hop.column]})
        return list(found.values())

    def _vanished_edges(self, removed: Sequence[Column]) -> Iterator[Edge]:
        by_name = {str(column): column for column in removed if column.path}
        for target in by_name.values():
            locked = self._before.get(target.dataset.name)
            assert locked is not None
            for read in sorted(locked.columns[target.path].sources):
                source = by_name.get(read.via[0] if read.via else read.name)
                if source is not None and source.dataset != target.dataset:
                    place = self._repository.place(target)
                    yield Edge(
                        source,
                        target,
                        kind="column",
                        dependency=Dependency.IDENTITY,
                        process="",
                        origin=place,
                    )

    def _broken_by(self, removed: Column) -> Iterator[Edge]:
        dataset, path = removed
        readers = self._repository.readers
        # A script that builds a table for its own use has it for as long as it needs.
        unharmed = set() if path else self._repository.builders(dataset)
        unharmed &= {ending.job for ending in self._repository.endings.get(dataset, ())}
        # A table that goes leaves its folder behind, but a column that goes is missed there too.
        for holder in (dataset, *(self._repository.linked.get(dataset, ()) if path else ())):
            for process in readers.get(holder, ()):
                if not Operation.of(process.operation).is_ddl and process.job not in unharmed:
                    yield from _edges(removed, process, _uses(process, Column(holder, path)))
        for process in self._repository.writers.get(dataset, ()) if path else ():
            unread = (g for g in process.gaps if g.reason == "unknown_column" and not g.datasets)
            gaps = [gap for gap in unread if gap.subject.lower() == removed.name]
            yield from _edges(removed, process, ((dataset.column(), gap.origin) for gap in gaps))
        yield from self._rebound(removed) if path else self._left_dangling(removed)
        if removed in self._resized:
            yield from self._miscounted(removed)

    def _miscounted(self, column: Column) -> Iterator[Edge]:
        """The statements that match columns by position, and no longer add up."""
        if len(column.path) != 1:
            return
        repository, dataset = self._repository, column.dataset
        for process in (*repository.readers.get(dataset, ()), *repository.writers.get(dataset, ())):
            for gap in process.gaps:
                if gap.reason == "column_count" and dataset in (*gap.datasets, *process.outputs):
                    targets = [o.column() for o in process.outputs if not self._had(o, gap)]
                    yield from _edges(column, process, ((t, gap.origin) for t in targets))

    def _made_ambiguous(self, added: Column) -> Iterator[Edge]:
        """The statements that name another table's column of that name, without its table."""
        for process in self._repository.readers.get(added.dataset, ()):
            for gap in process.gaps:
                is_named = gap.reason == "ambiguous_column" and gap.subject.lower() == added.name
                if is_named and cannot_run(gap):
                    yield from _edges(added, process, _touched(process, gap))

    def _rebound(self, removed: Column) -> Iterator[Edge]:
        """Edges to the statements that still name a removed column.

        Once a column is gone, its bare name is put down to a joined table of unknown schema.
        """
        repository = self._repository
        for process in repository.readers.get(removed.dataset, ()):
            for other in process.inputs:
                if other == removed.dataset or other in repository.definitions or other.schema:
                    continue
                instead = Column(other, removed.path)
                for target, origin in _uses(process, instead):
                    locked = self._before.get(target.dataset.name)
                    was_read = locked and locked.reads(target, removed)
                    if locked and was_read and not locked.reads(target, instead):
                        yield from _edges(removed, process, [(target, origin)])

    def _left_dangling(self, removed: Column) -> Iterator[Edge]:
        """Edges to the statements that still name a removed dbt model.

        Once a dbt model is gone, a `ref` to it names a table in a database that is not known.
        """
        repository, name = self._repository, removed.dataset.name
        for instead in self._undefined.get(last_word(name), ()):
            for process in repository.readers.get(instead, ()):
                for target, origin in _uses(process, instead.column()):
                    locked = self._before.get(target.dataset.name)
                    reads = locked.facts["read"] if locked else set()
                    if name in reads and instead.name not in reads:
                        yield from _edges(removed, process, [(target, origin)])

    @cached_property
    def _undefined(self) -> dict[str, list[Dataset]]:
        """The tables with a symbol in their names that nothing defines, by their last word."""
        repository = self._repository
        found: dict[str, list[Dataset]] = {}
        for table in repository.symbolic:
            if table not in repository.writers and table not in repository.definitions:
                found.setdefault(last_word(table.name), []).append(table)
        return found

    def _had(self, dataset: Dataset, gap: Gap) -> bool:
        locked = self._before.get(dataset.name)
        return locked is not None and gap.reason in locked.facts["gap"]


def _broken(edge: Edge, previous: PathStep) -> PathStep:
    return PathStep(name_of(edge.target), edge.origin, "fails here", previous)


def _edges(source: Column, process: Process, places: Iterable[Place]) -> Iterator[Edge]:
    for target, origin in places:
        how = Dependency.TRANSFORMATION if target.path else Dependency.FILTER
        yield Edge(
            source,
            target,
            kind="column",
            dependency=how,
            process=process.id,
            origin=origin or process.origin,
        )


def _uses(process: Process, removed: Column) -> list[Place]:
    def is_removed(column: Column) -> bool:
        return column.dataset == removed.dataset and column.path[:depth] == removed.path

    depth = len(removed.path)
    wholes = [output.column() for output in process.outputs]
    found: list[Place] = []
    for written in process.columns:
        read = (c for s in written.sources if not s.opaque for c in (s.column, *s.via))
        if written.column and any(map(is_removed, read)):
            found.append((written.column, written.origin))
    read = (c for s in process.influences for c in (s.column, *s.via))
    if any(map(is_removed, (*read, *process.also_reads))) or not (found or depth):
        found += [(whole, process.origin) for whole in wholes]
    for gap in process.gaps:
        if depth and _lacks(gap, removed):
            found += _touched(process, gap)
    return found


def _touched(process: Process, gap: Gap) -> list[Place]:
    columns = [c.column for c in process.columns if c.column and c.path[0] in gap.columns]
    return [(target, gap.origin) for target in columns or [o.column() for o in process.outputs]]


def _lacks(gap: Gap, column: Column) -> bool:
    """Whether a gap is there because the column is not."""
    if gap.reason != "unknown_column" or (gap.datasets and column.dataset not in gap.datasets):
        return False
    return column.path[-1] in split_name(gap.subject.lower())
