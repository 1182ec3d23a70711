"""A way through layers of views is drawn once, from view to view."""

import itertools
import json
import random

import pytest
from click.testing import CliRunner

from spark_lineage import parse_sql
from spark_lineage.cli.main import cli
from spark_lineage.store import Store
from spark_lineage.store.address import IN_MEMORY
from spark_lineage.store.reading import nodes
from spark_lineage.store.reading.impact import impact
from spark_lineage.store.reading.lineage import lineage
from spark_lineage.store.reading.neighbours import DIRECTIONS
from spark_lineage.store.reading.shortcuts import without_shortcuts
from spark_lineage.web.export import page_of
from tests.check.test_layered_views import warehouse
from tests.web.viewing import viewing

SQL = """
    CREATE VIEW v.one AS SELECT x FROM raw.a WHERE k > 0;
    CREATE VIEW v.two AS SELECT x FROM v.one;
    CREATE TABLE mart.far AS SELECT x FROM v.two;
    CREATE TABLE mart.both AS SELECT x FROM v.two UNION ALL SELECT x FROM raw.a;
    SELECT x FROM v.two"""
RING = """
    CREATE VIEW v.one AS SELECT x FROM raw.a; CREATE VIEW v.two AS SELECT x FROM v.one;
    ALTER VIEW v.one AS SELECT x FROM v.two"""


@pytest.fixture
def store():
    with Store(IN_MEMORY) as opened:
        yield opened


def reads(store):
    """Each dataset that a job is drawn to read, with what that job writes."""
    with store.view() as view:
        graph = nodes.everything(view, shortcuts=False)
    names = {node["id"]: node["name"] for node in graph["nodes"]}
    written = {e["source"]: names[e["target"]] for e in graph["edges"] if e["kind"] == "write"}
    inputs = (edge for edge in graph["edges"] if edge["kind"] != "write")
    return {(names[edge["source"]], written.get(edge["target"])) for edge in inputs}


def test_a_job_is_drawn_to_read_what_it_names(store):
    store.add(parse_sql(SQL))
    assert reads(store) == {
        *(("raw.a", "v.one"), ("v.one", "v.two"), ("v.two", "mart.far"), ("v.two", None)),
        *(("v.two", "mart.both"), ("raw.a", "mart.both")),
    }


def test_a_table_behind_a_view_that_the_store_lacks_stays(store):
    store.add(parse_sql(SQL)[2:3])
    assert {"raw.a", "v.two"} <= {source for source, _ in reads(store)}


def test_a_ring_of_views_keeps_its_table(store):
    store.add(parse_sql(RING))
    assert ("raw.a", "v.one") in reads(store)


def test_the_tree_on_a_terminal(tmp_path):
    with Store(tmp_path / "lineage.db") as store:
        store.add(parse_sql(SQL))

    def names(line):
        printed = CliRunner().invoke(cli, ["upstream", *line.split(), "--store", store.url]).stdout
        return [row.strip("├└│─ ").split()[0] for row in printed.splitlines()]

    chain = ["mart.far.x", "v.two.x", "v.one.x", "raw.a.x"]
    assert names("mart.far.x --direct") == chain
    assert names("mart.far.x") == [*chain, "raw.a.k"]
    assert names("mart.far")[::2] == [name.removesuffix(".x") for name in chain]
    assert names("mart.far.x --all").count("raw.a.x") == 3
    assert "raw.a" in names("mart.far --depth 1")


def test_an_impact_path_names_the_view_that_a_job_reads(store):
    store.add(parse_sql(SQL))
    with store.view() as view:
        values, rows = (impact(view, f"raw.a.{name}", match="mart.far") for name in "xk")
    assert [entry["path"] for entry in (*values["affected"], *values["jobs"])] == [
        ["raw.a.x", "v.two.x", "mart.far.x"],
        ["raw.a.x", "v.two.x"],
    ]
    assert [entry["path"] for entry in rows["affected"]] == [["raw.a.k", "v.two", "mart.far.x"]]


def traces(store, seed):
    store.add(parse_sql(";".join(warehouse(random.Random(seed), 4))))
    with store.view() as view:
        names = ("l0.t0.a", "l0.t1.b", "l2.t0.a", "mart.t5.a", "mart.t5.b")
        return [
            (side, lineage(view, name, [side]))
            for name, side in itertools.product(names, DIRECTIONS)
        ]


def reached(root, edges, side):
    near, far = ("source", "target") if side == "downstream" else ("target", "source")
    found = [root]
    for column in found:
        found += {edge[far] for edge in edges if edge[near] == column}.difference(found)
    return set(found)


@pytest.mark.parametrize("seed", range(2))
def test_no_column_is_cut_off_or_loses_its_value(store, seed):
    left_out = 0
    for side, trace in traces(store, seed):
        both = trace["edges"], without_shortcuts(trace["edges"])
        left_out += len(both[0]) - len(both[1])
        for kinds in (["DIRECT"], ["DIRECT", "INDIRECT"]):
            whole, drawn = ([edge for edge in some if edge["type"] in kinds] for some in both)
            assert reached(trace["root"], drawn, side) == reached(trace["root"], whole, side)
    assert left_out > 100


@pytest.mark.slow
def test_the_page_leaves_out_what_the_terminal_does(chromium, store, tmp_path):
    given = [trace["edges"] for _, trace in traces(store, 2)]
    file = tmp_path / "lineage.html"
    file.write_text(page_of([]), "utf-8")
    script = """async (text) =>
      JSON.stringify(JSON.parse(text).map((await import("viewer/views.js")).withoutShortcuts))"""
    with viewing(chromium, file.as_uri()) as viewer:
        found = viewer.open().page.evaluate(script, json.dumps(given))
    assert json.loads(found) == [without_shortcuts(edges) for edges in given]
