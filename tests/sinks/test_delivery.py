import fcntl
import json
import os
import stat
import threading
import time

import pytest

from spark_lineage.errors import UsageError
from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.sinks import file as file_sink
from spark_lineage.sinks.base import Refused
from spark_lineage.sinks.delivery import Delivery, Outbox, SpoolError, check_destinations, deliver
from spark_lineage.sinks.encoding import json_bytes
from spark_lineage.sinks.spool import queue, records, spool_folder
from tests.sinks.helpers import jobs_in, jobs_posted, numbered, start_python
from tests.support.builders import process
from tests.support.http import Server
from tests.support.services import REPOSITORY, free_port, wait_until


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def to(tmp_path):
    def settings(*urls, patience=60, **more):
        given = {"to": list(map(str, urls)), "spool": tmp_path / "spool"}
        given["openlineage.declared_runs"] = False  # one request for each process
        return Settings({**given, "delivery.patience": patience, **more})

    return settings


def spooled_files(settings):
    return sorted(spool_folder(settings).glob("outbox/*/*.jsonl"))


def test_processes_arrive_whole_and_in_order_and_leave_nothing_behind(to, out, monkeypatch):
    monkeypatch.setattr(queue, "_FILE_BYTES", 20_000)
    processes = numbered(450)
    report = deliver(iter(processes), to(out))
    assert (report.sent, report.exit_status, report.lines()) == (450, 0, [f"{out}: 450 sent"])
    assert [Process.from_dict(json.loads(line)) for line in out.open()] == processes
    assert spooled_files(to(out)) == []


def test_a_dead_destination_holds_up_no_other_and_catches_up_later(to, out):
    port = free_port()
    url = f"openlineage+http://127.0.0.1:{port}"
    report = deliver(numbered(3), to(url, out, patience=1))
    assert (report.sent, report.waiting, report.exit_status) == (3, 3, 3)
    assert report.lines()[0].endswith(
        f"3 waiting: cannot reach 127.0.0.1:{port}: Connection refused"
    )
    with Server(port=port) as server:
        assert deliver(numbered(2, start=3), to(url, out)).complete
    assert jobs_posted(server) == jobs_in(out) == [0, 1, 2, 3, 4]


def test_a_destination_that_never_answers_is_left_behind(to, out, http_server):
    release = threading.Event()
    http_server.respond = lambda request: (release.wait(60) and 503, {}, "")
    report = deliver(numbered(2), to(f"openlineage+{http_server.url}", out, patience=0.5))
    release.set()
    assert (report.sent, report.waiting) == (2, 2)
    assert "no answer" in report.lines()[0]


def test_each_arrival_counts_although_its_batch_never_ends(to, http_server):
    release = threading.Event()
    http_server.respond = lambda r: (
        503 if b"mart.t3" in r.body and release.wait() else 200,
        {},
        "",
    )
    with Delivery(to(f"openlineage+{http_server.url}", **{"delivery.timeout": 600})) as delivery:
        delivery.spool(numbered(5))
        delivery.wake()
        wait_until(lambda: len(http_server.requests) == 4, "the request that hangs")
        report = delivery.deliver(0)
    release.set()
    assert (report.sent, report.waiting) == (3, 2)


def test_a_locked_file_is_left_behind_long_before_the_timeout(to, out):
    with out.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        report = deliver(numbered(1), to(out, patience=1, **{"delivery.timeout": "1h"}))
    assert (report.waiting, "keeps the file locked" in report.lines()[0]) == (1, True)


def test_a_pipe_gets_lineage_only_while_someone_reads_it(to, out):
    os.mkfifo(out)
    assert "1 waiting: cannot write the file: nothing reads" in str(
        deliver(numbered(1), to(out, patience=1)).lines()
    )
    with os.fdopen(os.open(out, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert deliver([], to(out)).sent == 1
        assert json.loads(reader.read())["job"] == "0"


def test_a_writer_hears_of_a_refusal_that_another_sender_met(to, http_server):
    settings = to(f"openlineage+{http_server.url}")
    http_server.respond = lambda request: (400, {}, "no good")
    with Delivery(settings) as writer:
        writer.spool(numbered(1))
        assert deliver([], settings).set_aside == 1
        report = writer.deliver()
    assert (report.exit_status, len(http_server.requests)) == (3, 1)
    assert "set aside INSERT mart.t0: HTTP 400: no good" in report.lines()[1]


def test_retry_after_is_honoured_and_nothing_is_repeated(to, http_server):
    times = []

    def respond(request):
        times.append(time.monotonic())
        return (429, {"Retry-After": 1}, "") if len(times) == 4 else (201, {}, "")

    http_server.respond = respond
    assert deliver(numbered(6), to(f"openlineage+{http_server.url}")).sent == 6
    assert jobs_posted(http_server) == [0, 1, 2, 3, 3, 4, 5]
    assert times[4] - times[3] >= 1


def test_a_retry_after_beyond_our_patience_is_not_cut_short(to, http_server):
    http_server.respond = lambda request: (503, {"Retry-After": 900}, "")
    with Delivery(to(f"openlineage+{http_server.url}")) as delivery:
        delivery.spool(numbered(1))
        assert [delivery.deliver().waiting for _ in range(3)] == [1, 1, 1]
    assert len(http_server.requests) == 1


def test_a_wrong_key_is_tried_only_once(to, http_server):
    http_server.respond = lambda request: (401, {}, "")
    report = deliver(numbered(2), to(f"openlineage+{http_server.url}"))
    assert (report.waiting, len(http_server.requests)) == (2, 1)


def test_a_long_lived_delivery_keeps_trying_in_the_background(to, http_server):
    http_server.respond = lambda request: (500 if len(http_server.requests) < 3 else 200, {}, "")
    with Delivery(to(f"openlineage+{http_server.url}")) as delivery:
        delivery.spool(numbered(1))
        delivery.wake()
        wait_until(lambda: len(http_server.requests) == 3, "the third attempt")
        assert delivery.deliver().sent == 1
    assert len({request.body for request in http_server.requests}) == 1


def test_a_long_lived_delivery_keeps_no_thread_for_each_finished_destination(to, tmp_path):
    before = threading.active_count()
    with Delivery(to()) as delivery:
        for number in range(45):
            delivery.spool(numbered(1), to(tmp_path / f"{number}.jsonl"))
            assert delivery.deliver().sent == 1
        assert threading.active_count() - before < 40


def test_a_refused_process_is_set_aside_with_the_reason_and_can_be_sent_again(to, http_server):
    url = f"openlineage+{http_server.url}"
    http_server.respond = lambda r: (400, {}, "no good") if b"mart.t2" in r.body else (200, {}, "")
    report = deliver(numbered(5), to(url))
    assert (report.sent, report.set_aside, report.waiting, report.exit_status) == (4, 1, 0, 3)
    assert "set aside INSERT mart.t2: HTTP 400: no good" in report.lines()[1]
    assert deliver([], to(url)).sent == 0
    http_server.respond = lambda request: (200, {}, "")
    assert Outbox(to(url)).resend(url) == 1
    assert deliver([], to(url)).sent == 1
    assert jobs_posted(http_server) == [0, 1, 2, 3, 4, 2]


@pytest.mark.parametrize("fault", [Refused("too odd"), KeyError("a bug")])
def test_the_culprit_in_a_batch_is_found(to, out, monkeypatch, fault):
    send = file_sink.FileSink.send

    def picky(self, processes, timeout):
        if any(process.job in ("7", "8") for process in processes):
            raise fault
        send(self, processes, timeout)

    monkeypatch.setattr(file_sink.FileSink, "send", picky)
    assert deliver(numbered(30), to(out)).set_aside == 2
    assert jobs_in(out) == [number for number in range(30) if number not in (7, 8)]


@pytest.mark.parametrize("written_after", [0, 2])
@pytest.mark.parametrize("cut", [2, 40, 300])
def test_a_torn_record_costs_only_itself(to, out, cut, written_after):
    Outbox(to(out)).append(numbered(3))
    (file,) = spooled_files(to(out))
    os.truncate(file, file.stat().st_size - cut)
    report = deliver(numbered(written_after, start=3), to(out))
    assert jobs_in(out) == [0, 1, 3, 4][: 2 + written_after]
    assert report.complete
    assert "cut short" in report.lines()[1]


@pytest.mark.parametrize("junk", [b"\0" * 50, b"[]", b'{"format":"x"}', b"\xff\xfe", b"[" * 9999])
def test_a_damaged_line_is_kept_and_passed_over(to, out, junk):
    Outbox(to(out)).append(numbered(2))
    (file,) = spooled_files(to(out))
    file.write_bytes(file.read_bytes().replace(b"\n", b"\n" + junk + b"\n", 1))
    (file.parent / "position").write_bytes(junk)
    assert deliver([], to(out)).sent == 2
    assert [kept.read_bytes() for kept in file.parent.glob("damaged/*")] == [junk + b"\n"]


@pytest.mark.parametrize(
    "invalid",
    [
        {"selects": "perhaps"},
        {"atlas.no_such_thing": 1},
        {"kafka.properties": 7},
        {"kafka.password": "hunter2"},
        {"tls.truststore": "~nobody-at-all/x"},
    ],
)
def test_a_record_with_an_invalid_setting_is_damaged_and_holds_up_nothing(to, out, invalid):
    outbox = Outbox(to(out))
    outbox.append(numbered(1))
    outbox.queue(str(out)).append(line := records.encode(*numbered(1, 1), json_bytes(invalid)))
    outbox.append(numbered(1, 2))
    report = deliver([], to(out))
    assert (jobs_in(out), report.waiting, "hunter2" in str(report)) == ([0, 2], 0, False)
    assert [kept.read_bytes() for kept in outbox.folder.glob("*/damaged/*")] == [line]


@pytest.mark.parametrize("place", [b'{"format":%d,"time"', b'"process":{"format":%d'])
def test_a_record_from_a_newer_release_is_neither_misread_nor_deleted(to, out, place):
    Outbox(to(out)).append(numbered(1))
    (file,) = spooled_files(to(out))
    file.write_bytes(newer := file.read_bytes().replace(place % 1, place % 99))
    report = deliver([], to(out))
    assert "upgrade spark-lineage" in report.lines()[0]
    assert (report.exit_status, file.read_bytes(), out.exists()) == (3, newer, False)


def test_a_full_spool_refuses_the_new_and_keeps_the_old(to, out):
    settings = to(out, spool_limit="2k")
    Outbox(settings).append(numbered(2))
    with pytest.raises(SpoolError, match="is full"):
        Outbox(settings).append(numbered(9, start=2))
    assert deliver(numbered(9, start=2), settings).sent == 11  # by making room first
    assert jobs_in(out) == list(range(11))


def test_a_spool_that_cannot_be_made_is_named(to, out, tmp_path):
    (tmp_path / "spool").write_text("a file")
    with pytest.raises(SpoolError, match="cannot use the spool in"):
        deliver(numbered(1), to(out))


@pytest.mark.parametrize(("shared", "modes"), [(False, {0o700, 0o600}), (True, {0o2770, 0o660})])
def test_the_spool_is_private_unless_it_is_shared(to, out, shared, modes):
    settings = to(out, spool_shared=shared)
    Outbox(settings).append(numbered(1))
    folder = spool_folder(settings)
    assert {stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.rglob("*"))} == modes


def test_the_outbox_of_a_remote_spool_is_in_the_state_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert spool_folder(Settings({"spool": "hdfs://ns1/x"})) == tmp_path / "spark-lineage/spool"
    assert str(spool_folder(Settings({"spool": "file:///var/a%20b"}))) == "/var/a b"


def test_each_record_is_sent_with_the_names_of_its_own_job(to, http_server, monkeypatch):
    url = f"openlineage+{http_server.url}"
    for namespace in ("first", "second", None):
        Outbox(to()).append(numbered(2), to(url, **{"openlineage.namespace": namespace}))
    monkeypatch.setenv("OPENLINEAGE_NAMESPACE", "the sender's")
    with Delivery(to(**{"openlineage.namespace": "the sender's"})) as delivery:
        assert delivery.deliver(urls=delivery.outbox.urls()).sent == 6
    namespaces = [request.json()["job"]["namespace"] for request in http_server.requests]
    assert namespaces == ["first", "first", "second", "second", "default", "default"]


def test_the_senders_credentials_replace_the_writers():
    writer = {"namespace": "a", "kerberos.keytab": "/driver/etl.keytab", "job": "nightly"}
    sender = Settings({"namespace": "b", "kerberos.keytab": "/gateway/etl.keytab"})
    used = records.for_sending(records.carried(Settings(writer)), sender)
    assert used.given() == {
        "namespace": "a",
        "openlineage.namespace": "default",
        "kerberos.keytab": "/gateway/etl.keytab",
    }


def test_the_sender_can_take_away_a_mistyped_file():
    recorded = {"tls.truststore": "/typo.pem", "kerberos.keytab": "/etl.keytab"}
    used = records.for_sending(recorded, Settings({"tls.truststore": ""}))
    assert used.given() == {"kerberos.keytab": "/etl.keytab"}


@pytest.mark.parametrize(
    "secret",
    [
        "ssl.key.password=x",
        '{"sasl": {"jaas": {"config": "x"}}}',
        "sasl.oauthbearer.client.credentials.client.secret=x",
        "basic.auth.user.info=me:x",
    ],
)
def test_a_secret_cannot_ride_in_the_kafka_properties(secret):
    with pytest.raises(UsageError, match="is a secret"):
        Settings({"kafka.properties": secret})


def test_catalogs_get_a_plain_select_only_on_request(to, out, http_server):
    url, select = f"openlineage+{http_server.url}", process({}, operation="SELECT", job="1")
    assert deliver([select], to(url, out)).sent == 1
    assert deliver([select], to(url, selects=True)).sent == 1
    assert jobs_in(out) == jobs_posted(http_server) == [1]


def test_the_file_sink_starts_a_new_line_after_a_torn_one(to, out):
    out.write_text('{"job": "9')
    deliver(numbered(1), to(out))
    assert json.loads(out.read_text().splitlines()[1])["job"] == "0"


def test_destinations_are_checked_without_sending(to, out, tmp_path, http_server):
    dead = f"openlineage+kafka://127.0.0.1:{free_port()}/events"
    found = check_destinations(to(out, tmp_path, f"openlineage+{http_server.url}", dead), 60)
    causes = [problem and problem.rpartition(" ")[2] for problem in found.values()]
    assert causes == [None, "folder", None, "refused"]
    assert not out.exists()
    assert [request.method for request in http_server.requests] == ["GET"]


def test_writers_and_flushers_share_a_spool_without_loss_or_repeat(to, out):
    code = """
import sys
from spark_lineage.settings import Settings
from spark_lineage.sinks.delivery import deliver
from tests.sinks.helpers import numbered
settings = Settings({"to": sys.argv[1], "spool": sys.argv[2], "delivery.patience": 120})
for start in range(int(sys.argv[3]), int(sys.argv[3]) + 150, 3):
    assert deliver(numbered(3, start), settings).complete
"""
    spool = spool_folder(to())
    writers = [start_python(code, out, spool, n * 1000, cwd=REPOSITORY) for n in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    for n in range(4):
        own = [job for job in jobs_in(out) if job // 1000 == n]
        assert own == list(range(n * 1000, n * 1000 + 150))
