"""The queries that read a column and write nothing, so that no edge leads to them."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import exists, select

from spark_lineage.model import Column, Dataset
from spark_lineage.store import tables as t
from spark_lineage.store.reading.view import KEYS, NODE, StoredNode, View, in_force
from spark_lineage.store.values import text_path

_f, _other = t.flows.c, t.flows.alias().c
_READS = (
    select(_f.source, _f.named, *NODE)
    .join_from(t.flows, t.spans, in_force(_f.shape))
    .join(t.nodes, t.nodes.c.pk == _f.target)
    .where(_f.source.in_(KEYS), _f.kind.in_(["read", "view"]), _f.named != "[]")
    .where(~exists().where(_other.source == _f.target, _other.shape == _f.shape))
    .order_by(t.nodes.c.name, t.nodes.c.id)
)


def readers_of(
    view: View, columns: Collection[Column], nodes: Mapping[Dataset, StoredNode]
) -> Iterator[tuple[Column, StoredNode]]:
    """Each column with each process that reads it, a field inside it, or the struct around it."""
    wanted: dict[tuple[int, str], list[Column]] = defaultdict(list)
    for column in columns:
        if column.path:
            wanted[nodes[column.dataset].pk, column.path[0]].append(column)
    for dataset, named, *process in view.each(_READS, {dataset for dataset, _ in wanted}):
        read = {
            column: None
            for path in map(text_path, json.loads(named))
            for column in wanted.get((dataset, path[0]), ())
            if path[: len(column.path)] == column.path[: len(path)]
        }
        yield from ((column, StoredNode(*process)) for column in read)
