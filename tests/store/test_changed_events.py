"""Valid events with one field changed. Each is stored, or refused by the field's name."""

import json
import re
import uuid

import pytest

from spark_lineage.store.consuming import consume
from tests.sources.openlineage.test_events import from_spark
from tests.store.test_consuming import publish
from tests.support.mutating import changed
from tests.support.stores import about, all_answers, foreign_event, foreign_table
from tests.web.test_api import client_of

pytestmark = pytest.mark.slow


def failed_run():
    event = foreign_event("FAIL", 2, [foreign_table("raw.a")], [foreign_table("mart.t")], 2)
    event["job"]["facets"] = {"sourceCodeLocation": {"path": "etl/load.py"}}
    event["run"]["facets"] = {
        "errorMessage": {"message": "no table raw.a", "stackTrace": "at load"},
        "extractionError": {"errors": [{"errorMessage": "cannot parse", "task": "SELECT 1"}]},
        "parent": {"job": {"namespace": "air", "name": "dag"}, "run": event["run"].copy()},
        "processing_engine": {"name": "spark", "version": "3.5.1"},
    }
    return event


def job_event():
    event = foreign_event(inputs=[{"namespace": "postgres://db:5432", "name": "shop.public.a"}])
    source = {"type": "DATASET", "namespace": "kafka://broker:9092", "name": "clicks", "field": "x"}
    entry = {**foreign_table("mart.u"), "type": "DATASET", "fields": {"x": {"inputs": [source]}}}
    event["job"]["facets"] = {"lineage": {"entries": [entry]}}
    return {key: value for key, value in event.items() if key not in ("run", "eventType")}


def dataset_event():
    previous = {"namespace": "hive://metastore:9083", "name": "mart.old"}
    table = foreign_table(
        "mart.new",
        lifecycleStateChange={"lifecycleStateChange": "RENAME", "previousIdentifier": previous},
        schema={"fields": [{"name": "x", "type": "int", "description": "pii"}]},
        catalog={"name": "lake", "framework": "iceberg", "type": "hive"},
        datasetType={"datasetType": "TABLE", "subType": "EXTERNAL"},
        storage={"fileFormat": "parquet"},
    )
    return {"eventTime": "2021-09-03T00:00:00Z", "producer": "x:y", "dataset": table}


VALID = [from_spark(), failed_run(), job_event(), dataset_event()]


def changes(count, seed):
    """Most get a run of their own, so that no later event hides the change."""
    found = [change for event in VALID for change in changed(event, count, seed)]
    for number, (path, event) in enumerate(found):
        if "run" in event and path not in [("run",), ("run", "runId")] and number % 4:
            event["run"]["runId"] = str(uuid.UUID(int=number))
    return found


def names_the_field(refusal, path):
    """The changed field, or one inside it. Without a part that says what kind it is, another."""
    named = re.sub(r"\[(\d+)\]", r".\1", refusal.partition(" ")[0])
    return f"{named}.".startswith("".join(f"{key}." for key in path)) or (
        path in [("job",), ("dataset",)] and refusal == "job is missing"
    )


def can_be_read(store):
    """A purge decodes each process that names its dataset, and writes it again."""
    answers = all_answers(store)
    return json.dumps(answers) and all(
        store.purge(about(store, name)["id"])
        for name in ("sales.orders", "mart.t", "lake.mart.old")
    )


def test_posted_one_at_a_time(store):
    statuses = set()
    with client_of(store) as api:
        for path, event in changes(40, seed=store.database.sqlite):
            answer = api.post("/lineage", content=json.dumps(event))
            statuses.add(answer.status_code)
            assert answer.status_code in (201, 400), (path, answer.text)
            assert answer.is_success or names_the_field(answer.json()["error"], path), answer.text
    assert statuses == {201, 400}
    assert can_be_read(store)


def test_posted_in_a_batch(store):
    paths, events = zip(*changes(100, seed=2 + store.database.sqlite), strict=True)
    with client_of(store) as api:
        answer = api.post("/lineage/batch", content=json.dumps(events))
    assert answer.status_code == 200, answer.text
    assert 0 < answer.json()["summary"]["failed"] < len(events)
    for failure in answer.json()["failed_events"]:
        assert names_the_field(failure["reason"], paths[failure["index"]]), failure
    assert can_be_read(store)


def test_consumed(store, kafka):
    topic = f"openlineage+kafka://{kafka.bootstrap}/{kafka.topic()}"
    events = [event for _, event in changes(100, seed=4 + store.database.sqlite)]
    publish(topic, *events)
    tally = consume(store, topic, "changed", once=True)
    assert 0 < tally.skipped < tally.read == len(events)
    assert consume(store, topic, "changed", once=True).read == 0
    assert can_be_read(store)
