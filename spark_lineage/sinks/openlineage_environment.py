"""What OpenLineage's own clients read: their variables, and openlineage.yml."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

from spark_lineage.errors import UsageError
from spark_lineage.text import NotTextError, unicode_text

ENDPOINT = "api/v1/lineage"
FILE_NAME = "openlineage.yml"

Transport = dict[str, Any]

_NESTED = "OPENLINEAGE__"
_HTTP = ("http", "async_http")
_SILENT = ("console", "noop")
_DEEPEST = 8

log = logging.getLogger(__name__)


def _variable(name: str) -> str | None:
    return os.environ.get(f"OPENLINEAGE_{name}", "").strip() or None


def disabled() -> bool:
    return (_variable("DISABLED") or "").lower() == "true"


def namespace() -> str:
    return _variable("NAMESPACE") or "default"


def destinations() -> list[str]:
    if disabled():
        return []
    found = []
    for transport in _transports():
        if url := _destination(transport):
            found.append(url)
        elif (kind := _kind(transport)) not in _SILENT:
            _warn(f"OpenLineage's transport {kind} is not one that we can use: name one with --to")
    return found


def transport_to(destination: str) -> Transport:
    """The options for a destination. Those that were meant for another server are not given."""
    servers = {}
    for transport in _transports():
        try:
            servers[_destination(transport) or ""] = transport
        except UsageError:  # it is not the one in use
            continue
    alike = (found for url, found in servers.items() if _origin(url) == _origin(destination))
    if found := servers.get(destination) or next(alike, None):
        return found
    # A key in the environment serves any server, unless it was given together with another.
    nested = _from_variables()
    given = _with_shortcuts(nested if "url" in nested or not servers else {})
    is_meant = not given["url"] or _origin(f"openlineage+{given['url']}") == _origin(destination)
    return {"auth": given["auth"]} if is_meant else {}


def option(options: Transport, *names: str) -> Any:
    """The clients spell one option apiKey, apikey and api_key."""
    plain = {str(key).replace("_", "").lower(): value for key, value in options.items()}
    return next(
        (plain[name] for name in map(str.lower, names) if plain.get(name) is not None), None
    )


def section(options: Transport, *names: str) -> dict[str, Any]:
    found = option(options, *names)
    if found is not None and not isinstance(found, dict):
        raise UsageError(f"{names[0]} of OpenLineage's transport must hold keys and values")
    return found or {}


def _transports() -> list[Transport]:
    """The file wins over the nested variables, and both over OPENLINEAGE_URL."""
    variables, file = _from_variables(), _from_file()
    if file and not file.get("type", variables.get("type")):
        _warn(f"the transport in {FILE_NAME} has no type, and is ignored")
        file = {}
    transport = _merged(variables, file)
    if _kind(transport) == "composite" and _variable("URL"):
        default = {"default_http": _with_shortcuts({"type": "http"})}
        transport = _merged({"transports": default}, transport)
    elif _kind(transport) in (*_HTTP, None) and "url" not in file:
        whole = _with_shortcuts({"type": "http", **transport})
        if _kind(transport) and not whole["url"]:
            _warn(f"OpenLineage's {_kind(transport)} transport has no url, and is ignored")
        return [whole] if whole["url"] else []
    return list(_members(transport, 0))


def _kind(transport: Transport) -> str | None:
    """The Java client takes it in any letter case."""
    return str(transport["type"]).lower() if "type" in transport else None


def _with_shortcuts(transport: Transport) -> Transport:
    """What the short variables add. Their URL has the endpoint appended, whatever its path."""
    auth = section(transport, "auth")
    if not auth and (key := _variable("API_KEY")):
        auth = {"apiKey": key}
    given = {"url": _variable("URL"), "endpoint": _variable("ENDPOINT"), "appended": True}
    return {**given, **transport, "auth": auth and {"type": "api_key", **auth}}


def _members(transport: Any, depth: int) -> Iterator[Transport]:
    if not isinstance(transport, dict) or depth > _DEEPEST:
        _warn("one of OpenLineage's composite transports is malformed, and is ignored")
    elif _kind(transport) != "composite":
        yield transport
    else:
        members = transport.get("transports")
        members = list(members.values()) if isinstance(members, dict) else members
        members = [each for each in members if each] if isinstance(members, list) else [None]
        if option(transport, "sortTransports") is True:
            members.sort(key=_priority, reverse=True)
        # The others would only stand in for the first, which the spool makes needless.
        for member in members[:1] if option(transport, "continueOnSuccess") is False else members:
            yield from _members(member, depth + 1)


def _priority(transport: Any) -> int:
    priority = str(transport.get("priority")) if isinstance(transport, dict) else ""
    return int(priority) if priority.removeprefix("-").isdecimal() else 0


def _destination(transport: Transport) -> str | None:
    kind = _kind(transport)
    if kind in _HTTP:
        return f"openlineage+{_http_url(transport)}"
    if kind == "kafka":
        servers = section(transport, "config", "properties").get("bootstrap.servers", "")
        servers = servers if isinstance(servers, list) else str(servers).split(",")
        brokers = ",".join(str(server).strip().rpartition("://")[2] for server in servers)
        return f"openlineage+kafka://{brokers}/{_required(transport, 'topic', 'topicName')}"
    if kind == "amazon_datazone_api":
        return f"datazone://{_required(transport, 'domainId')}"
    return None


def _http_url(transport: Transport) -> str:
    url = _required(transport, "url")
    if not url.lower().startswith(("http://", "https://")):
        raise UsageError(
            f"OPENLINEAGE_URL, or url in {FILE_NAME}, must begin with https:// or http://"
        )
    base, _, query = url.partition("?")
    endpoint = str(transport.get("endpoint") or ENDPOINT)
    whole = base.rstrip("/").endswith(ending := f"/{endpoint.lstrip('/')}")
    if whole or transport.get("appended"):
        base = base.rstrip("/").removesuffix(ending) + ending
    else:
        base = urljoin(base, endpoint)
    query = "&".join(filter(None, [query, urlencode(section(transport, "urlParams"))]))
    return f"{base}?{query}" if query else base


def _required(transport: Transport, *names: str) -> str:
    if (value := option(transport, *names)) is None:
        raise UsageError(f"OpenLineage's {transport['type']} transport needs {names[0]}")
    return str(value).strip()


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url.lower())
    default_port = ":443" if parts.scheme.endswith("https") else ":80"
    return parts.scheme, parts.netloc.removesuffix(default_port)


def _from_variables() -> Transport:
    config: dict[str, Any] = {}
    # In this order a variable that holds a whole section wins over those for its parts.
    for name in sorted((name for name in os.environ if name.startswith(_NESTED)), reverse=True):
        value: Any = os.environ[name].strip()
        if not value:
            continue
        *above, last = name.removeprefix(_NESTED).lower().split("__")
        holder = config
        for key in above:
            holder = holder.setdefault(key, {})
        holder[last] = _decoded(value)
    transport = config.get("transport")
    return transport if isinstance(transport, dict) else {}


def _decoded(text: str) -> Any:
    """A number stays as it is written: it may be a key."""
    try:
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def _from_file() -> Transport:
    places = [_variable("CONFIG") or FILE_NAME, FILE_NAME, f"~/.openlineage/{FILE_NAME}"]
    # Path.expanduser raises for a user without a home, as in many containers.
    files = [Path(os.path.expanduser(place)) for place in places]  # noqa: PTH111
    file = next((file for file in files if os.access(file, os.R_OK) and file.is_file()), None)
    if _variable("CONFIG") and file != files[0]:
        _warn(f"OPENLINEAGE_CONFIG names {files[0]}, which cannot be read, and is ignored")
    if file is None:
        return {}
    import yaml

    try:
        config = yaml.safe_load(unicode_text(file.read_bytes())) or {}
    except (yaml.YAMLError, NotTextError, OSError, ValueError, RecursionError) as error:
        # The parser's own message quotes the line, which may hold a key.
        mark = getattr(error, "problem_mark", None)
        _warn(f"{file} is not YAML{f' at line {mark.line + 1}' if mark else ''}, and is ignored")
        return {}
    transport = (config.get("transport") or {}) if isinstance(config, dict) else None
    if not isinstance(transport, dict):
        _warn(f"{file} is ignored: it must have a section named transport, of keys and values")
        return {}
    return transport


def _merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = [k for k in over if isinstance(over[k], dict) and isinstance(under.get(k), dict)]
    return {**under, **over, **{key: _merged(under[key], over[key]) for key in both}}


@cache
def _warn(message: str) -> None:
    log.warning("%s", message)
