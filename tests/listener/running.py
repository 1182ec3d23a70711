"""Runs the command line and real Spark drivers, as a user would."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

from spark_lineage.listener.installation import pyspark_home
from spark_lineage.listener.jar import CONTEXT_LISTENERS, LISTENER_CLASS, SESSION_LISTENERS
from tests.support.services import QUICK_JVM, unavailable

COMMAND = [sys.executable, "-c", "from spark_lineage.cli.main import main; main()"]
LISTENER = {SESSION_LISTENERS: LISTENER_CLASS}
FROM_THE_START = {CONTEXT_LISTENERS: LISTENER_CLASS}
QUICK = {
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.extraJavaOptions": " ".join(QUICK_JVM),
}
# So that a busy machine is not taken for a destination that is down.
PATIENT = {"spark.lineage.exit_wait": "120s", "spark.lineage.delivery.patience": "120s"}


def spark_home():
    return pyspark_home() or unavailable("pyspark is not installed")


def spark_environment(**more):
    python = {"PYSPARK_PYTHON": sys.executable, "PYSPARK_DRIVER_PYTHON": sys.executable}
    return {**os.environ, "SPARK_HOME": str(spark_home()), **python, **more}


def conf(*groups):
    merged = {key: value for group in groups for key, value in group.items()}
    return [word for key, value in merged.items() for word in ("--conf", f"{key}={value}")]


def run(command, folder, environment=None, status=0):
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-6000:]
    return done


def spark_lineage(folder, *arguments, environment=None, status=0):
    return run([*COMMAND, *arguments], folder, environment, status)


def flush(folder, *arguments, **options):
    return spark_lineage(folder, "flush", "--set", "delivery.patience=120s", *arguments, **options)


def script(folder, body, name="job.py"):
    head = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n"
    (folder / name).write_text(head + textwrap.dedent(body))
    return folder / name


def processes(file):
    """The complete lines of a file destination, which may be growing."""
    lines = file.read_text().split("\n")[:-1] if file.exists() else []
    return [json.loads(line) for line in lines]


def written(records):
    """The last part of each output's name."""
    return [output["name"].split("/")[-1] for record in records for output in record["outputs"]]


def sources(record):
    return {
        column["column"]: sorted(
            {
                f"{source['dataset'].split('/')[-1]}.{source['column']}"
                for source in column["sources"]
            }
        )
        for column in record["columns"]
    }


@contextlib.contextmanager
def background(command, log, environment=None, **options):
    """A process that is ended afterwards, with all that it has started."""
    with (
        log.open("a") as output,
        subprocess.Popen(
            list(map(str, command)),
            cwd=log.parent,
            env=environment,
            start_new_session=True,
            **{"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output, **options},
        ) as process,
    ):
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class Driver:
    """A real driver in another process, which runs the code that it is sent.

    One JVM serves many contexts, as starting it is most of a test's cost.
    """

    def __init__(self, process, log):
        self._process = process
        self._log = log
        self._log_start = 0

    def run(self, code):
        """Returns the value of the last line, and raises what the code raised."""
        self._process.stdin.write(json.dumps(textwrap.dedent(code).strip()) + "\n")
        self._process.stdin.flush()
        reply = json.loads(self._process.stdout.readline() or '{"error": "the driver died"}')
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply["value"]

    def start(self, *groups):
        self._log_start = self._log.stat().st_size
        merged = {key: str(value) for group in groups for key, value in group.items()}
        self.run(f"spark = new_session({merged!r})")

    def stop(self):
        self.run("stop()")

    def await_spooled(self):
        self.run("spark._jsc.sc().listenerBus().waitUntilEmpty(120_000)")
        assert self.run("spark._jvm.sparklineage.LineageListener.awaitSpooled(120)")

    def workers(self):
        return self.run("workers()")

    @property
    def log(self):
        """Since the current context started."""
        return self._log.read_bytes()[self._log_start :].decode(errors="replace")


@contextlib.contextmanager
def driver_process(folder, *options, environment=None):
    environment = environment or spark_environment()
    words = ["--master", "local[1]", *conf(QUICK), *map(str, options), "pyspark-shell"]
    environment = {**environment, "PYSPARK_SUBMIT_ARGS": subprocess.list2cmdline(words)}
    command = [sys.executable, Path(__file__).with_name("remote_driver.py")]
    log = folder / "driver.log"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with background(command, log, environment, **pipes) as process:
        yield Driver(process, log)


def as_flags(settings):
    return [
        f"--set={name}={value if isinstance(value, str | Path) else json.dumps(value)}"
        for name, value in settings.items()
    ]
