"""Datasets and their columns."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import lru_cache
from operator import attrgetter
from typing import Literal, NamedTuple

Kind = Literal["table", "path", "jdbc", "topic", "hbase", "external"]
FieldPath = tuple[str, ...]

_NAME_PART = re.compile(r"`((?:[^`]|``)*)`(?=\.|\Z)|[^.]*")


def join_name(parts: Iterable[str]) -> str:
    """Spell a name of several parts.

    >>> join_name(["origin", "gps.lat"])
    'origin.`gps.lat`'
    """
    return ".".join(
        [
            "`" + part.replace("`", "``") + "`" if "." in part or "`" in part else part
            for part in parts
        ]
    )


_path_name = lru_cache(4096)(join_name)


def split_name(text: str) -> tuple[str, ...]:
    """Read a name that a person or `join_name` wrote. For use at the edges only.

    >>> split_name("origin.`gps.lat`")
    ('origin', 'gps.lat')
    """
    parts = []
    position = 0
    while position <= len(text):
        match = _NAME_PART.match(text, position)
        assert match is not None  # the second alternative matches anywhere
        parts.append(match[0] if match[1] is None else match[1].replace("``", "`"))
        position = match.end() + 1
    return tuple(parts)


class Field(NamedTuple):
    """A column in a schema. `fields` are those of a struct, or of the structs in a collection."""

    name: str
    type: str | None = None
    comment: str | None = None
    partition: bool = False
    fields: tuple[Field, ...] = ()


@dataclass(frozen=True, slots=True)
class Dataset:
    """Something that holds data. Only `Resolver` names one.

    Kind, namespace and name identify it. The rest is what one process happened to know; add it
    with `dataclasses.replace`.
    """

    kind: Kind
    namespace: str
    name: str
    #: The name's parts: (database, table), path segments, (topic,), (HBase namespace, table).
    parts: tuple[str, ...] = field(default=(), compare=False, repr=False)
    #: A path as the job spelt it, qualified and folded: catalogs hold s3 and s3a apart.
    #: A table as a catalog calls it: OpenMetadata's FQN, or the metastore's "database.table".
    spelling: str | None = field(default=None, compare=False, repr=False)
    #: "managed", "external", "view" or "materialized_view"; or what an external dataset is.
    category: str | None = field(default=None, compare=False, repr=False)
    #: How it is stored: "parquet", "delta", "hive".
    format: str | None = field(default=None, compare=False, repr=False)
    temporary: bool = field(default=False, compare=False, repr=False)
    #: The path, or the HBase or Kudu table, that holds a table's data.
    location: Dataset | None = field(default=None, compare=False, repr=False)
    #: Where a table is registered: "hive://host:9083", a Glue ARN, or the warehouse folder.
    metastore: str | None = field(default=None, compare=False, repr=False)
    #: Every column in order, or nothing. Never a subset: a catalog would delete the rest.
    schema: tuple[Field, ...] = field(default=(), compare=False, repr=False)

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[type[Dataset], tuple[object, ...]]:
        # A frozen dataclass is slow to unpickle by default, and caches hold many of these.
        return Dataset, _ALL_FIELDS(self)

    def __lt__(self, other: Dataset) -> bool:
        return (self.name, self.kind, self.namespace) < (other.name, other.kind, other.namespace)

    def __str__(self) -> str:
        return self.name

    def column(self, *path: str) -> Column:
        return Column(self, path)


_ALL_FIELDS = attrgetter(*(each.name for each in fields(Dataset)))


class Column(NamedTuple):
    """A column of a dataset, or a field nested in one."""

    dataset: Dataset
    path: FieldPath

    @property
    def name(self) -> str:
        return _path_name(self.path)

    @property
    def root(self) -> Column:
        """The top-level column, for formats that have no nested ones."""
        return Column(self.dataset, self.path[:1])

    def __str__(self) -> str:
        # A URI may end in ".csv", so a dot would not show where the column begins.
        separator = "." if self.dataset.kind == "table" else "#"
        return f"{self.dataset.name}{separator}{self.name}"
