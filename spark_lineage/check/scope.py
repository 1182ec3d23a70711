"""What a rule can see, and the names in a policy resolved against it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from spark_lineage.check.changes import REMOVALS, LineageChange
from spark_lineage.check.lock import Lock
from spark_lineage.check.repository import Repository
from spark_lineage.graph import Graph, Hop, Tag
from spark_lineage.graph.edges import nested_paths
from spark_lineage.graph.patterns import ColumnPattern, DatasetPattern
from spark_lineage.graph.positions import position_edges
from spark_lineage.graph.tags import columns_of
from spark_lineage.model import Column, Dataset, Field, FieldPath, Operation, OutputColumn, Process

#: A column, as a plain pair: most are never looked at.
Place = tuple[Dataset, FieldPath]


@dataclass
class PolicyScope:
    repository: Repository
    #: What the code is compared with, if anything.
    before: Lock | None = None
    #: The same in full, when that is a git revision.
    former: Repository | None = None
    changes: Sequence[tuple[LineageChange, Column]] = ()

    def __post_init__(self) -> None:
        self._matches: dict[ColumnPattern, list[Column]] = {}

    @cached_property
    def graph(self) -> Graph:
        repository = self.repository
        by_position = position_edges(repository, repository.datasets.values())
        return Graph.of(repository.processes, [*repository.links, *by_position])

    def datasets(self, patterns: Sequence[DatasetPattern]) -> set[Dataset]:
        """The matching datasets, and those with the same data, as a table's folder has."""
        everything, linked = self.repository.datasets.values(), self.repository.linked
        named = {d for pattern in patterns for d in everything if pattern.matches(d)}
        stored = {other for dataset in named for other in linked.get(dataset, ())}
        # A table's folder includes those beneath it, unless another table has them.
        beneath = (inner for inner, outer in nested_paths(everything) if outer in stored)
        return named | stored | {path for path in beneath if path not in linked}

    def possibly(self, patterns: Sequence[DatasetPattern]) -> set[Dataset]:
        """Those that the patterns would name, for some values of their symbols."""
        symbolic = self.repository.symbolic
        may = {d for d in symbolic for pattern in patterns if pattern.may_match(d)}
        return may - self.datasets(patterns) if may else may

    def unknown_targets(self, patterns: Sequence[DatasetPattern]) -> set[Dataset]:
        """The targets of writes that are not known, and may be what the patterns name."""
        repository = self.repository
        return repository.unnamed | (self.possibly(patterns) & repository.writers.keys())

    def columns(self, pattern: ColumnPattern) -> list[Column]:
        """The columns that a pattern names, among those that are declared, written or read."""
        if pattern not in self._matches:
            by_name = self._known[0]
            ending = (name for name in by_name if name.endswith(pattern.ending))
            alike = (Column(*place) for name in ending for place in by_name[name])
            found = list(filter(pattern.matches, alike))
            if pattern.exact and not found:
                found = [c for whole in self._unlisted if (c := pattern.within(whole))]
            self._matches[pattern] = found
        return self._matches[pattern]

    def commented(self, tag: Tag) -> list[Column]:
        return [column for column, comment in self._known[1].items() if tag.in_comment(comment)]

    def marked(self, tag: Tag) -> list[Column]:
        """The columns that have a tag of their own."""
        named = (column for pattern in tag.columns for column in self.columns(pattern))
        graph, comments = self.graph, self._known[1]
        masked: dict[Column, bool] = {}
        return [
            column
            for column in sorted({*self.commented(tag), *named})
            if not tag.only_looks_marked(column, comments.get(column), graph, masked)
        ]

    def possibly_marked(self, tag: Tag) -> Iterator[Hop]:
        """The columns that a pattern would name, if a table of unknown schema had them."""
        repository = self.repository
        for whole in self._unlisted:
            if not whole.path and not any(
                map(repository.schema, repository.linked.get(whole.dataset, ()))
            ):
                for pattern in tag.columns:
                    if not pattern.exact and (column := pattern.within(whole)):
                        yield Hop(column, possible=True)

    @cached_property
    def _unlisted(self) -> list[Column]:
        """What is passed on whole although its columns, or its fields, are not known."""
        repository = self.repository
        found: dict[Column, None] = {}
        for dataset in repository.datasets.values():
            if not repository.schema(dataset):
                for edge in self.graph.at(dataset.column(), "downstream"):
                    if edge.kind != "dataset" and (edge.by_name or not edge.source.path):
                        found[edge.source] = None
        return list(found)

    @cached_property
    def _known(self) -> tuple[Mapping[str, list[Place]], Mapping[Column, str]]:
        """Every column by its last name, and the comments of those that have one."""
        repository = self.repository
        by_name: dict[str, list[Place]] = defaultdict(list)
        comments = {}
        bare = set()

        def add(dataset: Dataset, fields: Sequence[Field], path: FieldPath) -> None:
            for name, _, comment, _, nested in fields:
                by_name[name].append((dataset, (*path, name)))
                if comment:
                    comments[Column(dataset, (*path, name))] = comment
                if nested:
                    add(dataset, nested, (*path, name))

        for dataset in repository.datasets.values():
            if schema := repository.schema(dataset):
                add(dataset, schema, ())
            else:
                bare.add(dataset)
        for dataset, writers in repository.writers.items():
            # Where statements define a table differently, the comments of each of them count.
            defining = (p for p in writers if Operation.of(p.operation).creates)
            for process in defining if len(writers) > 1 else ():
                for column, field in columns_of(dataset, process.outputs[0].schema):
                    if field.comment and field.comment not in comments.get(column, ""):
                        comments[column] = f"{comments.get(column, '')}\n{field.comment}"
        mentioned = {
            Column(dataset, path[:end]): None
            for process in repository.processes
            for dataset, path in _mentions(process, bare)
            for end in range(1, len(path) + 1)
        }
        for change, (dataset, _) in self.changes:
            # A pattern is no mistake in the very change that removes what it names.
            locked = self.before and change.kind in REMOVALS and self.before.get(change.dataset)
            if locked:
                mentioned.update((Column(dataset, path), None) for path in locked.columns)
        for column in mentioned:
            by_name[column.path[-1]].append(column)
        return by_name, comments


def _mentions(process: Process, bare: set[Dataset]) -> list[Column]:
    """The fields that a process names, and the columns of datasets that have no schema."""
    read = [source[0] for column in process.columns for source in column.sources]
    read += [source[0] for source in process.influences]
    read += process.also_reads
    if bare.isdisjoint((*process.inputs, *process.outputs)):
        structs = [column for column in process.columns if column.fields]
        return [column for column in (*read, *_written(structs)) if len(column[1]) > 1]
    columns = (*read, *_written(process.columns))
    return [column for column in columns if len(column.path) > 1 or column.dataset in bare]


def _written(columns: Sequence[OutputColumn]) -> Iterator[Column]:
    for column in columns:
        if column.column is not None:
            yield column.column
        yield from _written(column.fields)
