"""What the stand-ins for Marquez and DataHub show of our events, with no setting."""

import itertools
from dataclasses import replace

import pytest

import spark_lineage
from spark_lineage.model import Application, ParentRun, Run
from spark_lineage.settings import Settings
from spark_lineage.sinks.openlineage import events
from spark_lineage.sinks.registry import open_sink
from tests.sinks.helpers import NOON
from tests.support.builders import RESOLVER, process
from tests.support.consumers import DataHub, Marquez

SQL = """
CREATE TABLE mart.totals AS SELECT day, sum(amount) AS total FROM sales.orders GROUP BY day;
INSERT INTO mart.kpi (revenue) SELECT total FROM mart.totals WHERE day > 1;
INSERT INTO mart.copy SELECT revenue FROM mart.kpi WHERE revenue > 0;
"""
EDGES = {
    ("sales.orders.day", "mart.totals.day"),
    ("sales.orders.amount", "mart.totals.total"),
    ("mart.totals.total", "mart.kpi.revenue"),
}
HMS = "hive://hms:9083"


def parsed():
    return spark_lineage.parse_sql(SQL)


def ran(**run):
    """A Spark write, whose tables are known by their folders."""
    source, target = (
        replace(RESOLVER.named(name), location=RESOLVER.path(f"s3://lake/{name}"), metastore=HMS)
        for name in ("mart.kpi", "mart.report")
    )
    run = Run("1", NOON, NOON, application=Application("app-1", "app", NOON), **run)
    columns = {"mart.report.r": ["mart.kpi.revenue"]}
    return process(columns, inputs=(source,), outputs=(target,), run=run, job="report.py")


def all_events(processes, **settings):
    given = Settings({f"openlineage.{name}": value for name, value in settings.items()})
    return [event for each in processes for event in events(each, given, NOON)]


def shown_by_marquez(made):
    marquez = Marquez()
    assert {marquez.take(event) for event in made} == {201}
    return {tuple(".".join(end[1:]) for end in edge) for edge in marquez.column_edges}


def test_marquez_shows_the_columns_of_parsed_sql():
    assert shown_by_marquez(all_events(parsed())) == EDGES
    assert shown_by_marquez(all_events(parsed(), declared_runs=False)) == set()
    assert shown_by_marquez(all_events(parsed(), partial_schemas=False)) == set()


@pytest.mark.parametrize("metastore", [HMS, "arn:aws:glue:eu-west-1:123456789012"])
def test_a_table_and_its_folder_are_one_dataset_in_marquez_in_any_order(metastore):
    for order in itertools.permutations([*parsed()[1:], ran()]):
        marquez = Marquez()
        for event in all_events(order, metastore=metastore):
            marquez.take(event)
        assert len(set(marquez.aliases.values())) == 4
        edge = (("s3://lake", "mart.kpi", "revenue"), ("s3://lake", "mart.report", "r"))
        assert edge in marquez.column_edges


def test_a_table_that_is_laid_over_a_known_folder_is_that_dataset_in_marquez():
    write = process({"s3://lake/mart.kpi#revenue": ["db.a.x"]}, run=Run("0", NOON, NOON))
    create = process({}, operation="CREATE_TABLE", outputs=ran().inputs, run=Run("2", NOON, NOON))
    marquez = Marquez()
    for event in all_events([write, create, ran()]):
        marquez.take(event)
    assert marquez.aliases[HMS, "mart.kpi"] == ("s3://lake", "mart.kpi")


def test_datahub_shows_the_columns_and_keeps_its_own_schemas(http_server):
    datahub = DataHub()
    orders = "urn:li:dataset:(urn:li:dataPlatform:hive,sales.orders,PROD)"
    whole = datahub.schemas[orders] = [("id", "int"), ("day", "date"), ("amount", "int")]
    http_server.respond = lambda request: (datahub.take(request.json()), {}, "")
    sink = open_sink(f"openlineage+{http_server.url}{DataHub.PATH}", Settings())
    sink.send([*parsed(), ran(), ran(parent=ParentRun("air", "dag.task", "7"))], 120)
    sink.close()
    shown = {
        tuple(urn.partition("hive,")[2].replace(",PROD),", ".")[:-1] for urn in edge)
        for *_, columns in datahub.jobs.values()
        for edge in columns
    }
    assert shown == {*EDGES, ("mart.kpi.revenue", "mart.report.r")}
    assert datahub.schemas[orders] == whole


def test_the_stand_in_for_datahub_refuses_what_datahub_does():
    def status(spoil):
        (_, event) = all_events([ran()])
        spoil(event)
        return DataHub().take(event)

    spoilers = [
        lambda event: None,
        lambda event: event.pop("run"),
        lambda event: event["run"]["facets"].pop("processing_engine"),
        lambda event: event["run"]["facets"]["parent"].update(_producer=event["producer"]),
        lambda event: event["inputs"][0]["facets"]["schema"]["fields"][0].pop("type"),
    ]
    assert list(map(status, spoilers)) == [200, 500, 500, 500, 500]
