"""Deletes the rows that no event needs any more."""

from __future__ import annotations

from collections.abc import Iterable

from sqlalchemy import Connection, delete, exists, select

from spark_lineage.store import tables as t
from spark_lineage.store.reading.view import NODE, StoredNode
from spark_lineage.store.values import chunks

_e, _s, _n = t.events.c, t.sightings.c, t.nodes.c


def sweep(connection: Connection, nodes: Iterable[int]) -> list[StoredNode]:
    """Looks only at these nodes' rows, and gives the nodes that went themselves."""
    return [node for some in chunks(nodes) for node in _sweep(connection, some)]


def _sweep(connection: Connection, nodes: list[int]) -> list[StoredNode]:
    run = connection.execute
    shapes = select(t.shapes.c.pk).where(
        t.shapes.c.process.in_(nodes),
        t.shapes.c.pk.not_in(select(_e.shape).where(_e.process.in_(nodes), _e.shape.is_not(None))),
    )
    for some in chunks(connection.scalars(shapes)):
        for column in (t.edges.c.shape, t.flows.c.shape, t.shapes.c.pk):
            run(delete(column.table).where(column.in_(some)))
    documents, descriptions = t.documents.c, t.descriptions.c
    run(
        delete(t.documents).where(
            documents.process.in_(nodes),
            documents.digest.not_in(select(_e.document).where(_e.process.in_(nodes))),
        )
    )
    run(
        delete(t.descriptions).where(
            descriptions.dataset.in_(nodes),
            descriptions.digest.not_in(select(_s.description).where(_s.dataset.in_(nodes))),
        )
    )
    unused = select(*NODE).where(
        _n.pk.in_(nodes),
        ~exists().where(_e.process == _n.pk),
        ~exists().where(_s.dataset == _n.pk),
    )
    gone = [StoredNode(*row) for row in run(unused)]
    run(delete(t.claims).where(t.claims.c.process.in_([node.id for node in gone])))
    for column in (t.names.c.node, t.folders.c.node, _n.pk):
        run(delete(column.table).where(column.in_([node.pk for node in gone])))
    return gone
