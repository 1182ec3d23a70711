"""`spark-lineage snapshot`."""

from __future__ import annotations

import click

from spark_lineage.check.files import relative_name
from spark_lineage.check.loading import Loader
from spark_lineage.check.lock import write_lock
from spark_lineage.check.run import lock_path
from spark_lineage.check.snapshot import lock_of
from spark_lineage.cli.inputs import progress_bar, sql_inputs
from spark_lineage.settings import Settings
from spark_lineage.sinks.terminal import describe_gap, printable
from spark_lineage.wording import counted

lock_option = click.option("--lock", metavar="FILE", help="The lock file. By default lineage.lock.")
recorded_option = click.option(
    "--recorded",
    multiple=True,
    metavar="FILE",
    help="Lineage that was recorded from Spark jobs, to join the SQL's. May be repeated.",
)


@click.command("snapshot")
@lock_option
@recorded_option
@sql_inputs(lock="check.lock", recorded="check.recorded")
def command(paths: tuple[str, ...], settings: Settings) -> None:
    """Write the lineage of PATH... to a lock file, for `check` to compare with.

    Exits with 1 if a statement could not be read; the lock file then holds all the rest.
    """
    with Loader(paths, settings) as loader, progress_bar() as progress:
        repository, files = loader.work_tree(progress)
        lock = lock_of(repository, files)
    file = lock_path(settings)
    state = "written" if write_lock(lock, file) else "up to date"
    failures = list(filter(files.found.fails_on, repository.unreadable))
    for gap in failures:
        click.echo("\n".join(describe_gap(gap)), err=True)
    size = f"{counted(len(lock.blocks), 'dataset')} from {counted(repository.files, 'file')}"
    click.echo(f"{printable(relative_name(file, settings.root))} is {state}: {size}", err=True)
    click.echo(files.coverage.summary(), err=True)
    if failures:
        raise SystemExit(1)
