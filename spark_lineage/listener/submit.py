"""Runs spark-submit with the listener added to whatever the job has of its own."""

from __future__ import annotations

import logging
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spark_lineage.errors import UsageError
from spark_lineage.listener.cluster_mode import cluster_properties
from spark_lineage.listener.harvest import remote_spool
from spark_lineage.listener.installation import find_spark_home, find_spark_submit, pyspark_home
from spark_lineage.listener.jar import (
    CONTEXT_LISTENERS,
    LISTENER_CLASS,
    SESSION_LISTENERS,
    jar_path,
)
from spark_lineage.listener.properties import as_properties
from spark_lineage.listener.spark_arguments import SparkArguments
from spark_lineage.settings import Settings, load_settings
from spark_lineage.settings.general import TO
from spark_lineage.settings.listener import FAIL_ON_ERROR, PYTHON
from spark_lineage.settings.loading import FILE_VARIABLE
from spark_lineage.sinks.registry import destinations

_RECEIPT_VARIABLE = "_SPARK_LINEAGE_RECEIPT"
_UNDELIVERED = 3

log = logging.getLogger(__name__)


def submit(
    words: Sequence[str], flags: Mapping[str, Any], settings_file: Path | None = None
) -> int:
    """Returns the job's exit status; with `fail_on_error`, 3 if only its lineage failed."""
    launcher = find_spark_submit()
    arguments = SparkArguments(words, find_spark_home())
    if not arguments.application:
        raise UsageError("name the job to run: spark-lineage submit --to URL -- job.py")
    if Path(arguments.application[0]).name == "spark-submit":
        raise UsageError("leave out spark-submit itself: give only its arguments after --")
    settings = load_settings(flags, spark_conf=arguments.properties, file=settings_file)
    settings = settings.updated({TO.name: destinations(settings)})
    if not settings[TO] and not remote_spool(settings):
        hint = "; --to goes before -- and the job" if "--to" in words else ""
        raise UsageError(f"name a destination, with --to or the setting `to`{hint}")
    if "spark.remote" in arguments.properties:
        raise UsageError("a Spark Connect client has no driver: attach the listener to the server")

    with tempfile.TemporaryDirectory(prefix="spark-lineage-") as folder:
        if arguments.cluster_mode:
            properties = cluster_properties(arguments, settings, Path(folder))
        else:
            properties = _client_properties(arguments, settings, flags)
        for key in (CONTEXT_LISTENERS, SESSION_LISTENERS):
            properties[key] = arguments.extended(key, LISTENER_CLASS)
        receipt = Path(folder, "receipt")
        receipt.touch()
        environment = _environment(launcher, settings_file) | {_RECEIPT_VARIABLE: str(receipt)}
        status = _run([str(launcher), *arguments.with_properties(properties)], environment)
        if status or arguments.cluster_mode or _all_delivered(receipt):
            return status
    return _UNDELIVERED if settings[FAIL_ON_ERROR] else 0


def _client_properties(
    arguments: SparkArguments, settings: Settings, flags: Mapping[str, Any]
) -> dict[str, str]:
    """The driver reads the file and the environment itself, which keeps them out of Spark's UI."""
    passed = {*flags, TO.name, PYTHON.name}
    values = {name: value for name, value in settings.given().items() if name in passed}
    properties = as_properties({PYTHON.name: sys.executable, **values})
    return properties | {"spark.jars": arguments.extended("spark.jars", str(jar_path()))}


def _environment(launcher: Path, settings_file: Path | None) -> dict[str, str]:
    environment = dict(os.environ)
    if settings_file:
        environment[FILE_VARIABLE] = str(settings_file.absolute())
    if launcher.parents[1] == pyspark_home():
        # As if this environment had been activated, so that the job finds the same pyspark.
        environment["SPARK_HOME"] = str(launcher.parents[1])
        folders = [str(Path(sys.executable).parent), environment.get("PATH", os.defpath)]
        environment["PATH"] = os.pathsep.join(folders)
    return environment


def _run(command: list[str], environment: dict[str, str]) -> int:
    try:
        process = subprocess.Popen(command, env=environment)
    except OSError as error:
        raise UsageError(f"cannot run {command[0]}: {error.strerror}") from None
    # A scheduler that stops us means to stop the job.
    previous = {
        number: signal.signal(number, lambda received, _: process.send_signal(received))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) is not signal.SIG_IGN
    }
    try:
        status = process.wait()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def _all_delivered(receipt: Path) -> bool:
    """The tap notes each context's start, and each that ended with nothing left over."""
    notes = receipt.read_text()
    if not notes:
        log.warning(
            "the listener never started, so no lineage was recorded. If the job sets %s or %s in "
            "its code, add %s there",
            CONTEXT_LISTENERS,
            SESSION_LISTENERS,
            LISTENER_CLASS,
        )
    return bool(notes) and notes.count("started") == notes.count("done")
