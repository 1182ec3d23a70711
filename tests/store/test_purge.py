import re

from sqlalchemy import func, select

from spark_lineage.store import tables
from spark_lineage.store.address import sqlite_file
from spark_lineage.store.values import now, unzipped
from tests.sources.repository.helpers import run as command
from tests.store.repositories import copying, sync, written
from tests.support.builders import process
from tests.support.stores import (
    about,
    action,
    copy,
    dataset,
    day,
    foreign_event,
    foreign_table,
    history_of,
    reached,
    receive,
    run,
)


def everything_kept(store):
    with store.database.reading() as connection:
        rows = [
            row
            for table in tables.metadata.sorted_tables
            for row in connection.execute(select(table))
        ]
    return repr([[unzipped(v) if isinstance(v, bytes) else v for v in row] for row in rows])


def test_a_purged_dataset_leaves_no_trace_and_the_rest_stays(store):
    joined = process({"mart.t.x": ["raw.secret.x", "raw.b.x"]}, run=run(1), sql="... raw.secret")
    events = [joined, copy("raw.a", "raw.secret", 1), copy("raw.secret", "mart.u")]
    foreign = foreign_event(inputs=[foreign_table("raw.secret")], outputs=[foreign_table("mart.v")])
    store.add(events)
    receive(store, foreign)
    assert store.purge(about(store, "raw.secret")["id"]) == 4
    assert "secret" not in everything_kept(store)
    if file := sqlite_file(store.url):
        assert not any(b"secret" in part.read_bytes() for part in file.parent.glob(f"{file.name}*"))
    assert reached(store, "mart.t.x") == {"raw.b.x"}
    assert len(history_of(store, "mart.t")["runs"]) == 1

    store.add(events[:2])
    receive(store, foreign)
    assert "secret" not in everything_kept(store)
    assert len(history_of(store, "mart.t")["runs"]) == len(history_of(store, "mart.v")["runs"]) == 1


def test_a_later_run_brings_a_purged_name_back(store):
    store.add([copy("raw.a", "mart.t", 1)])
    store.purge(about(store, "raw.a")["id"])
    store.add([process({"mart.t.x": ["raw.a.x"]}, run=run(2)._replace(ended=now() + 1000))])
    assert reached(store, "mart.t.x") == {"raw.a.x"}


def test_purging_the_only_process_empties_the_store(store):
    only = copy("raw.a", "s3://lake/t", 1)
    store.add([only])
    store.purge(only.id)
    store.add([only])
    with store.database.reading() as connection:
        counts = {
            name: connection.scalar(select(func.count()).select_from(table))
            for name, table in tables.metadata.tables.items()
        }
    assert {name for name, count in counts.items() if count} == {"lineage_purged"}


def test_the_name_is_left_in_no_text(store):
    said = run(2, "failed", error="Table `raw`.`secret` not found, unlike raw.secret_2")
    folder = dataset("s3://lake/hidden")
    over = dataset("mart.over", "x int copied from raw.secret", location=folder)
    failed = foreign_event("FAIL", 1, [foreign_table("raw.secret")], [foreign_table("mart.v")])
    events = [
        copy("raw.a", "raw.secret", 1),
        action("INSERT", ["raw.secret"], ["mart.t"], 2, run=run(2, "failed", error="no secret")),
        action("INSERT", [], ["mart.u"], 2, job="from raw.secret", run=said),
        *(action("INSERT", [], [over], number) for number in range(1, 6)),
    ]
    store.add(events)
    receive(store, failed)
    store.prune(day(0.5))
    store.purge(about(store, folder.name)["id"])
    store.prune(day(1.5))
    store.purge(about(store, "raw.secret")["id"])
    for _ in range(2):
        assert re.findall(r"secret\w*|hidden", everything_kept(store)) == ["secret_2"]
        store.add(events)
        receive(store, failed)
    [kept] = history_of(store, "mart.u")["runs"]
    assert (kept["job"], kept["error"][:16]) == ("from [purged]", "Table `[purged]`")


def test_it_says_first_what_else_would_go(store):
    store.add([copy("raw.only", "mart.t", 1), copy("mart.t", "mart.u", 1, job="next.py")])
    before = everything_kept(store)
    refused = command("purge", "mart.t", "--store", store.url)
    assert refused.stderr.splitlines()[1:3] == ["  process INSERT etl/job.sql", "  table raw.only"]
    assert (refused.status, everything_kept(store)) == (2, before)


def test_a_project_s_dataset_is_purged_and_the_rest_still_mirrored(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reading = "INSERT INTO mart.t (x) SELECT x FROM raw.secret UNION SELECT x FROM raw.b;"
    for text in (reading + copying("mart.gone", "raw.secret"), reading):
        (tmp_path / "job.sql").write_text("CREATE TABLE mart.t (x int COMMENT 'kept');" + text)
        sync(store.url, "job.sql")
    store.purge(about(store, "raw.secret")["id"])
    assert "secret" not in everything_kept(store)
    assert (written(store.url), reached(store, "mart.t")) == (["mart.t"], {"raw.b"})
    assert about(store, "mart.t")["columns"][0]["comment"] == "kept"
    assert about(store, "mart.gone")["retired"]
    (tmp_path / "job.sql").write_text("")
    sync(store.url, "job.sql")
    assert written(store.url) == []
