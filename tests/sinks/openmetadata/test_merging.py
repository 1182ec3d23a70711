"""Our own part of an edge goes when a job no longer has it. Other people's stays."""

import copy
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spark_lineage.model import Gap
from spark_lineage.sinks.openmetadata.merging import EdgeClaim, merged
from tests.sinks.atlas.samples import daily
from tests.sinks.openmetadata.server import ORDERS_TO_DAILY, SALES, columns
from tests.support.builders import RESOLVER, process

AMOUNT, TAX, DAY = (f"{SALES}.orders.{name}" for name in ("Amount", "tax", "day"))
USD = f"{SALES}.daily.usd"
FX_TO_DAILY = (f"{SALES}.fx", f"{SALES}.daily")


def usd_from(*sources, **details):
    return process({"sales.daily.usd": [f"sales.{source}" for source in sources]}, **details)


def test_a_mapping_and_an_edge_that_the_job_lost_go(send, catalog):
    send(daily(sql="before"), usd_from("orders.tax"))
    assert {pair: columns(edge) for pair, edge in catalog.edges.items()} == {
        ORDERS_TO_DAILY: {USD: [TAX]}
    }
    assert "sqlQuery" not in catalog.edges[ORDERS_TO_DAILY]
    send(usd_from())
    assert catalog.edges == {}


def test_the_function_follows_the_job(send, catalog):
    for expression in ("sum(amount)", "max(amount)"):
        written = usd_from("orders.amount")
        send(replace(written, columns=(written.columns[0]._replace(expression=expression),)))
        [entry] = catalog.edges[ORDERS_TO_DAILY]["columnsLineage"]
        assert entry["function"].startswith(f"{expression} /* spark-lineage {written.id}:")


def test_what_two_jobs_have_stays_until_both_have_lost_it(send, catalog):
    send(usd_from("orders.amount", "orders.tax", job="a"), usd_from("orders.amount", job="b"))
    send(usd_from("fx.rate", job="a"))
    assert columns(catalog.edges[ORDERS_TO_DAILY]) == {USD: [AMOUNT]}
    assert "pipeline" not in catalog.edges[ORDERS_TO_DAILY]
    send(usd_from("fx.rate", job="b"))
    assert set(catalog.edges) == {FX_TO_DAILY}


@pytest.mark.parametrize(
    "theirs",
    [
        None,
        {"source": "Manual", "description": "Drawn by hand"},
        {"columnsLineage": [{"toColumn": USD, "fromColumns": [AMOUNT]}]},
        {"columnsLineage": [{"toColumn": USD, "fromColumns": [DAY], "function": "f(day)"}]},
    ],
)
def test_anothers_edge_is_as_it_was_once_we_have_come_and_gone(send, catalog, theirs):
    catalog.edges[ORDERS_TO_DAILY] = copy.deepcopy(theirs)
    send(usd_from("orders.amount", "orders.tax", sql="ours"))
    assert {AMOUNT, TAX} <= set(columns(catalog.edges[ORDERS_TO_DAILY])[USD])
    send(usd_from("fx.rate"))
    expected = {"columnsLineage": []} | (theirs or {"source": "Manual"})
    assert catalog.edges[ORDERS_TO_DAILY] == expected


@pytest.mark.parametrize("key", ["description", "sqlQuery", "pipeline", "columnsLineage"])
def test_what_someone_adds_to_our_edge_stays_and_keeps_the_edge(send, catalog, key):
    catalog.add("pipelines", "airflow.nightly")
    send(usd_from("orders.amount", sql="ours"))
    edge = catalog.edges[ORDERS_TO_DAILY]
    if key == "columnsLineage":
        edge[key][0]["fromColumns"].append(DAY)
        theirs = [{"toColumn": USD, "fromColumns": [DAY]}]
    else:
        edge[key] = theirs = catalog.reference("airflow.nightly") if key == "pipeline" else "theirs"
    send(usd_from("orders.amount", sql="ours again"), usd_from("fx.rate"))
    edge = catalog.edges[ORDERS_TO_DAILY]
    assert edge[key] == theirs
    assert AMOUNT not in columns(edge).get(USD, [])


def test_a_gap_takes_back_only_what_is_known_to_be_gone(send, catalog):
    send(daily())
    later = process(
        {"sales.daily.usd": [], "sales.daily.day": ["sales.orders.tax"]},
        gaps=(Gap("unknown_schema", "no schema"),),
    )
    usd, day = later.columns
    send(replace(later, columns=(usd._replace(incomplete=True), day)))
    assert columns(catalog.edges[ORDERS_TO_DAILY]) == {USD: [AMOUNT], f"{SALES}.daily.day": [TAX]}
    assert len(catalog.edges) == 3


def test_an_edge_from_a_deleted_table_is_left_for_when_it_is_restored(send, catalog):
    send(usd_from("fx.rate"))
    catalog.entities["tables", f"{SALES}.fx"]["deleted"] = True
    send(usd_from("orders.tax"))
    assert set(catalog.edges) == {FX_TO_DAILY, ORDERS_TO_DAILY}


def test_two_of_our_names_for_one_table_do_not_undo_each_other(send, catalog):
    written = usd_from("orders.amount", "orders.tax")
    iceberg = replace(RESOLVER.table(["ice", "sales", "orders"]), spelling="sales.orders")
    [column] = written.columns
    sources = (column.sources[0], column.sources[1]._replace(column=iceberg.column("tax")))
    columns_written = (column._replace(sources=sources),)
    send(replace(written, inputs=(*written.inputs, iceberg), columns=columns_written))
    assert columns(catalog.edges[ORDERS_TO_DAILY]) == {USD: [AMOUNT, TAX]}


def test_the_first_releases_mappings_become_ours_where_the_job_still_has_them(send, catalog):
    written = usd_from("orders.amount")
    unknown = {"toColumn": f"{SALES}.daily.day", "fromColumns": [DAY]}
    catalog.edges[ORDERS_TO_DAILY] = {
        "source": "QueryLineage",
        "description": f"Recorded by spark-lineage, process {written.id}",
        "sqlQuery": "old",
        "columnsLineage": [{"toColumn": USD, "fromColumns": [AMOUNT], "function": "a"}, unknown],
    }
    send(usd_from("orders.amount", job="another"), written, usd_from("orders.tax", sql="new"))
    edge = catalog.edges[ORDERS_TO_DAILY]
    assert (columns(edge), edge["sqlQuery"]) == ({USD: [TAX], unknown["toColumn"]: [DAY]}, "new")


_PAIRS = st.sets(st.tuples(st.sampled_from("xy"), st.sampled_from("abc")))


def _entries(pairs, **more):
    sources = {to: sorted(source for target, source in pairs if target == to) for to in "xy"}
    return [
        {"toColumn": to, "fromColumns": found, **more} for to, found in sources.items() if found
    ]


@settings(max_examples=60)
@given(_PAIRS, st.booleans(), st.lists(st.tuples(st.sampled_from(["p", "q é", "r"]), _PAIRS)))
def test_an_edge_always_has_theirs_and_each_process_latest(theirs, has_function, steps):
    more = {"function": "f"} if has_function else {}
    first = edge = {"columnsLineage": _entries(theirs, **more)} if theirs else {}
    latest = {}
    for name, pairs in [*steps, *((name, set()) for name, _ in steps)]:
        latest[name] = pairs
        details = {
            "source": "s",
            "sqlQuery": name,
            "columnsLineage": _entries(pairs, function=name),
        }
        statement = EdgeClaim(name, details if pairs else {})
        edge = merged(edge, statement)
        assert merged(edge, statement) == edge
        found = [(to, source) for to, sources in columns(edge).items() for source in sources]
        assert sorted(found) == sorted(theirs.union(*latest.values()))
    assert edge == first
