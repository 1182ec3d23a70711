"""retire."""

from __future__ import annotations

from collections import Counter

import click

from spark_lineage.cli.options import with_settings
from spark_lineage.cli.stores import confirm, counted, open_store, store_option, yes_option
from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.sinks.terminal import printable
from spark_lineage.sources.files import covers


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE...]")
@store_option
@click.option("--project", metavar="NAME", help="Retire what this project declares.")
@click.option("--unscoped", is_flag=True, help="Retire what was declared in no project.")
@yes_option
@with_settings("store")
def command(
    settings: Settings, files: tuple[str, ...], project: str | None, unscoped: bool, yes: bool
) -> None:
    """Take declared processes out of the current graph. History keeps them.

    FILE... are files, folders or globs, as the project names them; by default, all. Without
    --project or --unscoped, it only lists the projects.
    """
    if project is not None and unscoped:
        raise UsageError("give --project or --unscoped, not both")
    if project is None and not unscoped and files:
        raise UsageError("say whose files these are: --project NAME, or --unscoped")
    with open_store(settings) as store:
        standing = store.declarations()
        if project is None and not unscoped:
            for name, count in Counter(each.project for each in standing).items():
                click.echo(f"{printable(name or '(unscoped)')}: {counted(count, 'process')}")
            return
        chosen = [
            each
            for each in standing
            if each.project == project and any(covers(glob, each.file) for glob in files or ["."])
        ]
        if not chosen:
            raise UsageError("nothing is declared there: `spark-lineage retire` lists the projects")
        for file, count in Counter(each.file for each in chosen).items():
            click.echo(f"{printable(file or '(no file)')}: {counted(count, 'process')}")
        confirm("Retire these?", "to retire these, confirm it with --yes", yes=yes)
        click.echo(f"Retired {counted(store.retire(chosen), 'process')}.", err=True)
