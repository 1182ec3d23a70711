"""Tells the listener which line of Python made each write, which Spark itself does not know.

The line travels as the job's name, the one thing that a session may change from write to write.
"""

from __future__ import annotations

import functools
import importlib
import sys
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from spark_lineage.model import Process
from spark_lineage.sources.readers.python.modules import INSTALLED
from spark_lineage.sources.spark.places import origin_of

_JOB = "spark.lineage.job"
_MARK = "called at "
_BETWEEN = " called from "
_WRITES = {
    "session.SparkSession": "sql",
    "readwriter.DataFrameWriter": "save saveAsTable insertInto csv jdbc json orc parquet text xml",
    "readwriter.DataFrameWriterV2": "append create createOrReplace replace overwrite "
    "overwritePartitions",
    "streaming.readwriter.DataStreamWriter": "start toTable",
}


def note_call_sites(patch: pytest.MonkeyPatch) -> None:
    for place, names in _WRITES.items():
        module, _, name = f"pyspark.sql.{place}".rpartition(".")
        owner = getattr(importlib.import_module(module), name)
        for method in names.split():
            if hasattr(owner, method):
                patch.setattr(owner, method, _noted(getattr(owner, method)))


def _noted(write: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(write)
    def noted(self: Any, /, *arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        caller = sys._getframe(1)
        conf = getattr(self, "_spark", self).conf
        usual = conf.get(_JOB, None)
        stack = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(caller))
        first, *others = dict.fromkeys(str(Path(name).absolute()) for name in stack)
        own = [name for name in others if INSTALLED not in name]
        conf.set(_JOB, _BETWEEN.join([f"{_MARK}{first}:{caller.f_lineno}", *own]))
        try:
            return write(self, *arguments, **options)
        finally:
            if usual is None:
                conf.unset(_JOB)
            else:
                conf.set(_JOB, usual)

    return noted


def placed(process: Process, root: Path) -> tuple[Process, list[str]]:
    """The process at its line, and the project's files through which the call came."""
    if not process.job.startswith(_MARK):
        return process, []
    site, *others = process.job.removeprefix(_MARK).split(_BETWEEN)
    files = map(Path, (site.rpartition(":")[0], *others))
    own = [f.relative_to(root).as_posix() for f in files if f.is_relative_to(root) and f.is_file()]
    return replace(process, job=_MARK + site, origin=origin_of(site, str(root))), own
