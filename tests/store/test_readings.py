"""A reading on its way to the store: through the spool, over HTTP, twice, late and damaged."""

import json
import random
from pathlib import Path

import httpx
import pytest

from spark_lineage.errors import FormatError
from spark_lineage.settings import Settings
from spark_lineage.store import Store
from spark_lineage.store.writing.receiving import understood_parcel
from tests.sources.repository.helpers import run
from tests.store.repositories import copying, sync, written
from tests.support.services import free_port
from tests.support.stores import serving

pytestmark = pytest.mark.slow

A, B, C = (copying(f"mart.{name}") for name in "abc")


@pytest.fixture
def spooled(tmp_path, monkeypatch):
    """Reads a text as job.sql, for a server that is down. Gives the spool's records."""
    monkeypatch.chdir(tmp_path)
    down = f"openlineage+http://127.0.0.1:{free_port()}"

    def read(text, spool="spool"):
        Path("job.sql").write_text(text)
        options = ("--to", down, "--spool", spool, "--set", "delivery.patience=0")
        assert run("parse", "job.sql", *options).status == 3
        lines = [
            line
            for f in Path(spool).glob("outbox/*/0*.jsonl")
            for line in f.read_text().splitlines()
        ]
        return [json.loads(line) for line in lines]

    read.url = down
    return read


def give(store, *records):
    return store.declare([understood_parcel(json.dumps(each).encode()) for each in records])


def test_nothing_shows_until_the_manifest_has_come(spooled, store):
    give(store, *spooled(A, "first"))
    *parts, last = spooled(B + C, "second")
    give(store, *parts)
    assert written(store.url) == ["mart.a"]
    assert give(store, last) == ["retired 1 process no longer declared"]
    assert give(store, *parts, last) == []
    assert written(store.url) == ["mart.b", "mart.c"]


def test_a_missing_part_stays_as_it_was_until_it_comes(spooled, store):
    give(store, *spooled(A, "first"))
    first, second, last = spooled(A + B + C, "second")
    give(store, last)
    assert written(store.url) == ["mart.a", "mart.c"]
    give(store, second, first)
    assert written(store.url) == ["mart.a", "mart.b", "mart.c"]


def test_an_old_reading_that_comes_late_rolls_nothing_back(spooled, store):
    old, new = spooled(A + B, "first"), spooled(C, "second")
    give(store, *new)
    assert "it has a later reading" in give(store, *old)[0]
    assert written(store.url) == ["mart.c"]


def test_readings_wait_in_the_spool(spooled):
    for text in (A + B, B + C, "-- nothing", C):
        spooled(text)
    url = "sqlite:///lineage.db"
    ran = run("flush", "--spool", "spool", "--redirect", spooled.url, "--to", url)
    assert ran.status == 0, ran.stderr
    assert written(url) == ["mart.c"]


def test_a_server_mirrors_with_a_write_token_and_a_small_body_limit(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, token in (("SERVE_READ", "r"), ("SERVE_WRITE", "w")):
        monkeypatch.setenv(f"SPARK_LINEAGE_{name}_TOKEN", token * 16)
    monkeypatch.setenv("OPENLINEAGE_API_KEY", "w" * 16)
    wide = "INSERT INTO mart.w SELECT " + ", ".join(f"c{n}" for n in range(99)) + " FROM raw.a"
    with Store(store.url, Settings({"serve.max_body": "4k"})) as small, serving(small) as address:
        to = f"openlineage+{address}"
        for text, status, tables in ((A + B, 0, "ab"), (A + wide, 3, "a"), ("-- none", 0, "")):
            Path("job.sql").write_text(text)
            sync(to, "job.sql", status=status)
            assert written(store.url) == [f"mart.{name}" for name in tables]
        assert httpx.post(f"{address}/api/v1/lineage/declarations", json={}).status_code == 401


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_a_damaged_scope_is_taken_or_refused_by_name(spooled):
    [record] = spooled(A)
    record["scope"]["manifest"]["synced"] = [[".", "*.sql"]]
    chance, refused = random.Random(1), 0
    with Store("sqlite:///:memory:") as store:
        for number in range(120):
            damaged = json.loads(json.dumps(record))
            damaged["scope"]["reading"]["id"] = str(number)
            holder, key = chance.choice(list(places(damaged["scope"])))
            holder[key] = chance.choice([None, -1, 1 << 70, "", "\0\ud800[z-a]", [], [[]], {"": 1}])
            try:
                give(store, damaged)
            except FormatError as error:
                refused += error.field.startswith("scope.")
    assert 50 < refused < 120
