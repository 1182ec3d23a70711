"""Who may read from the server, and who may write to it."""

from __future__ import annotations

import hmac
import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass

from spark_lineage.errors import LineageError, UsageError
from spark_lineage.settings import Settings
from spark_lineage.settings.store import HOSTS, READ_TOKENS, WRITE_TOKENS

_SHORTEST_TOKEN = 16
_HOST = re.compile(r"(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d*)?")


class RequestError(LineageError):
    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.status, self.field = status, field


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _host_name(header: str) -> str:
    match = _HOST.fullmatch(header.lower())
    return (match[1] or match[2]) if match else ""


@dataclass(frozen=True, repr=False)
class Access:
    #: Those it answers to besides loopback. None for any, which tokens make safe.
    hosts: frozenset[str] | None
    read_tokens: tuple[str, ...]
    write_tokens: tuple[str, ...]

    @staticmethod
    def of(settings: Settings, address: str) -> Access:
        read, write, hosts = settings[READ_TOKENS], settings[WRITE_TOKENS], settings[HOSTS]
        if not read and (hosts or not is_loopback(address)):
            raise UsageError(
                f"serving {hosts[0] if hosts else address} needs tokens: set "
                f"{READ_TOKENS.variable}, and {WRITE_TOKENS.variable} for those who post events"
            )
        if set(read) & set(write):
            raise UsageError("the read token and the write token must differ")
        if any(len(token) < _SHORTEST_TOKEN or not token.isascii() for token in (*read, *write)):
            raise UsageError(f"a token must be at least {_SHORTEST_TOKEN} ASCII characters")
        named = frozenset({address.lower(), *map(_host_name, hosts)} - {""})
        return Access(named if hosts or is_loopback(address) else None, read, write)

    @property
    def warning(self) -> str | None:
        if not self.write_tokens or self.read_tokens:
            return None
        return (
            "only a write token is set, so reads are open to anyone who can reach this port: "
            f"set {READ_TOKENS.variable} too"
        )

    def admit(self, method: str, path: str, headers: Mapping[str, str]) -> None:
        """Admits a request, or raises `RequestError`."""
        host = _host_name(headers.get("host", ""))
        if self.hosts is not None and not is_loopback(host) and host not in self.hosts:
            raise RequestError(403, f"this server does not answer to that Host: see {HOSTS.name}")
        if method in ("GET", "HEAD"):
            # The page itself holds no lineage, and is what asks a person for the token.
            if self.read_tokens and path != "/":
                self._check(headers, self.read_tokens, "read")
        elif "origin" in headers:
            # Any site that a user visits could otherwise post to their loopback address.
            raise RequestError(403, "a web page may not post events")
        elif self.read_tokens or self.write_tokens:
            self._check(headers, self.write_tokens, "write")

    def _check(self, headers: Mapping[str, str], tokens: tuple[str, ...], right: str) -> None:
        scheme, _, given = headers.get("authorization", "").partition(" ")

        def among(known: tuple[str, ...]) -> bool:
            same = [hmac.compare_digest(given.strip().encode(), token.encode()) for token in known]
            return scheme.lower() == "bearer" and any(same)

        if not among(self.read_tokens + self.write_tokens):
            raise RequestError(401, f"send a {right} token as Authorization: Bearer")
        if not among(tokens):
            raise RequestError(403, f"this token may not {right}")
