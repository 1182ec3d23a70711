"""The REST sink's settings and failures, on a scripted server. test_server.py has the real one."""

import base64
import json
import socket
from contextlib import closing

import pytest
from click.testing import CliRunner

from spark_lineage import parse_sql
from spark_lineage.cli.main import cli
from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.sinks.base import Denied, Refused, Unavailable
from spark_lineage.sinks.delivery import Outbox, deliver
from spark_lineage.sinks.registry import open_sink
from tests.sinks.atlas import samples
from tests.sinks.atlas.samples import daily
from tests.support.http import Server
from tests.support.services import free_port


def send(url, process, values=None):
    with closing(open_sink(url, Settings(values))) as sink:
        sink.send([process], 60)


def posted(server):
    posts = (request for request in server.requests if request.path.endswith("/entity/bulk"))
    return [request.json() for request in posts]


def names(bodies):
    return [e["attributes"]["qualifiedName"] for body in bodies for e in body["entities"]]


def properties(folder, *lines):
    (folder / "atlas-application.properties").write_text("\n".join(lines))
    return {"atlas.properties": folder}


def test_only_what_is_missing_or_a_shell_is_created(http_server, validate_atlas):
    stored = [
        {"attributes": {"qualifiedName": "sales.orders@primary"}},
        {"attributes": {"qualifiedName": "sales.orders.day@primary"}},
        {"attributes": {"qualifiedName": "sales.fx@primary"}, "isIncomplete": True},
    ]
    http_server.respond = lambda request: (200, {}, {"entities": stored})
    send(f"atlas+{http_server.url}/api/atlas/v2/", daily())
    [body] = posted(http_server)
    assert not {"sales.orders@primary", "sales.orders.day@primary"} & set(names([body]))
    assert {"sales.fx@primary", "sales.orders.amount@primary"} < set(names([body]))
    assert http_server.requests[-1].path == "/api/atlas/v2/entity/bulk"
    envelope = {"version": {"version": "1.0.0"}, "msgSplitIdx": 1, "msgSplitCount": 1}
    envelope["message"] = {"type": "ENTITY_CREATE_V2", "entities": body}
    lineage = validate_atlas([envelope]).column_lineage()
    assert lineage["sales.daily.day@primary"] == {"sales.orders.day@primary"}


@pytest.mark.parametrize(("catalogs", "is_created"), [("ice", False), ("[]", True)])
def test_the_remedy_for_a_table_that_may_be_the_hooks_works(
    http_server, tmp_path, catalogs, is_created
):
    hooks = {"qualifiedName": "d.t@primary", "parameters": {"table_type": "ICEBERG"}}
    http_server.respond = lambda request: (200, {}, {"entities": [{"attributes": hooks}]})
    url = f"atlas+{http_server.url}"
    values = {"to": url, "spool": tmp_path, "delivery.patience": 120, "atlas.version": 2.4}
    parsed = parse_sql("INSERT INTO ice.d.t SELECT a FROM d.s")
    assert (deliver(parsed, Settings(values)).set_aside, posted(http_server)) == (1, [])
    Outbox(Settings(values | {"atlas.metastore_catalogs": catalogs})).resend(url)
    assert deliver([], Settings(values)).sent == 1
    assert ("ice.d.t@primary" in names(posted(http_server))) == is_created


def test_addresses_and_login_come_from_the_properties(http_server, tmp_path):
    values = properties(
        tmp_path,
        f"atlas.rest.address=http://127.0.0.1:{free_port()}, {http_server.url}/",
        "atlas.rest.basic.auth.username=hook",
        r"atlas.rest.basic.auth.password=open\,sesame",
    )
    send("atlas+http://", daily(), values)
    login = "Basic " + base64.b64encode(b"hook:open,sesame").decode()
    assert {request.headers["Authorization"] for request in http_server.requests} == {login}
    assert len(posted(http_server)) == 1
    with pytest.raises(UsageError, match="asks for TLS"):
        send("atlas+https://", daily(), values)
    with pytest.raises(UsageError, match="no password for the Atlas user other"):
        send("atlas+http://", daily(), {**values, "atlas.user": "other"})


@pytest.mark.slow
def test_mutual_tls_and_kerberos_as_the_properties_set_them(certificates, kdc, tmp_path):
    with Server(certificates.server_context(mutual=True)) as server:
        address = f"atlas.rest.address={server.url}"
        with pytest.raises(Denied, match="certificate"):
            send("atlas+https://", daily(), properties(tmp_path, address))
        values = properties(
            tmp_path,
            address,
            "atlas.authentication.method.kerberos=true",
            "client.auth.enabled=true",
            f"truststore.file={certificates.jks('ca')}",
            f"keystore.file={certificates.jks('client')}",
            f"keystore.password={certificates.password}",
            f"password={certificates.key_password}",
        )
        login = {"kerberos.principal": kdc.principal, "kerberos.keytab": kdc.keytab}
        send("atlas+https://", daily(), values | login)
    assert len(posted(server)) == 1
    assert {kdc.negotiated(r.headers["Authorization"]) for r in server.requests} == {kdc.principal}


def test_the_timeout_of_the_properties_holds(tmp_path):
    values = properties(tmp_path, "atlas.client.readTimeoutMSecs=50")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"atlas+http://127.0.0.1:{silent.getsockname()[1]}"
        sink = open_sink(url, Settings(values))
        with closing(sink), pytest.raises(Unavailable, match=r"in time|within 0\.05"):
            sink.check(86_400)


def test_a_url_without_a_server_needs_the_properties():
    with pytest.raises(UsageError, match="names no server"):
        send("atlas+http://", daily())


@pytest.mark.parametrize(
    ("status", "body", "error", "message"),
    [
        (404, {"errorCode": "ATLAS-404-00-007", "errorMessage": "bad"}, Refused, "00-007: bad"),
        (400, {"errorCode": "ATLAS-400-00-014"}, Refused, "ATLAS-400-00-014"),
        (409, {"errorCode": "ATLAS-409-00-001"}, Unavailable, "ATLAS-409"),
        (404, b"", Unavailable, "check the URL"),
        (404, "<html>", Unavailable, "URL"),
        (200, "<html>Log in</html>", Unavailable, "URL"),
        (503, b"", Unavailable, "503"),
    ],
)
def test_only_wrong_content_is_refused_for_good(http_server, status, body, error, message):
    http_server.respond = lambda r: (status, {}, body) if r.method == "POST" else (200, {}, {})
    with pytest.raises(error, match=message):
        send(f"atlas+{http_server.url}", daily())


def test_a_wide_process_goes_on_from_where_it_stopped(http_server):
    written = samples.wide(300)
    http_server.respond = lambda request: (503 if len(posted(http_server)) == 5 else 200, {}, {})
    with closing(open_sink(f"atlas+{http_server.url}", Settings())) as sink:
        with pytest.raises(Unavailable):
            sink.send([written], 60)
        accepted = posted(http_server)[:4]
        assert max(len(request.path) for request in http_server.requests) < 8_000
        http_server.requests.clear()
        http_server.respond = lambda request: (200, {}, {})
        sink.send([written], 60)
    sent = names([*accepted, *posted(http_server)])
    assert len(sent) == len(set(sent)) == 3 * 300 + 4


def test_the_types_can_be_printed_but_not_sent_over_kafka():
    printed = CliRunner().invoke(cli, ["atlas-types", "--print", "--set=atlas.classifications=PII"])
    assert json.loads(printed.stdout)["classificationDefs"][-1]["name"] == "PII"
    refused = CliRunner().invoke(cli, ["atlas-types", "--to", "atlas+kafka://"])
    assert refused.exit_code == 2
    assert "cannot be created over Kafka" in refused.stderr
