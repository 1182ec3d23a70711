"""openlineage.yml and the clients' variables. The official client judges the same cases too."""

from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from spark_lineage.cli.main import cli
from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.sinks.declarations import OFFER, ROUTE, TAKEN_UP
from spark_lineage.sinks.kafka.properties import client_options
from spark_lineage.sinks.openlineage import options
from spark_lineage.sinks.openlineage_environment import _warn, transport_to
from spark_lineage.sinks.registry import destinations, open_sink
from tests.sinks.helpers import numbered
from tests.sinks.openlineage.configurations import CASES, GMS, HERE, KEYED, NESTED, lay_out
from tests.support.http import Server


@pytest.fixture
def configure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("OPENLINEAGE_CONFIG")
    _warn.cache_clear()  # each warning is given once in a program

    def with_(files, variables=()):
        lay_out(tmp_path, files)
        for name, value in dict(variables).items():
            monkeypatch.setenv(name, value)

    return with_


def key_for(url):
    return options.api_key(transport_to(url))


@pytest.mark.parametrize("case", CASES)
def test_where_events_go_and_with_which_key(case, configure):
    files, variables, expected = CASES[case]
    configure(files, variables)
    assert [(url, key_for(url)) for url in destinations(Settings())] == expected


def test_a_type_may_be_in_capitals_as_for_the_java_client(configure):
    configure({HERE: "transport: {type: Composite, transports: [{type: HTTP, url: 'http://a'}]}"})
    assert destinations(Settings()) == ("openlineage+http://a/api/v1/lineage",)


def test_a_named_file_that_is_absent_is_pointed_out(configure, caplog):
    configure({HERE: KEYED}, {"OPENLINEAGE_CONFIG": "absent.yml"})
    assert destinations(Settings()) == (GMS[0],)
    assert "OPENLINEAGE_CONFIG names absent.yml, which cannot be read" in caplog.text


def test_a_key_goes_only_to_its_own_server(configure):
    configure({HERE: KEYED}, {f"{NESTED}AUTH__APIKEY": "nested"})
    assert destinations(Settings({"to": "/out"})) == ("/out",)
    others = ["openlineage+http://gms/x", "openlineage+https://other/x"]
    assert [*map(key_for, ["openlineage+https://gms:443/x", *others])] == ["from-file", None, None]
    configure({}, {"OPENLINEAGE_API_KEY": "short"})
    assert (key_for(GMS[0]), key_for(others[1])) == ("from-file", "short")


@pytest.mark.parametrize("headers", ["custom_headers", "headers"])
def test_the_server_gets_the_key_the_headers_and_the_parameters(configure, http_server, headers):
    more = f"{headers}: {{X-Tenant: 7}}, urlParams: {{a: b c}}, auth: {{type: api_key, apiKey: k}}"
    configure({HERE: f"transport: {{type: http, url: '{http_server.url}', {more}}}"})
    sink = open_sink(*destinations(Settings()), Settings())
    sink.send(numbered(1), 120)
    sink.check(120)
    sink.close()
    Path("a.sql").write_text("CREATE TABLE t AS SELECT a FROM s")
    for answer in (200, TAKEN_UP):  # another server, and our own
        http_server.respond = lambda r, to_offer=answer: (
            to_offer if OFFER in r.headers else 200,
            {},
            {},
        )
        assert CliRunner().invoke(cli, ["parse", "a.sql"]).exit_code == 0
    assert {
        (r.path, r.headers["Authorization"], r.headers["X-Tenant"]) for r in http_server.requests
    } == {(f"/api/v1/lineage{route}?a=b+c", "Bearer k", "7") for route in ("", ROUTE)}


@pytest.mark.parametrize(
    "transport",
    [
        "topic: t, config: {%s, sasl.mechanisms: PLAIN, sasl.username: me, sasl.password: 'a\"b'}",
        "topicName: t, properties: {%s, sasl.mechanism: PLAIN, "
        'sasl.jaas.config: \'Plain required username="me" password="a\\"b";\'}',
    ],
    ids=["Python", "Java"],
)
def test_kafka_logs_in_as_either_client_does(configure, transport):
    common = "bootstrap.servers: 'SASL_PLAINTEXT://a:1', security.protocol: sasl_plaintext"
    configure({HERE: f"transport: {{type: kafka, {transport % common}}}"})
    (url,) = destinations(Settings())
    found = client_options(url, Settings(), options.kafka_properties(transport_to(url)))
    assert url == "openlineage+kafka://a:1/t"
    assert (found["sasl_plain_username"], found["sasl_plain_password"]) == ("me", 'a"b')


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("transport:\n  apiKey: 'hunter2\n", "is not YAML at line 3"),
        ("transport: {url: 'http://h', apiKey: hunter2}", "has no type"),
        ("transport: {type: http, uri: 'http://hunter2'}", "http transport has no url"),
        ("- hunter2", "must have a section named transport"),
        ("transport: {type: gcplineage}", "transport gcplineage is not one that we can use"),
        ("transport: &a {type: composite, transports: [*a]}", "composite transports is malformed"),
    ],
)
def test_a_file_that_cannot_be_used_is_pointed_out(configure, caplog, text, warning):
    configure({HERE: text})
    assert destinations(Settings()) == ()
    assert (warning in caplog.text, "hunter2" in caplog.text) == (True, False)


@pytest.mark.parametrize(
    ("transport", "message"),
    [
        ("type: kafka", "needs topic"),
        ("type: http, url: 'h:5000'", "must begin with"),
        ("type: http, url: 'http://h', urlParams: {api_key: hunter2}", "yml.* must not hold a"),
        ("type: http, url: 'http://h', auth: {type: jwt, apiKey: hunter2}", "fetch no tokens"),
        ("type: http, url: 'http://h', auth: hunter2", "must hold keys and values"),
        ("type: http, url: 'http://h', headers: {a: \"hunter2\\nb: c\"}", "a character"),
    ],
)
def test_a_wrong_transport_is_explained_without_its_secret(configure, transport, message):
    configure({HERE: f"transport: {{{transport}}}"})
    with pytest.raises(UsageError, match=message) as raised:
        open_sink(*destinations(Settings()), Settings())
    assert "hunter2" not in str(raised.value)


@pytest.mark.slow
def test_the_certificates_of_the_file_serve_for_mutual_tls(configure, certificates):
    own, mark, key = Path(certificates / "client.pem").read_text().partition("-----BEGIN PRIVATE")
    stores = f"caCertPath: '{certificates / 'ca.pem'}', clientCertPath: a.pem, clientKeyPath: b.pem"
    with Server(certificates.server_context(mutual=True)) as server:
        transport = f"transport: {{type: http, url: '{server.url}', sslContext: {{{stores}}}}}"
        configure({HERE: transport, "a.pem": own, "b.pem": mark + key})
        with closing(open_sink(*destinations(Settings()), Settings())) as sink:
            sink.send(numbered(1), 120)
    assert len(server.requests) == 2
