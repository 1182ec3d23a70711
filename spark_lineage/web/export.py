"""The page with its lineage inside, as one file."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spark_lineage.collector import fewer_collections
from spark_lineage.graph import UNKNOWN, Edge, Tag
from spark_lineage.graph.policy_file import load_tags
from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.store import Store, address
from spark_lineage.store.reading import details, history, nodes
from spark_lineage.store.reading.columns import Crossing, column_id, edge_json
from spark_lineage.store.reading.edges import StoredEdges
from spark_lineage.store.reading.impact import doubts
from spark_lineage.store.reading.lookup import find, with_ids
from spark_lineage.store.reading.neighbours import DIRECTIONS
from spark_lineage.store.reading.overview import Overview
from spark_lineage.store.reading.readers import mentions, query_edges
from spark_lineage.store.reading.shortcuts import Nearest
from spark_lineage.store.reading.view import CAP, StoredNode, View
from spark_lineage.store.values import Json, dataset_id, dumps, iso
from spark_lineage.web.page import assemble

log = logging.getLogger("spark_lineage")

_MOST_MOMENTS = 30
_NODES_IN_ALL_MOMENTS = 3000
_LATEST = 10


def page_of(
    processes: Iterable[Process],
    *,
    settings: Settings | None = None,
    title: str = "Lineage",
    focus: str | None = None,
    tour: bool = False,
) -> str:
    """The processes as one page, which opens on the table or column that `focus` names."""
    with Store(address.IN_MEMORY, settings) as store:
        store.add(processes)
        return page_of_store(store, title=title, focus=focus, tour=tour)


@fewer_collections()
def page_of_store(
    store: Store,
    *,
    title: str = "Lineage",
    focus: str | None = None,
    only_focus: bool = False,
    tour: bool = False,
    at: int | None = None,
) -> str:
    tags, pool = load_tags(store.settings), _Pool()
    with store.view(at) as view:
        place = find(view, focus) if focus else None

        def contents(then: View) -> tuple[list[StoredNode], bool]:
            narrow = place is not None and only_focus
            graph = nodes.around(then, place.node) if place and narrow else nodes.everything(then)
            return with_ids(then, [node["id"] for node in graph["nodes"]]), graph["truncated"]

        shown, truncated = contents(view)
        # Each earlier time is another copy of the graph to work out, so a large one gets few.
        room = min(_MOST_MOMENTS, _NODES_IN_ALL_MOMENTS // max(1, len(shown)))
        times = [time for time in history.moments(view) if at is None or time <= at][-room - 1 :]
        states = []
        for time in times[:-1]:
            then = View(view.connection, view.resolver, time)
            states.append(_state(time, then, contents(then)[0], tags, pool))
        states.append(_state(times[-1] if times else 0, view, shown, tags, pool))
        histories = {node.id: history.history(view, node, _LATEST) for node in shown}
        events = _events(view, histories, pool)
        total, pruned = nodes.total(view), history.pruned(view)
    if truncated:
        log.warning(
            "the page stops at its cap of %s nodes, and the store has %s: name a table to export",
            f"{CAP:,}",
            f"{total:,}",
        )
    lineage = {
        "pool": pool.items,
        "states": states,
        "histories": histories,
        "events": events,
        "truncated": truncated,
        "total": total,
        "pruned": pruned,
        "unknown": dataset_id(UNKNOWN),
    }
    start = place and {"node": place.node.id, "column": column_id(*place) if place.path else None}
    return assemble({"lineage": lineage, "start": start, "tour": tour}, title)


class _Pool:
    """The pieces of an exported page.

    Most of the graph is the same from one time to the next, so each piece is kept once.
    """

    def __init__(self) -> None:
        self.items: list[Any] = []
        self._numbers: dict[str, int] = {}

    def add(self, item: Any) -> int:
        number = self._numbers.setdefault(dumps(item), len(self.items))
        if number == len(self.items):
            self.items.append(item)
        return number


def _state(
    time: int, view: View, shown: Sequence[StoredNode], tags: Sequence[Tag], pool: _Pool
) -> Json:
    overview = Overview(view, {node.pk for node in shown})
    return {
        "at": iso(time),
        "nodes": _entries(view, shown, tags, pool),
        "overview": pool.add(overview.summary(tags)),
        "members": {id_: pool.add(overview.members(view, id_)) for id_ in overview.databases},
        "doubts": doubts(view),
    }


def _entries(
    view: View, shown: Sequence[StoredNode], tags: Sequence[Tag], pool: _Pool
) -> list[int]:
    """Each node's details, its neighbours, and the edges into it or its columns."""
    nearest = Nearest(view)
    steps = {direction: nearest(shown, direction) for direction in DIRECTIONS}
    datasets = [node for node in shown if not node.is_process]
    stored = StoredEdges(view, datasets)
    arriving: dict[str, list[Json]] = {}
    edges = stored.edges([node.dataset.column() for node in datasets], "upstream")
    for edge in edges:
        if edge.kind != "folder":  # the page has those from the neighbours
            arriving.setdefault(stored.nodes[edge.target.dataset].id, []).append(
                _edge(edge, stored)
            )
    for edge in _into_processes(view, datasets, edges):
        if edge.source.dataset in stored.nodes:  # it ends nowhere, so its source stands in
            arriving.setdefault(edge.process, []).append(
                _edge(edge._replace(target=edge.source), stored) | {"target": None}
            )
    keys = {node.id: node.pk for node in shown}
    entries = []
    for detail in details.details(view, shown, tags):
        key = keys[detail["id"]]
        near = {way: [(node.id, kind) for node, kind in steps[way][key]] for way in DIRECTIONS}
        process = pool.add(_without_run(detail.pop("process"))) if "process" in detail else None
        entry = {"detail": detail, "process": process, "edges": arriving.get(detail["id"], [])}
        entries.append(pool.add(entry | near))
    return entries


def _into_processes(
    view: View, datasets: Sequence[StoredNode], stored: Iterable[Edge]
) -> Iterator[Edge]:
    """What queries read, and what writers name though no proven edge comes of it."""
    for edges in query_edges(view, datasets).values():
        yield from edges
    proven = {(edge.process, edge.source) for edge in stored if not edge.possible}
    for _, edge in mentions(view, {node.pk: node.dataset for node in datasets}):
        if (edge.process, edge.source) not in proven:
            yield edge


def _edge(edge: Edge, stored: StoredEdges) -> Json:
    return {**edge_json(Crossing(*edge[:2], edge), stored.nodes), "by_name": edge.by_name}


def _without_run(process: Json) -> Json:
    return {key: value for key, value in process.items() if key != "run"}


def _events(view: View, histories: Json, pool: _Pool) -> Json:
    """Those that the histories of the page's processes mention."""
    ids = {
        entry["event"]
        for found in histories.values()
        for entry in (*found["runs"], *found["changes"], *found["versions"])
        if "event" in entry and found["node"]["type"] == "process"
    }
    ids.update(item["detail"]["event"] for item in pool.items if "event" in item.get("detail", ()))
    events = {}
    for id_ in sorted(ids):
        event = details.event(view, id_)
        process = event["process"]
        events[id_] = {
            **event,
            "process": pool.add(_without_run(process)),
            "run": process.get("run"),
        }
    return events
