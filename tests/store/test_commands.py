import json
import shlex

import pytest
from click.testing import CliRunner

from spark_lineage.cli.main import cli
from spark_lineage.store import Store
from tests.support.builders import process
from tests.support.stores import copy, day, drop, run


@pytest.fixture(autouse=True)
def filled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    totals = {"mart.t.total": ["mid.b.x AGGREGATION"]}
    with Store("lineage.db") as store:
        store.add([copy("raw.old", "mid.b", 1), copy("raw.a", "mid.b", 2), drop("raw.a", 4)])
        store.add([process(totals, ["mid.b.ok FILTER"], job="totals.py", run=run(3, rows=1200))])


def command(line, status=0):
    result = CliRunner().invoke(cli, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_a_table_s_tree():
    assert command("upstream mart.t").stdout.splitlines() == [
        "mart.t",
        "└─ INSERT totals.py",
        "   └─ mid.b",
        "      └─ INSERT etl/job.sql",
        "         └─ raw.a [deleted]",
    ]
    assert command("upstream mart.t --depth 1").stdout.endswith("└─ ... and 1 more\n")
    assert "raw.old" in command("upstream mid.b --at 2021-09-01T12:00Z").stdout


def test_a_column_s_tree_with_its_tags(tmp_path):
    (tmp_path / "lineage-policy.toml").write_text('[tags.pii]\ncolumns = ["raw.a.x"]\n')
    assert command("upstream mart.t.total").stdout.splitlines() == [
        "mart.t.total [#pii]",
        "├─ mid.b.x [#pii] (aggregation)  totals.py",
        "│  └─ raw.a.x [deleted, #pii]  etl/job.sql",
        "└─ mid.b.ok (filter)  totals.py",
    ]


def test_json_and_path():
    answer = json.loads(command("downstream raw.a.x --format json").stdout)
    assert [node["name"] for node in answer["nodes"]] == ["raw.a.x", "mid.b.x", "mart.t.total"]
    assert command("path raw.a.x mart.t.total --format mermaid").stdout.count("-->") == 2
    assert "no path was found" in command("path mart.t.total raw.a.x", 1).stderr


def test_names_stay_text_in_every_format():
    with Store("lineage.db") as store:
        store.add([copy("mart.t", "mart.u", job='a"] --> <b>\\\x1b[2J\nclick x')])
    text, mermaid, dot = (
        command(f"upstream mart.u --depth 1 --format {form}").stdout
        for form in ("text", "mermaid", "dot")
    )
    assert r'a"] --> <b>\\x1b[2J\nclick x' in text
    assert (mermaid.count('"'), mermaid.count("-->"), mermaid.count("<")) == (6, 2, 0)
    assert r'label="INSERT a\"] --> <b>\\\\x1b[2J\\nclick x"' in dot


def test_history_and_search():
    assert "succeeded  INSERT totals.py  1,200 rows" in command("history mart.t").stdout
    assert "+ reads raw.a: yes" in command("history etl/job.sql --compare 1 2").stdout
    assert command("search raw").stdout == "table    raw.old\n"
    assert "raw.a [deleted]" in command("search raw --deleted").stdout


def test_search_takes_a_tag_and_gives_the_true_total(tmp_path):
    (tmp_path / "lineage-policy.toml").write_text('[tags.pii]\ncolumns = ["mid.b.x"]\n')
    assert command("search '#pii'").stdout.split()[1::3] == ["mart.t.total", "mid.b.x"]
    assert "These are 1 of 2" in command("search tag:pii --limit 1").stderr
    assert command("search totals.py").stdout.endswith("  writes mart.t\n")


def test_history_says_what_was_pruned_and_where_source_and_run_disagree():
    with Store("lineage.db") as store:
        store.add([copy("raw.new", "mart.u", job="a/load.py")])
        store.add([copy("raw.old", "mart.u", 3, job="load.py")])
        store.prune(day(2))
    lines = command("history load.py").stdout.splitlines()
    assert "Runs before 2021-09-02T00:00:00.000Z were pruned." in lines
    assert {"  - column x: raw.new.x (identity)", "  + reads raw.old: yes"} < set(lines)


def test_purge_needs_confirming():
    assert "--yes" in command("purge raw.a", 2).stderr
    assert "on its own" in command("purge raw.a.x --yes", 2).stderr
    assert "Purged the table raw.a from 2 events" in command("purge raw.a --yes").stderr
    assert "has no dataset" in command("downstream raw.a", 2).stderr


def test_mistakes_are_named(tmp_path):
    assert "there is no store at other.db" in command("search x --store other.db", 2).stderr
    assert not (tmp_path / "other.db").exists()
    assert "cannot read the time" in command("upstream mart.t --at yesterday", 2).stderr
    assert "kafka://host:9092/topic" in command("consume orders", 2).stderr


def test_the_store_is_a_destination(tmp_path, new_store_url):
    (tmp_path / "job.sql").write_text("INSERT INTO mart.z (t) SELECT total FROM mart.t;")
    (tmp_path / "spark-lineage.toml").write_text(f'to = ["{new_store_url()}"]\n')
    command("parse job.sql --set delivery.patience=2m")
    assert "mart.t.total  job.sql:1" in command("upstream mart.z.t").stdout


def test_a_long_chain_goes_on_at_the_left_margin():
    with Store("lineage.db") as store:
        store.add(copy(f"db.t{n}", f"db.t{n + 1}") for n in range(60))
    for line in ("downstream db.t0", "upstream db.t60.x --all", "path db.t0.x db.t60.x"):
        assert max(map(len, command(line).stdout.splitlines())) < 120
    lines = command("downstream db.t0.x").stdout.splitlines()
    assert lines[24].endswith("└─ db.t24.x  etl/job.sql  (goes on below)")
    assert (lines[25], len(lines)) == ("db.t24.x", 63)
    assert "via db.t1.x -> db.t2.x -> db.t3.x -> 53 more ->" in command("impact db.t0.x").stdout
