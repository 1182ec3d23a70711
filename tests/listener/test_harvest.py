"""Snapshots of a real job, turned into processes by readers that are interrupted at will."""

import fcntl
import itertools
import json
import os
import random
import time

import pytest

from spark_lineage.listener import run_reader, storage
from spark_lineage.listener.hadoop_storage import HadoopStorage
from spark_lineage.listener.harvest import Harvester
from spark_lineage.listener.run_reader import RunReader
from spark_lineage.listener.storage import LocalStorage
from spark_lineage.settings import Settings
from spark_lineage.sinks.openlineage_application import event_type
from tests.listener.running import LISTENER, flush, processes, written

RUN = "run"


@pytest.fixture(scope="module")
def recorded(shared_driver, tmp_path_factory):
    """The spool's lines for a job whose results depend on all that came before."""
    folder = tmp_path_factory.mktemp("recorded")
    settings = {"spark.lineage.spool": folder, "spark.lineage.python": "/no/such/python"}
    shared_driver.start(LISTENER, settings, {"spark.sql.warehouse.dir": folder / "warehouse"})
    shared_driver.run("""
        spark.range(1).selectExpr("id AS a", "id AS b").write.saveAsTable("source")
        kept = spark.table("source").localCheckpoint()
        for column in "aba":
            kept.selectExpr(f"{column} AS c").write.mode("append").saveAsTable("target")
    """)
    shared_driver.stop()
    [file] = folder.glob("snapshots/*/*.jsonl")
    return file.read_bytes().splitlines(keepends=True)


def spool(folder, *files):
    (folder / "snapshots" / RUN).mkdir(parents=True, exist_ok=True)
    for number, lines in enumerate(files, 1):
        (folder / "snapshots" / RUN / f"{number:010}.jsonl").write_bytes(b"".join(lines))
    return folder


def read_with_application(where):
    found = []
    RunReader(where, RUN, lambda batch, *_: found.extend(batch)).advance()
    return found


def read_all(where):
    return [process for process in read_with_application(where) if not event_type(process)]


@pytest.fixture
def whole(recorded, tmp_path):
    return read_with_application(LocalStorage(spool(tmp_path / "whole", recorded)))


def test_the_application_starts_and_ends_around_its_writes(recorded, whole, tmp_path):
    assert list(map(event_type, whole)) == ["START", None, None, None, None, "COMPLETE"]
    assert whole[-1].run.ended == json.loads(recorded[-1])["time"]
    killed = read_with_application(LocalStorage(spool(tmp_path, recorded[:-1])))
    assert event_type(killed[-1]) == "ABORT"


@pytest.fixture
def expected(recorded, tmp_path):
    found = read_all(LocalStorage(spool(tmp_path / "undisturbed", recorded)))
    _, first, second, third = found
    assert first.id == third.id != second.id
    assert [s.column.path for s in second.columns[0].sources] == [("b",)]
    return found


class Killed(BaseException):
    pass


class Mortal(LocalStorage):
    """Dies just before its nth change to the disk."""

    def __init__(self, folder, changes):
        super().__init__(folder)
        self._left = changes

    def _live(self):
        self._left -= 1
        if self._left < 0:
            raise Killed

    def write(self, *arguments):
        self._live()
        super().write(*arguments)

    def delete(self, *arguments):
        self._live()
        super().delete(*arguments)


def test_a_reader_killed_at_any_point_changes_no_process(recorded, whole, tmp_path, monkeypatch):
    monkeypatch.setattr(run_reader, "_BATCH_BYTES", 4000)
    header, *events = recorded
    files = [[header, *events[start : start + 3]] for start in range(0, len(events), 3)]
    for changes in itertools.count():
        folder, found = spool(tmp_path / str(changes), *files), []
        try:
            RunReader(Mortal(folder, changes), RUN, lambda b, *_, to=found: to.extend(b)).advance()
            break
        except Killed:
            found += read_with_application(LocalStorage(folder))
        assert list(dict.fromkeys(found)) == whole
        assert list((folder / "snapshots").iterdir()) == []
    assert changes > len(files)


def test_readers_take_turns_at_a_growing_file(recorded, whole, tmp_path, monkeypatch):
    monkeypatch.setattr(LocalStorage, "_driver_alive", lambda *_: True)
    chance, content, found = random.Random(7), b"".join(recorded), []
    readers = [
        RunReader(LocalStorage(tmp_path), RUN, lambda batch, *_: found.extend(batch)) for _ in "ab"
    ]
    for end in [*sorted(chance.sample(range(len(content)), 40)), len(content)]:
        spool(tmp_path, [content[:end]])
        assert chance.choice(readers).advance() == (end == len(content))
    assert found == whole


def test_a_killed_drivers_unfinished_write_and_torn_line_are_reported(recorded, tmp_path):
    header, nested, *_ = recorded
    assert json.loads(nested)["root"] != json.loads(nested)["id"]
    lost, write = read_all(LocalStorage(spool(tmp_path, [header, nested, nested[:99]])))
    assert [gap.reason for gap in lost.gaps] == ["dropped"]
    assert write.outputs[0].name.endswith("source")


def test_a_line_torn_by_a_full_disk_and_written_again_counts_once(recorded, expected, tmp_path):
    header, first, *rest = recorded
    spool(tmp_path, [header, first[:50]], [header, first, *rest])
    assert read_all(LocalStorage(tmp_path)) == expected


@pytest.mark.parametrize("damage", [b"\0\xff\n", b"[]\n", b'{"event": "execution"}\n'])
def test_a_damaged_line_costs_only_itself(recorded, expected, tmp_path, damage):
    lost, *found = read_all(LocalStorage(spool(tmp_path, [recorded[0], damage, *recorded[1:]])))
    assert found == expected
    assert (lost.operation, len(lost.gaps)) == ("UNKNOWN", 1)


def test_a_newer_format_is_refused_and_kept(recorded, tmp_path):
    spool(tmp_path, [recorded[0].replace(b'"format":1', b'"format":2'), *recorded[1:]])
    with Harvester(Settings({"spool": tmp_path, "to": "unused.jsonl"})) as harvester:
        report = harvester.run()
    assert (report.processes, report.waiting) == (0, 1)
    assert "upgrade spark-lineage" in report.problems[0]
    assert list(tmp_path.glob("snapshots/*/*.jsonl"))


def test_a_job_without_a_destination_waits_for_flush_to_name_one(recorded, tmp_path):
    spool(tmp_path, recorded)
    assert "flush --to URL" in flush(tmp_path, "--spool", tmp_path, status=3).stderr
    flush(tmp_path, "--spool", tmp_path, "--to", "late.jsonl")
    assert (
        written(processes(tmp_path / "late.jsonl")) == ["default.source"] + ["default.target"] * 3
    )


def test_snapshots_that_another_reader_holds_are_reported(recorded, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_LOCK_PATIENCE", 0)
    with (spool(tmp_path, recorded) / "snapshots" / RUN / "reader.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        [problem] = Harvester(Settings({"spool": tmp_path})).run().problems
    assert "another process is reading them" in problem


def test_a_remote_run_is_finished_only_after_an_hour_of_silence(recorded, expected, tmp_path):
    folder = spool(tmp_path / "remote", recorded[:-1]) / "snapshots" / RUN
    remote = HadoopStorage(f"file://{tmp_path}/remote", Settings())
    try:
        assert read_all(remote) == expected
        assert remote.runs() == [RUN]
        for file in folder.iterdir():
            os.utime(file, (time.time() - 3700,) * 2)
        assert read_all(remote) == []
        assert remote.runs() == []
    finally:
        remote.close()


def test_a_wrong_hadoop_classpath_is_named(tmp_path):
    settings = Settings({"spool": "hdfs://127.0.0.1:1/spool", "hadoop_classpath": tmp_path})
    with Harvester(settings) as harvester:
        [problem] = harvester.run().problems
    assert "check hadoop_classpath" in problem


def test_a_saved_rdd_is_a_process_with_a_gap(recorded, tmp_path):
    [process] = read_all(LocalStorage(spool(tmp_path, [recorded[0], b'{"event":"rdd_write"}\n'])))
    assert (process.operation, process.outputs) == ("UNKNOWN", ())
    assert [gap.reason for gap in process.gaps] == ["opaque_code"]
