"""MERGE, UPDATE and DELETE. A column that is left as it was has no lineage."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from spark_lineage.model import Dataset, Dependency, Flow
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.catalog import Table
from spark_lineage.sources.sql.statements.effects import (
    StatementEffect,
    read_target,
    read_value,
    statement,
)
from spark_lineage.sources.sql.statements.evolution import widened
from spark_lineage.sources.sql.statements.insert import store
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.parsing import parse_expression, parse_tables
from spark_lineage.sources.sql.syntax.types import struct_of
from spark_lineage.sources.sql.tracing.ctes import renamed
from spark_lineage.sources.sql.tracing.joins import add_from, decide
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import FromItem, Named, SqlRelation, SqlValue, spelt

Assignments = dict[str, list[Named]]


@statement("UPDATE")
def _update(cursor: Cursor, outer: SelectScope) -> Sequence[StatementEffect]:
    scope = outer.child()
    cursor.skip()
    named = cursor.take(cursor.find(("SET",)))
    cursor.expect("SET")
    changes = cursor.take(_next_clause(cursor))
    tables = cursor.take(cursor.find(("WHERE",))) if cursor.accept("FROM") else None
    target = _target(named, tables, scope)
    _where(cursor, scope)
    assigned: Assignments = {}
    _assign(changes, target, scope, assigned)
    return [_effect("UPDATE", target, assigned, scope)]


def _next_clause(cursor: Cursor) -> int:
    words = cursor.source.words
    ends = (
        i for i in cursor.places() if words[i] in ("FROM", "WHERE") and words[i - 1] != "DISTINCT"
    )
    return next(ends, cursor.end)


@statement("DELETE")
def _delete(cursor: Cursor, outer: SelectScope) -> Sequence[StatementEffect]:
    scope = outer.child()
    cursor.skip()
    cursor.accept("FROM")
    named = cursor.take(_next_clause(cursor))
    tables = cursor.take(cursor.find(("WHERE",))) if cursor.accept("FROM") else None
    target = _target(named, tables, scope)
    _where(cursor, scope)
    return [StatementEffect("DELETE", target, rows=scope.rows)]


def _target(named: Cursor, tables: Cursor | None, scope: SelectScope) -> Dataset:
    """The table that is changed. With Impala's FROM clause, it may be named by its alias there."""
    start = named.index
    parts = Cursor(named.source, start, named.end).dotted_name()
    target = read_target(named, scope)
    if tables is not None:
        node = add_tables(tables, scope)
        for table in node.find_all(exp.Table):
            if table.parent_select is node and (table.alias_or_name.lower(),) == parts:
                catalog = scope.context.catalog
                return catalog.described(
                    catalog.name(tuple(part.name.lower() for part in table.parts))
                )
        if target in scope.rows.tables:
            return target
    add_tables(Cursor(named.source, start, named.end), scope)
    return target


def add_tables(cursor: Cursor, scope: SelectScope) -> exp.Expr:
    node = parse_tables(cursor)
    cursor.source.with_room(lambda: add_from(node, scope))
    return node


def _where(cursor: Cursor, scope: SelectScope) -> None:
    if cursor.accept("WHERE"):
        _condition(Dependency.FILTER, cursor, scope)
    cursor.expect_end()


def _condition(how: Dependency, cursor: Cursor, scope: SelectScope) -> None:
    node = parse_expression(cursor)
    cursor.source.with_room(lambda: decide(how, node, scope))


def _assign(cursor: Cursor, target: Dataset, scope: SelectScope, assigned: Assignments) -> None:
    for item in cursor.split():
        path = _column_path(item, target, scope)
        if not item.accept("=="):
            item.expect("=")
        _record(path, item, scope, assigned)


def _column_path(cursor: Cursor, target: Dataset, scope: SelectScope) -> tuple[str, ...]:
    """A column of the target, or a field in one, without the table's name."""
    parts = cursor.dotted_name()
    columns = scope.context.read(target).index
    for length in range(len(parts) - 1, 0, -1):
        is_table = parts[:length] in scope.qualified or parts[:length] == target.parts[-length:]
        if is_table and (parts[length] in columns or parts[0] not in columns):
            return parts[length:]
    return parts


def _record(
    path: tuple[str, ...], cursor: Cursor, scope: SelectScope, assigned: Assignments
) -> None:
    item = (cursor.index, cursor.end - 1)
    value = read_value(cursor, scope)
    for field in reversed(path[1:]):
        kind = struct_of([(field, value.type)])
        value = SqlValue(Flow.struct({field: value.flow}), f"{field}={value.logic}", kind)
    assigned.setdefault(path[0], []).append(Named(path[0], value, item))


def _effect(
    operation: str,
    target: Dataset,
    assigned: Assignments,
    scope: SelectScope,
    *,
    fields_by_name: bool = False,
) -> StatementEffect:
    effect = StatementEffect(operation, target, rows=scope.rows)
    given = [
        values[0]._replace(value=SqlValue.either([each.value for each in values]))
        for values in assigned.values()
    ]
    given.sort(key=lambda column: column.position is None)
    store(given, effect, scope, fills=False, fields_by_name=fields_by_name)
    return effect


@statement("MERGE")
def _merge(cursor: Cursor, outer: SelectScope) -> Sequence[StatementEffect]:
    scope = outer.child()
    cursor.skip()
    evolves = cursor.accept("WITH", "SCHEMA", "EVOLUTION") or scope.context.dialect.schemas_evolve
    cursor.expect("INTO")
    target = _target(cursor.take(cursor.find(("USING",))), None, scope)
    cursor.expect("USING")
    add_tables(cursor.take(cursor.find(("ON",))), scope)
    cursor.expect("ON")
    words = cursor.source.words
    starts = [
        place
        for place in cursor.places()
        if words[place] == "WHEN"
        and "MATCHED" in words[place + 1 : place + 3]
        and words[place + 1] in ("MATCHED", "NOT")
    ]
    _condition(Dependency.JOIN, cursor.take(starts[0] if starts else None), scope)
    if not starts:
        raise cursor.unexpected("WHEN MATCHED or WHEN NOT MATCHED")
    assigned: Assignments = {}
    has_star = False
    for start, end in zip(starts, [*starts[1:], cursor.end], strict=True):
        clause = Cursor(cursor.source, start + 1, end)
        has_star |= _when(clause, target, scope, assigned, evolves=evolves)
    if evolves:
        named = [column for each in assigned.values() for column in each if column.position is None]
        unlisted = scope.sources[-1].relation.unlisted if has_star else []
        target = widened(target, [*named, *unlisted], scope)
    return [_effect("MERGE", target, assigned, scope, fields_by_name=evolves)]


def _excepted(cursor: Cursor) -> set[str]:
    """The columns after `* EXCEPT`, with or without the table's alias."""
    items = cursor.group().split() if cursor.accept("EXCEPT") else ()
    return {item.dotted_name()[-1] for item in items}


def _when(
    cursor: Cursor, target: Dataset, both: SelectScope, assigned: Assignments, *, evolves: bool
) -> bool:
    """Returns whether the clause assigns `*`."""
    source = both.sources[-1]
    head = cursor.index
    scope = both
    if cursor.accept("NOT", "MATCHED", "BY", "SOURCE"):
        scope = _seeing(both.sources[0], both)
    elif cursor.accept("NOT", "MATCHED"):
        cursor.accept("BY", "TARGET")
        scope = _seeing(source, both)
    else:
        cursor.expect("MATCHED")
    both.rows.add(cursor.source.logic(head, cursor.index))
    words = cursor.source.words
    actions = (
        i
        for i in cursor.places()
        if words[i] == "THEN" and words[i + 1] in ("UPDATE", "INSERT", "DELETE")
    )
    then = next(actions, cursor.end)
    if cursor.accept("AND"):
        _condition(Dependency.FILTER, cursor.take(then), scope)
    cursor.expect("THEN")
    both.rows.add(cursor.word)
    if has_star := cursor.accept("UPDATE", "SET", "*") or cursor.accept("INSERT", "*"):
        copy = _copy_evolving if evolves else _copy_all
        copy(source, target, _excepted(cursor), both, assigned)
    elif cursor.accept("UPDATE", "SET"):
        _assign(cursor.take(), target, scope, assigned)
    elif cursor.accept("INSERT"):
        _insert_row(cursor, target, scope, assigned)
    else:
        cursor.expect("DELETE")
    cursor.expect_end()
    return has_star


def _seeing(source: FromItem, both: SelectScope) -> SelectScope:
    """A clause for rows of one side only. Hive lets it name the other side all the same."""
    scope = SelectScope(both.context, both.outer, both.ctes)
    scope.rows, scope.sources, scope.qualified = both.rows, [source], both.qualified
    return scope


def _copy_evolving(
    source: FromItem, target: Dataset, left_out: set[str], scope: SelectScope, assigned: Assignments
) -> None:
    """WITH SCHEMA EVOLUTION, `*` is the source's columns, whichever the table has."""
    names = [column.name for column in source.relation.listed]
    if source.relation.unlisted:
        scope.rows.gaps += [unlisted.gap for unlisted in source.relation.unlisted]
        names = list(dict.fromkeys([*[field.name for field in target.schema], *names]))
    inner = _seeing(source, scope)
    for name in names:
        if name not in left_out:
            assigned.setdefault(name, []).append(Named(name, inner.resolve((name,))[0]))


def _copy_all(
    source: FromItem, target: Dataset, left_out: set[str], scope: SelectScope, assigned: Assignments
) -> None:
    context = scope.context
    names = [field.name for field in target.schema if field.name not in left_out]
    if not target.schema:
        scope.rows.gaps.append(context.unknown_target(target, source.relation.rows))
        return
    if context.dialect.merge_star_by_position:
        columns = renamed(SqlRelation(source.entries(), source.relation.rows), names, scope).listed
        values = [column.value for column in columns]
    else:
        inner, table = _seeing(source, scope), context.catalog.find(target)
        generated = {column.name for column in table.generated} if isinstance(table, Table) else ()
        names = [name for name in names if name not in generated or name in source.index]
        values = [inner.resolve((name,))[0] for name in names]
    for name, value in zip(names, values, strict=False):
        assigned.setdefault(name, []).append(Named(name, value))


def _insert_row(cursor: Cursor, target: Dataset, scope: SelectScope, assigned: Assignments) -> None:
    context = scope.context
    paths: list[tuple[str, ...]] = [(field.name,) for field in target.schema]
    if cursor.word == "(":
        paths = [_column_path(item, target, scope) for item in cursor.group().split()]
    cursor.expect("VALUES")
    items = cursor.group().split()
    if len(items) == len(paths):
        for path, item in zip(paths, items, strict=True):
            _record(path, item, scope, assigned)
        return
    given = [Named("", item=(i.index, i.end - 1), value=read_value(i, scope)) for i in items]
    scope.rows.add(spelt("insert", [column.value for column in given]))
    tables = scope.rows.tables
    if paths:
        scope.rows.gaps.append(
            gaps.column_count(target.name, len(paths), len(items), context.origin, tables)
        )
        return
    scope.rows.gaps.append(context.unknown_target(target, scope.rows))
    for position, column in enumerate(given):
        placed = column.at(position)
        assigned.setdefault(placed.name, []).append(placed)
