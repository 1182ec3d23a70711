"""How `parse --hive-log` finds records. test_log.py has what they mean."""

import gzip
import json

import pytest

from tests.sources.repository.helpers import edges, parse, reasons

#: As Hive 4.0.1 logged it.
RECORD = (
    '{"version":"1.0","user":"root","timestamp":1798689963,"duration":2306,"jobIds":["job_loc'
    'al1905650650_0004"],"engine":"mr","database":"made","hash":"e1cdb9e603d3f1cb7c8a6185f9b5'
    'd964","queryText":"CREATE TABLE totals AS SELECT grower, sum(area) AS total\\n  FROM plot'
    's WHERE grower != \'hunter2\' GROUP BY grower","edges":[{"sources":[2],"targets":[0],"edge'
    'Type":"PROJECTION"},{"sources":[3],"targets":[1],"expression":"sum(made.plots.area)","ed'
    'geType":"PROJECTION"},{"sources":[2],"targets":[0,1],"expression":"(plots.grower <> \'hun'
    'ter2\')","edgeType":"PREDICATE"}],"vertices":[{"id":0,"vertexType":"COLUMN","vertexId":"m'
    'ade.totals.grower"},{"id":1,"vertexType":"COLUMN","vertexId":"made.totals.total"},{"id":'
    '2,"vertexType":"COLUMN","vertexId":"made.plots.grower"},{"id":3,"vertexType":"COLUMN","v'
    'ertexId":"made.plots.area"}]}'
)
PREFIX = (
    "2026-01-01T04:06:05,609  INFO [HiveServer2-Background-Pool: Thread-5] hooks.LineageLogger: "
)
EDGES = {"made.totals.grower": ["made.plots.grower"], "made.totals.total": ["made.plots.area"]}


def read(text):
    ran = parse("--hive-log", "-", stdin=text)
    assert "hunter2" not in ran.stdout + ran.stderr
    return ran


@pytest.mark.parametrize(
    "line",
    [
        PREFIX + RECORD,
        f"2026-01-01 04:06:05 INFO  hooks.LineageLogger (LineageLogger.java:run(193)) - {RECORD}\r",
        f"\x1b[32m{PREFIX}{RECORD} [queryId=q1]\x1b[0m",
        RECORD,
        json.dumps({"level": "INFO", "message": RECORD, "thread": "main"}),
    ],
    ids=["Hive's", "with the method", "with a suffix", "bare", "JSON"],
)
def test_layouts(line):
    others = [
        "INFO ql.Driver: Compiling command(queryId=q1): INSERT INTO audit",
        f"  VALUES ('{RECORD}')",
        "INFO conf: hive.exec.post.hooks=org.apache.hadoop.hive.ql.hooks.LineageLogger",
    ]
    ran = read("\n".join([*others, line, *others]))
    [process] = ran.processes
    assert (ran.status, edges([process]), process.origin.line) == (0, EDGES, 4)
    assert (process.run.ended - process.run.started, process.run.user) == (2306, "root")


@pytest.mark.parametrize("kept", [0, 5, 220])
def test_a_line_that_is_cut_off_costs_only_itself(kept):
    whole = (PREFIX + RECORD).replace("made.plots.area", "made.plots.größe")
    ran = read(f"{whole}\n{PREFIX}{RECORD[:kept]}".encode() + "ö".encode()[:1])
    assert edges(ran.processes)["made.totals.total"] == ["made.plots.größe"]
    assert ran.status == 1
    assert ran.stderr.startswith("<stdin>:2:")


def test_gzip():
    packed = gzip.compress(RECORD.encode())
    assert edges(read(packed).processes) == EDGES
    assert "a damaged or unfinished gzip file" in read(packed[:-20]).stderr


def test_a_rerun_is_another_run_of_the_same_process():
    rerun = RECORD.replace("hunter2", "x").replace('"timestamp":17', '"timestamp":18')
    first, second = read(f"{RECORD}\n{rerun}").processes
    assert (first.id == second.id, first.run.id == second.run.id) == (True, False)


@pytest.mark.parametrize(
    ("text", "expected"), [("UPDATE totals SET total = 1", {}), ("SOME NEW FORM 'hunter2'", EDGES)]
)
def test_a_statement_whose_edges_cannot_be_checked_has_a_gap(text, expected):
    processes = read(json.dumps(json.loads(RECORD) | {"queryText": text})).processes
    assert [table.name for process in processes for table in process.outputs] == ["made.totals"]
    assert (edges(processes), reasons(processes)) == (expected, ["unknown_source"])


def test_a_record_of_another_form_is_an_error():
    ran = read(PREFIX + '{"version":"1.0","user":"etl"}')
    assert (ran.status, "not a lineage record" in ran.stderr) == (1, True)
    assert parse("--hive-log", "--impala-log", "-", stdin="").status == 2
