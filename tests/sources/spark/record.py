"""Records the cases' snapshots again, from the Spark that is installed.

python -m tests.sources.spark.record [plain|connectors|iceberg|hudi|paimon] [OUTPUT]
"""

import argparse
import gzip
import importlib.metadata
import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.sources.spark import catalogue
from tests.support import maven
from tests.support.kafka import Broker
from tests.support.services import REPOSITORY, unavailable
from tests.support.spark import Spool, running_spark

SESSIONS = {
    "plain": ("operators", "writes", "hops", "reported"),
    "connectors": ("delta", "catalogs", "kafka"),
}
#: Each has a session of its own, and its jar for each Spark that it has one for.
FORMATS = {
    "iceberg": {
        "3.5": "org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.2",
        "4.0": "org.apache.iceberg:iceberg-spark-runtime-4.0_2.13:1.12.0",
        "4.1": "org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0",
    },
    "hudi": {
        "3.5": "org.apache.hudi:hudi-spark3.5-bundle_2.12:1.2.0",
        "4.0": "org.apache.hudi:hudi-spark4.0-bundle_2.13:1.2.1",
    },
    "paimon": {
        "3.5": "org.apache.paimon:paimon-spark-3.5:0.9.0",
        "4.0": "org.apache.paimon:paimon-spark-4.0_2.13:2.1.0",
    },
}
_ICEBERG, _PAIMON = "org.apache.iceberg.spark", "org.apache.paimon.spark"
_DELTA = {"3.5": "io.delta:delta-spark_2.12:3.3.3", "4.3": "io.delta:delta-spark_4.3_2.13:4.5.0"}


def installed_spark():
    """Such as "4.0"."""
    try:
        return importlib.metadata.version("pyspark").rpartition(".")[0]
    except importlib.metadata.PackageNotFoundError:
        unavailable("pyspark is not installed")


def cases_of(session, version):
    return catalogue.cases(*SESSIONS.get(session, [session]), major=version)


def connector_jars():
    import pyspark

    version = pyspark.__version__
    scala = "2.12" if version < "4" else "2.13"
    kafka = f"org.apache.spark:spark-sql-kafka-0-10_{scala}:{version}"
    unwanted = (
        "io.unitycatalog:*",
        "org.apache.hadoop:*",
        "org.slf4j:*",
        "com.fasterxml.jackson.core:*",
        "org.scala-lang:*",
    )
    return maven.jars(_DELTA[version[:3]], kafka, exclude=unwanted)


def _conf(session, folder):
    if session == "plain":
        return {}
    if session == "connectors":
        jars = connector_jars()
    else:
        jars = maven.jars(FORMATS[session][installed_spark()], transitive=False)
    own = {
        "connectors": {
            "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
            "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
            "spark.databricks.delta.snapshotPartitions": "1",
            "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",  # VACUUM's tasks
        },
        "iceberg": {
            "spark.sql.extensions": f"{_ICEBERG}.extensions.IcebergSparkSessionExtensions",
            "spark.sql.catalog.ice": f"{_ICEBERG}.SparkCatalog",
            "spark.sql.catalog.ice.type": "hadoop",
            "spark.sql.catalog.ice.warehouse": f"{folder}/ice",
            # A load by path goes through this catalog, which is otherwise a Hive metastore's.
            "spark.sql.catalog.default_iceberg": f"{_ICEBERG}.SparkCatalog",
            "spark.sql.catalog.default_iceberg.type": "hadoop",
            "spark.sql.catalog.default_iceberg.warehouse": f"{folder}/ice",
            # Views and some procedures need more than folders.
            "spark.sql.catalog.spark_catalog": f"{_ICEBERG}.SparkSessionCatalog",
            "spark.sql.catalog.spark_catalog.type": "hadoop",
            "spark.sql.catalog.spark_catalog.warehouse": f"{folder}/warehouse",
            "spark.sql.catalog.mem": f"{_ICEBERG}.SparkCatalog",
            "spark.sql.catalog.mem.catalog-impl": "org.apache.iceberg.inmemory.InMemoryCatalog",
        },
        "hudi": {
            "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
            "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
            "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
            "spark.hoodie.embed.timeline.server": "false",  # it listens on every address
            "spark.hoodie.metadata.enable": "false",
        },
        "paimon": {
            "spark.sql.extensions": f"{_PAIMON}.extensions.PaimonSparkSessionExtensions",
            "spark.sql.catalog.pai": f"{_PAIMON}.SparkCatalog",
            "spark.sql.catalog.pai.warehouse": f"{folder}/pai",
        },
    }
    return {"jars": jars, "spark.sql.catalogImplementation": "in-memory", **own[session]}


def record(session, output=None, broker=None):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        conf = _conf(session, folder)
        if session == "connectors" and broker is None:
            broker = stack.enter_context(Broker(folder / "kafka")).bootstrap
        spark = stack.enter_context(running_spark(folder, conf))
        runner = catalogue.Runner(spark, Spool(spark), folder, broker=broker)
        version = runner.major if session in SESSIONS else installed_spark()
        found = cases_of(session, version)
        text = json.dumps({str(case): runner.events(case) for case in found})
    file = Path(output or catalogue.recording(version, session))
    file.write_bytes(gzip.compress(text.encode(), mtime=0))


def recorded_apart(session, folder, *arguments):
    """A session needs its jars and extensions from the start, so it has a JVM of its own."""
    output = folder / "events.json.gz"
    command = [sys.executable, "-m", __name__, session, output, *arguments]
    result = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[-4000:]
    return catalogue.recorded(output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("session", choices=[*SESSIONS, *FORMATS])
    parser.add_argument("output", nargs="?")
    parser.add_argument("--broker", help="a Kafka broker to use, in place of starting one")
    record(**vars(parser.parse_args()))
