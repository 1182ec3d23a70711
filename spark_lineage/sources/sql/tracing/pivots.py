"""PIVOT, UNPIVOT and BIN BY. Each takes the place of the tables that are joined before it."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from spark_lineage.model import CONSTANT, Dependency, Flow
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.syntax.errors import UnreadableError
from spark_lineage.sources.sql.syntax.rewriter import internal
from spark_lineage.sources.sql.tracing.ctes import column_aliases, renamed
from spark_lineage.sources.sql.tracing.dispatch import items_of, name_of, value_of
from spark_lineage.sources.sql.tracing.expressions import computed, dotted
from spark_lineage.sources.sql.tracing.functions import called
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.spelling import spark_name
from spark_lineage.sources.sql.tracing.stars import is_star, replaced
from spark_lineage.sources.sql.tracing.values import (
    Entry,
    FromItem,
    Named,
    SqlRelation,
    SqlValue,
    spelt,
    values_of,
    without,
)

_PIVOT, _UNPIVOT, _BIN = internal("pivot"), internal("unpivot"), internal("bin")


def is_pivot(table: exp.Expr) -> bool:
    return isinstance(table, exp.Table) and called(table.this) in (_PIVOT, _UNPIVOT, _BIN)


def apply(table: exp.Table, scope: SelectScope, first_source: int, first_listed: int) -> None:
    before, beside = scope.listed[:first_listed], scope.sources[:first_source]
    del scope.listed[:first_listed], scope.sources[:first_source]
    columns = (_binned if called(table.this) == _BIN else _turned)(table.this, scope)
    alias = table.args.get("alias")
    relation = renamed(SqlRelation(columns, scope.rows), column_aliases(alias), scope)
    source = FromItem(relation, "", [(name_of(alias.this),)] if alias else ())
    hidden, scope.sources = scope.sources, beside
    scope.hide(hidden)
    scope.sources.append(source)
    scope.listed, scope.merged = [*before, source], scope.merged if first_source else {}
    scope.expose(source)


def _turned(call: exp.Expr, scope: SelectScope) -> list[Entry]:
    measures, keys, cases, nulls = call.expressions
    build = _pivot if called(call) == _PIVOT else _unpivot
    key_list = _members(keys.this if isinstance(keys, exp.Paren) else keys)
    if not key_list:
        raise UnreadableError("FOR names no column")
    columns = build(items_of(measures), key_list, items_of(cases), scope)
    keeps_nulls = nulls.name or scope.context.dialect.pivots_one_table
    if called(call) == _UNPIVOT and not keeps_nulls:
        # A row whose values are all null is left out.
        width = sum(len(_members(measure)) for measure in items_of(measures))
        flows = [value.flow for value in values_of(columns[-width:])]
        scope.rows.decide(Dependency.FILTER, flows, "not null")
    return columns


def _binned(call: exp.Expr, scope: SelectScope) -> list[Entry]:
    """A row for each bin that a range touches, with that bin's share of some values."""
    start, end, bins, shared, *names = call.expressions
    ends = [value_of(start, scope), value_of(end, scope)]
    logic = spelt(f"bin[{bins.name}]", ends)
    scope.rows.decide(Dependency.JOIN, [value.flow for value in ends], logic)
    columns = scope.star()
    for column in items_of(shared):
        value = value_of(column, scope)
        share = SqlValue(computed([value, *ends]), spelt(logic, [value]), value.type)
        columns = replaced(columns, column.name.lower(), share)
    added = [SqlValue(computed(ends), f"{logic}[{place}]") for place in range(len(names))]
    return [*columns, *map(Named, [name.name for name in names], added)]


def _members(node: exp.Expr) -> list[exp.Expr]:
    return items_of(node.unalias())


def _columns_in(nodes: Sequence[exp.Expr], scope: SelectScope) -> set[str]:
    names = set()
    for node in nodes:
        for column in node.find_all(exp.Column):
            parts = dotted(column) or [""]
            names.add(parts[1] if len(parts) > 1 and scope.named((parts[0],)) else parts[0])
    return names


def _pivot(
    aggregates: list[exp.Expr], keys: list[exp.Expr], cases: list[exp.Expr], scope: SelectScope
) -> list[Entry]:
    """Spark groups by whatever the clause does not mention. Impala, by what the query uses."""
    if scope.context.dialect.pivots_one_table:
        columns = without(scope.star(), _columns_in(keys, scope))
        groups = _used(columns, keys[0], scope)
    else:
        columns = without(scope.star(), _columns_in([*aggregates, *keys], scope))
        groups = values_of(columns)
    scope.rows.decide(Dependency.GROUP_BY, [value.flow for value in groups], spelt("pivot", groups))
    tested = [value_of(key, scope) for key in keys]
    measures = [value_of(aggregate, scope) for aggregate in aggregates]
    for case in cases:
        label, match = _label(case, scope), value_of(case, scope)
        for aggregate, measure in zip(aggregates, measures, strict=True):
            parts = [label] if len(aggregates) == 1 else [label, _label(aggregate, scope)]
            name = "_".join(parts) if all(parts) else ""
            columns.append(Named(name, pivoted(measure, tested, match), None, not name))
    return columns


def _used(columns: Sequence[Entry], key: exp.Expr, scope: SelectScope) -> list[SqlValue]:
    """Those of a pivot's columns that its query names, outside the clause itself."""
    select, clause = key.parent_select, key.find_ancestor(exp.Table)
    if select is None or clause is None:
        return values_of(columns)
    own = ("", clause.alias.lower())
    if any(is_star(item) and item.text("table").lower() in own for item in select.expressions):
        return values_of(columns)
    nodes = select.walk(prune=lambda node: node is clause)
    names = {n.name.lower() for n in nodes if type(n) is exp.Column and n.table.lower() in own}
    names -= {_label(case, scope) for case in items_of(clause.this.expressions[2])}
    listed = [entry.value for entry in columns if isinstance(entry, Named) and entry.name in names]
    hiding = [entry for entry in columns if not isinstance(entry, Named)]
    return [*listed, *[entry.all() for entry in hiding if any(map(entry.may_hold, names))]]


def pivoted(measure: SqlValue, tested: Sequence[SqlValue], match: SqlValue) -> SqlValue:
    """An aggregate of the rows whose `tested` values are the `match`."""
    condition = Flow.merge([value.flow for value in tested]).through(Dependency.CONDITIONAL)
    logic = spelt("pivot", [measure, *tested, match])
    return SqlValue(Flow.merge([measure.flow, condition]), logic, measure.type)


def _label(node: exp.Expr, scope: SelectScope) -> str:
    if isinstance(node, exp.Alias):
        return name_of(node.args["alias"])
    if isinstance(node, exp.Tuple):
        return f"{{{', '.join([_label(each, scope) for each in node.expressions])}}}"
    if isinstance(node, exp.Neg):
        return f"-{_label(node.this, scope)}"
    if called(node) == internal("literal"):
        return _label(node.expressions[1], scope)
    if isinstance(node, exp.Literal) and (node.is_string or node.name.replace(".", "").isdecimal()):
        return node.name.lower()  # it is meant to be a name
    if called(node) == "array":
        return f"[{', '.join([_label(each, scope) for each in node.expressions])}]"
    return spark_name(node, scope) or ""


def _unpivot(
    results: list[exp.Expr], labels: list[exp.Expr], cases: list[exp.Expr], scope: SelectScope
) -> list[Entry]:
    names = [member.name.lower() for result in results for member in _members(result)]
    rows = [[value_of(member, scope) for member in _members(case)] for case in cases]
    columns = without(scope.star(), _columns_in(cases, scope))
    logic = ",".join([_label(case, scope) for case in cases])
    scope.rows.add(f"unpivot {len(cases)}")
    headers = [Named(label.name.lower(), SqlValue(CONSTANT, logic, "string")) for label in labels]
    uneven = next((row for row in rows if len(row) != len(names)), None)
    if uneven is not None:
        origin = scope.context.origin
        gap = gaps.column_count("UNPIVOT", len(names), len(uneven), origin, scope.rows.tables)
        values = [Named(name, SqlValue.unknown(gap)) for name in names]
    else:
        values = list(map(Named, names, map(SqlValue.either, zip(*rows, strict=True))))
    is_impalas = scope.context.dialect.pivots_one_table
    return [*columns, *values, *headers] if is_impalas else [*columns, *headers, *values]
