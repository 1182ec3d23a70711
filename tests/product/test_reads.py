"""Data that leaves Spark for the driver, from a real job to the policy and the store."""

import json

import pytest

from tests.listener import running
from tests.listener.running import PATIENT, QUICK, conf
from tests.support.shared import shared

POLICY = """
[tags.pii]
columns = ["*.ssn"]

[[rules]]
rule = "tag-must-not-reach"
tag = "pii"
datasets = ["file:out", "query://*"]
"""


def submit(folder, *arguments):
    spark = ["--master", "local[1]", *conf(QUICK, PATIENT), *arguments]
    to = ["--to", "lineage.jsonl", "--to", "sqlite:///store.db", "--set", "selects=true"]
    environment = running.spark_environment()
    running.spark_lineage(folder, "submit", *to, "--", *spark, environment=environment)
    return running.processes(folder / "lineage.jsonl")


@pytest.mark.slow
def test_a_copied_number_fails_the_policy_and_its_reader_is_known(tmp_path):
    (tmp_path / "job.py").write_text(shared("cases/driver_values_job.py").read_text())
    records = submit(tmp_path, "job.py", tmp_path)
    writes = {running.written([r])[0]: r for r in records if r["outputs"] and r["inputs"]}
    carried = {name for name in writes if name.startswith("carried")}
    assert (len(carried), len(writes)) == (4, 7)
    for name, record in writes.items():
        sources = {source for found in running.sources(record).values() for source in found}
        assert ("default.people.ssn" in sources) == bool(record["gaps"]) == (name in carried)
    assert "first() at job.py:28" in writes["carried_literal"]["gaps"][0]["message"]

    (tmp_path / "lineage-policy.toml").write_text(POLICY)
    check = ["check", "--recorded", "lineage.jsonl", "--format", "json"]
    report = json.loads(running.spark_lineage(tmp_path, *check, status=1).stdout)
    targets = {found["subject"].split("/")[-1] for found in report["violations"]}
    assert targets == {f"{name}#who" for name in carried} | {"job.py#ssn"}

    store = ["--store", "sqlite:///store.db"]
    tree = running.spark_lineage(tmp_path, "downstream", "default.people.ssn", *store).stdout
    assert "SELECT job.py:28 (read)" in tree


@pytest.mark.slow
def test_a_job_that_never_uses_spark_sql(tmp_path):
    (tmp_path / "in").write_text("one two\n")
    (tmp_path / "job.py").write_text(
        "from pyspark import SparkContext\n"
        "SparkContext().textFile('in').flatMap(str.split).saveAsTextFile('out')\n"
    )
    (record,) = submit(tmp_path, "job.py")
    assert [record[side][0]["name"] for side in ("inputs", "outputs")] == [
        f"file://{tmp_path}/{name}" for name in ("in", "out")
    ]
