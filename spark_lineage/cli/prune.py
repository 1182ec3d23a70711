"""prune."""

from __future__ import annotations

import click

from spark_lineage.cli.options import with_settings
from spark_lineage.cli.stores import counted, open_store, store_option
from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.settings.store import RETENTION
from spark_lineage.store.values import iso, now


@click.command()
@store_option
@click.option("--retention", metavar="AGE", help="Keep what is younger than this, such as 90d.")
@with_settings("store", "retention")
def command(settings: Settings) -> None:
    """Remove old runs and received events from the store. The current graph stays."""
    if (retention := settings[RETENTION]) is None:
        raise UsageError("say how much to keep: --retention 90d, or the setting retention")
    before = int(max(now() - retention * 1000, 0))
    with open_store(settings) as store:
        runs, received = store.prune(before)
    what = f"{counted(runs, 'run')} and {counted(received, 'received event')}"
    click.echo(f"Pruned {what} from before {iso(before)}.", err=True)
