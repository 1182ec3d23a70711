"""ALTER TABLE's changes to columns. Each returns the table as it then is.

A schema is complete or empty, so an unknown one stays unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from spark_lineage.model import Dataset, Field
from spark_lineage.sources.sql.statements.clauses import (
    TABLE_FORMATS,
    read_column,
    read_columns,
    read_comment,
)
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.types import parse_type, read_type, struct_of

Edit = Callable[[list[Field]], list[Field]]
_NOT_NEW_NAMES = frozenset({"TYPE", "COMMENT", "SET", "DROP", "FIRST", "AFTER", "SYNC", "UNSET"})


def add(cursor: Cursor, table: Dataset) -> Dataset:
    cursor.accept("IF", "NOT", "EXISTS")
    inside = cursor.group() if cursor.word == "(" else cursor
    while True:
        *parents, name = inside.dotted_name()
        start = inside.index
        column = read_column(inside, name)
        table = _edited(
            table, parents, _placing(column, Cursor(cursor.source, start, inside.index))
        )
        if not inside.accept(","):
            return table


def drop(cursor: Cursor, table: Dataset) -> Dataset:
    cursor.accept("IF", "EXISTS")
    for item in (cursor.group() if cursor.word == "(" else cursor).split():
        *parents, name = item.dotted_name()
        table = _edited(table, parents, _replacing(name, lambda old: None))
    return table


def rename(cursor: Cursor, table: Dataset) -> Dataset:
    *parents, name = cursor.dotted_name()
    cursor.expect("TO")
    new = cursor.name()
    return _edited(table, parents, _replacing(name, lambda old: old._replace(name=new)))


def replace_all(cursor: Cursor, table: Dataset) -> Dataset:
    return with_columns(table, read_columns(cursor.group()))


def with_columns(table: Dataset, new: Sequence[Field]) -> Dataset:
    """Other columns, and the same partitions."""
    names = {column.name for column in new}
    return _edited(
        table, (), lambda old: [*new, *[c for c in old if c.partition and c.name not in names]]
    )


def change(cursor: Cursor, table: Dataset, *, renames: bool) -> Dataset:
    """Hive's `CHANGE old new type`, and Spark's `ALTER COLUMN c TYPE type`."""
    *parents, name = cursor.dotted_name()
    start = cursor.index
    is_whole = renames and (cursor.word not in _NOT_NEW_NAMES or cursor.word == name.upper())
    if is_whole:
        new = read_column(cursor, cursor.name())
    else:
        kind = (
            read_type(cursor)
            if cursor.accept("TYPE") or cursor.word not in _NOT_NEW_NAMES
            else None
        )
        comment = read_comment(cursor)
        new = Field(name, kind and kind.text, comment, fields=kind.fields if kind else ())

    def edit(columns: list[Field]) -> list[Field]:
        old = next((column for column in columns if column.name == name), None)
        if old is None:
            return columns
        typed = new if new.type else old
        changed = Field(
            new.name,
            typed.type,
            comment=new.comment or old.comment,
            partition=old.partition,
            fields=typed.fields,
        )
        position = Cursor(cursor.source, start + is_whole, cursor.find((",",)))
        if position.find(("FIRST", "AFTER")) == position.end:
            return [changed if column is old else column for column in columns]
        return _placing(changed, position)([column for column in columns if column is not old])

    return _edited(table, parents, edit)


def _replacing(name: str, change: Callable[[Field], Field | None]) -> Edit:
    def edit(columns: list[Field]) -> list[Field]:
        changed = [change(column) if column.name == name else column for column in columns]
        return [column for column in changed if column is not None]

    return edit


def _placing(new: Field, position: Cursor) -> Edit:
    """FIRST, AFTER another column, or else last before the partition columns."""
    position.index = position.find(("FIRST", "AFTER"))
    first = position.accept("FIRST")
    after = position.name() if position.accept("AFTER") else None

    def edit(columns: list[Field]) -> list[Field]:
        names = [column.name for column in columns]
        if new.name in names:
            return columns
        place = 0 if first else names.index(after) + 1 if after in names else len(columns)
        return [*columns[:place], new, *columns[place:]]

    return edit


def _edited(table: Dataset, parents: Sequence[str], edit: Edit) -> Dataset:
    if not table.schema:
        return table
    schema = within(list(table.schema), parents, edit)
    if table.format not in TABLE_FORMATS:
        schema.sort(key=lambda column: column.partition)
    return replace(table, schema=tuple(schema))


def within(columns: list[Field], parents: Sequence[str], edit: Edit) -> list[Field]:
    """The columns, with an edit to the fields of the struct at a path."""
    if not parents:
        return edit(columns)
    return [
        _nested(column, parents[1:], edit) if column.name == parents[0] else column
        for column in columns
    ]


def _nested(column: Field, parents: Sequence[str], edit: Edit) -> Field:
    kind = parse_type(column.type)
    if kind.kind in ("array", "map"):
        # Spark names what is inside as `element` or `value`.
        inner = _nested(Field("", kind.element, fields=kind.fields), parents[1:], edit)
        text = f"{kind.kind}<{kind.key + ',' if kind.key else ''}{inner.type}>"
        return column._replace(type=text, fields=inner.fields)
    if kind.kind != "struct":
        return column
    fields = within(list(column.fields or kind.fields), parents, edit)
    return column._replace(type=struct_of((f.name, f.type) for f in fields), fields=tuple(fields))
