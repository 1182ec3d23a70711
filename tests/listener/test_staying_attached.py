"""The listener starts with the context, whatever the job then does about sessions."""

import json

import pytest

from spark_lineage.listener.jar import SESSION_LISTENERS
from tests.listener.running import FROM_THE_START, LISTENER, PATIENT, processes, sources, written


@pytest.fixture
def settings(tmp_path):
    places = {"to": tmp_path / "lineage.jsonl", "spool": tmp_path / "spool"}
    return PATIENT | {f"spark.lineage.{name}": str(place) for name, place in places.items()}


def test_a_job_without_spark_sql_is_listened_to(driver, settings, tmp_path):
    driver.run(f"context = new_context({FROM_THE_START | settings!r})")
    driver.run(f"context.parallelize('a', 1).saveAsTextFile({str(tmp_path / 'out')!r})")
    driver.stop()
    assert len(processes(tmp_path / "lineage.jsonl")) == 1


@pytest.mark.parametrize("own", [LISTENER, {SESSION_LISTENERS: ""}], ids=["both", "displaced"])
def test_each_write_is_recorded_once(driver, settings, tmp_path, own):
    driver.start(FROM_THE_START, own, settings)
    driver.run(f"spark.range(1).write.csv({str(tmp_path / 'out')!r})")
    driver.stop()
    assert written(processes(tmp_path / "lineage.jsonl")) == ["out"]


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"spark.sql.warehouse.dir": "my tables/"},
        {"spark.hadoop.hive.metastore.warehouse.dir": "/srv/hive"},
    ],
)
def test_the_warehouse_is_named_as_the_first_session_will(driver, settings, tmp_path, given):
    no_worker = {"spark.lineage.python": "/no/such/python"}
    driver.run(f"context = new_context({FROM_THE_START | settings | no_worker | given!r})")
    driver.run(f"context.parallelize('a', 1).saveAsTextFile({str(tmp_path / 'out')!r})")
    driver.run("context._jsc.sc().listenerBus().waitUntilEmpty(120_000)")
    driver.run("context._jvm.sparklineage.LineageListener.awaitSpooled(120)")
    driver.run("from pyspark.sql import SparkSession; spark = SparkSession(context)")
    assert warehouse(tmp_path) == driver.run("spark.conf.get('spark.sql.warehouse.dir')")


def test_a_later_session_may_name_the_warehouse(driver, settings, tmp_path):
    no_worker = {"spark.lineage.python": "/no/such/python"}
    driver.run(f"""
        from pyspark.sql import SparkSession
        context = new_context({FROM_THE_START | settings | no_worker!r})
        spark = SparkSession(context, options={{"spark.sql.warehouse.dir": {str(tmp_path)!r}}})
        spark.sql("CREATE VIEW v AS SELECT 1 AS a")
    """)
    driver.await_spooled()
    assert warehouse(tmp_path) == f"file:{tmp_path}"


def warehouse(folder):
    [file] = folder.glob("spool/snapshots/*/*.jsonl")
    return json.loads(file.read_text().split("\n")[0])["warehouse"]


def test_what_was_fetched_is_remembered_in_the_next_context(driver, settings, tmp_path):
    (tmp_path / "people.csv").write_text("CANARY\n")
    reads = {"spark.lineage.selects": "true"}
    driver.start(LISTENER, settings, reads)
    driver.run(f"kept = spark.read.schema('ssn STRING').csv('{tmp_path}/people.csv').first().ssn")
    driver.stop()
    driver.start(LISTENER, settings, reads)
    driver.run(f"spark.sql('SELECT ? AS who', [kept]).write.csv('{tmp_path}/out')")
    driver.run("spark._jvm.sparklineage.LineageListener.detach()")  # or other tests would have it
    driver.stop()
    read, write = processes(tmp_path / "lineage.jsonl")
    assert read["operation"] == "SELECT"
    assert "people.csv.ssn" in sources(write)["who"]
    assert [gap["reason"] for gap in write["gaps"]] == ["driver_value"]
