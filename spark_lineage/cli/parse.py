"""`spark-lineage parse`."""

from __future__ import annotations

import sys
from collections.abc import Iterator

import click

from spark_lineage.cli.inputs import min_coverage_option, progress_bar, sql_inputs
from spark_lineage.cli.options import spool_option, to_option
from spark_lineage.cli.printing import Printer, format_option
from spark_lineage.errors import UsageError
from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.settings.sql import MIN_COVERAGE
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
@spool_option
@sql_inputs("to", "spool", "min_coverage")
def command(
    paths: tuple[str, ...], form: str, impala_log: bool, settings: Settings, hive_log: bool = False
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
    if hive_log or impala_log:
        from spark_lineage.sources import hive_log as hive
        from spark_lineage.sources import impala_log as impala

        sys.exit(printer.run((hive if hive_log else impala).read_logs(paths or ("-",), settings)))
    project = Project(paths or ("-",), settings)
    printer.fails_on = project.found.fails_on
    status = printer.run(_analysed(project, printer))
    if shortfall := project.coverage.shortfall(settings[MIN_COVERAGE]):
        click.echo(f"error: {shortfall}", err=True)
    click.echo(project.coverage.summary(), err=True)
    sys.exit(status or int(bool(shortfall)))


def _analysed(project: Project, printer: Printer) -> Iterator[Process]:
    with progress_bar() as progress:
        for name, processes in project.analyse(progress):
            yield from processes if project.found.kinds[name] == SQL else distinct(processes)
    for gap in project.errors:
        printer.complain(gap)
    for name in project.coverage.passed_over:
        gap = project.coverage.unread[name]
        if name in project.found.named and gap.reason == CODE_NOT_READ:
            printer.complain(gap)
