"""One Spark session for all tests, with the listener attached and a Hive metastore.

No worker runs: `lineage` reads the listener's spool and applies the plan rules itself.
"""

import json
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.services import QUICK_JVM, unavailable

# Small data needs no parallelism, no generated code and no optimizing compiler.
_QUICK = {
    "spark.master": "local[1]",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.ansi.enabled": "false",
    "spark.sql.ui.retainedExecutions": "5",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.maxPlanStringLength": "100",
}


@contextmanager
def running_spark(folder, conf=None):
    """A session that keeps all its files in `folder`. A Python process can have only one JVM."""
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        unavailable("pyspark is not installed")
    from spark_lineage.listener.jar import jar_path

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    jar = shutil.copy(jar_path(), folder)  # a rebuild must not change it under the JVM
    java = " ".join([*QUICK_JVM, f"-Dderby.system.home={folder}"])
    conf = dict(conf or {})
    conf = {
        **_QUICK,
        "spark.app.name": "tests",
        "spark.driver.extraJavaOptions": f"{java} -Dderby.system.durability=test",
        "spark.driver.extraClassPath": os.pathsep.join(map(str, [jar, *conf.pop("jars", ())])),
        "spark.sql.catalogImplementation": "hive",
        "spark.sql.warehouse.dir": f"{folder}/warehouse",
        "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "spark.hadoop.hive.exec.scratchdir": f"{folder}/hive",
        "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
        "spark.sql.queryExecutionListeners": "sparklineage.LineageListener",
        "spark.lineage.to": f"{folder}/lineage.jsonl",
        "spark.lineage.spool": f"{folder}/spool",
        "spark.lineage.job": "tests",
        "spark.lineage.python": shutil.which("false"),
        **conf,
    }
    session = SparkSession.builder.config(map=conf).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    try:
        yield session
    finally:
        session.stop()


class Spool:
    """Follows the events that a session's listener writes."""

    def __init__(self, spark):
        self._spark = spark
        spark._jsparkSession.sessionState()  # it is lazy, and building it starts the listener
        self._folder = Path(spark.conf.get("spark.lineage.spool")) / "snapshots"
        self._read = {}
        self.header = None

    def new_events(self):
        self._spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty(120_000)
        assert self._spark._jvm.sparklineage.LineageListener.awaitSpooled(120)
        events = []
        for file in sorted(self._folder.glob("*/*.jsonl")):
            with file.open("rb") as lines:
                lines.seek(self._read.get(file, 0))
                events += map(json.loads, lines)
                self._read[file] = lines.tell()
        self.header = next((e for e in events if e["event"] == "application"), self.header)
        return [event for event in events if event["event"] != "application"]


class Lineage:
    def __init__(self, spool):
        self._spool = spool
        self._rules = None
        spool.new_events()

    def take(self):
        """The processes of all that ran since the test began, or since the last call."""
        from spark_lineage.settings import Settings
        from spark_lineage.sources.spark import ApplicationReader

        events = self._spool.new_events()
        if events and self._rules is None:
            self._rules = ApplicationReader(self._spool.header, Settings({"job": "tests"}))
        return [process for event in events for process in self._rules.feed(event)]


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with running_spark(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture(scope="session")
def spark_spool(spark):
    return Spool(spark)


@pytest.fixture
def lineage(spark_spool):
    return Lineage(spark_spool)
