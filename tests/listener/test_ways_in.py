"""Spark's other front ends, each with the listener attached by configuration."""

import sys
from pathlib import Path

import pytest

from spark_lineage.listener.jar import jar_path
from tests.listener import running
from tests.listener.running import LISTENER, PATIENT, QUICK, conf, processes, sources
from tests.support.services import QUICK_JVM, free_port, is_listening, wait_until

pytestmark = pytest.mark.slow


def attached(*more):
    settings = {"spark.lineage.to": "lineage.jsonl", "spark.lineage.python": sys.executable}
    return ["--jars", jar_path(), *conf(QUICK, LISTENER, PATIENT, settings, *more)]


def test_spark_sql(tmp_path):
    statements = "CREATE TABLE a (x INT) STORED AS ORC; CREATE VIEW b AS SELECT x + 1 AS y FROM a"
    statements += "; SELECT y AS shown FROM b"
    reads = {"spark.lineage.selects": "true"}
    launcher = running.spark_home() / "bin/spark-sql"
    command = [launcher, "--master", "local[1]", "--name", "nightly", *attached(reads)]
    running.run([*command, "-e", statements], tmp_path, running.spark_environment())
    _, view, read = processes(tmp_path / "lineage.jsonl")
    assert (view["job"], sources(view)) == ("nightly", {"y": ["default.a.x"]})
    assert (read["operation"], sources(read)) == ("SELECT", {"shown": ["default.a.x"]})


def test_a_connect_server_keeps_its_clients_names_and_fetches_apart(tmp_path):
    port = free_port()
    binding = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
    }
    server = [running.spark_home() / "bin/spark-submit", "--master", "local[1]", *attached(binding)]
    server += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    client = f"""
from pyspark.sql import SparkSession
for name in ("first", "second"):
    spark = SparkSession.builder.remote("sc://127.0.0.1:{port}").create()
    spark.conf.set("spark.lineage.job", name)
    rows = spark.read.schema("a INT, secret INT").csv("in.csv")
    step = rows.select("secret").first()[0] if name == "first" else 1
    rows.selectExpr(f"a + {{step}} AS b").write.csv(name)
    spark.stop()
"""
    (tmp_path / "in.csv").write_text("1,2\n")
    file = tmp_path / "lineage.jsonl"
    with running.background(server, tmp_path / "server.log", running.spark_environment()):
        wait_until(lambda: is_listening(port), "the Connect server", timeout=300)
        running.run([sys.executable, "-c", client], tmp_path)
        wait_until(lambda: len(processes(file)) >= 2, "both writes")
    assert [(record["job"], sources(record)) for record in processes(file)] == [
        ("first", {"b": ["in.csv.a", "in.csv.secret"]}),
        ("second", {"b": ["in.csv.a"]}),
    ]


def test_a_scala_job_on_a_standalone_cluster(tmp_path):
    jars = f"{running.spark_home()}/jars/*"
    java = ["java", *QUICK_JVM, "-cp", jars]
    source = Path(__file__).with_name("CopyJob.scala")
    running.run([*java, "scala.tools.nsc.Main", "-usejavacp", "-d", "job.jar", source], tmp_path)
    (tmp_path / "people.csv").write_text("ada\n")

    port = free_port()
    url = f"spark://127.0.0.1:{port}"
    environment = running.spark_environment(
        SPARK_SCALA_VERSION="2.13", SPARK_LOCAL_DIRS=str(tmp_path)
    )
    daemon = [*java, "-Dspark.master.rest.enabled=false"]
    loopback = ["--host", "127.0.0.1", "--webui-port", "0"]
    master = [*daemon, "org.apache.spark.deploy.master.Master", *loopback, "--port", port]
    worker = [*daemon, "org.apache.spark.deploy.worker.Worker", *loopback, "--cores", "1"]
    worker += ["--work-dir", tmp_path / "work", url]
    executors = {"spark.executor.extraJavaOptions": " ".join(QUICK_JVM)}
    spark = ["--master", url, "--class", "example.CopyJob", *conf(QUICK, PATIENT, executors)]
    spark += ["job.jar", tmp_path / "people.csv", tmp_path / "out"]
    with running.background(master, tmp_path / "master.log", environment):
        wait_until(lambda: is_listening(port), "the master")
        with running.background(worker, tmp_path / "worker.log", environment):
            arguments = ["submit", "--to", "lineage.jsonl", "--", *spark]
            running.spark_lineage(tmp_path, *arguments, environment=environment)

    assert "".join(file.read_text() for file in tmp_path.glob("out/*.csv")) == "ADA\n"
    record, fetched = processes(tmp_path / "lineage.jsonl")
    assert (record["job"], sources(record)) == ("example.CopyJob", {"shout": ["people.csv.name"]})
    assert record["origin"] == {"file": "CopyJob.scala", "line": 9}
    assert sources(fetched) == {"who": ["people.csv.name"]}
    assert "CopyJob.scala:10" in fetched["gaps"][0]["message"]
