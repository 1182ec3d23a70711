"""The tables and views of Databricks' and Spark's declarative pipelines.

Even a private table or a live view is seen by all the pipeline's files, so none is temporary.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from spark_lineage.model import Change, Dataset, Dependency, Field, symbols
from spark_lineage.sources.sql.catalog import Table
from spark_lineage.sources.sql.definitions import PIPELINE_MODIFIERS
from spark_lineage.sources.sql.statements import create, flows
from spark_lineage.sources.sql.statements.clauses import Clauses, read_clauses, read_columns
from spark_lineage.sources.sql.statements.effects import StatementEffect, read_query, read_value
from spark_lineage.sources.sql.statements.generated import generated_values, read_generated
from spark_lineage.sources.sql.statements.storage import storage_of
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.tracing.ctes import renamed
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import NULL, Named, SqlRelation, SqlValue

_MODIFIERS = create.MODIFIERS | PIPELINE_MODIFIERS


def read_declaration(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect] | None:
    """The cursor stands on CREATE. None if the statement is not one of a pipeline's."""
    cursor = Cursor(cursor.source, cursor.index + 1, cursor.end)
    modifiers = set()
    while modifier := cursor.accept_any(_MODIFIERS):
        modifiers.add(modifier)
    if cursor.accept("FLOW"):
        return [flows.read_named_flow(cursor, scope)]
    is_materialized = "MATERIALIZED" in modifiers
    is_plain = modifiers.isdisjoint(PIPELINE_MODIFIERS)
    is_pipelines = is_materialized or (cursor.word == "VIEW" and _has_expectation(cursor))
    if is_plain and not (is_pipelines and scope.context.dialect.name == "spark"):
        return None
    flows.enter_pipeline(scope)
    kind = cursor.accept_any(("TABLE", "VIEW"))
    if kind is None:
        raise cursor.unexpected("TABLE or VIEW")
    category = "managed" if kind == "TABLE" else "materialized_view" if is_materialized else "view"
    return _dataset(cursor, scope, category, None if is_plain else "delta")


def _has_expectation(cursor: Cursor) -> bool:
    words = cursor.source.words
    places = cursor.source.places_of(frozenset({"EXPECT"}))
    return any(words[place - 2] == "CONSTRAINT" for place in places)


def _dataset(
    cursor: Cursor, scope: SelectScope, category: str, format_: str | None
) -> list[StatementEffect]:
    context = scope.context
    unless_exists = cursor.accept("IF", "NOT", "EXISTS")
    name = flows.read_pipeline_name(cursor, scope)
    generated = read_generated(Cursor(cursor.source, cursor.index))
    has_list = cursor.word == "(" and not cursor.at_query()
    listed = cursor.group() if has_list else cursor.take(cursor.index)
    conditions = _dropping_conditions(listed)
    columns = [] if listed.done else read_columns(listed)
    clauses = read_clauses(cursor)
    # A variable may stand for any number of columns. They are matched by name all the same.
    hidden_by = [name for column in columns for name in symbols.names_in(column.name)]
    if category != "view":
        clauses.format = clauses.format or format_
    location = storage_of(clauses, name, context)
    dataset = replace(name, category=category, format=clauses.format, location=location)
    if category == "managed" and (cursor.done or cursor.word == "FLOW"):
        effect = create.without_query(dataset, columns, clauses, scope)
    else:
        query = read_query(cursor, scope)
        columns = [] if hidden_by else columns
        declared = Table(replace(dataset, schema=tuple(columns)), generated=generated)
        query = _checked(_arranged(query, declared, scope), conditions, scope)
        if category == "view":
            return [create.view_of("CREATE_VIEW", name, columns, clauses, query, scope)]
        effect = _filled(dataset, columns, clauses, query, scope)
        if hidden_by:
            effect.target = replace(dataset, schema=())
    assert effect.target is not None
    effect.changes = [Change("CREATE", effect.target)]
    if not (unless_exists and context.catalog.own(name)):
        grows = category == "managed" and not columns and not hidden_by
        table = Table(effect.target, context.origin, generated=generated, grows=grows)
        if effect.columns and not effect.target.schema:  # its own query's are not known
            table = replace(table, first_columns=())
        context.catalog.define(replace(table, hidden_by=hidden_by[0]) if hidden_by else table)
    if cursor.accept("FLOW"):
        return [effect, flows.read_inline_flow(cursor, effect.target, scope)]
    return [effect]


def _filled(
    dataset: Dataset,
    columns: Sequence[Field],
    clauses: Clauses,
    query: SqlRelation,
    scope: SelectScope,
) -> StatementEffect:
    effect = create.as_select(dataset, columns, clauses, query, scope)
    if dataset.category == "materialized_view":
        effect.operation = "CREATE_MATERIALIZED_VIEW"
    return effect


def _arranged(query: SqlRelation, table: Table, scope: SelectScope) -> SqlRelation:
    """A schema, which has types, is matched by name. A mere list of names labels the columns."""
    schema = table.dataset.schema
    names = [column.name for column in schema]
    is_typed = bool(schema) and all(column.type for column in schema)
    if not is_typed or not query.index.keys() <= set(names):
        return renamed(query, names, scope)
    given = {column.name: column for column in query.listed}
    computed = {column.name for column in table.generated}
    other = SqlValue.either([entry.all() for entry in query.unlisted]) if query.unlisted else NULL
    given |= {n: Named(n, other) for n in names if n not in given and n not in computed}
    given |= generated_values(table, given, is_update=False)
    return SqlRelation([given[name] for name in names], query.rows)


def _dropping_conditions(listed: Cursor) -> list[Cursor]:
    """Those of `EXPECT (...) ON VIOLATION DROP ROW`. Other expectations leave every row in."""
    conditions = []
    for place in listed.places():
        cursor = Cursor(listed.source, place, listed.end)
        if cursor.accept("EXPECT") and cursor.word == "(":
            condition = cursor.group()
            if cursor.at("ON", "VIOLATION", "DROP"):
                conditions.append(condition)
    return conditions


def _checked(query: SqlRelation, conditions: Sequence[Cursor], outer: SelectScope) -> SqlRelation:
    if not conditions:
        return query
    scope = outer.child()
    scope.add(query)
    for condition in conditions:
        value = read_value(condition, scope)
        scope.rows.decide(Dependency.FILTER, [value.flow], value.logic)
    return SqlRelation(query.columns, scope.rows)
