"""`spark-lineage coverage`."""

from __future__ import annotations

import json
from collections.abc import Iterator

import click

from spark_lineage.cli.inputs import progress_bar, sql_inputs
from spark_lineage.settings import Settings
from spark_lineage.sinks.terminal import printable
from spark_lineage.sources.repository.coverage import Coverage
from spark_lineage.sources.repository.project import Project

_MOST_CAUSES = 20
_MOST_FILES = 10


@click.command("coverage")
@click.option(
    "--format",
    "form",
    type=click.Choice(("text", "json"), case_sensitive=False),
    default="text",
    help="What to print. Only json lists every cause and file.",
)
@sql_inputs()
def command(paths: tuple[str, ...], form: str, settings: Settings) -> None:
    """Count the writes in PATH... that are understood, and rank the causes of the gaps."""
    project = Project(paths or (".",), settings)
    with progress_bar() as progress:
        for _, processes in project.analyse(progress):
            for _ in processes:
                pass
    for gap in project.errors:
        cause = gap.message.partition("\n")[0]
        click.echo(printable(f"{gap.origin}: warning: {cause}"), err=True)
    if form == "json":
        click.echo(json.dumps(project.coverage.to_dict()))
    else:
        click.echo("\n".join(map(printable, _lines(project.coverage))))


def _lines(coverage: Coverage) -> Iterator[str]:
    causes = [cause for cause in coverage.causes() if cause.writes]
    if causes:
        yield "writes   alone  cause"
    for cause in causes[:_MOST_CAUSES]:
        yield f"{cause.writes:>6,}  {cause.alone:>6,}  {cause.reason} {cause.subject}".rstrip()
        yield f"{'':16}  {cause.example.remedy} See {cause.example.origin}."
    if causes:
        yield from _more(len(causes) - _MOST_CAUSES)
        yield ""
    for title, names in (
        ("Passed over:", coverage.passed_over),
        ("Read in part:", coverage.partly_read),
    ):
        if names:
            yield title
            for name in names[:_MOST_FILES]:
                yield f"  {coverage.unread[name].origin}: {coverage.unread[name].message}"
            yield from _more(len(names) - _MOST_FILES)
            yield ""
    yield coverage.summary()


def _more(count: int) -> Iterator[str]:
    if count > 0:
        yield f"  and {count:,} more, which --format json lists"
