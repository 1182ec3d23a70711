"""Many writers, killed writers, and databases that are down, new or not ours."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from spark_lineage.errors import FormatError, UsageError
from spark_lineage.settings import Settings
from spark_lineage.sinks.base import Unavailable
from spark_lineage.store import Store, tables
from spark_lineage.store.database import Deadlock
from spark_lineage.store.migrations import VERSION_TABLE
from spark_lineage.store.sink import open_sink
from spark_lineage.store.writing.records import record_of
from spark_lineage.store.writing.writer import Writer
from tests.support.services import REPOSITORY, free_port, wait_until
from tests.support.stores import all_answers, copy, drop, reached

WRITER = """
import random, sys
from spark_lineage.store import Store
from tests.store.test_durability import shared_events
events = shared_events()
random.Random(sys.argv[2]).shuffle(events)
print("ready", flush=True)
input()
with Store(sys.argv[1]) as store:
    for event in events:
        store.add([event])
"""
STALLING = """
import sys
from sqlalchemy import Engine, event
from spark_lineage.store import Store
from tests.store.test_durability import shared_events

@event.listens_for(Engine, "after_cursor_execute")
def stall(connection, cursor, statement, *_):
    if sys.argv[2] in statement:
        print("ready", flush=True)
        input()

Store(sys.argv[1]).add(shared_events())
"""


def shared_events():
    return [copy(f"raw.t{n % 5}", f"mart.t{n % 3}", n + 1) for n in range(24)]


def start(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.Popen(
        command, cwd=REPOSITORY, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def assert_same_as_one_writer(url, reference_url):
    with Store(url) as store, Store(reference_url) as reference:
        reference.add(shared_events())
        assert all_answers(store, [10, None]) == all_answers(reference, [10, None])


def test_writers_at_once_make_the_tables_and_agree(new_store_url):
    url = new_store_url()
    writers = [start(WRITER, url, str(seed)) for seed in range(3)]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 3
    for writer in writers:
        print(file=writer.stdin, flush=True)
    for writer in writers:
        writer.communicate()
    assert [writer.returncode for writer in writers] == [0] * 3
    assert_same_as_one_writer(url, new_store_url())


@pytest.mark.parametrize(
    "statement", ["CREATE TABLE lineage_edges", "INSERT INTO lineage_sightings"]
)
def test_a_writer_killed_in_mid_write_leaves_nothing_half_done(new_store_url, statement):
    url = new_store_url()
    with start(STALLING, url, statement) as writer:
        assert writer.stdout.readline() == "ready\n"
        writer.kill()
    with Store(url) as store:
        assert store.add(shared_events()) == len(shared_events())
    assert_same_as_one_writer(url, new_store_url())


def test_a_busy_store_is_unavailable_to_writers_but_not_to_readers(store):
    store.add([copy("raw.a", "mart.t", 1)])
    with closing(open_sink(store.url, Settings())) as sink, store.database.writing():
        assert reached(store, "mart.t") == {"raw.a"}
        with pytest.raises(Unavailable, match="lock"):
            sink.send([copy("raw.b", "mart.t", 2)], timeout=0.1)


def test_the_migrations_make_the_tables_that_the_code_uses(store):
    with store.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        extra = [index.name for _, index in compare_metadata(context, tables.metadata)]
    assert extra == ([] if store.database.sqlite else ["ix_lineage_entries_trigrams"])


def test_a_newer_store_is_refused(store):
    with store.database.writing() as connection:
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(FormatError, match=r"format 9999.*upgrade spark-lineage"):
        Store(store.url)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text("precious " * 100)
    with pytest.raises(UsageError, match="no intact SQLite file"):
        Store(file)
    assert file.read_text() == "precious " * 100


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://me:hunter2@127.0.0.1/db", "SPARK_LINEAGE_POSTGRES_PASSWORD"),
        ("postgresql://127.0.0.1/db?password=hunter2", "SPARK_LINEAGE_POSTGRES_PASSWORD"),
        ("postgresql://127.0.0.1:port/db", "postgresql://user@host:5432/database"),
        ("mysql://me:hunter2@127.0.0.1/db", "not mysql://"),
        ("sqlite://lineage.db", "sqlite:///lineage.db"),
    ],
)
def test_a_wrong_url_is_explained(url, message):
    with pytest.raises(UsageError, match=message) as raised:
        open_sink(url, Settings())
    assert "hunter2" not in str(raised.value)


def test_a_server_that_is_down_is_unavailable():
    sink = open_sink(f"postgresql://127.0.0.1:{free_port()}/db", Settings())
    with pytest.raises(Unavailable, match="refused"):
        sink.check(5)


def test_a_worker_without_the_libraries_says_so():
    script = """
import sys
sys.modules["sqlalchemy"] = None
from spark_lineage.settings import Settings
from spark_lineage.store.sink import open_sink
open_sink("sqlite:///unused.db", Settings()).send([], 1)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "lacks sqlalchemy. The lineage waits in the spool" in result.stderr


@pytest.mark.slow
def test_a_sink_outlives_a_crash_of_postgresql(postgres):
    url = postgres.new_database()
    with closing(open_sink(url, Settings())) as sink:
        sink.send([copy("raw.a", "mid.b", 1)], 60)
        postgres.stop()
        try:
            with pytest.raises(Unavailable):
                sink.send([copy("mid.b", "mart.c", 2)], 5)
        finally:
            postgres.start()
        sink.send([copy("mid.b", "mart.c", 2)], 60)
    with Store(url) as store:
        assert reached(store, "mart.c") == {"raw.a", "mid.b"}


@pytest.mark.slow
def test_the_password_comes_from_the_environment(postgres, monkeypatch):
    postgres.execute("CREATE ROLE analyst LOGIN PASSWORD 'p@ss:w/rd'")
    postgres.execute("CREATE DATABASE guarded OWNER analyst")
    url = postgres.url("guarded", "analyst")
    monkeypatch.setenv("SPARK_LINEAGE_POSTGRES_PASSWORD", "not-this-one")
    with pytest.raises(Unavailable, match="password authentication failed") as raised:
        Store(url)
    assert "not-this-one" not in str(raised.value)
    monkeypatch.setenv("SPARK_LINEAGE_POSTGRES_PASSWORD", "p@ss:w/rd")
    with Store(url) as store:
        assert store.add([copy("raw.a", "mart.t")]) == 1


@pytest.mark.slow
def test_postgresql_s_writers_wait_only_for_what_they_touch(postgres):
    with Store(postgres.new_database()) as store:
        store.add([copy("raw.a", "mart.t", 1)])
        with store.database.writing(alone=False) as connection:
            Writer(connection).write([record_of(copy("raw.a", "mart.t", 2))])
            assert store.add([copy("raw.b", "mart.u", 1)], timeout=0.2) == 1
            with pytest.raises(Unavailable, match="lock"):
                store.add([copy("mart.t", "mart.v", 1)], timeout=0.2)


@pytest.mark.slow
def test_writers_that_need_each_other_s_nodes_do_not_wait_in_a_circle(postgres):
    def waits():
        with store.database.reading() as connection:
            return connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

    with Store(postgres.new_database()) as store, ThreadPoolExecutor(1) as pool:
        store.add([copy("raw.old", "mart.t", 1), copy("raw.new", "mart.u", 1)])
        with store.database.writing(alone=False) as connection:
            writer = Writer(connection)
            writer.write([record_of(drop("raw.old", 2))])
            # It learns that it needs raw.old only when it ends the job's former edges.
            moving = pool.submit(store.add, [copy("raw.new", "mart.t", 3)])
            wait_until(waits, "the second writer to wait")
            with suppress(Deadlock):  # it must not wait for one that waits for it
                connection.exec_driver_sql("SET LOCAL lock_timeout = '500ms'")
                writer.write([record_of(copy("raw.new", "mart.t", 2))])
            connection.rollback()
        assert moving.result() == 1
        assert reached(store, "mart.t") == {"raw.new"}


def test_two_threads_each_make_a_store(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        for store in pool.map(Store, [tmp_path / f"{number}.db" for number in range(4)]):
            with store:
                assert store.add([copy("raw.a", "mart.t", 1)]) == 1
