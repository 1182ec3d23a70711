"""The `spark-lineage` command. Each subcommand is the `command` of a module of its own."""

from __future__ import annotations

import importlib
import logging
import os
import sys

import click

from spark_lineage import __version__
from spark_lineage.errors import LineageError

# Name: (module[:attribute], summary). Importing every module for --help would cost a second.
COMMANDS = {
    "demo": ("demo", "Run a sample pipeline and show its lineage."),
    "init": ("init", "Write the settings that a repository's files suggest."),
    "parse": ("parse", "Read lineage from a repository's files."),
    "coverage": ("coverage", "Say how much of a repository is understood, and why not more."),
    "schema": ("schema", "Dump a live catalog's schemas to a file."),
    "submit": ("submit", "Run spark-submit with the listener attached."),
    "jar": ("jar", "Print the path of the listener's jar."),
    "bundle": ("bundle", "Write one jar that holds the listener and its worker."),
    "flush": ("flush", "Deliver the lineage that waits in the spool."),
    "spool": ("spool", "Show what waits in the spool, and why."),
    "doctor": ("doctor", "Check the installation and the destinations."),
    "snapshot": ("snapshot", "Write a repository's lineage to a lock file."),
    "check": ("check", "Report what a change breaks, and enforce policies."),
    "hdfs": ("hdfs", "Run hdfs dfs, and record what it moves."),
    "airflow": ("airflow", "Read lineage from the inlets and outlets of Airflow DAGs."),
    "upstream": ("query:upstream", "Show where a table or column comes from."),
    "downstream": ("query:downstream", "Show what depends on a table or column."),
    "impact": ("impact", "List all that a change to a table or column would affect."),
    "path": ("query:path", "Show how one column reaches another."),
    "history": ("query:history", "Show the versions and runs of a dataset or process."),
    "search": ("query:search", "Find datasets, columns and processes by name."),
    "serve": ("serve", "Show the lineage in a browser, and serve its API."),
    "export": ("export", "Write the lineage as one self-contained page."),
    "consume": ("consume", "Fill the store from a Kafka topic."),
    "retire": ("retire", "Take declarations out of the store's current graph."),
    "prune": ("prune", "Remove old runs from the store."),
    "purge": ("purge", "Remove an entity from the store for good."),
    "atlas-types": ("atlas_types", "Install type definitions for HDFS folders in Atlas."),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, attribute = COMMANDS[cmd_name][0].partition(":")
        loaded = importlib.import_module(f"spark_lineage.cli.{module}")
        command: click.Command = getattr(loaded, attribute or "command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except LineageError as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(error.exit_status)
        except BrokenPipeError:
            # The reader has had enough, as with `| head`. Python would complain again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(141)


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(f"{record.levelname.lower()}: {record.getMessage()}", err=True)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="spark-lineage")
def cli() -> None:
    """Column-level lineage for Spark, Hive and Impala."""
    logging.getLogger("spark_lineage").handlers = [_ToStandardError(logging.WARNING)]


def main() -> None:
    cli(prog_name="spark-lineage")
