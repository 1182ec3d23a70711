"""Finds the dataset, column or process that a name or an id stands for."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select

from spark_lineage.errors import UsageError
from spark_lineage.model import Column, FieldPath, join_name, split_name
from spark_lineage.sources.openlineage import identified
from spark_lineage.store import tables as t
from spark_lineage.store.reading.cards import cards
from spark_lineage.store.reading.schema import columns_of
from spark_lineage.store.reading.search import search
from spark_lineage.store.reading.view import CAP, KEYS, NODE, NotFound, StoredNode, View
from spark_lineage.store.values import iso, name_digest, storable, text_path

_MOST_LISTED = 8
# Nearly every name holds a shorter text.
_SHORTEST_HINT = 3


class Place(NamedTuple):
    """A node, or with a path one of its columns."""

    node: StoredNode
    path: FieldPath = ()

    @property
    def column(self) -> Column:
        return Column(self.node.dataset, self.path)


def find(view: View, text: str) -> Place:
    """Takes an id, a name, a column's full name, or one of DataZone's source identifiers."""
    text = storable(text.strip())
    if not text:
        raise NotFound("the name is empty: give a dataset, a column or a process")
    for name, path in _readings(text):
        nodes = _nodes_called(view, name)
        if not nodes or (path and nodes[0].is_process):
            continue
        known = cards(view, nodes)
        known = {key: card for key, card in known.items() if "retired" not in card} or known
        if not known:
            raise NotFound(f"{name} was not known yet" + (f" at {iso(view.at)}" if view.at else ""))
        if len(known) > 1:
            listed = [
                f"{card['id']} ({card.get('origin') or card.get('namespace') or card['operation']})"
                for card in list(known.values())[:_MOST_LISTED]
            ]
            more = ", ..." if len(known) > _MOST_LISTED else ""
            raise UsageError(
                f"{name} names {len(known)} things; give an id: {', '.join(listed)}{more}"
            )
        place = Place(next(node for node in nodes if node.pk in known), path)
        _check_column(view, place)
        return place
    close = _similar(view, text.lower())
    hint = f"; did you mean {' or '.join(close)}?" if close else ""
    raise NotFound(f"the store has no dataset, column or process named {text}{hint}")


def _similar(view: View, text: str) -> list[str]:
    """Names that are spelt nearly so, or else those that hold its last part."""
    name = text.partition("#")[0] if "/" in text else join_name(split_name(text)[:2])
    start = name[: max(name.rfind("/"), name.rfind("."), 1)]
    beside = select(t.nodes.c.name).where(t.nodes.c.lowered.startswith(start, autoescape=True))
    names = {found for (found,) in view.rows(beside.limit(CAP))}
    if close := difflib.get_close_matches(name, names, n=2, cutoff=0.8):
        return close
    last = name.rpartition("/")[2].rpartition(".")[2]
    if len(last) < _SHORTEST_HINT:
        return []
    return [found["name"] for found in search(view, last, deleted=True, limit=2)["results"]]


def with_ids(view: View, ids: Sequence[str]) -> list[StoredNode]:
    """The nodes in the order given, without those that the store does not have."""
    query = select(*NODE).where(t.nodes.c.id.in_(KEYS))
    found = {row.id: StoredNode(*row) for row in view.each(query, map(storable, ids))}
    return [found[id_] for id_ in dict.fromkeys(ids) if id_ in found]


def _readings(text: str) -> Iterator[tuple[str, FieldPath]]:
    """Each way to cut the text into a node's name and a column, the longest name first."""
    yield text, ()
    id_, colon, column = text.partition(":")
    if colon and id_.isalnum() and not column.startswith("/"):
        yield id_, text_path(column)
    name, mark, column = text.rpartition("#")
    if mark:
        yield name, split_name(column.lower())
    if "/" not in text:
        parts = split_name(text.lower())
        for end in range(len(parts) - 1, 0, -1):
            yield join_name(parts[:end]), parts[end:]


def _nodes_called(view: View, name: str) -> list[StoredNode]:
    if by_id := _nodes(view, t.nodes.c.id == name):
        return by_id
    for spelling in _spellings(view, name):
        called = select(t.names.c.node).where(t.names.c.digest == name_digest(spelling))
        if nodes := _nodes(view, t.nodes.c.pk.in_(called)):
            namespace = view.resolver.rules.namespace
            nodes = [node for node in nodes if not node.is_process] or nodes
            nodes = [node for node in nodes if node.name == spelling] or nodes
            return [node for node in nodes if node.namespace == namespace] or nodes
    return []


def _spellings(view: View, name: str) -> Iterator[str]:
    yield name
    if name and (dataset := identified(view.resolver, name)):
        yield dataset.name
    if name:
        yield view.resolver.named(name).name
    job, slash, run = name.rpartition("/")
    job = job if slash and len(run) == 36 and run.count("-") == 4 else name  # then a run's id
    yield job
    # Our own jobs are known without the namespace that OpenLineage puts in front.
    yield from (f"job {job[at + 1 :]}" for at, letter in enumerate(job[:200]) if letter == ".")


def _nodes(view: View, condition: ColumnElement[bool]) -> list[StoredNode]:
    """A declared process that has a twin is found as that."""
    rows = view.rows(select(func.coalesce(t.nodes.c.twin, t.nodes.c.pk)).where(condition))
    return sorted(view.nodes(key for (key,) in rows).values())


def _check_column(view: View, place: Place) -> None:
    if not place.path:
        return
    columns, complete = columns_of(view, place.node, only=place.path[0])
    if complete and not columns:
        names = [column["name"] for column in columns_of(view, place.node)[0]]
        close = difflib.get_close_matches(join_name(place.path), names, n=1)
        hint = f"; did you mean {close[0]}?" if close else ""
        raise NotFound(f"{place.node.name} has no column {join_name(place.path)}{hint}")
