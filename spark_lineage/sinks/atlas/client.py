"""The calls that we make to Atlas's REST API."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, urlsplit

from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings, atlas
from spark_lineage.sinks.atlas.entity import Json, Key
from spark_lineage.sinks.atlas.options import is_on, number
from spark_lineage.sinks.atlas.typedefs import Definitions
from spark_lineage.sinks.base import Deadline, Denied, Refused, Unavailable
from spark_lineage.sinks.http import Auth, HttpTransport, Response, basic, negotiate, segment
from spark_lineage.sinks.security.properties import split_list
from spark_lineage.sinks.security.tls import TlsOptions

_API = "/api/atlas/v2"
# Proxies commonly allow 8 kB for a request's first line.
_QUERY_LENGTH = 6000
_PAGE = 1000


class AtlasClient:
    """A connection to Atlas.

    Of several addresses, it keeps to the one that answers: only the active server does.
    """

    def __init__(self, url: str, settings: Settings, properties: Mapping[str, str]) -> None:
        self._servers = [
            HttpTransport(address, settings, _login(settings, properties), _tls(properties))
            for address in _addresses(url, properties)
        ]
        limits = (f"atlas.client.{kind}TimeoutMSecs" for kind in ("connect", "read"))
        connect, read = (number(properties, key, 0) for key in limits)
        self._longest_wait = (connect + read) / 1000 if read else math.inf

    def close(self) -> None:
        for server in self._servers:
            server.close()

    def call(
        self, method: str, path: str, deadline: Deadline, *, absent: bool = False, **details: Any
    ) -> Json:
        """Atlas's answer to one request. With `absent`, what it lacks is an empty answer."""
        response = self._exchange(method, _API + path, deadline, details)
        answer = response.json() or {}
        if not isinstance(answer, dict) or (response.status == 404 and "errorCode" not in answer):
            raise Unavailable(f"the answer (HTTP {response.status}) is not Atlas's: check the URL")
        if response.status == 404 and absent:
            return {}
        if response.status >= 400:
            # Atlas says 404 of invalid content, and 409 when another writer was first.
            failure = Refused if response.status == 404 else Unavailable
            raise failure(f"{answer.get('errorCode')}: {str(answer.get('errorMessage'))[:500]}")
        return answer

    def _exchange(self, method: str, path: str, deadline: Deadline, details: Json) -> Response:
        untried = len(self._servers)
        while True:
            timeout = min(deadline.left() / untried, self._longest_wait)
            try:
                server = self._servers[0]
                return server.request(method, path, timeout=timeout, accept=(404, 409), **details)
            except Denied:
                raise
            except Unavailable:
                self._servers.append(self._servers.pop(0))
                untried -= 1
                if not untried:
                    raise

    def existing(self, keys: Iterable[Key], deadline: Deadline) -> dict[Key, Json]:
        """The attributes of those that Atlas has, other than as shells that references left."""
        by_type: dict[str, list[str]] = {}
        for type_name, name in keys:
            by_type.setdefault(type_name, []).append(name)
        found = {}
        for type_name, names in by_type.items():
            for some in _fitting(names):
                query = {f"attr_{i}:qualifiedName": name for i, name in enumerate(some)}
                query |= {"minExtInfo": "true", "ignoreRelationships": "true"}
                path = f"/entity/bulk/uniqueAttribute/type/{type_name}"
                for entity in self.call("GET", path, deadline, query=query).get("entities", []):
                    if not entity.get("isIncomplete"):
                        attributes = entity["attributes"]
                        found[type_name, attributes["qualifiedName"]] = attributes
        return found

    def on_entity(self, method: str, key: Key, deadline: Deadline, **details: Any) -> Json:
        path = f"/entity/uniqueAttribute/type/{key[0]}"
        query = {"attr:qualifiedName": key[1]}
        return self.call(method, path, deadline, absent=True, query=query, **details)

    def starting_with(self, type_name: str, prefix: str, deadline: Deadline) -> list[str]:
        """The qualified names with this start, among live entities of exactly this type."""
        condition = {"attributeName": "qualifiedName", "operator": "startsWith"}
        search = {
            "typeName": type_name,
            "includeSubTypes": False,
            "excludeDeletedEntities": True,
            "entityFilters": {**condition, "attributeValue": prefix},
            "limit": _PAGE,
        }
        names: list[str] = []
        while True:
            answer = self.call(
                "POST", "/search/basic", deadline, json={**search, "offset": len(names)}
            )
            page = answer.get("entities", [])
            names += [entity["attributes"]["qualifiedName"] for entity in page]
            if len(page) < _PAGE:
                # The index ignores case and punctuation, and these may be about to be deleted.
                return [name for name in names if name.startswith(prefix)]

    def has_type(self, name: str, deadline: Deadline) -> bool:
        return bool(self.call("GET", f"/types/typedef/name/{segment(name)}", deadline, absent=True))

    def install(self, definitions: Definitions, deadline: Deadline) -> list[str]:
        """Create the definitions that Atlas lacks, and return their names."""
        lacking = {
            kind: [one for one in listed if not self.has_type(one["name"], deadline)]
            for kind, listed in definitions.items()
        }
        names = [one["name"] for listed in lacking.values() for one in listed]
        if names:
            self.call("POST", "/types/typedefs", deadline, json=lacking)
        return names


def _fitting(names: list[str]) -> Iterator[list[str]]:
    some: list[str] = []
    length = 0
    for name in names:
        size = len(quote(name, safe="", errors="replace")) + len("&attr_000%3AqualifiedName=")
        if some and length + size > _QUERY_LENGTH:
            yield some
            some, length = [], 0
        some.append(name)
        length += size
    yield some


def _addresses(url: str, properties: Mapping[str, str]) -> list[str]:
    if urlsplit(url).netloc:
        return [url.rstrip("/").removesuffix(_API)]
    listed = properties.get("atlas.rest.address") or properties.get(
        "atlas.hook.rest.notification.address", ""
    )
    addresses = [address.rstrip("/") for address in split_list(listed)]
    if not addresses:
        raise UsageError(f"{url} names no server, and no atlas.properties has atlas.rest.address")
    if url.startswith("atlas+https") and not all(a.startswith("https:") for a in addresses):
        raise UsageError(f"{url} asks for TLS, but atlas.rest.address has an address without it")
    return addresses


def _login(settings: Settings, properties: Mapping[str, str]) -> Auth | None:
    """What our own settings say wins over the file."""
    user = settings[atlas.USER]
    kerberos = not user and is_on(properties, "atlas.authentication.method.kerberos")
    if settings[atlas.KERBEROS] or (kerberos and atlas.KERBEROS not in settings):
        return negotiate(settings)
    listed_user = properties.get("atlas.rest.basic.auth.username")
    if not (user := user or listed_user):
        return None
    listed_password = _one(properties, "atlas.rest.basic.auth.password")
    password = settings[atlas.PASSWORD] or (listed_password if user == listed_user else None)
    if password is None:
        raise UsageError(
            f"no password for the Atlas user {user}: "
            f"set {atlas.PASSWORD.variable}, or name a file in atlas.password_file"
        )
    return basic(user, password)


def _tls(properties: Mapping[str, str]) -> TlsOptions:
    # On a server's own machine the key store is the server's; a client needs one only if asked.
    mutual = is_on(properties, "client.auth.enabled")
    return TlsOptions(
        truststore=_one(properties, "truststore.file"),
        truststore_password=_one(properties, "truststore.password"),
        keystore=_one(properties, "keystore.file") if mutual else None,
        keystore_password=_one(properties, "keystore.password"),
        key_password=_one(properties, "password"),
    )


def _one(properties: Mapping[str, str], key: str) -> str | None:
    """A value that is no list, so that an escaped comma is just a comma."""
    return properties.get(key, "").replace("\\,", ",") or None
