"""Where a store is."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import unquote, urlsplit

from spark_lineage.errors import UsageError
from spark_lineage.model.secrets import masked
from spark_lineage.settings import Settings
from spark_lineage.settings.general import TO
from spark_lineage.settings.store import PASSWORD, STORE, store_address

DEFAULT = "sqlite:///lineage.db"
IN_MEMORY = "sqlite:///:memory:"
_POSTGRES = ("postgresql", "postgres", "postgresql+psycopg")


def store_url(settings: Settings) -> str:
    """The store that the settings name."""
    stores = (url for url in settings[TO] if url.partition(":")[0] in ("sqlite", *_POSTGRES))
    return settings[STORE] or next(stores, DEFAULT)


def checked(address: str | Path) -> str:
    """The URL of a store, given as a URL or as the path of a SQLite file."""
    try:
        store_address(str(address))
    except ValueError as error:
        raise UsageError(f"the store's file: {error}") from None
    scheme, separator, rest = str(address).partition("://")
    if not separator:
        return f"sqlite:///{address}"
    if scheme == "sqlite":
        if not rest.startswith("/") or rest == "/":
            raise UsageError(
                "a SQLite store is sqlite:///lineage.db, or sqlite:////data/lineage.db for an "
                "absolute path"
            )
        return str(address)
    if scheme not in _POSTGRES:
        raise UsageError(f"a store is a sqlite:// or postgresql:// URL, not {scheme}://")
    try:
        parts = urlsplit(str(address))
        parts.port  # noqa: B018 (reading it checks it)
    except ValueError:
        raise UsageError("a PostgreSQL store is postgresql://user@host:5432/database") from None
    if parts.password is not None or masked(unquote(parts.query)) != unquote(parts.query):
        raise UsageError(f"a store's URL must not hold a password: set {PASSWORD.variable}")
    return f"postgresql://{rest}"


def sqlite_file(url: str) -> Path | None:
    if not url.startswith("sqlite:") or url == IN_MEMORY:
        return None
    return Path(url.removeprefix("sqlite:///")).expanduser()
