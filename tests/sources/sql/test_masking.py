import json

import pytest

from tests.sources.sql.case_files import run

PLANTED = [
    "SELECT concat(c, 'CANARY'), \"CANARY\", r'CANARY', X'CA4A12' FROM t WHERE a = 424242",
    "SELECT a /* CANARY */ FROM t -- CANARY\nWHERE c IN ('CANARY', 'x') /* CANARY */",
    "-- CANARY\nSELECT /*+ CANARY */ a FROM t",
    "SELECT * FROM (SELECT 'CANARY', 424242, CASE WHEN a = 424242 THEN 'CANARY' END FROM t)",
    "CREATE TEMP VIEW v AS SELECT concat(c, 'CANARY') FROM t;\nSELECT * FROM v",
    "FROM t |> EXTEND concat(c, 'CANARY')",
    "SELECT a FROM t WHERE a = 424242L OR b = 4.24242e5 OR c = DATE 'CANARY'",
    "INSERT INTO parted PARTITION (day = 'CANARY', hour = 424242) SELECT a, b FROM t",
    "INSERT INTO two VALUES ('CANARY', 424242)",
    "SELECT * FROM t UNPIVOT (v FOR k IN (a AS 'CANARY', b 'x CANARY'))",
    "UPDATE t SET c = 'CANARY' WHERE a = 424242",
    "SELECT TRANSFORM(a) USING 'run --key CANARY' AS k FROM t",
    "CREATE TABLE o (k INT DEFAULT 424242) USING jdbc OPTIONS (url "
    "'jdbc:mysql://me:CANARY@db/shop?password=CANARY', dbtable 'users', password 'CANARY')",
    "CREATE TABLE o USING jdbc OPTIONS (url 'jdbc:mysql://db/shop', "
    "dbtable \"(SELECT k, 'CANARY' FROM users WHERE v = 'CANARY') u\")",
    "CREATE TABLE o (k INT) LOCATION 's3a://key:CANARY@lake/o'",
    "SELECT * FROM parquet.`s3a://key:CANARY@lake/o`",
    "EXECUTE IMMEDIATE 'SELECT \"CANARY\" FROM t WHERE c = ?' USING 'CANARY'",
    "SELECT a FROM t WHERE c = 'CANARY' 'CANARY' AND AND",
    "SELECT a FROM t WHERE c = 'CANARY",
    "SELECT a FROM t WHERE c = 'x AND b = 'CANARY'",
    "SELECT a FROM t WHERE c = 'it's CANARY's'",
    "SELECT a FROM t WHERE c = 'x\nAND b = 'CANARY'",
    "SELECT a FROM t WHERE c = 'x AND b = '-CANARY' AND d = 1",
    "SELECT a FROM t /* CANARY",
    "SELECT a, FROM t -- CANARY",
    "SELECT 'CANARY' (",
    "SELECT a FROM t WHERE c = \u2018CANARY\u2019",
    "SELECT a FROM t WHERE c = \u201cour CANARY\u201d",
    "CREATE TABLE o (k INT) USING jdbc OPTIONS (dbtable 'users', password CANARY)",
    "beeline -n me -p CANARY",
    "PASSWORD=CANARY",
]


@pytest.mark.parametrize("sql", PLANTED)
def test_no_literal_leaves(sql):
    shown = json.dumps([process.to_dict() for process in run(sql)]).upper()
    assert '"OPERATION"' in shown
    assert [secret for secret in ("CANARY", "24242", "CA4A12") if secret in shown] == []


def test_names_sizes_and_places_stay():
    [process] = run(
        "SELECT m['key'], named_struct('k', 1), CAST(id AS DECIMAL(9, 2)) -- why\n"
        "  FROM nest WHERE id > 5 AND s.f = 'x' ORDER BY 1 DESC LIMIT 10"
    )
    assert process.sql == (
        "SELECT m['key'], named_struct('k', ?), CAST(id AS DECIMAL(9, 2))\n"
        "  FROM nest WHERE id > ? AND s.f = ? ORDER BY 1 DESC LIMIT 10"
    )


def test_an_expression_is_one_line_without_its_alias():
    [process] = run("SELECT a,\n  CASE WHEN b > 1 -- why\n    THEN 'x' END AS k, b + 1 n FROM t")
    assert [c.expression for c in process.columns] == ["a", "CASE WHEN b > ? THEN ? END", "b + ?"]


def test_literals_stay_on_request_but_credentials_do_not():
    select, create = run(
        "SELECT a + 1 AS k FROM t WHERE c = 'x';\n"
        "CREATE TABLE o (k INT) TBLPROPERTIES ('owner' = 'me', 'jdbc.password' = 'CANARY')",
        literals=True,
    )
    assert (select.sql, select.columns[0].expression) == (
        "SELECT a + 1 AS k FROM t WHERE c = 'x'",
        "a + 1",
    )
    assert create.sql.endswith("('owner' = 'me', 'jdbc.password' = ?)")


def test_copy_into_shows_no_credential_even_where_literals_stay():
    access = "WITH (CREDENTIAL (AWS_ACCESS_KEY = 'hunter1', AWS_SECRET_KEY = 'hunter2'))"
    options = "FILEFORMAT = CSV FORMAT_OPTIONS ('fs.token' = 'hunter3', 'sep' = '|')"
    for files in (f"'s3://b/in' {access}", f"(SELECT a FROM 's3://b/in' {access})"):
        [process] = run(f"COPY INTO t FROM {files} {options}", literals=True)
        assert [dataset.name for dataset in process.inputs] == ["s3://b/in"]
        assert "hunter" not in str(process.to_dict())
        assert "'|'" in process.sql
