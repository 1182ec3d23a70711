"""purge."""

from __future__ import annotations

import click

from spark_lineage.cli.options import with_settings
from spark_lineage.cli.stores import confirm, counted, open_store, store_option, yes_option
from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.sinks.terminal import printable


@click.command()
@click.argument("name")
@store_option
@yes_option
@with_settings("store")
def command(settings: Settings, name: str, yes: bool) -> None:
    """Remove a dataset or a process from the store, with its history, for good.

    Processes that also touch other datasets stay, without this one. It first lists what else would
    go; without --yes and a terminal, that is all it does.
    """
    with open_store(settings) as store:
        from spark_lineage.store.reading.lookup import find

        with store.view() as view:
            node, column = find(view, name)
        if column:
            raise UsageError("a column cannot be purged on its own: name a dataset or a process")
        what = printable(f"the {node.kind} {node.name}")
        if others := store.would_purge(node.id).others:
            click.echo(f"Nothing else is known of these, so they go with {what}:", err=True)
        for other in others:
            click.echo(printable(f"  {other.kind} {other.name}"), err=True)
        refusal = f"purging {what} cannot be undone: confirm it with --yes"
        confirm(f"Purge {what} for good?", refusal, yes=yes)
        count = store.purge(node.id)
    click.echo(f"Purged {what} from {counted(count, 'event')}.", err=True)
