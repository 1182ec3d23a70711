"""A column's lineage for a terminal: the values in full, and the rest summed up."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from spark_lineage.graph import Direction, Tag
from spark_lineage.store.drawing import draw
from spark_lineage.store.reading.columns import traced
from spark_lineage.store.reading.lookup import Place
from spark_lineage.store.reading.shortcuts import without_shortcuts
from spark_lineage.store.reading.view import View
from spark_lineage.store.values import Json
from spark_lineage.wording import counted, visible

#: A tree of up to so many lines is shown whole.
_SHORT = 20
_NO_CAP = 1 << 30
_MOST_DATASETS, _MOST_COLUMNS, _LONGEST_PLACE = 8, 5, 60


def outline(
    view: View,
    place: Place,
    direction: Direction,
    *,
    depth: int | None = None,
    limit: int | None = None,
    tags: Sequence[Tag] = (),
) -> str:
    def trace(**more: Any) -> Json:
        found = traced(view, place, [direction], depth=depth, limit=limit, cap=_NO_CAP, **more)
        return found | {"edges": without_shortcuts(found["edges"])}

    whole = trace()
    if len(whole["edges"]) + len(whole.get("readers", ())) < _SHORT:
        return draw(trace(tags=tags) if tags else whole, "text", direction)
    values = _values(trace(direct=True, tags=tags), direction)
    lines = _rest(whole, {node["id"] for node in values["nodes"]}, direction)
    return draw(values, "text", direction) + "".join(f"{visible(line)}\n" for line in lines)


def _values(answer: Json, direction: Direction) -> Json:
    """Only named columns: "any column" of a dataset, and all beyond it, belongs to the rest."""
    near, far = ("source", "target") if direction == "downstream" else ("target", "source")
    columns = {node["id"] for node in answer["nodes"] if node["column"]}
    leaving = defaultdict(list)
    for edge in answer["edges"]:
        if edge[far] in columns:
            leaving[edge[near]].append(edge)
    kept, waiting, edges = {answer["root"]}, [answer["root"]], []
    while waiting:
        for edge in leaving[waiting.pop()]:
            edges.append(edge)
            if edge[far] not in kept:
                kept.add(edge[far])
                waiting.append(edge[far])
    return answer | {
        "nodes": [node for node in answer["nodes"] if node["id"] in kept],
        "edges": edges,
        "processes": [each | {"origin": _short(each["origin"])} for each in answer["processes"]],
        "readers": [each for each in answer.get("readers", ()) if each["column"] in kept],
    }


def _short(place: str | None) -> str | None:
    if place is None or len(place) <= _LONGEST_PLACE or place.count("/") < 2:
        return place
    return "/".join(["...", *place.split("/")[-2:]])


def _rest(whole: Json, shown: set[str], direction: Direction) -> Iterator[str]:
    names = {dataset["id"]: dataset["name"] for dataset in whole["datasets"]}
    upstream = direction == "upstream"
    left = [node for node in whole["nodes"] if node["id"] not in shown]
    for possible, heading in (
        (False, "Filters, joins and conditions " + ("depend on" if upstream else "carry it to")),
        (True, "Across gaps, it may " + ("also come from" if upstream else "also reach")),
    ):
        datasets: dict[str, list[str | None]] = defaultdict(list)
        for node in left:
            if node["possible"] == possible:
                datasets[node["dataset"]].append(node["column"])
        if datasets:
            yield from ("", f"{heading} {counted(len(datasets), 'dataset')}:")
        for id_, columns in list(datasets.items())[:_MOST_DATASETS]:
            yield f"  {names.get(id_, 'an unknown input')}: {_some(columns, possible, upstream)}"
        if len(datasets) > _MOST_DATASETS:
            yield f"  ... and {len(datasets) - _MOST_DATASETS:,} more"
    readers = {r["process"]["id"] for r in whole.get("readers", ()) if r["column"] not in shown}
    if readers:
        yield f"Those have {counted(len(readers), 'reader')}."
    if left:
        yield ""
        yield "--all shows the whole tree" + ("." if upstream else ", and `impact` the whole list.")


def _some(columns: Sequence[str | None], possible: bool, upstream: bool) -> str:
    if None in columns:
        return "any column" if possible or upstream else "its rows"
    more = len(columns) - _MOST_COLUMNS
    return ", ".join(filter(None, columns[:_MOST_COLUMNS])) + f" and {more:,} more" * (more > 0)
