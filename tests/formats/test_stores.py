"""Stores that the first release wrote, with `write_stores.py`, and the answers that it gave."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from spark_lineage.store import Store
from spark_lineage.store.address import sqlite_file
from spark_lineage.store.reading.search import search
from tests.formats.test_released import RELEASED, holds
from tests.formats.write_stores import EDITS
from tests.sources.repository.helpers import run, write
from tests.store.repositories import sync, written
from tests.support.stores import all_answers, copy


def by_reason(record):
    """A version's gap was named by its message, and now is by its reason."""
    return {
        f"gap {value}" if key.startswith("gap ") else key: value for key, value in record.items()
    }


@pytest.fixture
def released(new_store_url):
    url = new_store_url()
    file = RELEASED / "stores" / f"{url.partition(':')[0]}.json.gz"
    content = json.loads(gzip.decompress(file.read_bytes()), object_hook=by_reason)
    if path := sqlite_file(url):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(content["dump"])
    else:
        import psycopg

        with psycopg.connect(url) as database:
            database.execute(content["dump"])
    return url, content["answers"]


def test_it_gives_every_answer_that_it_gave(released):
    url, before = released
    with Store(url) as store:
        after = json.loads(json.dumps(all_answers(store, [2, 5, None])), object_hook=by_reason)
        for new, old in zip(after, before, strict=True):
            assert holds(new, old), (new, old)
        with store.view() as view:
            found = [each["name"] for each in search(view, "users.em")["results"]]
            assert found == ["raw.users.email", "mart.users.email"]
            assert [search(view, "mid.b", deleted=d)["total"] for d in (False, True)] == [0, 1]
        assert store.add([copy("raw.s", "mid.s", 1), copy("raw.a", "mid.b", 1)]) == 0


def test_its_declarations_are_adopted_or_retired(released, tmp_path, monkeypatch):
    url, _ = released
    write(tmp_path / "shop", EDITS[-1])
    monkeypatch.chdir(tmp_path / "shop")
    observed = ["mart.d", "mid.b", "mid.c"]
    assert written(url) == sorted([*observed, "mart.deleted", "mart.dropped", *["mart.users"] * 2])
    sync(url)
    assert written(url) == sorted([*observed, "mart.deleted", "mart.users"])
    assert run("retire", "--store", url, "--unscoped", "--yes").stdout == "deleted.sql: 1 process\n"
    assert written(url) == sorted([*observed, "mart.users"])
