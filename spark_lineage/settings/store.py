"""Settings of the store and its server."""

from __future__ import annotations

from typing import Any

from spark_lineage.settings.base import Setting, file_path, seconds, size, text, texts

LONGEST_PROJECT = 200


def _project(value: Any) -> str:
    if not 0 < len(name := text(value).strip()) <= LONGEST_PROJECT or not name.isprintable():
        raise ValueError(f"expected a name of 1 to {LONGEST_PROJECT} characters")
    return name


def _retention(value: Any) -> float:
    """Whoever writes 90 or 6m means days or months, and pruning cannot be undone."""
    if not str(value).strip().lower().endswith(("h", "d")):
        raise ValueError("expected hours or days, such as 36h or 90d")
    return seconds(value)


def store_address(value: Any) -> str:
    """A URL, or the path of a SQLite file."""
    address = text(value)
    if "://" not in address or address.startswith("sqlite:///"):
        file_path(address.removeprefix("sqlite:///"))
    return address


STORE: Setting[str | None] = Setting(
    "store",
    store_address,
    None,
    "The store that the queries, `serve`, `export`, `consume` and `purge` use. By default the "
    "first store in `to`, else `sqlite:///lineage.db`.",
)
PROJECT: Setting[str | None] = Setting(
    "project",
    _project,
    None,
    "The project that `parse` declares its processes in. A store lets it retire only its own. By "
    "default the git repository's name, else the root folder's.",
)
RETENTION: Setting[float | None] = Setting(
    "retention", _retention, None, "How long `prune` keeps runs and received events, such as `90d`."
)
PASSWORD: Setting[str | None] = Setting(
    "postgres.password", text, None, "The password of the store's PostgreSQL user.", secret=True
)
READ_TOKENS: Setting[tuple[str, ...]] = Setting(
    "serve.read_token",
    texts,
    (),
    "The token that may read from the server. Separate several with commas.",
    secret=True,
)
WRITE_TOKENS: Setting[tuple[str, ...]] = Setting(
    "serve.write_token",
    texts,
    (),
    "The token that may post events to the server. Separate several with commas.",
    secret=True,
)
HOSTS: Setting[tuple[str, ...]] = Setting(
    "serve.hosts",
    texts,
    (),
    "Host names that the server answers to besides its own address. Naming one needs tokens.",
)
MAX_BODY = Setting(
    "serve.max_body", size, 16 << 20, "The largest event that the server takes, once unzipped."
)
