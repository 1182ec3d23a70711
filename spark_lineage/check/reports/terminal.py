"""For a terminal. `click.echo` drops the colours when it writes to anything else."""

from __future__ import annotations

import click

from spark_lineage.check.findings import CheckResult
from spark_lineage.check.reports.wording import details, place, sentence, title
from spark_lineage.wording import visible

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def render(result: CheckResult) -> str:
    lines = []
    for finding in result.findings:
        heading = click.style(f"{finding.level}: {title(finding)}", fg=_COLOURS[finding.level])
        where = place(finding.origin)
        lines.append(heading + (click.style(f"  {where}", dim=True) if where else ""))
        lines.append(f"  | {click.style(sentence(finding), bold=True)}")
        lines += [f"  | {line}" for line in details(finding)]
        lines.append("")
    word, colour = ("Passed", "green") if result.passed else ("Failed", "red")
    verdict = click.style(word + result.caveat, fg="yellow" if result.caveat else colour, bold=True)
    against = f", against {visible(result.base)}" if result.base else ""
    lines.append(f"{verdict}: {result.summary}{against}.")
    return "\n".join([*lines, *result.advice, result.coverage.summary()]) + "\n"
