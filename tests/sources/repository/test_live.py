import os
import subprocess
import sys
from pathlib import Path

import pytest

from spark_lineage import parse_sql
from spark_lineage.sources.repository.schema.live import LiveDefinition, statements
from tests.sources.repository.helpers import edges, parse, reasons, run
from tests.support.services import REPOSITORY, free_port, is_listening, wait_until
from tests.support.spark import running_spark


def test_a_dump_keeps_what_locates_data_and_no_secret():
    ddl = """CREATE TABLE d.t (a INT COMMENT 'see OPTIONS (x)') USING jdbc
        OPTIONS ('url' = 'jdbc:mysql://me:hunter2@db/shop?password=hunter2', 'dbtable' = 'orders',
          `password` 'hunter2)')
        LOCATION 's3a://key:hunter2@lake/t' TBLPROPERTIES ('transient_lastDdlTime' = '17')"""
    assert " ".join(statements(LiveDefinition("d", "t", ddl)).split()) == (
        "USE `d`; CREATE TABLE d.t (a INT COMMENT 'see OPTIONS (x)') USING jdbc "
        "OPTIONS ('url' = 'jdbc:mysql://db:3306/shop', 'dbtable' = 'orders') "
        "LOCATION 's3a://lake/t';"
    )


def test_a_dump_keeps_the_stores_of_hives_handlers_and_no_default():
    ddl = """CREATE TABLE t (a INT) STORED BY 'org.apache.hive.storage.jdbc.JdbcStorageHandler'
        TBLPROPERTIES ('hive.sql.jdbc.url'='jdbc:mysql://db/shop?password=hunter2',
          'hive.sql.dbcp.password'='hunter2', 'hive.sql.table'='orders')\
\nALTER TABLE `t`.`t` CHANGE COLUMN `a` `a` int CONSTRAINT  DEFAULT 'hunter2' ENABLE;"""
    dump = statements(LiveDefinition("d", "t", ddl))
    [process] = parse_sql(dump, dialect="hive")
    assert [(store.kind, store.name) for store in process.inputs] == [
        ("jdbc", "mysql://db:3306/shop.orders")
    ]
    assert "hunter2" not in dump


def test_a_password_in_the_url_is_refused():
    ran = run("schema", "--beeline", "jdbc:hive2://127.0.0.1:1/;password=hunter2")
    assert ran.status == 2
    assert "hunter2" not in ran.stderr


CATALOG = (
    "CREATE DATABASE dumped",
    "CREATE DATABASE dumped_views",
    "USE dumped",
    "CREATE TABLE orders (id int COMMENT 'it\\'s; pii', day string, at struct<lat:double>) "
    "USING parquet PARTITIONED BY (day) TBLPROPERTIES ('api.key' = 'hunter2')",
    "CREATE TABLE rates (rate decimal(9,4)) PARTITIONED BY (code string) STORED AS textfile",
    "CREATE VIEW all_rates (r, c) AS SELECT * FROM rates -- a last comment",
    "CREATE VIEW dumped_views.places AS SELECT at.lat FROM orders",
    "USE default",
)


@pytest.fixture
def catalog(spark):
    for statement in CATALOG:
        spark.sql(statement)
    yield
    spark.sql("DROP DATABASE dumped_views CASCADE")
    spark.sql("DROP DATABASE dumped CASCADE")


def assert_describes_the_catalog(dump):
    processes = parse_sql("SELECT * FROM dumped.orders JOIN dumped.all_rates", schema=dump)
    assert list(edges(processes).items()) == [
        *((name, [f"dumped.orders.{name}"]) for name in ("id", "at", "day")),
        ("r", ["dumped.rates.rate"]),
        ("c", ["dumped.rates.code"]),
    ]
    assert processes[0].inputs[0].schema[0].comment == "it's; pii"
    assert reasons(processes) == []
    assert "hunter2" not in dump


@pytest.mark.spark
def test_a_spark_catalog(catalog, tmp_path):
    file = tmp_path / "schema.sql"
    ran = run("schema", "--database", "dumped", "--database", "dumped_views", "-o", file)
    assert (ran.status, ran.complaints) == (0, [])
    assert_describes_the_catalog(file.read_text())
    places = parse_sql("SELECT * FROM dumped_views.places", schema=file.read_text())
    assert edges(places) == {"lat": ["dumped.orders.at.lat"]}
    assert run("schema", "--database", "absent").status == 2


@pytest.mark.spark
def test_the_columns_of_a_path(spark, project, tmp_path):
    spark.sql("SELECT 1 AS id, named_struct('a b', 2) AS s").write.parquet(f"{tmp_path}/Day=1/x")
    (tmp_path / "rates.csv").write_text("code;x,rate\n")
    job = "spark.read.{}.write.saveAsTable('{}')\n"
    reads = job.format(f"parquet('{tmp_path}/Day=1/x')", "a")
    project({"job.py": reads + job.format(f"csv('{tmp_path}/rates.csv', header=True)", "b")})
    paths = "--path", f"{tmp_path}/Day=1/x", "--path", f"CSV={tmp_path}/rates.csv"
    assert run("schema", *paths, "-o", "../paths.sql").status == 0
    processes = parse("job.py", "--schema", "../paths.sql").processes
    assert [[column.path[0] for column in each.columns] for each in processes] == [
        ["id", "s"],
        ["code;x", "rate"],
    ]
    assert reasons(processes) == []
    assert "cannot read" in run("schema", "--path", f"{tmp_path}/absent").stderr


def serve(folder):
    """Runs in a process of its own: the server takes its address from the JVM's environment."""
    address = {
        "spark.hadoop.hive.server2.thrift.bind.host": os.environ["HIVE_SERVER2_THRIFT_BIND_HOST"],
        "spark.hadoop.hive.server2.thrift.port": os.environ["HIVE_SERVER2_THRIFT_PORT"],
        "spark.hadoop.hive.server2.enable.doAs": "false",
    }
    with running_spark(folder, address) as spark:
        for statement in CATALOG:
            spark.sql(statement)
        starter = spark._jvm.org.apache.spark.sql.hive.thriftserver.HiveThriftServer2
        server = starter.startWithContext(spark._jsparkSession.sqlContext())
        sys.stdin.read()
        server.stop()


@pytest.fixture
def thrift_server(tmp_path, monkeypatch):
    home, port = Path(pytest.importorskip("pyspark").__file__).parent, free_port()
    monkeypatch.setenv("SPARK_HOME", str(home))
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY), prepend=os.pathsep)
    monkeypatch.setenv("HIVE_SERVER2_THRIFT_BIND_HOST", "127.0.0.1")
    monkeypatch.setenv("HIVE_SERVER2_THRIFT_PORT", str(port))
    command = [sys.executable, "-c", f"from {__name__} import serve; serve({str(tmp_path)!r})"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=tmp_path) as server:
        wait_until(lambda: is_listening(port) or server.poll() is not None, "the server", 300)
        yield f"jdbc:hive2://127.0.0.1:{port}"


@pytest.mark.slow
def test_a_thrift_server_through_beeline(thrift_server):
    ran = run("schema", "--beeline", thrift_server, "--database", "dumped")
    assert (ran.status, ran.complaints) == (0, [])
    assert_describes_the_catalog(ran.stdout)
    down = run("schema", "--beeline", f"jdbc:hive2://127.0.0.1:{free_port()}")
    assert (down.status, down.stdout) == (1, "")
    assert "Could not open client transport" in down.stderr
