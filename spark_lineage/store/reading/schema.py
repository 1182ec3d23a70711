"""The columns that a dataset is known to have."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from itertools import chain

from sqlalchemy import select

from spark_lineage.model import Field, FieldPath
from spark_lineage.store import tables as t
from spark_lineage.store.reading.cards import descriptions
from spark_lineage.store.reading.view import AT, KEYS, StoredNode, View, in_force
from spark_lineage.store.values import Json, field_paths, path_text, text_path

_f, _s = t.flows.c, t.sightings.c
_NAMED = [
    select(end, _f.kind, _f.named).where(end.in_(KEYS), in_force(_f.shape)).distinct()
    for end in (_f.target, _f.source)
]
_RENAMES = select(_s.dataset, _s.at, _s.other).where(
    _s.dataset.in_(KEYS), _s.life == 1, _s.at <= AT, _s.change == "RENAME", _s.other.is_not(None)
)
Schemas = dict[int, tuple[Field, ...]]


def schemas_of(view: View, keys: Collection[int]) -> Schemas:
    """A table that was renamed has the schema it had, until another is seen."""
    described = descriptions(view, keys)
    found = {key: described[key].schema if key in described else () for key in keys}
    bare = [key for key, dataset in described.items() if not dataset.schema]
    renames = {key: (at, other) for key, at, other in sorted(view.each(_RENAMES, bare))}
    for key, (at, former) in renames.items():
        found[key] = schemas_of(View(view.connection, view.resolver, at - 1), [former])[former]
    return found


def columns_of(view: View, node: StoredNode, only: str | None = None) -> tuple[list[Json], bool]:
    """A node's schema, then other columns that processes name; and whether it has a schema.

    `only` asks about one top-level column.
    """
    schema = schemas_of(view, [node.pk])[node.pk]
    is_settled = any(field.name == only for field in schema)
    named = [] if is_settled else _named(view, [node.pk])[node.pk]
    return _listed(schema, named, only), bool(schema)


def columns_of_all(
    view: View, nodes: Collection[StoredNode], schemas: Schemas | None = None
) -> dict[int, list[Json]]:
    """As `columns_of`, with a fixed number of queries. `schemas` are theirs, if at hand."""
    keys = [node.pk for node in nodes]
    schemas, named = schemas or schemas_of(view, keys), _named(view, keys)
    return {key: _listed(schemas[key], named[key]) for key in keys}


def top_level_names(view: View, nodes: Collection[StoredNode]) -> dict[int, list[str]]:
    """Of `columns_of_all`, only the names of those that are no fields."""
    keys = [node.pk for node in nodes]
    schemas, named = schemas_of(view, keys), _named(view, keys)
    roots = cache(lambda names: [text_path(name)[0] for name in json.loads(names)])
    return {
        key: list(dict.fromkeys(chain((f.name for f in schemas[key]), *map(roots, named[key]))))
        for key in keys
    }


def _named(view: View, keys: Collection[int]) -> dict[int, list[str]]:
    """What writes a dataset comes first, since it knows the order of its columns."""
    rows = (row for query in _NAMED for row in view.each(query, keys))
    found = defaultdict(list)
    for key, _, _, named in sorted((key, kind != "write", kind, n) for key, kind, n in rows):
        found[key].append(named)
    return found


def _listed(schema: Collection[Field], named: Iterable[str], only: str | None = None) -> list[Json]:
    columns: dict[FieldPath, Json] = {
        path: {"type": field.type, "comment": field.comment, "partition": field.partition}
        for path, field in field_paths(schema)
    }
    for path in map(text_path, dict.fromkeys(name for some in named for name in json.loads(some))):
        for end in range(1, len(path) + 1):
            columns.setdefault(path[:end], {"in_schema": False} if schema else {})
    order = {path: index for index, path in enumerate(columns)}
    paths = sorted(columns, key=lambda path: [order[path[: end + 1]] for end in range(len(path))])
    return [
        {"name": path_text(path), "depth": len(path) - 1, **columns[path]}
        for path in paths
        if only in (None, path[0])
    ]
