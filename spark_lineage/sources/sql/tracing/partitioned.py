"""Hive's partitioned table functions: `name(ON table PARTITION BY ... arg1(...))`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sqlglot import exp

from spark_lineage.model import Dependency, Flow
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.tracing.dispatch import operands, relation_of
from spark_lineage.sources.sql.tracing.embedded import query_in
from spark_lineage.sources.sql.tracing.expressions import repacked
from spark_lineage.sources.sql.tracing.functions import struct_value
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import (
    Entry,
    Named,
    SqlRelation,
    SqlValue,
    Unlisted,
    values_of,
)
from spark_lineage.sources.sql.vocabulary import word_set

_PASSING = word_set("noop noopwithmap noopstreaming noopwithmapstreaming")
#: In matchpath's list: a field of the path's rows, and a use of whole rows.
_FIELD = re.compile(r"\btpath\s*(?:\[[^\]]*\]\s*)?\.\s*`?(\w+)", re.IGNORECASE)
_WHOLE = re.compile(r"(?<!size\()(?<!as )\btpath\b(?!\s*(?:\[[^\]]*\]\s*)?\.)", re.IGNORECASE)


def partitioned(args: Sequence[exp.Expr], outer: SelectScope) -> SqlRelation:
    """`args` are the function's name, its input as a query, and its own arguments."""
    name, query, own = args[0].name, args[1].unnest(), args[2:]
    table = relation_of(query, outer.sibling())
    if name in _PASSING:
        return SqlRelation(table.columns, table.rows, table.inner, is_frame=True)
    scope = outer.sibling()
    scope.add(table)
    for source in table.inner:
        scope.expose(source)
    if keys := query.args.get("distribute"):
        scope.rows.decide(Dependency.GROUP_BY, *operands(keys.expressions, scope))
    flows, logic = operands(own, scope)
    scope.rows.decide(Dependency.FILTER, flows, f"{name}({logic})")
    if name in ("matchpath", "npath") and own and own[-1].is_string:
        return _matches(table, own[-1].name, scope)
    gap = gaps.opaque_code(f"{name}()", scope.context.origin, table.rows.tables)
    flow = Flow.merge([value.flow for value in values_of(table.columns)]).opaque(gap)
    scope.rows.decide(Dependency.FILTER, [Flow(mixed=flow.mixed)], "")
    return SqlRelation([Unlisted(flow, scope.rows.logic, gap)], scope.rows)


def _matches(table: SqlRelation, select_list: str, outer: SelectScope) -> SqlRelation:
    """The list sees the first row of each match, and all its rows as the array `tpath`."""
    fields: list[Entry] = [*table.listed]
    for unlisted in table.unlisted:
        named = {name.lower() for name in _FIELD.findall(select_list)} - table.index.keys()
        is_whole = _WHOLE.search(select_list) or len(table.unlisted) > 1
        fields += [unlisted] if is_whole else [Named(n, unlisted.value(n)) for n in sorted(named)]
    row = struct_value(fields)
    keys = Flow.merge(outer.rows.tests[Dependency.FILTER]).through(Dependency.CONDITIONAL)
    path = SqlValue(
        repacked(row.flow).holding(keys, row.flow), "tpath", f"array<{row.type or '?'}>"
    )
    scope = outer.sibling()
    scope.ctes = {"matched": SqlRelation(table.columns, outer.rows)}
    scope.bound = {"tpath": path}
    has_select = select_list.lower().split()[:1] == ["select"]
    result = query_in(f"{'' if has_select else 'SELECT'} {select_list}\nFROM matched", scope)
    columns = [c._replace(item=None) if isinstance(c, Named) else c for c in result.columns]
    return SqlRelation(columns, result.rows)
