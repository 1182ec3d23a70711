import copy
import itertools
import random

import pytest

from spark_lineage.model import Resolver
from spark_lineage.sources.openlineage import read_run, run_key, superseded
from spark_lineage.sources.openlineage.naming import dataset_named
from spark_lineage.sources.openlineage.parts import MalformedEvent
from tests.support.stores import day, foreign_event, foreign_table

RESOLVER = Resolver()


def field(name, column, *kinds):
    steps = [dict(zip(("type", "subtype"), kind.split(), strict=False)) for kind in kinds]
    return {"namespace": "s3://lake", "name": name, "field": column, "transformations": steps}


def located(table, **facets):
    link = {"namespace": "hive://hms:9083", "name": table, "type": "TABLE"}
    facets["symlinks"] = {"identifiers": [link]}
    return {"namespace": "s3://lake", "name": f"wh/{table}", "facets": facets}


def from_spark():
    gps = {"name": "gps", "type": "struct", "fields": [{"name": "lat", "type": "double"}]}
    tags = {"name": "tags", "type": "array", "fields": [{"name": "_element", "type": "string"}]}
    lineage = {
        "fields": {
            "Total": {"inputFields": [field("wh/sales.orders", "Amount", "DIRECT AGGREGATION")]},
            "lat": {
                "inputFields": [
                    field("wh/sales.orders", "gps.lat"),
                    field("wh/sales.orders", "id", "INDIRECT JOIN"),
                    field("fx", "a.b", "INDIRECT OURS"),
                ]
            },
        },
        "dataset": [field("wh/sales.orders", "paid", "INDIRECT FILTER")],
    }
    overwrite = {"lifecycleStateChange": "OVERWRITE"}
    output = located("mart.totals", columnLineage=lineage, lifecycleStateChange=overwrite)
    return foreign_event(
        inputs=[located("sales.orders", schema={"fields": [gps, tags]})],
        outputs=[{**output, "outputFacets": {"outputStatistics": {"rowCount": 12}}}],
        sql={"query": "INSERT ..."},
        jobType={"integration": "SPARK", "jobType": "SQL_JOB", "processingType": "BATCH"},
    )


@pytest.mark.parametrize(
    ("namespace", "name", "ours"),
    [
        ("hdfs://nn:8020", "/data/t", RESOLVER.path("hdfs://nn:8020/data/t/")),
        ("s3://b", "k/t", RESOLVER.path("s3a://b/k/t")),
        ("s3://id:secret@b", "k", RESOLVER.path("s3://b/k")),
        ("file", "/data/t", RESOLVER.path("/data/t")),
        ("dbfs", "/mnt/t", RESOLVER.path("dbfs:/mnt/t")),
        ("abfs://c@a.dfs.example", "k", RESOLVER.path("abfss://c@a.dfs.example/k")),
        ("hive://h:9083", "DB.t", RESOLVER.table(["db", "t"])),
        ("arn:aws:glue:eu-west-1:1", "table/db/t", RESOLVER.table(["db", "t"])),
        ("spark://thrift:10001", "db.t", RESOLVER.table(["db", "t"])),
        ("databricks://a.example", "main.db.t", RESOLVER.table(["main", "db", "t"])),
        ("databricks://a.example", "hive_metastore.db.t", RESOLVER.table(["db", "t"])),
        ("unitycatalog://uc:8080", "main.db.t", RESOLVER.table(["main", "db", "t"])),
        ("awsathena://athena.r.amazonaws.com", "AwsDataCatalog.db.t", RESOLVER.table(["db", "t"])),
        ("kafka://k:9092", "orders", RESOLVER.topic("k:9092,l:9092", "orders")),
        ("postgres://h:5432", "shop.s.t", RESOLVER.jdbc("jdbc:postgresql://h/shop", ["s", "t"])),
        ("mysql://h:3306", "shop.t", RESOLVER.jdbc("jdbc:mysql://h/shop", ["t"])),
        ("oracle://h:1521", "svc.s.t", RESOLVER.jdbc("jdbc:oracle:thin:@//h/svc", ["s", "t"])),
        ("mssql://h:1433", "d.s.t", RESOLVER.jdbc("jdbc:sqlserver://h:1433;database=d", "st")),
        ("bigquery", "p.d.t", RESOLVER.external("bigquery", "p.d.t")),
    ],
)
def test_other_producers_datasets_join_ours(namespace, name, ours):
    assert dataset_named(RESOLVER, namespace, name) == ours


@pytest.mark.parametrize(
    ("framework", "catalog", "linked", "ours"),
    [
        ("iceberg", "Lake", "db.t", "lake.db.t"),
        ("iceberg", "db", "db.t", "db.db.t"),
        ("iceberg", "lake", "a.b.t", "lake.a.b.t"),
        ("iceberg", "spark_catalog", "db.t", "db.t"),
        ("delta", "main", "main.db.t", "main.db.t"),
        ("hive", "default", "db.t", "db.t"),
    ],
)
def test_the_catalog_facet_names_a_table_as_the_listener_does(framework, catalog, linked, ours):
    facet = {"framework": framework, "type": "rest", "name": catalog}
    for dataset in (located(linked, catalog=facet), foreign_table(linked, catalog=facet)):
        (read,) = read_run([foreign_event(inputs=[dataset])], RESOLVER).process.inputs
        assert read == RESOLVER.named(ours)


def test_tables_of_one_name_in_two_catalogs_stay_apart():
    def table(catalog, kind, **facets):
        facets["catalog"] = {"framework": "iceberg", "type": kind, "name": catalog}
        return {**located("db.t", **facets), "name": catalog}

    lineage = {"fields": {"x": {"inputFields": [field("dev", "x")]}}}
    event = foreign_event(
        inputs=[table("dev", "hadoop")], outputs=[table("prod", "hive", columnLineage=lineage)]
    )
    (column,) = read_run([event], RESOLVER).process.columns
    assert (str(column.sources[0].column), str(column.column)) == ("dev.db.t.x", "prod.db.t.x")
    assert column.dataset.spelling == "db.t"


def test_airflow_gives_an_athena_table_its_folder():
    link = {"namespace": "s3://lake", "name": "/wh/t", "type": "TABLE"}
    table = foreign_table("AwsDataCatalog.db.t", symlinks={"identifiers": [link]})
    table["namespace"] = "awsathena://athena.eu-west-1.amazonaws.com"
    (read,) = read_run([foreign_event(inputs=[table])], RESOLVER).process.inputs
    assert (read.name, read.location.name) == ("db.t", "s3://lake/wh/t")


def test_an_event_of_the_spark_integration():
    process, at, unfinished, identifier, *_ = read_run([from_spark()], RESOLVER)
    assert (at, unfinished, identifier) == (day(1), False, "etl.nightly.totals")
    assert (process.engine, process.sql, process.run.rows) == ("spark", "INSERT ...", 12)
    assert [d.name for d in process.inputs] == ["s3://lake/fx", "sales.orders"]
    assert process.outputs[0].location.name == "s3://lake/wh/mart.totals"
    assert [len(f.fields) for f in process.inputs[1].schema] == [1, 0]
    assert {
        column.path: [(str(s.column), s.dependency.value) for s in column.sources]
        for column in process.columns
    } == {
        ("total",): [("sales.orders.amount", "AGGREGATION")],
        ("lat",): [
            ("s3://lake/fx#`a.b`", "CONDITIONAL"),
            ("sales.orders.gps.lat", "TRANSFORMATION"),
        ],
    }
    assert [s.column.name for s in process.influences] == ["id", "paid"]
    assert [change.kind for change in process.changes] == ["OVERWRITE"]
    assert process.from_dict(process.to_dict()) == process


def test_the_events_of_a_run_add_up_in_any_order():
    events = [
        foreign_event("START", 1, inputs=[foreign_table("db.a")], sql={"query": "early"}),
        foreign_event("RUNNING", 2, outputs=[foreign_table("db.b")], sql={"query": "late"}),
        foreign_event("COMPLETE", 3),
    ]
    assert len({run_key(event, RESOLVER) for event in events}) == 1
    for order in itertools.permutations(events):
        process = read_run(order, RESOLVER).process
        assert [d.name for d in process.datasets] == ["db.a", "db.b"]
        assert (process.sql, process.run.started, process.run.ended) == ("late", day(1), day(3))


def test_an_output_without_column_lineage_beside_one_with_it_is_a_gap():
    event = from_spark()
    event["outputs"].append(foreign_table("mart.other"))
    process = read_run([event], RESOLVER).process
    assert [gap.message for gap in process.gaps] == [
        "the producer did not send all column lineage of mart.other"
    ]
    assert process.influences == ()


def test_the_newer_lineage_facet_overrides_the_older():
    inputs = [{**field("fx", "rate", "DIRECT IDENTITY"), "type": "DATASET"}, {"type": "JOB"}]
    stated = {"inputs": [foreign_table("db.whole")], "fields": {"total": {"inputs": inputs}}}
    on_output = from_spark()
    on_output["outputs"][0]["facets"]["lineage"] = stated
    entry = {**foreign_table("mart.totals"), "type": "DATASET", **stated}
    for event in (on_output, foreign_event(lineage={"entries": [entry]})):
        process = read_run([event], RESOLVER).process
        (written,) = process.columns
        assert str(written.column) == "mart.totals.total"
        assert [str(source.column) for source in written.sources] == ["s3://lake/fx#rate"]
        assert "db.whole" in map(str, process.inputs)


def places(value, above=()):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield (*above, key)
        yield from places(value[key], (*above, key))


def test_a_wrong_value_anywhere_is_read_or_named():
    named = set()
    for *above, last in places(from_spark()):
        for wrong in (None, 7, "", "text", [], [None], {}, True):
            event = holder = copy.deepcopy(from_spark())
            for key in above:
                holder = holder[key]
            holder[last] = wrong
            try:
                run_key(event, RESOLVER)
            except MalformedEvent as error:
                named.add(str(error))
            else:
                read_run([event], RESOLVER)
    assert named >= {
        "eventTime is missing",
        "eventTime must be a time such as 2031-09-01T14:30:00Z",
        "run is missing",
        "run.runId must be a UUID",
        "job.name must not be empty",
        "inputs must be a list",
        "inputs[0].namespace must be text",
        "outputs[0].facets.columnLineage.fields.lat.inputFields[1].field is missing",
    }


def random_event(chance):
    def some(*names, **choices):
        return {name: chance.choice(choices[name]) for name in names if chance.random() < 0.5}

    schemas = [None, {"_deleted": True}, *({"fields": [{"name": name}]} for name in "xy")]
    inputs, outputs = (
        [foreign_table(name, **some("schema", schema=schemas)) for name in chance.sample(names, n)]
        for names in (["raw.a", "raw.b", "raw.c"], ["mart.t", "mart.u"])
        for n in [chance.randrange(3)]
    )
    kind = chance.choice(["START", "COMPLETE", "FAIL", *["RUNNING"] * 9])
    facets = some("sql", sql=[{"query": f"SELECT {name}"} for name in "xyz"])
    return foreign_event(kind, chance.randint(1, 9), inputs, outputs, **facets)


def test_a_run_reads_the_same_without_its_superseded_events():
    chance, dropped = random.Random(1), 0
    for _ in range(20):
        events, counting = [], {}
        for number in range(15):
            events.append(random_event(chance))
            counting[str(number)] = events[-1]
            for key in superseded(counting):
                del counting[key]
                dropped += 1
            short, whole = read_run([*counting.values()], RESOLVER), read_run(events, RESOLVER)
            assert (short.process.to_dict(), short[1:]) == (whole.process.to_dict(), whole[1:])
    assert dropped > 50


def test_a_key_that_only_looks_like_a_list_of_datasets_is_left_alone():
    event = foreign_event(outputs=[{**foreign_table("mart.t"), "inputs": [1]}])
    assert [d.name for d in read_run([event, event], RESOLVER).process.outputs] == ["mart.t"]
