"""Our lineage beside that of Atlas's own Hive hooks, in one real Atlas, over a real HDFS."""

from dataclasses import replace

import pytest

from spark_lineage import parse_sql
from spark_lineage.settings import Settings
from spark_lineage.sinks.atlas import messages
from spark_lineage.sinks.base import Refused
from tests.sinks.atlas import samples
from tests.support.atlas_hive_hook import NAME_SERVICE
from tests.support.builders import RESOLVER, process
from tests.support.command import read_processes, spark_lineage

pytestmark = pytest.mark.atlas_server

ROOT = f"hdfs://{NAME_SERVICE}"


def as_stored(atlas_server, type_name, name):
    entity = atlas_server.entity(type_name, f"{name}@primary")
    return entity and (entity["guid"], entity["attributes"])


def test_an_iceberg_table_in_the_metastore_is_the_hooks(atlas_server, hooked_hive, send, route):
    db = f"iceberg_{route}"
    hooked_hive.run(f"CREATE DATABASE {db}", f"iceberg {db}.orders")
    before = as_stored(atlas_server, "hive_table", f"{db}.orders")
    assert before[1]["parameters"]["table_type"] == "ICEBERG"

    parsed = parse_sql(f"INSERT INTO ice.{db}.orders (amount) SELECT amount FROM {db}.parsed")
    if route == "rest":
        with pytest.raises(Refused, match=r"set atlas\.metastore_catalogs to ice"):
            send(*parsed)
    send(*parsed, metastore_catalogs="Ice")
    # As the listener has it: see test_metastore.py.
    orders = replace(samples.table(f"ice.{db}.orders", amount="int"), spelling=f"{db}.orders")
    ran = process({f"{db}.orders.amount": [f"{db}.ran.amount"]}, outputs=(orders,), run=samples.RUN)
    send(replace(ran, columns=(ran.columns[0]._replace(dataset=orders),)), samples.drop(orders))

    assert as_stored(atlas_server, "hive_table", f"{db}.orders") == before
    for type_name in ("hive_db", "hive_table", "hive_column"):
        names = atlas_server.search(typeName=type_name)
        assert not [name for name in names if name.startswith((f"ice.{db}", f"ice:{db}"))]
    found = atlas_server.ancestors("hive_column", f"{db}.orders.amount@primary")
    assert {f"{db}.parsed.amount@primary", f"{db}.ran.amount@primary"} < set(found)
    if route == "rest":  # a catalog that is said to be another one has its own table
        send(*parse_sql(f"INSERT INTO lake.{db}.orders SELECT 1"), metastore_catalogs=[])
        assert as_stored(atlas_server, "hive_table", f"lake.{db}.orders")


def test_removing_an_external_tables_folder_leaves_the_hooks_path(
    atlas_server, hooked_hive, hdfs, send, route, tmp_path
):
    db, folder = f"external_{route}", f"{ROOT}/Landing/{route}"
    hooked_hive.run(
        f"CREATE DATABASE {db}",
        f"CREATE EXTERNAL TABLE {db}.orders (amount int) LOCATION '{folder}/Orders'",
    )
    before = as_stored(atlas_server, "hdfs_path", f"{folder}/Orders")
    # Parsed away from the cluster, so that no Hadoop file gives the name service its case.
    send(
        *parse_sql(
            f"INSERT OVERWRITE DIRECTORY '{folder}/Orders' SELECT amount FROM {db}.source;"
            f"INSERT OVERWRITE DIRECTORY '{folder}/Scratch' SELECT amount FROM {db}.source"
        )
    )
    assert f"{db}.source@primary" in atlas_server.ancestors("hive_table", f"{db}.orders@primary")

    environment = hdfs.environment | {"HADOOP_CONF_DIR": str(hooked_hive.conf)}
    recorded = tmp_path / "removed.jsonl"
    removal = ("-rm", "-r", f"{folder}/Orders", folder)
    done = spark_lineage("hdfs", "--to", recorded, *removal, env=environment)
    assert done.returncode == 0, done.stderr
    removals = read_processes(recorded)
    assert [each.outputs[0].name for each in removals] == [f"{folder}/Orders", folder]
    send(*removals)

    assert before
    assert as_stored(atlas_server, "hdfs_path", f"{folder}/Orders") == before
    assert bool(as_stored(atlas_server, "hdfs_path", f"{folder}/Scratch")) == (route == "kafka")


@pytest.mark.parametrize(
    "uri",
    [
        f"{ROOT}/Raw/fx",
        "gs://lake/Raw/fx",
        "s3a://lake/Raw/fx",
        "abfss://box@acct.dfs.core.windows.net/Raw/fx",
        "o3fs://bkt.vol.om/Raw/fx",
    ],
)
def test_for_2_1_a_path_has_the_name_that_its_hooks_give(hooked_hive, uri):
    settings = Settings({"atlas.version": "2.1.0", "atlas.whole_tables": True})
    [envelope] = messages(samples.create(RESOLVER.path(uri)), settings)
    entity = envelope["message"]["entities"]["entities"][-1]
    assert (entity["typeName"], entity["attributes"]["qualifiedName"]) == hooked_hive.path(uri)
