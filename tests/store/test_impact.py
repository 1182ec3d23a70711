import csv
import io
import json
import random
from dataclasses import replace

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

import spark_lineage
from spark_lineage.cli.main import cli
from spark_lineage.model import Gap, flow
from spark_lineage.store import Store
from spark_lineage.store.address import IN_MEMORY
from spark_lineage.store.impact_formats import formatted
from spark_lineage.store.reading.impact import impact
from tests.check.test_layered_views import each_way, warehouse
from tests.support.builders import column, process
from tests.support.stores import about, action, copy, dataset, day, drop, reached, run


def asked(store, name, at=None, **filters):
    with store.view(at and day(at)) as view:
        return impact(view, name, **filters)


def listed(answer, key="affected"):
    return {entry["name"]: (entry["how"], entry["distance"]) for entry in answer[key]}


def query(sql, schema="", **details):
    (parsed,) = spark_lineage.parse_sql(sql, schema=schema)
    return replace(parsed, **{"id": details["job"], **details})


def pipeline():
    gap = Gap("unknown_schema", "mart.t has no schema", "Give it.", datasets=(dataset("mart.t"),))
    first = {"mid.l.v": ["raw.o.amount"], "mid.l.w": ["raw.o.note"]}
    return [
        process(first, ["raw.o.paid FILTER"], job="first", run=run(1)),
        process({"mart.t.v": ["mid.l.v AGGREGATION"]}, job="second", run=run(2)),
        action("INSERT", [], ["mart.t"], 3, job="second", run=run(3, "failed")),
        process({"mart.u.flag": ["mid.l.v CONDITIONAL"], "mart.u.w": ["mid.l.w"]}, job="third"),
        action("INSERT", ["mart.t"], ["ml.scores"], job="fourth", gaps=(gap,)),
    ]


def test_each_column_has_its_distance_how_last_run_and_path(store):
    store.add(pipeline())
    answer = asked(store, "raw.o.amount")
    assert list(listed(answer).items()) == [
        ("mid.l.v", ("direct", 1)),
        ("mart.t.v", ("direct", 2)),
        ("mart.u.flag", ("indirect", 2)),
        ("ml.scores", ("possible", 3)),
    ]
    first, second, third, whole = answer["affected"]
    assert (second["dataset"], second["column"], whole["column"]) == ("mart.t", "v", None)
    assert second["path"] == ["raw.o.amount", "mid.l.v", "mart.t.v"]
    assert first["last_run"] == {"at": "2021-09-01T00:00:00.000Z", "status": "succeeded"}
    assert (second["last_run"]["status"], third["last_run"]) == ("failed", None)
    assert list(listed(answer, "jobs")) == ["first", "second", "third", "fourth"]
    assert answer["totals"] == {"columns": 4, "datasets": 4, "jobs": 4, "readers": 0}
    assert listed(asked(store, "raw.o.amount", at=1.5)) == {"mid.l.v": ("direct", 1)}


def test_what_decides_the_rows_affects_every_column(store):
    store.add(pipeline())
    assert listed(asked(store, "raw.o.paid")) == {
        **dict.fromkeys(["mid.l.v", "mid.l.w"], ("indirect", 1)),
        **dict.fromkeys(["mart.t.v", "mart.u.flag", "mart.u.w"], ("indirect", 2)),
        "ml.scores": ("indirect", 3),
    }


def test_a_table_and_a_job_affect_values_and_rows(store):
    store.add(pipeline())
    below = {"mart.t.v": "direct", "mart.u.w": "direct", "mart.u.flag": "indirect"}
    assert listed(asked(store, "mid.l")) == {
        **{name: (how, 1) for name, how in below.items()},
        "ml.scores": ("indirect", 2),
    }
    answer = asked(store, "first")
    assert listed(answer)["mid.l.w"] == ("direct", 1)
    assert listed(answer)["mart.u.w"] == ("direct", 2)
    assert "first" not in listed(answer, "jobs")
    assert answer["affected"][0]["last_run"]["status"] == "succeeded"


def test_the_strongest_way_counts_and_then_the_nearest(store):
    store.add([copy("db.a", "db.b", job="b"), copy("db.b", "db.c", job="c")])
    store.add([process({"db.c.x": ["db.a.x CONDITIONAL"]}, job="shortcut")])
    store.add([process({"db.d.x": ["db.c.x CONDITIONAL"]}, job="d")])
    found = listed(asked(store, "db.a.x"))
    assert (found["db.c.x"], found["db.d.x"]) == (("direct", 2), ("indirect", 2))


def test_another_name_for_the_same_data_adds_no_distance(store):
    table = dataset("mart.t", "x int", location=dataset("s3://lake/t", format="parquet"))
    store.add([copy("raw.a", "mart.t", 1, outputs=(table,)), copy("s3://lake/t", "mart.v")])
    answer = asked(store, "raw.a.x")
    assert listed(answer) == {
        **dict.fromkeys(["mart.t.x", "s3://lake/t#x"], ("direct", 1)),
        "mart.v.x": ("direct", 2),
    }
    assert [bool(entry["last_run"]) for entry in answer["affected"]] == [True, True, False]


def test_readers_that_write_nothing_are_listed_by_the_same_rule(store):
    schema = "CREATE TABLE mid.b (x INT, y INT)"
    collected = query("SELECT x FROM mid.b", schema, job="rdd")
    (fetched,) = collected.columns
    unsure = fetched._replace(sources=(fetched.sources[0]._replace(opaque=True),))
    store.add(
        [
            copy("raw.a", "mid.b"),
            query("SELECT x FROM mid.b", schema, job="value"),
            query("SELECT y FROM mid.b WHERE x > 0", schema, job="filter"),
            query("SELECT * FROM mid.b", job="star"),
            query("SELECT y FROM mid.b", schema, job="other"),
            replace(collected, columns=(unsure,)),
        ]
    )
    answer = asked(store, "raw.a.x")
    assert listed(answer, "readers") == {
        "value": ("direct", 2),
        "filter": ("indirect", 2),
        "rdd": ("possible", 2),
        "star": ("possible", 2),
    }
    assert answer["readers"][0]["path"] == ["raw.a.x", "mid.b.x"]
    assert "other" in listed(asked(store, "raw.a"), "readers")


def test_a_value_that_passes_through_the_driver_is_possible(store):
    visits = process({"mart.v.who": ["crm.people.ssn"], "mart.v.page": ["web.visits.page"]})
    who, page = visits.columns
    who = who._replace(sources=(who.sources[0]._replace(opaque=True),))
    gap = Gap("driver_value", "first()", "", datasets=(dataset("crm.people"),), columns=("who",))
    store.add([replace(visits, columns=(who, page), gaps=(gap,))])
    assert listed(asked(store, "crm.people.ssn")) == {"mart.v.who": ("possible", 1)}


def test_a_job_that_only_names_the_column_would_fail_too(store):
    store.add([copy("raw.a", "mid.b", also_reads=(column("raw.a.unused"),))])
    answer = asked(store, "raw.a.unused")
    assert (listed(answer), listed(answer, "jobs")) == ({}, {"etl/job.sql": ("indirect", 1)})


def test_it_goes_through_what_was_deleted_and_ends_in_a_cycle(store):
    store.add([copy("db.a", "db.b", 1), copy("db.b", "db.c", 1), copy("db.c", "db.a", 1)])
    store.add([drop("db.b", 2)])
    found = {entry["name"]: bool(entry["deleted"]) for entry in asked(store, "db.a.x")["affected"]}
    assert found == {"db.b.x": True, "db.c.x": False}


def test_filters_and_a_limit_keep_the_totals_true(store):
    store.add(pipeline())
    assert list(listed(asked(store, "raw.o.amount", how=["indirect"]))) == ["mart.u.flag"]
    assert asked(store, "raw.o.amount", distance=2, match="MART")["total"] == 2
    cut = asked(store, "raw.o.amount", limit=1)
    assert (cut["total"], len(cut["affected"]), cut["truncated"]) == (4, 1, True)
    for form in ("text", "csv", "markdown"):
        assert "Only 1 of the 4 columns are listed." in formatted(cut, form)


def test_a_job_of_unknown_input_is_owned_up_to(store):
    store.add([copy("raw.a", "mid.b")])
    assert asked(store, "raw.a.x")["notes"] == []
    store.add([action("INSERT", [], ["mid.c"], gaps=(Gap("unknown_source", "An RDD.", ""),))])
    assert "1 job has an input that is not known" in asked(store, "raw.a.x")["notes"][0]


NAMES = [
    *("=1+1", "+x", "-x", "@x", " =x", "a;=x", "\t=x", "\r=x"),
    *("a|b`c", "[x](y) <b> *i*", 'q",\n\x1b[2J'),
]


def test_names_stay_text(tmp_path):
    with Store(tmp_path / "lineage.db") as store:
        store.add(copy("raw.a", f"db.t{n}", job=name) for n, name in enumerate(NAMES))
        answer = asked(store, about(store, "raw.a")["id"])
    assert "\x1b" not in formatted(answer, "text")
    rows = list(csv.DictReader(io.StringIO(formatted(answer, "csv"))))
    assert {row["job"] for row in rows if row["kind"] == "job"} == {
        *("'=1+1", "'+x", "'-x", "'@x", "' =x", "a;'=x", r"\t=x", r"\r=x", r'q",\n\x1b[2J'),
        *NAMES[-3:-1],
    }
    tokens = MarkdownIt().enable("table").parse(formatted(answer, "markdown"))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert {f"INSERT {name}" for name in NAMES[:6] + NAMES[-3:-1]} < {c.content for c in inline}


def test_the_names_of_tables_and_columns_stay_text_too(tmp_path):
    names = ["=1+1", "@x", "-x", "+x", r"a\|<b>", "``"]
    quoted = ["`" + name.replace("`", "``") + "`" for name in names]
    sql = ";".join(f"CREATE TABLE {name}.t AS SELECT x AS {name} FROM raw.a" for name in quoted)
    with Store(tmp_path / "lineage.db") as store:
        store.add(spark_lineage.parse_sql(sql))
        answer = asked(store, "raw.a.x")
    assert answer["total"] == len(names)
    cells = [cell for row in csv.reader(io.StringIO(formatted(answer, "csv"))) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))]
    tokens = MarkdownIt().enable("table").parse(formatted(answer, "markdown"))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert {entry["name"] for entry in answer["affected"]} < {child.content for child in inline}


@pytest.mark.parametrize("seed", range(2))
def test_through_layered_views_it_is_the_same_as_with_each_way_apart(monkeypatch, seed):
    sql = ";".join(warehouse(random.Random(seed), 4))

    def answers():
        with Store(IN_MEMORY) as store:
            store.add(spark_lineage.parse_sql(sql))
            found = [asked(store, f"l{layer}.t{n}.a") for layer in range(4) for n in range(3)]
        return [(listed(answer), answer["totals"]) for answer in found]

    folded = answers()
    monkeypatch.setattr(flow, "_routed", each_way)
    assert answers() == folded
    assert any("mart.t5.a" in names for names, _ in folded)


def test_dropping_a_database_feeds_none_of_its_tables(tmp_path):
    sql = "CREATE TABLE mart.t AS SELECT x FROM raw.a; DROP DATABASE mart CASCADE"
    made, dropped = spark_lineage.parse_sql(sql)
    assert dropped.gaps
    with Store(tmp_path / "lineage.db") as store:
        store.add([made, dropped])
        assert asked(store, "raw.a.x")["notes"] == []
        assert reached(store, "mart.t.x") == {"raw.a.x"}
        assert about(store, "mart.t")["gaps"] == []


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keys = [f"dim.d{number:02}.key JOIN" for number in range(30)]
    with Store("lineage.db") as store:
        store.add([*pipeline(), process({"mart.wide.v": ["mart.t.v"]}, keys, job="wide")])
        store.add(process({f"team.t{n}.n": []}, ["mart.wide.v FILTER"]) for n in range(25))
    return lambda line: CliRunner().invoke(cli, line.split(), catch_exceptions=False).stdout


def test_the_command(command):
    assert command("impact raw.o.amount --distance 2").splitlines() == [
        "raw.o.amount: 3 columns (2 direct, 1 indirect) in 3 datasets, 3 jobs and 0 readers"
        " match the filters.",
        "",
        "Direct: made from its values",
        "  1  mid.l: v  (ran 2021-09-01 00:00 UTC, succeeded)",
        "  2  mart.t: v  (ran 2021-09-03 00:00 UTC, failed)",
        "       via mid.l.v",
        "",
        "Indirect: it decides the rows, or a condition",
        "  2  mart.u: flag",
        "       via mid.l.v",
        "",
        "Jobs",
        "  1  INSERT first (direct) reads raw.o.amount, writes mid.l"
        "  (ran 2021-09-01 00:00 UTC, succeeded)",
        "  2  INSERT second (direct) reads mid.l.v, writes mart.t"
        "  (ran 2021-09-03 00:00 UTC, failed)",
        "  2  INSERT third (indirect) reads mid.l.v, writes mart.u",
    ]
    answer = json.loads(command("impact raw.o.amount --format json"))
    assert answer["total"] == len(answer["affected"]) == 30


def test_a_long_tree_leads_with_the_values_and_sums_up_the_rest(command):
    lines = command("upstream mart.wide.v").splitlines()
    assert lines[:6] == [
        "mart.wide.v",
        "└─ mart.t.v  wide",
        "   └─ mid.l.v (aggregation)  second",
        "      └─ raw.o.amount  first",
        "",
        "Filters, joins and conditions depend on 31 datasets:",
    ]
    assert (lines[6], lines[14], len(lines)) == ("  dim.d00: key", "  ... and 23 more", 17)
    assert len(command("upstream mart.wide.v --all").splitlines()) == 35
    assert "carry it to 26 datasets" in command("downstream raw.o.amount")
