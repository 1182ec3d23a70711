"""Streams and database tables of other producers, as the store shows them."""

import itertools

import pytest

from spark_lineage.store import Store
from spark_lineage.store.reading.details import event
from tests.support.builders import RESOLVER
from tests.support.stores import (
    about,
    action,
    ask,
    foreign_event,
    foreign_table,
    history_of,
    reached,
    receive,
)

A, B, T = (foreign_table(name) for name in ("raw.a", "raw.b", "mart.t"))
JOB = "etl.nightly.totals"
FLINK = {"jobType": {"processingType": "STREAMING", "integration": "FLINK", "jobType": "JOB"}}


def statuses(store, name):
    return [run["status"] for run in history_of(store, name)["runs"]]


@pytest.mark.parametrize(
    ("ending", "status"), [("FAIL", "failed"), ("ABORT", "failed"), ("COMPLETE", "succeeded")]
)
def test_a_flink_2_job_shows_how_it_ended_and_keeps_its_lineage(ending, status):
    """Only its START has a job type and datasets: OpenLineageJobStatusChangedListener, 1.53."""
    start = foreign_event("START", 1, [A], [T], **FLINK)
    for order in itertools.permutations(
        [start, foreign_event("RUNNING", 2), foreign_event(ending, 4)]
    ):
        with Store("sqlite:///:memory:") as store:
            for one in order:
                receive(store, one)
            job = about(store, JOB)
            assert (job["status"], statuses(store, JOB), statuses(store, "mart.t")) == (
                status,
                [status],
                [status],
            )
            assert reached(store, "mart.t") == reached(store, "mart.t", at=3) == {"raw.a"}
            with store.view() as view:
                assert event(view, job["event"])["process"]["run"]["status"] == status


def test_a_stream_is_running_and_a_restart_replaces_its_lineage(store):
    receive(store, foreign_event("START", 1, [A], [T], **FLINK))
    assert (about(store, JOB)["status"], reached(store, "mart.t")) == ("running", {"raw.a"})
    receive(store, foreign_event("FAIL", 2), foreign_event("START", 3, [B], [T], 2, **FLINK))
    assert (statuses(store, JOB), reached(store, "mart.t")) == (["running", "failed"], {"raw.b"})


@pytest.mark.parametrize(
    ("kinds", "status"),
    [
        ("START FAIL COMPLETE", "failed"),
        ("START ABORT RUNNING COMPLETE COMPLETE", "failed"),
        ("START COMPLETE FAIL", "failed"),
        ("START FAIL START RUNNING COMPLETE", "succeeded"),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_failure_stands_unless_the_run_starts_again(store, kinds, status, step):
    events = [foreign_event(kind, at, [A], [T]) for at, kind in enumerate(kinds.split(), 1)]
    for one in events[::step]:
        receive(store, one)
    assert statuses(store, JOB) == [status]
    assert reached(store, "mart.t") == ({"raw.a"} if status == "succeeded" else set())


def dbt_model(namespace, name):
    source = {"namespace": namespace, "name": name}
    lineage = {"fields": {"y": {"inputFields": [{**source, "field": "x"}]}}}
    return foreign_event(inputs=[source], outputs=[foreign_table("mart.t", columnLineage=lineage)])


@pytest.mark.parametrize("ours_first", [True, False])
@pytest.mark.parametrize(
    ("url", "written", "namespace", "read", "meets"),
    [
        ("postgresql://db/shop", "Orders", "postgres://db:5432", "shop.public.orders", True),
        ("postgresql://db/shop", "public.orders", "postgres://db:5432", "shop.orders", True),
        ("sqlserver://db:1;database=shop", "orders", "mssql://db:1", "shop.dbo.orders", True),
        ("postgresql://db/shop", "orders", "postgres://db:5432", "shop.sales.orders", False),
        ("postgresql://db/shop", "orders", "postgres://other:5432", "shop.public.orders", False),
    ],
)
def test_a_table_without_its_schema_meets_the_one_in_the_default_schema(
    store, ours_first, url, written, namespace, read, meets
):
    table = RESOLVER.jdbc(f"jdbc:{url}", written.split("."))
    steps = [
        lambda: store.add([action("INSERT", ["raw.a"], [table], 1)]),
        lambda: receive(store, dbt_model(namespace, read)),
    ]
    assert [step() for step in (steps if ours_first else steps[::-1])] == [1, 1]
    assert ("raw.a" in reached(store, "mart.t")) == meets
    assert ("mart.t" in reached(store, "raw.a", "downstream")) == meets
    assert (f"{table.name}#x" in reached(store, "mart.t.y")) == meets


def test_a_table_that_has_one_name_gets_no_other(store):
    receive(store, dbt_model("postgres://db:5432", "shop.public.orders"))
    assert len(ask(store, "mart.t")["nodes"]) == 3
