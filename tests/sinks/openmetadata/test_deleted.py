"""What someone deleted in OpenMetadata stays deleted, and holds up nothing."""

import copy

import pytest

from spark_lineage.settings import Settings
from spark_lineage.sinks.base import Refused
from spark_lineage.sinks.delivery import Outbox, deliver
from tests.sinks.atlas.samples import daily
from tests.sinks.openmetadata.server import ORDERS_TO_DAILY, SALES, columns
from tests.support.builders import process

OUR_PIPELINE = ("pipelines", 'spark-lineage."etl/job.sql"')


@pytest.mark.parametrize("create", [False, True])
def test_a_deleted_table_is_not_restored_and_the_other_edges_are_written(send, catalog, create):
    fx = catalog.entities["tables", f"{SALES}.fx"]
    fx["deleted"] = True
    with pytest.raises(Refused, match=rf"^{SALES}\.fx is deleted in OpenMetadata: restore"):
        send(daily(), create=create)
    assert catalog.entities["tables", f"{SALES}.fx"] is fx
    assert len(catalog.edges) == 2


@pytest.mark.parametrize(
    "parent",
    [
        ("services/databaseServices", "hive"),
        ("databases", "hive.default"),
        ("databaseSchemas", "hive.default.new"),
        ("services/storageServices", "s3"),
        ("containers", "s3.lake"),
    ],
)
def test_nothing_is_created_under_a_deleted_parent(send, catalog, parent):
    deleted = catalog.add(*parent, deleted=True)
    written = process({"new.t.a": ["s3://lake/fx#rate"]})
    with pytest.raises(Refused, match=f"^{parent[1]} is deleted"):
        send(written, create=True, names={"s3.lake": "s3://lake"})
    assert catalog.entities[parent] is deleted
    leaf = ("containers", "s3.lake.fx") if "s3" in parent[1] else ("tables", "hive.default.new.t")
    assert leaf not in catalog.entities


def test_a_table_that_appears_while_we_create_it_is_not_replaced(send, catalog, http_server):
    def respond(request):
        if request.path.endswith("/tables"):
            catalog.add("tables", f"{SALES}.new", ["x", "more"], description="theirs")
        return catalog(request)

    http_server.respond = respond
    send(process({"sales.new.x": ["sales.fx.rate"]}), create=True)
    table = catalog.entities["tables", f"{SALES}.new"]
    assert (table["description"], len(table["columns"]), len(catalog.edges)) == ("theirs", 2, 1)


def test_a_live_container_wins_over_a_deleted_one_of_its_other_name(send, catalog):
    catalog.add("containers", "s3.lake.raw.fx", deleted=True)
    catalog.add("containers", "s3.lake.raw/fx", ["rate"])
    send(process({"sales.daily.usd": ["s3://lake/raw/fx#rate"]}), names={"s3.lake": "s3://lake"})
    assert set(catalog.edges) == {("s3.lake.raw/fx", f"{SALES}.daily")}


@pytest.mark.parametrize("deleted", [OUR_PIPELINE, ("services/pipelineServices", "spark-lineage")])
def test_our_deleted_pipeline_stays_so_and_the_edges_go_without(send, catalog, caplog, deleted):
    entity = catalog.add(*deleted, deleted=True)
    send(daily(), daily())
    assert catalog.entities[deleted] is entity
    assert [edge.get("pipeline") for edge in catalog.edges.values()] == [None] * 3
    assert caplog.text.count("so edges name no pipeline") == 1


def test_an_edge_that_names_our_pipeline_takes_changes_once_that_is_deleted(send, catalog):
    send(daily(sql="first"))
    catalog.entities[OUR_PIPELINE]["deleted"] = True
    send(daily(sql="second"))
    edge = catalog.edges[ORDERS_TO_DAILY]
    assert (edge["sqlQuery"], edge.get("pipeline")) == ("second", None)


@pytest.mark.parametrize("for_good", [False, True])
def test_anothers_deleted_pipeline_does_not_stop_the_queue(
    catalog, http_server, tmp_path, caplog, for_good
):
    pipeline = catalog.add("pipelines", "airflow.nightly")
    theirs = {"sqlQuery": "theirs", "pipeline": catalog.reference("airflow.nightly")}
    catalog.edges[ORDERS_TO_DAILY] = theirs
    pipeline["deleted"] = True
    if for_good:
        del catalog.entities["pipelines", "airflow.nightly"]
    settings = Settings({"to": f"openmetadata+{http_server.url}", "spool": tmp_path})
    assert deliver([daily()], settings.updated({"delivery.patience": 120})).sent == 1
    edge = catalog.edges[ORDERS_TO_DAILY]
    assert (edge["sqlQuery"], edge.get("pipeline"), len(columns(edge))) == ("theirs", None, 2)
    assert "the pipeline airflow.nightly is deleted" in caplog.text


def test_a_table_that_is_deleted_under_our_hands_costs_no_live_pipeline(send, catalog, http_server):
    send(daily(sql="first"))
    before = copy.deepcopy(catalog.edges)

    def respond(request):
        catalog.entities["tables", f"{SALES}.daily"]["deleted"] |= request.method == "PUT"
        return catalog(request)

    http_server.respond = respond
    with pytest.raises(Refused, match="404"):
        send(daily(sql="second"))
    assert catalog.edges == before


def test_restoring_a_table_and_resending_gives_its_edge(catalog, http_server, tmp_path):
    url, fx = f"openmetadata+{http_server.url}", catalog.entities["tables", f"{SALES}.fx"]
    settings = Settings({"to": url, "spool": tmp_path, "delivery.patience": 120})
    fx["deleted"] = True
    assert deliver([daily()], settings).set_aside == 1
    fx["deleted"] = False
    Outbox(settings).resend(url)
    assert (deliver([], settings).sent, len(catalog.edges)) == (1, 3)
