"""`pytest --lineage-record`: attaches the listener to every Spark session that a suite starts."""

from __future__ import annotations

import functools
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from spark_lineage.check.files import read_text, write_text
from spark_lineage.check.freshness import JobSources
from spark_lineage.check.recorded import StableNames, read_recording, stabilised
from spark_lineage.errors import LineageError, require
from spark_lineage.listener.attach import attach_once
from spark_lineage.model import Operation, Process
from spark_lineage.plugins.call_sites import note_call_sites, placed
from spark_lineage.settings import load_settings
from spark_lineage.sinks.encoding import well_formed
from spark_lineage.sources.readers.python import is_named_as_a_test
from spark_lineage.wording import counted

_FOLDER = "spark_lineage_folder"
_NOTHING = (
    "no write was recorded. The plugin cannot see a Spark Connect "
    "session, another process, or a session that has the listener already: have the listener "
    "write a file there, and give that to spark-lineage check"
)


class SessionRecorder:
    def __init__(self, config: pytest.Config) -> None:
        try:
            self._pyspark = require("pyspark.sql", "spark")
            self._settings = load_settings(start=config.rootpath)
        except LineageError as error:
            raise pytest.UsageError(f"--lineage-record: {error}") from None
        self._config = config
        self._file = config.invocation_params.dir / config.getoption("--lineage-record")
        self._outcome = ""
        # With pytest-xdist, each worker records into a folder that the controller then reads.
        self._is_worker = hasattr(config, "workerinput")
        shared = getattr(config, "workerinput", {}).get(_FOLDER)
        self._shared = Path(shared or tempfile.mkdtemp(prefix="spark-lineage-"))
        self._own = Path(tempfile.mkdtemp(dir=self._shared))
        self._patch = pytest.MonkeyPatch()
        self._attach_to_new_sessions()
        note_call_sites(self._patch)

    def _attach_to_new_sessions(self) -> None:
        start = self._pyspark.SparkSession.__init__

        @functools.wraps(start)
        def start_recorded(session: Any, *arguments: Any, **options: Any) -> None:
            start(session, *arguments, **options)
            self._attach(session)

        self._patch.setattr(self._pyspark.SparkSession, "__init__", start_recorded)
        if running := self._pyspark.SparkSession._instantiatedSession:  # a conftest started it
            self._attach(running)

    def _attach(self, session: Any) -> None:
        # A test's writes go nowhere else, whatever catalog the project's settings name.
        to = [(self._own / "lineage.jsonl").as_uri()]
        attach_once(session, {"to": to, "spool": str(self._own / "spool"), "exit_wait": "60s"})

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_FOLDER] = str(self._shared)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        # The listener hands over the last of its snapshots when the context stops.
        if context := sys.modules["pyspark"].SparkContext._active_spark_context:
            context.stop()
        if self._is_worker:
            return
        try:
            self._outcome = self._write()
        except LineageError as error:
            self._outcome = f"{self._file} was not written: {error}"
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def _write(self) -> str:
        found = (process for folder in self._shared.iterdir() for process in _finished(folder))
        sources = JobSources(self._settings)
        processes = [
            replace(process, code=tuple(sources.digests(callers, _is_test).items()))
            for process, callers in (placed(each, self._settings.root) for each in found)
        ]
        kept = [process for process in processes if not _is_scaffolding(process)]
        basetemp = self._config.getoption("basetemp", None)
        root = basetemp and (self._config.invocation_params.dir / basetemp).resolve()
        stable = stabilised(kept, StableNames(self._settings, root))
        if not stable:
            raise LineageError(_NOTHING)
        lines = "".join(f"{json.dumps(p.to_dict())}\n" for p in stable)
        write_text(self._file, well_formed(lines.encode()).decode())
        outcome = f"{counted(len(stable), 'write')} recorded in {self._file}"
        if left_out := len(processes) - len(kept):
            outcome += f"; left out {counted(left_out, 'statement')} of the tests' own set-up"
        return outcome

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.write_line(f"spark-lineage: {self._outcome}")

    def pytest_unconfigure(self) -> None:
        self._patch.undo()
        if not self._is_worker:
            shutil.rmtree(self._shared, ignore_errors=True)


def _is_scaffolding(process: Process) -> bool:
    """A test's own DDL and reads, and the tables that it fills from literals, are no pipeline."""
    in_test = _is_test((process.origin and process.origin.file) or "")
    moves_nothing = not process.inputs or not process.outputs
    return in_test and (moves_nothing or Operation.of(process.operation).describes)


def _is_test(name: str) -> bool:
    return is_named_as_a_test(name) or not {"test", "tests"}.isdisjoint(Path(name).parts)


def _finished(folder: Path) -> list[Process]:
    if (folder / "spool").exists():
        command = [sys.executable, "-m", "spark_lineage", "flush", "--spool", str(folder / "spool")]
        flush = subprocess.run(command, capture_output=True, text=True, check=False)
        if flush.returncode:
            raise LineageError(f"some lineage was left over: {flush.stderr}{flush.stdout}".strip())
    file = folder / "lineage.jsonl"
    return list(read_recording(read_text(file), str(file))) if file.exists() else []
