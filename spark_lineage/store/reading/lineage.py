"""Upstream and downstream of whatever a name stands for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from spark_lineage.errors import UsageError
from spark_lineage.graph import Direction, Tag
from spark_lineage.store.reading.columns import path_between, traced
from spark_lineage.store.reading.lookup import find, with_ids
from spark_lineage.store.reading.neighbours import neighbours
from spark_lineage.store.reading.nodes import Limits, around
from spark_lineage.store.reading.shortcuts import without_shortcuts
from spark_lineage.store.reading.view import CAP, View
from spark_lineage.store.values import Json

#: What is said whenever an answer has `truncated` set.
CAP_NOTICE = f"the answer stops at its cap of {CAP:,} nodes: ask for less depth, or set a limit"


def lineage(
    view: View,
    name: str,
    directions: Sequence[Direction],
    *,
    depth: int | None = None,
    limit: int | None = None,
    limits: Limits | None = None,
    direct: bool = False,
    tags: Sequence[Tag] = (),
    cap: int = CAP,
    hidden: bool = False,
    shortcuts: bool = True,
) -> Json:
    """A graph of columns for a column, and of datasets and processes for anything else."""
    place = find(view, name)
    if place.path:
        found = traced(
            view, place, directions, depth=depth, limit=limit, direct=direct, tags=tags, cap=cap
        )
        return found if shortcuts else found | {"edges": without_shortcuts(found["edges"])}
    return around(
        view,
        place.node,
        directions,
        depth=depth,
        limit=limit,
        limits=limits,
        cap=cap,
        hidden=hidden,
        shortcuts=shortcuts,
    )


def path(view: View, source: str, target: str, tags: Sequence[Tag] = ()) -> Json:
    """The graph from one column to another. It has no nodes when there is no path."""
    places = find(view, source), find(view, target)
    for place in places:
        if place.node.is_process:
            raise UsageError(f"{place.node.name} is a process: a path joins columns or datasets")
    return path_between(view, *places, tags=tags)


def name_outputs(view: View, found: Iterable[Json]) -> None:
    """Gives each process's card `writes`, which tells the jobs of one script apart."""
    jobs = {card["id"]: card for card in found if card["type"] == "process"}
    nodes = with_ids(view, list(jobs))
    outputs = neighbours(view, nodes, "downstream")
    for node in nodes:
        jobs[node.id]["writes"] = [step.node.name for step in outputs[node.pk]]
