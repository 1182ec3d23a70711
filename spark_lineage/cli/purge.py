"""purge."""

from __future__ import annotations

import sys

import click

from spark_lineage.cli.options import with_settings
from spark_lineage.cli.stores import open_store, store_option
from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.sinks.terminal import printable


@click.command()
@click.argument("name")
@store_option
@click.option("--yes", is_flag=True, help="Do not ask.")
@with_settings("store")
def command(settings: Settings, name: str, yes: bool) -> None:
    """Remove a dataset or a process from the store, with its history, for good.

    Processes that also touch other datasets stay, without this one.
    """
    with open_store(settings) as store:
        from spark_lineage.store.reading.lookup import find

        with store.view() as view:
            node, column = find(view, name)
        if column:
            raise UsageError("a column cannot be purged on its own: name a dataset or a process")
        what = printable(f"the {node.kind} {node.name}")
        if not yes and not sys.stdin.isatty():
            raise UsageError(f"purging {what} cannot be undone: confirm it with --yes")
        if not yes:
            click.confirm(f"Purge {what} for good?", abort=True, err=True)
        count = store.purge(node.id)
    click.echo(f"Purged {what} from {count} event{'s' * (count != 1)}.", err=True)
