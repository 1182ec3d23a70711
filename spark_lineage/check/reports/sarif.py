"""SARIF 2.1.0, for code scanning. A path is a code flow."""

from __future__ import annotations

import json
from typing import Any
from urllib.parse import quote

from spark_lineage import __version__
from spark_lineage.check.findings import CheckResult, Finding, PathStep
from spark_lineage.check.reports.wording import MOST_LISTED, in_full
from spark_lineage.model import Origin, digest
from spark_lineage.wording import visible

Json = dict[str, Any]

# In a message, square brackets make a link and braces a placeholder.
_AS_TEXT = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def render(result: CheckResult) -> str:
    # GitHub ignores `suppressions`, and would show an accepted violation as an open alert.
    everything = [*result.violations, *result.changes]
    findings = [finding for finding in everything if finding.accepted is None]
    accepted = [finding for finding in everything if finding.accepted is not None]
    rules = dict.fromkeys([*result.rules, *(finding.kind for finding in findings)])
    driver = {
        "name": "spark-lineage",
        "version": __version__,
        "rules": [
            {"id": rule, "shortDescription": _text(rule.replace("_", " "))} for rule in rules
        ],
    }
    notes = [{"level": "warning", "message": _text(words)} for words in result.unseen]
    notes += [{"level": "note", "message": _text(words)} for words in result.advice]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [_result(finding, result.folder) for finding in findings],
        "properties": {
            "coverage": result.coverage.summary(),
            "accepted": [_result(finding, result.folder) for finding in accepted],
        },
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _text(text: str) -> Json:
    return {"text": text.translate(_AS_TEXT)}


def _location(origin: Origin | None, folder: str) -> Json:
    if origin is None or origin.file is None:
        return {}
    file = {"uri": quote(folder + origin.file, errors="surrogateescape")}
    return {
        "physicalLocation": {"artifactLocation": file, "region": {"startLine": origin.line or 1}}
    }


def _flow(end: PathStep, folder: str) -> Json:
    locations = [
        {"location": {**_location(step.origin, folder), "message": _text(visible(step.name))}}
        for step in end.path
    ]
    return {"threadFlows": [{"locations": locations}]}


def _result(finding: Finding, folder: str) -> Json:
    record: Json = {
        "ruleId": finding.kind,
        "level": finding.level,
        "message": _text(in_full(finding)),
        "partialFingerprints": {"lineage/v1": digest(finding.kind, finding.subject)},
    }
    if location := _location(finding.origin, folder):
        record["locations"] = [location]
    if ends := [finding.path] if finding.path else [*finding.breaks, *finding.impact]:
        record["codeFlows"] = [_flow(end, folder) for end in ends[:MOST_LISTED]]
    if finding.accepted is not None:
        record["suppressions"] = [{"kind": "external", "justification": finding.accepted}]
    return record
