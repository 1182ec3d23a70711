"""purge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from spark_lineage.cli.options import with_settings
from spark_lineage.cli.stores import confirm, counted, open_store, store_option, yes_option
from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.sinks.terminal import printable

if TYPE_CHECKING:
    from spark_lineage.store.reading.view import StoredNode
    from spark_lineage.store.store import Store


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
        for line in _named(store, others):
            click.echo(printable(f"  {line}"), err=True)
        refusal = f"purging {what} cannot be undone: confirm it with --yes"
        confirm(f"Purge {what} for good?", refusal, yes=yes)
        count = store.purge(node.id)
    click.echo(f"Purged {what} from {counted(count, 'event')}.", err=True)


def _named(store: Store, nodes: Sequence[StoredNode]) -> list[str]:
    """A file has many processes, so each is told by its operation and its line."""
    from spark_lineage.store.drawing import job_name
    from spark_lineage.store.reading.cards import cards

    with store.view() as view:
        jobs = cards(view, [node for node in nodes if node.is_process])
    return [f"{n.kind} {job_name(jobs[n.pk]) if n.pk in jobs else n.name}" for n in nodes]
