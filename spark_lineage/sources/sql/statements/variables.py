"""Spark's session variables and cursors, which carry sources from one statement to the next."""

from __future__ import annotations

from collections.abc import Sequence

from spark_lineage.model import CONSTANT
from spark_lineage.sources.sql import limits
from spark_lineage.sources.sql.statements.effects import (
    StatementEffect,
    read_query,
    read_value,
    statement,
)
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.errors import UnreadableError
from spark_lineage.sources.sql.syntax.rewriter import internal
from spark_lineage.sources.sql.syntax.tokens import STRING
from spark_lineage.sources.sql.syntax.types import read_type
from spark_lineage.sources.sql.tracing.ctes import renamed
from spark_lineage.sources.sql.tracing.expressions import reshaped
from spark_lineage.sources.sql.tracing.functions import struct_value
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import Named, Rows, SqlRelation, SqlValue


@statement("DECLARE")
def _declare(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    cursor.skip()
    cursor.accept("OR", "REPLACE")
    if cursor.peek() == "CONDITION":
        return ()
    if cursor.peek() in ("CURSOR", "ASENSITIVE", "INSENSITIVE"):
        _declare_cursor(cursor, scope)
        return ()
    if cursor.peek() not in ("", "=", "DEFAULT"):
        cursor.accept_any(("VARIABLE", "VAR"))
    names = [cursor.dotted_name()[-1]]
    while cursor.accept(","):
        names.append(cursor.dotted_name()[-1])
    declared = cursor.take(cursor.find(("DEFAULT", "=")))
    kind = read_type(declared).text if declared.word == "STRUCT" else None
    has_default = cursor.accept_any(("DEFAULT", "="))
    for name in names:
        empty = Named(name, SqlValue(CONSTANT, "null", kind))
        if kind or not has_default:
            scope.context.catalog.variables[name] = SqlRelation([empty], Rows())
        _assign(name, Cursor(cursor.source, cursor.index) if has_default else None, scope)
    return ()


def _declare_cursor(cursor: Cursor, scope: SelectScope) -> None:
    name = cursor.name()
    cursor.accept_any(("ASENSITIVE", "INSENSITIVE"))
    cursor.expect("CURSOR", "FOR")
    is_marked = cursor.source.words[cursor.end - 3 : cursor.end] == ["FOR", "READ", "ONLY"]
    query = read_query(cursor.take(cursor.end - 3 * is_marked), scope)
    scope.context.catalog.variables[internal(name)] = SqlRelation(query.columns, query.rows.flat())


@statement("FETCH")
def _fetch(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    cursor.skip()
    if cursor.peek() != "INTO":
        cursor.accept("NEXT")
    cursor.accept("FROM")
    offset, name = cursor.offset, cursor.dotted_name()[-1]
    query = scope.context.catalog.variables.get(internal(name))
    if query is None:
        raise UnreadableError("no such cursor has been declared", offset)
    cursor.expect("INTO")
    assign_row(cursor, query, scope)
    return ()


def assign_row(variables: Cursor, row: SqlRelation, scope: SelectScope) -> None:
    """Gives each variable in a list a column, or a single one a struct of several."""
    names = [item.dotted_name()[-1] for item in variables.split()]
    if len(names) == 1 and len(row.listed) > 1:
        fields = [Named(f"col{place}", each.value) for place, each in enumerate(row.listed)]
        row = SqlRelation([Named("", struct_value([*fields, *row.unlisted]))], row.rows)
    for column in renamed(row, names, scope).listed:
        _keep_variable(column.name, column.value, row.rows, scope)


def constant_text(cursor: Cursor, scope: SelectScope) -> str | None:
    """The value of strings and known variables, joined by `||` or concat, if that is all."""
    cursor, text = Cursor(cursor.source, cursor.index, cursor.end), ""
    while not cursor.done:
        if cursor.word == STRING:
            text += cursor.string()
        elif not cursor.accept("CONCAT", "(") and not cursor.accept_any(("||", "(", ",", ")")):
            parts = cursor.dotted_name() if cursor.at_name() and cursor.peek() != "(" else ("",)
            if parts[-1] not in scope.context.catalog.constants:
                return None
            text += scope.context.catalog.constants[parts[-1]]
    return text


def _assign(name: str, cursor: Cursor | None, scope: SelectScope) -> None:
    inner = scope.child()
    text = None if cursor is None else constant_text(cursor, scope)
    value = SqlValue(CONSTANT, "null") if cursor is None else read_value(cursor, inner)
    _keep_variable(name, value, inner.rows, scope)
    if text is not None and len(text) <= limits.MAX_CHARACTERS:
        scope.context.catalog.constants[name] = text


def _keep_variable(name: str, value: SqlValue, rows: Rows, scope: SelectScope) -> None:
    catalog = scope.context.catalog
    kind = catalog.variables[name].listed[0].value.type if name in catalog.variables else None
    if kind and kind.startswith("struct"):
        value = SqlValue(reshaped(value, kind), value.logic, kind)
    catalog.variables[name] = SqlRelation([Named(name, value)], rows.flat())
    catalog.constants.pop(name, None)


def set_variables(cursor: Cursor, scope: SelectScope) -> None:
    """The cursor stands after SET."""
    cursor.accept_any(("VAR", "VARIABLE"))
    for assignment in cursor.split():
        if assignment.word != "(":
            name = assignment.dotted_name()[-1]
            assignment.expect("=")
            _assign(name, assignment, scope)
            continue
        variables = assignment.group()
        assignment.expect("=")
        assign_row(variables, read_query(assignment, scope), scope)
