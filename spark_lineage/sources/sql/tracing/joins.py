"""The FROM clause: brings each table into scope, and joins it to those before it."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from spark_lineage.model import Dependency
from spark_lineage.sources.sql.syntax.pipe_rules import PIPED
from spark_lineage.sources.sql.syntax.rewriter import internal
from spark_lineage.sources.sql.tracing import pivots
from spark_lineage.sources.sql.tracing.ctes import column_aliases, renamed
from spark_lineage.sources.sql.tracing.dispatch import name_of, operands, relation_of
from spark_lineage.sources.sql.tracing.expressions import picked
from spark_lineage.sources.sql.tracing.functions import called
from spark_lineage.sources.sql.tracing.nested_tables import reads_collection
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.tables import (
    Qualifiers,
    change_feed,
    read_table,
    table_function,
)
from spark_lineage.sources.sql.tracing.values import (
    Entry,
    FromItem,
    Named,
    SqlRelation,
    SqlValue,
    Unlisted,
    spelt,
    without,
)


def decide(how: Dependency, condition: exp.Expr, scope: SelectScope) -> None:
    scope.in_condition = how
    flows, logic = operands((condition.this if type(condition) is exp.Where else condition,), scope)
    scope.in_condition = None
    scope.rows.decide(how, flows, logic)


class _Start:
    """Where in a scope's sources, and in its `*`, one side of a join begins."""

    __slots__ = ("listed", "sources")

    def __init__(self, scope: SelectScope) -> None:
        self.sources = len(scope.sources)
        self.listed = len(scope.listed)


def add_from(node: exp.Expr, scope: SelectScope) -> None:
    start = _Start(scope)
    if node.args.get("from_"):
        _add(node.args["from_"].this, scope)
    _add_joins(node, start, scope)


def _add_joins(node: exp.Expr, start: _Start, scope: SelectScope) -> None:
    for join in node.args.get("joins") or ():
        if pivots.is_pivot(join.this):
            pivots.apply(join.this, scope, start.sources, start.listed)
            continue
        right = _Start(scope)
        _join(join, start, right, scope)
        # The rewriter leaves CROSS to commas alone.
        if scope.context.dialect.loose_commas and join.args.get("kind") == "CROSS":
            start = right
    for lateral in node.args.get("laterals") or ():
        _add(lateral, scope)


def _add(node: exp.Expr, scope: SelectScope) -> None:
    start = _Start(scope) if node.args.get("joins") else None
    alias = node.args.get("alias")
    name = name_of(alias.this) if alias and alias.this else None
    if type(node) is exp.Subquery and not name and _is_join(node.this):
        _add(node.this, scope)
    else:
        relation, names = _relation(node, column_aliases(alias) if alias else (), scope)
        source = scope.add(relation, [(name,)] if name else names)
        for inner in relation.inner if name == PIPED or relation.is_frame else ():
            scope.expose(inner)
        if node.args.get("sample") and (keys := node.args["sample"].args.get("bucket_field")):
            decide(Dependency.FILTER, keys, _part(scope, [source], [source]))
    if start is not None:
        _add_joins(node, start, scope)


def _relation(
    node: exp.Expr, columns: Sequence[str], scope: SelectScope
) -> tuple[SqlRelation, Qualifiers]:
    """A FROM item's relation, and the names that it has if it is given no alias."""
    this = node.args.get("this")
    if isinstance(this, exp.Anonymous) and called(this) == internal("changes"):
        table, names = read_table(this.expressions[0].unnest().args["from_"].this, scope)
        return renamed(change_feed(table), columns, scope), names
    if isinstance(this, exp.Anonymous):
        return table_function(this, columns, scope), [(called(this),)]
    names = []
    if isinstance(node, exp.Table):
        relation, names = read_table(node, scope)
    elif isinstance(node, exp.Lateral) or reads_collection(node, scope):
        relation = relation_of(node.this, scope)
    elif isinstance(node, exp.Subquery) and _is_join(this):
        inner = scope.sibling()
        _add(node.this, inner)
        relation = SqlRelation(inner.star(), inner.rows)
    else:
        relation = relation_of(node, scope.sibling())
    return renamed(relation, columns, scope), names


def _is_join(node: exp.Expr | None) -> bool:
    """Whether parentheses hold tables, and not a query."""
    while isinstance(node, exp.Subquery) and not (node.args.get("alias") or node.args.get("joins")):
        node = node.this
    return isinstance(node, (exp.Table, exp.Subquery, exp.Lateral))


def _join(join: exp.Join, left: _Start, right: _Start, scope: SelectScope) -> None:
    args = join.args
    _add(join.this, scope)
    side, kind = args.get("side") or "", args.get("kind") or ""
    is_semi = kind in ("SEMI", "ANTI")
    scope.rows.add(f"{side}{kind if is_semi else ''} join")
    if args.get("match_condition"):
        decide(Dependency.JOIN, args["match_condition"], scope)
    on = args.get("on")
    if on and not (type(on) is exp.Boolean and on.this):
        decide(Dependency.JOIN, on, scope)
    elif args.get("using") or args.get("method") == "NATURAL":
        keys = [name_of(key) for key in args.get("using") or ()]
        _join_by_name(keys, side, left, right, scope, merges=not is_semi)
    if is_semi:
        sources = scope.sources
        scope.hide(
            sources[left.sources : right.sources] if side == "RIGHT" else sources[right.sources :]
        )


def _join_by_name(
    keys: list[str], side: str, left: _Start, right: _Start, scope: SelectScope, *, merges: bool
) -> None:
    """USING, or with no keys NATURAL."""
    sides = (
        _part(
            scope,
            scope.sources[left.sources : right.sources],
            scope.listed[left.listed : right.listed],
        ),
        _part(scope, scope.sources[right.sources :], scope.listed[right.listed :]),
    )
    columns = [part.star() for part in sides]
    firsts = [{e.name: e.value for e in reversed(own) if isinstance(e, Named)} for own in columns]
    if not keys:
        keys = [name for name in reversed(firsts[0]) if name in firsts[1]]
        scope.rows.gaps += [e.gap for own in columns for e in own if isinstance(e, Unlisted)]
    merged: list[Entry] = []
    for key in keys:
        pair = [
            own.get(key) or part.resolve((key,))[0] for own, part in zip(firsts, sides, strict=True)
        ]
        scope.rows.decide(Dependency.JOIN, [value.flow for value in pair], spelt("using", pair))
        if side == "FULL":
            value = SqlValue(picked(pair), spelt("coalesce", pair), pair[0].type)
        else:
            value = pair[side == "RIGHT"]
        merged.append(Named(key, value))
        if merges:
            scope.merged[key] = value
    if merges and scope.context.dialect.using_merges:
        rest = _others if scope.context.dialect.using_keeps_namesakes else without
        scope.listed[left.listed :] = [*merged, *rest(columns[0], keys), *rest(columns[1], keys)]


def _others(columns: Sequence[Entry], keys: Sequence[str]) -> list[Entry]:
    """One side without its keys. Of two columns with a key's name, only the first is the key."""
    firsts = {e.name: e.value.logic for e in reversed(columns) if isinstance(e, Named)}
    return [
        kept
        for entry in columns
        for kept in (
            [entry]
            if isinstance(entry, Named) and entry.value.logic != firsts[entry.name]
            else without([entry], keys)
        )
    ]


def _part(
    scope: SelectScope, sources: list[FromItem], listed: list[FromItem | Entry]
) -> SelectScope:
    """A scope that sees only some of another's sources."""
    part = SelectScope(scope.context)
    part.sources, part.listed, part.rows, part.qualified = (
        sources,
        listed,
        scope.rows,
        scope.qualified,
    )
    return part
