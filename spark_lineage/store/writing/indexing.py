"""Keeps the tables for search in step with the current graph."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Collection, Iterable, Mapping

from sqlalchemy import Connection, delete, insert, select, true, union

from spark_lineage.model import Field, Resolver
from spark_lineage.store import tables as t
from spark_lineage.store.database import insert_missing
from spark_lineage.store.reading.listing import ending, listed, searchable, word_key
from spark_lineage.store.reading.schema import columns_of_all, schemas_of
from spark_lineage.store.reading.view import KEYS, StoredNode, View
from spark_lineage.store.values import Json, chunks, field_paths

_n, _s, _f, _x = t.nodes.c, t.sightings.c, t.folders.c, t.entries.c
_NODES_AT_ONCE = 2000
_RESOLVER = Resolver()  # only look-ups by name use a view's
_GONE = _s.dataset.in_(KEYS), _s.life == -1
_AFFECTED = union(
    # What lies beneath a removed folder, a folder that is in use again, and a table's new name.
    select(_f.node).where(_f.folder.in_(select(_n.id).where(_n.pk == _s.dataset, *_GONE))),
    select(_x.node).where(
        _f.node.in_(KEYS), _n.id == _f.folder, _x.node == _n.pk, _x.hidden == true()
    ),
    select(_s.other).where(*_GONE, _s.other.is_not(None)),
)
_ENTRIES = select(t.entries).where(_x.node.in_(KEYS))


def affected_by(connection: Connection, nodes: Iterable[int]) -> set[int]:
    """Other datasets whose entries depend on these."""
    return {key for (key,) in View(connection, _RESOLVER, None).each(_AFFECTED, nodes)}


def refresh(
    connection: Connection,
    nodes: Iterable[int],
    reshaped: Collection[int],
    working: Callable[[], None],
) -> None:
    """Of the `nodes`, those in `reshaped` may have other columns although their schema has not."""
    words: dict[int, str] = {}
    for some in chunks(sorted(nodes), _NODES_AT_ONCE):
        view = View(connection, _RESOLVER, None)
        shown = listed(view, view.nodes(some).values())
        schemas = schemas_of(view, [node.pk for node in shown if not node.is_process])
        now = {n.pk: _entry(n, hidden, schemas.get(n.pk, ())) for n, hidden in shown.items()}
        before = {row.node: row._asdict() for row in view.each(_ENTRIES, some)}
        if changed := {key for key in some if now.get(key) != before.get(key)}:
            connection.execute(delete(t.entries).where(_x.node.in_(changed)))
        if rows := [now[key] for key in changed if key in now]:
            connection.execute(insert(t.entries), rows)
        if stale := changed.union(key for key in some if key in reshaped):
            datasets = [node for node in shown if node.pk in stale and not node.is_process]
            found = columns_of_all(view, datasets, schemas)
            words |= _replace_columns(connection, stale & before.keys(), found, now)
        working()
    if rows := [{"key": k, "name": words[k], "lowered": words[k].lower()} for k in sorted(words)]:
        connection.execute(insert_missing(t.words, connection), rows)


def _entry(node: StoredNode, hidden: bool, schema: Collection[Field]) -> Json:
    names = repr([path for path, _ in field_paths(schema)])
    lowered = searchable(node.name)
    return {
        "kind": "process" if node.is_process else "dataset",
        "size": len(node.name),
        "lowered": lowered,
        "node": node.pk,
        "hidden": hidden,
        "ending": ending(lowered)[0],
        "fields": zlib.crc32(names.encode()) + 1 if schema else 0,
    }


def _replace_columns(
    connection: Connection,
    stale: Collection[int],
    columns: Mapping[int, list[Json]],
    entries: Mapping[int, Json],
) -> dict[int, str]:
    """Gives the names that are in use."""
    c = t.columns.c
    keys = {name: word_key(name) for name in {e["name"] for own in columns.values() for e in own}}
    wanted = {
        (keys[column["name"]], entries[dataset]["hidden"], dataset)
        for dataset, own in columns.items()
        for column in own
    }
    had = set(map(tuple, connection.execute(select(t.columns).where(c.dataset.in_(stale)))))
    if shrunk := {dataset for _, _, dataset in had - wanted}:
        connection.execute(delete(t.columns).where(c.dataset.in_(shrunk)))
    new = sorted(row for row in wanted if row not in had or row[2] in shrunk)
    if new:
        connection.execute(insert(t.columns), [dict(zip(c.keys(), r, strict=True)) for r in new])
    used = {word for word, _, _ in new}
    return {key: name for name, key in keys.items() if key in used}
