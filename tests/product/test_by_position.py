"""A write to a table whose columns are not known, as each consumer sees it."""

import json

import pytest

from spark_lineage import parse_sql
from spark_lineage.graph import Graph, Tag, propagate, tags_of
from spark_lineage.graph.patterns import ColumnPattern
from spark_lineage.model import Origin
from spark_lineage.settings import Settings
from spark_lineage.sinks.atlas import messages
from spark_lineage.sinks.openlineage import events
from spark_lineage.sinks.openmetadata.columns import new_columns
from spark_lineage.sinks.openmetadata.edges import EdgeEnd, details
from spark_lineage.sinks.terminal import describe
from spark_lineage.sources.sql.catalog import Conflict
from spark_lineage.sources.sql.session import Session
from tests.support.builders import column
from tests.support.process_schema import assert_valid

WRITE = """INSERT INTO mart.people PARTITION (day)
SELECT u.email, either, u.day FROM raw.users u JOIN raw.visits v ON u.id = v.id"""
READ = "CREATE TABLE mart.report AS SELECT contact FROM mart.people"
PII = Tag("pii", (ColumnPattern("raw.users.email"),), masks=frozenset({"sha2"}))


@pytest.fixture
def write():
    [process] = parse_sql(WRITE, dialect="hive")
    return process


def test_json_has_positions_and_no_invented_name(write):
    assert_valid(write)
    record = write.to_dict()
    placed = [(c["column"], c.get("position")) for c in record["columns"]]
    assert placed == [(None, 0), (None, 1), ("day", None)]
    ambiguous, unknown = record["gaps"]
    assert (ambiguous["positions"], unknown["subject"]) == ([1], "mart.people")
    assert "#" not in json.dumps(record)


def test_a_real_column_may_be_called_like_a_position():
    for sql in (
        "CREATE TABLE t AS SELECT 1 AS `#0`",
        "INSERT INTO t (`#0`) SELECT a FROM s",
    ):
        [process] = parse_sql(sql)
        assert process.to_dict()["columns"][0]["column"] == "#0"


def test_positions_end_at_a_variable_that_may_hold_several_values():
    [process] = parse_sql("INSERT INTO t SELECT a, ${more}, b FROM s")
    assert [written.position for written in process.columns] == [0]


def test_conflicting_definitions_cost_only_the_names():
    conflict = Conflict((Origin("a.sql", 1), Origin("b.sql", 1)))
    session = Session(lookup=lambda table: conflict if table.name == "mart.t" else None)
    [process] = session.run("INSERT INTO mart.t SELECT a FROM raw.s")
    assert [(c.by_position, c.sources[0].column) for c in process.columns] == [
        (True, column("raw.s.a"))
    ]
    assert [(gap.reason, gap.subject) for gap in process.gaps] == [("conflicting_schema", "mart.t")]


def test_text_calls_a_column_by_its_position(write):
    assert " <- raw.users.email" in describe(write).partition("#0")[2].splitlines()[0]


def test_catalogs_get_the_named_columns_only(write):
    settings = Settings({})
    for sent in (messages(write, settings), events(write, settings, datazone=True)):
        assert "day" in json.dumps(sent)
        assert "#0" not in json.dumps(sent)
        assert "#1" not in json.dumps(sent)
    _, event = events(write, settings)
    assert list(event["outputs"][0]["facets"]["columnLineage"]["fields"]) == ["day"]
    assert [c["name"] for c in new_columns(write.outputs[0], write)] == ["day"]
    ends = (EdgeEnd(dataset, "table", {}) for dataset in (write.inputs[0], write.outputs[0]))
    assert details(write, *ends)[1] == [column("mart.people.day")]


@pytest.mark.parametrize(
    ("query", "reaches"),
    [
        ("SELECT id, email FROM raw.users", True),
        ("SELECT id, * FROM raw.users", True),
        ("SELECT v.id, v.*, u.email FROM raw.visits v JOIN raw.users u ON u.id = v.id", True),
        ("SELECT p.id, p.*, u.email FROM mart.people p JOIN raw.users u ON u.id = p.id", True),
        ("SELECT email FROM raw.users u JOIN raw.visits v ON u.id = v.id", True),
        ("SELECT v.id, v.*, u.email FROM ${db}.visits v JOIN raw.users u ON u.id = v.id", True),
        ("SELECT id, ${more} FROM raw.users", True),
        ("SELECT id FROM raw.users", False),
        ("SELECT sha2(email, 256) FROM raw.users", False),
    ],
)
def test_a_tag_possibly_reaches_the_real_columns_and_their_readers(query, reaches):
    graph = Graph.of(parse_sql(f"INSERT INTO mart.people {query}; {READ}"))
    reader = column("mart.report.contact")
    hop = propagate(graph, PII, [column("raw.users.email")]).get(reader)
    assert (hop is not None and hop.possible) if reaches else hop is None
    for name in (reader, column("mart.people.contact")):
        assert list(tags_of(graph, name, [PII], lambda _: ())) == ["pii"] * reaches
