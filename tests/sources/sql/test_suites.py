"""The benchmark of the engines' suites takes each suite's own word for what is valid."""

import runpy
from pathlib import Path

BENCHMARK = Path(__file__).parents[3] / "benchmarks" / "suites.py"
GOLDEN = "-- !query\n{}\n-- !query schema\nstruct<>\n-- !query output\n{}\n\n"
FILES = {
    "sql-tests/results/a.sql.out": GOLDEN.format("SELEC 1", "a.b.ParseException")
    + GOLDEN.format("SELECT 1", "1"),
    "queries/clientpositive/a.q": "EXPLAIN CBO SELECT 1 +;\nSET a=1;\nCRYPTO CREATE_KEY k;",
    "queries/clientpositive/b.q": "--! qt:disabled:slow\nSELEC 1;",
    "queries/clientnegative/c.q": "SELEC 1;",
    "functional-query/queries/a.test": "====\n---- QUERY\nSELEC 1\n---- CATCH\nx\n====\n"
    "---- QUERY\n# it's fine\nSELECT 1; SELECT 2\n---- RESULTS\n1\n====",
    "fixtures/dialects/databricks/a.sql": "-- Databricks notebook source\n%python\nprint(1)\n"
    "-- COMMAND ----------\nSELECT 1",
}


def test_it_counts_only_valid_statements(tmp_path, monkeypatch, capsys):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    options = [f"--{suite}={tmp_path}" for suite in ("spark", "hive", "impala", "sqlfluff")]
    monkeypatch.setattr("sys.argv", ["suites.py", *options])
    runpy.run_path(str(BENCHMARK), run_name="__main__")
    assert [line for line in capsys.readouterr().out.splitlines() if line[0] != " "] == [
        "Spark: 1 valid, 1 with a process, 0 refused (0.000%)",
        "Hive: 2 valid, 0 with a process, 1 refused (50.000%)",
        "Impala: 2 valid, 2 with a process, 0 refused (0.000%)",
        "SQLFluff databricks: 1 valid, 1 with a process, 0 refused (0.000%)",
    ]
