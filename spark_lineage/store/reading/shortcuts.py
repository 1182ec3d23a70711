"""A job that reads a view has an edge from it, and one from each view and table behind it.

The views' own edges already lead that way, so a drawing leaves those shortcuts out.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import exists, select

from spark_lineage.graph import Direction
from spark_lineage.graph.edges import read_by_name
from spark_lineage.model import Dataset
from spark_lineage.model.process import restored
from spark_lineage.store import tables as t
from spark_lineage.store.reading.neighbours import DIRECTIONS, Steps, neighbours
from spark_lineage.store.reading.positions import LATEST_DOCUMENT
from spark_lineage.store.reading.view import AT, KEYS, StoredNode, View
from spark_lineage.store.values import Json, unzipped

_f, _s = t.flows.c, t.spans.c
_READING_VIEWS = (
    select(_s.process, t.documents.c.body)
    .join_from(t.spans, t.documents, t.documents.c.digest == LATEST_DOCUMENT)
    .where(_s.process.in_(KEYS), _s.since <= AT, _s.until > AT)
    .where(exists().where(_f.target == _s.process, _f.shape == _s.shape, _f.kind == "view"))
)


class Nearest:
    """Gives the neighbours of datasets and processes, without the shortcuts."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._behind: dict[int, set[StoredNode]] = {}

    def __call__(self, nodes: Collection[StoredNode], direction: Direction) -> Steps:
        steps = neighbours(self._view, nodes, direction)
        met = {*nodes, *(step.node for some in steps.values() for step in some)}
        self._load([node for node in met if node.is_process and node.pk not in self._behind])

        def passes_views(node: StoredNode, other: StoredNode) -> bool:
            source, target = (node, other) if direction == "downstream" else (other, node)
            return source in self._behind.get(target.pk, ())

        return {n.pk: [s for s in steps[n.pk] if not passes_views(n, s.node)] for n in nodes}

    def _load(self, processes: Sequence[StoredNode]) -> None:
        self._behind |= {process.pk: set() for process in processes}
        named: dict[int, set[Dataset]] = defaultdict(set)
        for key, body in self._view.each(_READING_VIEWS, [process.pk for process in processes]):
            named[key] |= read_by_name(restored(unzipped(body)))
        readers = [process for process in processes if process.pk in named]
        read, written = (neighbours(self._view, readers, side) for side in DIRECTIONS)
        views = {
            key: {node for node, kind in inputs if kind == "view" and node.dataset in named[key]}
            for key, inputs in read.items()
        }
        defining = neighbours(self._view, set().union(*views.values()), "upstream")
        sources = neighbours(self._view, _nodes(defining.values(), "write"), "upstream")
        for key, own in views.items():
            for definition in _nodes((defining[view.pk] for view in own), "write"):
                behind = {node for node, _ in sources[definition.pk]}
                # Views that were redefined can form a ring, whose edges all stay.
                if behind.isdisjoint(node for node, _ in written[key]):
                    self._behind[key] |= {node for node in behind if node.dataset not in named[key]}


def _nodes(steps: Iterable[Iterable[tuple[StoredNode, str]]], kind: str) -> set[StoredNode]:
    return {node for some in steps for node, its_kind in some if its_kind == kind}


def without_shortcuts(edges: Sequence[Json]) -> list[Json]:
    """Leaves out each column's edge that passes a view, if those into and out of it say as much.

    The page does the same in static/scripts/views.js. A test holds the two equal.
    """
    into_dataset: dict[tuple[str, str], list[int]] = defaultdict(list)
    between: dict[tuple[str, str], list[Json]] = defaultdict(list)
    for number, edge in enumerate(edges):
        into_dataset[edge["source"], _dataset(edge["target"])].append(number)
        if "through" not in edge:
            between[edge["source"], edge["target"]].append(edge)
    replacing: dict[int, int] = {}

    def replaces(into: int, number: int) -> bool:
        first, edge = edges[into], edges[number]
        step = into
        while step != number and step in replacing:  # in a ring, one of the edges has to stay
            step = replacing[step]
        onward = between.get((first["target"], edge["target"]), ())
        return step != number and any(
            max(_weakness(first), _weakness(second)) <= _weakness(edge) for second in onward
        )

    for number, edge in enumerate(edges):
        if "through" in edge:
            ways = into_dataset.get((edge["source"], _dataset(edge["through"])), ())
            if (into := next((way for way in ways if replaces(way, number)), None)) is not None:
                replacing[number] = into
    kept = [edge for number, edge in enumerate(edges) if number not in replacing]
    # That a whole dataset is read goes with the last of its columns' edges.
    gone = {_reading(edges[number]) for number in replacing}
    gone -= {_reading(edge) for edge in kept if edge["kind"] != "dataset"}
    return [edge for edge in kept if _reading(edge) not in gone]


def _reading(edge: Json) -> tuple[str, str]:
    return edge["source"], edge["process"]


def _dataset(column: str) -> str:
    return column.partition(":")[0]


def _weakness(edge: Json) -> tuple[bool, bool]:
    return edge["possible"], edge["type"] == "INDIRECT"
