"""`spark-lineage airflow`."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from spark_lineage.cli.options import spool_option, to_option, with_settings
from spark_lineage.cli.printing import Printer, format_option
from spark_lineage.model import Gap, Origin, Process
from spark_lineage.settings import Settings
from spark_lineage.sinks.terminal import printable
from spark_lineage.sources.airflow.folder import load_folder
from spark_lineage.sources.airflow.processes import assets_by_name, read_dag

log = logging.getLogger("spark_lineage")


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), metavar="DAG_FOLDER")
@format_option
@to_option
@spool_option
@with_settings("to", "spool")
def command(folder: Path, form: str, settings: Settings) -> None:
    """Read lineage from the inlets and outlets of Airflow DAGs.

    Run it in Airflow's own environment. Like the scheduler, it imports each DAG file.
    Exits with 1 if a file could not be loaded, and with 3 if lineage waits in the spool.
    """
    printer = Printer(form, settings)

    def processes() -> Iterator[Process]:
        for file, cause in loaded.errors.items():
            printer.complain(Gap("syntax_error", cause, origin=Origin(file)))
        assets = assets_by_name(loaded.dags)
        for dag in loaded.dags:
            lineage = read_dag(dag, settings, assets=assets)
            for warning in lineage.warnings:
                log.warning("%s", printable(warning))
            yield from lineage.processes

    loaded = load_folder(folder)
    log.propagate = False  # or Airflow's own handler says each warning again
    sys.exit(printer.run(processes()))
