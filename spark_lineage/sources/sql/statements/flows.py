"""What fills a pipeline's streaming table: CREATE FLOW, APPLY CHANGES and AUTO CDC."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from spark_lineage.model import Dataset, Dependency
from spark_lineage.sources.sql.catalog import Table
from spark_lineage.sources.sql.statements.create import schema_of
from spark_lineage.sources.sql.statements.effects import StatementEffect, read_value, statement
from spark_lineage.sources.sql.statements.evolution import widened
from spark_lineage.sources.sql.statements.insert import by_name, insert_into, store
from spark_lineage.sources.sql.statements.row_changes import add_tables
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.tables import without_live
from spark_lineage.sources.sql.tracing.values import Entry, Named, SqlRelation, SqlValue, without

#: How the clauses that follow the keys begin.
_CLAUSES = (
    "IGNORE NULL",
    "WHERE",
    "APPLY AS",
    "SEQUENCE BY",
    "COLUMNS",
    "STORED AS",
    "TRACK HISTORY",
)
#: When each version of a row held, in a slowly changing dimension of type 2.
_PERIOD = ("__start_at", "__end_at")


def enter_pipeline(scope: SelectScope) -> None:
    scope.context.dialect = scope.context.dialect._replace(in_pipeline=True)


def read_pipeline_name(cursor: Cursor, scope: SelectScope) -> Dataset:
    return scope.context.catalog.name(without_live(cursor.dotted_name(), scope))


def _read_target(cursor: Cursor, scope: SelectScope) -> Dataset:
    return scope.context.catalog.described(read_pipeline_name(cursor, scope))


def read_named_flow(cursor: Cursor, scope: SelectScope) -> StatementEffect:
    """The cursor stands after CREATE FLOW."""
    enter_pipeline(scope)
    cursor.dotted_name()
    if cursor.accept("COMMENT"):
        cursor.string()
    cursor.expect("AS")
    if not cursor.accept("INSERT"):
        return _changes(cursor, scope)[0]
    cursor.accept("ONCE")
    cursor.expect("INTO")
    if cursor.peek() not in ("BY", "SELECT"):
        cursor.accept("ONCE")
    return _append(cursor, _read_target(cursor, scope), scope)


def read_inline_flow(cursor: Cursor, target: Dataset, scope: SelectScope) -> StatementEffect:
    """The cursor stands after the FLOW of CREATE STREAMING TABLE."""
    if cursor.accept("INSERT") or cursor.word == "REPLACE":
        cursor.accept("ONCE")
        return _append(cursor, target, scope)
    cursor.expect("AUTO", "CDC")
    return _apply(cursor, target, scope)


def _append(cursor: Cursor, target: Dataset, scope: SelectScope) -> StatementEffect:
    found = scope.context.catalog.find(target)
    grows = isinstance(found, Table) and found.grows
    return insert_into(target, "INSERT", cursor, scope, evolves=grows)


@statement("APPLY", "AUTO")
def _changes(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    enter_pipeline(scope)
    if not cursor.accept("APPLY", "CHANGES"):
        cursor.expect("AUTO", "CDC")
    cursor.accept("ONCE")
    cursor.expect("INTO")
    return [_apply(cursor, _read_target(cursor, scope), scope)]


def _apply(cursor: Cursor, target: Dataset, outer: SelectScope) -> StatementEffect:
    """APPLY CHANGES, as a MERGE on the keys, of each column to the column of its name."""
    scope = outer.child()
    cursor.expect("FROM")
    add_tables(cursor.take(cursor.find(("KEYS",))), scope)
    cursor.expect("KEYS")
    _decide(Dependency.JOIN, cursor.group(), scope)
    columns, sequence, has_history = scope.star(), None, False
    while not cursor.done:
        start = cursor.index
        clause = cursor.take(_next_clause(cursor))
        if clause.accept("SEQUENCE", "BY"):
            sequence = _decide(Dependency.SORT, clause, scope)
        elif clause.accept("COLUMNS"):
            columns = _chosen(clause, scope)
        elif clause.accept("WHERE"):
            _decide(Dependency.FILTER, clause, scope)
        elif clause.accept("APPLY", "AS"):
            scope.rows.add(clause.name())
            clause.expect("WHEN")
            _decide(Dependency.FILTER, clause, scope)
        elif clause.accept("STORED", "AS", "SCD", "TYPE"):
            cursor.source.kept.add(clause.offset)
            has_history = clause.logic() == "2"
        elif clause.accept("TRACK", "HISTORY") or clause.accept("IGNORE", "NULL", "UPDATES"):
            scope.rows.add(cursor.source.logic(start, clause.end))
        else:
            raise clause.unexpected()
    if sequence is None:
        raise cursor.unexpected("SEQUENCE BY")
    columns += [Named(name, sequence) for name in _PERIOD if has_history]
    effect = StatementEffect("MERGE", _with_schema(target, columns, scope), rows=scope.rows)
    store(by_name(SqlRelation(columns, scope.rows), effect), effect, scope, fills=False)
    return effect


def _next_clause(cursor: Cursor) -> int:
    words = cursor.source.words
    starts = (
        place
        for place in cursor.places()
        if place > cursor.index
        and (words[place] in _CLAUSES or " ".join(words[place : place + 2]) in _CLAUSES)
    )
    return next(starts, cursor.end)


def _decide(how: Dependency, expressions: Cursor, scope: SelectScope) -> SqlValue:
    value = SqlValue.either([read_value(item, scope) for item in expressions.split()])
    scope.rows.decide(how, [value.flow], value.logic)
    return value


def _chosen(cursor: Cursor, scope: SelectScope) -> list[Entry]:
    if cursor.accept("*"):
        return without(scope.star(), cursor.names() if cursor.accept("EXCEPT") else ())
    names = [item.name() for item in (cursor.group() if cursor.word == "(" else cursor).split()]
    return [Named(name, scope.resolve((name,))[0]) for name in names]


def _with_schema(target: Dataset, columns: Sequence[Entry], scope: SelectScope) -> Dataset:
    """A streaming table that declares no columns takes those of its changes."""
    catalog = scope.context.catalog
    found = catalog.find(target)
    if not isinstance(found, Table) or not found.grows:
        return target
    if target.schema or found.first_columns is not None or not schema_of(columns):
        return widened(target, columns, scope)
    target = replace(target, schema=schema_of(columns))
    catalog.define(replace(found, dataset=target))
    return target
