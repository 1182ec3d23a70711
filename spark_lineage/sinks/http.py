"""HTTP for every sink: certificates are verified, and no redirect is followed."""

from __future__ import annotations

import base64
import contextlib
import http.client
import json
import os
import re
import ssl
import time
from collections.abc import Callable, Collection, Mapping
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple
from urllib.parse import SplitResult, quote, unquote, urlencode, urlsplit

from spark_lineage import __version__
from spark_lineage.errors import UsageError
from spark_lineage.model.secrets import masked
from spark_lineage.settings import Settings
from spark_lineage.sinks import exchanges
from spark_lineage.sinks.base import Deadline, DeliveryError, Denied, Refused, Unavailable
from spark_lineage.sinks.encoding import json_bytes
from spark_lineage.sinks.security.kerberos import Login
from spark_lineage.sinks.security.tls import TlsOptions, tls_failure

_CONNECT_SECONDS = 10
_LARGEST_BODY = 256 << 20
_SHORTEST_KEY = 6
_ESCAPE = r"(?i:\\{1,2}u[\da-f]{4}|%[\da-f]{2}(?:%[89ab][\da-f]){0,3}|&#?\w{2,8};)"
_REFUSALS = (400, 409, 413, 422)
_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)", re.IGNORECASE)


class Auth(NamedTuple):
    #: Gives the Authorization header for a host.
    header: Callable[[str], str]
    what: str
    secrets: tuple[str, ...] = ()


def basic(user: str, password: str) -> Auth:
    token = base64.b64encode(f"{user}:{password}".encode()).decode()
    return Auth(lambda host: f"Basic {token}", f"the password of {user}", (token, password))


def bearer(token: str) -> Auth:
    token = token.strip().removeprefix("Bearer ")
    if not re.fullmatch(r"[\x20-\x7e]+", token):
        raise UsageError("the API key or token holds a line break, or another character it cannot")
    return Auth(lambda host: f"Bearer {token}", "the API key or token", (token,))


def negotiate(settings: Settings, principal: str | None = None, keytab: str | None = None) -> Auth:
    """Kerberos (SPNEGO). The kerberos.* settings win over the arguments."""
    login = Login(principal, keytab).under(settings)

    def header(host: str) -> str:
        _, token = login.begin("HTTP", host, spnego=True)
        return f"Negotiate {base64.b64encode(token).decode()}"

    return Auth(header, "our Kerberos ticket")


def segment(name: str) -> str:
    """A name as one part of a path, whatever it holds."""
    return name.replace(".", "%2E") if name in (".", "..") else quote(name, "", errors="replace")


class Response(NamedTuple):
    status: int
    headers: Message
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body) if self.body.strip() else None
        except ValueError:
            raise Unavailable("the server's answer is not JSON: is the URL right?") from None


class HttpTransport:
    """One connection to one server, kept open between requests. Each of them has `headers`."""

    def __init__(
        self,
        url: str,
        settings: Settings,
        auth: Auth | None = None,
        tls: TlsOptions | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        try:
            self._url = urlsplit(re.sub(r"^\w+\+", "", url))
            self._port = self._url.port or (443 if self._url.scheme == "https" else 80)
        except ValueError:
            raise UsageError("a server's address has a malformed host or port") from None
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise UsageError("a server's address must look like https://host:port")
        self._host = self._url.hostname
        self._settings = settings
        self._auth = auth
        self._headers = dict(headers or {})
        self._tls = tls or TlsOptions()
        self._context: ssl.SSLContext | None = None
        self._proxy = _proxy(self._url)
        self._connection: http.client.HTTPConnection | None = None
        self._asked = False

    def request(
        self,
        method: str,
        path: str = "",
        *,
        timeout: float,
        query: Mapping[str, Any] | None = None,
        json: Any = None,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        accept: Collection[int] = (),
    ) -> Response:
        """`path` follows the URL's own. Raises unless the status is 2xx, or in `accept`."""
        deadline = Deadline(timeout)
        sent = {"User-Agent": f"spark-lineage/{__version__}", "Accept": "application/json"}
        body = body if json is None else json_bytes(json)
        if body is not None:
            sent["Content-Type"] = "application/json"
        headers = {**self._headers, **(headers or {})}
        sent.update(headers)
        target = self._target(path, query)
        try:
            reused = self._connection is not None
            try:
                response = self._exchange(method, target, body, sent, deadline)
            except (ConnectionError, ssl.SSLEOFError):
                if not reused:
                    raise
                self.close()  # the server had dropped the idle connection
                response = self._exchange(method, target, body, sent, deadline)
        except (OSError, http.client.HTTPException, Unavailable) as error:
            self.close()
            if self._asked:
                exchanges.note(exchanges.NO_ANSWER)
            raise self._network_failure(error) from None
        succeeded = 200 <= response.status < 300
        is_page = succeeded and _WEB_PAGE.match(response.body)
        reads = method == "GET" or path.rpartition("/")[0].endswith("/search")  # Atlas posts those
        exchanges.note(response.status, wrote=succeeded and not is_page and not reads)
        if is_page:
            # A login page, or a catalog's own front page, says 200 to anything and keeps nothing.
            raise Unavailable("the server answered with a web page: is this the URL of its API?")
        if succeeded or response.status in accept:
            return response
        raise self._failure(response, headers.values())

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _target(self, path: str, query: Mapping[str, Any] | None) -> str:
        whole = self._url.path.rstrip("/") + path if path else self._url.path or "/"
        parameters = urlencode(query or {}, doseq=True, quote_via=quote, errors="replace")
        if joined := "&".join(filter(None, (self._url.query, parameters))):
            whole += f"?{joined}"
        if self._proxy and self._url.scheme == "http":
            whole = f"http://{self._url.netloc}{whole}"
        return quote(whole, "%/:?&=@+,;$!*'()[]")

    def _exchange(
        self,
        method: str,
        target: str,
        body: bytes | None,
        headers: dict[str, str],
        deadline: Deadline,
    ) -> Response:
        self._asked = False
        if self._auth:
            headers["Authorization"] = self._auth.header(self._host)
        if self._proxy and self._url.scheme == "http":
            headers.update(_proxy_headers(self._proxy))
        if self._connection is None:
            self._connection = self._new_connection(min(deadline.left(), _CONNECT_SECONDS))
            self._connection.connect()
        self._connection.sock.settimeout(deadline.left())
        self._asked = True
        # A server may answer 413 or 401, and hang up, before it has read the body.
        with contextlib.suppress(BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
            self._connection.request(method, target, body, headers)
        with self._connection.getresponse() as answer:
            content = bytearray()
            while chunk := answer.read1(1 << 16):
                content += chunk
                deadline.left()
                if len(content) > _LARGEST_BODY:
                    raise Unavailable("the server's answer is too large")
            if answer.length:
                raise http.client.IncompleteRead(b"")
            if answer.will_close:
                self.close()
            return Response(answer.status, answer.headers, bytes(content))

    def _new_connection(self, timeout: float) -> http.client.HTTPConnection:
        proxy = self._proxy
        host, port = (proxy.hostname or "", proxy.port or 80) if proxy else (self._host, self._port)
        if self._url.scheme == "http":
            return http.client.HTTPConnection(host, port, timeout)
        self._context = self._context or self._tls.context(self._settings)
        connection = http.client.HTTPSConnection(host, port, timeout=timeout, context=self._context)
        if proxy:
            connection.set_tunnel(self._host, self._port, _proxy_headers(proxy))
        return connection

    def _network_failure(self, error: Exception) -> Unavailable:
        if isinstance(error, Unavailable):
            return error
        server = f"{self._host}:{self._port}"
        if isinstance(error, TimeoutError):
            return Unavailable(f"{server} did not answer in time")
        if denied := tls_failure(server, str(error)):
            return denied
        cause = error.strerror if isinstance(error, OSError) else None
        what = f"no whole answer from {server}" if self._asked else f"cannot reach {server}"
        return Unavailable(f"{what}: {cause or type(error).__name__}")

    def _failure(self, response: Response, given: Collection[str]) -> DeliveryError:
        status = response.status
        if 300 <= status < 400:
            location = response.headers.get("Location", "").partition("?")[0]
            elsewhere = self._scrubbed(location, given)
            return Unavailable(f"HTTP {status}: redirects are not followed; it names {elsewhere}")
        said = self._scrubbed(response.body[:10_000].decode("utf-8", "replace"), given)
        message = f"HTTP {status}: {said}" if said else f"HTTP {status}"
        if status in (401, 403):
            cause = f"did not accept {self._auth.what}" if self._auth else "wants credentials"
            return Denied(f"authentication failed: the server {cause} ({message})")
        if status in _REFUSALS:
            return Refused(message)
        return Unavailable(message, retry_after=retry_after(response.headers.get("Retry-After")))

    def _scrubbed(self, text: str, headers: Collection[str]) -> str:
        """A server may quote the request back, and a user's own header may hold a key."""
        values = (part for value in headers for part in (value, value.rpartition(" ")[2]))
        keys = (value for value in values if len(value) >= _SHORTEST_KEY)
        for secret in filter(None, (*(self._auth.secrets if self._auth else ()), *keys)):
            text = re.sub(_however_escaped(secret), "***", text)
        return " ".join(masked(text).split())[:400]


def _however_escaped(secret: str) -> str:
    """A pattern for it as it is, and as JSON, a URL or a web page would spell it."""
    return "".join(
        c if c.isascii() and c.isalnum() else rf"(?:{_ESCAPE}|\\{{0,3}}{re.escape(c)})"
        for c in secret
    )


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    if header and re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", header.strip()):
        return float(header)
    try:
        date = parsedate_tz(header or "")
        return max(mktime_tz(date) - time.time(), 0) if date else None
    except (ValueError, OverflowError):
        return None


def _proxy(url: SplitResult) -> SplitResult | None:
    name = f"{url.scheme}_proxy"
    address = os.environ.get(name) or os.environ.get(name.upper())
    if not address or url.hostname in ("localhost", "127.0.0.1", "::1"):
        return None
    from urllib.request import proxy_bypass

    if proxy_bypass(url.netloc):
        return None
    with contextlib.suppress(ValueError):
        proxy = urlsplit(address if "://" in address else f"http://{address}")
        if proxy.hostname and proxy.port != 0:
            return proxy
    raise UsageError(f"the variable {name} must look like http://host:port")


def _proxy_headers(proxy: SplitResult) -> dict[str, str]:
    if proxy.username is None:
        return {}
    credentials = basic(unquote(proxy.username), unquote(proxy.password or ""))
    return {"Proxy-Authorization": credentials.header("")}
