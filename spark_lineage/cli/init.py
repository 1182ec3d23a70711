"""`spark-lineage init`."""

from __future__ import annotations

from pathlib import Path

import click

from spark_lineage.cli.inputs import progress_bar
from spark_lineage.collector import fewer_collections
from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.settings.loading import FILE_NAME, find_project
from spark_lineage.sinks.terminal import printable
from spark_lineage.sources.repository.setup.proposal import propose
from spark_lineage.sources.repository.setup.writing import settings_text


@click.command("init")
@click.argument("path", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path))
def command(path: Path) -> None:
    """Write spark-lineage.toml in PATH, with the dialects and values that its files suggest.

    Where there are settings already, it leaves them alone and prints its own instead.
    """
    root, file = path.resolve(), path / FILE_NAME
    with fewer_collections(), progress_bar() as progress:
        proposal = propose(Settings(root=root), progress)
    text = settings_text(proposal).encode("utf-8", "replace")
    if present := find_project(root)[1]:
        click.echo(text, nl=False)
        click.echo(printable(f"{present} has settings already, and is left as it is"), err=True)
        return
    try:
        with file.open("xb") as stream:
            stream.write(text)
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}") from None
    found = sum(map(len, proposal.values.values()))
    counts = f"values found: {found:,}; variables without one: {len(proposal.open):,}"
    there = "" if root == Path.cwd().resolve() else f" in {path}"
    click.echo(printable(f"{file} is written ({counts})"), err=True)
    click.echo(printable(f"next{there}: spark-lineage parse ."), err=True)
