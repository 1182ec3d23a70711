import contextlib
import html
import json
import time
from email.utils import formatdate
from urllib.parse import parse_qs, quote_plus, unquote, urlsplit

import pytest

from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.sinks.base import Denied, Refused, Unavailable
from spark_lineage.sinks.http import HttpTransport, basic, bearer, negotiate, retry_after, segment
from tests.support.http import Server


def post(url, auth=None, settings=None, path="/x", **options):
    with contextlib.closing(HttpTransport(url, Settings(settings), auth)) as http:
        return http.request("POST", path, timeout=60, **options)


def test_names_stay_data(http_server):
    name = "a/../b?c=d#e f\r\nX-Injected: 1&é%41"
    post(f"x+{http_server.url}/base/", path=f"/{segment(name)}", query={"q": name}, json=[name])
    (request,) = http_server.requests
    target = urlsplit(request.path)
    assert list(map(unquote, target.path.split("/"))) == ["", "base", name]
    assert (parse_qs(target.query), request.json()) == ({"q": [name]}, [name])
    assert "X-Injected" not in request.headers


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        *((status, Refused) for status in (400, 413, 422)),
        *((status, Denied) for status in (401, 403)),
        *((status, Unavailable) for status in (404, 408, 429, 500, 503)),
    ],
)
def test_what_each_status_means(http_server, status, kind):
    http_server.respond = lambda request: (status, {}, f"no: {request.headers['Authorization']}")
    with pytest.raises(kind, match=rf"HTTP {status}: no: Basic \*\*\*") as raised:
        post(http_server.url, basic("admin", "hunter2"))
    assert type(raised.value) is kind
    assert post(http_server.url, accept=(status,)).status == status


def test_a_header_that_the_server_quotes_back_is_masked(http_server):
    http_server.respond = lambda request: (500, {}, f"who is {request.headers['X-Tenant']}?")
    with pytest.raises(Unavailable, match=r"who is \*\*\*\?"):
        post(http_server.url, headers={"X-Tenant": "hunter2"})


@pytest.mark.parametrize(
    "spelt",
    [
        json.dumps,
        lambda key: json.dumps(json.dumps(key)),
        lambda key: json.dumps(key).replace("/", "\\/").replace("=", "\\u003d"),
        quote_plus,
        html.escape,
    ],
)
@pytest.mark.parametrize("as_header", [False, True])
def test_a_key_is_masked_however_the_server_escapes_it(http_server, spelt, as_header):
    key = 'hunter/2+"&\\=='
    http_server.respond = lambda request: (500, {}, f"who is {spelt(key)}?")
    given = {"headers": {"X-Login": f"Token {key}"}} if as_header else {"auth": bearer(key)}
    with pytest.raises(Unavailable, match=r'who is ["\\]*\*\*\*["\\]*\?'):
        post(http_server.url, **given)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_no_redirect_is_followed(http_server, status):
    with Server() as elsewhere:
        http_server.respond = lambda request: (status, {"Location": elsewhere.url}, "")
        with pytest.raises(Unavailable, match=f"not followed; it names {elsewhere.url}"):
            post(http_server.url, bearer("key"))
    assert elsewhere.requests == []


def test_a_connection_that_the_server_dropped_is_opened_again(http_server):
    http_server.hangs_up = True
    http_server.respond = lambda request: (200, {}, request.json())
    with contextlib.closing(HttpTransport(http_server.url, Settings())) as http:
        answers = [http.request("PUT", timeout=60, json=[n]).json() for n in range(3)]
    assert answers == [[0], [1], [2]]


def test_an_answer_cut_short_is_no_answer(http_server):
    http_server.hangs_up = True
    http_server.respond = lambda request: (200, {"Content-Length": 99}, "{}")
    with pytest.raises(Unavailable, match=r"no whole answer from .*IncompleteRead"):
        post(http_server.url)


def test_a_web_page_is_no_receipt(http_server):
    http_server.respond = lambda request: (200, {}, "\n<!DOCTYPE html><title>Sign in</title>")
    with pytest.raises(Unavailable, match="web page"):
        post(http_server.url)


def test_a_malformed_proxy_is_named_without_its_password(monkeypatch):
    monkeypatch.setenv("http_proxy", "http://me:hunter2@127.0.0.1:port")
    monkeypatch.setenv("no_proxy", "other.invalid")
    with pytest.raises(UsageError, match=r"^the variable http_proxy must look like [^@]*$"):
        HttpTransport("http://catalog.invalid", Settings())


def test_a_key_is_prefixed_once_and_cannot_add_a_header():
    assert bearer("Bearer abc\n").header("host") == "Bearer abc"
    with pytest.raises(UsageError) as raised:
        bearer("hunter2\r\nX-Injected: 1")
    assert "hunter2" not in str(raised.value)


def test_retry_after_in_both_forms():
    assert retry_after("120") == 120
    assert 500 < retry_after(formatdate(time.time() + 1000, usegmt=True)) <= 1000
    assert [retry_after(text) for text in (None, "soon", "-1", "inf")] == [None] * 4


def test_a_proxy_is_used_unless_the_host_is_exempt(http_server, monkeypatch):
    monkeypatch.setenv("http_proxy", http_server.url.replace("//", "//me:p%40ss@"))
    monkeypatch.setenv("no_proxy", "other.invalid")
    post("http://catalog.invalid:5000")
    post(http_server.url)
    proxied, direct = http_server.requests
    assert (proxied.path, direct.path) == ("http://catalog.invalid:5000/x", "/x")
    assert proxied.headers["Proxy-Authorization"] == basic("me", "p@ss").header("")
    assert "Proxy-Authorization" not in direct.headers


def test_certificates_are_verified(certificates):
    trust = {"tls.truststore": certificates / "ca.pem"}
    with Server(certificates.server_context()) as server:
        with pytest.raises(Denied, match=r"is not trusted: .* tls\.truststore"):
            post(server.url, bearer("key"))
        assert server.requests == []
        assert post(server.url, settings=trust).status == 200
    wrong_name = pytest.raises(Denied, match=r"is not trusted: .*mismatch")
    with Server(certificates.server_context("elsewhere")) as server, wrong_name:
        post(server.url, settings=trust)


def test_https_to_a_plain_server_is_named_as_such(http_server):
    with pytest.raises(Denied, match="does not speak TLS"):
        post(http_server.url.replace("http", "https"))


@pytest.mark.slow
def test_spnego_by_keytab_and_by_ticket_cache(http_server, kdc, monkeypatch):
    http_server.respond = lambda request: (
        200,
        {},
        kdc.negotiated(request.headers["Authorization"]),
    )
    with pytest.raises(Denied, match="run kinit"):
        post(http_server.url, negotiate(Settings()))
    by_keytab = negotiate(Settings({"kerberos.keytab": kdc.keytab}))
    assert [post(http_server.url, by_keytab).body.decode() for _ in range(2)] == [kdc.principal] * 2
    monkeypatch.setenv("KRB5CCNAME", kdc.ticket_cache())
    assert post(http_server.url, negotiate(Settings())).body.decode() == kdc.principal
