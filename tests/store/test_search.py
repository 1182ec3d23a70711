"""Search, pages of runs, and the value that tells a page to reload."""

import random

import pytest

from spark_lineage.graph import Tag
from spark_lineage.graph.patterns import ColumnPattern
from spark_lineage.store.reading import history
from spark_lineage.store.reading.details import details
from spark_lineage.store.reading.lookup import find, with_ids
from spark_lineage.store.reading.nodes import everything
from spark_lineage.store.reading.search import search
from tests.store.test_history import random_events
from tests.support.builders import process
from tests.support.stores import action, copy, dataset, day, drop, foreign_event, receive

pytestmark = pytest.mark.slow


def names(view, text, **options):
    return [found["name"] for found in search(view, text, **options)["results"]]


@pytest.mark.parametrize("seed", range(3))
def test_the_index_says_what_the_events_do(store, seed):
    for event in random_events(random.Random(seed)):
        store.add([event])
    with store.view() as now, store.view(day(99)) as worked_out:
        for text in ("", "x", "y", "db.a", "a.x", "lake/p#", "p/q#z", "job"):
            for deleted in (False, True):
                assert search(now, text, deleted=deleted) == search(
                    worked_out, text, deleted=deleted
                )


def test_every_part_of_a_name_finds_it(store):
    jobs = ["it's a\\b", "é😀 & !c:*", "50%_(x)|/", "abc bcd"]
    store.add(copy("raw.a", "mart.t", 1, job=job) for job in jobs)
    parts = {job[at : at + size] for job in jobs for at in range(len(job)) for size in (1, 2, 4)}
    with store.view() as view:
        for text in sorted({"abcd", *jobs, *(part.strip() for part in parts)}):
            found = search(view, text, kind="process", limit=1)
            holding = sorted((job for job in jobs if text in job), key=len)
            assert found["total"] == len(holding), text
            assert {each["name"] for each in found["results"]} <= set(holding)


def test_pages_hold_every_result_once(store):
    store.add(copy("raw.users", f"mart.users{n}", 1, "user_id", job=f"j{n % 9}") for n in range(30))
    store.add([copy("raw.a", "raw.b", 1, job="users.py")])
    with store.view() as view:
        pages = [search(view, "user", limit=7, offset=offset) for offset in range(0, 70, 7)]
        assert [page["totals"] for page in pages] == [
            {"dataset": 31, "column": 31, "process": 1}
        ] * 10
        assert [page["more"] for page in pages] == [True] * 8 + [False] * 2
        assert len({found["id"] for page in pages for found in page["results"]}) == 63
        assert {found["type"] for found in pages[0]["results"]} == {"dataset", "column", "process"}
        assert names(view, "user", kind="process") == ["users.py"]
        assert names(view, "users.user_id") == ["raw.users.user_id"]


def test_a_tag_lists_every_column_that_shows_it(store):
    users = dataset("raw.users", "mail string the PII address", "ip string", "age int")
    store.add([action("CREATE_TABLE", [], [users], 1), copy("raw.users", "mid.a", 1, "mail")])
    store.add(copy("mid.a", f"mart.t{n}", 1, "mail") for n in range(30))
    store.add([process({"mid.b.host": ["raw.users.ip"], "mid.b.n": ["raw.users.age"]})])
    store.add([copy("s3://lake/in", "mid.c", 1, "card"), drop("mart.t0", 2)])
    patterns = tuple(map(ColumnPattern, ["raw.*.ip", "s3://lake/in#card"]))
    tags = [Tag("PII", patterns, ("pii",)), Tag("other", (ColumnPattern("age"),))]
    for at in (None, day(9999)):
        with store.view(at) as view:
            nodes = with_ids(view, [node["id"] for node in everything(view)["nodes"]])
            shown = {
                f"{node['id']}:{column['name']}"
                for node in details(view, nodes, tags[:1])
                for column in node.get("columns", ())
                if column["tags"]
            }
            found = search(view, "#pii", tags=tags, deleted=True)["results"]
            assert ({each["id"] for each in found}, len(shown)) == (shown, 36)
            assert [search(view, text, tags=tags)["total"] for text in ("tag:pii", "pii")] == [
                35
            ] * 2
    store.add([copy("mid.a", "mart.new", 3, "mail")])
    with store.view() as view:
        assert "mart.new.mail" in names(view, "#pii", tags=tags)


def test_runs_come_in_pages_as_of_a_time(store):
    store.add(copy("raw.a", "mart.t", number) for number in range(1, 21))
    with store.view(day(12)) as view:
        for name in ("mart.t", "etl/job.sql"):
            page = history.runs(view, find(view, name).node, limit=3, offset=8)
            assert ([run["at"][8:10] for run in page["runs"]], page["total"]) == (
                ["04", "03", "02"],
                12,
            )


def test_the_revision_changes_with_the_store_and_only_then(store):
    def revision():
        with store.view() as view:
            return history.revision(view)

    seen = [revision()]
    for change in (
        lambda: store.add(copy("raw.a", "mart.t", number) for number in range(1, 5)),
        lambda: receive(store, foreign_event("START")),
        lambda: receive(store, foreign_event("COMPLETE", 2)),
        lambda: store.prune(day(3.5)),
        lambda: store.purge(copy("raw.a", "mart.t").id),
    ):
        change()
        seen.append(revision())
    store.add([copy("raw.a", "mart.t", 1)])
    assert len({*seen, revision()}) == len(seen) == 6
