"""Every column that carries a tag, exactly as each dataset's own details show it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import Engine, Select, func, select

from spark_lineage.graph import Edge, Hop, Tag, walk
from spark_lineage.graph.patterns import ColumnPattern
from spark_lineage.model import Column
from spark_lineage.store import tables as t
from spark_lineage.store.reading.edges import StoredEdges
from spark_lineage.store.reading.history import revision
from spark_lineage.store.reading.listing import listed
from spark_lineage.store.reading.matching import Found, holds
from spark_lineage.store.reading.schema import columns_of_all, schemas_of
from spark_lineage.store.reading.tags import tags_on
from spark_lineage.store.reading.view import NODE, StoredNode, View
from spark_lineage.store.values import Json, text_path

_x, _w, _c, _n, _d = t.entries.c, t.words.c, t.columns.c, t.nodes.c, t.descriptions.c
_Carriers = list[tuple[Found, list[Json], bool]]
_ANSWERS_KEPT = 8
#: The next page asks the same again.
_answers: WeakKeyDictionary[Engine, dict[Any, tuple[_Carriers, bool]]] = WeakKeyDictionary()


def tagged(
    view: View, tags: Sequence[Tag], *, deleted: bool
) -> tuple[dict[Found, list[Json]], bool]:
    """Each column with its tags, by name; and whether there was too much to be sure of them all."""
    if not tags:
        return {}, False
    key, known = (revision(view), view.at, *tags), _answers.get(view.connection.engine, {})
    carriers, truncated = answer = known.get(key) or _carriers(view, tags)
    _answers[view.connection.engine] = dict([*known.items(), (key, answer)][-_ANSWERS_KEPT:])
    return {found: own for found, own, hidden in carriers if deleted or not hidden}, truncated


def _carriers(view: View, tags: Sequence[Tag]) -> tuple[_Carriers, bool]:
    def may_carry(_: Hop, edge: Edge) -> bool:
        return edge.kind != "dataset" and (edge.dependency.direct or any(g.indirect for g in tags))

    nodes = _suspects(view, tags)
    stored = StoredEdges(view, nodes)
    starts = _marked(view, nodes, tags)
    reached = {hop.column.root for hop in walk(stored, starts, "downstream", follow=may_carry)}
    shown = listed(view, {stored.nodes[column.dataset] for column in reached})
    named = columns_of_all(view, shown)
    columns = {
        column: (Found(node.pk, entry["name"]), shown[node])
        for node in sorted(shown)
        for dataset in [node.dataset]
        for entry in named[node.pk]
        if (column := Column(dataset, text_path(entry["name"]))).root in reached
        or dataset.column() in reached
    }
    carried, truncated = tags_on(view, stored, columns, tags)
    found = [(at, carried[c], hidden) for c, (at, hidden) in columns.items() if carried.get(c)]
    return found, truncated


def _marked(view: View, nodes: Sequence[StoredNode], tags: Sequence[Tag]) -> Iterator[Column]:
    """Where a tag may start: a column, or a dataset whose columns are not all known."""
    schemas = schemas_of(view, [node.pk for node in nodes])
    named = columns_of_all(view, nodes, schemas)
    for node in nodes:
        whole = node.dataset.column()
        if not schemas[node.pk] and any(p.within(whole) for tag in tags for p in tag.columns):
            yield whole
        for entry in named[node.pk]:
            column = Column(whole.dataset, text_path(entry["name"]))
            if any(tag.marks(column, entry.get("comment")) for tag in tags):
                yield column.root


def _suspects(view: View, tags: Sequence[Tag]) -> list[StoredNode]:
    """The datasets that may have a tag of their own. Only the present has an index."""
    datasets = select(*NODE).where(_n.kind != "process")
    if view.at is not None:
        return sorted(StoredNode(*row) for row in view.rows(datasets))
    queries = [query for tag in tags for query in _holders(view, tag)]
    rows = (row for query in queries for row in view.rows(datasets.where(_n.pk.in_(query))))
    return sorted({StoredNode(*row) for row in rows})


def _holders(view: View, tag: Tag) -> Iterator[Select[Any]]:
    commented = select(_d.dataset).where(holds(view, _d.body, '"comment":'))
    for word in tag.comments:
        # JSON escapes other characters, and SQLite does not fold their case.
        plain = max(re.findall("[a-z0-9]*", word.lower()), key=len)
        yield commented.where(holds(view, func.lower(_d.body), plain))
    for pattern in tag.columns:
        near = select(_x.node).where(_x.kind == "dataset", holds(view, _x.lowered, _start(pattern)))
        words = select(_w.key).where(holds(view, _w.lowered, pattern.ending.replace("`", "``")))
        yield near.where(_x.fields == 0)
        yield near.where(_x.node.in_(select(_c.dataset).where(_c.word.in_(words))))


def _start(pattern: ColumnPattern) -> str:
    """Some text that is in the name of every dataset whose columns it matches."""
    found = re.match(r"(\w+)[\w*]*\.", pattern.text.lower())
    return found[1] if found and "#" not in pattern.text else ""
