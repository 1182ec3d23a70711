"""The lineage of one revision of a repository, indexed for the questions that a check asks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from spark_lineage.graph import Edge
from spark_lineage.graph.edges import links_of
from spark_lineage.graph.impact import UNNAMED, with_output
from spark_lineage.model import (
    Column,
    Dataset,
    Dependency,
    Field,
    FieldPath,
    Gap,
    Operation,
    Origin,
    OutputColumn,
    Process,
)
from spark_lineage.model.symbols import symbols_of


class DeclaredTable(NamedTuple):
    """A table or view that DDL declares."""

    dataset: Dataset
    origin: Origin | None


class Repository:
    def __init__(
        self,
        processes: Iterable[Process],
        definitions: Iterable[DeclaredTable] = (),
        unreadable: Sequence[Gap] = (),
        files: int = 0,
        unread_writes: Sequence[Gap] = (),
    ) -> None:
        self.processes = [with_output(process) for process in processes if not process.failed]
        self.definitions = {definition.dataset: definition for definition in definitions}
        self.unreadable = unreadable
        #: Of the writes whose target is not known for any other reason.
        self.unread_writes = unread_writes
        self.files = files
        self._places: dict[Dataset, dict[FieldPath, Origin | None]] = {}
        self.writers: dict[Dataset, list[Process]] = {}
        self.readers: dict[Dataset, list[Process]] = {}
        for process in self.processes:
            for dataset in process.outputs:
                self.writers.setdefault(dataset, []).append(process)
            for dataset in (*process.inputs, *process.views):
                self.readers.setdefault(dataset, []).append(process)

    @cached_property
    def links(self) -> list[Edge]:
        """LOCATION links, both ways. A schema file's tables have no process to carry theirs."""
        found = {
            (dataset, dataset.location): origin
            for dataset, origin in self.definitions.values()
            if dataset.location is not None
        }
        for process in self.processes:
            for link in links_of(process):
                found.setdefault(link, process.origin)
        return [
            Edge(
                a.column(),
                b.column(),
                kind="location",
                dependency=Dependency.IDENTITY,
                process="",
                origin=origin,
                by_name=True,
            )
            for (table, storage), origin in found.items()
            for a, b in ((table, storage), (storage, table))
        ]

    @cached_property
    def linked(self) -> Mapping[Dataset, list[Dataset]]:
        """The other datasets that hold the same data as each."""
        linked: dict[Dataset, list[Dataset]] = {}
        for edge in self.links:
            linked.setdefault(edge.source.dataset, []).append(edge.target.dataset)
        return linked

    @cached_property
    def datasets(self) -> Mapping[str, Dataset]:
        """Every dataset that is mentioned, by name."""
        mentioned = (*self.linked, *self.readers, *self.writers, *self.definitions)
        return {dataset.name: dataset for dataset in mentioned}

    @cached_property
    def unnamed(self) -> set[Dataset]:
        """Those that stand for the targets of writes that are not known."""
        return {dataset for dataset in self.writers if dataset.category == UNNAMED}

    @cached_property
    def symbolic(self) -> list[Dataset]:
        """Those whose names hold a variable without a value."""
        return [dataset for dataset in self.datasets.values() if symbols_of(dataset)]

    @cached_property
    def endings(self) -> Mapping[Dataset, list[Process]]:
        """The DROPs and RENAMEs that leave a table missing, unless it is a script's own scratch."""
        last: dict[tuple[str, Dataset], Process] = {}
        for process in self.processes:
            if process.operation == "DROP":
                last.update({(process.job, table): process for table in process.outputs})
                continue
            if process.operation == "RENAME":
                last.update({(process.job, table): process for table in process.inputs})
            for table in process.outputs if last else ():
                last.pop((process.job, table), None)
        found: dict[Dataset, list[Process]] = {}
        for (job, table), process in last.items():
            builders = self.builders(table)
            if job not in builders or {p.job for p in self.readers.get(table, ())} - builders:
                found.setdefault(table, []).append(process)
        return found

    def builders(self, table: Dataset) -> set[str]:
        """The jobs that define or write it."""
        return {p.job for p in self.writers.get(table, ()) if p.operation != "DROP"}

    def data_writes(self, dataset: Dataset) -> list[Process]:
        """A dataset's writers, without DDL that moves no data or a DROP that does not last."""
        endings = self.endings.get(dataset, ())
        return [
            process
            for process in self.writers.get(dataset, ())
            if not Operation.of(process.operation).describes
            and (process.operation != "DROP" or process in endings)
        ]

    def schema(self, dataset: Dataset) -> Sequence[Field]:
        """What DDL declares, or else all that the processes say of it."""
        definition = self.definitions.get(dataset)
        if definition and definition.dataset.schema:
            return definition.dataset.schema
        fields: dict[str, Field] = {}
        for process in self.writers.get(dataset) or self.readers.get(dataset) or ():
            for described in (*process.outputs, *process.inputs):
                for field in described.schema if described == dataset else ():
                    known = fields.get(field.name)
                    if known is None or _preference(field) > _preference(known):
                        fields[field.name] = field
        return list(fields.values())

    def formats(self, dataset: Dataset) -> list[str | None]:
        """Every format that its definition and its writers give it."""
        definition = self.definitions.get(dataset)
        described = [definition.dataset] if definition else []
        described += [d for p in self.writers.get(dataset, ()) for d in p.outputs if d == dataset]
        return [each.format for each in described]

    def columns(self, dataset: Dataset) -> list[Column]:
        """The top-level columns that are declared or written."""
        written = (c.path[0] for _, c in self.writes(dataset))
        names = dict.fromkeys([*(field.name for field in self.schema(dataset)), *written])
        return [dataset.column(name) for name in names]

    def writes(self, dataset: Dataset) -> Iterator[tuple[Process, OutputColumn]]:
        for process in self.writers.get(dataset, ()):
            for column in process.columns:
                if len(process.outputs) == 1 or column.dataset == dataset:
                    yield process, column

    def place(self, column: Column) -> Origin | None:
        """Where a column is computed, or else where its dataset is defined or first used."""
        dataset, path = column
        if dataset not in self._places:
            places = self._places[dataset] = {}
            for process, written in self.writes(dataset):
                places.setdefault((), process.origin)
                places.setdefault(written.path[:1], written.origin or process.origin)
        if path[:1] in self._places[dataset]:
            return self._places[dataset][path[:1]]
        if dataset in self.definitions:
            return self.definitions[dataset].origin
        users = self.writers.get(dataset) or self.readers.get(dataset)
        return users[0].origin if users else None


def _preference(field: Field) -> tuple[str, str]:
    """Where descriptions disagree, the choice must not depend on the order of the files."""
    return field.comment or "", field.type or ""
