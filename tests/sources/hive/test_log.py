"""`parse --hive-log`, on what a real Hive logs."""

import gzip
import json
import subprocess

import pytest

from spark_lineage import parse_sql
from tests.sources.hive.statements import SCHEMA, statement
from tests.sources.repository.helpers import edges, parse, reasons
from tests.support.hive import RefusedError

pytestmark = pytest.mark.slow


def read(record):
    ran = parse("--hive-log", "-", stdin=json.dumps(record))
    assert (ran.status, ran.stderr) == (0, "")
    assert "hunter2" not in ran.stdout
    return ran.processes


def described(sources):
    return [f"{s.column} {'possibly' if s.opaque else s.dependency.value}" for s in sources]


def test_a_session_of_hiveserver2_in_its_log(made, tmp_path):
    script = tmp_path / "load.hql"
    script.write_text(
        "USE made;\n"
        "CREATE TABLE totals AS SELECT grower, sum(area) AS total\n"
        "  FROM plots WHERE grower != 'hunter2' GROUP BY grower;\n"
        """SELECT '{"version":"1.0","user":"hunter2"}' AS a,\n"""
        """  'hooks.LineageLogger: {' AS b FROM totals;\n"""
    )
    before = made.log.stat().st_size
    command = [made.bin / "beeline", "-u", made.url, "-f", script]
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    log = made.log.read_bytes()[before:]
    assert log.count(b"\n") > 20
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/hive.log.2026-01-01.gz").write_bytes(gzip.compress(log))
    (tmp_path / "logs/hive.log").write_bytes(log[: log.index(b'"vertices"')])
    ran = parse("--hive-log", tmp_path / "logs")
    cut, write, query = ran.processes
    assert (ran.status, reasons([cut]), query.operation) == (1, ["syntax_error"], "SELECT")
    assert (write.operation, write.evidence) == ("CREATE_TABLE_AS_SELECT", "observed")
    assert write.run.ended > write.run.started
    assert [described(column.sources) for column in write.columns] == [
        ["made.plots.grower IDENTITY"],
        ["made.plots.area AGGREGATION"],
    ]
    assert described(write.influences) == ["made.plots.grower FILTER"]
    assert (write.outputs[0].name, write.outputs[0].schema, write.gaps) == ("made.totals", (), ())
    assert "hunter2" not in ran.stdout + ran.stderr


def test_each_target_of_a_statement_is_a_process(made):
    flat, daily = read(
        made.compile(
            "FROM made.plots INSERT INTO made.flat SELECT k, 'hunter2', k WHERE area > 1 "
            "INSERT OVERWRITE TABLE made.daily PARTITION (dt) SELECT max(k), grower, grower "
            "GROUP BY grower"
        )
    )
    assert (flat.operation, daily.operation) == ("INSERT", "INSERT_OVERWRITE")
    assert edges([flat]) == {
        "made.flat.a": ["made.plots.k"],
        "made.flat.b": [],
        "made.flat.c": ["made.plots.k"],
    }
    assert [described(column.sources) for column in daily.columns] == [
        ["made.plots.k AGGREGATION"],
        *[["made.plots.grower IDENTITY"]] * 2,
    ]
    assert (described(flat.influences), daily.influences) == (["made.plots.area FILTER"], ())
    assert reasons([flat, daily]) == []


def test_a_directory_a_view_and_a_count(made):
    [process] = read(
        made.compile(
            "INSERT OVERWRITE DIRECTORY '/data/out' SELECT sum(h.twice) n, count(*) c, "
            "input__file__name AS f FROM made.heavy h, made.plots GROUP BY input__file__name"
        )
    )
    assert [d.kind for d in process.outputs] == ["path"]
    assert [d.name for d in process.inputs] == ["made.crates", "made.heavy", "made.plots"]
    assert [described(c.sources) for c in process.columns] == [
        ["made.crates.kg AGGREGATION"],
        [],
        [],
    ]
    assert process.gaps == ()


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO made.daily SELECT * FROM made.plots",
        "INSERT OVERWRITE TABLE made.plots SELECT area, k + 1, grower FROM made.plots WHERE k > 1",
        "SELECT * FROM made.plots UNION ALL SELECT price, kg, buyer FROM made.sales",
        "SELECT * FROM made.heavy",
    ],
)
def test_columns_that_go_by_position_need_no_gap(made, sql):
    observed = read(made.compile(sql))
    assert edges(observed) == edges(parse_sql(sql, dialect="hive", schema=";".join(SCHEMA)))
    assert reasons(observed) == []
    assert not any(source.opaque for column in observed[0].columns for source in column.sources)


def test_a_source_that_only_hive_names_is_a_possible_one(made):
    [process] = read(made.compile("SELECT lag(area) OVER (ORDER BY k) AS a FROM made.plots"))
    assert described(process.columns[0].sources) == [
        "made.plots.area TRANSFORMATION",
        "made.plots.grower possibly",
        "made.plots.k WINDOW",
    ]


@pytest.mark.parametrize(
    ("sql", "cause", "columns"),
    [
        ("SELECT k, area FROM made.plots WHERE k = 5", "sources that Hive does not log", ("k",)),
        ("SELECT p.k, t.n FROM made.plots p, brief t", "no column of default.brief", ("n",)),
        ("SELECT area FROM made.plots, made.sales", "no column of made.sales", ()),
        (
            "INSERT INTO brief SELECT TRANSFORM (k) USING 'cat' AS (n int) FROM made.plots",
            "no edges",
            (),
        ),
        (
            "FROM made.plots INSERT INTO made.flat SELECT k, grower, k "
            "INSERT OVERWRITE DIRECTORY '/data/out' SELECT area, grower, area",
            "a directory's edges",
            (),
        ),
    ],
)
def test_what_hive_leaves_out_is_a_gap(made, sql, cause, columns):
    made.run("CREATE TEMPORARY TABLE IF NOT EXISTS brief (n int)")
    for process in read(made.compile(sql)):
        [gap] = process.gaps
        assert (cause in gap.message, gap.columns) == (True, columns)
        assert "made.plots" in [table.name for table in process.inputs]
        assert tuple(c.path[0] for c in process.columns if c.incomplete) == columns


def test_generated_statements_keep_their_targets_and_hives_edges(made):
    for sql in map(statement, range(25)):
        try:
            record = made.compile(sql)
        except RefusedError:
            continue
        observed = read(record)
        declared = parse_sql(sql, dialect="hive", schema=";".join(SCHEMA))
        assert [(p.operation, p.outputs) for p in observed] == [
            (p.operation, p.outputs) for p in declared
        ]
        projected = {
            s for e in record["edges"] if e["edgeType"] == "PROJECTION" for s in e["sources"]
        }
        names = {v["vertexId"] for v in record["vertices"] if v["id"] in projected}
        assert {str(s.column) for p in observed for c in p.columns for s in c.sources} == {
            name for name in names if name.count(".") == 2 and name.islower()
        }
