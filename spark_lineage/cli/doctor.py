"""`spark-lineage doctor`."""

from __future__ import annotations

import click

from spark_lineage.cli.options import spool_option, to_option, with_settings
from spark_lineage.listener.doctor import diagnose
from spark_lineage.settings import Settings
from spark_lineage.sinks.terminal import printable

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@to_option
@spool_option
@with_settings("to", "spool")
def command(settings: Settings) -> None:
    """Check Java, Spark, the jar, the worker's Python, the spool and each destination.

    Exits 1 if there is a problem. Sends no lineage.
    """
    healthy = True
    for subject, finding in diagnose(settings):
        status = click.style(f"{finding.status:8}", fg=_COLOURS[finding.status])
        click.echo(f"{status} {subject:12} {printable(finding.detail)}")
        if finding.remedy:
            click.echo(f"{'':22}{finding.remedy}")
        healthy &= finding.status != "problem"
    click.get_current_context().exit(0 if healthy else 1)
