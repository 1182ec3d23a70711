"""Destination URLs, and the module that serves each kind."""

from __future__ import annotations

import importlib
import os
import re
import reprlib
from pathlib import Path
from urllib.parse import unquote

from spark_lineage.errors import UsageError
from spark_lineage.model import Process
from spark_lineage.model.secrets import masked, pattern
from spark_lineage.settings import Settings
from spark_lineage.settings.base import file_path
from spark_lineage.settings.delivery import SELECTS
from spark_lineage.settings.general import TO
from spark_lineage.sinks import openlineage_application, openlineage_environment
from spark_lineage.sinks.base import Sink
from spark_lineage.sinks.whole_names import with_whole_names

# Each module has `open_sink(url, settings)`, and is imported only when it is needed.
SINKS = {
    "file": "spark_lineage.sinks.file",
    "atlas+kafka": "spark_lineage.sinks.atlas",
    "atlas+http": "spark_lineage.sinks.atlas",
    "atlas+https": "spark_lineage.sinks.atlas",
    "openlineage+kafka": "spark_lineage.sinks.openlineage.sink",
    "openlineage+http": "spark_lineage.sinks.openlineage.sink",
    "openlineage+https": "spark_lineage.sinks.openlineage.sink",
    "datazone": "spark_lineage.sinks.datazone",
    "openmetadata+http": "spark_lineage.sinks.openmetadata",
    "openmetadata+https": "spark_lineage.sinks.openmetadata",
    "sqlite": "spark_lineage.store.sink",
    "postgresql": "spark_lineage.store.sink",
    "postgres": "spark_lineage.store.sink",
}
_STORES = ("sqlite", "postgresql", "postgres")

_URL = re.compile(r"([A-Za-z][\w+.-]*)://(.*)", re.DOTALL)
_PORT = r"(?:[1-9]\d{0,3}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5])"
_HOST = r"(?:\[[\da-fA-F:.]+\]|[\w-]{1,63}(?:\.[\w-]{1,63})*\.?)"
_SERVER = rf"{_HOST}(?::{_PORT})?"
_NEXT_BROKER = re.compile(rf"{_HOST}:\d+(?:/.*)?")
# Such as host:9092, jdbc:postgresql://host, or a URL that has lost a slash.
_ALMOST_URL = re.compile(r"(?!file:)[\w+.-]{2,}:", re.IGNORECASE)
_BROKERS = rf"(?:{_SERVER}(?:,{_SERVER})*)?"
_TOPIC = r"[A-Za-z0-9._-]{1,249}"
# What follows "scheme://", and an example of it.
_FORMS = {
    "atlas+kafka": (rf"{_BROKERS}(?:/(?:{_TOPIC})?)?", "host:9092/ATLAS_HOOK"),
    "openlineage+kafka": (rf"{_BROKERS}/{_TOPIC}", "host:9092/topic"),
    "atlas+http": (rf"(?:{_SERVER})?(?:/\S*)?", "host:21000"),
    "openlineage+http": (rf"{_SERVER}(?:/\S*)?", "host/api/v1/lineage"),
    "openmetadata+http": (rf"{_SERVER}(?:/\S*)?", "host:8585"),
    "datazone": (r"dzd[-_][a-zA-Z0-9_-]{1,36}/?", "dzd_1a2b3c"),
    "sqlite": (r"/.+", "/lineage.db"),
}


def scheme_of(url: str) -> str:
    """The key in `SINKS`. A store's URL may name its driver, which makes no difference here."""
    match = _URL.match(url)
    scheme = match[1].lower() if match else "file"
    database = scheme.partition("+")[0]
    return database if database in _STORES else scheme


def is_local(url: str) -> bool:
    return scheme_of(url) in ("file", "sqlite")


def smallest_batch(url: str) -> int:
    """DataZone takes seconds to give its verdicts, on one event as on many."""
    return 50 if scheme_of(url) == "datazone" else 1


def is_store(url: str) -> bool:
    return scheme_of(url) in _STORES


def is_catalog(url: str) -> bool:
    return scheme_of(url) not in ("file", *_STORES)


def for_catalogs(process: Process, settings: Settings) -> bool:
    """Whether catalogs get this process. They get a plain SELECT only on request."""
    return bool(process.outputs) or process.operation != "SELECT" or settings[SELECTS]


def as_taken(url: str, process: Process, settings: Settings) -> Process | None:
    """The process as a destination gets it, if it does. A file takes all as they are."""
    if openlineage_application.event_type(process):
        return process if url.startswith(("openlineage+", "datazone:")) else None
    if scheme_of(url) == "file":
        return process
    is_wanted = not is_catalog(url) or for_catalogs(process, settings)
    return with_whole_names(process) if is_wanted else None


def open_sink(url: str, settings: Settings) -> Sink:
    url = normalised(url)
    sink: Sink = importlib.import_module(SINKS[scheme_of(url)]).open_sink(url, settings)
    return sink


def destinations(settings: Settings, directory: str | Path | None = None) -> tuple[str, ...]:
    """Where lineage is to go: each URL checked, and each file made absolute from `directory`."""
    given = _rejoined(settings[TO]) if TO in settings else _of_openlineage()
    urls = dict.fromkeys(normalised(url, directory) for url in given)
    if openlineage_environment.disabled():
        return tuple(url for url in urls if not url.startswith("openlineage+"))
    return tuple(urls)


def _of_openlineage() -> list[str]:
    urls = openlineage_environment.destinations()
    try:
        return list(map(normalised, urls))
    except UsageError as error:
        raise UsageError(f"in openlineage.yml or OpenLineage's variables, {error}") from None


def normalised(url: str, directory: str | Path | None = None) -> str:
    """The one spelling of a destination, which means the same from any working directory."""
    scheme = scheme_of(url)
    if scheme == "file":
        return _file(url, directory)
    written, _, rest = url.partition("://")
    if scheme != "sqlite" and (masked(url) != url or pattern("possible_login").search(url)):
        raise UsageError(
            f"the {scheme} URL must not hold a password or token: "
            "give it in the environment, or in a file that a setting names"
        )
    if scheme not in SINKS:
        known = ", ".join(f"{name}://" for name in SINKS)
        raise UsageError(f"there is no destination of the kind {scheme}://; use one of {known}")
    form, example = _FORMS.get(scheme.replace("+https", "+http"), (".*", ""))
    if not re.fullmatch(form, rest):
        shown = rest.rpartition("@")[2]
        raise UsageError(f"{scheme}://{shown} is not a URL such as {scheme}://{example}")
    if scheme == "sqlite":
        rest = f"/{_absolute(rest[1:], directory)}"
    return f"{written.lower()}://{rest}"


def local_path(location: str) -> str:
    """A path that may be written as a file: URI."""
    if not location.lower().startswith("file:"):
        return location
    return unquote(re.sub(r"(?i)^file:(//(localhost(?=/))?)?", "", location))


def _file(location: str, directory: str | Path | None) -> str:
    """A slip of the hand must not pass for a delivery, nor add JSON to a database or a script."""
    if start := _ALMOST_URL.match(location):
        raise UsageError(
            f"the destination that begins {start[0]} is not a URL such as "
            "atlas+kafka://host:9092/ATLAS_HOOK; for a file of that name, put ./ before it"
        )
    if location == "-":
        raise UsageError("standard output is no destination: use --format json")
    path = _absolute(local_path(location), directory)
    if path.suffix.lower() in (".db", ".sqlite", ".sqlite3"):
        raise UsageError(f"{location} would get lines of JSON: for a store, use sqlite:///{path}")
    if path.suffix.lower() in (".sql", ".hql", ".py"):
        raise UsageError(f"{location} is a script, and a destination gets lines of JSON appended")
    return str(path)


def _absolute(path: str, directory: str | Path | None) -> Path:
    if not path:
        raise UsageError("a file destination needs a name, such as lineage.jsonl")
    try:
        named = file_path(path)
    except ValueError as error:
        raise UsageError(f"{TO.name}: cannot use {reprlib.repr(path)}: {error}") from None
    return Path(os.path.normpath(Path(directory or "").absolute() / named))


def _rejoined(items: tuple[str, ...]) -> list[str]:
    """A list of destinations is split at commas, and so was any list of brokers inside it."""
    urls: list[str] = []
    for item in items:
        if (
            urls
            and re.fullmatch(r"(?i)\w+\+kafka://[^/]+", urls[-1])
            and _NEXT_BROKER.fullmatch(item)
        ):
            urls[-1] += f",{item}"
        else:
            urls.append(item)
    return urls
