"""Brings a store's tables up to date. To change them, add a file to versions/ and name it here."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection, inspect

from spark_lineage.errors import NewerFormatError, UsageError
from spark_lineage.store.database import Database
from spark_lineage.store.writing.rederiving import rederive

REVISIONS = ("0001", "0002")
VERSION_TABLE = "lineage_version"
# It keeps its state in globals, and each destination has a thread of its own.
_ALEMBIC = threading.Lock()


def migrate(
    database: Database, *, create: bool, timeout: float, working: Callable[[], None]
) -> None:
    """`working` is called now and then, since a large store takes minutes."""
    with database.reading() as connection:
        revision = _revision(connection, database.url)
    if revision == REVISIONS[-1]:
        return
    if revision is None and not create:
        raise UsageError(f"{database.url} holds no lineage yet: fill it with --to {database.url}")

    # Alembic takes a fifth of a second to import, and is seldom needed.
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with database.writing(timeout) as connection:
        revision = _revision(connection, database.url)
        config.attributes["connection"] = connection
        with _ALEMBIC:
            command.upgrade(config, REVISIONS[-1])
        if revision in REVISIONS[:-1]:
            rederive(connection, working)


def _revision(connection: Connection, url: str) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    revision: str | None = connection.exec_driver_sql(
        f"SELECT version_num FROM {VERSION_TABLE}"
    ).scalar()
    if revision is not None and revision not in REVISIONS:
        raise NewerFormatError(f"the store {url}", revision, REVISIONS[-1])
    return revision
