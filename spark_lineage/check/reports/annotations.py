"""GitHub's workflow commands, which put each finding beside its line in a pull request."""

from __future__ import annotations

from spark_lineage.check.findings import CheckResult
from spark_lineage.check.reports.wording import in_full, title
from spark_lineage.model import Origin
from spark_lineage.wording import visible

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = {**_IN_MESSAGE, ord(":"): "%3A", ord(","): "%2C"}


def render(result: CheckResult) -> str:
    lines = []
    for finding in result.findings:
        command = _COMMANDS[finding.level]
        lines.append(_command(command, result, finding.origin, title(finding), in_full(finding)))
        message = visible(f"{finding.subject} {finding.message}, and is still read here")
        for origin in dict.fromkeys(step.origin for step in finding.breaks):
            lines.append(_command(command, result, origin, "broken reader", message))
    lines.append(f"{'Passed' if result.passed else 'Failed'}{result.caveat}: {result.summary}.")
    return "\n".join([*lines, *result.advice, result.coverage.summary()]) + "\n"


def _command(
    name: str, result: CheckResult, origin: Origin | None, heading: str, message: str
) -> str:
    properties: dict[str, object] = {}
    if origin and origin.file:
        properties = {"file": visible(result.folder + origin.file), "line": origin.line or 1}
    properties["title"] = heading
    listed = ",".join(f"{k}={str(v).translate(_IN_PROPERTY)}" for k, v in properties.items())
    return f"::{name} {listed}::{message.translate(_IN_MESSAGE)}"
