"""impact."""

from __future__ import annotations

import click

from spark_lineage.cli.options import with_settings
from spark_lineage.cli.stores import at_option, store_option, viewing
from spark_lineage.graph.traversal import HOWS
from spark_lineage.settings import Settings
from spark_lineage.store.impact_formats import FORMATS, formatted


@click.command()
@click.argument("name")
@store_option
@click.option("--format", "form", type=click.Choice(FORMATS), default="text")
@click.option("--how", type=click.Choice(HOWS), multiple=True, help="Only these. May be repeated.")
@click.option(
    "--distance", type=click.IntRange(min=0), metavar="N", help="Only what is within N jobs."
)
@click.option("--match", default="", metavar="TEXT", help="Only names that hold this text.")
@click.option(
    "--limit", type=click.IntRange(min=0), metavar="N", help="List N of each, and count the rest."
)
@at_option
@with_settings("store")
def command(
    settings: Settings,
    name: str,
    form: str,
    how: tuple[str, ...],
    distance: int | None,
    match: str,
    limit: int | None,
    at: int | None,
) -> None:
    """List every column, table, job and reader that a change to NAME would affect.

    NAME is a table (sales.orders), a column (sales.orders.amount), a URI, a column of one
    (s3://lake/raw/fx#rate), a job, or an id. Each entry's number is its distance, in jobs.
    """
    with viewing(settings, at) as view:
        from spark_lineage.store.reading.impact import impact

        answer = impact(view, name, how=how, distance=distance, match=match, limit=limit)
    click.echo(formatted(answer, form), nl=False)
