"""`spark-lineage parse`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import click

from spark_lineage.cli.inputs import min_coverage_option, progress_bar, sql_inputs
from spark_lineage.cli.options import spool_option, to_option
from spark_lineage.cli.printing import Printer, format_option
from spark_lineage.errors import UsageError
from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.settings.sql import MIN_COVERAGE
from spark_lineage.sinks.registry import destinations
from spark_lineage.sinks.scopes import in_scope, may_mirror
from spark_lineage.sinks.whole_names import with_whole_names
from spark_lineage.sources.files import Disk, expand
from spark_lineage.sources.readers import SQL
from spark_lineage.sources.readers.spark_code import CODE_NOT_READ
from spark_lineage.sources.repository.entries import distinct
from spark_lineage.sources.repository.project import Project


@click.command()
@format_option
@click.option("--hive-log", is_flag=True, help="PATH... are Hive's logs with lineage, not SQL.")
@click.option("--impala-log", is_flag=True, help="PATH... are Impala's lineage logs, not SQL.")
@min_coverage_option
@to_option
@click.option("--sync", is_flag=True, help="Have the store retire what deleted files declared.")
@spool_option
@sql_inputs("to", "spool", "min_coverage")
def command(
    paths: tuple[str, ...],
    form: str,
    impala_log: bool,
    settings: Settings,
    hive_log: bool = False,
    sync: bool = False,
) -> None:
    """Read lineage from SQL, PySpark, notebooks, shell scripts, Oozie workflows and dbt.

    PATH... are files, folders, globs, or standard input (-). Exits with 1 if a statement could not
    be read or the coverage is too low, and with 3 if lineage waits in the spool.
    """
    if not paths and (sys.stdin is None or sys.stdin.isatty()):
        raise UsageError("name the SQL files or folders to read, or - for standard input")
    if hive_log and impala_log:
        raise UsageError("give --hive-log or --impala-log, not both")
    printer = Printer(form, settings)
    mirrors = any(map(may_mirror, destinations(settings)))
    if sync:
        _check_sync(paths, settings, can=mirrors and not (hive_log or impala_log))
    if hive_log or impala_log:
        from spark_lineage.sources import hive_log as hive
        from spark_lineage.sources import impala_log as impala

        sys.exit(printer.run((hive if hive_log else impala).read_logs(paths or ("-",), settings)))
    project = Project(paths or ("-",), settings, strict=not sync)
    printer.fails_on = project.found.fails_on
    status = (
        _mirrored(project, printer, paths, sync)
        if mirrors
        else printer.run(_analysed(project, printer))
    )
    if shortfall := project.coverage.shortfall(settings[MIN_COVERAGE]):
        click.echo(f"error: {shortfall}", err=True)
    click.echo(project.coverage.summary(), err=True)
    sys.exit(status or int(bool(shortfall)))


def _check_sync(paths: Sequence[str], settings: Settings, *, can: bool) -> None:
    if not can:
        raise UsageError("--sync needs a repository's files, and a store or its server in --to")
    # An emptied folder is mirrored, but one that is mistyped or not mounted must retire nothing.
    disk = Disk(settings.root)
    for path in paths:
        if not (path and disk.is_folder(disk.name(path))) and not expand(path, disk)[0]:
            raise UsageError(f"{path}: no such file or folder; sync the folder that held it")


def _mirrored(project: Project, printer: Printer, paths: Sequence[str], sync: bool) -> int:
    from spark_lineage.sources.repository.manifest import ManifestBuilder

    builder = ManifestBuilder(project, paths, lambda p: with_whole_names(p) is None, sync=sync)
    route = partial(in_scope, reading=builder.reading, manifest=builder.build)
    return printer.run(_analysed(project, printer, builder.noted), route)


def _analysed(
    project: Project,
    printer: Printer,
    noted: Callable[[str, Iterable[Process]], Iterable[Process]] = lambda _, processes: processes,
) -> Iterator[Process]:
    with progress_bar() as progress:
        for name, found in project.analyse(progress):
            yield from noted(name, found if project.found.kinds[name] == SQL else distinct(found))
    for gap in project.errors:
        printer.complain(gap)
    for name in project.coverage.passed_over:
        gap = project.coverage.unread[name]
        if name in project.found.named and gap.reason == CODE_NOT_READ:
            printer.complain(gap)
