"""The application's own run, from the listener's snapshots to a destination."""

import json

import pytest

from spark_lineage.model import Application, ParentRun, Process, Run
from spark_lineage.settings import Settings
from spark_lineage.sinks.delivery import deliver
from spark_lineage.sinks.openlineage import events
from spark_lineage.sinks.openlineage_application import ApplicationRuns
from spark_lineage.store import Store
from tests.sinks.helpers import NOON
from tests.support.builders import process
from tests.support.consumers import DataHub, Marquez
from tests.support.openlineage import validate
from tests.support.stores import all_answers, receive


def write(number, job="job.py", **run):
    application = Application("app-1", "app", NOON)
    run = Run(str(number), NOON + number, NOON + number, application=application, **run)
    return process({f"db.t{number}.x": ["db.a.x"]}, job=job, run=run)


def told(writes, end):
    """The events, with the reader's state saved and restored after each write."""
    found, runs = [], ApplicationRuns()
    for each in writes:
        found += runs.with_starts([each])
        runs = ApplicationRuns(json.loads(json.dumps(runs.state())))
    return [event for each in (*found, *runs.ends(end)) for event in events(each, Settings())]


@pytest.mark.parametrize(
    ("statuses", "end", "state"),
    [
        (["failed", "succeeded"], NOON + 9, "COMPLETE"),
        (["succeeded", "failed"], NOON + 9, "FAIL"),
        (["succeeded", "succeeded"], None, "ABORT"),
    ],
)
def test_the_parent_starts_once_before_its_writes_and_ends_after(statuses, end, state):
    made = told([write(n, status=status) for n, status in enumerate(statuses, 1)], end)
    first, *children, last = map(validate, made)
    assert (first["eventType"], len(children), last["eventType"]) == ("START", 4, state)
    assert (first["eventTime"][-5:], last["eventTime"][-5:]) == (
        ".000Z",
        ".009Z" if end else ".002Z",
    )
    parents = {child["run"]["facets"]["parent"]["run"]["runId"] for child in children}
    assert parents == {first["run"]["runId"]} == {last["run"]["runId"]}
    marquez, datahub = Marquez(), DataHub()
    assert {consumer.take(e) for e in made for consumer in (marquez, datahub)} == {200, 201}
    assert marquez.runs[parents.pop()] == ("job.py", state)


def test_every_job_name_has_a_run_that_ends_and_a_schedulers_task_is_left_alone():
    runs, marquez = ApplicationRuns(), Marquez()
    found = [*runs.with_starts(write(n, job=f"job{n}") for n in range(120))]
    assert len(runs.state()) == 100
    for each in (*found, *runs.ends(NOON + 999)):
        for event in events(each, Settings()):
            marquez.take(event)
    assert [state for _, state in marquez.runs.values()] == ["COMPLETE"] * 240
    assert len(told([write(1, parent=ParentRun("air", "dag.task", "7"))], NOON + 9)) == 2


def test_our_store_takes_the_writes_and_nothing_of_the_application():
    with Store("sqlite:///:memory:") as direct, Store("sqlite:///:memory:") as by_events:
        direct.add([write(1)])
        receive(by_events, *told([write(1)], NOON + 9))
        assert all_answers(by_events) == all_answers(direct)


def test_only_openlineage_hears_of_the_application(tmp_path, http_server):
    runs, file = ApplicationRuns(), tmp_path / "lineage.jsonl"
    spooled = [*runs.with_starts([write(1)]), *runs.ends(NOON + 9)]
    to = [str(file), f"openlineage+{http_server.url}"]
    assert deliver(
        spooled, Settings({"to": to, "spool": tmp_path, "delivery.patience": 120})
    ).complete
    assert [Process.from_dict(json.loads(line)) for line in file.read_text().splitlines()] == [
        write(1)
    ]
    types = [request.json()["eventType"] for request in http_server.requests]
    assert types == ["START", "START", "COMPLETE", "COMPLETE"]
