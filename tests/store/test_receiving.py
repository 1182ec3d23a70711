"""OpenLineage events on their way into the store."""

import itertools
import json
import re

import pytest

from spark_lineage.errors import FormatError
from spark_lineage.settings import Settings
from spark_lineage.sinks import openlineage
from spark_lineage.sources.openlineage import read_run
from spark_lineage.store import Store
from spark_lineage.store.drawing import draw
from spark_lineage.store.reading.details import event
from spark_lineage.store.writing import receiving
from tests.support.stores import (
    about,
    all_answers,
    ask,
    copy,
    foreign_event,
    foreign_table,
    history_of,
    reached,
    receive,
)

A, B, T = (foreign_table(name) for name in ("raw.a", "raw.b", "mart.t"))
JOB = "etl.nightly.totals"


def test_foreign_lineage_joins_ours(store):
    store.add([copy("s3a://lake/landing", "raw.a", 1), copy("mart.t", "mart.u", 1)])
    receive(store, foreign_event(inputs=[A], outputs=[T]))
    assert reached(store, "mart.u") == {"mart.t", "raw.a", "s3://lake/landing"}
    assert [node["possible"] for node in ask(store, "mart.t.x", depth=1)["nodes"]] == [False, True]


def test_events_of_runs_in_any_order_end_in_the_same_state(new_store_url):
    events = [
        foreign_event("START", 1, inputs=[A]),
        foreign_event("COMPLETE", 2, outputs=[T]),
        foreign_event("START", 3, [B], [T], run_number=2),
        foreign_event("FAIL", 4, run_number=2),
    ]
    states = []
    for order in itertools.islice(itertools.permutations(events), 0, None, 7):
        with Store(new_store_url()) as store:
            assert [receive(store, one) for one in (*order, order[0])] == [1, 1, 1, 1, 0]
            assert reached(store, "mart.t") == {"raw.a"}
            states.append(all_answers(store, [2, 3, None]))
    assert all(state == states[0] for state in states)


def test_a_run_under_way_counts_only_until_one_has_finished(store):
    receive(store, foreign_event("START", 1, [A], [T]))
    assert (reached(store, "mart.t"), about(store, JOB)["status"]) == ({"raw.a"}, "running")
    receive(store, foreign_event("COMPLETE", 2), foreign_event("START", 3, [B], [T], run_number=2))
    assert reached(store, "mart.t") == {"raw.a"}
    assert [run["status"] for run in history_of(store, JOB)["runs"]] == ["running", "succeeded"]


def test_a_stream_that_fails_in_the_end_keeps_its_lineage(store):
    stream = {"jobType": {"processingType": "STREAMING", "integration": "FLINK"}}
    receive(store, foreign_event("RUNNING", 1, [A], [T], **stream))
    receive(store, foreign_event("COMPLETE", 2, **stream), foreign_event("FAIL", 3, **stream))
    assert reached(store, "mart.t") == {"raw.a"}


def test_job_events_and_dataset_events(store):
    job = {
        k: v
        for k, v in foreign_event(inputs=[A], outputs=[T]).items()
        if k not in ("run", "eventType")
    }
    described = foreign_table("raw.a", schema={"fields": [{"name": "id", "type": "long"}]})
    receive(store, job, {"eventTime": job["eventTime"], "producer": "x:y", "dataset": described})
    assert about(store, JOB)["evidence"] == "declared"
    assert [node["name"] for node in ask(store, "mart.t")["nodes"]][1:] == [
        "nightly.totals",
        "raw.a",
    ]
    assert about(store, "raw.a")["columns"][0]["type"] == "long"


def test_the_raw_event_is_kept_without_the_job_s_environment(store):
    sent = foreign_event(inputs=[A], outputs=[T])
    sent["run"]["facets"] = {"environmentVariables": {"KEY": "hunter2"}, "airflow": {"try": 1}}
    receive(store, sent)
    with store.view() as view:
        (raw,) = event(view, about(store, JOB)["event"])["openlineage"]
    assert raw["run"]["facets"] == {"airflow": {"try": 1}}


def test_our_own_events_come_back_as_the_same_process(new_store_url):
    processes = [copy("raw.a", "mart.t", 1), copy("mart.t", "s3://lake/out", 2)]
    with Store(new_store_url()) as direct, Store(new_store_url()) as by_events:
        direct.add(processes)
        receive(by_events, *(e for p in processes for e in openlineage.events(p, Settings())))
        assert all_answers(by_events) == all_answers(direct)
        assert receive(by_events, processes[0].to_dict()) == 0
        receive(by_events, *openlineage.events(copy("raw.z", "raw.a"), Settings()))
        assert "raw.z.x" in reached(by_events, "mart.t.x")


@pytest.mark.parametrize(
    ("key", "wrong"),
    [
        ("id", 5),
        ("job", []),
        ("evidence", "hearsay"),
        ("run", {"id": "r", "started": 1, "ended": "x"}),
    ],
)
def test_our_own_json_is_checked_too(key, wrong):
    with Store("sqlite:///:memory:") as store, pytest.raises(FormatError):
        receive(store, json.loads(json.dumps({**copy("db.a", "db.b", 1).to_dict(), key: wrong})))


def with_secrets():
    step = {"type": "DIRECT", "description": "concat(x, 'secret-1')"}
    source = {"namespace": A["namespace"], "name": "raw.a", "field": "x", "transformations": [step]}
    column = {"inputFields": [source], "transformationDescription": "x || 'secret-2'"}
    output = foreign_table(
        "mart.t",
        columnLineage={"fields": {"sourceCode": column}},
        dataSource={"uri": "jdbc:postgresql://me:hunter2@db/shop?ssl=1&password=hunter2"},
    )
    sent = foreign_event(
        inputs=[A, {"namespace": "postgres://me:hunter2@db:5432", "name": "shop.public.t"}],
        outputs=[output],
        sql={"query": "SELECT x FROM raw.a WHERE k = 'secret-3' -- secret-4"},
        sourceCode={"sourceCode": "run(secret-5)"},
    )
    sent["run"]["facets"] = {
        "errorMessage": {"message": "can't cast 'secret-6'\nsecret-7", "stackTrace": "secret-8"},
        "extractionError": {"errors": [{"errorMessage": 'at "secret-9"', "task": "f('secret-0')"}]},
        "airflow": {"task": {"sql": ["SELECT 'secret-a'"]}},
    }
    return sent


@pytest.mark.parametrize("literals", [False, True])
def test_literals_are_kept_only_on_request_and_passwords_never(literals):
    with Store("sqlite:///:memory:", Settings({"literals": literals})) as store:
        receive(store, with_secrets())
        latest = about(store, JOB)["event"]
        with store.view() as view:
            kept = event(view, latest)
        assert "postgres://db:5432/shop.public.t" in reached(store, "mart.t")
    assert "hunter2" not in json.dumps(kept)
    assert len(set(re.findall(r"secret-\w", json.dumps(kept)))) == (11 if literals else 0)
    assert kept["process"]["columns"][0]["column"] == "sourcecode"
    if not literals:
        assert kept["process"]["sql"] == "SELECT x FROM raw.a WHERE k = ?"
        assert kept["process"]["run"]["error"] == "can't cast ?"


def test_another_literal_makes_no_version(store):
    for n in (1, 2):
        sql = {"query": f"INSERT INTO mart.t SELECT * FROM raw.a WHERE day = '2021-09-0{n}'"}
        receive(store, foreign_event("COMPLETE", n, [A], [T], run_number=n, sql=sql))
    assert len(history_of(store, JOB)["versions"]) == 1


def test_a_column_that_the_producer_leaves_out_is_a_gap(store):
    source = {"namespace": A["namespace"], "name": "raw.a", "field": "x"}
    output = foreign_table(
        "mart.t",
        schema={"fields": [{"name": "x"}, {"name": "y"}]},
        columnLineage={"fields": {"x": {"inputFields": [source]}}},
    )
    receive(store, foreign_event(inputs=[A, B], outputs=[output]))
    assert reached(store, "mart.t.x") == {"raw.a.x"}
    assert [node["possible"] for node in ask(store, "mart.t.y")["nodes"]][1:3] == [True, True]
    assert "mart.t.y" in reached(store, "raw.b.z", "downstream")
    assert "no lineage for y" in about(store, "mart.t")["gaps"][0]["message"]


def test_the_raw_event_is_json_that_a_browser_reads(store):
    sent = json.dumps(foreign_event(inputs=[A], outputs=[T], metrics="?"))
    store.receive([store.understood(sent.replace('"?"', "[NaN, -Infinity, 1e999, 1.5]").encode())])
    with store.view() as view:
        (raw,) = event(view, about(store, JOB)["event"])["openlineage"]
    assert raw["job"]["facets"]["metrics"] == [None, None, None, 1.5]


def test_a_column_of_a_renamed_table_says_where_it_went(store):
    previous = {"namespace": T["namespace"], "name": "mart.t"}
    change = {"lifecycleStateChange": "RENAME", "previousIdentifier": previous}
    receive(store, foreign_event(outputs=[foreign_table("mart.u", lifecycleStateChange=change)]))
    assert "mart.t.x [renamed to mart.u]" in draw(ask(store, "mart.u.x"), "text", "upstream")


def test_a_dataset_event_for_a_drop_marks_the_dataset_and_a_job_event_does_not(store):
    def changed(kind, number):
        table = foreign_table("mart.t", lifecycleStateChange={"lifecycleStateChange": kind})
        return {"eventTime": f"2021-09-0{number}T00:00:00Z", "producer": "x:y", "dataset": table}

    plan = changed("DROP", 2)
    plan |= {"job": {"namespace": "etl", "name": "tidy"}, "outputs": [plan.pop("dataset")]}
    deleted = []
    for sent in (
        foreign_event(inputs=[A], outputs=[T]),
        plan,
        changed("DROP", 3),
        changed("CREATE", 4),
    ):
        receive(store, sent)
        deleted.append(about(store, "mart.t")["deleted"])
    assert deleted == [None, None, "2021-09-03T00:00:00.000Z", None]
    assert about(store, JOB)["namespace"] == "etl"


def test_a_long_run_is_put_together_from_a_few_events_and_keeps_them_all(store, monkeypatch):
    def counted(events, resolver):
        sizes.append(len(events))
        return read_run(events, resolver)

    sizes = []
    monkeypatch.setattr(receiving, "read_run", counted)
    events = [foreign_event("RUNNING", n, [A], [T], progress={"done": n}) for n in range(1, 12)]
    assert [receive(store, one) for one in (*events, events[4])] == [*[1] * 11, 0]
    assert max(sizes) == 3
    with store.view() as view:
        assert event(view, about(store, JOB)["event"])["openlineage"] == events
