import uuid
from dataclasses import replace

import pytest

from spark_lineage.model import (
    Application,
    Change,
    Field,
    Gap,
    OutputColumn,
    ParentRun,
    Run,
    process_id,
)
from spark_lineage.model.run import Read
from spark_lineage.settings import Settings
from spark_lineage.sinks.openlineage import events, is_ours, restore
from spark_lineage.sinks.openlineage.names import Naming
from spark_lineage.sources.openlineage import read_run
from tests.sinks.helpers import NOON
from tests.support.builders import RESOLVER, process, source
from tests.support.openlineage import column_sources, validate

RUN = Run("app-1/7", NOON, NOON + 1500, engine_version="4.0.0", rows=0)
TOTALS = {"mart.totals.total": ["sales.orders.amount AGGREGATION"], "mart.totals.one": []}
GLUE = "arn:aws:glue:eu-west-1:123456789012"


def made(subject, **settings):
    settings = Settings({f"openlineage.{name}": value for name, value in settings.items()})
    return [validate(event) for event in events(subject, settings, NOON)]


def content(facet):
    return {key: value for key, value in facet.items() if not key.startswith("_")}


def table(name, folder=None, **details):
    location = folder and RESOLVER.path(folder)
    return replace(RESOLVER.named(name), location=location, **details)


def test_a_write_starts_and_completes_and_its_lineage_travels_once():
    orders = table("sales.orders", "s3a://lake/wh/orders", metastore="hive://hms:9083")
    totals = table("mart.totals", "hdfs://ns1/wh/totals", metastore="file:///wh/")
    subject = process(
        TOTALS,
        ["sales.orders.paid FILTER", "sales.orders.paid SORT"],
        run=RUN,
        inputs=(orders,),
        outputs=(totals,),
        changes=(Change("OVERWRITE", totals),),
        sql="INSERT OVERWRITE mart.totals SELECT ?",
    )
    start, end = made(subject)
    assert [(e["eventType"], e["eventTime"]) for e in (start, end)] == [
        ("START", "2026-01-05T12:00:00.000Z"),
        ("COMPLETE", "2026-01-05T12:00:01.500Z"),
    ]
    assert start["run"]["runId"] == end["run"]["runId"]
    assert uuid.UUID(end["run"]["runId"]).version == 7
    assert column_sources(start) == {}
    assert column_sources(end) == {"total": {"wh/orders.amount"}, "one": set()}
    (read,), (written,) = end["inputs"], end["outputs"]
    assert (written["namespace"], written["name"]) == ("hdfs://ns1", "/wh/totals")
    assert [dataset["facets"]["symlinks"]["identifiers"] for dataset in (read, written)] == [
        [{"namespace": "hive://hms:9083", "name": "sales.orders", "type": "TABLE"}],
        [{"namespace": "file:/wh", "name": "mart.totals", "type": "TABLE"}],
    ]
    (paid,) = written["facets"]["columnLineage"]["dataset"]
    assert [way["subtype"] for way in paid["transformations"]] == ["FILTER", "SORT"]
    assert written["facets"]["lifecycleStateChange"]["lifecycleStateChange"] == "OVERWRITE"
    assert content(written["outputFacets"]["outputStatistics"]) == {"rowCount": 0}
    assert end["job"]["name"] == f"etl/job.sql.mart.totals.{subject.id[:8]}"
    assert end["job"]["facets"]["sql"]["query"] == subject.sql
    assert (is_ours(start), restore(start), restore(end)) == (True, None, subject)


@pytest.mark.parametrize(
    ("dataset", "namespace", "name"),
    [
        (RESOLVER.path("hdfs://nn:8020/data/t/"), "hdfs://nn:8020", "/data/t"),
        (RESOLVER.path("s3n://b/k/t/day=1"), "s3://b", "k/t"),
        (RESOLVER.path("s3://b"), "s3://b", "/"),
        (RESOLVER.path("gs://b/k"), "gs://b", "k"),
        (
            RESOLVER.path("abfs://c@a.dfs.core.windows.net/k"),
            "abfss://c@a.dfs.core.windows.net",
            "k",
        ),
        (RESOLVER.path("/data/A b"), "file", "/data/A b"),
        (RESOLVER.path("dbfs:/mnt/t"), "dbfs", "/mnt/t"),
        (RESOLVER.topic("a:9092,b:9092", "clicks"), "kafka://a:9092", "clicks"),
        (RESOLVER.jdbc("jdbc:postgresql://h/shop", ["s", "T"]), "postgres://h:5432", "shop.s.T"),
        (RESOLVER.jdbc("jdbc:mysql://h/shop", ["t"]), "mysql://h:3306", "shop.t"),
        (RESOLVER.hbase("users"), "hbase://primary", "default:users"),
        (RESOLVER.external("bigquery", "p.d.t"), "bigquery", "p.d.t"),
        (table("db.t"), "hive://primary", "db.t"),
        (table("db.t", metastore="s3a://b/wh/"), "s3://b/wh", "db.t"),
        (table("db.t", metastore=GLUE), GLUE, "table/db/t"),
    ],
    ids=str,
)
def test_datasets_have_the_official_integrations_names(dataset, namespace, name):
    assert Naming().identity(dataset) == (namespace, name)


def test_declared_sql_is_a_run_of_the_parser_or_on_request_a_job_event():
    subject = process(TOTALS)
    (event,) = made(subject, metastore="thrift://hms:9083", namespace="etl", declared_runs=False)
    assert "run" not in event
    assert (event["job"]["namespace"], event["inputs"][0]["namespace"]) == (
        "etl",
        "hive://hms:9083",
    )
    assert restore(event) == subject
    start, end = made(subject)
    assert (start["eventType"], end["eventType"], restore(end)) == ("START", "COMPLETE", subject)
    assert end["run"]["facets"]["processing_engine"]["name"] == "spark-lineage"


def test_what_is_not_known_is_sent_as_unknown():
    whole = table("mart.totals", schema=(Field("total"), Field("one", "int")))
    run = RUN._replace(engine_version=None)
    subject = process(
        TOTALS, ["sales.orders.paid FILTER"], outputs=(whole,), run=run, engine="hive"
    )
    _, end = made(subject)
    engine = end["run"]["facets"]["processing_engine"]
    assert (engine["name"], engine["version"]) == ("hive", "unknown")
    read, written = (content(d["facets"]["schema"]) for d in (*end["inputs"], *end["outputs"]))
    assert read == {
        "fields": [{"name": "amount", "type": "unknown"}, {"name": "paid", "type": "unknown"}],
        "sparkLineage_partial": True,
    }
    assert [field["type"] for field in written.pop("fields")] == ["unknown", "integer"]
    assert written == {}
    assert made(subject, partial_schemas=False)[1]["inputs"][0]["facets"] == {}
    # Without our own facet, as after a proxy, a part is still not taken for the whole.
    assert read_run([end], RESOLVER).process.inputs[0].schema == ()


def test_only_what_was_observed_drops_or_renames():
    old, new = table("db.old", "/wh/t"), table("db.new", "/wh/t")
    drop = {"operation": "DROP", "outputs": (old,), "changes": (Change("DROP", old),)}
    rename = {"operation": "RENAME", "inputs": (old,), "outputs": (new,)}
    rename["changes"] = (Change("RENAME", new, old),)
    assert made(process({}, **drop)) == []
    assert "lifecycleStateChange" not in made(process({}, **rename))[1]["outputs"][0]["facets"]
    changes = [
        content(
            made(process({}, run=RUN, **what))[1]["outputs"][0]["facets"]["lifecycleStateChange"]
        )
        for what in (drop, rename)
    ]
    previous = {"namespace": "hive://primary", "name": "db.old"}
    assert changes == [
        {"lifecycleStateChange": "DROP"},
        {"lifecycleStateChange": "RENAME", "previousIdentifier": previous},
    ]


def test_a_table_does_not_come_from_its_own_folder_but_may_come_from_itself():
    raw = table("db.raw", "s3://lake/raw")
    created = process({"db.raw.a": ["s3://lake/raw#a"]}, operation="CREATE_TABLE", outputs=(raw,))
    _, event = made(created)
    assert (event["inputs"], column_sources(event)) == ([], {})
    _, event = made(process({"db.raw.a": ["db.raw.b"]}, inputs=(raw,), outputs=(raw,)))
    assert column_sources(event) == {"a": {"raw.b"}}


def test_a_failed_write_has_its_error_and_no_lineage():
    run = RUN._replace(status="failed", error="DIVIDE_BY_ZERO")
    _, end = made(process({}, run=run, outputs=(table("db.t", schema=(Field("a"),)),)))
    assert end["eventType"] == "FAIL"
    assert end["run"]["facets"]["errorMessage"]["message"] == "DIVIDE_BY_ZERO"
    assert end["outputs"][0]["facets"] == {}


def test_the_parent_is_the_schedulers_task_or_else_the_application():
    def parent(**run):
        start, end = made(process(TOTALS, run=RUN._replace(**run)))
        assert start["run"]["facets"]["parent"] == end["run"]["facets"]["parent"]
        return content(end["run"]["facets"]["parent"])

    task_run = str(uuid.UUID(int=7))
    found = parent(parent=ParentRun("air", "dag.task", task_run, ParentRun("air", "dag", "manual")))
    assert found["run"] == {"runId": task_run}
    assert found["job"] == {"namespace": "air", "name": "dag.task"}
    assert found["root"]["job"]["name"] == "dag"
    first, second = (parent(application=Application(id, "app")) for id in ("app-1", "app-2"))
    assert first["job"] == second["job"] == {"namespace": "default", "name": "etl/job.sql"}
    assert first["run"] != second["run"]


def test_a_rerun_is_the_same_job_and_a_second_write_is_another():
    first = process(TOTALS, run=RUN)
    rerun = replace(first, run=RUN._replace(id="app-2/7"), operation="INSERT_OVERWRITE")
    second = replace(first, id=process_id(first.job, "INSERT", first.outputs, 1))
    ends = [made(subject)[1] for subject in (first, rerun, second)]
    assert ends[0]["job"] == ends[1]["job"] != ends[2]["job"]
    assert len({end["run"]["runId"] for end in ends}) == 3
    assert made(first) == made(first)


def test_gaps_possible_sources_masking_and_nested_fields():
    target, orders = table("db.t"), table("sales.orders")
    sources = {
        "hashed": source("sales.orders.email TRANSFORMATION")._replace(functions=("sha2",)),
        "scored": source("sales.orders.amount TRANSFORMATION")._replace(opaque=True),
        "lat": source("sales.orders.origin.lat"),
    }
    columns = [OutputColumn(target, (name,), (one,)) for name, one in sources.items()]
    columns.append(OutputColumn(target, ("unknown",), incomplete=True))
    gap = Gap("opaque_code", "It calls mapInPandas.", "Declare it.", None, (orders,), ("scored",))
    subject = replace(
        process({}, run=RUN, inputs=(orders,), outputs=(target,), gaps=(gap,)), columns=(*columns,)
    )
    _, end = made(subject)
    fields = end["outputs"][0]["facets"]["columnLineage"]["fields"]
    ways = {name: field["inputFields"][0]["transformations"][0] for name, field in fields.items()}
    assert {name: way["masking"] for name, way in ways.items()} == {
        "hashed": True,
        "scored": False,
        "lat": False,
    }
    assert "possible" in ways["scored"]["description"]
    assert column_sources(end)["lat"] == {"sales.orders.origin"}
    assert ways["lat"]["subtype"] == "TRANSFORMATION"
    (error,) = end["run"]["facets"]["extractionError"]["errors"]
    assert error["errorMessage"] == "It calls mapInPandas. (columns: scored) Remedy: Declare it."
    assert restore(end) == subject


def test_schemas_nest_as_sparks_do():
    members = (Field("n", "INT"),)
    schema = (
        Field("id", "bigint", "the key"),
        Field("m", "map<decimal(9,2),array<struct<n:int>>>", fields=members),
    )
    _, event = made(process({}, outputs=(table("db.t", schema=schema),)))
    member = {"name": "n", "type": "integer", "ordinal_position": 1}
    element = {"name": "_element", "type": "struct", "fields": [member]}
    pair = [
        {"name": "key", "type": "decimal(9,2)"},
        {"name": "value", "type": "array", "fields": [element]},
    ]
    assert event["outputs"][0]["facets"]["schema"]["fields"] == [
        {"name": "id", "type": "long", "ordinal_position": 1, "description": "the key"},
        {"name": "m", "type": "map", "ordinal_position": 2, "fields": pair},
    ]


def test_each_output_has_its_own_columns():
    _, event = made(process({"db.a.x": ["db.s.x"], "db.b.y": ["db.s.y"]}))
    lineages = [list(output["facets"]["columnLineage"]["fields"]) for output in event["outputs"]]
    assert lineages == [["x"], ["y"]]


def test_the_validator_looks_inside_facets():
    from jsonschema import ValidationError

    _, event = made(process(TOTALS))
    del event["outputs"][0]["facets"]["columnLineage"]["fields"]["total"]["inputFields"][0]["field"]
    with pytest.raises(ValidationError, match="'field' is a required property"):
        validate(event)


@pytest.mark.parametrize(
    ("reads", "version", "rows"),
    [
        ([("7", 3)], "7", 3),
        ([(None, 3)], None, 3),
        ([("7", None)], "7", None),
        ([("7", 3), ("8", 4)], None, 7),
        ([("7", 3), (None, None)], None, None),
    ],
)
def test_versions_and_rows_read(reads, version, rows):
    run = RUN._replace(version="12", reads=tuple(Read("sales.orders", *read) for read in reads))
    subject = process(TOTALS, run=run)
    _, end = made(subject)
    (read,), (written,) = end["inputs"], end["outputs"]
    assert content(written["facets"]["version"]) == {"datasetVersion": "12"}
    assert read["facets"].get("version", {}).get("datasetVersion") == version
    assert read.get("inputFacets", {}).get("inputStatistics", {}).get("rowCount") == rows
    assert restore(end) == subject
