"""Names that meet the Hive hook's in Atlas, and stay as they were everywhere else."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from spark_lineage.errors import UsageError
from spark_lineage.model import NamingRules, Process, Resolver
from spark_lineage.settings import Settings
from spark_lineage.sinks.atlas import messages
from spark_lineage.sources.spark.catalogs import metastore_catalogs
from spark_lineage.store.writing.records import ProcessRecord
from tests.sinks.atlas import samples
from tests.sources.repository.helpers import run
from tests.sources.spark.test_formats import FORMATS, INSTALLED
from tests.support.services import REPOSITORY

ICEBERG, PAIMON = (f"org.apache.{name}.spark.SparkCatalog" for name in ("iceberg", "paimon"))


@pytest.mark.parametrize(
    ("plugin", "options", "expected"),
    [
        (ICEBERG, {}, True),
        (ICEBERG, {"type": "Hive", "uri": "thrift://b:9083/"}, True),
        (ICEBERG, {"catalog-impl": "org.apache.iceberg.hive.HiveCatalog"}, True),
        (PAIMON, {"metastore": "hive"}, True),
        (ICEBERG, {"type": "hive", "uri": "thrift://elsewhere:9083"}, False),
        (ICEBERG, {"hadoop.hive.metastore.uris": "thrift://elsewhere:9083"}, False),
        (ICEBERG, {"type": "rest"}, False),
        (ICEBERG, {"catalog-impl": "org.apache.iceberg.aws.glue.GlueCatalog"}, False),
        (PAIMON, {}, False),
        ("com.example.Catalog", {"type": "hive"}, False),
    ],
)
def test_which_catalogs_are_the_sessions_metastore(plugin, options, expected):
    settings = {"c": plugin} | {f"c.{key}": value for key, value in options.items()}
    assert ("c" in metastore_catalogs(settings, "thrift://a:9083, thrift://b:9083")) == expected


@pytest.mark.slow
@pytest.mark.spark
@pytest.mark.skipif(INSTALLED not in FORMATS["iceberg"], reason="no Iceberg for this Spark")
def test_the_listener_tells_a_hive_catalog_from_a_hadoop_one(tmp_path):
    command = [sys.executable, "-m", "tests.sinks.atlas.metastore_job", tmp_path]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-4000:]
    listed, records = json.loads(done.stdout.splitlines()[-1])
    *_, created, dropped = map(Process.from_dict, records)
    assert listed == ["daily"]
    assert [dataset.name for dataset in created.outputs] == ["ice.sales.daily"]
    [envelope] = messages(created, Settings())
    entities = envelope["message"]["entities"]["entities"]
    tables = [e["attributes"]["qualifiedName"] for e in entities if e["typeName"] == "hive_table"]
    [output] = entities[-1]["relationshipAttributes"]["outputs"]
    assert tables == ["lake.sales.orders@primary"]
    assert output["uniqueAttributes"]["qualifiedName"] == "sales.daily.amount@primary"
    assert (dropped.operation, messages(dropped, Settings())) == ("DROP", [])
    assert not any("hunter2" in file.read_text() for file in tmp_path.glob("spool/**/*.jsonl"))


@pytest.mark.parametrize(
    ("rules", "text", "name", "spelling"),
    [
        ({}, "hdfs://Prod/A", "hdfs://prod/A", "hdfs://Prod/A"),
        ({"default_fs": "hdfs://Prod"}, "/A/day=1", "hdfs://prod/A", "hdfs://Prod/A"),
        ({"default_fs": "hdfs://NN:8020"}, "hdfs://nn/A", "hdfs://nn:8020/A", "hdfs://NN:8020/A"),
        ({"mounts": {"viewfs://c/m": "hdfs://Prod"}}, "viewfs://c/m", "hdfs://prod", "hdfs://Prod"),
        ({"name_services": {"Prod": ["nn:8020"]}}, "hdfs://NN/A", "hdfs://Prod/A", None),
        ({"name_services": {"prod": []}}, "hdfs://PROD/A", "hdfs://prod/A", None),
    ],
)
def test_a_name_service_keeps_its_case_in_the_spelling(rules, text, name, spelling):
    path = Resolver(NamingRules(**rules)).path(text)
    assert (path.name, path.spelling) == (name, spelling)


@pytest.mark.parametrize(
    "dataset",
    [
        Resolver().path("hdfs://Prod/A"),
        replace(samples.table("ice.sales.daily"), spelling="sales.daily"),
    ],
)
def test_the_store_takes_a_corrected_name_for_the_version_that_it_has(dataset):
    released, today = (samples.create(d) for d in (replace(dataset, spelling=None), dataset))
    assert released.id == today.id
    assert ProcessRecord(released, 0).version == ProcessRecord(today, 0).version


def test_a_lock_file_has_the_names_that_it_had(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.sql").write_text(
        "INSERT OVERWRITE DIRECTORY 'hdfs://Prod/A' SELECT a FROM ice.sales.daily"
    )
    assert run("snapshot", "job.sql", "--set=atlas.metastore_catalogs=ice").status == 0
    lock = (tmp_path / "lineage.lock").read_text()
    assert ("hdfs://prod/A" in lock, "ice.sales.daily" in lock, "Prod" in lock) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize("version", ["2.0", "two", "2"])
def test_a_version_that_we_cannot_write_for_is_refused(version):
    with pytest.raises(UsageError, match=r"2\.1 or later"):
        Settings({"atlas.version": version})
