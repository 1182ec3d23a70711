import pytest

from spark_lineage.model import ParentRun, Run
from spark_lineage.settings import Settings
from spark_lineage.sinks.delivery import deliver
from spark_lineage.sinks.openlineage import restore
from tests.sinks.helpers import NOON, numbered, wide
from tests.support.http import Server
from tests.support.openlineage import column_sources, validate


@pytest.fixture
def send(tmp_path):
    def to(url, processes):
        settings = Settings({"to": url, "spool": tmp_path, "delivery.patience": 120})
        report = deliver(processes, settings)
        assert report.complete, report.lines()

    return to


def test_kafka_keys_keep_a_pipeline_together(kafka, send):
    topic = kafka.topic()
    parent = ParentRun("air", "dag.task", "run", ParentRun("air", "dag", "run"))
    scheduled = wide(1, run=Run("1", NOON, NOON, parent=parent))
    (parsed,) = numbered(1)
    send(f"openlineage+kafka://{kafka.bootstrap}/{topic}", [scheduled, parsed])
    records = kafka.read(topic)
    assert [(record.key, validate(record)["eventType"]) for record in records] == [
        (b"run:air/dag", "START"),
        (b"run:air/dag", "COMPLETE"),
        (f"run:default/0.mart.t0.{parsed.id[:8]}".encode(), "START"),
        (f"run:default/0.mart.t0.{parsed.id[:8]}".encode(), "COMPLETE"),
    ]


def test_five_thousand_columns_pass_a_broker_with_its_default_limit(kafka, send):
    topic, subject = kafka.topic(), wide(5000)
    send(f"openlineage+kafka://{kafka.bootstrap}/{topic}", [subject])
    _, record = kafka.read(topic)
    event = validate(record)
    assert len(record.value) > 1 << 20
    assert (len(column_sources(event)), restore(event)) == (5000, subject)


def test_the_environment_names_the_server_and_its_key(http_server, send, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_URL", http_server.url)
    monkeypatch.setenv("OPENLINEAGE_API_KEY", "the-key")
    monkeypatch.setenv("OPENLINEAGE_NAMESPACE", "etl")
    send(None, numbered(1, ran=True))
    assert [
        (r.path, r.headers["Authorization"], validate(r.body)["job"]["namespace"])
        for r in http_server.requests
    ] == [("/api/v1/lineage", "Bearer the-key", "etl")] * 2
    with Server() as other:
        send(f"openlineage+{other.url}/events?tenant=a", numbered(1))
        monkeypatch.setenv("SPARK_LINEAGE_OPENLINEAGE_API_KEY", "ours")
        send(f"openlineage+{other.url}", numbered(1))
    assert [
        (request.path, request.headers["Authorization"]) for request in other.requests[::2]
    ] == [
        ("/events?tenant=a", None),
        ("/api/v1/lineage", "Bearer ours"),
    ]


def test_a_run_is_started_once_although_its_end_is_retried(http_server, send):
    http_server.respond = lambda request: (503 if len(http_server.requests) == 2 else 201, {}, "")
    send(f"openlineage+{http_server.url}", numbered(1, ran=True))
    types = [request.json()["eventType"] for request in http_server.requests]
    assert types == ["START", "COMPLETE", "COMPLETE"]
