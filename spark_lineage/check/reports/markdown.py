"""For a pull request's comment. Every name is in a code span, where it cannot link or mention."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from spark_lineage.check.findings import CheckResult, Finding, PathStep
from spark_lineage.check.reports.wording import details, place, title
from spark_lineage.wording import code_span, counted, fence, visible

#: GitHub refuses a comment of more than 65,536 characters.
MOST_BYTES = 60_000
_MOST_FOR_ONE = 8_000
_MOST_NODES = 40
_LONGEST_LABEL = 80
_LONGEST_NAME = 300
_MARKS = {"error": "❌", "warning": "⚠️", "note": "ℹ️"}


def render(result: CheckResult) -> str:
    findings = result.findings
    against = f", against {_code(result.base)}" if result.base else ""
    verdict = ("passed" if result.passed else "failed") + result.caveat
    head = f"## Lineage check {verdict}\n\n{result.summary}{against}."
    foot = result.coverage.summary()
    parts = [head, *result.advice, *_graph(findings)]
    room = MOST_BYTES - sum(_size(part) for part in (*parts, foot)) - 200
    for shown, finding in enumerate(findings):
        part = _finding(finding)
        room -= _size(part)
        if room < 0:
            left = counted(len(findings) - shown, "more finding")
            parts.append(f"{left} did not fit here. The other reports have them all.")
            break
        parts.append(part)
    return "\n\n".join([*parts, foot]) + "\n"


def _size(part: str) -> int:
    return len(part.encode()) + 2


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-length // 2 :]}"


def _code(text: str) -> str:
    return code_span(_shortened(visible(text), _LONGEST_NAME))


def _finding(finding: Finding) -> str:
    kind = f"**{title(finding)}**" if finding.category == "change" else _code(finding.kind)
    where = f" at {_code(place(finding.origin))}" if place(finding.origin) else ""
    said = f"{_code(finding.subject)} {finding.message.render(_code)}"
    text = f"{_MARKS[finding.level]} {kind}{where}: {said}"
    if block := _shortened("\n".join(details(finding)), _MOST_FOR_ONE):
        text += f"\n\n{fence(block, 3)}text\n{block}\n{fence(block, 3)}"
    return text


def _graph(findings: Sequence[Finding]) -> Iterator[str]:
    """The affected part only: the worst findings first, and of each the nearest columns."""
    nodes: dict[str, str] = {}
    edges: dict[tuple[str, str], str] = {}
    left_out = set()
    for end in _ends(findings):
        path = end.path
        new = {step.name for step in path} - nodes.keys()
        if len(nodes) + len(new) > _MOST_NODES or len(edges) > 3 * _MOST_NODES:
            left_out.add(end.name)
            continue
        for step in path:
            node = nodes.setdefault(step.name, f"n{len(nodes)}")
            if step.previous is not None:
                edges.setdefault((nodes[step.previous.name], node), _arrow(step))
    if not edges:
        return
    lines = ["```mermaid", "flowchart LR"]
    lines += [f'  {node}["{_label(name)}"]' for name, node in nodes.items()]
    lines += [f"  {source} {arrow} {target}" for (source, target), arrow in edges.items()]
    wrong = {name for f in findings for name in _at_fault(f)}
    changed = {finding.subject for finding in findings} - wrong
    for names, colour in ((wrong, "#d1242f"), (changed, "#bf8700")):
        styled = (node for name, node in nodes.items() if name in names)
        lines += [f"  style {node} stroke:{colour},stroke-width:3px" for node in styled]
    yield "\n".join([*lines, "```"])
    if left_out := left_out - nodes.keys():
        yield f"The graph leaves out {len(left_out):,} more."


def _ends(findings: Sequence[Finding]) -> Iterator[PathStep]:
    for finding in findings:
        yield from [finding.path] if finding.path else finding.breaks
    for finding in findings:
        yield from finding.impact


def _at_fault(finding: Finding) -> list[str]:
    return (
        [finding.subject] if finding.category == "violation" else [s.name for s in finding.breaks]
    )


def _arrow(step: PathStep) -> str:
    how = step.how.partition(" via ")[0]
    line = "-.->" if step.possible else "-->"
    return line if how in ("copy", "transformation", "read") else f"{line}|{how}|"


def _label(name: str) -> str:
    """Mermaid reads a label as Markdown and HTML, so all but letters become its entity codes."""
    text = _shortened(visible(name), _LONGEST_LABEL)
    return re.sub(r"(?<![^\W_])_|_(?![^\W_])|[^\w. ]", lambda c: f"#{ord(c[0])};", text)
