import copy
from dataclasses import replace

import pytest

from spark_lineage.model import Field, OutputColumn, Resolver
from spark_lineage.model.fqn import FqnMapping
from spark_lineage.settings import Settings
from spark_lineage.settings.openmetadata import dataset_of
from spark_lineage.sinks.base import Denied, Refused, Unavailable
from spark_lineage.sinks.delivery import Outbox, deliver
from tests.sinks.atlas import samples
from tests.sinks.atlas.samples import RUN, daily
from tests.sinks.openmetadata.server import ORDERS_TO_DAILY, SALES, columns
from tests.support.builders import RESOLVER, process, source


@pytest.mark.parametrize("path", ["", "/api", "/api/v1/"])
def test_each_input_has_an_edge_with_its_own_columns_and_the_pipeline(send, catalog, path):
    send(daily(run=RUN, sql="INSERT ?"), path=path)
    assert {pair[0]: columns(edge) for pair, edge in catalog.edges.items()} == {
        f"{SALES}.orders": {
            f"{SALES}.daily.usd": [f"{SALES}.orders.Amount"],
            f"{SALES}.daily.day": [f"{SALES}.orders.day"],
        },
        f"{SALES}.fx": {f"{SALES}.daily.usd": [f"{SALES}.fx.rate"]},
        f"{SALES}.users": {},
    }
    edge = catalog.edges[ORDERS_TO_DAILY]
    assert (edge["source"], edge["sqlQuery"]) == ("SparkLineage", "INSERT ?")
    assert catalog.fqn(edge["pipeline"]["id"]) == 'spark-lineage."etl/job.sql"'


def test_a_repeat_writes_nothing_and_new_sql_replaces_our_own(send, catalog, http_server):
    send(daily(sql="first"))
    http_server.requests.clear()
    send(daily(sql="first"))
    assert {request.method for request in http_server.requests} == {"GET"}
    send(daily(sql="second"))
    assert catalog.edges[ORDERS_TO_DAILY]["sqlQuery"] == "second"


def test_what_others_wrote_survives(send, catalog):
    catalog.add("pipelines", "airflow.nightly")
    theirs = {
        "source": "QueryLineage",
        "sqlQuery": "theirs",
        "pipeline": catalog.reference("airflow.nightly"),
        "columnsLineage": [
            {"toColumn": f"{SALES}.daily.{name}", "fromColumns": [f"{SALES}.orders.tax"]}
            for name in ("tax", "usd")
        ],
    }
    catalog.edges[ORDERS_TO_DAILY] = copy.deepcopy(theirs)
    send(daily(sql="ours"), daily(sql="ours again"))
    edge = catalog.edges[ORDERS_TO_DAILY]
    assert {**edge, "columnsLineage": None} == {**theirs, "columnsLineage": None}
    assert columns(edge) == {
        f"{SALES}.daily.tax": [f"{SALES}.orders.tax"],
        f"{SALES}.daily.usd": [f"{SALES}.orders.tax", f"{SALES}.orders.Amount"],
        f"{SALES}.daily.day": [f"{SALES}.orders.day"],
    }


def test_fields_are_traced_as_deep_as_the_catalog_knows_them(send, catalog):
    written = process(
        {
            "sales.daily.gps": ["sales.orders.gps.lon", "sales.orders.tax"],
            "sales.daily.usd": ["sales.orders.amount.cents", "sales.orders.`a.b`"],
        }
    )
    gps, usd = written.columns
    lat = OutputColumn(gps.dataset, ("gps", "lat"), (source("sales.orders.gps.lon"),))
    send(replace(written, columns=(gps._replace(fields=(lat,)), usd)))
    assert columns(catalog.edges[ORDERS_TO_DAILY]) == {
        f"{SALES}.daily.gps.lat": [f"{SALES}.orders.gps.lon"],
        f"{SALES}.daily.gps": [f"{SALES}.orders.tax"],
        f"{SALES}.daily.usd": [f'{SALES}.orders."a.b"', f"{SALES}.orders.Amount"],
    }


def test_what_is_left_out_is_said_once(send, catalog, caplog):
    send(*[process({"sales.daily.usd": ["sales.orders.new", "s3://lake/fx#rate"]})] * 3)
    assert columns(catalog.edges[ORDERS_TO_DAILY]) == {}
    assert caplog.text.count("no column sales.orders.new") == 1
    assert caplog.text.count("s3://lake/fx is left out") == 1


def test_a_missing_table_refuses_the_process_once_its_other_edges_are_written(send, catalog):
    del catalog.entities["tables", f"{SALES}.fx"]
    with pytest.raises(Refused, match=rf"no table {SALES}\.fx"):
        send(daily())
    assert len(catalog.edges) == 2


def test_the_remedy_that_a_refusal_names_works(catalog, http_server, tmp_path):
    del catalog.entities["tables", f"{SALES}.fx"]
    url = f"openmetadata+{http_server.url}"
    settings = Settings({"to": url, "spool": tmp_path, "delivery.patience": 120})
    assert deliver([daily()], settings).set_aside == 1
    Outbox(settings.updated({"openmetadata.create": True})).resend(url)
    assert (deliver([], settings).sent, len(catalog.edges)) == (1, 3)


def test_missing_tables_and_containers_are_created_on_request(send, catalog):
    inner = (Field("n", "int"),)
    schema = (
        Field("a>b", "varchar(3)", "a comment"),
        Field("s", "struct<n:int>", fields=inner),
        Field("list", "array<struct<n:int>>", fields=inner),
        Field("raw", "binary"),
        Field("odd", "interval day"),
    )
    target = replace(RESOLVER.named("new.t"), schema=schema)
    written = process({"new.t.a>b": ["s3://lake/raw/fx.csv#rate"]}, outputs=(target,))
    send(written, written, daily(), create=True, names={"s3": {"lake": "s3://lake"}})
    assert columns(catalog.edges['s3.lake.raw."fx.csv"', "hive.default.new.t"]) == {
        "hive.default.new.t.a__reserved__arrow__b": ['s3.lake.raw."fx.csv".rate']
    }
    created = catalog.entities["tables", "hive.default.new.t"]["columns"]
    assert [c["dataType"] for c in created] == ["STRING", "STRUCT", "ARRAY", "BYTES", "UNKNOWN"]


def test_edges_join_any_kinds_of_entity(send, catalog):
    names = {"kafka": "kafka://broker:9092", "s3.lake": "s3://lake"}
    kinds = {
        "topic": ("topics", 'kafka."shop.events"'),
        "container": ("containers", "s3.lake.raw/fx"),
        "dashboard": ("dashboards", "looker.sales"),
        "dashboardDataModel": ("dashboard/datamodels", "looker.model.sales"),
        "pipeline": ("pipelines", "airflow.nightly"),
        "searchIndex": ("searchIndexes", "elastic.orders"),
        "mlmodel": ("mlmodels", "mlflow.churn"),
        "table": ("tables", "trino.default.other.orders"),
    }
    for collection, fqn in kinds.values():
        catalog.add(collection, fqn)
    settings = Settings({"openmetadata.names": names})
    outputs = [dataset_of(kind, fqn, settings, RESOLVER) for kind, (_, fqn) in kinds.items()]
    task = samples.lifecycle("TASK", [RESOLVER.named("sales.fx")], outputs, [], engine="airflow")
    send(task.from_dict(task.to_dict()), names=names)
    assert set(catalog.edges) == {(f"{SALES}.fx", fqn) for _, fqn in kinds.values()}
    assert {edge["source"] for edge in catalog.edges.values()} == {"PipelineLineage"}


def test_a_topics_fields_are_found_inside_its_record(send, catalog):
    catalog.add("topics", "kafka.events", [{"name": "Event", "children": ["amount"]}])
    send(process({"sales.daily.usd": ["kafka://b:1/events#amount"]}), names="kafka=kafka://b:1")
    edge = catalog.edges["kafka.events", f"{SALES}.daily"]
    assert columns(edge) == {f"{SALES}.daily.usd": ["kafka.events.Event.amount"]}


@pytest.mark.parametrize(
    ("entity", "fqn", "name"),
    [
        ("table", "warehouse.default.sales.orders", "sales.orders"),
        ("table", "trino.ice.sales.orders", "iceberg.sales.orders"),
        ("table", "pg.shop.public.users", "postgres://db:5432/shop.public.users"),
        ("table", "mysql.default.shop.users", "mysql://db:3306/shop.users"),
        ("table", "ora.default.hr.staff", "oracle://db:1521/xe.hr.staff"),
        ("container", 'hdfs.data."a.csv"', "hdfs://ns/data/a.csv"),
    ],
)
def test_names_map_both_ways(entity, fqn, name):
    prefixes = {
        "warehouse.default": "",
        "trino.ice": "iceberg",
        "pg": "postgres://db:5432",
        "mysql.default": "mysql://db:3306",
        "ora.default": "oracle://db:1521/xe",
        "hdfs": "hdfs://ns",
    }
    mapping = FqnMapping(prefixes, Resolver())
    dataset = mapping.dataset(entity, fqn)
    kind, candidates = mapping.entity(replace(dataset, spelling=None))
    assert (dataset.name, kind, candidates[0]) == (name, entity, fqn)


@pytest.mark.parametrize(
    ("names", "fqn"),
    [
        ({}, f"{SALES}.orders"),
        ({"warehouse.default": ""}, "warehouse.default.sales.orders"),
        ({"warehouse.default": "", "trino.ice": "ice"}, "trino.ice.sales.orders"),
    ],
)
def test_an_iceberg_table_in_the_metastore_is_the_metastores_unless_its_catalog_has_a_pair(
    names, fqn
):
    table = replace(RESOLVER.table(["ice", "sales", "orders"]), spelling="sales.orders")
    assert FqnMapping(names, RESOLVER).entity(table) == ("table", [fqn])


def test_failures_drops_and_renames_touch_nothing(send, http_server):
    orders, fx = RESOLVER.named("sales.orders"), RESOLVER.named("sales.fx")
    send(daily(run=RUN._replace(status="failed")), samples.drop(fx), samples.rename(orders, fx))
    assert http_server.requests == []


def test_a_long_job_name_still_has_a_pipeline_and_it_can_be_turned_off(send, catalog):
    send(daily(), pipeline_service="")
    assert "pipeline" not in catalog.edges[ORDERS_TO_DAILY]
    send(daily(job='a::"b"/' * 100))
    assert "pipeline" in catalog.edges[ORDERS_TO_DAILY]


def test_a_wrong_token_or_url_is_no_fault_of_the_process(send, monkeypatch):
    with pytest.raises(Unavailable, match="no OpenMetadata API"):
        send(daily(), path="/elsewhere")
    monkeypatch.setenv("SPARK_LINEAGE_OPENMETADATA_TOKEN", "wrong")
    with pytest.raises(Denied, match="token"):
        send(daily())
