"""`spark-lineage demo`."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path

import click

from spark_lineage.demo import PARSE, SUBMIT, Demo, why_spark_cannot_run
from spark_lineage.model import Process
from spark_lineage.settings import load_settings
from spark_lineage.sinks.terminal import describe
from spark_lineage.web.export import page_of

_FOCUS = "report.top_customers.email_hash"


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), default="spark-lineage-demo")
def command(folder: Path) -> None:
    """Run a sample pipeline in FOLDER, and show its lineage. It needs no server."""
    demo = Demo(folder)
    demo.prepare()
    processes: list[Process] = []
    if obstacle := why_spark_cannot_run():
        click.echo(f"The Spark job is left out, and only the SQL is read: {obstacle}\n", err=True)
    else:
        processes += _step(demo, "A PySpark job cleans raw files, with the listener on", SUBMIT)
    processes += _step(demo, "SQL files build a mart and reports. They are only read", PARSE)

    page = demo.folder / "lineage.html"
    settings = load_settings(start=demo.folder, environ={})
    html = page_of(processes, settings=settings, title="Sample shop", focus=_FOCUS, tour=True)
    page.write_text(html, encoding="utf-8")
    click.echo(
        f"The graph, with a short tour: {page.as_uri()}\n"
        f"Or ask the store:\n  cd {shlex.quote(str(folder))}\n  spark-lineage upstream {_FOCUS}\n"
        "  spark-lineage serve",
        err=True,
    )
    if (
        sys.stdin.isatty()
        and sys.stderr.isatty()
        and click.confirm("Open the graph?", True, err=True)
    ):
        click.launch(page.as_uri())


def _step(demo: Demo, title: str, arguments: tuple[str, ...]) -> list[Process]:
    click.secho(f"{title}:", bold=True, err=True)
    click.secho(f"$ spark-lineage {shlex.join(arguments)}\n", fg="green", err=True)
    processes = demo.run(arguments)
    for process in processes:
        if process.inputs:
            click.echo(describe(process).replace(f"file://{demo.folder.resolve()}/", ""))
    return processes
