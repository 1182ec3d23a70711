"""Connections and transactions, and all that differs between SQLite and PostgreSQL."""

from __future__ import annotations

import re
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import (
    Connection,
    Dialect,
    Engine,
    Insert,
    Integer,
    Table,
    any_,
    bindparam,
    cast,
    create_engine,
    exc,
    make_url,
    text,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.dialects.postgresql.base import PGCompiler
from sqlalchemy.pool import QueuePool, StaticPool
from sqlalchemy.sql import operators
from sqlalchemy.types import UserDefinedType

from spark_lineage.errors import UsageError, require
from spark_lineage.settings import Settings
from spark_lineage.settings.store import PASSWORD
from spark_lineage.sinks.base import Denied, Refused, Unavailable
from spark_lineage.store.address import sqlite_file
from spark_lineage.store.reading.view import KEYS

PATIENCE = 60.0
_WRITERS_LOCK = 0x6C696E65616765  # "lineage"

_PLANNING = (
    # Compiling, or starting workers, takes longer than these queries do.
    "jit=off",
    "max_parallel_workers_per_gather=0",
    # Each has an index. Where most paths lie in a few folders, a scan looks cheaper, and is not.
    "enable_seqscan=off",
    "random_page_cost=1.1",
)

_BUSY = 5  # SQLITE_BUSY
_NO_PRIVILEGE = "42501"
_PAST_A_LIMIT = "54"
_DEADLOCK = "40P01"
_NO_LOGIN = re.compile("password|permission denied")


class Deadlock(Unavailable):
    """Two writers might have waited for each other, and this one gave way."""


class Database:
    """The store's database.

    Readers wait for nobody. SQLite's writers take turns, and PostgreSQL's lock what they touch.
    """

    def __init__(self, url: str, settings: Settings, timeout: float = PATIENCE) -> None:
        self.url = url
        self.sqlite = url.startswith("sqlite:")
        self._engine = (
            _sqlite(sqlite_file(url), timeout) if self.sqlite else _postgres(url, settings, timeout)
        )

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Sees the store as it was at one moment."""
        with self._translated(), self._engine.connect() as connection:
            connection.exec_driver_sql(
                "BEGIN"
                if self.sqlite
                else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
            )
            yield connection
            connection.commit()  # a rollback would make psycopg forget its prepared statements

    @contextmanager
    def writing(self, timeout: float = PATIENCE, *, alone: bool = True) -> Iterator[Connection]:
        """All or nothing, and durable on return. One that is `alone` keeps all others waiting."""
        wait = max(1, int(timeout * 1000))
        with self._translated(), self._engine.connect() as connection:
            if self.sqlite:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {wait}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # A writer that hangs must not hold up the others for ever.
                connection.exec_driver_sql(
                    f"SELECT set_config('lock_timeout', '{wait}', true), "
                    "set_config('idle_in_transaction_session_timeout', '5min', true)"
                )
                lock = "pg_advisory_xact_lock" if alone else "pg_advisory_xact_lock_shared"
                connection.exec_driver_sql(f"SELECT {lock}({_WRITERS_LOCK})")
            yield connection
            connection.commit()

    def forget_deleted(self) -> None:
        """Deleted rows stay in SQLite's log until it is emptied."""
        if self.sqlite:
            with self._translated(), self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except exc.DataError as error:
            raise Refused(f"the store {self.url} refused a value: {_cause(error)}") from None
        except exc.IntegrityError:
            raise
        except exc.DBAPIError as error:
            if type(error.orig) is sqlite3.DatabaseError:  # any other fault is a subclass
                raise UsageError(
                    f"{self.url} is not a store: it is no intact SQLite file"
                ) from None
            # libpq gives no code for a failure to connect, only the server's words.
            code = getattr(error.orig, "sqlstate", None)
            if (code or "").startswith(_PAST_A_LIMIT):
                raise Refused(f"the store {self.url} refused a value: {_cause(error)}") from None
            if code == _DEADLOCK:
                raise Deadlock(f"the store {self.url} is busy") from None
            denied = code == _NO_PRIVILEGE or (code is None and _NO_LOGIN.search(_cause(error)))
            raise (Denied if denied else Unavailable)(
                f"the store {self.url} cannot be used: {_cause(error)}"
            ) from None
        except exc.TimeoutError:
            raise Unavailable(f"the store {self.url} is busy") from None


def take_turns(connection: Connection, names: Iterable[str]) -> None:
    """Until the transaction ends, others that ask for one of these names wait."""
    keys = sorted({zlib.crc32(name.encode()) for name in names})
    if keys and connection.dialect.name == "postgresql":
        each = "SELECT pg_advisory_xact_lock(key) FROM unnest(CAST(:keys AS bigint[])) AS key"
        connection.execute(text(each), {"keys": keys})


def insert_missing(table: Table, connection: Connection) -> Insert:
    """Passes over the rows that are there, or that another writer is adding."""
    dialect = postgresql if connection.dialect.name == "postgresql" else sqlite
    statement: Insert = dialect.insert(table).on_conflict_do_nothing()
    return statement


def _cause(error: exc.DBAPIError) -> str:
    return str(error.orig).strip().partition("\n")[0]


def _sqlite(file: Path | None, timeout: float) -> Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            file or ":memory:", timeout=timeout, isolation_level=None, check_same_thread=False
        )
        try:
            _use_log(connection, timeout)
            for pragma in ("synchronous = FULL", "cache_size = -65536", "secure_delete = ON"):
                connection.execute(f"PRAGMA {pragma}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=QueuePool if file else StaticPool)


def _use_log(connection: sqlite3.Connection, timeout: float) -> None:
    """Switching to a write-ahead log fails at once, without waiting, if another does it too."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            code = getattr(error, "sqlite_errorcode", _BUSY)  # Python 3.10 does not tell
            if code & 0xFF != _BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
        else:
            return


def _postgres(url: str, settings: Settings, timeout: float) -> Engine:
    require("psycopg", "postgres")
    address = make_url(url).set(drivername="postgresql+psycopg")
    options = {
        "connect_timeout": str(max(2, min(10, round(timeout)))),
        "tcp_user_timeout": "30000",
        "application_name": "spark-lineage",
        "client_encoding": "utf8",
        "options": " ".join(f"-c {each}" for each in _PLANNING),
    }
    arguments = {key: value for key, value in options.items() if key not in address.query}
    if password := settings[PASSWORD]:
        arguments["password"] = password
    engine = create_engine(address, connect_args=arguments, pool_pre_ping=True)
    engine.dialect.statement_compiler = _KeysAsArray
    return engine


class _Numbers(UserDefinedType[Sequence[int]]):
    """Spelt as an array here, since the driver takes far longer over a list of thousands."""

    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], str]:
        return lambda numbers: f"{{{','.join(map(str, numbers))}}}"


class _KeysAsArray(PGCompiler):
    """Thousands of keys are far quicker to send as one array than as a parameter each."""

    def visit_binary(self, binary: Any, *others: Any, **how: Any) -> Any:
        if binary.operator is operators.in_op and getattr(binary.right, "key", None) == KEYS.key:
            kind = binary.left.type
            keys = bindparam(KEYS.key, type_=_Numbers() if isinstance(kind, Integer) else None)
            binary = binary.left == any_(cast(keys, postgresql.ARRAY(kind)))
        return super().visit_binary(binary, *others, **how)  # type: ignore[no-untyped-call]
