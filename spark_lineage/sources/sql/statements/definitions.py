"""What lasts only as long as the session: temporary views, routines, variables, the database."""

from __future__ import annotations

from collections.abc import Sequence

from spark_lineage.model import CONSTANT, symbols
from spark_lineage.sources.sql import limits
from spark_lineage.sources.sql.catalog import Parameter, Routine
from spark_lineage.sources.sql.statements.clauses import read_columns
from spark_lineage.sources.sql.statements.effects import (
    StatementEffect,
    read_query,
    read_value,
    statement,
)
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.errors import UnreadableError
from spark_lineage.sources.sql.syntax.parsing import parse_expression, parse_query
from spark_lineage.sources.sql.syntax.rewriter import internal
from spark_lineage.sources.sql.syntax.tokens import STRING
from spark_lineage.sources.sql.syntax.types import read_type
from spark_lineage.sources.sql.tracing.ctes import renamed
from spark_lineage.sources.sql.tracing.expressions import computed
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import Named, Rows, SqlRelation, SqlValue, values_of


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


def _parameters(cursor: Cursor) -> tuple[Parameter, ...]:
    parameters = []
    while not cursor.done:
        name, kind = cursor.name(), read_type(cursor)
        rest = cursor.take(cursor.find((",",)))
        rest.index = rest.find(("DEFAULT", "="))
        has_default = rest.accept_any(("DEFAULT", "="))
        default = parse_expression(rest.take(rest.find(("COMMENT",)))) if has_default else None
        parameters.append(Parameter(name, kind.text, default))
        cursor.accept(",")
    return tuple(parameters)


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
    cursor.index = cursor.find(("DEFAULT", "="))
    has_default = cursor.accept_any(("DEFAULT", "="))
    for name in names:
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
        row = SqlRelation([Named("", SqlValue(computed(values_of(row.columns)), "row"))], row.rows)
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


@statement("SET")
def _set(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    """Reads a SET. Only the forms that `assigns` lets through come here."""
    cursor.skip()
    if cursor.accept("CATALOG"):
        return _set_catalog(cursor, scope)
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
    return ()


def _assign(name: str, cursor: Cursor | None, scope: SelectScope) -> None:
    inner = scope.child()
    text = None if cursor is None else constant_text(cursor, scope)
    value = SqlValue(CONSTANT, "null") if cursor is None else read_value(cursor, inner)
    _keep_variable(name, value, inner.rows, scope)
    if text is not None and len(text) <= limits.MAX_CHARACTERS:
        scope.context.catalog.constants[name] = text


def _keep_variable(name: str, value: SqlValue, rows: Rows, scope: SelectScope) -> None:
    catalog = scope.context.catalog
    catalog.variables[name] = SqlRelation([Named(name, value)], rows.flat())
    catalog.constants.pop(name, None)
