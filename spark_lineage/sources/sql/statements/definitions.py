"""What lasts only as long as the session: temporary views, routines, the database."""

from __future__ import annotations

from collections.abc import Sequence

from spark_lineage.model import symbols
from spark_lineage.sources.sql.catalog import Routine, RoutineParameter
from spark_lineage.sources.sql.statements.clauses import read_columns
from spark_lineage.sources.sql.statements.effects import (
    StatementEffect,
    read_query,
    statement,
)
from spark_lineage.sources.sql.statements.variables import constant_text, set_variables
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.parsing import parse_expression, parse_query
from spark_lineage.sources.sql.syntax.types import read_type
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import Named, Rows, SqlRelation


def define_temporary(parts: tuple[str, ...], relation: SqlRelation, scope: SelectScope) -> None:
    # The items' places are in this statement's text, which its readers do not have.
    columns = [e._replace(item=None) if isinstance(e, Named) else e for e in relation.columns]
    scope.context.view_defined = parts
    rows = lasting(relation.rows, symbols.names_in(" ".join(parts)), scope)
    scope.context.catalog.temporary_views[parts] = SqlRelation(columns, rows)


def lasting(rows: Rows, in_name: Sequence[str], scope: SelectScope) -> Rows:
    """A view's rows, with what only this statement's tokens know, but for variables `in_name`."""
    rows = rows.flat()
    if scope.context.source.row_options:
        rows.add(" ".join(scope.context.source.row_options))
    if loose := scope.context.unbound_gaps():
        own = set(in_name).difference(scope.context.source.left_out())
        rows.gaps += [gap for gap in loose if gap.subject not in own]
    return rows


@statement("CACHE")
def _cache(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    cursor.skip()
    cursor.accept("LAZY")
    if not cursor.accept("TABLE"):
        return ()  # Hive's CACHE METADATA
    parts = cursor.dotted_name()
    if cursor.accept("OPTIONS"):
        cursor.group()
    if cursor.accept("AS") or not cursor.done:
        define_temporary(parts[-1:], read_query(cursor, scope), scope)
    return ()


@statement("USE")
def _use(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    catalog = scope.context.catalog
    cursor.skip()
    if cursor.peek() not in ("", ".") and cursor.accept("CATALOG"):
        return _set_catalog(cursor, scope)
    if cursor.peek() not in ("", "."):
        cursor.accept_any(("DATABASE", "SCHEMA", "NAMESPACE"))
    parts = cursor.dotted_name()
    cursor.expect_end()
    catalog.database = parts[-1]
    if len(parts) > 1:
        catalog.catalog = parts[0]
    return ()


def _set_catalog(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    catalog = scope.context.catalog
    if cursor.accept(":"):
        catalog.catalog, catalog.symbolic = symbols.mark(cursor.name()), True
    elif (name := constant_text(cursor, scope)) or cursor.peek() not in ("", "("):
        catalog.catalog = name or symbols.mark("catalog")
        catalog.symbolic |= not name
    else:
        catalog.catalog = cursor.name()
    catalog.database = "default"
    return ()


def define_routine(cursor: Cursor, scope: SelectScope, *, temporary: bool) -> None:
    """The cursor stands after FUNCTION or MACRO. A function in Java or C++ is left a plain UDF."""
    catalog = scope.context.catalog
    is_macro = cursor.source.words[cursor.index - 1] == "MACRO"
    cursor.accept("IF", "NOT", "EXISTS")
    parts = cursor.dotted_name()
    name = parts[-1] if temporary else catalog.name(parts).name
    catalog.routines.pop(name, None)
    if cursor.word != "(" or not (is_macro or cursor.find(("RETURN",)) < cursor.end):
        return
    parameters = _parameters(cursor.group())
    columns = returns = None
    if cursor.accept("RETURNS", "TABLE"):
        columns = tuple(read_columns(cursor.group())) if cursor.word == "(" else ()
    elif cursor.peek() != "NULL" and cursor.accept("RETURNS"):
        returns = read_type(cursor).text
    if not is_macro:
        cursor.index = cursor.find(("RETURN",)) + 1
    is_query = columns is not None or (
        cursor.word != "(" and cursor.word != "MAP" and cursor.at_query()
    )
    body = parse_query(cursor) if is_query else parse_expression(cursor)
    catalog.routines[name] = Routine(parameters, body, columns, catalog.database, returns)


def _parameters(cursor: Cursor) -> tuple[RoutineParameter, ...]:
    parameters = []
    while not cursor.done:
        name, kind = cursor.name(), read_type(cursor)
        rest = cursor.take(cursor.find((",",)))
        rest.index = rest.find(("DEFAULT", "="))
        has_default = rest.accept_any(("DEFAULT", "="))
        default = parse_expression(rest.take(rest.find(("COMMENT",)))) if has_default else None
        parameters.append(RoutineParameter(name, kind.text, default))
        cursor.accept(",")
    return tuple(parameters)


@statement("SET")
def _set(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    """Reads a SET. Only the forms that `assigns` lets through come here."""
    cursor.skip()
    if cursor.accept("CATALOG"):
        return _set_catalog(cursor, scope)
    set_variables(cursor, scope)
    return ()
