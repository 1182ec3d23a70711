"""Unchanged jobs under the real spark-submit."""

import json
import os
import signal
import sys
import venv

import pytest

import spark_lineage
from spark_lineage.listener.jar import jar_path
from tests.listener import running, tpcds
from tests.listener.running import (
    FROM_THE_START,
    LISTENER,
    PATIENT,
    QUICK,
    conf,
    processes,
    sources,
    written,
)
from tests.support import openlineage
from tests.support.services import free_port, wait_until

LOCAL = ["--master", "local[1]"]


@pytest.mark.spark
@pytest.mark.slow
def test_the_bundle_needs_only_a_bare_python(tmp_path, kafka, validate_atlas):
    venv.create(tmp_path / "bare", symlinks=True)
    bundle = running.spark_lineage(tmp_path, "bundle").stdout.strip()
    topic = kafka.topic()
    (tmp_path / "spark-lineage.toml").write_text(
        f'to = ["atlas+kafka://{kafka.bootstrap}/{topic}", "lineage.jsonl"]\n'
        f'python = "{tmp_path}/bare/bin/python"\nnamespace = "lake"\nfail_on_error = true\n'
    )
    job = running.script(
        tmp_path,
        """
        spark.sql("CREATE TABLE orders (id INT, amount INT) USING csv")
        spark.sql("CREATE TABLE totals USING csv AS SELECT sum(amount) AS total FROM orders")
        raise SystemExit(5)
        """,
    )
    launcher = running.spark_home() / "bin/spark-submit"
    command = [launcher, *LOCAL, "--jars", bundle, *conf(QUICK, LISTENER, PATIENT), job]
    running.run(command, tmp_path, running.spark_environment(), status=5)

    assert validate_atlas(kafka.read(topic)).column_lineage() == {
        "default.totals.total@lake": {"default.orders.amount@lake"}
    }
    assert {record["job"] for record in processes(tmp_path / "lineage.jsonl")} == {"job.py"}


@pytest.mark.slow
@pytest.mark.spark
def test_tpcds_reaches_the_broker_as_one_process_a_write(tmp_path, kafka, validate_atlas):
    topics = {"atlas": kafka.topic(), "openlineage": kafka.topic()}
    to = [f"--to={kind}+kafka://{kafka.bootstrap}/{topic}" for kind, topic in topics.items()]
    speed = {"spark.sql.codegen.wholeStage": "false", "spark.sql.ansi.enabled": "false"}
    speed["spark.sql.codegen.factoryMode"] = "NO_CODEGEN"
    spark = [*LOCAL, *conf(QUICK, PATIENT, speed), tpcds.job(tmp_path)]
    environment = running.spark_environment()
    running.spark_lineage(tmp_path, "submit", *to, "--", *spark, environment=environment)

    atlas = validate_atlas(kafka.read(topics["atlas"]))
    writes = [outputs for inputs, outputs in atlas.processes().values() if inputs]
    assert sorted(writes) == sorted([f"{case['outputs'][0]}@primary"] for case in tpcds.cases())
    found = {
        column.removesuffix("@primary"): {name.removesuffix("@primary") for name in names}
        for column, names in atlas.column_lineage().items()
    }
    events = [json.loads(record.value) for record in kafka.read(topics["openlineage"])]
    complete = [event for event in events if event["eventType"] == "COMPLETE" and event["inputs"]]
    assert len(complete) == len(writes)
    first, *_, last = events
    assert [(e["eventType"], e["inputs"]) for e in (first, last)] == [
        ("START", []),
        ("COMPLETE", []),
    ]
    assert last["run"]["runId"] == complete[0]["run"]["facets"]["parent"]["run"]["runId"]
    for event in complete[::10]:
        openlineage.validate(event)

    for case in tpcds.cases():
        [parsed] = spark_lineage.parse_sql(case["sql"], schema=case["setup"])
        by_parser = sources(parsed.to_dict())
        for column, expected in case["columns"].items():
            got = found.get(column, set())
            assert got - set(case["tolerated"].get(column, ())) <= set(expected) <= got, column
            assert got == set(by_parser[column.split(".")[-1]]), column


@pytest.mark.slow
def test_a_killed_driver_loses_no_write_that_was_spooled(tmp_path):
    with running.driver_process(tmp_path, "--jars", jar_path()) as driver:
        unreachable = {
            "spark.lineage.to": f"openlineage+http://127.0.0.1:{free_port()}",
            "spark.lineage.fail_on_error": "true",
        }
        with pytest.raises(RuntimeError, match="Error while instantiating"):
            driver.start(LISTENER, unreachable)
        assert "fail_on_error is set, and openlineage+http://127.0.0.1" in driver.log
        driver.stop()
        with pytest.raises(RuntimeError, match="fail_on_error is set"):
            driver.start(FROM_THE_START, unreachable)

        driver.start(LISTENER, PATIENT, {"spark.lineage.to": "lineage.jsonl"})
        driver.run("for name in 'abc': spark.range(1).write.csv(name)")
        driver.await_spooled()
        os.kill(driver.run("jvm_pid()"), signal.SIGKILL)
        wait_until(lambda: len(processes(tmp_path / "lineage.jsonl")) == 3, "the orphaned worker")
    assert written(processes(tmp_path / "lineage.jsonl")) == ["a", "b", "c"]


@pytest.mark.spark
@pytest.mark.slow
def test_attach_joins_a_session_that_was_started_without_the_jar(tmp_path):
    with running.driver_process(tmp_path) as driver:
        driver.start(PATIENT, {"spark.lineage.python": sys.executable})
        driver.run("import spark_lineage; spark.conf.set('spark.lineage.job', 'notebook')")
        driver.run("spark.sql('CREATE VIEW before AS SELECT 1 AS a')")
        with pytest.raises(RuntimeError, match="name a destination"):
            driver.run("spark_lineage.attach(spark)")
        driver.run("spark_lineage.attach(spark, to='lineage.jsonl')")
        driver.run("spark_lineage.attach(spark, to='lineage.jsonl')")
        driver.run("spark.sql('CREATE VIEW after AS SELECT a FROM before')")
        driver.stop()

        driver.start()
        driver.run("spark.sql('CREATE VIEW restarted AS SELECT 1 AS a')")
        driver.run("spark_lineage.attach(spark, to='other.jsonl', exit_wait='120s')")
        driver.run("spark_lineage.attach(spark, to='unused.jsonl')")
        driver.run("spark.sql('CREATE VIEW elsewhere AS SELECT 1 AS a')")
        driver.stop()

        driver.start({"spark.lineage.queue_size": "many"})
        assert "this session has no lineage: Spark properties: queue_size" in driver.log
    records = processes(tmp_path / "lineage.jsonl")
    assert {record["job"] for record in records} == {"notebook"}
    assert written(records) == ["default.after", "default.restarted"]
    assert written(processes(tmp_path / "other.jsonl")) == ["default.elsewhere"]
