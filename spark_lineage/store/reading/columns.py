"""Where a column comes from, where it goes, and how it reaches another."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from spark_lineage.graph import Direction, Edge, Hop, Neighbours, Tag, cross, reach
from spark_lineage.model import Column, Dataset, FieldPath
from spark_lineage.store.reading.cards import cards
from spark_lineage.store.reading.edges import StoredEdges
from spark_lineage.store.reading.lookup import Place
from spark_lineage.store.reading.neighbours import SIDES
from spark_lineage.store.reading.readers import readers_of
from spark_lineage.store.reading.tags import tags_on
from spark_lineage.store.reading.view import CAP, StoredNode, View
from spark_lineage.store.values import Json, path_text


class Crossing(NamedTuple):
    """An edge as a walk met it: its ends may be fields of the edge's own."""

    source: Column
    target: Column
    edge: Edge


class Trace:
    """A walk that keeps every edge it crosses, and counts what its limits leave out."""

    def __init__(
        self,
        graph: Neighbours,
        start: Column,
        direction: Direction,
        *,
        depth: int | None = None,
        limit: int | None = None,
        direct: bool = False,
        cap: int = CAP,
    ) -> None:
        self._graph, self._direction = graph, direction
        self._depth, self._limit, self._direct, self._cap = depth, limit, direct, cap
        self._shown: dict[Column, set[Column]] = {}
        #: How many processes lie on the way to each column.
        self.depths = {start: 0}
        self.crossings: dict[Crossing, None] = {}
        self.left_out: dict[Column, set[Column]] = {}
        self.truncated = False
        self.hops = reach(self, [start], direction, follow=self._follow)

    def edges(self, columns: Sequence[Column], direction: Direction) -> Iterable[Edge]:
        going_on = [column for column in columns if self.depths[column] != self._depth]
        return self._graph.edges(going_on, direction) if going_on else ()

    def more(self, column: Column) -> int | None:
        """How many edges were left out. None at the depth's end, where counting costs a step."""
        if column in self.depths and self.depths[column] == self._depth:
            return None
        return len(self.left_out.get(column, ()))

    def _follow(self, hop: Hop, edge: Edge) -> bool:
        near, alias = hop.column, edge.kind == "folder"
        if self.depths[near] == self._depth or (self._direct and not edge.dependency.direct):
            return False
        far = cross(near, edge, self._direction)
        assert far is not None  # the walk offers only edges that lead somewhere
        shown = self._shown.setdefault(near, set())
        full = far not in self.depths and len(self.depths) >= self._cap
        if full or (far not in shown and len(shown) == self._limit):
            self.truncated |= full
            self.left_out.setdefault(near, set()).add(far)
            return False
        shown.add(far)
        depth = self.depths[near] + (not alias)
        self.depths[far] = min(depth, self.depths.get(far, depth))
        self.crossings[_crossing(near, far, edge, self._direction)] = None
        return True


def _crossing(near: Column, far: Column, edge: Edge, direction: Direction) -> Crossing:
    return Crossing(near, far, edge) if direction == "downstream" else Crossing(far, near, edge)


def column_id(node: StoredNode, path: FieldPath) -> str:
    """A column's id. An empty path stands for the dataset's rows, or for any of its columns."""
    return f"{node.id}:{path_text(path)}"


def traced(
    view: View,
    place: Place,
    directions: Sequence[Direction],
    *,
    depth: int | None = None,
    limit: int | None = None,
    direct: bool = False,
    tags: Sequence[Tag] = (),
    cap: int = CAP,
) -> Json:
    graph = StoredEdges(view, [place.node])
    hops: dict[Column, Hop] = {}
    traces = {}
    for direction in directions:
        room = cap - max(0, len(hops) - 1)
        traces[direction] = trace = Trace(
            graph, place.column, direction, depth=depth, limit=limit, direct=direct, cap=room
        )
        hops |= {column: hop for column, hop in trace.hops.items() if column not in hops}
    crossings = [(c, side) for side, trace in traces.items() for c in trace.crossings]
    answer = _answer(view, graph, hops, crossings, tags)
    for column, node in zip(hops, answer["nodes"], strict=True):
        node["more"] = {
            name: traces[side].more(column) if side in traces else 0 for side, name in SIDES.items()
        }
    truncated = answer["truncated"] or any(trace.truncated for trace in traces.values())
    if below := traces.get("downstream"):
        reached = [column for column in below.hops if below.more(column) is not None]
        readers = list(islice(readers_of(view, reached, graph.nodes), cap + 1))
        truncated |= len(readers) > cap
        found = cards(view, [process for _, process in readers[:cap]])
        answer["readers"] = [
            {"column": column_id(graph.nodes[dataset], path), "process": found[process.pk]}
            for (dataset, path), process in readers[:cap]
        ]
    return {"root": column_id(*place), **answer, "truncated": truncated}


def path_between(view: View, start: Place, end: Place, *, tags: Sequence[Tag] = ()) -> Json:
    """The shortest of the best paths: a proven one that carries the value, if there is one."""
    graph = StoredEdges(view, [start.node, end.node])
    for direct in (True, False):
        # Far fewer things feed a column than may read one.
        trace = Trace(graph, end.column, "upstream", direct=direct)
        found = [hop for hop in trace.hops.values() if _arrives(hop, start.column)]
        best = min(found, key=lambda hop: (hop.possible, hop.indirect, hop.depth), default=None)
        if best is not None and not best.possible:
            break
    hops = best.path[::-1] if best else []
    crossings: list[tuple[Crossing, Direction]] = [
        (Crossing(hop.column, hop.previous.column, hop.edge), "downstream")
        for hop in hops
        if hop.previous and hop.edge
    ]
    # These hops were made walking the other way, so what they say of the way so far does not hold.
    answer = _answer(view, graph, {hop.column: Hop(hop.column) for hop in hops}, crossings, tags)
    root = answer["nodes"][0]["id"] if hops else None
    return {
        "root": root,
        **answer,
        "truncated": answer["truncated"] or (not hops and trace.truncated),
    }


def _arrives(hop: Hop, column: Column) -> bool:
    (dataset, path), wanted = hop.column, column.path
    if dataset != column.dataset or path[: len(wanted)] != wanted[: len(path)]:
        return False
    # That a table is read says nothing of one column.
    return not wanted or hop.edge is None or hop.edge.kind != "dataset" or hop.possible


def edge_json(crossing: Crossing, nodes: Mapping[Dataset, StoredNode]) -> Json:
    """`through` is the nearest view's column, or its rows, where the source is behind views."""
    source, target, edge = crossing
    found = {
        "source": column_id(nodes[source.dataset], source.path),
        "target": column_id(nodes[target.dataset], target.path),
        "kind": "location" if edge.kind == "folder" else edge.kind,
        "type": edge.dependency.type,
        "subtype": edge.dependency.value,
        "possible": edge.possible,
        "process": edge.process or None,
    }
    if edge.via and (nearest := edge.via[0]).dataset in nodes:
        found["through"] = column_id(nodes[nearest.dataset], nearest.path)
    return found


def _once_each(edges: Iterable[Json]) -> list[Json]:
    """Of edges that differ only in their views, one that passes none is kept."""
    found: dict[tuple[object, ...], Json] = {}
    for edge in edges:
        key = tuple(value for name, value in edge.items() if name != "through")
        if key not in found or "through" not in edge:
            found[key] = edge
    return list(found.values())


def _renaming(card: Json) -> Json:
    return {"renamed_to": card["renamed_to"]} if card.get("renamed_to") else {}


def _answer(
    view: View,
    graph: StoredEdges,
    hops: Mapping[Column, Hop],
    crossings: Sequence[tuple[Crossing, Direction]],
    tags: Sequence[Tag],
) -> Json:
    nodes = graph.nodes
    datasets = dict.fromkeys(nodes[column.dataset] for column in hops)
    processes = dict.fromkeys(
        graph.processes[c.edge.process] for c, _ in crossings if c.edge.process
    )
    found = cards(view, [*datasets, *processes])
    tagged, truncated = tags_on(view, graph, list(hops), tags)
    edges = ({**edge_json(crossing, nodes), "side": side} for crossing, side in crossings)
    return {
        "nodes": [
            {
                "id": column_id(nodes[column.dataset], column.path),
                "type": "column",
                "name": str(column) if column.path else column.dataset.name,
                "dataset": nodes[column.dataset].id,
                "column": path_text(column.path) or None,
                "indirect": hop.indirect,
                "possible": hop.possible,
                "deleted": found.get(nodes[column.dataset].pk, {}).get("deleted"),
                **_renaming(found.get(nodes[column.dataset].pk, {})),
                "tags": tagged.get(column, []),
            }
            for column, hop in hops.items()
        ],
        "edges": _once_each(edges),
        "datasets": [found[node.pk] for node in datasets if node.pk in found],
        "processes": [found[node.pk] for node in processes],
        "truncated": truncated,
    }
