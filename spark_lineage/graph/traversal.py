"""Walks along edges, wherever they are kept."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from spark_lineage.graph.edges import Direction, Edge
from spark_lineage.graph.memory import Graph
from spark_lineage.model import Column

__all__ = ["Direction", "Graph", "Hop", "Neighbours", "best_hops", "cross", "reach", "walk"]

# A table that is packed into a struct of itself would otherwise nest without end.
_DEEPEST_FIELD = 12
_STORAGE = ("folder", "location")
_WITHOUT_A_JOB = (*_STORAGE, "position")

How = Literal["direct", "indirect", "possible"]
#: The strongest first.
HOWS: tuple[How, ...] = ("direct", "indirect", "possible")


class Neighbours(Protocol):
    def edges(self, columns: Sequence[Column], direction: Direction) -> Iterable[Edge]:
        """The edges that lead on from these columns, in a stable order. More do no harm.

        Those are the edges whose near end is in a column's dataset, and either has the same
        top-level name or is the whole dataset. A whole dataset leads on along all its edges.
        """
        ...


class Hop(NamedTuple):
    """A column that a walk has reached, and how. A start has no edge."""

    column: Column
    edge: Edge | None = None
    previous: Hop | None = None
    depth: int = 0
    #: Some edge on the way is not proven.
    possible: bool = False
    #: Some edge on the way carries no value: a filter, a join, a condition.
    indirect: bool = False
    #: How many processes lie on the way.
    distance: int = 0

    @property
    def how(self) -> How:
        """A path is as weak as its weakest edge."""
        return "possible" if self.possible else "indirect" if self.indirect else "direct"

    def across(self, edge: Edge, column: Column) -> Hop:
        return Hop(
            column,
            edge,
            self,
            self.depth + 1,
            self.possible or edge.possible,
            self.indirect or not edge.dependency.direct,
            self.distance + (edge.kind not in _WITHOUT_A_JOB),
        )

    @property
    def path(self) -> list[Hop]:
        """Every hop from the start to this one."""
        hops = [self]
        while hops[-1].previous is not None:
            hops.append(hops[-1].previous)
        return hops[::-1]


def cross(column: Column, edge: Edge, direction: Direction) -> Column | None:
    """Where an edge leads from a column of its near dataset, if it concerns that column at all."""
    near, far = (edge.source, edge.target) if direction == "downstream" else edge[1::-1]
    path = column.path
    if edge.kind == "dataset":
        return None if path else far
    if path[: len(near.path)] != near.path[: len(path)]:
        return None
    if edge.by_name and len(path) > len(near.path):
        return Column(far.dataset, (*far.path, *path[len(near.path) :])[:_DEEPEST_FIELD])
    return far


def _turns_back(hop: Hop, edge: Edge, column: Column) -> bool:
    """Data does not get from one file to another by way of their folder, or the table on it."""
    if hop.edge is None or hop.previous is None or hop.edge.kind != edge.kind:
        return False
    return edge.kind == "folder" or column.dataset == hop.previous.column.dataset


def walk(
    graph: Neighbours,
    starts: Iterable[Column | Hop],
    direction: Direction,
    *,
    follow: Callable[[Hop, Edge], bool] | None = None,
    depth: int | None = None,
) -> Iterator[Hop]:
    """The starts, then all that they reach, nearest first, with one look-up for each level.

    A column may come again, by a path that is proven, carries its value, crosses fewer
    processes, or leads further.
    """
    ways: dict[Column, list[tuple[tuple[bool, bool], int, bool]]] = {}

    def improves(hop: Hop) -> bool:
        rank, by_folder = (hop.possible, hop.indirect), bool(hop.edge and hop.edge.kind == "folder")
        known = ways.setdefault(hop.column, [])
        for other_rank, distance, other_by_folder in known:
            # A path that was reached through a folder leads on to less, so it hides no other way.
            if other_rank <= rank and distance <= hop.distance and other_by_folder <= by_folder:
                return False
        known.append((rank, hop.distance, by_folder))
        return True

    first = [start if isinstance(start, Hop) else Hop(start) for start in starts]
    frontier = list(filter(improves, first))
    yield from frontier
    level = 0
    while frontier and level != depth:
        level += 1
        columns = [hop.column for hop in frontier]
        nearby = graph if isinstance(graph, Graph) else Graph(graph.edges(columns, direction))
        reached = []
        for hop in frontier:
            for edge in nearby.at(hop.column, direction):
                column = cross(hop.column, edge, direction)
                if column is None or (edge.kind in _STORAGE and _turns_back(hop, edge, column)):
                    continue
                if follow is not None and not follow(hop, edge):
                    continue
                if improves(further := hop.across(edge, column)):
                    reached.append(further)
                    yield further
        frontier = reached


def reach(
    graph: Neighbours,
    starts: Iterable[Column | Hop],
    direction: Direction,
    *,
    follow: Callable[[Hop, Edge], bool] | None = None,
    depth: int | None = None,
) -> dict[Column, Hop]:
    """Each column of a walk once, with the best path to it."""
    return best_hops(walk(graph, starts, direction, follow=follow, depth=depth))


def best_hops(hops: Iterable[Hop]) -> dict[Column, Hop]:
    best: dict[Column, Hop] = {}
    for hop in hops:
        known = best.setdefault(hop.column, hop)
        if (hop.possible, hop.indirect) < (known.possible, known.indirect):
            best[hop.column] = hop
    return best
