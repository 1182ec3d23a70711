"""Who reads a column though no stored edge says so: queries that write nothing, above all."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from sqlalchemy import exists, select

from spark_lineage.graph import UNKNOWN, Edge, edges_of
from spark_lineage.graph.impact import with_output
from spark_lineage.model import Column, Dataset, Dependency
from spark_lineage.model.process import restored
from spark_lineage.store import tables as t
from spark_lineage.store.reading.positions import LATEST_DOCUMENT
from spark_lineage.store.reading.view import KEYS, NODE, StoredNode, View, in_force
from spark_lineage.store.values import text_path, unzipped

_f, _other = t.flows.c, t.flows.alias().c
_writes = exists().where(_other.source == _f.target, _other.shape == _f.shape)
_reading = _f.source.in_(KEYS), _f.kind.in_(["read", "view"])
_READS = (
    select(_f.source, _f.named, *NODE)
    .join_from(t.flows, t.spans, in_force(_f.shape))
    .join(t.nodes, t.nodes.c.pk == _f.target)
    .where(*_reading, _f.named != "[]")
)
_OF_QUERIES = _READS.where(~_writes).order_by(t.nodes.c.name, t.nodes.c.id)
_OF_WRITERS = _READS.where(_writes)
_QUERIES = (
    select(t.documents.c.body, *NODE)
    .join_from(t.flows, t.spans, in_force(_f.shape))
    .join(t.nodes, t.nodes.c.pk == _f.target)
    .join(t.documents, t.documents.c.digest == LATEST_DOCUMENT)
    .where(*_reading, ~_writes)
)


def readers_of(
    view: View, columns: Collection[Column], nodes: Mapping[Dataset, StoredNode]
) -> Iterator[tuple[Column, StoredNode]]:
    """Each column with each query that reads it, a field inside it, or the struct around it."""
    wanted: dict[tuple[int, str], list[Column]] = defaultdict(list)
    for column in columns:
        if column.path:
            wanted[nodes[column.dataset].pk, column.path[0]].append(column)
    for dataset, named, *process in view.each(_OF_QUERIES, {dataset for dataset, _ in wanted}):
        read = {
            column: None
            for path in map(text_path, json.loads(named))
            for column in wanted.get((dataset, path[0]), ())
            if path[: len(column.path)] == column.path[: len(path)]
        }
        yield from ((column, StoredNode(*process)) for column in read)


def query_edges(view: View, datasets: Iterable[StoredNode]) -> dict[StoredNode, list[Edge]]:
    """The edges that each query of these datasets would have if its result were a table."""
    rows = view.each(_QUERIES, [node.pk for node in datasets])
    found: dict[StoredNode, list[Edge]] = defaultdict(list)
    for node, body in sorted({(StoredNode(*node), body) for body, *node in rows}):
        query = with_output(restored(unzipped(body)))
        found[node] += (
            edge._replace(process=node.id)
            for edge in (*edges_of(query), *(_mention(c, node) for c in query.also_reads))
            if edge.kind != "location"
        )
    return found


def mentions(
    view: View,
    datasets: Mapping[int, Dataset],
    *,
    only: Collection[tuple[int, str]] | None = None,
    without: Collection[str] = (),
) -> Iterator[tuple[StoredNode, Edge]]:
    """The columns that writers name. One may feed nothing, and still the job fails without it.

    `only` has the top-level columns that matter, each with its dataset's key.
    """
    for key, named, name, id_, *rest in view.each(_OF_WRITERS, datasets):
        if id_ not in without:
            node = StoredNode(name, id_, *rest)
            for path in map(text_path, json.loads(named)):
                if only is None or (key, path[0]) in only:
                    yield node, _mention(Column(datasets[key], path), node)


_NOWHERE = UNKNOWN.column()


def _mention(column: Column, process: StoredNode) -> Edge:
    return Edge(column, _NOWHERE, "column", Dependency.FILTER, process.id)
