"""The HTTP API and who may use it, on a real server."""

import gzip
import json
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.sinks.registry import open_sink
from spark_lineage.store import Store
from spark_lineage.web.access import Access
from spark_lineage.web.server import listen
from tests.support.stores import copy, foreign_event, foreign_table, reached, serving

EVENT = foreign_event(inputs=[foreign_table("dbt.a")], outputs=[foreign_table("dbt.b")])
READ, WRITE = "read-token-0123456789", "write-token-0123456789"


@contextmanager
def client_of(store, settings=None):
    with (
        serving(store, settings) as url,
        httpx.Client(base_url=f"{url}/api/v1", trust_env=False, timeout=120) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    file = tmp_path_factory.mktemp("api") / "lineage.db"
    with Store(file, Settings({"serve.max_body": "64k"})) as store:
        store.add(copy("raw.hub", f"mart.t{n}", 1, job=f"job{n}") for n in range(5))
        store.add([copy("s3://lake/in", "raw.hub", 1), copy("s3://lake/new", "raw.hub", 2)])
        yield store


@pytest.fixture(scope="module")
def api(filled):
    with client_of(filled) as client:
        yield client


def names(response):
    return [node["name"] for node in response.json()["nodes"]]


def test_the_graph_comes_on_demand(api):
    hub, *others = api.get("/graph?node=raw.hub").json()["nodes"]
    assert hub["more"] == {"inputs": 0, "outputs": 2}
    assert len(others) == 8
    assert "mart.t3" in names(api.get(f"/graph?node=raw.hub&expand={hub['id']}:outputs:4"))
    assert api.get("/graph?node=raw.hub&cap=2").json()["truncated"]
    assert len(names(api.get("/downstream?node=raw.hub"))) == 11


def test_every_query(api):
    assert names(api.get("/upstream?node=raw.hub.x&at=2021-09-01")) == [
        "raw.hub.x",
        "s3://lake/in#x",
    ]
    assert api.get("/upstream?node=raw.hub&format=dot").text.startswith("digraph")
    assert names(api.get("/path?source=raw.hub.x&target=mart.t1.x")) == ["raw.hub.x", "mart.t1.x"]
    assert api.get("/search?q=HUB").json()["results"][0]["name"] == "raw.hub"
    assert api.get("/nodes/hive://metastore:9083/raw.hub").json()["columns"][0]["name"] == "x"
    runs = api.get("/history?node=raw.hub").json()["runs"]
    assert api.get(f"/events/{runs[0]['event']}").json()["process"]["run"]["id"] == runs[0]["id"]
    assert api.get(f"/compare?node={runs[0]['process']}&first=1&second=2").json()["differences"]
    assert names(api.get(f"/nodes?id={runs[0]['process']}&id=absent")) == ["etl/job.sql"]
    assert len(api.get("/moments").json()["moments"]) == 2
    assert "/api/v1/lineage" in api.get("/openapi.json").json()["paths"]


@pytest.mark.parametrize(
    ("query", "status", "message"),
    [
        ("/upstream?node=no.such", 404, "no.such"),
        ("/upstream?node=%00", 404, "no dataset"),
        ("/upstream?node=", 404, "is empty"),
        ("/upstream", 400, "node"),
        ("/graph?node=raw.hub&depth=-1", 400, "depth"),
        ("/graph?node=raw.hub&expand=x", 400, "ID:inputs:N"),
        ("/graph?at=2021-13-01", 400, "cannot read the time"),
        ("/events/absent", 404, "no event"),
    ],
)
def test_a_wrong_query_is_explained(api, query, status, message):
    response = api.get(query)
    assert (response.status_code, message in response.json()["error"]) == (status, True)


def test_events_are_posted(store):
    with client_of(store) as api:
        zipped = gzip.compress(json.dumps(EVENT).encode())
        first = api.post("/lineage", content=zipped, headers={"Content-Encoding": "gzip"})
        assert (first.status_code, first.json()) == (201, {"new": True})
        assert api.post("/lineage", json=EVENT).json() == {"new": False}
        sink = open_sink(f"openlineage+{api.base_url}lineage", Settings())
        sink.send([copy("dbt.b", "mart.c", 2)], 120)
        sink.close()
    assert reached(store, "mart.c") == {"dbt.a", "dbt.b"}


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (json.dumps({**EVENT, "inputs": [{"name": "a"}]}), "inputs[0].namespace"),
        (json.dumps({**EVENT, "eventType": "DONE"}), "eventType"),
        ("{", ""),
        ("null", ""),
        ("[" * 50_000, ""),
        (b"\xff\xfe\xfd", ""),
    ],
    ids=range(6),
)
def test_a_malformed_event_gets_a_400_that_names_the_field(api, body, field):
    response = api.post("/lineage", content=body)
    assert (response.status_code, response.json()["field"]) == (400, field)


def test_a_large_body_gets_a_413_before_it_is_sent(api):
    with socket.create_connection(("127.0.0.1", api.base_url.port)) as connection:
        connection.sendall(
            b"POST /api/v1/lineage HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999\r\n\r\n"
        )
        assert connection.recv(12) == b"HTTP/1.1 413"
    unannounced = api.post("/lineage", content=iter([b" " * 40_000] * 2))
    zipped = api.post(
        "/lineage", content=gzip.compress(b" " * 100_000), headers={"Content-Encoding": "gzip"}
    )
    assert (unannounced.status_code, zipped.status_code) == (413, 413)
    assert "65,536 bytes" in zipped.json()["error"]


def test_the_host_and_origin_headers_are_checked(api):
    hosts = ["localhost:1", "[::1]", "example.org", "localhost.example.org", "a@localhost"]
    statuses = [api.get("/moments", headers={"Host": host}).status_code for host in hosts]
    assert statuses == [200, 200, 403, 403, 403]
    assert api.post("/lineage", json=EVENT, headers={"Origin": "null"}).status_code == 403


def test_reading_and_writing_have_tokens_of_their_own(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARK_LINEAGE_SERVE_READ_TOKEN", READ)
    monkeypatch.setenv("SPARK_LINEAGE_SERVE_WRITE_TOKEN", WRITE)
    settings = Settings({"serve.hosts": "lineage.example.org"})
    with Store(tmp_path / "lineage.db") as store, client_of(store, settings) as api:

        def statuses(token):
            headers = {"Authorization": f"Bearer {token}", "Host": "lineage.example.org"}
            read = api.get("/moments", headers=headers)
            return read.status_code, api.post("/lineage", json=EVENT, headers=headers).status_code

        assert [statuses(t) for t in ("wrong", READ, WRITE)] == [(401, 401), (200, 403), (403, 201)]
        assert api.get("/moments").status_code == 401


def test_any_other_address_needs_tokens(monkeypatch):
    with pytest.raises(UsageError, match="needs tokens"):
        Access.of(Settings(), "lineage.example.org")
    monkeypatch.setenv("SPARK_LINEAGE_SERVE_READ_TOKEN", "short")
    with pytest.raises(UsageError, match="at least 16"):
        Access.of(Settings(), "lineage.example.org")
    for name in ("READ", "WRITE"):
        monkeypatch.setenv(f"SPARK_LINEAGE_SERVE_{name}_TOKEN", READ)
    with pytest.raises(UsageError, match="must differ"):
        Access.of(Settings(), "lineage.example.org")


@pytest.mark.slow
def test_the_command_serves_until_it_is_stopped(tmp_path):
    command = [sys.executable, "-m", "spark_lineage", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]
            response = httpx.post(f"{url}api/v1/lineage", json=EVENT, trust_env=False, timeout=120)
        finally:
            server.terminate()
        assert server.stderr.read() == ""
    assert (response.status_code, server.returncode) == (201, 0)
    assert [file.name for file in tmp_path.iterdir()] == ["lineage.db"]


def test_a_port_in_use_is_explained(api):
    with pytest.raises(UsageError, match="try another --port"):
        listen("127.0.0.1", api.base_url.port)


def test_every_error_has_one_form(api):
    assert api.get("/upstream?node=raw.hub&at=soon").json()["field"] == "at"
    assert api.get("/graph?node=raw.hub&expand=all").json()["field"] == "expand"
    for route, status in (("/absent", 404), ("/lineage", 405)):
        response = api.get(route)
        assert response.status_code == status
        assert f"no GET /api/v1{route}" in response.json()["error"]
    assert "did you mean" not in api.get("/upstream?node=absent.t").json()["error"]


def test_the_page_answers_a_health_check(api):
    assert api.head(api.base_url.copy_with(path="/")).status_code == 200


@pytest.mark.parametrize("form", ["text", "mermaid", "dot"])
def test_every_format_counts_what_a_limit_leaves_out(api, form):
    assert "and 3 more" in api.get(f"/downstream?node=raw.hub&limit=2&format={form}").text


def test_a_column_at_the_end_of_the_depth_does_not_claim_to_have_no_more(api):
    start, end = api.get("/upstream?node=mart.t1.x&depth=1").json()["nodes"]
    assert (start["more"]["inputs"], end["more"]["inputs"]) == (0, None)


def test_the_impact_list(api):
    answer = api.get("/impact?node=s3://lake/new%23x&how=direct&limit=2").json()
    assert (answer["total"], len(answer["affected"]), answer["truncated"]) == (6, 2, True)
    table = api.get("/impact?node=raw.hub&format=csv&match=t3")
    assert table.headers["content-type"].startswith("text/csv")
    assert table.text.splitlines()[1].startswith("column,mart.t3,x,,,,1,direct,2021-09-01")
    assert api.get("/impact?node=raw.hub&how=maybe").json()["field"] == "how"
