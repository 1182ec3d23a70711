"""Whatever one field around a spooled process holds, the queue behind it drains."""

import json

import pytest

from spark_lineage.errors import FormatError
from spark_lineage.settings import Settings
from spark_lineage.sinks.delivery import Outbox
from spark_lineage.sinks.encoding import json_bytes
from spark_lineage.sinks.spool import records
from spark_lineage.sinks.spool.status import status_of
from tests.sinks.helpers import numbered
from tests.sources.repository.helpers import run
from tests.support.mutating import changed

SETTINGS = {
    "namespace": "prod",
    "selects": True,
    "mounts": {"/mnt/raw": "s3://raw"},
    "atlas.classifications": ["etl"],
    "kafka.properties": {"acks": "all"},
    "openlineage.namespace": "etl",
    "openlineage.metastore": "hive://hms:9083",
}


@pytest.fixture
def record(tmp_path, monkeypatch, http_server):
    """The last of a reading, which has a scope and a manifest too."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.sql").write_text("INSERT INTO mart.t (x) SELECT x FROM raw.a")
    http_server.respond = lambda request: (401, {}, "")
    run("parse", ".", "--to", f"openlineage+{http_server.url}", "--spool", "first")
    http_server.respond = lambda request: (200, {}, {})
    (file,) = tmp_path.glob("first/outbox/*/*.jsonl")
    return {**json.loads(file.read_bytes()), "settings": SETTINGS}


@pytest.mark.parametrize(
    ("to", "count"), [("{}/out.jsonl", 200), ("openlineage+{1}", 100), ("sqlite:///{}/s.db", 40)]
)
def test_a_changed_field_costs_at_most_its_own_record(record, tmp_path, http_server, to, count):
    process = record.pop("process")
    changes = changed({**record, "process": None}, count, seed=16)
    # A higher format is a newer release's, which must wait for that release.
    lines = [
        json_bytes(each if path == ("process",) else {**each, "process": process}) + b"\n"
        for path, each in changes
        if not (type(each.get("format")) is int and each["format"] > 1)
    ]
    queue = Outbox(Settings({"spool": "spool"})).queue(to.format(tmp_path, http_server.url))
    queue.folder.parent.mkdir(parents=True)
    queue.append(b"".join(lines))
    assert run("spool", "status", "--spool", "spool").status == 3
    ran = run("flush", "--spool", "spool", "--set", "delivery.patience=60")
    status = status_of(queue)
    assert (status.waiting, status.damaged > 0) == (0, True), ran.stdout
    assert f"{len(lines) - status.damaged - status.set_aside} sent" in ran.stdout
    assert f", {status.damaged} damaged\n" in ran.stdout
    assert not [each.reason for each in queue.refusals.read() if "internal error" in each.reason]


@pytest.mark.parametrize(
    ("key", "value"),
    [("format", 1.5), ("time", "7"), ("time", 2**63), ("settings", []), ("scope", {})],
)
def test_the_wrong_field_is_named(record, tmp_path, key, value):
    queue = Outbox(Settings({"spool": "spool"})).queue(str(tmp_path / "out.jsonl"))
    queue.folder.parent.mkdir(parents=True)
    queue.append(json_bytes({**record, key: value}) + b"\n")
    named = "reading" if key == "scope" else key
    assert f"damaged (its {named} must be" in run("flush", "--spool", "spool").stdout


def test_a_process_that_has_changed_since_it_was_spooled_is_checked():
    line = records.encode(process := numbered(1)[0], b"{}")
    assert records.decode(line).process == process
    assert records.decode(line.replace(b'"job":"0"', b'"job":"7"')).process.job == "7"
    with pytest.raises(FormatError, match="job must be text"):
        records.decode(line.replace(b'"job":"0"', b'"job":7'))
