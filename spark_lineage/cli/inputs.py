"""The options that say which SQL to read and how, and the bar that shows it being read."""

from __future__ import annotations

import contextlib
import functools
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import click

from spark_lineage.cli.options import Command, pairs, with_settings
from spark_lineage.collector import fewer_collections
from spark_lineage.settings import Settings, sql

_QUIET_SECONDS = 0.3
_REDRAW_SECONDS = 0.1

_OPTIONS = (
    click.argument("paths", nargs=-1, metavar="PATH..."),
    click.option(
        "--dialect",
        type=click.Choice(sql.DIALECTS, case_sensitive=False),
        help="The SQL dialect. By default spark; hive for .hql files.",
    ),
    click.option(
        "--schema",
        multiple=True,
        metavar="DDL",
        help="A DDL or CSV file, or a folder of them, that describes tables. May be repeated.",
    ),
    click.option(
        "--var",
        "variables",
        multiple=True,
        metavar="NAME=VALUE",
        help="The value of ${NAME} or {{ NAME }}. May be repeated.",
    ),
    click.option("--database", metavar="DB", help="The database that each file starts in."),
    click.option(
        "--encoding",
        metavar="NAME",
        help="The files' encoding, such as gbk. By default Unicode, or else windows-1252.",
    ),
)
min_coverage_option = click.option(
    "--min-coverage",
    metavar="PERCENT",
    help="Fail if fewer of the writes than this are exact or partial.",
)


def sql_inputs(*flags: str, **renamed: str) -> Callable[[Command], Command]:
    """Like `with_settings`, and adds PATH... with the options that say how to read SQL."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(
            settings: Settings,
            dialect: str | None,
            database: str | None,
            encoding: str | None,
            variables: tuple[str, ...],
            **options: Any,
        ) -> Any:
            flags = {"dialect": dialect, "database": database, "encoding": encoding}
            settings = _with_flags(settings, flags, pairs(variables, "--var"))
            with fewer_collections():
                return command(settings=settings, **options)

        decorated = with_settings("schema", *flags, **renamed)(run)
        for option in reversed(_OPTIONS):
            decorated = option(decorated)
        return decorated

    return decorate


def _with_flags(
    settings: Settings, flags: dict[str, str | None], variables: dict[str, str]
) -> Settings:
    """A flag wins over the rules for paths too, and --var adds to the settings' variables."""
    paths = {}
    for pattern, rule in settings[sql.PATHS].items():
        kept = {key: value for key, value in rule._asdict().items() if value and not flags.get(key)}
        paths[pattern] = {**kept, "variables": {**rule.variables, **variables}}
    merged = {**settings[sql.VARIABLES], **variables}
    values = {**flags, "variables": merged or None, "paths": paths or None}
    return settings.updated(values, "command line")


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Gives a function of (done, total). It draws on a terminal, once the work proves slow."""
    bar: Any = None
    due = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")

    def show(done: int, total: int) -> None:
        nonlocal bar, due
        if done == total:  # results follow, and must not be drawn over
            due = float("inf")
            if bar is not None:
                bar.stop()
        elif time.monotonic() >= due:
            bar = bar or _started_bar()
            bar.update(bar.task_ids[0], completed=done, total=total, refresh=True)
            due = time.monotonic() + _REDRAW_SECONDS

    try:
        yield show
    finally:
        if bar is not None:
            bar.stop()


def _started_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    # Drawn by hand: a refreshing thread would make it unsafe to fork workers.
    bar = Progress(
        "Reading SQL",
        BarColumn(),
        MofNCompleteColumn(),
        "files",
        TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("")
    bar.start()
    return bar
