"""The Java that copies plans, and `lineage_of`: masking and limits, on real Spark."""

import json
import operator
import pickle
from dataclasses import replace
from functools import reduce

import pytest

from spark_lineage import Process, lineage_of
from spark_lineage.errors import UsageError
from spark_lineage.listener.frames import snapshot_of
from spark_lineage.settings import Settings
from tests.sources.spark.catalogue import describe, processes

pytestmark = pytest.mark.spark


@pytest.fixture(scope="module")
def numbers(spark, tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("plans") / "numbers")
    spark.sql("SELECT 1 AS a, 2 AS b").write.parquet(folder)
    return spark.read.parquet(folder)


def traced(df, **settings):
    return processes([{"event": "query", "plan": snapshot_of(df, Settings(settings))}])[0]


def masked(spark, method, *arguments):
    jvm, gateway = spark._jvm, spark.sparkContext._gateway
    methods = jvm.java.lang.Class.forName("sparklineage.snapshot.Masking").getDeclaredMethods()
    found = next(m for m in methods if f".{method}(java.lang.String" in m.toString())
    found.setAccessible(True)
    values = gateway.new_array(jvm.java.lang.Object, len(arguments))
    for position, argument in enumerate(arguments):
        values[position] = argument
    return found.invoke(None, values)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            r"""a = 'it\'s' OR b = "x""y" OR `c'd` = r'\' || X'1F'""",
            "a = '?' OR b = '?' OR `c'd` = '?' || '?'",
        ),
        (
            "a > 1.5e-3 AND b IN (7, 8L, .5) AND t1.c2 = 9BD",
            "a > ? AND b IN (?, ?, ?) AND t1.c2 = ?",
        ),
        ("a -- it's\n/* one /* two */ 'x' */b", "a \n b"),
        (
            "CAST(a AS decimal(9, 2)) GROUP BY 1, 2 HAVING f(a, 3)",
            "CAST(a AS decimal(9, 2)) GROUP BY 1, 2 HAVING f(a, ?)",
        ),
        ("ORDER BY a = 5, f(b, 6)", "ORDER BY a = ?, f(b, ?)"),
        ("LOCATION 's3a://id:key@lake/x'", "LOCATION 's3a://lake/x'"),
        ("LOCATION 'https://token@host/x'", "LOCATION 'https://host/x'"),
        ("FROM csv.`s3a://id:key@lake/x`", "FROM csv.`s3a://lake/x`"),
        ("SELECT location 'secret', 1", "SELECT location '?', ?"),
        ("SELECT 'open, a FROM t WHERE b = 'secret' AND c", "SELECT '?'"),
    ],
)
def test_sql_is_masked(spark, text, expected):
    assert masked(spark, "sql", text) == expected


@pytest.mark.parametrize(
    ("url", "text", "expected"),
    [
        (
            "jdbc:postgresql:x",
            r"""SELECT "a", '\', E'\'x', $q$it's$q$""",
            """SELECT "a", '?', '?', '?'""",
        ),
        ("jdbc:mysql:x", 'SELECT `a`, "x" # y', "SELECT `a`, '?'"),
        ("jdbc:oracle:x", "SELECT q'[it's]', N'x'", "SELECT '?', '?'"),
        ("jdbc:sqlserver:x", "SELECT [it's 1], 'x' FROM #t", "SELECT [it's 1], '?' FROM #t"),
    ],
)
def test_a_jdbc_query_is_masked_by_its_databases_rules(spark, url, text, expected):
    assert masked(spark, "query", text, url) == expected


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("jdbc:postgresql://db:5432/shop?user=u&password=a@b", "jdbc:postgresql://db:5432/shop"),
        ("jdbc:mysql://u:p/w@x@db/shop", "jdbc:mysql://db/shop"),
        ("jdbc:mysql://u:p?w=x@db/shop", "jdbc:mysql://db/shop"),
        ("jdbc:mysql://(host=db,port=1,password=p)/shop", "jdbc:mysql://db:1/shop"),
        (
            "jdbc:sqlserver://db;password={a;b};databaseName=shop",
            "jdbc:sqlserver://db;databaseName=shop",
        ),
        ("jdbc:db2://db:50000/shop:password=p;", "jdbc:db2://db:50000/shop"),
        ("jdbc:teradata://db/PASSWORD=p,DATABASE=shop", "jdbc:teradata://db;databaseName=shop"),
        ("jdbc:oracle:thin:u/p@db:1521:shop", "jdbc:oracle:thin:@db:1521:shop"),
        (
            "jdbc:oracle:thin:u/p@(DESCRIPTION=(HOST=db)(PORT=1)(SID=shop))",
            "jdbc:oracle:thin:@//db:1/shop",
        ),
    ],
)
def test_a_jdbc_url_keeps_only_its_server_and_database(spark, url, expected):
    assert masked(spark, "url", url) == expected


def test_literals_stay_on_request_and_always_count_in_the_digest(numbers):
    def column(literal, **settings):
        return traced(numbers.selectExpr(f"a + {literal} AS x{literal}"), **settings).columns[0]

    assert (column(7).expression, column(7, literals=True).expression) == ("(a + ?)", "(a + 7)")
    assert column(7).digest == column(7, literals=True).digest != column(8).digest


def test_lineage_of_runs_nothing(spark, numbers, lineage):
    jobs = spark.sparkContext.statusTracker().getJobIdsForGroup()
    process = lineage_of(numbers.selectExpr("b", "raise_error(string(a)) AS x"))
    assert [(c.dataset, c.position, c.sources[0].column.name) for c in process.columns] == [
        (None, 0, "b"),
        (None, 1, "a"),
    ]
    assert (process.outputs, process.evidence) == ((), "declared")
    assert spark.sparkContext.statusTracker().getJobIdsForGroup() == jobs
    assert lineage.take() == []


def test_lineage_of_shows_a_table_and_is_a_process_all_the_same(numbers):
    shown = lineage_of(numbers.selectExpr("a + 1 AS `x\x1b[2J`").where("a > 0"))
    source = f"{shown.inputs[0]}#a"
    assert str(shown) == repr(shown)
    assert str(shown).split("\n")[2:] == [
        f"  x\\x1b[2j <- {source} (transformation)",
        f"  filter: {source}",
    ]
    plain = Process.from_dict(shown.to_dict())
    assert (shown, plain, hash(shown)) == (plain, shown, hash(plain))
    assert shown != replace(plain, job="another")
    assert pickle.loads(pickle.dumps(shown)) == shown


def test_lineage_of_refuses_what_is_no_dataframe():
    with pytest.raises(UsageError, match="needs a Spark DataFrame, not str"):
        lineage_of("SELECT 1")


def test_a_wide_plan_grows_linearly(spark, numbers):
    def size(width):
        schema = ", ".join(f"c{n} int" for n in range(width))
        process = traced(spark.read.schema(schema).parquet(numbers.inputFiles()[0]).distinct())
        assert [c.sources[0].column.path for c in process.columns] == [
            c.path for c in process.columns
        ]
        assert len(process.columns) == width
        return len(json.dumps(process.to_dict()))

    assert size(5000) < 3.5 * size(1500)


def test_an_expression_deeper_than_pythons_stack(numbers):
    total = reduce(operator.add, [numbers.a] * 150, numbers.b)
    plan = snapshot_of(numbers.select(total.alias("x")), Settings())
    tokens = plan["nodes"][-1]["projectList"][0]["e"]
    tokens[-1:-1] = tokens[-3:-1] * 5000
    (column,) = processes([{"event": "query", "plan": plan}])[0].columns
    assert [source.column.name for source in column.sources] == ["a", "b"]


def test_a_plan_over_the_size_bound_keeps_its_inputs_and_target(spark, numbers, lineage, tmp_path):
    wide = numbers.selectExpr(*[f"a + {n} AS c{n}" for n in range(200)])
    assert describe(traced(wide, snapshot_size="4k")).endswith("/numbers\n  gap too_large")

    wide.createOrReplaceTempView("wide")
    writes = spark.sql(f"INSERT OVERWRITE DIRECTORY '{tmp_path}/out' USING json TABLE wide")
    plan = snapshot_of(writes, Settings({"snapshot_size": "4k"}))
    (process,) = processes([{"event": "execution", "id": 1, "root": 1, "plan": plan}])
    assert [dataset.parts[-1] for dataset in (*process.inputs, *process.outputs)] == [
        "numbers",
        "out",
    ]
    assert ([gap.reason for gap in process.gaps], process.columns) == (["too_large"], ())
    assert len(lineage.take()[0].columns) == 200


def test_columns_keep_their_comments(spark, lineage):
    spark.sql("CREATE TABLE commented (a int COMMENT 'pii', b int) USING parquet")
    spark.sql("INSERT INTO commented SELECT * FROM commented")
    spark.sql("CREATE TABLE copied USING parquet AS SELECT a, _metadata.file_size FROM commented")
    found = lineage.take()
    datasets = [dataset for process in found for dataset in (*process.inputs, *process.outputs)]
    assert [[field.comment for field in d.schema] for d in datasets] == [["pii", None]] * 5


def test_only_a_name_that_spark_made_of_a_literal_is_masked(spark, lineage, tmp_path):
    spark.sql("CREATE TABLE weights (kg int, total string) USING parquet")
    query = """SELECT sum(kg), count(*), max(kg * 700001), max(kg * 800001), max(kg * 2),
        max(CASE total WHEN 'Europe' THEN kg END) AS `kg(Europe)`,
        'all', 'unit' AS unit, sum(kg * 1000) AS `share (per 1000)`, 'total'
        FROM weights WHERE total = 'kg'"""
    spark.sql(query).write.parquet(str(tmp_path / "sums"))
    spark.read.parquet(str(tmp_path / "sums")).select("`max((kg * 700001))`").write.json(
        str(tmp_path / "later")
    )
    spark.sql("INSERT INTO weights SELECT 1, 'total'")
    _, sums, later, insert = lineage.take()
    assert [field.name for field in sums.outputs[0].schema] == [
        *("sum(kg)", "count(1)", "max(?)", "max(?)_2", "max((kg * 2))", "kg(europe)"),
        *("?", "unit", "share (per 1000)", "total"),
    ]
    assert [c.path[0] for c in sums.columns] == [field.name for field in sums.outputs[0].schema]
    assert [source.column.name for source in later.columns[0].sources] == ["max(?)"]
    assert [column.path for column in insert.columns] == [("kg",), ("total",)]


@pytest.mark.parametrize("job", ["refresh_tokens.py", "password_resets"])
def test_a_jobs_name_is_no_secret(spark, numbers, lineage, tmp_path, job):
    spark.conf.set("spark.lineage.job", job)
    try:
        numbers.write.saveAsTable("named", format="parquet")
        spark.sql("DROP TABLE named")
        assert [process.job for process in lineage.take()] == [job, job]
    finally:
        spark.conf.set("spark.lineage.job", "tests")
