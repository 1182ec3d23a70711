"""A real Spark says what an unaliased column is named, and which CTE a name means."""

import pytest

from spark_lineage import parse_sql
from spark_lineage.sources.sql.tracing.plain_calls import BY_ARGUMENTS

pytestmark = pytest.mark.spark

COLUMNS = "a INT, b INT, c STRING, d DATE, s STRUCT<f: INT, g: STRUCT<h: INT>>, m MAP<STRING, INT>"
ITEMS = """a <> b; -a; - 1.50; ~a; NOT a > b; a IS NOT NULL; a IN (1, b); c NOT LIKE 'x%'; c || c
    ; CASE a WHEN 1 THEN b ELSE .5 END; if(a > 1, b, 0); a IS DISTINCT FROM b; d + 1; d - a
    ; a::string; (a + 1)::decimal(5); cast(s.f AS varchar(3)); try_cast(a AS string)
    ; t.s.g.h * 2; m.k + 1; s['f']; (s.g).h; struct(a, b AS x); trim('x', c); substr(c, 2)
    ; +a; +t.b; d + a + 1"""


def test_unaliased_columns_have_sparks_names(spark):
    items = ITEMS if spark.version >= "4" else ITEMS.replace("a::string; (a + 1)::decimal(5);", "")
    spark.createDataFrame([], COLUMNS).createOrReplaceTempView("unaliased")
    query = f"SELECT {items.replace(';', ',')} FROM unaliased t"
    [process] = parse_sql(
        f"CREATE TABLE o AS {query}", schema=f"CREATE TABLE unaliased ({COLUMNS})"
    )
    names = [name.lower() for name in spark.sql(query).columns]
    assert ([column.path[0] for column in process.columns], process.gaps) == (names, ())


def test_the_listed_calls_are_spelt_as_they_are_written(spark):
    if spark.version < "4":
        pytest.skip("Spark 3 lacks some of them, and refuses null for others")
    calls = [
        f"{name}({', '.join(['null'] * count)})"
        for count, names in BY_ARGUMENTS.items()
        for name in sorted(names)
    ]
    assert [name.lower() for name in spark.sql(f"SELECT {', '.join(calls)}").columns] == calls


@pytest.mark.parametrize("policy", ["LEGACY", "CORRECTED"])
@pytest.mark.parametrize(
    "rest",
    [
        ", d AS (WITH c AS {1} SELECT * FROM c) SELECT * FROM d",
        "SELECT (WITH c AS {1} SELECT max(v) FROM c) AS v",
        "SELECT * FROM (WITH c AS {1} SELECT * FROM c)",
        "SELECT x.v FROM c, LATERAL (WITH c AS {1} SELECT * FROM c) x",
        ", d AS (WITH c AS {1}, d AS (WITH c AS {2} TABLE c) TABLE d) TABLE d",
    ],
)
def test_a_name_means_the_cte_that_spark_reads(spark, policy, rest):
    spark.sql("SELECT 'a' AS a, 'b' AS b, 'e' AS e").createOrReplaceTempView("own_names")
    query = f"WITH c AS {{0}} {rest}".format(*[f"(SELECT {c} AS v FROM own_names)" for c in "abe"])
    setting = f"SET spark.sql.legacy.ctePrecedencePolicy = {policy}"
    spark.sql(setting)
    try:
        [(value,)] = spark.sql(query).collect()
    finally:
        spark.sql("RESET spark.sql.legacy.ctePrecedencePolicy")
    [process] = parse_sql(f"{setting};\n{query}")
    assert [source.column.name for source in process.columns[0].sources] == [value]


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("inline(arrays_zip(s.xs, xs)) AS (p, q)", [["s.xs"], ["xs"]]),
        ("transform(arrays_zip(xs, ys), z -> z.ys) AS c", [["ys"]]),
        ("transform(array(named_struct('p', xs, 'q', ys)), z -> z.p) AS c", [["xs"]]),
    ],
)
def test_the_text_and_the_plan_keep_built_fields_apart(spark, lineage, items, expected):
    table = "zipped (s STRUCT<xs: ARRAY<INT>>, xs ARRAY<INT>, ys ARRAY<INT>) USING parquet"
    spark.sql(f"CREATE TABLE IF NOT EXISTS {table}")
    query = f"CREATE TABLE unzipped USING parquet AS SELECT {items} FROM zipped"
    spark.sql(query)
    observed = [p for p in lineage.take() if p.columns][-1]
    spark.sql("DROP TABLE unzipped")
    for process in (observed, *parse_sql(query, schema=f"CREATE TABLE {table}")):
        direct = [[s for s in c.sources if s.dependency.direct] for c in process.columns]
        assert [[".".join(s.column.path) for s in each] for each in direct] == expected
