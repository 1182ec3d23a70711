"""Installs the project together with each tool that pins another sqlglot, and uses both."""

import json
import shutil

import pytest

from tests.formats.test_released import RELEASED, holds, records
from tests.support.beside import run

pytestmark = pytest.mark.beside

#: The sqlglot that each holds the environment to, and a use of its own SQL parser.
TOOLS = {
    "DataHub": (
        "30.12.0",
        "from datahub.sql_parsing.sqlglot_utils import generalize_query as read\n"
        "assert 'FROM t' in read('select a from t where b = 1', 'hive')",
    ),
    "SQLMesh": (
        "30.8.0",
        "import sqlmesh\nfrom sqlmesh.core.dialect import parse\n"
        "assert len(parse('MODEL (name a.b); SELECT @x AS a')) == 2",
    ),
    "OpenMetadata": (
        "29.0.1",
        "from metadata.ingestion.lineage.parser import LineageParser\n"
        "assert LineageParser('INSERT INTO a SELECT x FROM b').source_tables",
    ),
}
# In the tool's own process, as in Airflow: each of them patches sqlglot.
OURS = """
import json, pathlib, sqlglot, spark_lineage
found = spark_lineage.parse_sql(pathlib.Path('sql/orders.sql').read_text())
print(json.dumps([sqlglot.__version__, [process.to_dict() for process in found]]))
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    shutil.copytree(RELEASED / "sql", tmp_path / "project/sql")
    monkeypatch.chdir(tmp_path / "project")


def lineage(record):
    columns = [(each["column"], each["sources"], each["digest"]) for each in record["columns"]]
    return record["outputs"], columns, record["influences"]


@pytest.mark.parametrize("tool", TOOLS)
def test_both_work(tool, beside):
    sqlglot, use = TOOLS[tool]
    python = beside(tool)
    expected = records(RELEASED / "declared.jsonl")
    printed = run(python.with_name("spark-lineage"), "parse", "sql", "--format", "json")
    assert holds(list(map(json.loads, printed.splitlines())), expected)
    version, found = json.loads(run(python, "-c", use + OURS).splitlines()[-1])
    assert version == sqlglot
    assert list(map(lineage, found)) == list(map(lineage, expected))
