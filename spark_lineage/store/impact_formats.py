"""An impact list as text, CSV or Markdown. Names stay text in each.

The page makes the last two as well, in static/scripts/saving.js. A test holds them equal.
"""

from __future__ import annotations

import csv
import io
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from spark_lineage.graph.traversal import HOWS
from spark_lineage.store.drawing import job_name
from spark_lineage.store.values import Json
from spark_lineage.wording import code_span, counted, no_formula, visible

FORMATS = ("text", "json", "csv", "markdown")
_FIELDS = (
    *("kind", "dataset", "column", "job", "namespace", "place"),
    *("distance", "how", "last_run", "status", "deleted", "path"),
)
_HEADINGS = {
    "direct": "Direct: made from its values",
    "indirect": "Indirect: it decides the rows, or a condition",
    "possible": "Possible: across a gap",
}
_ARROW = " -> "
#: How much of a long path's start and end a terminal shows.
_ENDS = 3


def formatted(answer: Json, form: str) -> str:
    if form == "json":
        return json.dumps(answer) + "\n"
    if form == "csv":
        return _csv(answer)
    return "\n".join(map(visible, _text(answer)) if form == "text" else _markdown(answer)) + "\n"


def _summary(answer: Json) -> str:
    totals = answer["totals"]
    columns, datasets, jobs, readers = (
        counted(totals[f"{noun}s"], noun) for noun in ("column", "dataset", "job", "reader")
    )
    hows = ", ".join(f"{count:,} {how}" for how, count in answer["by_how"].items() if count)
    said = f"{columns}{f' ({hows})' if hows else ''} in {datasets}, {jobs} and {readers}"
    return said + (" match the filters." if answer["filtered"] else " are affected.")


def _ran(entry: Json) -> str:
    run = entry["last_run"]
    return f"{run['at'][:16].replace('T', ' ')} UTC, {run['status']}" if run else ""


def _writing(entry: Json, spell: Callable[[str], str]) -> str:
    """A script that is called with several sets of values is several jobs at one place."""
    names = entry.get("writes")
    return f", writes {', '.join(map(spell, names))}" if names else ""


def _text(answer: Json) -> Iterator[str]:
    yield f"{answer['name']}: {_summary(answer)}"
    yield from answer["notes"]
    for how in HOWS:
        # Columns that come the same way share a line.
        lines: dict[tuple[object, ...], list[Json]] = defaultdict(list)
        for entry in answer["affected"]:
            if entry["how"] == how:
                way = entry["distance"], entry["dataset_id"], *entry["path"][:-1]
                lines[way].append(entry)
        if lines:
            yield from ("", _HEADINGS[how])
        for first, *others in lines.values():
            columns = ", ".join(entry["column"] or "" for entry in (first, *others))
            name = first["dataset"] + " [deleted]" * bool(first["deleted"])
            yield from _lines(first, f"{name}: {columns}" if columns else name, first["path"][1:-1])
    for key, heading in (("jobs", "Jobs"), ("readers", "Readers, which write nothing")):
        if answer[key]:
            yield from ("", heading)
        for entry in answer[key]:
            reads = f"{job_name(entry)} ({entry['how']}) reads {entry['path'][-1]}"
            yield from _lines(entry, reads + _writing(entry, str), ())


def _lines(entry: Json, text: str, via: Sequence[str]) -> Iterator[str]:
    yield f"{entry['distance']:3}  {text}" + (f"  (ran {_ran(entry)})" if entry["last_run"] else "")
    if len(via) > 2 * _ENDS + 1:
        via = [*via[:_ENDS], f"{len(via) - 2 * _ENDS:,} more", *via[-_ENDS:]]
    if via:
        yield f"       via {_ARROW.join(via)}"


def _csv(answer: Json) -> str:
    def row(kind: str, entry: Json, *names: str | None) -> list[object]:
        run = entry["last_run"] or {}
        rest = entry["how"], run.get("at"), run.get("status"), entry.get("deleted")
        cells = (kind, *names, entry["distance"], *rest, _ARROW.join(entry["path"]))
        return [cell if isinstance(cell, int) else no_formula(cell or "") for cell in cells]

    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(_FIELDS)
    writer.writerows(
        row("column", e, e["dataset"], e["column"], "", "", "") for e in answer["affected"]
    )
    for kind in ("job", "reader"):
        writer.writerows(
            row(kind, e, ", ".join(e["writes"]), "", e["name"], e.get("namespace"), e["origin"])
            for e in answer[f"{kind}s"]
        )
    writer.writerows(["note", *[""] * (len(_FIELDS) - 2), note] for note in answer["notes"])
    return file.getvalue()


def _markdown(answer: Json) -> Iterator[str]:
    def cell(text: str) -> str:
        return code_span(text).replace("|", "\\|")

    yield from (f"## Impact of {code_span(answer['name'])}", "", _summary(answer))
    for note in answer["notes"]:
        yield from ("", note)
    for key, title in (("affected", "Column"), ("jobs", "Job"), ("readers", "Reader")):
        if answer[key]:
            yield from ("", f"| {title} | Distance | How | Last run | Path |")
            yield "|---|--:|---|---|---|"
        for entry in answer[key]:
            name = cell(entry["name"] if key == "affected" else job_name(entry))
            name += " (deleted)" * bool(entry.get("deleted")) + _writing(entry, cell)
            path = " → ".join(map(cell, entry["path"]))
            ran = _ran(entry) and cell(_ran(entry))
            yield f"| {name} | {entry['distance']} | {entry['how']} | {ran} | {path} |"
