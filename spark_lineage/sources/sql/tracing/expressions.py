"""Names, fields, subscripts, CASE, windows and subqueries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from sqlglot import exp

from spark_lineage.model import CONSTANT, Dependency, Flow, symbols
from spark_lineage.sources.sql import gaps, limits
from spark_lineage.sources.sql.syntax.errors import too_large
from spark_lineage.sources.sql.syntax.rewriter import INTERNAL, internal
from spark_lineage.sources.sql.syntax.types import UNKNOWN, parse_type
from spark_lineage.sources.sql.tracing.dispatch import (
    VALUE_RULES,
    operands,
    relation_of,
    traces_value,
    value_of,
)
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import NULL, SqlValue, common_type, spelt, values_of

_ITSELF = internal("itself")
_CAST = internal("cast")
_COLLECTION_PARTS = ("item", "pos", "key", "value")
_LARGEST_INT = 2**31 - 1


def picked(values: Sequence[SqlValue], function: str | None = None) -> Flow:
    """One of these values, with its fields and contents as they were."""
    return repacked(Flow.merge([value.flow for value in values]), function)


def repacked(flow: Flow, function: str | None = None) -> Flow:
    return flow.through(Dependency.TRANSFORMATION, keeps_shape=True, function=function)


def looked_up(values: Sequence[SqlValue]) -> Flow:
    """An element of one of these collections, which their keys have a part in choosing."""
    return picked(values).plain()


def computed(values: Sequence[SqlValue], function: str | None = None) -> Flow:
    flow = Flow.merge([value.flow for value in values])
    return flow.through(Dependency.TRANSFORMATION, function=function)


def chosen(
    branches: Sequence[SqlValue], conditions: Sequence[Flow], function: str | None = None
) -> Flow:
    condition = Flow.merge(conditions).through(Dependency.CONDITIONAL, function=function)
    return Flow.merge([picked(branches, function), condition])


def packed(fields: Mapping[str, Flow]) -> Flow:
    """A struct. Each step of a chain may pack the last one twice, so its size is checked."""
    level, count = list(fields.values()), 0
    for _ in range(limits.MAX_TYPE_DEPTH):
        count += len(level)
        if count > limits.MAX_FIELDS:
            raise too_large("fields in one struct", limits.MAX_FIELDS)
        level = [inner for flow in level if flow.fields for inner in flow.fields.values()]
        if not level:
            return Flow.struct(fields)
    raise too_large("levels in one type", limits.MAX_TYPE_DEPTH)


def dotted(node: exp.Expr) -> list[str] | None:
    """The parts of a dotted name in lower case, a last `*` among them; or None if it is not one."""
    tail: list[str] = []
    while type(node) is exp.Dot:
        if not isinstance(node.expression, (exp.Identifier, exp.Star)):
            return None
        tail.append(node.expression.name.lower())
        node = node.this
    if not isinstance(node, (exp.Column, exp.Identifier)):
        return None
    parts = node.parts if isinstance(node, exp.Column) else [node]
    names = [part.name.lower() for part in parts] + tail[::-1]
    return [name for name in names if name != _ITSELF]


def named_value(parts: Sequence[str], scope: SelectScope, node: exp.Expr | None = None) -> SqlValue:
    value, taken = scope.resolve(parts, node)
    for name in parts[taken:]:
        value = field_of(value, name, scope, node)
    return value


def field_of(
    value: SqlValue, name: str, scope: SelectScope, node: exp.Expr | None = None
) -> SqlValue:
    kind = parse_type(value.type)
    logic = f"{value.logic}.{name}"
    if symbols.names_in(name) and not kind.field(name):
        return SqlValue.unknown(gaps.unbound_in(name, scope.context.origin)[0], logic)
    if kind.kind == "map" and not scope.context.dialect.nested_tables:
        return SqlValue(looked_up([value]), logic, kind.element)
    field = kind.field(name)
    is_part = field is None and name in _COLLECTION_PARTS and scope.context.dialect.nested_tables
    is_element = value.type or value.logic.startswith("explode(")
    if is_part and name == "item" and is_element and kind.kind not in ("array", "map"):
        return value  # of an alias that UNNEST gave
    if field is None and kind.fields and not (is_part and kind.kind != "struct"):
        datasets = {source.column.dataset for source in value.flow.sources}
        whole = f"{value.column.name}.{name}" if value.column else name
        return SqlValue.unknown(
            gaps.unknown_column(whole, scope.context.place(node), datasets), logic
        )
    if field is None and kind.kind in ("array", "map"):
        # Impala names the parts of a collection.
        is_element = name in ("item", "value")
        return SqlValue(
            looked_up([value]) if is_element else computed([value]),
            logic,
            kind.element if is_element else None,
        )
    own = field and field.type
    return SqlValue(
        value.flow.field(name), logic, f"array<{own}>" if own and kind.kind == "array" else own
    )


@traces_value(exp.Column)
def _column(node: exp.Column, scope: SelectScope) -> SqlValue:
    args = node.args
    this = args["this"]
    if type(this) is not exp.Identifier or args.get("db"):
        return _dotted(node, scope)
    name, table = this.args["this"].lower(), args.get("table")
    if table is None:
        return scope.column(None, name) or scope.resolve((name,), this)[0]
    return scope.column(table.args["this"].lower(), name) or _dotted(node, scope)


@traces_value(exp.Dot, exp.Identifier)
def _dotted(node: exp.Expr, scope: SelectScope) -> SqlValue:
    parts = dotted(node)
    if parts and parts[-1] == "*":
        return VALUE_RULES[exp.Star](node, scope)
    if parts:
        return named_value(parts, scope, node.find(exp.Identifier))
    names = []
    while isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        names.append(node.expression.name.lower())
        node = node.this
    value = value_of(node.expression if isinstance(node, exp.Dot) else node, scope)
    for name in reversed(names):
        value = value if name == _ITSELF else field_of(value, name, scope)
    return value


@traces_value(exp.Paren, exp.Alias)
def _wrapped(node: exp.Expr, scope: SelectScope) -> SqlValue:
    return value_of(node.args["this"], scope)


@traces_value(exp.Null)
def _null(node: exp.Null, scope: SelectScope) -> SqlValue:
    return NULL


@traces_value(exp.Boolean)
def _boolean(node: exp.Boolean, scope: SelectScope) -> SqlValue:
    return SqlValue(CONSTANT, str(node.this), "boolean")


@traces_value(exp.Literal)
def _literal(node: exp.Literal, scope: SelectScope) -> SqlValue:
    text = node.args["this"]
    if node.args["is_string"]:
        if symbols.OPENING in text and (values := scope.fetched(text)):
            return SqlValue(computed(values), spelt(repr(symbols.unmarked(text)), values), "string")
        return SqlValue(CONSTANT, repr(text), "string")
    is_int = len(text) < 11 and text.isdecimal() and int(text) <= _LARGEST_INT
    return SqlValue(
        CONSTANT,
        text.lower(),
        "int" if is_int and not scope.context.dialect.nested_tables else None,
    )


def cast(value: SqlValue, kind: str, logic: str) -> SqlValue:
    target = parse_type(kind) if "<" in kind else None
    if target is None or not target.fields:
        return SqlValue(computed([value]), logic, kind)
    return SqlValue(
        reshaped(value, kind).through(Dependency.TRANSFORMATION, keeps_shape=True), logic, kind
    )


def reshaped(value: SqlValue, kind: str | None) -> Flow:
    """A struct's fields go by position to those of another struct type."""
    if not kind or not value.type or "struct" not in kind or kind == value.type:
        return value.flow
    own, wanted = parse_type(value.type).fields, parse_type(kind).fields
    if len(own) != len(wanted) or not own:
        return value.flow
    parts = value.flow.in_order([field.name for field in own])
    inner = [SqlValue(part, "", field.type) for part, field in zip(parts, own, strict=True)]
    flows = [reshaped(part, field.type) for part, field in zip(inner, wanted, strict=True)]
    same_names = [field.name for field in own] == [field.name for field in wanted]
    if same_names and all(flow is part.flow for flow, part in zip(flows, inner, strict=True)):
        return value.flow
    return Flow.row([field.name for field in wanted], flows)


def cast_of(node: exp.Expr) -> str | None:
    """The type in `value::type`, which the rewriter has made a subscript."""
    is_text = type(node) is exp.Bracket and node.expressions[0].is_string
    text = node.expressions[0].name if is_text else ""
    return text[len(_CAST) :] if text.startswith(_CAST) else None


@traces_value(exp.Bracket)
def _subscript(node: exp.Bracket, scope: SelectScope) -> SqlValue:
    value = value_of(node.this, scope)
    keys = node.expressions
    text = keys[0].name if len(keys) == 1 and keys[0].is_string else None
    kind = parse_type(value.type)
    if (wanted := cast_of(node)) is not None:
        return cast(value, wanted, f"cast({wanted!r},{value.logic})")
    if text is not None and text.startswith(INTERNAL):
        return SqlValue(computed([value]), f"{value.logic}{text}")
    if text is not None and kind.kind != "map" and kind.field(text.lower()):
        return field_of(value, text.lower(), scope)
    values = [value_of(key, scope) for key in keys]
    flow = Flow.merge([looked_up([value]), computed(values)])
    return SqlValue(
        flow, spelt("at", [value, *values]), kind.element if kind.element != UNKNOWN else None
    )


@traces_value(exp.Case)
def _case(node: exp.Case, scope: SelectScope) -> SqlValue:
    args = node.args
    tests = [branch.this for branch in args["ifs"]]
    conditions, logic = operands([args["this"], *tests] if args.get("this") else tests, scope)
    results = [value_of(branch.args["true"], scope) for branch in args["ifs"]]
    results.append(value_of(args["default"], scope) if args.get("default") else NULL)
    return SqlValue(
        chosen(results, conditions), spelt(f"case[{logic}]", results), common_type(results)
    )


@traces_value(exp.IgnoreNulls, exp.RespectNulls)
def _null_treatment(node: exp.Expr, scope: SelectScope) -> SqlValue:
    value = value_of(node.this, scope)
    return SqlValue(value.flow, f"{node.key} {value.logic}", value.type)


@traces_value(exp.Filter)
def _filtered(node: exp.Filter, scope: SelectScope) -> SqlValue:
    value = value_of(node.this, scope)
    flows, logic = operands([node.expression.this], scope)
    flow = Flow.merge([value.flow, Flow.merge(flows).through(Dependency.CONDITIONAL)])
    return SqlValue(flow, f"{value.logic} filter({logic})", value.type)


@traces_value(exp.WithinGroup)
def _within_group(node: exp.WithinGroup, scope: SelectScope) -> SqlValue:
    value = value_of(node.this, scope)
    flows, logic = operands(node.expression.expressions, scope)
    flow = Flow.merge([value.flow, *flows]).through(Dependency.AGGREGATION)
    return SqlValue(flow, f"{value.logic} within({logic})", value.type)


@traces_value(exp.Window)
def _window(node: exp.Window, scope: SelectScope) -> SqlValue:
    keys: list[exp.Expr] = []
    partitions = 0
    seen: set[str] = set()
    window: exp.Expr | None = node
    while window is not None:
        args = window.args
        keys[:0] = args.get("partition_by") or ()
        partitions += len(args.get("partition_by") or ())
        keys += [args[key] for key in ("order", "spec") if args.get(key)]
        name = args["alias"].name.lower() if args.get("alias") else ""
        window = None if name in seen else scope.windows.get(name)
        seen.add(name)
    bound = scope.bound
    if scope.context.dialect.windows_see_aliases:
        scope.bound = {**_aliases_in([node.this, *keys], node.parent_select, scope), **bound}
    value = value_of(node.this, scope)
    flows, logic = operands(keys, scope)
    scope.bound = bound
    flow = Flow.merge([value.flow, Flow.merge(flows).through(Dependency.WINDOW)])
    return SqlValue(flow, f"{value.logic} over({partitions} {logic})", value.type)


def _aliases_in(
    parts: Sequence[exp.Expr], select: exp.Expr | None, scope: SelectScope
) -> dict[str, SqlValue]:
    """The select items that a window of Hive's names, where no column can be meant."""
    if select is None:
        return {}
    items = {e.alias.lower(): e.this for e in select.expressions if type(e) is exp.Alias}
    names = {c.name.lower() for part in parts for c in part.find_all(exp.Column) if not c.table}
    names = {n for n in names & items.keys() if not any(n in s.index for s in scope.sources)}
    if names and any(source.relation.unlisted for source in scope.sources):
        # After GROUP BY, a bare name that is no key cannot be a column.
        group = select.args.get("group")
        keys = {column.name.lower() for column in group.find_all(exp.Column)} if group else names
        columns = [c for part in parts for c in part.find_all(exp.Column)]
        names -= keys | {c.name.lower() for c in columns if _is_argument(c)}
    return {
        name: value_of(items[name], scope) for name in names if not items[name].find(exp.Window)
    }


def _is_argument(column: exp.Expr) -> bool:
    """Whether it is inside a call, other than the one that the window is for."""
    call = column.find_ancestor(exp.Anonymous, exp.Window)
    return isinstance(call, exp.Anonymous) and not isinstance(call.parent, exp.Window)


@traces_value(exp.Subquery, exp.Select, exp.Union, exp.Except, exp.Intersect)
def _subquery(node: exp.Expr, scope: SelectScope) -> SqlValue:
    relation = relation_of(node, scope)
    scope.rows.include(relation.rows)
    values = values_of(relation.columns)
    flow = Flow.merge([value.flow for value in values])
    kind = values[0].type if len(values) == 1 else None
    return SqlValue(flow, spelt(f"select[{relation.rows.logic}]", values), kind)


@traces_value(exp.Exists)
def _exists_node(node: exp.Exists, scope: SelectScope) -> SqlValue:
    return exists(node.this, scope)


def exists(query: exp.Expr, scope: SelectScope) -> SqlValue:
    """What the subquery selects does not matter."""
    rows = relation_of(query, scope).rows
    scope.rows.include(rows)
    flow = CONSTANT
    if scope.in_condition:
        # Gathered once at the end: at each step of a chain of CTEs it would be done anew.
        scope.rows.tested.append((scope.in_condition, rows))
    else:
        flow = rows.influences().through(Dependency.CONDITIONAL)
    return SqlValue(flow, f"exists[{rows.logic}]", "boolean")
