"""WITH clauses, and the column names that an alias gives to a relation."""

from __future__ import annotations

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from sqlglot import exp

from spark_lineage.model import Flow
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.tracing.dispatch import name_of, relation_of
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import (
    Named,
    SqlRelation,
    SqlValue,
    by_position,
    values_of,
)


def with_ctes(clause: exp.Expr | None, outer: SelectScope) -> SelectScope:
    """Each is traced once, however often it is read."""
    if clause is None:
        return outer
    scope = outer.child()
    scope.ctes = ctes = dict(outer.ctes)
    winners = _outer_winners(clause, scope) if scope.context.dialect.outer_ctes_win else None
    for name in winners or ():
        del ctes[name]
    for cte in (
        _in_order(clause.expressions)
        if scope.context.dialect.ctes_in_any_order
        else clause.expressions
    ):
        alias = cte.args["alias"]
        name, names = name_of(alias.this), column_aliases(alias)
        if clause.args.get("recursive") and name in _names_read(cte.this):
            ctes[name] = _recursive(cte.this, name, names, scope, ctes)
        else:
            ctes[name] = renamed(relation_of(cte.this, scope), names, scope)
        if winners is not None:
            scope.context.cte_depths[ctes[name]] = _depth(clause)
    ctes.update(winners or {})
    return scope


def _outer_winners(clause: exp.Expr, scope: SelectScope) -> dict[str, SqlRelation]:
    """The CTEs that Spark 2 puts into this clause's query first, and never into its definitions."""
    depth, depths = _depth(clause), scope.context.cte_depths
    return {name: cte for name, cte in scope.ctes.items() if depths.get(cte, depth) < depth}


def _depth(node: exp.Expr) -> int:
    depth = 0
    while (parent := node.parent) is not None:
        is_operand = isinstance(parent, (exp.From, exp.Subquery, exp.SetOperation))
        is_joined = isinstance(parent, exp.Join) and node.arg_key == "this"
        depth += isinstance(node, exp.Query) and not (is_operand or is_joined)
        node = parent
    return depth


def column_aliases(alias: exp.Expr | None) -> list[str]:
    return [name_of(column) for column in (alias and alias.args.get("columns")) or ()]


def renamed(relation: SqlRelation, names: Sequence[str], scope: SelectScope) -> SqlRelation:
    if not names:
        return relation
    context = scope.context
    columns = by_position(relation.columns, len(names))
    kept: list[Named] = []
    if columns is None and context.dialect.numbered_names and len(relation.listed) > len(names):
        # Hive and Impala let the last columns keep their names.
        columns, kept = relation.listed[: len(names)], relation.listed[len(names) :]
    if columns is None:
        found = len(relation.columns)
        gap = gaps.column_count(
            "A list of names", len(names), found, context.origin, relation.rows.tables
        )
        columns = [Named("", SqlValue.unknown(gap))] * len(names)
    own = [
        Named(name, column.value, column.item) for name, column in zip(names, columns, strict=True)
    ]
    return SqlRelation([*own, *kept], relation.rows)


def _names_read(query: exp.Expr) -> set[str]:
    return {table.name.lower() for table in query.find_all(exp.Table) if not table.db}


def _in_order(ctes: Sequence[exp.Expr]) -> Sequence[exp.Expr]:
    """Each after those that it reads."""
    by_name = {name_of(cte.args["alias"].this): cte for cte in ctes}
    if len(by_name) == 1 or len(by_name) < len(ctes):
        return ctes
    needs = {
        name: sorted(n for n in _names_read(cte) if n != name and n in by_name)
        for name, cte in by_name.items()
    }
    try:
        return [by_name[name] for name in TopologicalSorter(needs).static_order()]
    except CycleError:
        return ctes


def _recursive(
    query: exp.Expr,
    name: str,
    names: Sequence[str],
    scope: SelectScope,
    ctes: dict[str, SqlRelation],
) -> SqlRelation:
    """The recursive step is applied until it brings no new source."""
    anchor = query
    while isinstance(anchor, (exp.SetOperation, exp.Subquery)):
        anchor = anchor.this
    start = with_ctes(None if anchor is query else query.args.get("with_"), scope)
    result = renamed(relation_of(anchor, start), names, scope)
    reached: list[set[object]] = []
    while True:
        ctes[name] = result
        result = renamed(relation_of(query, scope), names, scope)
        now = [_reach(value.flow) for value in values_of(result.columns)]
        if len(now) == len(reached) and all(map(set.issubset, now, reached)):
            return result
        reached = (
            [a | b for a, b in zip(now, reached, strict=True)] if len(now) == len(reached) else now
        )
        scope.context.spend()


def _reach(flow: Flow) -> set[object]:
    """A flow's sources without their fields, which a step could narrow for ever."""
    return {*[(source.column.root, source.dependency) for source in flow.sources], *flow.gaps}
