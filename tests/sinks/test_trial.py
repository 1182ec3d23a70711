import json
import random
import shutil
import subprocess
import sys
import threading
import time

import pytest

from spark_lineage.settings import Settings
from spark_lineage.sinks import trial
from spark_lineage.sinks.delivery import Delivery, deliver
from spark_lineage.sinks.spool import queue
from tests.formats.test_released import RELEASED
from tests.sinks.helpers import dropping, numbered, writing
from tests.sinks.openmetadata.server import TOKEN, OpenMetadata
from tests.support.flaky import FlakyCatalog
from tests.support.services import wait_until


def runs(count, start=0):
    return numbered(count, start, ran=True)


def without(count, bad):
    return [job for job in range(count) if job not in bad]


def flush(catalog, *options):
    command = [sys.executable, "-m", "spark_lineage", "flush", "--spool", catalog.spool, *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    "bad", [[0], [6], [11], [0, 1, 2], [4, 5, 6, 7, 8], [1, 3, 5, 7, 9, 11], [0, 11]], ids=str
)
def test_bad_records_are_set_aside_wherever_they_are(flaky, bad):
    flaky.fails(*bad)
    report = deliver(runs(12), flaky.settings())
    assert (report.sent, report.waiting, flaky.set_aside) == (12 - len(bad), 0, bad)
    assert flaky.first_arrivals == flaky.last_arrivals == without(12, bad)
    assert f"mart.t{bad[0]}: HTTP 500: said of {bad[0]} (while other" in report.lines()[1]


def test_a_long_run_of_bad_records_at_the_start_is_got_past(flaky, monkeypatch):
    monkeypatch.setattr(queue, "_FILE_BYTES", 1)
    flaky.fails(*range(20))
    for process in runs(22):
        flaky.outbox.append([process])
    assert deliver([], flaky.settings()).set_aside == 20
    assert flaky.last_arrivals == [20, 21]


@pytest.mark.parametrize("status", [403, 404, 408, 502, 503, 504])
def test_other_failures_of_one_record_are_treated_alike(flaky, status):
    flaky.fails(2, status=status)
    assert deliver(runs(5), flaky.settings()).sent == 4
    assert flaky.set_aside == [2]


@pytest.mark.parametrize("answer", [401, 429, (500, {"Retry-After": 0}, "")], ids=str)
def test_a_server_that_asks_for_rest_or_a_login_is_asked_nothing_else(flaky, answer, monkeypatch):
    monkeypatch.setattr("spark_lineage.sinks.sender._DENIED_PAUSE", 0.001)
    monkeypatch.setattr(trial, "OVERDUE", 0)
    flaky.fails(1, status=answer)
    flaky.send_until_asked(10, runs(3))
    assert (flaky.asked[:2], set(flaky.asked[2:]), flaky.status.waiting) == ([0, 0], {1}, 2)


def test_a_request_for_rest_ends_a_trial(flaky):
    flaky.answer = lambda job: {1: 500, 2: (429, {"Retry-After": 900}, "")}.get(job, 200)
    report = deliver(runs(5), flaky.settings())
    assert (report.waiting, flaky.asked[-1], flaky.asked.count(2)) == (4, 2, 1)


def test_a_record_on_which_the_server_hangs_up_is_set_aside(flaky):
    def answer(job):
        if job == 1:
            raise ConnectionResetError
        return 200

    flaky.answer = answer
    report = deliver(runs(3), flaky.settings())
    assert (report.set_aside, flaky.last_arrivals) == (1, [0, 2])


@pytest.mark.slow
def test_one_flush_gets_past_a_record_that_is_never_answered(flaky):
    release = threading.Event()
    flaky.answer = lambda job: 503 if job == 1 and release.wait(60) else 200
    flaky.outbox.append(runs(3))
    with Delivery(flaky.settings(timeout=1.5, patience=1)) as delivery:
        report = delivery.deliver(urls=[flaky.url], thorough=True)
    release.set()
    assert (report.sent, report.set_aside) == (2, 1)
    assert "did not answer in time" in report.lines()[1]


@pytest.mark.parametrize("health", [200, 500])
@pytest.mark.parametrize("delivered", [0, 3])
def test_500_to_every_write_sets_nothing_aside(flaky, health, delivered):
    deliver(runs(delivered), flaky.settings())
    flaky.health, flaky.answer = health, lambda job: 500
    flaky.send_until_asked(40, runs(8, delivered))
    assert (flaky.status.waiting, flaky.set_aside) == (8, [])
    assert "HTTP 500: said of" in flaky.status.last_error
    flaky.answer = lambda job: 200
    assert deliver([], flaky.settings()).complete
    assert flaky.taken == list(range(delivered + 8))


def test_a_server_that_takes_only_repeats_is_in_an_outage(flaky):
    flaky.answer = lambda job: 200 if job < 3 else 500
    flaky.send_until_asked(60, runs(8))
    assert (flaky.status.waiting, flaky.set_aside) == (5, [])


def test_a_lone_record_waits_until_another_shows_the_server_well(flaky):
    flaky.fails(0)
    flaky.send_until_asked(5, runs(1))
    assert (flaky.status.waiting, flaky.set_aside) == (1, [])
    assert deliver(runs(1, 1), flaky.settings()).sent == 1
    assert flaky.set_aside == [0]


def test_a_sender_that_gets_one_record_at_a_time_needs_no_later_one(flaky):
    flaky.fails(1)
    with Delivery(flaky.settings()) as delivery:
        for process in runs(3):
            delivery.spool([process])
            assert not delivery.deliver().waiting
    assert (flaky.set_aside, flaky.last_arrivals) == ([1], [0, 2])


def test_what_looks_like_an_outage_is_put_to_the_test_in_the_end(flaky, monkeypatch):
    flaky.fails(0, status=503)
    flaky.send_until_asked(5, runs(3))
    assert set(flaky.asked) == {0}
    monkeypatch.setattr(trial, "OVERDUE", 0)
    assert deliver([], flaky.settings()).sent == 2
    assert flaky.set_aside == [0]


def test_an_old_record_is_not_repeated(flaky, monkeypatch):
    monkeypatch.setattr(queue, "_LAST_SECONDS", 0)
    flaky.fails(1)
    deliver(runs(3), flaky.settings())
    assert (flaky.set_aside, flaky.taken.count(0)) == ([1], 1)


def test_a_removal_is_neither_repeated_nor_sent_ahead_of_its_table(flaky):
    flaky.fails(1)
    steps = [dropping(0, "mart.t"), writing(1, "mart.t"), dropping(2, "mart.t"), *runs(1, 3)]
    deliver(steps, flaky.settings())
    assert (flaky.set_aside, flaky.taken) == ([1], [0, 3, 3, 2, 3])


def test_a_server_that_dies_in_a_trial_has_nothing_set_aside(flaky):
    flaky.answer = lambda job: 500 if job == 1 or flaky.taken.count(0) > 1 else 200
    flaky.send_until_asked(40, runs(4))
    assert (flaky.status.waiting, flaky.set_aside) == (3, [])


@pytest.mark.parametrize("seed", range(40))
def test_an_outage_sets_nothing_aside_and_keeps_the_order(flaky, seed):
    chance = random.Random(seed)
    start, status = chance.choice([0, chance.randrange(16)]), chance.choice([404, 500, 500, 503])
    down = range(start + 1, start + chance.randrange(2, 30))
    flaky.health = chance.choice([200, status])
    flaky.answer = lambda job: status if len(flaky.asked) in down else 200
    report = deliver(runs(8), flaky.settings())
    assert (report.sent, report.complete, flaky.last_arrivals) == (8, True, list(range(8)))
    nothing_to_repeat = start < 2 and (status, flaky.health) == (500, 200)
    assert nothing_to_repeat or flaky.first_arrivals == list(range(8))


@pytest.mark.parametrize("seed", range(25))
def test_whatever_a_server_does_nothing_is_lost(flaky, seed, monkeypatch):
    monkeypatch.setattr("spark_lineage.sinks.sender._DENIED_PAUSE", 0.001)
    chance = random.Random(seed)
    monkeypatch.setattr(trial, "OVERDUE", chance.choice([0, 10]))
    bad, noise = set(chance.sample(range(10), chance.randrange(4))), chance.random() * 0.8
    calm = chance.randrange(20, 120)

    def answer(job):
        if len(flaky.asked) > calm:
            return 200
        if job in bad or chance.random() < noise:
            return chance.choice([500] * 8 + [302, 400, 401, 403, 404, 429, 503])
        return 200

    flaky.answer = answer
    report = deliver(runs(10), flaky.settings())
    aside = flaky.set_aside
    assert (report.sent, report.waiting) == (10 - len(aside), 0)
    assert [job for job in flaky.last_arrivals if job not in aside] == without(10, aside)
    flaky.answer = lambda job: 200
    assert flaky.outbox.resend(flaky.url) == len(aside)
    assert deliver([], flaky.settings()).complete
    assert (sorted(flaky.first_arrivals), flaky.outbox.urls()) == (list(range(10)), [])


def test_atlas_sets_aside_a_process_that_it_fails_on(http_server, tmp_path, haste):
    http_server.respond = lambda request: (500 if b"mart.t1" in request.body else 200, {}, {})
    given = {"to": f"atlas+{http_server.url}", "spool": tmp_path, "delivery.patience": 60}
    report = deliver(runs(3), Settings(given))
    assert (report.sent, report.set_aside) == (2, 1)


def test_a_search_that_atlas_answers_is_no_sign_that_it_can_write(http_server, tmp_path, haste):
    http_server.respond = lambda request: (500 if request.path.endswith("bulk") else 200, {}, {})
    given = {"to": f"atlas+{http_server.url}", "spool": tmp_path, "delivery.patience": 60}
    with Delivery(Settings(given)) as delivery:
        delivery.spool([*runs(1), dropping(1, "hdfs://ns1/a")])
        delivery.wake()
        wait_until(lambda: len(http_server.requests) > 60, "several trials")
        assert delivery.deliver(0).set_aside == 0


@pytest.mark.parametrize(("failing", "counts"), [([1], (3, 1)), ([1, 2, 3], (1, 0))])
def test_openmetadata_is_well_only_if_it_takes_something_new(
    http_server, tmp_path, haste, monkeypatch, failing, counts
):
    monkeypatch.setenv("SPARK_LINEAGE_OPENMETADATA_TOKEN", TOKEN)
    catalog = OpenMetadata()
    catalog.add("tables", "hive.default.sales.orders", ["amount"])
    for number in range(4):
        catalog.add("tables", f"hive.default.mart.t{number}", ["total"])

    def respond(request):
        is_bad = any(b"mart.t%d" % number in request.body for number in failing)
        return (500, {}, "") if is_bad else catalog(request)

    http_server.respond = respond
    given = {"to": f"openmetadata+{http_server.url}", "spool": tmp_path}
    with Delivery(Settings(given)) as delivery:
        delivery.spool(runs(4))
        delivery.wake()
        wait_until(lambda: len(catalog.edges) == 3 or len(http_server.requests) > 200, "trials")
        report = delivery.deliver(60 if counts[1] else 0)
    assert (report.sent, report.set_aside) == counts


def test_datazone_sets_aside_a_process_that_it_fails_on(http_server, tmp_path, haste, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", http_server.url)
    http_server.respond = lambda request: (500 if b"mart.t1" in request.body else 200, {}, {})
    given = {"to": "datazone://dzd_abc", "spool": tmp_path, "delivery.patience": 60}
    report = deliver(runs(3), Settings({**given, "datazone.region": "eu-west-1"}))
    assert (report.sent, report.set_aside) == (2, 1)


@pytest.mark.slow
def test_one_flush_as_it_comes_delivers_99_of_100(http_server, tmp_path):
    catalog = FlakyCatalog(http_server, tmp_path)
    catalog.fails(50)
    catalog.outbox.append(runs(100))
    with flush(catalog) as first:
        assert "99 sent, 1 set aside" in first.stdout.read()
    assert (first.returncode, catalog.first_arrivals) == (3, without(100, [50]))


@pytest.mark.slow
def test_one_flush_as_it_comes_sets_nothing_aside_in_an_outage(http_server, tmp_path):
    catalog = FlakyCatalog(http_server, tmp_path)
    catalog.answer = lambda job: 500
    catalog.outbox.append(runs(100))
    with flush(catalog) as only:
        assert "0 sent, 100 waiting: HTTP 500" in only.stdout.read()
    assert (only.returncode, catalog.set_aside) == (3, [])


@pytest.mark.slow
def test_the_listeners_worker_sets_a_record_aside_before_it_must_exit(http_server, tmp_path):
    shutil.copytree(RELEASED / "snapshots-spool", tmp_path / "spool")
    [file] = tmp_path.rglob("*.jsonl")
    catalog = FlakyCatalog(http_server, tmp_path / "spool")
    http_server.respond = lambda request: (500 if b"OVERWRITE" in request.body else 200, {}, "")
    text = file.read_text().replace("observed.jsonl", catalog.url)
    file.write_text(text)
    header = json.loads(text.partition("\n")[0])
    header["settings"]["properties"]["spark.lineage.exit_wait"] = "60s"
    code = "from spark_lineage.listener.worker import main; main()"
    command = [sys.executable, "-c", code, "work", catalog.spool]
    ran = subprocess.run(command, input=json.dumps(header), capture_output=True, text=True)
    assert (ran.returncode, "1 set aside" in ran.stdout) == (3, True), ran.stdout + ran.stderr
    assert catalog.status.waiting == 0


@pytest.mark.slow
def test_two_flushes_at_once_and_kills_in_trials_lose_nothing(http_server, tmp_path):
    catalog, chance, bad = FlakyCatalog(http_server, tmp_path), random.Random(3), [5, 6, 17, 30]
    catalog.answer = lambda job: time.sleep(0.005) or (500 if job in bad else 200)
    catalog.outbox.append(runs(40))
    watch = ("--watch", "--set", "delivery.patience=0")
    for _ in range(3):
        goal = len(catalog.asked) + chance.randrange(15, 40)
        with flush(catalog, *watch) as one, flush(catalog, *watch) as other:
            try:
                while len(catalog.asked) < goal and catalog.status.waiting:
                    time.sleep(0.002)
            finally:
                one.kill()
                other.kill()
    with flush(catalog, *watch) as last:
        try:
            wait_until(lambda: not catalog.status.waiting, "the rest")
        finally:
            last.kill()
    assert (sorted(set(catalog.set_aside)), catalog.last_arrivals) == (bad, without(40, bad))
