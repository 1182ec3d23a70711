"""What the store knows of some paths, for the flows by position in `graph.positions`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Select, select

from spark_lineage.graph.positions import names_its_columns
from spark_lineage.model import Column, Dataset, Field, Process
from spark_lineage.model.process import restored
from spark_lineage.store import tables as t
from spark_lineage.store.reading.cards import descriptions
from spark_lineage.store.reading.neighbours import tables_over
from spark_lineage.store.reading.view import AT, KEYS, NODE, StoredNode, View, in_force
from spark_lineage.store.values import dataset_id, unzipped

_e, _f = t.events.c, t.flows.c
LATEST_DOCUMENT = (
    select(_e.document)
    .join(t.shapes, t.shapes.c.process == _e.process)  # a span may be shown in its twin
    .where(t.shapes.c.pk == t.spans.c.shape, _e.shape == t.spans.c.shape, _e.at <= AT)
    .order_by(_e.at.desc(), _e.id.desc())
    .limit(1)
    .correlate(t.spans)
    .scalar_subquery()
)


def _processes(kind: str) -> Select:  # type: ignore[type-arg]
    path = _f.source if kind == "read" else _f.target
    return (
        select(path, t.documents.c.body)
        .join_from(t.flows, t.spans, in_force(_f.shape))
        .join(t.documents, t.documents.c.digest == LATEST_DOCUMENT)
        .where(path.in_(KEYS), _f.kind == kind)
        .order_by(t.documents.c.digest)
    )


_READERS, _WRITERS = _processes("read"), _processes("write")
_WITH_IDS = select(*NODE).where(t.nodes.c.id.in_(KEYS))


class StoredPathUsage:
    """The processes in force that write or read the `paths`, and the tables over them."""

    def __init__(self, view: View, paths: Collection[StoredNode]) -> None:
        self._view = view
        self._paths = {path.pk: path.dataset for path in paths}
        self.nodes = {path.dataset: path for path in paths}
        self._described: dict[Dataset, Dataset] = {}
        self.linked: dict[Dataset, list[Dataset]] = {}
        for key, steps in tables_over(view, paths).items():
            tables = {step.node.dataset: step.node for step in sorted(steps)}
            self.linked[self._paths[key]] = list(tables)
            self.nodes |= tables
        self._describe(self.nodes.values())
        self.writers = self._by_path(_WRITERS, self._paths)
        # A Parquet folder may have thousands of readers, and none of them goes by position.
        texts = [p.pk for p in paths if not any(map(names_its_columns, self.formats(p.dataset)))]
        self.readers = self._by_path(_READERS, texts if self.writers or self.linked else ())
        loads = (p for some in self.readers.values() for p in some if p.operation == "LOAD")
        ids = {dataset_id(table) for load in loads for table in load.outputs}
        loaded = [StoredNode(*row) for row in view.each(_WITH_IDS, ids)]
        self.nodes.update((node.dataset, node) for node in loaded)
        self._describe(loaded)

    def schema(self, dataset: Dataset) -> Sequence[Field]:
        return self._described.get(dataset, dataset).schema

    def formats(self, dataset: Dataset) -> Iterable[str | None]:
        return [self._described.get(dataset, dataset).format]

    def place(self, column: Column) -> None:
        """A column's place in the code, which no stored edge has."""

    def _describe(self, nodes: Collection[StoredNode]) -> None:
        found = descriptions(self._view, [node.pk for node in nodes])
        self._described.update((node.dataset, found[node.pk]) for node in nodes if node.pk in found)

    def _by_path(self, query: Select, keys: Iterable[int]) -> dict[Dataset, list[Process]]:  # type: ignore[type-arg]
        found: dict[Dataset, list[Process]] = {}
        for key, body in self._view.each(query, keys):
            found.setdefault(self._paths[key], []).append(restored(unzipped(body)))
        return found
