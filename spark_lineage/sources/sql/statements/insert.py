"""Queries, INSERT and UPSERT, and Hive's several inserts from one FROM."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from spark_lineage.model import Change, Dataset, Field, symbols
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.statements.clauses import read_clauses, read_options
from spark_lineage.sources.sql.statements.effects import (
    StatementEffect,
    read_path,
    read_query,
    read_target,
    skip_hints,
    statement,
)
from spark_lineage.sources.sql.statements.evolution import merges_schema, widened
from spark_lineage.sources.sql.statements.generated import generated_values
from spark_lineage.sources.sql.statements.replacing import (
    Replaced,
    end_of_replace,
    query_alias,
    replaced_rows,
)
from spark_lineage.sources.sql.syntax.cursor import QUERY_WORDS, Cursor
from spark_lineage.sources.sql.syntax.tokens import STRING
from spark_lineage.sources.sql.syntax.types import parse_type
from spark_lineage.sources.sql.tracing.expressions import computed, reshaped
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import (
    NULL,
    Entry,
    Named,
    Rows,
    SqlRelation,
    SqlValue,
    as_list,
    by_position,
    unplaced,
)


class Partitions(NamedTuple):
    static: dict[str, SqlValue]
    dynamic: list[str]


class _TargetClauses(NamedTuple):
    names: list[str] | None
    partitions: Partitions
    is_by_name: bool
    replaced: Replaced | None
    #: An option asks for schema evolution.
    merges: bool


@statement("SELECT", "VALUES", "TABLE", "(", "MAP", "REDUCE")
def _select(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    relation = read_query(cursor, scope)
    return [StatementEffect("SELECT", None, relation.columns, relation.rows)]


@statement("FROM")
def _from_first(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    words = cursor.source.words
    starts = [
        i for i in cursor.places() if words[i] == "INSERT" and words[i + 1] in ("INTO", "OVERWRITE")
    ]
    if not starts:
        return _select(cursor, scope)
    effects = []
    for start, end in zip(starts, [*starts[1:], cursor.end], strict=True):
        shared = Cursor(cursor.source, cursor.index + 1, starts[0])
        effects.append(_insert(Cursor(cursor.source, start, end), scope, shared))
    return effects


@statement("INSERT", "UPSERT")
def _single_insert(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    return [_insert(cursor, scope, None)]


def _insert(cursor: Cursor, scope: SelectScope, shared_from: Cursor | None) -> StatementEffect:
    is_upsert = cursor.word == "UPSERT"
    cursor.skip()
    skip_hints(cursor)
    evolves = cursor.accept("WITH", "SCHEMA", "EVOLUTION") or scope.context.dialect.schemas_evolve
    overwrites = cursor.accept("OVERWRITE")
    if not cursor.accept("INTO") and not overwrites and cursor.word != "TABLE":
        raise cursor.unexpected("INTO or OVERWRITE")
    local = cursor.accept("LOCAL", "DIRECTORY")
    if local or (cursor.peek() in (STRING, "USING") and cursor.accept("DIRECTORY")):
        return _directory(cursor, scope, shared_from, local=local)
    cursor.accept("TABLE")
    operation = "UPSERT" if is_upsert else "INSERT_OVERWRITE" if overwrites else "INSERT"
    return insert_into(
        read_target(cursor, scope), operation, cursor, scope, shared_from, evolves=evolves
    )


def insert_into(
    target: Dataset,
    operation: str,
    cursor: Cursor,
    scope: SelectScope,
    shared_from: Cursor | None = None,
    *,
    evolves: bool = False,
) -> StatementEffect:
    """The cursor stands after the target's name."""
    last_name = cursor.source.tokens[cursor.index - 1].text.lower()
    is_branch = last_name in cursor.source.row_options
    names, partitions, is_by_name, replaced, merges = _target_clauses(cursor, scope)
    alias = query_alias(cursor) if replaced else None
    is_bare = names == [] and cursor.done  # Impala's INSERT INTO t () writes a row of nulls
    query = SqlRelation([], Rows()) if is_bare else read_query(cursor, scope, shared_from)
    rows = Rows(query.rows.logic)
    rows.include(query.rows)
    if replaced:
        replaces = replaced_rows(replaced, target, query, alias, scope)
        rows.include(replaces)
        rows.add(replaces.logic)
    if evolves or merges:
        target = _evolved(target, query, names, partitions, scope, is_by_name=is_by_name)
    effect = StatementEffect(operation, target, rows=rows)
    if operation == "INSERT_OVERWRITE" and not (
        is_branch or partitions.static or partitions.dynamic
    ):
        effect.changes = [Change("OVERWRITE", target)]
    if is_by_name or (target.kind == "path" and names is None and not target.schema):
        given = by_name(query, effect)
    else:
        given = _by_position(query, names, partitions, effect, scope)
    given += [Named(name, value) for name, value in partitions.static.items()]
    store(given, effect, scope, fills=operation != "UPSERT", fields_by_name=is_by_name)
    if (
        effect.gaps
        or query.unlisted
        or any(e.value.flow.gaps for e in given if isinstance(e, Named) and not e.item)
    ):
        effect.unmatched = query.columns
    return effect


def _evolved(
    target: Dataset,
    query: SqlRelation,
    names: list[str] | None,
    partitions: Partitions,
    scope: SelectScope,
    *,
    is_by_name: bool,
) -> Dataset:
    """By position, the values beyond the table's last column bring their own names."""
    if is_by_name:
        query.rows.gaps += [unlisted.gap for unlisted in query.unlisted if target.schema]
        return widened(target, query.columns, scope)
    if names is None and (query.unlisted or not target.schema):
        return widened(target, query.unlisted, scope)
    if names is None:
        taken = sum(field.name not in partitions.static for field in target.schema)
        return widened(target, query.listed[taken:], scope)
    own = {field.name for field in target.schema}
    pairs = zip(names, by_position(query.columns, len(names)) or (), strict=False)
    return widened(target, [Named(n, column.value) for n, column in pairs if n not in own], scope)


def _target_clauses(cursor: Cursor, scope: SelectScope) -> _TargetClauses:
    """The engines put these in different orders."""
    names, partitions, is_by_name, replaced = None, Partitions({}, []), False, None
    alias, merges = None, False
    while True:
        skip_hints(cursor)
        if cursor.accept("PARTITION"):
            partitions = read_partitions(cursor, scope)
        elif cursor.word == "(" and names is None and not cursor.at_query():
            inside = cursor.group()
            names = [] if inside.done else [item.dotted_name()[-1] for item in inside.split()]
        elif cursor.accept("BY", "NAME"):
            is_by_name = True
        elif cursor.accept("REPLACE"):
            replaced = Replaced(cursor.take(end_of_replace(cursor)), alias)
        elif cursor.at("WITH", "("):
            cursor.skip()
            merges = merges_schema(read_options(cursor.group()))
        elif cursor.peek() not in QUERY_WORDS and cursor.accept("AS"):
            alias = cursor.name()
        elif cursor.accept("IF", "NOT", "EXISTS"):
            continue
        elif _at_alias(cursor) and alias is None:
            alias = cursor.name()
        else:
            return _TargetClauses(names, partitions, is_by_name, replaced, merges)


def _at_alias(cursor: Cursor) -> bool:
    """Only REPLACE lets the target have an alias without AS."""
    if not cursor.at_name() or cursor.word in QUERY_WORDS:
        return False
    return (
        cursor.peek() in ("REPLACE", "BY", "WITH", "(") and cursor.find(("REPLACE",)) < cursor.end
    )


def read_partitions(cursor: Cursor, scope: SelectScope) -> Partitions:
    partitions = Partitions({}, [])
    source = cursor.source
    for item in cursor.group().split():
        name = item.name()
        if item.done:
            partitions.dynamic.append(name)
            continue
        if not item.accept_any(("=", "==")) or item.done:
            raise item.unexpected("a value" if item.done else '"="')
        source.harmless.update(token.start for token in source.tokens[item.index : item.end])
        fetched = scope.fetched("".join(t.text for t in source.tokens[item.index : item.end]))
        partitions.static[name] = SqlValue(computed(fetched), item.logic())
    return partitions


def _by_position(
    query: SqlRelation,
    names: list[str] | None,
    partitions: Partitions,
    effect: StatementEffect,
    scope: SelectScope,
) -> list[Entry]:
    context, target = scope.context, effect.target
    assert target is not None
    # A variable without a value may stand for a list of columns, or for partitions with values.
    dynamic = [n for n in partitions.dynamic if n not in (names or ()) and not symbols.is_mark(n)]
    if names and any(map(symbols.is_mark, names)) and len(names) < len(query.columns):
        effect.gaps += gaps.unbound_in(" ".join(names), context.origin)
        return []
    if names is None and not target.schema:
        effect.gaps.append(context.unknown_target(target, query.rows))
        # Spark takes several dynamic partitions in the table's order, which is not known.
        in_order = context.dialect.name != "spark" or len(dynamic) == 1
        return _without_names(query.columns, dynamic if in_order else [], effect)
    if names is not None and len(names) == len(query.listed) == len(query.columns):
        dynamic = []  # which Hive leaves null
    if names is None:
        moved = dynamic if context.dialect.partitions_in_clause_order else []
        names = [
            f.name for f in target.schema if f.name not in partitions.static and f.name not in moved
        ]
        dynamic = [name for name in dynamic if name not in names]
        if any(map(symbols.is_mark, partitions.dynamic)) and not query.unlisted:
            names = names[: max(len(query.columns), sum(not f.partition for f in target.schema))]
    names = [name for name in (*names, *dynamic) if name not in partitions.static]
    if len(names) < len(query.columns) and context.dialect.name == "hive":
        # The partition columns that a list leaves out take the last values.
        given = {*names, *partitions.static}
        names += [f.name for f in target.schema if f.partition and f.name not in given]
    columns = by_position(query.columns, len(names))
    if columns is None:
        gap = gaps.column_count(
            target.name, len(names), len(query.columns), context.origin, query.rows.tables
        )
        return [Named(name, SqlValue.unknown(gap)) for name in names]
    return [
        Named(name, column.value, column.item) for name, column in zip(names, columns, strict=True)
    ]


def _without_names(
    entries: Sequence[Entry], dynamic: list[str], effect: StatementEffect
) -> list[Entry]:
    """Dynamic partitions take the last values. The others have a position, up to the first `*`."""
    entries = [as_list(entry) for entry in entries]
    last = [e for e in entries[len(entries) - len(dynamic) :] if isinstance(e, Named)]
    partitions: list[Entry] = []
    if len(last) == len(dynamic):
        partitions = [Named(name, e.value, e.item) for name, e in zip(dynamic, last, strict=True)]
        entries = entries[: len(entries) - len(dynamic)]
    placed: list[Entry] = []
    for position, entry in enumerate(entries):
        if not isinstance(entry, Named):
            effect.gaps += unplaced(entries[position:]).gaps
            break
        placed.append(entry.at(position))
    return [*placed, *partitions]


def by_name(query: SqlRelation, effect: StatementEffect) -> list[Entry]:
    assert effect.target is not None
    if not query.unlisted or not effect.target.schema:
        return list(query.columns)
    # Whether the query has a column of each name is unknown, so it is no more than possible.
    given: list[Entry] = list(query.listed)
    missing = [field.name for field in effect.target.schema if field.name not in query.index]
    return [
        *given,
        *[Named(name, SqlValue.either([u.all() for u in query.unlisted])) for name in missing],
    ]


def store(
    given: Sequence[Entry],
    effect: StatementEffect,
    scope: SelectScope,
    *,
    fills: bool,
    fields_by_name: bool = False,
) -> None:
    """Put values in the target's order. `fills` gives the columns without one their default."""
    target = effect.target
    assert target is not None
    effect.is_whole = fills and bool(target.schema)
    if not target.schema:
        effect.columns = given
        return
    named = {entry.name: entry for entry in given if isinstance(entry, Named)}
    if target.kind == "table":
        named |= generated_values(scope.context.catalog.find(target), named, is_update=not fills)
    effect.columns = [
        _fitted(named.pop(field.name), field, fields_by_name)
        if field.name in named
        else Named(field.name, NULL)
        for field in target.schema
        if fills or field.name in named
    ]
    effect.gaps += [
        gaps.unknown_target_column(name, target, scope.context.origin) for name in named
    ]


def _fitted(column: Named, field: Field, by_name: bool) -> Named:
    value = column.value
    if by_name and {f.name for f in parse_type(value.type).fields} <= {
        f.name for f in field.fields
    }:
        return column
    if not field.fields or (flow := reshaped(value, field.type)) is value.flow:
        return column
    return column._replace(value=SqlValue(flow, value.logic, field.type))


def _directory(
    cursor: Cursor, scope: SelectScope, shared_from: Cursor | None, *, local: bool
) -> StatementEffect:
    start = cursor.index
    path = read_path(cursor, scope, local=local) if cursor.word == STRING else None
    clauses = read_clauses(cursor)
    if path is None and not clauses.options.get("path"):
        raise cursor.source.unexpected(start, "a path")
    path = path or scope.context.path(clauses.options["path"], local=local, globs=False)
    path = replace(path, format=clauses.format)
    query = read_query(cursor, scope, shared_from)
    return StatementEffect(
        "INSERT_OVERWRITE", path, query.columns, query.rows, changes=[Change("OVERWRITE", path)]
    )
