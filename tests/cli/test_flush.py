import json
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from spark_lineage.cli.main import cli
from spark_lineage.settings import Settings
from spark_lineage.sinks.delivery import Outbox
from tests.sinks.helpers import jobs_in, jobs_posted, numbered
from tests.support.builders import process
from tests.support.services import free_port, wait_until


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def spool(urls, processes):
    Outbox(Settings({"to": urls, "spool": "spool"})).append(processes)


def flush(*arguments):
    result = CliRunner().invoke(cli, ["flush", "--spool", "spool", *arguments])
    return result.exit_code, result.output


def test_an_absent_spool_is_pointed_out(tmp_path):
    assert flush() == (0, f"There is no spool in {tmp_path}/spool.\nNothing waits: 0 sent.\n")


def test_it_says_what_was_sent_and_what_waits(tmp_path):
    port = free_port()
    dead = f"openlineage+http://127.0.0.1:{port}"
    spool(["out.jsonl", dead], numbered(2))
    status, output = flush("--set", "delivery.patience=1")
    assert status == 3
    assert output.splitlines()[:2] == [
        f"{tmp_path}/out.jsonl: 2 sent",
        f"{dead}: 0 sent, 2 waiting: cannot reach 127.0.0.1:{port}: Connection refused",
    ]
    assert flush("--discard", dead) == (0, f"{dead}: 2 discarded\nNothing waits: 0 sent.\n")
    assert jobs_in("out.jsonl") == [0, 1]


def test_to_sends_only_what_waits_for_that_url(tmp_path):
    spool(["a.jsonl", "b.jsonl"], numbered(2))
    status, output = flush("--to", "a.jsonl", "--to", "c.jsonl")
    assert (status, [file.name for file in tmp_path.glob("*.jsonl")]) == (0, ["a.jsonl"])
    assert "b.jsonl: 2 waiting, not named by --to" in output


def test_redirect(tmp_path):
    spool(["typo.jsonl"], numbered(3))
    assert flush("--redirect", "typo.jsonl")[0] == 2
    assert flush("--redirect", "typo.jsonl", "--to", "./typo.jsonl")[0] == 2
    assert flush("--redirect", "typo.jsonl", "--to", "right.jsonl")[0] == 0
    assert flush() == (0, "Nothing waits: 0 sent.\n")
    assert (jobs_in("right.jsonl"), (tmp_path / "typo.jsonl").exists()) == ([0, 1, 2], False)


def test_what_was_set_aside_is_mentioned_until_it_is_sent_again(http_server):
    spool([f"openlineage+{http_server.url}"], numbered(1))
    http_server.respond = lambda request: (422, {}, "no\x1b[2J good")
    status, output = flush()
    assert (status, "\x1b" in output) == (3, False)
    assert "1 set aside earlier, for --resend: INSERT mart.t0: HTTP 422: no" in flush()[1]
    http_server.respond = lambda request: (200, {}, "")
    assert flush("--resend") == (0, f"openlineage+{http_server.url}: 1 sent\n")
    assert jobs_posted(http_server) == [0, 0, 0]  # the refused START, then the whole run


def test_redirect_keeps_plain_selects_from_a_catalog():
    catalog = f"atlas+kafka://127.0.0.1:{free_port()}"
    spool(["out.jsonl"], [*numbered(1), process({}, operation="SELECT")])
    outbox = Outbox(Settings({"spool": "spool"}))
    outbox.move(*outbox.urls(), [catalog])
    assert outbox.queue(catalog).count() == 1


def test_resend_takes_the_catalog_settings_that_it_is_given(tmp_path, http_server):
    spool([f"openlineage+{http_server.url}"], numbered(1))
    http_server.respond = lambda request: (400, {}, "")
    flush()
    mended = ("openmetadata.create=true", "openlineage.namespace=other")
    flush("--resend", *(f"--set={setting}" for setting in mended))
    (kept,) = tmp_path.glob("spool/outbox/*/refused/*")
    assert json.loads(kept.read_text())["record"]["settings"] == {
        "openlineage.namespace": "default",
        "openmetadata.create": "true",
    }


def test_a_damaged_refusal_is_named_and_stops_nothing(tmp_path, http_server):
    spool([f"openlineage+{http_server.url}"], numbered(2))
    http_server.respond = lambda request: (400, {}, "")
    flush()
    damaged = min(tmp_path.glob("spool/outbox/*/refused/*"))
    damaged.write_text('{"form')
    damaged.with_name("notes.json").write_text("mine")
    http_server.respond = lambda request: (200, {}, "")
    output = flush("--resend")[1]
    assert f"1 set aside earlier, for --resend: {damaged}: the file is damaged" in output
    assert jobs_posted(http_server) == [0, 1, 1, 1]


def test_a_queue_that_lost_its_url_is_sent_once_that_is_named(tmp_path):
    spool(["out.jsonl"], numbered(2))
    (described,) = tmp_path.glob("spool/outbox/*/destination.json")
    described.write_bytes(b"\0\0")
    status, output = flush()
    assert (status, "name its URL with --to" in output) == (3, True)
    assert flush("--to", "out.jsonl") == (0, f"{tmp_path}/out.jsonl: 2 sent\n")


def test_a_queue_in_the_wrong_folder_is_not_overlooked(tmp_path):
    spool(["out.jsonl"], numbered(1))
    (described,) = tmp_path.glob("spool/outbox/*/destination.json")
    described.parent.rename(tmp_path / "spool/outbox/copy")
    (tmp_path / "spool/outbox/lost+found").mkdir()
    status, output = flush()
    assert (status, output.count("\n")) == (3, 1)
    assert f"it belongs in {described.parent}" in output


@pytest.mark.parametrize("options", [(), ("--to", "out.jsonl"), ("--discard", "out.jsonl")])
def test_a_queue_from_a_newer_release_is_reported_and_kept(tmp_path, options):
    spool(["out.jsonl"], numbered(1))
    (described,) = tmp_path.glob("spool/outbox/*/destination.json")
    described.write_text('{"format": 2}')
    status, output = flush(*options)
    assert (status, "upgrade spark-lineage" in output) == (3, True)
    assert len(list(described.parent.glob("*.jsonl"))) == 1


def test_watch_delivers_what_comes_later_and_stops_on_a_signal(http_server):
    url = f"openlineage+{http_server.url}"
    command = [sys.executable, "-m", "spark_lineage", "flush", "--spool", "spool", "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            for number in range(2):
                spool([url], numbered(1, number))
                wait_until(
                    lambda n=number: jobs_posted(http_server).count(n) == 2, "its two events"
                )
        finally:
            watcher.send_signal(signal.SIGTERM)
        output = watcher.stdout.read()
    assert (watcher.returncode, jobs_posted(http_server)) == (0, [0, 0, 1, 1])
    assert sum(int(line.split()[1]) for line in output.splitlines()) == 2
