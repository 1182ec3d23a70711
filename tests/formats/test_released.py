"""What the first release stored still opens. Its own commands wrote the files in `released`."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from spark_lineage import Process
from spark_lineage.sinks import registry
from spark_lineage.sinks.openlineage.own import restore
from spark_lineage.sinks.registry import open_sink
from tests.sources.repository.helpers import parse, run

RELEASED = Path(__file__).with_name("released")


def records(file):
    return [json.loads(line) for line in Path(file).read_text("utf-8").splitlines()]


def holds(new, old):
    """Whether all of the old JSON is in the new, which may have more keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path / "project")
    (tmp_path / "project/.git").mkdir()
    monkeypatch.chdir(tmp_path / "project")


@pytest.mark.parametrize("file", ["declared.jsonl", "observed.jsonl"])
def test_process_json_is_read_whole(file):
    assert [Process.from_dict(record).to_dict() for record in records(file)] == records(file)


def test_the_same_files_give_the_same_processes():
    assert holds(parse("sql").records, records("declared.jsonl"))


def test_a_queue_is_delivered():
    waiting = "openlineage+http://127.0.0.1:1/api/v1/lineage"
    ran = run("flush", "--spool", "queue-spool", "--redirect", waiting, "--to", "sent.jsonl")
    assert ran.status == 0, ran.stderr
    assert records("sent.jsonl") == records("declared.jsonl")


def test_a_queue_drains_where_it_lies_past_a_record_that_fails(http_server, monkeypatch):
    monkeypatch.setattr("spark_lineage.sinks.sender._GRACE", 0)
    # Its URL names a port that a test cannot listen on.
    url = f"openlineage+{http_server.url}"
    monkeypatch.setattr(registry, "open_sink", lambda _, settings: open_sink(url, settings))
    ids = [record["id"] for record in records("declared.jsonl")]
    http_server.respond = lambda request: (500 if ids[1].encode() in request.body else 200, {}, "")
    flush = ("flush", "--spool", "queue-spool", "--set", "delivery.patience=60")
    status = ("spool", "status", "--spool", "queue-spool", "--format", "json")
    assert json.loads(run(*status).stdout)["destinations"][0]["waiting"] == len(ids)
    assert f"{len(ids) - 1} sent, 1 set aside" in run(*flush).stdout
    http_server.respond = lambda request: (200, {}, "")
    assert (run(*flush, "--resend").status, run(*status).status) == (0, 0)
    sent = filter(None, (restore(request.json()) for request in http_server.requests))
    assert {p.id: p.to_dict() for p in sent} == {r["id"]: r for r in records("declared.jsonl")}


def test_snapshots_give_the_same_processes():
    [file] = Path("snapshots-spool").rglob("*.jsonl")
    file.write_text(file.read_text().replace("observed.jsonl", f"{Path.cwd()}/sent.jsonl"))
    assert run("flush", "--spool", "snapshots-spool").status == 0
    assert holds(records("sent.jsonl"), records("observed.jsonl"))


def test_the_lock_file_and_the_baseline_still_pass():
    ran = run("check", "sql", "--lock", "lineage.lock", "--format", "json")
    report = json.loads(ran.stdout)
    assert (ran.status, report["changes"]) == (0, [])
    assert [violation["fails"] for violation in report["violations"]] == [False, False]


def test_the_lock_file_still_sees_a_change():
    script = Path("sql/orders.sql")
    script.write_text(script.read_text().replace("max(email)", "max(city)"))
    assert run("check", "sql", "--lock", "lineage.lock").status == 1


def test_the_store_gives_the_same_answer_and_takes_more():
    with closing(sqlite3.connect("store.db")) as database:
        database.executescript(Path("store.sql").read_text("utf-8"))
    store = "sqlite:///store.db"
    question = ("upstream", "mart.cities.contact", "--store", store, "--format", "json")
    assert holds(json.loads(run(*question).stdout), json.loads(Path("upstream.json").read_text()))
    later = "CREATE TABLE report.contacts AS SELECT contact FROM mart.cities"
    assert run("parse", "-", "--to", store, stdin=later).status == 0
    assert "report.contacts" in run("downstream", "raw.users.email", "--store", store).stdout


def test_impala_files_are_read_but_fail_no_earlier_lock_file():
    Path("sql/more.iql").write_text("UPSERT INTO mart.k (id) SELECT id FROM raw.users; SELECT (")
    ran = parse("sql")
    assert (ran.status, ran.records[0]["engine"]) == (0, "impala")
    assert run("check", "sql", "--lock", "lineage.lock").status == 0
