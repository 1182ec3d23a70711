"""One field of a valid process is changed: each way in takes it, or says which field is wrong."""

import json
import re
from contextlib import suppress
from dataclasses import replace

import pytest

from spark_lineage import Process
from spark_lineage.errors import FormatError
from spark_lineage.model import Origin
from spark_lineage.model.run import Read
from spark_lineage.settings import Settings
from spark_lineage.sinks import atlas, openlineage
from spark_lineage.sinks.base import Refused
from spark_lineage.sinks.encoding import json_bytes
from spark_lineage.sinks.spool import records
from spark_lineage.sinks.terminal import describe
from tests.model.test_json import full_process
from tests.sources.repository.helpers import run
from tests.support.mutating import MISSING, changed, with_value
from tests.web.test_api import client_of

RUN = full_process().run._replace(
    error="e", host="h", bytes=1, files=1, version="3", reads=(Read("s3://lake/raw", "2", 5),)
)
VALID = replace(full_process(), run=RUN, code=(("job.py", "d"),), may_write=True).to_dict()
#: Where a fault is told, when a change to a name breaks what refers to it.
ELSEWHERE = re.compile(r'must be among its inputs|"format" number|upgrade|as long as via')


def assert_names_the_field(message, path):
    spelt = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)[1:]
    is_near = spelt in message or (path[-1] == "column" and "position is missing" in message)
    assert is_near or ELSEWHERE.search(message), (path, message)


def sizes(quick, slow):
    return pytest.mark.parametrize("count", [quick, pytest.param(slow, marks=pytest.mark.slow)])


@sizes(400, None)
def test_what_is_taken_can_be_sent(count):
    settings, taken = Settings(), 0
    for path, record in changed(VALID, count):
        try:
            process = Process.from_dict(record)
        except FormatError as error:
            assert_names_the_field(str(error), path)
            continue
        taken += 1
        assert Process.from_dict(process.to_dict()).to_dict() == process.to_dict()
        assert describe(process)
        assert json_bytes(openlineage.events(process, settings))
        with suppress(Refused):
            assert json_bytes(atlas.messages(process, settings))
    assert taken > 50


@sizes(40, 300)
def test_a_store_takes_it_or_names_the_field(store, count):
    with client_of(store) as api:
        for number, (path, record) in enumerate(changed(VALID, count, seed=1)):
            record = {**record, "id": f"p{number}"} if path != ("id",) else record
            answer = api.post("/lineage", content=json.dumps(record))
            assert answer.status_code < 300 or answer.status_code == 400, (path, answer.text)
            if answer.status_code == 400 and path != ("format",):
                assert_names_the_field(answer.json()["error"], path)
        for question in (
            "/nodes/db.t",
            "/upstream?name=db.t",
            "/search?q=box",
            "/history?name=db.t",
        ):
            assert api.get(question).status_code < 500, question


@sizes(15, 600)
def test_a_recording_is_checked_or_the_field_is_named(tmp_path, monkeypatch, count):
    (tmp_path / ".git").mkdir()
    (tmp_path / "a.sql").write_text("CREATE TABLE u AS SELECT * FROM db.t")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    recording = tmp_path / "jobs.jsonl"
    recording.write_text(json.dumps(VALID))
    assert run("snapshot", "a.sql", "--recorded", recording).status == 0
    for path, record in changed(VALID, count, seed=2):
        recording.write_text(json.dumps(record))
        ran = run("check", "a.sql", "--recorded", recording)
        if ran.status == 2:
            assert_names_the_field(ran.stderr, path)
        else:
            assert ran.status in (0, 1), (path, ran.stderr)


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        (("changes", 0, "kind"), [], "changes[0].kind must be one of CREATE, ALTER, OVERWRITE,"),
        (("inputs", 0, "kind"), "Table", "inputs[0].kind must be one of table, path,"),
        (("outputs", 0, "name"), None, "outputs[0].name must be text, not null"),
        (("operation",), -1, "operation must be text, not -1"),
        (("job",), "a\ud800", "job holds half of a surrogate pair"),
        (("run", "rows"), 10**400, "run.rows must be a whole number from 0 to 9223372036854775807"),
        (("influences", 0, "subtype"), "x", "influences[0].subtype must be one of IDENTITY,"),
        (("code",), {"\ud800": "d"}, "code.\\ud800 holds half of a surrogate pair"),
    ],
    ids=lambda value: ascii(value)[:20] if isinstance(value, tuple) else "",
)
def test_the_message(path, value, said):
    with pytest.raises(FormatError, match=re.escape(f"malformed process: {said}")):
        Process.from_dict(with_value(VALID, path, value))


def test_the_first_releases_name_for_a_file_that_is_not_utf_8_is_spelt_out():
    record = {**VALID, "job": "caf\udce9.py", "origin": {"file": "caf\udce9.py", "line": 1}}
    process = Process.from_dict(record)
    assert process.job == process.origin.file == r"caf\udce9.py"


def test_nesting_has_a_limit():
    field = {"name": "a"}
    for _ in range(5000):
        field = {"name": "a", "fields": [field]}
    record = {**VALID, "inputs": [{**VALID["inputs"][0], "schema": [field]}]}
    with pytest.raises(FormatError, match=r"inputs\[0\].schema\[0\].* nested more than 100 deep"):
        Process.from_dict(record)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("origin", "column"), None),
        (("run", "status"), MISSING),
        (("run", "ended"), 5.0),
        (("influences", 0, "type"), MISSING),
        (("later",), {"key": ["\ud800"]}),
    ],
)
def test_what_the_first_release_let_pass_means_the_same(path, value):
    assert Process.from_dict(with_value(VALID, path, value)).to_dict() == VALID


def test_our_own_records_are_never_refused_for_half_a_pair_or_line_zero():
    process = replace(full_process(), job="caf\udce9.py", origin=Origin("Native.java", 0))
    earlier = json.dumps({"format": 1, "time": 0, "settings": {}, "process": process.to_dict()})
    for line in (records.encode(process, b"{}"), earlier.encode()):
        read = records.decode(line).process
        assert (read.job, read.origin) == (r"caf\udce9.py", Origin("Native.java"))
