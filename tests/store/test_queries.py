from dataclasses import replace

import pytest
from sqlalchemy import event

import spark_lineage
from spark_lineage.errors import UsageError
from spark_lineage.graph import Graph, Tag, tags_of
from spark_lineage.graph.patterns import ColumnPattern
from spark_lineage.model import Field, Gap, Link
from spark_lineage.sinks.openlineage.names import job_name
from spark_lineage.store import Store
from spark_lineage.store.reading import lineage
from spark_lineage.store.reading.details import details
from spark_lineage.store.reading.history import history
from spark_lineage.store.reading.lookup import find
from spark_lineage.store.reading.search import search
from spark_lineage.store.reading.view import NotFound
from tests.support.builders import column, process
from tests.support.stores import about, action, ask, copy, dataset, drop, reached
from tests.support.text_files import EXPORT, READINGS


def named(answer):
    return {node["name"]: node for node in answer["nodes"]}


def edges(answer):
    names = {node["id"]: node["name"] for node in answer["nodes"]}
    return {(names[e["source"]], names[e["target"]], e["subtype"]) for e in answer["edges"]}


@pytest.fixture
def diamond(store):
    store.add(
        [
            process(
                {"mid.l.v": ["raw.o.amount"], "mid.l.w": ["raw.o.note"]}, ["raw.o.paid FILTER"]
            ),
            process({"mid.r.v": ["raw.o.amount AGGREGATION"]}),
            process({"mart.t.v": ["mid.l.v TRANSFORMATION", "mid.r.v TRANSFORMATION"]}),
        ]
    )
    return store


def test_a_column_query_has_every_edge_on_the_way(diamond):
    answer = ask(diamond, "mart.t.v")
    assert edges(answer) == {
        ("mid.l.v", "mart.t.v", "TRANSFORMATION"),
        ("mid.r.v", "mart.t.v", "TRANSFORMATION"),
        ("raw.o.amount", "mid.l.v", "IDENTITY"),
        ("raw.o.amount", "mid.r.v", "AGGREGATION"),
        ("raw.o.paid", "mid.l.v", "FILTER"),
    }
    assert named(answer)["raw.o.paid"]["indirect"]
    assert "raw.o.paid" not in reached(diamond, "mart.t.v", direct=True)
    assert reached(diamond, "mart.t.v", depth=1) == {"mid.l.v", "mid.r.v"}


def test_a_filter_column_bears_on_all_that_reads_the_rows(diamond):
    found = named(ask(diamond, "raw.o.paid", "downstream"))
    assert found["mart.t.v"]["indirect"]
    assert reached(diamond, "raw.o.note", "downstream") == {"mid.l.w"}


def test_a_query_that_writes_nothing_is_among_a_columns_readers(diamond):
    schema = "CREATE TABLE mid.l (v INT, w STRING); CREATE TABLE mart.t (v INT)"
    for sql in ("SELECT 1 FROM mart.t WHERE v > 0", "SELECT w FROM mid.l"):
        (query,) = spark_lineage.parse_sql(sql, schema=schema)
        diamond.add([replace(query, id=sql[7], job=sql)])
    answer = ask(diamond, "raw.o.amount", "downstream")
    (reader,) = answer["readers"]
    assert reader["column"] == named(answer)["mart.t.v"]["id"]
    assert reader["process"]["name"] == "SELECT 1 FROM mart.t WHERE v > 0"
    assert ask(diamond, "raw.o.amount", "downstream", depth=2)["readers"] == []


def test_depth_counts_processes(diamond):
    assert reached(diamond, "raw.o", "downstream", depth=1) == {"mid.l", "mid.r"}
    assert reached(diamond, "raw.o", "downstream", depth=2) == {"mid.l", "mid.r", "mart.t"}
    assert named(ask(diamond, "mid.l", depth=1))["raw.o"]["more"] == {"inputs": 0, "outputs": 1}


def test_the_path_between_two_columns(diamond):
    with diamond.view() as view:

        def path(source, target):
            return [node["name"] for node in lineage.path(view, source, target)["nodes"]]

        assert path("raw.o.amount", "mart.t.v") == ["raw.o.amount", "mid.l.v", "mart.t.v"]
        assert path("raw.o.paid", "mart.t.v") == ["raw.o.paid", "mid.l.v", "mart.t.v"]
        assert path("raw.o.note", "mart.t.v") == path("mart.t.v", "raw.o.amount") == []


def test_limits_count_what_is_left_in_a_stable_order(store):
    store.add(copy("raw.hub", f"mart.t{n}", job=f"job{n}") for n in (7, 2, 9, 0, 4, 1))
    answer = ask(store, "raw.hub", "both", limit=3)
    assert [n for n in named(answer) if n.startswith("job")] == ["job0", "job1", "job2"]
    hub = named(answer)["raw.hub"]
    assert hub["more"] == {"inputs": 0, "outputs": 3}
    wider = ask(store, "mart.t9", limit=3, limits={(hub["id"], "downstream"): 2})
    assert {n for n in named(wider) if n.startswith("mart")} == {"mart.t0", "mart.t1", "mart.t9"}
    columns = named(ask(store, "raw.hub.x", "downstream", limit=2))
    assert list(columns) == ["raw.hub.x", "mart.t0.x", "mart.t1.x"]
    assert columns["raw.hub.x"]["more"]["outputs"] == 4


@pytest.mark.slow
def test_the_cap_is_reported_when_it_is_hit_and_only_then(store):
    store.add([process({f"mart.t{n}.x": ["raw.hub.x"] for n in range(5001)})])
    for name in ("raw.hub", "raw.hub.x"):
        answer = ask(store, name, "downstream")
        assert (len(answer["nodes"]), answer["truncated"]) == (5000, True)
    assert not ask(store, "mart.t1", cap=3)["truncated"]


def test_no_query_about_one_node_reads_a_whole_table(tmp_path):
    """That is what keeps its time the same however large the store grows."""
    table = dataset("mart.t", "x int", location=dataset("s3://lake/t"))
    with Store(tmp_path / "lineage.db") as store:
        store.add([copy("raw.a", "mart.t", 1, outputs=(table,)), copy("s3://lake/t/a", "db.u", 1)])
        store.add([drop("s3://lake", 2)])
        asked = []
        with store.view() as view:
            event.listen(view.connection, "before_cursor_execute", lambda *a: asked.append(a[2:4]))
            for name in ("mart.t", "mart.t.x", "db.u.x"):
                lineage.lineage(view, name, ["upstream", "downstream"])
                details(view, [find(view, name).node])
                history(view, find(view, name).node)
            explain = view.connection.connection.driver_connection.execute
            steps = {
                row[3]
                for sql, row_values in asked
                for row in explain(f"EXPLAIN QUERY PLAN {sql}", row_values)
            }
    assert len(steps) > 10
    assert [step for step in steps if step.startswith("SCAN") or "AUTOMATIC" in step] == []


def test_cycles_end(store):
    store.add([copy("db.a", "db.b"), copy("db.b", "db.a"), copy("db.a", "db.a", job="again")])
    assert reached(store, "db.a", "both") == {"db.b"}
    assert reached(store, "db.a.x", "both") == {"db.b.x"}


def test_struct_fields_are_traced_as_fields(store):
    store.add(
        [process({"mid.t.home": ["raw.t.address"]}), process({"mart.t.c": ["mid.t.home.city"]})]
    )
    assert reached(store, "mart.t.c") == {"mid.t.home.city", "raw.t.address.city"}
    assert reached(store, "raw.t.address.street", "downstream") == {"mid.t.home.street"}


def test_a_gap_is_a_possible_flow_and_is_shown(store):
    gap = Gap("unknown_schema", "raw.a has no schema", "Give it.", datasets=(dataset("raw.a"),))
    store.add([action("INSERT", ["raw.a"], ["mid.b"], gaps=(gap,)), copy("mid.b", "mart.c")])
    assert named(ask(store, "raw.a.any", "downstream"))["mart.c.x"]["possible"]
    assert [g["message"] for g in about(store, "mid.b")["gaps"]] == [gap.message]


def test_a_job_that_reads_a_folder_is_downstream_of_its_table(store):
    table = dataset("mart.t", location=dataset("s3://lake/t"))
    unread = dataset("mart.u", location=dataset("s3://lake/u"))
    store.add(
        [copy("raw.a", "mart.t", outputs=(table,)), copy("raw.a", "mart.u", outputs=(unread,))]
    )
    store.add([copy("s3a://lake/t/day=1", "mart.v")])
    assert reached(store, "raw.a", "downstream") == {"mart.t", "mart.u", "s3://lake/t", "mart.v"}
    assert reached(store, "mart.v.x", depth=2) == {"s3://lake/t#x", "mart.t.x", "raw.a.x"}


def test_nested_paths_are_crossed_but_never_sideways(store):
    store.add([copy("db.a", "s3://lake/in/a"), copy("db.b", "s3://lake/in/b")])
    store.add([copy("s3://lake/in", "db.all"), copy("s3://lake/in/b", "db.only_b")])
    assert reached(store, "db.a", "downstream") == {"s3://lake/in/a", "s3://lake/in", "db.all"}
    assert reached(store, "db.only_b.x") == {"s3://lake/in/b#x", "db.b.x"}
    assert {"db.a.x", "db.b.x"} < reached(store, "db.all.x")


def test_one_graph_from_a_staging_folder_to_a_dashboard(store):
    first, second, third = (f"hdfs://nn/{name}/orders.csv" for name in ("land", "copy", "final"))
    table = dataset("raw.orders", "x int", location=dataset("hdfs://nn/final"))
    board = store.resolver.external("dashboard", "superset.sales")
    store.add(
        [
            action("PUT", [], [first], 1, [("CREATE", first)]),
            action("COPY", [first], [second], 2, [("CREATE", second)]),
            action("MOVE", [second], [third], 3, [("CREATE", third), ("DROP", second)]),
            action("CREATE_TABLE", [table.location], [table], None, [("CREATE", table)]),
            copy("raw.orders", "mart.daily", 4),
            action("TASK", ["mart.daily"], [board]),
        ]
    )
    found = named(ask(store, board.name))
    assert {first, second, third, "hdfs://nn/final", "raw.orders"} < set(found)
    assert [bool(found[name]["deleted"]) for name in (first, second, third)] == [False, True, False]
    assert f"{first}#x" in reached(store, "mart.daily.x")
    assert board.name in reached(store, first, "downstream")


def test_a_partition_s_folder_feeds_its_table(store):
    link = Link(dataset("raw.t"), dataset("s3://lake/late"))
    store.add([copy("db.a", "raw.t"), action("ALTER_TABLE", [link[1]], [link[0]], links=(link,))])
    assert reached(store, "raw.t") == {"db.a", "s3://lake/late"}


def test_tags_are_those_that_the_check_finds(store):
    processes = spark_lineage.parse_sql(
        """
        CREATE TABLE raw.c (id INT, email STRING,
            home STRUCT<city: STRING, zip: STRING COMMENT 'pii'>);
        CREATE VIEW raw.v AS SELECT id, lower(email) AS contact, home FROM raw.c;
        CREATE TABLE mid.c AS
            SELECT contact, sha2(contact, 256) AS email, home.city, home.zip FROM raw.v;
        CREATE TABLE mart.c AS
            SELECT upper(contact) AS shout, email, zip FROM mid.c WHERE contact > '';
        """
    )
    store.add(processes)
    tags = [Tag("pii", (ColumnPattern("*.email"),), ("pii",), frozenset({"sha2"}))]
    schemas = {d: d.schema for p in processes for d in p.datasets}
    found = {
        f"{table}.{entry['name']}": [tag["name"] for tag in entry["tags"]]
        for table in ("raw.c", "raw.v", "mid.c", "mart.c")
        for entry in about(store, table, tags=tags)["columns"]
    }
    graph = Graph.of(processes)
    assert found == {name: list(tags_of(graph, column(name), tags, schemas.get)) for name in found}
    assert [found[f"mart.c.{name}"] for name in ("shout", "email", "zip")] == [["pii"], [], ["pii"]]
    assert named(ask(store, "mart.c.shout", tags=tags))["mart.c.shout"]["tags"] == [
        {"name": "pii", "from": "raw.c.email", "possible": False}
    ]


@pytest.mark.parametrize(("reader", "query", "leaks"), READINGS)
def test_a_text_file_s_column_may_be_read_under_another_name(store, reader, query, leaks):
    store.add(spark_lineage.parse_sql(EXPORT, job="export"))
    store.add(spark_lineage.parse_sql(f"{reader}; CREATE TABLE mart.new AS {query}", job="new"))
    tags = [Tag("pii", (ColumnPattern("raw.users.email"),))]
    tagged = [entry for entry in about(store, "mart.new", tags=tags)["columns"] if entry["tags"]]
    assert [entry["name"] for entry in tagged] == leaks
    assert all(entry["tags"][0]["possible"] for entry in tagged)
    downstream = reached(store, "raw.users.email", "downstream")
    assert {f"mart.new.{name}" for name in leaks} <= downstream


def test_nodes_are_found_by_id_name_and_source_identifier(store):
    job = copy("s3://lake/raw/fx", "sales.orders", 1, job="daily")
    store.add(
        [job, copy("hdfs://nn:8020/data/t", "default.t"), copy("/data/t", "kafka://k:9092/t")]
    )
    spellings = {
        "SALES.Orders": "sales.orders",
        "spark_catalog.sales.orders": "sales.orders",
        "t": "default.t",
        about(store, "sales.orders")["id"]: "sales.orders",
        "arn:aws:glue:eu-west-1:123456789012:table/sales/orders": "sales.orders",
        "hive://metastore:9083/sales.orders": "sales.orders",
        "s3a://lake/raw/fx/day=1": "s3://lake/raw/fx",
        "hdfs://nn:8020//data/t": "hdfs://nn:8020/data/t",
        "file//data/t": "file:///data/t",
        "kafka://k:9092/t": "kafka://k:9092/t",
        job.id: "daily",
        f"primary.{job_name(job)}": "daily",
        f"primary.{job_name(job)}/019b8d9a-1c00-7000-8000-000000000001": "daily",
    }
    with store.view() as view:
        assert {text: find(view, text).node.name for text in spellings} == spellings


def test_a_wrong_name_gets_a_hint(store):
    store.add(
        [copy("raw.a", "mart.orders", outputs=(dataset("mart.orders", "x int", "amount int"),))]
    )
    store.add([copy("raw.a", "mart.other")])
    with pytest.raises(NotFound, match=r"did you mean mart\.orders"):
        ask(store, "sales.orders")
    with pytest.raises(NotFound, match=r"did you mean mart\.orders"):
        ask(store, "mart.ordres.amount")
    with pytest.raises(NotFound, match="has no column amuont; did you mean amount"):
        ask(store, "mart.orders.amuont")
    with pytest.raises(UsageError, match="names 2 things; give an id"):
        ask(store, "etl/job.sql")


def test_search_finds_deleted_things_only_on_request(store):
    gone = dataset("mart.old_sales", "sales_tax int", Field("a", fields=(Field("sales_rep"),)))
    store.add([copy("raw.sales", "mart.old_sales", 1, outputs=(gone,), job="sales.py")])
    store.add([drop("mart.old_sales", 2), copy("raw.b", "raw.c", column="100%")])
    with store.view() as view:

        def names(text, **options):
            return [found["name"] for found in search(view, text, **options)["results"]]

        assert names("SALES") == ["raw.sales", "sales.py"]
        assert names("sales", deleted=True)[1:4] == [
            f"mart.old_sales{column}" for column in ("", ".sales_tax", ".a.sales_rep")
        ]
        assert names("%") == ["raw.b.100%", "raw.c.100%"]
        assert names("raw.c.1") == ["raw.c.100%"]
        assert search(view, "raw", limit=2)["more"]


def test_any_text_can_be_a_name(store):
    odd = ["nul\0", "half\ud800", "a.b`c", "'; DROP TABLE x; --", "é" * 5000]
    for number, name in enumerate(odd):
        source, target = store.resolver.table(["odd", name]), dataset(f"mart.t{number}")
        base = copy("raw.a", target.name, job=name)
        (written,) = base.columns
        read = written.sources[0]._replace(column=source.column(name))
        store.add([replace(base, inputs=(source,), columns=(written._replace(sources=(read,)),))])
        _, found = ask(store, f"{target}.x")["nodes"]
        assert reached(store, found["id"], "downstream") == {f"{target}.x"}
