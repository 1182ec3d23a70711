"""Keeps PostgreSQL's writers off each other's nodes, without their waiting in a circle."""

from __future__ import annotations

from collections.abc import Iterable

from sqlalchemy import Connection, select

from spark_lineage.store import tables as t
from spark_lineage.store.database import Deadlock
from spark_lineage.store.values import chunks

_n = t.nodes.c


class Locks:
    """A transaction waits only for the nodes that it asks for first, in the order of their keys.

    If one that it needs later is taken, it gives way with `Deadlock`. `wanted` outlives it, so the
    next attempt asks for them all at once.
    """

    def __init__(self, connection: Connection, wanted: set[int]) -> None:
        self._connection = connection
        self._wanted = wanted
        self._held: set[int] = set()

    def take(self, nodes: Iterable[int]) -> None:
        if self._connection.dialect.name != "postgresql":
            return
        self._wanted.update(nodes)
        keys, may_wait = self._connection.scalars, not self._held
        for some in chunks(sorted(self._wanted - self._held)):
            query = select(_n.pk).where(_n.pk.in_(some)).order_by(_n.pk)
            got = set(keys(query.with_for_update(skip_locked=not may_wait)))
            if len(got) < len(some) and not may_wait and set(keys(query)) - got:
                raise Deadlock("the store is busy")
            self._held.update(some)
