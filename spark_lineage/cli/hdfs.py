"""`spark-lineage hdfs`."""

from __future__ import annotations

import logging
import sys
from collections.abc import Sequence

import click

from spark_lineage.cli.options import spool_option, to_option, with_settings
from spark_lineage.model import Process
from spark_lineage.settings import Setting, Settings
from spark_lineage.settings.atlas import WHOLE_TABLES
from spark_lineage.settings.hdfs import EXCLUDE, INCLUDE
from spark_lineage.sinks.atlas.options import read_options
from spark_lineage.sinks.delivery import deliver
from spark_lineage.sinks.registry import destinations
from spark_lineage.sinks.security.properties import split_list
from spark_lineage.sinks.terminal import printable
from spark_lineage.sources.hdfs.wrapper import run_hdfs

log = logging.getLogger("spark_lineage")


class _HdfsCommand(click.Command):
    """The command. From the first word that is not our option, all is Hadoop's."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ours = {name for param in self.params for name in param.opts if name.startswith("--")}
        end = 0
        while end < len(args) and args[end].partition("=")[0] in ours:
            end += 1 if "=" in args[end] else 2
        if args[end : end + 1] in (["--help"], ["-h"]):
            return super().parse_args(ctx, ["--help"])
        theirs = args[end:]
        for word in ("--", "dfs"):
            theirs = theirs[1:] if theirs[:1] == [word] else theirs
        return super().parse_args(ctx, [*args[:end], "--", *theirs] if theirs else args[:end])


@click.command(cls=_HdfsCommand)
@to_option
@spool_option
@click.argument("arguments", nargs=-1, metavar="HDFS_DFS_ARGUMENTS...")
@with_settings("to", "spool")
def command(arguments: tuple[str, ...], settings: Settings) -> None:
    """Run `hdfs dfs`, and record what -put, -copyFromLocal, -cp, -mv and -rm do.

    The output and the exit status are those of `hdfs dfs`.
    """
    urls = destinations(settings)
    include = _folders(settings, INCLUDE, "atlas.hdfs.lineage.whitelist.paths")
    exclude = _folders(settings, EXCLUDE, "atlas.hdfs.lineage.blacklist.paths")
    # Atlas keeps no tree of paths, and over Kafka it cannot be asked what lies beneath one.
    # Beside a Hive hook, no path is deleted that way.
    itemise = settings[WHOLE_TABLES] and any(url.startswith("atlas+kafka:") for url in urls)
    outcome = run_hdfs(arguments, settings, include, exclude, itemise=itemise)
    if outcome.processes and urls:
        _deliver(outcome.processes, settings)
    elif outcome.processes:
        log.warning("no lineage was recorded, as there is no destination: give --to")
    sys.exit(outcome.status)


def _folders(settings: Settings, setting: Setting[tuple[str, ...]], key: str) -> Sequence[str]:
    if setting in settings:
        return settings[setting]
    listed = split_list(read_options(settings).properties.get(key, ""))
    return [folder for folder in listed if folder]


def _deliver(processes: Sequence[Process], settings: Settings) -> None:
    """The files have already moved, so nothing here may change the exit status."""
    problems = [
        gap.message
        for process in processes
        for gap in process.gaps
        if gap.reason != "unknown_source"
    ]
    try:
        report = deliver(processes, settings)
        problems += [] if report.complete else report.lines()
    except Exception as error:
        problems.append(f"the lineage of this command was not recorded: {error}")
    for problem in problems:
        log.warning("%s", printable(problem))
