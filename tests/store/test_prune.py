"""Pruning bounds what is kept, and changes nothing from its time on."""

import random

import pytest
from sqlalchemy import func, select

from spark_lineage.store import Store, tables
from spark_lineage.store.reading import columns, details, history, lookup, nodes
from spark_lineage.store.reading.search import search
from spark_lineage.store.values import iso
from tests.sources.repository.helpers import run as command
from tests.store.test_history import random_events
from tests.support.stores import (
    copy,
    day,
    foreign_event,
    foreign_table,
    history_of,
    reached,
    receive,
)

pytestmark = pytest.mark.slow

A, T = foreign_table("raw.a"), foreign_table("mart.t")


def graph(store, number):
    with store.view(number and day(number)) as view:
        whole = nodes.everything(view)
        found = lookup.with_ids(view, [node["id"] for node in whole["nodes"]])
        datasets = [node for node in found if not node.is_process]
        edges = [columns.traced(view, lookup.Place(node), ["upstream"]) for node in datasets]
        known = details.details(view, datasets), search(view, "x", deleted=True)
        return whole, edges, known


def counts(store):
    with store.database.reading() as connection:
        return {
            name.removeprefix("lineage_"): connection.scalar(
                select(func.count()).select_from(table)
            )
            for name, table in tables.metadata.tables.items()
        }


@pytest.mark.parametrize("seed", range(3))
def test_the_graph_stays_as_it_was(store, seed):
    chance = random.Random(seed)
    store.add([*random_events(chance), *random_events(chance), copy("db.a", "db.z")])
    before = graph(store, None)
    for number in (3.5, 5.5, 9):
        assert store.prune(day(number)).runs
        assert graph(store, None) == before


def test_what_is_kept_does_not_grow_with_the_runs(store):
    sizes = []
    for first in (1, 11):
        for n in range(first, first + 10):
            store.add([copy(f"raw.in{n % 2}", "mart.u", n)])
            receive(store, foreign_event("COMPLETE", n, [A], [T], run_number=n))
        pruned = store.prune(day(first + 7.5))
        sizes.append({**counts(store), "prunings": 0})
    assert (sizes[0], pruned) == (sizes[1], (20, 10))
    found = history_of(store, "etl.nightly.totals")
    assert [each["at"][8:10] for each in found["runs"]] == ["20", "19"]
    assert found["versions"][0]["since"].startswith("2021-09-01")
    assert reached(store, "mart.u", at=18.7) == {"raw.in0"}
    with store.view() as view:
        assert history.horizon(view) == day(18.5)


@pytest.mark.parametrize("retention", ["90", "6m"])
def test_a_retention_that_may_mean_days_or_months_is_refused(tmp_path, retention):
    with Store(tmp_path / "lineage.db") as store:
        store.add([copy("raw.a", "mart.t", number) for number in (1, 2, 3)])
        refused = command("prune", "--store", store.url, "--retention", retention)
        assert (refused.status, "hours or days" in refused.stderr) == (2, True)
        assert len(history_of(store, "mart.t")["runs"]) == 3


@pytest.mark.parametrize("asked", ["upstream", "impact"])
def test_a_question_about_a_pruned_time_is_warned_of(tmp_path, asked):
    with Store(tmp_path / "lineage.db") as store:
        store.add([copy("raw.a", "mart.t", number) for number in (1, 2, 5)])
        store.prune(day(4))
        for number, warned in ((3, True), (6, False)):
            ran = command(asked, "mart.t", "--store", store.url, "--at", iso(day(number)))
            assert ("were pruned, so this time may lack lineage" in ran.stderr) == warned


def test_a_stray_event_of_a_pruned_run_erases_nothing(store):
    receive(store, foreign_event("COMPLETE", 2, [A], [T]))
    assert "say how much" in command("prune", "--store", store.url).stderr
    said = command("prune", "--store", store.url, "--retention", "90d").stderr
    assert "0 runs and 1 received event" in said
    receive(store, foreign_event("START", 1))
    assert reached(store, "mart.t") == {"raw.a"}
    assert len(history_of(store, "mart.t")["runs"]) == 1
