import json
import shutil

import pytest
from click.testing import CliRunner

from spark_lineage.cli.main import cli
from spark_lineage.settings import Settings
from spark_lineage.sinks.delivery import Outbox, deliver
from tests.formats.test_released import RELEASED
from tests.sinks.helpers import numbered


def status(spool, *options):
    result = CliRunner().invoke(cli, ["spool", "status", "--spool", str(spool), *options])
    assert not isinstance(result.exception, Exception), result.exception
    return result.exit_code, result.stdout


def metrics(spool):
    from prometheus_client.parser import text_string_to_metric_families

    families = text_string_to_metric_families(status(spool, "--format", "prometheus")[1])
    return {s.name.removeprefix("spark_lineage_spool_"): s for f in families for s in f.samples}


def test_an_absent_spool_is_well_and_is_not_made(tmp_path):
    assert status(tmp_path / "none") == (0, "Nothing waits.\n")
    assert json.loads(status(tmp_path / "none", "--format", "json")[1])["destinations"] == []
    assert metrics(tmp_path / "none")["healthy"].value == 1
    assert list(tmp_path.iterdir()) == []


def test_what_waits_for_how_long_and_why(flaky, monkeypatch):
    with monkeypatch.context() as past:
        past.setattr("time.time_ns", lambda: 10**18)
        flaky.outbox.append(numbered(3, ran=True))
    flaky.answer = lambda job: {0: 400, 1: 401}[job]
    deliver([], flaky.settings())
    code, text = status(flaky.spool)
    assert (code, text.startswith(f"{flaky.url}: 2 waiting for ")) == (3, True)
    assert " d, 1 set aside\n  last error, " in text
    [found] = json.loads(status(flaky.spool, "--format", "json")[1])["destinations"]
    assert (found["url"], found["waiting"], found["set_aside"]) == (flaky.url, 2, 1)
    assert found["waiting_seconds"] > 10**8
    assert "HTTP 401: said of 1" in found["last_error"]
    samples = metrics(flaky.spool)
    assert [samples[name].value for name in ("healthy", "waiting", "set_aside")] == [0, 2, 1]
    flaky.fails()
    deliver([], flaky.settings())
    code, text = status(flaky.spool, "--max-age", "1d")
    assert (code, "ago: INSERT mart.t0: HTTP 400: said of 0" in text) == (3, True)
    flaky.outbox.resend(flaky.url)
    deliver([], flaky.settings())
    assert status(flaky.spool) == (0, "Nothing waits.\n")


@pytest.mark.parametrize(("age", "code"), [("1h", 0), ("0s", 3), ("soon", 2)])
def test_a_monitor_may_let_lineage_wait(flaky, age, code):
    flaky.outbox.append(numbered(1))
    assert status(flaky.spool, "--max-age", age)[0] == code


def test_labels_stay_text(tmp_path):
    odd = str(tmp_path / 'a"} 1\nb\\n{é,\\')
    outbox = Outbox(Settings({"to": [odd + "\r\udcff"], "spool": odd}))
    outbox.append(numbered(1))
    outbox.queue(*outbox.urls()).keep_trouble(f"HTTP 500: {odd}\x1b[2J", 0)
    assert metrics(odd)["last_error_info"].labels == {
        "spool": odd,
        "destination": odd + "\\r\\udcff",
        "error": f"HTTP 500: {odd}\\x1b[2J",
    }
    assert (status(odd)[1].count("\n"), "\x1b" in status(odd)[1]) == (2, False)


def test_no_secret_is_kept_or_shown(flaky, monkeypatch):
    monkeypatch.setenv("SPARK_LINEAGE_OPENLINEAGE_API_KEY", "hunter2")
    said = "your key hunter2 is fine, but jdbc:mysql://db/a?password=hunter3 is not"
    flaky.answer = lambda job: ({0: 400, 1: 401}[job], {}, said)
    deliver(numbered(2), flaky.settings())
    assert not any(b"hunter" in f.read_bytes() for f in flaky.spool.rglob("*") if f.is_file())
    flaky.outbox.queue("openlineage+https://me:hunter4@host/?token=hunter5").append(b"{}\n")
    for form in ("text", "json", "prometheus"):
        shown = status(flaky.spool, "--format", form)[1]
        assert ("your key ***" in shown, "@host" in shown, "hunter" in shown) == (True, True, False)


@pytest.mark.parametrize("junk", [b"", b"[]", b'{"head": 1}', b"\xff"])
def test_damage_is_counted_and_stops_nothing(tmp_path, junk):
    settings = Settings({"to": [str(tmp_path / "out.jsonl")], "spool": tmp_path})
    (outbox := Outbox(settings)).append(numbered(1))
    queue = outbox.queue(*outbox.urls())
    queue.append(b"torn\n")
    (queue.folder / "trouble").write_bytes(junk)
    assert "2 waiting" in status(tmp_path)[1]
    deliver([], settings)
    shown = f"{queue.url}: 0 waiting, 0 set aside, 1 damaged\n  kept in {queue.folder}\n"
    assert status(tmp_path) == (3, shown)
    (queue.folder / "destination.json").write_text('{"format": 2}')
    assert metrics(tmp_path)["unreadable_queues"].value == 1


def test_snapshots_that_an_application_left_count_as_waiting(tmp_path):
    shutil.copytree(RELEASED / "snapshots-spool", tmp_path / "spool")
    code, text = status(tmp_path / "spool")
    assert (code, "snapshots wait for `flush`: 1" in text) == (3, True)
