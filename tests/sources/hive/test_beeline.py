"""`schema --beeline`, with Hive's own Beeline and HiveServer2."""

import os

import pytest

from spark_lineage import parse_sql
from tests.sources.repository.helpers import edges, reasons, run

pytestmark = pytest.mark.slow

CATALOG = (
    "CREATE DATABASE odd",
    "CREATE TABLE odd.notes (id int COMMENT 'it\\'s; <pii> & größe', at struct<`a b`:double>) "
    "PARTITIONED BY (dt string) CLUSTERED BY (id) INTO 2 BUCKETS SKEWED BY (id) ON (1, 2) "
    "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\073' TBLPROPERTIES ('api.key' = 'hunter2')",
    "CREATE TABLE odd.keyed (id int, word string DEFAULT 'hunter2', PRIMARY KEY (id) DISABLE)",
    "CREATE TABLE odd.scans STORED AS AVRO TBLPROPERTIES ('avro.schema.literal' = "
    """'{"type": "record", "name": "scan", "fields": [{"name": "Code", "type": "string"}]}')""",
    "CREATE TABLE odd.`a; DROP TABLE gone; b` (id int)",
    "CREATE TABLE gone (id int)",
    "CREATE VIEW odd.named (n, mark) AS SELECT id + 1, '</result>;' FROM odd.notes -- the end",
    "CREATE VIEW odd.parted PARTITIONED ON (dt) AS SELECT at.`a b` AS lat, dt FROM odd.notes",
)


def test_a_dump_describes_the_catalog(hive, monkeypatch):
    for statement in CATALOG:
        hive.run(statement)
    monkeypatch.setenv("PATH", str(hive.bin), prepend=os.pathsep)
    ran = run("schema", "--beeline", hive.url, "--database", "odd")
    assert (ran.status, ran.complaints) == (
        1,
        ["error: odd.a; drop table gone; b: beeline cannot be given a name that holds a semicolon"],
    )
    assert hive.compile("SELECT id FROM gone")["edges"]
    assert "hunter2" not in ran.stdout
    assert reasons(parse_sql(ran.stdout, dialect="hive")) == []
    query = "SELECT * FROM odd.keyed, odd.scans, odd.named, odd.parted"
    processes = parse_sql(query, dialect="hive", schema=ran.stdout)
    assert edges(processes) == {
        "id": ["odd.keyed.id"],
        "word": ["odd.keyed.word"],
        "code": ["odd.scans.code"],
        "n": ["odd.notes.id"],
        "mark": [],
        "lat": ["odd.notes.at.a b"],
        "dt": ["odd.notes.dt"],
    }
    [notes] = [table for table in processes[0].inputs if table.name == "odd.notes"]
    assert notes.schema[0].comment == "it's; <pii> & größe"
