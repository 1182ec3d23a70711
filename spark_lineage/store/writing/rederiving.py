"""Fills in, after a migration, what this release derives from the events and an earlier did not."""

from __future__ import annotations

from collections.abc import Callable

from sqlalchemy import Connection, bindparam, select, update

from spark_lineage.model.process import restored
from spark_lineage.store import tables as t
from spark_lineage.store.values import chunks, unzipped
from spark_lineage.store.writing import indexing, twins

_h, _e = t.shapes.c, t.events.c
_A_DOCUMENT = (
    select(_e.document)
    .where(_e.process == _h.process, _e.shape == _h.pk)
    .limit(1)
    .correlate(t.shapes)
)
_DOCUMENTS = select(_h.pk, t.documents.c.body).join_from(
    t.shapes, t.documents, t.documents.c.digest == _A_DOCUMENT.scalar_subquery()
)
_SHAPES_AT_ONCE = 500


def rederive(connection: Connection, working: Callable[[], None]) -> None:
    shapes = list(connection.scalars(select(_h.pk).where(_h.writes.is_(None))))
    for some in chunks(shapes, _SHAPES_AT_ONCE):
        rows = [
            {"key": key, **twins.traits(restored(unzipped(body)))}
            for key, body in connection.execute(_DOCUMENTS.where(_h.pk.in_(some)))
        ]
        if rows:
            connection.execute(update(t.shapes).where(_h.pk == bindparam("key")), rows)
        working()
    twins.pair(connection, shapes, ())
    indexing.refresh(connection, list(connection.scalars(select(t.nodes.c.pk))), (), working)
