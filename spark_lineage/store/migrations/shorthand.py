"""How migrations describe columns: a type, then any of primary, unique, indexed and optional."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, SmallInteger, Text

_TYPES: dict[str, Any] = {
    "key": BigInteger().with_variant(Integer, "sqlite"),
    "number": BigInteger(),
    "integer": Integer(),
    "small": SmallInteger(),
    "text": Text(),
    "flag": Boolean(),
    "bytes": LargeBinary(),
}


def _column(name: str, words: str) -> Column[Any]:
    kind = words.split()[0]
    return Column(
        name,
        _TYPES[kind],
        primary_key="primary" in words,
        autoincrement="auto" if kind == "key" else False,
        unique="unique" in words,
        index="indexed" in words,
        nullable="optional" in words,
    )


def create_table(name: str, /, *, clustered: bool = False, **columns: str) -> None:
    """SQLite keeps a `clustered` table in the order of its primary key."""
    made = (_column(column, words) for column, words in columns.items())
    op.create_table(f"lineage_{name}", *made, sqlite_with_rowid=not clustered)


def add_columns(name: str, /, **columns: str) -> None:
    for column, words in columns.items():
        op.add_column(f"lineage_{name}", _column(column, words))
