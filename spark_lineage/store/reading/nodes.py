"""The graph of datasets and processes, on demand."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from sqlalchemy import exists, func, or_, select

from spark_lineage.graph import Direction
from spark_lineage.store import tables as t
from spark_lineage.store.reading.cards import cards
from spark_lineage.store.reading.neighbours import (
    DIRECTIONS,
    SAME_DATA,
    SIDES,
    Neighbour,
    Steps,
    neighbours,
)
from spark_lineage.store.reading.shortcuts import Nearest
from spark_lineage.store.reading.view import AT, CAP, NODE, SIGHTED, StoredNode, View
from spark_lineage.store.values import Json

#: Limits for single nodes, by id and direction.
Limits = Mapping[tuple[str, Direction], int]


class _Visit(NamedTuple):
    node: StoredNode
    direction: Direction
    #: How many more processes may be crossed.
    budget: int
    by_alias: bool = False


class _NodeWalk:
    def __init__(self, view: View, cap: int, shortcuts: bool) -> None:
        self.view = view
        self.neighbours = partial(neighbours, view) if shortcuts else Nearest(view)
        self.cap = cap
        self.nodes: dict[int, StoredNode] = {}
        self.truncated = False
        self.steps: dict[Direction, Steps] = {direction: {} for direction in DIRECTIONS}
        self.aliases: dict[frozenset[int], tuple[StoredNode, StoredNode, str]] = {}

    def load(self, nodes: Collection[StoredNode], direction: Direction) -> None:
        known = self.steps[direction]
        known |= self.neighbours({node for node in nodes if node.pk not in known}, direction)

    def admit(self, node: StoredNode) -> bool:
        if node.pk not in self.nodes and len(self.nodes) >= self.cap:
            self.truncated = True
            return False
        self.nodes[node.pk] = node
        return True

    def run(self, frontier: list[_Visit], limit: int, limits: Limits) -> None:
        done: dict[tuple[int, Direction, bool], int] = {}
        while frontier:
            for direction in DIRECTIONS:
                self.load(
                    [visit.node for visit in frontier if visit.direction == direction], direction
                )
            reached: list[_Visit] = []
            for visit in frontier:
                key = visit.node.pk, visit.direction, visit.by_alias
                if done.get(key, -1) < visit.budget:
                    done[key] = visit.budget
                    reached += self._expand(visit, limit, limits)
            frontier = reached

    def _expand(self, visit: _Visit, limit: int, limits: Limits) -> Iterator[_Visit]:
        node, direction, budget, by_alias = visit
        steps = self.steps[direction][node.pk]
        if (node.id, direction) in limits:
            steps = steps[: limits[node.id, direction]]
        elif budget or node.is_process:
            steps = [step for step in steps if not (by_alias and step.kind in SAME_DATA)][:limit]
        else:
            steps = []
        for step in steps:
            if self.admit(step.node):
                alias = step.kind in SAME_DATA
                if alias:
                    self._alias(node, step, direction)
                yield _Visit(step.node, direction, max(0, budget - step.node.is_process), alias)
        for other in DIRECTIONS:
            if other != direction and (node.id, other) in limits:
                yield _Visit(node, other, 0)

    def _alias(self, node: StoredNode, step: Neighbour, direction: Direction) -> None:
        ends = (node, step.node) if direction == "downstream" else (step.node, node)
        self.aliases.setdefault(frozenset((node.pk, step.node.pk)), (*ends, step.kind))

    def answer(self, *, hidden: bool = False) -> Json:
        found = cards(self.view, self.nodes.values())
        nodes = [self.nodes[key] for key in found]
        edges: list[tuple[StoredNode, StoredNode, str]] = []
        for direction in DIRECTIONS:
            self.load(nodes, direction)
        for node in nodes:
            left: dict[str, list[Json]] = {side: [] for side in SIDES.values()}
            for direction in DIRECTIONS:
                for place, step in enumerate(self.steps[direction][node.pk]):
                    if step.node.pk not in self.nodes:
                        kind = "process" if step.node.is_process else "dataset"
                        left[SIDES[direction]].append(
                            {"id": step.node.id, "type": kind, "place": place}
                        )
                    elif step.kind in SAME_DATA:
                        self._alias(node, step, direction)
                    elif direction == "downstream":
                        edges.append((node, step.node, step.kind))
            found[node.pk]["more"] = {side: len(some) for side, some in left.items()}
            if hidden:
                found[node.pk]["hidden"] = left
        return {
            "nodes": list(found.values()),
            "edges": [
                {"source": source.id, "target": target.id, "kind": kind}
                for source, target, kind in (*edges, *self.aliases.values())
            ],
            "truncated": self.truncated,
        }


def around(
    view: View,
    root: StoredNode,
    directions: Sequence[Direction] = DIRECTIONS,
    *,
    depth: int | None = None,
    limit: int | None = None,
    limits: Limits | None = None,
    cap: int = CAP,
    hidden: bool = False,
    shortcuts: bool = True,
) -> Json:
    """`depth` counts processes. `limit` is how many inputs, and how many outputs, a node shows.

    A node in `limits` shows that many, whatever its depth and on whichever side it lies.
    `hidden` lists what `more` counts, each with its place among the node's inputs or outputs.
    Without `shortcuts`, what lies behind a view leads only to that view.
    """
    walk = _NodeWalk(view, cap, shortcuts)
    walk.admit(root)
    budget = cap if depth is None else max(0, depth - root.is_process)
    starts = [_Visit(root, direction, budget) for direction in directions]
    walk.run(starts, cap if limit is None else limit, limits or {})
    return {"root": root.id, **walk.answer(hidden=hidden)}


_s, _n = t.sightings.c, t.nodes.c
#: More than the location of some table.
NAMED = exists().where(_s.dataset == _n.pk, SIGHTED, _s.role != "storage")
EVER_NAMED = exists().where(_s.dataset == _n.pk, _s.at <= AT, _s.role != "storage")
_drawn = exists().where(
    t.spans.c.process == _n.pk,
    t.spans.c.since <= AT,
    t.spans.c.until > AT,
    t.flows.c.shape == t.spans.c.shape,
    t.flows.c.kind.in_(["read", "write"]),
)


def total(view: View) -> int:
    """How many nodes `everything` has without a cap."""
    query = select(func.count()).select_from(t.nodes).where(or_(NAMED, _drawn))
    return int(view.rows(query)[0][0])


def everything(view: View, cap: int = CAP, *, shortcuts: bool = True) -> Json:
    """All nodes, or if there are too many, the first by id."""
    walk = _NodeWalk(view, cap, shortcuts)
    query = select(*NODE).where(or_(NAMED, _drawn)).order_by(_n.id).limit(cap + 1)
    for node in sorted(StoredNode(*row) for row in view.rows(query)):
        walk.admit(node)
    return {"root": None, **walk.answer()}
