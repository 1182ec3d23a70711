"""The lineage of a DataFrame, from its plan alone."""

from __future__ import annotations

import json
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from spark_lineage.errors import UsageError
from spark_lineage.listener.jvm_classes import call_static, spark_context
from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.settings.general import LITERALS
from spark_lineage.settings.listener import SNAPSHOT_SIZE
from spark_lineage.settings.loading import load_settings
from spark_lineage.sinks.terminal import describe
from spark_lineage.sources.spark import ApplicationReader

_NAMING_KEYS = (
    r"^(dfs\.(nameservices|ha\.namenodes\.|namenode\.rpc-address\.)|fs\.viewfs\.mounttable\.)"
)
_LARGEST_JAVA_INT = 2**31 - 1


class ShownProcess(Process):
    """A process that a prompt, a notebook and `print` show as the command line's table."""

    __slots__ = ()
    __hash__ = Process.__hash__

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Process):
            return NotImplemented
        return Process(**_values(self)) == Process(**_values(other))

    def __repr__(self) -> str:
        return click.unstyle(describe(self)).rstrip()


def _values(process: Process) -> dict[str, Any]:
    return {field.name: getattr(process, field.name) for field in fields(process)}


def lineage_of(df: Any) -> Process:
    """Where each column of a DataFrame comes from. It runs nothing, and sends nothing.

    Like a plain SELECT, the process has no outputs, and its columns have positions.
    """
    if not hasattr(type(df), "sparkSession"):
        raise UsageError(f"lineage_of needs a Spark DataFrame, not {type(df).__name__}")
    context = spark_context(df.sparkSession)
    settings = load_settings(spark_conf=dict(context.getConf().getAll()))
    process = ApplicationReader(_header(context), settings).query(snapshot_of(df, settings))
    return ShownProcess(**_values(process))


def snapshot_of(df: Any, settings: Settings) -> dict[str, Any]:
    text = call_static(
        spark_context(df.sparkSession),
        "sparklineage.snapshot.Snapshots",
        "ofQuery",
        df._jdf.queryExecution(),
        settings[LITERALS],
        min(settings[SNAPSHOT_SIZE], _LARGEST_JAVA_INT),
    )
    snapshot: dict[str, Any] = json.loads(text)
    return snapshot


def _header(context: Any) -> dict[str, Any]:
    hadoop = context._jsc.hadoopConfiguration()
    script = sys.argv[0] if sys.argv and sys.argv[0].endswith(".py") else None
    return {
        "name": context.appName,
        "script": script and str(Path(script).absolute()),
        "directory": str(Path.cwd()),
        "default_fs": hadoop.get("fs.defaultFS"),
        "metastore": hadoop.get("hive.metastore.uris"),
        "hadoop": dict(hadoop.getValByRegex(_NAMING_KEYS)),
    }
