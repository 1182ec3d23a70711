"""An answer's graph as a tree, as Mermaid or as DOT. Names stay text in each."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from spark_lineage.graph import Direction
from spark_lineage.store.reading.lineage import CAP_NOTICE
from spark_lineage.store.reading.neighbours import SAME_DATA, SIDES
from spark_lineage.store.values import Json

FORMATS = ("text", "json", "mermaid", "dot")
_DEEPEST_INDENT = 3 * 24
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def draw(answer: Json, form: str, direction: Direction) -> str:
    if readers := answer.get("readers"):  # each is drawn as one more node
        nodes = {each["process"]["id"]: each["process"] for each in readers}
        edges = [
            {"source": each["column"], "target": each["process"]["id"], "kind": "dataset"}
            for each in readers
        ]
        answer = answer | {
            "nodes": [*answer["nodes"], *nodes.values()],
            "edges": answer["edges"] + edges,
        }
    lines = {"text": _tree, "mermaid": _mermaid, "dot": _dot}[form](answer, direction)
    return "\n".join(lines) + "\n"


def job_name(node: Json, *, project: bool = True) -> str:
    """With its namespace, as two jobs may have one name. A declared one's is its project."""
    said = node.get("namespace") and (project or node["evidence"] != "declared")
    where = f" in {node['namespace']}" if said else ""
    return f"{node['operation']} {node['origin'] or node['name']}{where}"


def label(node: Json) -> str:
    """A node's name, on one line."""
    text = job_name(node, project=False) if node["type"] == "process" else node["name"]
    notes = [
        node["type"] == "column"
        and not node["column"]
        and "any column" * bool(node.get("possible")),
        node.get("renamed_to") and f"renamed to {node['renamed_to']}",
        node.get("deleted") and not node.get("renamed_to") and "deleted",
        node.get("temporary") and "temporary",
        node.get("status") in ("failed", "running") and f"last run: {node['status']}",
        node.get("gaps") and f"{node['gaps']} gap" + "s" * (node["gaps"] > 1),
        *(f"#{tag['name']}" + "?" * tag["possible"] for tag in node.get("tags", ())),
    ]
    said = ", ".join(note for note in notes if note)
    return _one_line(f"{text} [{said}]" if said else text)


def _one_line(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def _edge_label(edge: Json) -> str:
    if edge["kind"] in SAME_DATA:
        return "same data" if edge["kind"] == "location" else "same folder tree"
    if edge.get("possible"):
        return "possibly"
    if edge["kind"] in ("copy", "view", "dataset"):
        return {"copy": "copied", "view": "through the view", "dataset": "read"}[edge["kind"]]
    return "" if edge.get("subtype", "IDENTITY") == "IDENTITY" else edge["subtype"].lower()


def _dashed(edge: Json) -> bool:
    return bool(edge["kind"] in SAME_DATA or edge.get("possible") or edge.get("type") == "INDIRECT")


def _tree(answer: Json, direction: Direction) -> Iterator[str]:
    nodes = {node["id"]: node for node in answer["nodes"]}
    places = {p["id"]: _one_line(p["origin"] or p["name"]) for p in answer.get("processes", ())}
    near, far = ("source", "target") if direction == "downstream" else ("target", "source")
    children: dict[str, dict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
    for edge in sorted(answer["edges"], key=lambda edge: (_dashed(edge), nodes[edge[far]]["name"])):
        children[edge[near]][edge[far]].append(edge)
    shown = set()
    # A stack, since a chain may be deeper than Python recurses.
    stack: list[tuple[str | int, list[Json], str, str]] = []
    if answer["root"]:
        stack.append((answer["root"], [], "", ""))
    while stack:
        id_, edges, branch, indent = stack.pop()
        if isinstance(id_, int):
            yield f"{branch}... and {id_} more"
            continue
        how = ", ".join(dict.fromkeys(filter(None, map(_edge_label, edges))))
        where = ", ".join(dict.fromkeys(places[e["process"]] for e in edges if e.get("process")))
        line = (
            branch + label(nodes[id_]) + (f" ({how})" if how else "") + (f"  {where}" * bool(where))
        )
        below: list[tuple[str | int, list[Json]]] = list(children[id_].items())
        if more := nodes[id_].get("more", {}).get(SIDES[direction]):
            below.append((more, []))
        if id_ in shown:
            yield line + "  (see above)" * bool(below)
            continue
        if below and len(indent) >= _DEEPEST_INDENT:
            yield line + "  (goes on below)"
            stack.insert(0, (id_, [], "", ""))
            continue
        shown.add(id_)
        yield line
        for index, child in enumerate(reversed(below)):
            marks = ("├─ ", "│  ") if index else ("└─ ", "   ")
            stack.append((*child, indent + marks[0], indent + marks[1]))
    if answer["truncated"]:
        yield f"... {CAP_NOTICE}"


def _box(node: Json, direction: Direction) -> str:
    more = node.get("more", {}).get(SIDES[direction])
    return label(node) + (f" ... and {more} more {direction}" if more else "")


def _mermaid(answer: Json, direction: Direction) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + re.sub(r"[^\w .,/-]", lambda found: f"#{ord(found[0])};", text) + '"'

    names = {node["id"]: f"n{index}" for index, node in enumerate(answer["nodes"])}
    yield "flowchart LR"
    for node in answer["nodes"]:
        opening, closing = ("([", "])") if node["type"] == "process" else "[]"
        yield f"  {names[node['id']]}{opening}{quoted(_box(node, direction))}{closing}"
    for edge in answer["edges"]:
        text = _edge_label(edge)
        arrow = ("-.->" if _dashed(edge) else "-->") + (f"|{quoted(text)}|" if text else "")
        yield f"  {names[edge['source']]} {arrow} {names[edge['target']]}"
    if answer["truncated"]:
        yield f"  cap[{quoted(CAP_NOTICE)}]"


def _dot(answer: Json, direction: Direction) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'

    names = {node["id"]: f"n{index}" for index, node in enumerate(answer["nodes"])}
    yield "digraph lineage {"
    yield "  rankdir=LR;"
    for node in answer["nodes"]:
        shape = "ellipse" if node["type"] == "process" else "box"
        yield f"  {names[node['id']]} [label={quoted(_box(node, direction))}, shape={shape}];"
    for edge in answer["edges"]:
        style = f"label={quoted(_edge_label(edge))}, style={'dashed' if _dashed(edge) else 'solid'}"
        yield f"  {names[edge['source']]} -> {names[edge['target']]} [{style}];"
    if answer["truncated"]:
        yield f"  label={quoted(CAP_NOTICE)};"
    yield "}"
