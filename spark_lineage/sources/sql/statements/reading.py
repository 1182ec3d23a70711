"""Finds a statement's reader by its first word."""

from __future__ import annotations

from collections.abc import Sequence

from spark_lineage.sources.sql.heads import is_upkeep
from spark_lineage.sources.sql.statements import (  # noqa: F401 (they register)
    create,
    definitions,
    delta,
    insert,
    lifecycle,
    procedures,
    row_changes,
    transfer,
)
from spark_lineage.sources.sql.statements.effects import (
    READERS,
    StatementEffect,
    read_query,
    read_value,
    statement,
)
from spark_lineage.sources.sql.statements.pipelines import read_declaration
from spark_lineage.sources.sql.statements.scripting import CONTROL_WORDS, skip_control
from spark_lineage.sources.sql.statements.variables import assign_row, constant_text
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.errors import UnreadableError, unsupported
from spark_lineage.sources.sql.syntax.expression_rules import CONTINUERS
from spark_lineage.sources.sql.syntax.parsing import parse_with
from spark_lineage.sources.sql.syntax.rewriter import internal
from spark_lineage.sources.sql.syntax.tokens import NUMBER, STRING, Tokens
from spark_lineage.sources.sql.tracing.context import StatementContext
from spark_lineage.sources.sql.tracing.ctes import with_ctes
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import Named, SqlRelation, SqlValue

_UNSUPPORTED = frozenset({"REPL"})

#: A variable may hold a statement that executes that variable.
_DEEPEST_EXECUTION = 5
_BEFORE_ALIAS = (")", STRING, NUMBER)


def read_statement(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    context = scope.context
    is_label = cursor.peek() == ":" and cursor.word != "SELECT"
    if cursor.word in CONTROL_WORDS or cursor.word == "DECLARE" or is_label:
        skip_control(cursor, scope)
        rest = cursor.source.text[cursor.offset :]
        if cursor.done or is_upkeep(rest, context.dialect, context.catalog.variables):
            return ()
    if cursor.word == "CREATE" and (declared := read_declaration(cursor, scope)):
        return declared
    if cursor.peek() == "SCHEDULED" and cursor.word in ("CREATE", "ALTER"):
        return _scheduled(cursor, scope)
    reader = READERS.get(cursor.word)
    if reader is not None:
        return reader(cursor, scope)
    if cursor.word in _UNSUPPORTED:
        raise unsupported(cursor.word, cursor.offset)
    raise cursor.unexpected("a statement")


def _scheduled(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    """Hive's scheduled query has the lineage of the statement that it runs."""
    words = cursor.source.words
    starts = (i + 1 for i in cursor.places() if words[i] == "AS" and words[i - 1] != "EXECUTED")
    cursor.index = next(starts, cursor.end)
    if cursor.done or is_upkeep(cursor.source.text[cursor.offset :], scope.context.dialect):
        return ()
    return read_statement(cursor, scope)


@statement("WITH")
def _with(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    clause = parse_with(cursor)
    inner = cursor.source.with_room(lambda: with_ctes(clause, scope))
    if (
        cursor.word not in ("INSERT", "UPSERT", "UPDATE", "DELETE", "MERGE")
        and not cursor.at_query()
    ):
        raise cursor.unexpected("a query or an INSERT")
    return (
        READERS[cursor.word](cursor, inner)
        if cursor.word != "WITH"
        else READERS["SELECT"](cursor, inner)
    )


@statement("PREPARE")
def _prepare(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    """Hive's PREPARE name FROM query, which EXECUTE name runs."""
    cursor.skip()
    name = cursor.name()
    cursor.expect("FROM")
    text = cursor.source.text[cursor.offset :]
    read_query(cursor, scope)
    scope.context.catalog.constants[name] = text
    return ()


@statement("EXECUTE")
def _execute(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    """Spark's EXECUTE IMMEDIATE and Hive's EXECUTE, where the text says what is executed."""
    context, offset = scope.context, cursor.offset
    constants = context.catalog.constants
    cursor.skip()
    cursor.accept("IMMEDIATE")
    text = constant_text(cursor.take(cursor.find(("INTO", "USING"))), scope)
    if not text or context.source.executions >= _DEEPEST_EXECUTION:
        raise unsupported("EXECUTE of a statement that is not written out", offset)
    variables = cursor.take(cursor.find(("USING",))) if cursor.accept("INTO") else None
    strings, values = _arguments(cursor, scope)
    if is_upkeep(text, context.dialect):
        return ()
    source = Tokens(text, context.origin, context.dialect)
    source.executions, source.parameters = context.source.executions + 1, values
    try:
        source.scan({**constants, **strings})
        context.catalog.symbolic |= source.has_unbound
        inner = StatementContext(context.catalog, source)
        around = SelectScope(inner)
        around.bound = {internal(name): value for name, value in values.items()}
        effects = read_statement(Cursor(source), around)
    except UnreadableError as error:
        cause = "the statement in this string cannot be read"
        raise UnreadableError(cause, offset, error.reason) from None
    for effect in effects:
        effect.columns = [
            e._replace(item=None) if isinstance(e, Named) else e for e in effect.columns
        ]
        effect.gaps += inner.unbound_gaps()
        if values and effect.rows is not None:
            effect.rows.include(scope.rows)
    if variables is None:
        return effects
    if len(effects) != 1 or effects[0].target or effects[0].rows is None:
        raise UnreadableError("only a query can be executed INTO variables", offset)
    effects[0].rows.gaps += effects[0].gaps
    assign_row(variables, SqlRelation(effects[0].columns, effects[0].rows), scope)
    return ()


def _arguments(cursor: Cursor, scope: SelectScope) -> tuple[dict[str, str], dict[str, SqlValue]]:
    """Of USING: the known strings by name, and by parameter the values that have sources."""
    strings: dict[str, str] = {}
    values: dict[str, SqlValue] = {}
    if not cursor.accept("USING"):
        return strings, values
    if cursor.word == "(" and cursor.source.partner[cursor.index] == cursor.end - 1:
        cursor = cursor if cursor.at_query() else cursor.group()
    source = cursor.source
    for place, item in enumerate(cursor.split()):
        last = item.end - 1
        name = source.tokens[last].text.lower()  # its alias, or a variable's own name
        before = source.words[last - 1] if last > item.index and source.is_name(last) else ""
        if before == "AS" or (before in _BEFORE_ALIAS and source.words[last] not in CONTINUERS):
            item.end -= 1 + (before == "AS")
        if (text := constant_text(item, scope)) is not None:
            strings[name] = text
        elif (value := read_value(item, scope)).flow.sources or value.flow.gaps:
            values[str(place)] = values[f":{name}"] = value
    return strings, values
