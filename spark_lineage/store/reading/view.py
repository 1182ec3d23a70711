"""The store as of one time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, cast

from sqlalchemy import ColumnElement, Connection, Executable, and_, bindparam, select

from spark_lineage.errors import UsageError
from spark_lineage.model import Dataset, Resolver
from spark_lineage.model.dataset import Kind
from spark_lineage.store import tables as t
from spark_lineage.store.values import chunks

#: No answer has more nodes than this.
CAP = 5000

AT = bindparam("at", type_=t.events.c.at.type)
#: What an event said of a dataset by then, unless it was a declaration that had been withdrawn.
SIGHTED = and_(t.sightings.c.at <= AT, t.sightings.c.until > AT)
KEYS = bindparam("keys", expanding=True)  # type: ignore[var-annotated]


class NotFound(UsageError):  # noqa: N818
    """The store has nothing of that name."""


class StoredNode(NamedTuple):
    name: str
    id: str
    kind: str
    namespace: str
    pk: int

    @property
    def is_process(self) -> bool:
        return self.kind == "process"

    @property
    def dataset(self) -> Dataset:
        return Dataset(cast(Kind, self.kind), self.namespace, self.name)


NODE = tuple(t.nodes.c[field] for field in StoredNode._fields)
_NODES = select(*NODE).where(t.nodes.c.pk.in_(KEYS))


def in_force(shape: ColumnElement[int]) -> ColumnElement[bool]:
    """Joins a shape to its span."""
    return and_(t.spans.c.shape == shape, t.spans.c.since <= AT, t.spans.c.until > AT)


class View:
    def __init__(self, connection: Connection, resolver: Resolver, at: int | None) -> None:
        self.connection = connection
        self.resolver = resolver
        self.at = at
        self._time = t.FOREVER - 1 if at is None else at
        self._nodes: dict[int, StoredNode] = {}

    def rows(self, query: Executable, **values: Any) -> list[Any]:
        return list(self.connection.execute(query, {"at": self._time, **values}).all())

    def each(self, query: Executable, keys: Iterable[Any]) -> Iterator[Any]:
        """The rows of a query that has `KEYS` in it."""
        for some in chunks(keys):
            yield from self.rows(query, keys=some)

    def nodes(self, keys: Iterable[int]) -> dict[int, StoredNode]:
        wanted = set(keys)
        for row in self.each(_NODES, wanted.difference(self._nodes)):
            self._nodes[row[-1]] = StoredNode(*row)
        return {key: self._nodes[key] for key in wanted}
