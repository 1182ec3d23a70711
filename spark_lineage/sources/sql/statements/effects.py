"""What a statement does, before it is given an id and its text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from spark_lineage.model import Change, Dataset, Field, Gap, Link
from spark_lineage.model.process_parts import ChangeKind
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.errors import unsupported
from spark_lineage.sources.sql.syntax.parsing import parse_expression, parse_query
from spark_lineage.sources.sql.tracing import iceberg
from spark_lineage.sources.sql.tracing.dispatch import registrar, value_of
from spark_lineage.sources.sql.tracing.queries import trace_query
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.tables import is_path
from spark_lineage.sources.sql.tracing.values import Entry, Rows, SqlRelation, SqlValue


@dataclass(slots=True)
class StatementEffect:
    operation: str
    target: Dataset | None = None
    columns: Sequence[Entry] = ()
    rows: Rows | None = None
    #: What it reads besides what `rows` does: a table's storage, a file that is loaded.
    inputs: Sequence[Dataset] = ()
    #: What it writes besides the target.
    outputs: Sequence[Dataset] = ()
    changes: Sequence[Change] = ()
    links: Sequence[Link] = ()
    gaps: list[Gap] = field(default_factory=list)
    #: `columns` are all of the target's, in its order.
    is_whole: bool = True
    #: The values given, if some could not be matched to the target's columns.
    unmatched: Sequence[Entry] = ()


def event(operation: str, kind: ChangeKind, dataset: Dataset) -> StatementEffect:
    return StatementEffect(operation, dataset, changes=[Change(kind, dataset)])


#: The cursor stands on the statement's first word. The scope holds its leading WITH clause.
Reader = Callable[[Cursor, SelectScope], Sequence[StatementEffect]]
READERS: dict[str, Reader] = {}
statement = registrar(READERS)


def read_query(
    cursor: Cursor, scope: SelectScope, shared_from: Cursor | None = None
) -> SqlRelation:
    node = parse_query(cursor, shared_from)
    return cursor.source.with_room(lambda: trace_query(node, scope))


def read_value(cursor: Cursor, scope: SelectScope) -> SqlValue:
    node: exp.Expr = parse_expression(cursor)
    return cursor.source.with_room(lambda: value_of(node, scope))


def read_name(cursor: Cursor, scope: SelectScope, *, is_new: bool = False) -> Dataset:
    """A table, or Spark's delta.`/path`. A branch of a table is that table."""
    context, start = scope.context, cursor.index
    parts = cursor.dotted_name()
    written = [token.text for token in context.source.tokens[start : cursor.index : 2]]
    if is_path(written):
        return context.path(written[1], globs=False)
    own, selector = (parts, "") if is_new else iceberg.split(parts, context)
    if selector:
        context.source.row_options.append(selector)
    return context.catalog.name(own)


def read_table_name(cursor: Cursor, scope: SelectScope) -> Dataset:
    """Reads a table's name, and gives the table with what is known of it."""
    offset, name = cursor.offset, read_name(cursor, scope)
    if scope.context.is_global_view(name) and scope.context.catalog.find(name) is None:
        raise unsupported("This use of a global temporary view", offset)
    return scope.context.catalog.described(name) if name.kind == "table" else name


def read_target(cursor: Cursor, scope: SelectScope) -> Dataset:
    """What a statement writes. Spark writes through a temporary view to the table behind it."""
    views, offset = scope.context.catalog.temporary_views, cursor.offset
    if not views:
        return read_table_name(cursor, scope)
    parts = Cursor(cursor.source, cursor.index, cursor.end).dotted_name()
    view = views.get(parts[1:] if parts[0] == "session" and len(parts) == 2 else parts)
    if view is None:
        return read_table_name(cursor, scope)
    cursor.dotted_name()
    behind = _behind(view)
    if behind is None:
        raise unsupported("A write to a temporary view that is not just one whole table", offset)
    return behind


def _behind(view: SqlRelation) -> Dataset | None:
    if len(view.rows.tables) != 1 or view.rows.views or view.rows.influences().sources:
        return None
    [table] = view.rows.tables
    if any(column.value.column != table.column(column.name) for column in view.listed):
        return None
    if table.kind != "table" and not view.unlisted:  # the view declares the files' columns
        return replace(table, schema=tuple(Field(c.name, c.value.type) for c in view.listed))
    return table if [c.name for c in view.listed] == [f.name for f in table.schema] else None


def read_path(
    cursor: Cursor, scope: SelectScope, *, local: bool = False, globs: bool = False
) -> Dataset:
    start = cursor.index
    text = cursor.string(keep=True)
    if not text.strip():
        cursor.index = start
        raise cursor.unexpected("a path")
    return scope.context.path(text, local=local, globs=globs)


def skip_hints(cursor: Cursor) -> None:
    """Impala's [SHUFFLE]."""
    while cursor.word == "[":
        cursor.skip()
