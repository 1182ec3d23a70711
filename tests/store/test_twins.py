"""A write that is both read from source and observed is one process."""

from dataclasses import replace
from itertools import permutations

import pytest

from spark_lineage import parse_sql
from spark_lineage.store import Store
from spark_lineage.store.reading.search import search
from tests.store.repositories import written
from tests.support.stores import (
    about,
    copy,
    day,
    foreign_event,
    foreign_table,
    history_of,
    reached,
    receive,
)

pytestmark = pytest.mark.slow

DECLARED = copy("raw.new", "mart.t", job="etl/load.py")
OBSERVED = copy("raw.old", "mart.t", 3, job="load.py")


def test_in_any_order_there_is_one_process_with_both_lines_of_edges(new_store_url):
    edited = copy("raw.newer", "mart.t", job="etl/load.py")
    for steps in list(permutations([(DECLARED, 1), (OBSERVED, 3), (edited, 4)]))[::2]:
        with Store(new_store_url()) as store:
            for process, number in steps:
                store.add([process], at=day(number))
            assert written(store.url) == written(store.url, day(2)) == ["mart.t"]
            assert reached(store, "mart.t.x") == {"raw.old.x", "raw.newer.x"}
            assert reached(store, "mart.t", at=2) == {"raw.new"}
            assert (
                about(store, DECLARED.id)["id"] == about(store, "etl/load.py")["id"] == OBSERVED.id
            )
            versions = history_of(store, OBSERVED.id)["versions"]
            assert [each["evidence"] for each in versions] == ["declared", "observed", "declared"]


def test_where_they_disagree(store):
    store.add([DECLARED, OBSERVED])
    with store.view() as view:
        assert search(view, "load")["total"] == 1
    found = about(store, DECLARED.id)["agreement"]
    assert (found["declared"]["job"], found["observed"]["job"]) == ("etl/load.py", "load.py")
    assert {
        each["fact"]: (each["declared"], each["observed"]) for each in found["differences"]
    } == {
        "reads raw.new": ("yes", None),
        "reads raw.old": (None, "yes"),
        "column x": ("raw.new.x (identity)", "raw.old.x (identity)"),
    }
    store.add([copy("raw.new", "mart.t", 4, job="load.py")])
    assert about(store, DECLARED.id)["agreement"]["differences"] == []
    assert "agreement" not in about(store, DECLARED.id, at=4)


def test_a_column_known_only_by_its_position_agrees_with_the_one_that_ran_there(tmp_path):
    sql = "INSERT INTO mart.t SELECT x FROM raw.old"
    declared = replace(parse_sql(sql)[0], job="etl/load.py")
    columns = tuple(column._replace(position=0) for column in OBSERVED.columns)
    assert declared.columns[0].by_position
    with Store(tmp_path / "lineage.db") as store:
        store.add([declared, replace(OBSERVED, columns=columns)])
        assert about(store, OBSERVED.id)["agreement"]["differences"] == []


@pytest.mark.parametrize(
    ("others", "count"),
    [
        ([copy("raw.new", "mart.t", 3, job="unload.py")], 2),
        ([copy("raw.new", "mart.t", 3, job="old/load.py")], 2),
        ([OBSERVED, copy("raw.other", "mart.t", job="old/load.py")], 3),
        ([OBSERVED, copy("raw.old", "mart.t", job="old/load.py")], 2),
        ([replace(OBSERVED, operation="DELETE", id="1")], 2),
        ([replace(OBSERVED, operation="MERGE", id="1")], 2),
    ],
)
def test_a_pair_is_never_guessed(tmp_path, others, count):
    with Store(tmp_path / "lineage.db") as store:
        for process in (DECLARED, *others):
            store.add([process])
        assert written(store.url) == ["mart.t"] * count
        assert about(store, DECLARED.id)["id"] == DECLARED.id


@pytest.mark.parametrize("operation", ["INSERT", "MERGE"])
@pytest.mark.parametrize(
    ("job", "facets"),
    [("load.py", {}), ("nightly", {"sourceCodeLocation": {"path": "repo/etl/load.py"}})],
)
def test_another_producer_s_job_is_paired_by_its_name_or_file(tmp_path, operation, job, facets):
    ran = foreign_event("COMPLETE", 3, [foreign_table("raw.old")], [foreign_table("mart.t")])
    ran["job"] |= {"name": job, "facets": facets}
    with Store(tmp_path / "lineage.db") as store:
        store.add([replace(DECLARED, operation=operation)])
        receive(store, ran)
        assert written(store.url) == ["mart.t"]
        differences = about(store, DECLARED.id)["agreement"]["differences"]
        assert {"fact": "reads raw.old", "declared": None, "observed": "yes"} in differences


def test_purging_it_takes_both(store):
    store.add([DECLARED, OBSERVED, copy("raw.a", "mart.u", 1)])
    assert store.purge(OBSERVED.id) == 2
    assert written(store.url) == ["mart.u"]
