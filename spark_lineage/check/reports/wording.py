"""A finding in plain words, which most formats embed."""

from __future__ import annotations

from collections.abc import Iterator

from spark_lineage.check.findings import Finding, PathStep, some_of
from spark_lineage.model import Origin
from spark_lineage.wording import visible as visible

MOST_LISTED = 25
_DEEPEST_INDENT = MOST_LISTED


def title(finding: Finding) -> str:
    kind = finding.kind.replace("_", " ") if finding.category == "change" else finding.kind
    return visible(kind) + (" (breaking)" if finding.breaks else "")


def sentence(finding: Finding) -> str:
    return visible(f"{finding.subject} {finding.message}")


def place(origin: Origin | None) -> str:
    return visible(str(origin._replace(column=None))) if origin and origin.file else ""


def details(finding: Finding) -> Iterator[str]:
    """A violation's whole path; or what a change breaks and reaches, as trees of paths."""
    if finding.path is not None and finding.path.previous is not None:
        yield "path:"
        yield from (f"  {_line(step)}" for step in finding.path.path)
    for heading, steps in (("breaks:", finding.breaks), ("impact:", finding.impact)):
        if steps:
            yield heading
            yield from _tree(list(steps[:MOST_LISTED]))
        cut = finding.truncated and steps is finding.impact
        if (more := len(steps) - MOST_LISTED) > 0 or cut:
            count = f"over {max(more, 0):,}" if cut else f"{more:,}"
            yield f"  and {count} more" + ("" if cut else ", which the JSON report lists")


def _line(step: PathStep) -> str:
    name = f"{step.name}: {some_of(step.columns)}" if step.columns else step.name
    how = ", ".join(filter(None, ["possibly" if step.possible else "", step.how]))
    words = ["->" if step.previous else "from", name, how and f"({how})", place(step.origin)]
    return visible(" ".join(filter(None, words)))


def _tree(ends: list[PathStep]) -> Iterator[str]:
    children: dict[PathStep, dict[PathStep, None]] = {}
    for end in ends:
        for step in end.path[1:]:
            assert step.previous is not None
            children.setdefault(step.previous, {})[step] = None
    pending = [(step, 1) for step in reversed(children[ends[0].path[0]])]
    while pending:
        step, depth = pending.pop()
        yield "  " * min(depth, _DEEPEST_INDENT) + _line(step)
        pending += [(child, depth + 1) for child in reversed(children.get(step, {}))]


def in_full(finding: Finding) -> str:
    return "\n".join([sentence(finding), *details(finding)])
