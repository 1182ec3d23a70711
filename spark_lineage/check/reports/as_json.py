"""For programs: all that was found, accepted violations included."""

from __future__ import annotations

import json
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from spark_lineage.check.findings import CheckResult, Finding, PathStep
from spark_lineage.model import Origin

FORMAT = 1
Json = dict[str, Any]
#: Each change to a wide table may affect all the columns of the next ones.
_MOST_COLUMNS = 1_000_000
_FEW_COLUMNS = 20


def render(result: CheckResult) -> str:
    listed = (sum(len(step.columns) for step in change.impact) for change in result.changes)
    limits = (None if total <= _MOST_COLUMNS else _FEW_COLUMNS for total in accumulate(listed))
    report = {
        "format": FORMAT,
        "passed": result.passed,
        "base": result.base,
        "files": result.files,
        "coverage": result.coverage.to_dict(),
        "not_understood": result.not_understood,
        "unseen": result.unseen,
        "advice": result.advice,
        "changes": list(map(_change, result.changes, limits)),
        "violations": [_violation(finding) for finding in result.violations],
    }
    return json.dumps(report) + "\n"


def _place(origin: Origin | None) -> Json:
    return {"file": origin and origin.file, "line": origin and origin.line}


def _common(finding: Finding) -> Json:
    return {
        "subject": finding.subject,
        "message": f"{finding.subject} {finding.message}",
        "level": finding.level,
        "fails": finding.fails,
        **_place(finding.origin),
    }


def _path(end: PathStep | None) -> list[Json]:
    steps = end.path if end else []
    return [{"name": step.name, "how": step.how or None, **_place(step.origin)} for step in steps]


def _ends(steps: Iterable[PathStep], most: int | None = None) -> list[Json]:
    return [
        {
            "name": s.name,
            "columns": list(s.columns[:most]),
            "possible": s.possible,
            "path": _path(s),
        }
        for s in steps
    ]


def _change(finding: Finding, most: int | None) -> Json:
    is_cut = most is not None and any(len(step.columns) > most for step in finding.impact)
    return {
        "kind": finding.kind,
        **_common(finding),
        "breaking": bool(finding.breaks),
        "breaks": _ends(finding.breaks),
        "impact": _ends(finding.impact, most),
        "impact_truncated": finding.truncated or is_cut,
    }


def _violation(finding: Finding) -> Json:
    return {
        "rule": finding.kind,
        **_common(finding),
        "accepted": finding.accepted,
        "possible": finding.possible,
        "sources": [cause.source for cause in finding.causes if cause.source],
        "path": _path(finding.path),
    }
