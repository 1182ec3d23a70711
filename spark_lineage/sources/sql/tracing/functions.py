"""Calls. One that has no rule here is a transformation, or an aggregate, of all its arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from sqlglot import exp

from spark_lineage.model import CONSTANT, Dependency, Flow, contents
from spark_lineage.model.functions import Function
from spark_lineage.sources.sql.syntax.rewriter import INTERNAL, internal
from spark_lineage.sources.sql.syntax.types import UNKNOWN, parse_type, struct_of
from spark_lineage.sources.sql.tracing import result_types as kinds
from spark_lineage.sources.sql.tracing import routines, stars
from spark_lineage.sources.sql.tracing.dispatch import name_of, registrar, traces_value, value_of
from spark_lineage.sources.sql.tracing.expressions import (
    cast,
    chosen,
    computed,
    dotted,
    exists,
    looked_up,
    packed,
    repacked,
)
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import (
    NULL,
    Entry,
    Named,
    SqlValue,
    common_type,
    spelt,
    values_of,
)

Args = Sequence["exp.Expr"]
FunctionRule = Callable[[str, Args, SelectScope], SqlValue]
_RULES: dict[str, FunctionRule] = {}
function = registrar(_RULES)

_LAMBDA = internal("lambda")
_DISTINCT = SqlValue(CONSTANT, "distinct")
_BUILT_IN = ("builtin.", "system.builtin.", "_impala_builtins.")


def called(node: exp.Expr) -> str:
    """The name of the function that a node calls, or "" if it calls none."""
    if type(node) is not exp.Anonymous:
        return ""
    name = node.name.rstrip().lower()
    return name.rpartition(".")[2] if name.startswith(_BUILT_IN) else name


@traces_value(exp.Anonymous)
def _call(node: exp.Anonymous, scope: SelectScope) -> SqlValue:
    name, args = called(node), node.args.get("expressions") or ()
    if scope.context.catalog.routines and (value := routines.scalar(name, args, scope)):
        return value
    is_windowed = isinstance(node.parent, exp.Window) and node.arg_key == "this"
    known = Function.named(name)
    if known.aggregates or (is_windowed and name not in _RULES and not known.picks):
        return _aggregate(name, args, scope)
    return _RULES.get(name, _scalar)(name, args, scope)


@traces_value(exp.Func)
def _call_known_to_sqlglot(node: exp.Func, scope: SelectScope) -> SqlValue:
    """Queries for other databases are not rewritten, so sqlglot gives their calls its own types."""
    args = [arg for arg in node.iter_expressions() if not isinstance(arg, exp.DataType)]
    name = node.sql_name().lower()
    if isinstance(node, exp.AggFunc) and name not in ("lag", "lead", "nth_value"):
        return _aggregate(name, args, scope)
    return (_if if isinstance(node, exp.If) else _scalar)(name, args, scope)


def arguments(args: Args, scope: SelectScope) -> list[SqlValue]:
    values: list[SqlValue] = []
    for arg in args:
        if type(arg) is exp.Distinct:
            values += [_DISTINCT, *arguments(arg.expressions, scope)]
        elif (several := stars.several(arg, scope)) is not None:
            values += values_of(several)
        else:
            values.append(value_of(arg, scope))
    return values


def _scalar(name: str, args: Args, scope: SelectScope) -> SqlValue:
    if args and called(args[-1]) == _LAMBDA:
        return _higher_order(name, args, scope)
    values = arguments(args, scope)
    label = None if name.startswith(INTERNAL) else name
    return SqlValue(_flow(name, values, label), spelt(name, values), _result_type(name, values))


def _flow(name: str, values: Sequence[SqlValue], label: str | None) -> Flow:
    return Function.named(name).flow([value.flow for value in values], label=label)


def _aggregate(name: str, args: Args, scope: SelectScope) -> SqlValue:
    scope.aggregates += 1
    if name == "count" and (not args or type(args[0]) is exp.Star):
        return SqlValue(CONSTANT, "count(1)", "bigint")
    # In ORDER BY sum(x), x is the column even where a select item is named x.
    preferred, scope.preferred = scope.preferred, {}
    values = arguments(args, scope)
    scope.preferred = preferred
    logic = spelt(name, values)
    if values and values[0] is _DISTINCT:
        del values[0]
    flows = [value.flow for value in values]
    flow = Function.named(name).flow(flows, Dependency.AGGREGATION, label=name)
    return SqlValue(flow, logic, _result_type(name, values))


def _result_type(name: str, values: Sequence[SqlValue]) -> str | None:
    if name in kinds.RESULT_TYPES:
        return kinds.RESULT_TYPES[name]
    if name in kinds.CASTS:
        return name
    if not values:
        return "array<?>" if name == "array" else None
    first = values[0].type
    if name in kinds.COMMON_TYPE and not (first and "<" in first):
        return common_type(values)
    if name in kinds.SAME_TYPE or (name == "concat" and first and first.startswith("array")):
        return first
    if name in kinds.ARRAY_TYPE:
        element = common_type(values) if name == "array" else first
        return f"array<{element or (first if first and '<' in first else UNKNOWN)}>"
    if name in kinds.ELEMENT_TYPE:
        return parse_type(first).element
    if name in ("map_keys", "map_values", "map_entries"):
        key, element = parse_type(first).key or UNKNOWN, parse_type(first).element or UNKNOWN
        entry = struct_of([("key", key), ("value", element)])
        return f"array<{key if name == 'map_keys' else element if name == 'map_values' else entry}>"
    return "map<?,?>" if name in ("map_from_arrays", "map_from_entries") else None


@function(internal("cast"), internal("try_cast"), internal("literal"))
def _cast(name: str, args: Args, scope: SelectScope) -> SqlValue:
    values = arguments(args, scope)
    return cast(values[1], args[0].name, spelt(name.lstrip(INTERNAL), values))


@function(internal("named"))
def _named_argument(name: str, args: Args, scope: SelectScope) -> SqlValue:
    value = value_of(args[-1], scope)
    return SqlValue(value.flow, f"{args[0].name}=>{value.logic}", value.type)


@function("grouping", "grouping_id")
def _grouping_mark(name: str, args: Args, scope: SelectScope) -> SqlValue:
    """A function that takes the columns of a grouping, but depends on none of their values."""
    values = arguments(args, scope)
    if scope.context.dialect.grouping_has_sources:
        return SqlValue(computed(values, name), spelt(name, values))
    return SqlValue(CONSTANT, spelt(name, values))


@function("measure", "agg")
def _measure(name: str, args: Args, scope: SelectScope) -> SqlValue:
    """A metric view's measure. Inside one, it names an earlier measure and never a column."""
    earlier = scope.aliases.get(args[0].name.lower()) if args and scope.context.calling else None
    return earlier or _aggregate(name, args, scope)


@function("if", "iff", "nvl2")
def _if(name: str, args: Args, scope: SelectScope) -> SqlValue:
    values = arguments(args, scope)
    flow = _flow("if", values, None if name == "if" else name)
    return SqlValue(flow, spelt(name, values), common_type(values[1:]))


@function("decode")
def _decode(name: str, args: Args, scope: SelectScope) -> SqlValue:
    """`decode`, which with more than two arguments is a CASE."""
    if len(args) < 3:
        return _scalar(name, args, scope)
    values = arguments(args, scope)
    results = [*values[2::2], *(values[-1:] if len(values) % 2 == 0 else ())]
    tests = [values[0], *values[1:-1:2]]
    return SqlValue(chosen(results, [test.flow for test in tests]), spelt(name, values))


@function("window", "session_window")
def _time_window(name: str, args: Args, scope: SelectScope) -> SqlValue:
    """A row without a time is in no window."""
    values = arguments(args, scope)
    scope.rows.tests.setdefault(Dependency.FILTER, []).extend(value.flow for value in values[:1])
    return SqlValue(computed(values, name), spelt(name, values), _result_type(name, values))


@function("exists")
def _exists(name: str, args: Args, scope: SelectScope) -> SqlValue:
    if len(args) == 1 and isinstance(args[0], exp.Query):
        return exists(args[0], scope)
    return _scalar(name, args, scope)


@function("map")
def _map(name: str, args: Args, scope: SelectScope) -> SqlValue:
    values = arguments(args, scope)
    flow = _flow(name, values, name)
    key, element = common_type(values[::2]), common_type(values[1::2])
    key = None if key and "<" in key else key
    return SqlValue(flow, spelt(name, values), f"map<{key or UNKNOWN},{element or UNKNOWN}>")


@function("from_json", "from_csv", "from_xml")
def _parsed(name: str, args: Args, scope: SelectScope) -> SqlValue:
    value = _scalar(name, args, scope)
    if len(args) < 2 or not args[1].is_string:
        return value
    kind = parse_type(args[1].name)
    return SqlValue(value.flow, value.logic, kind.text if kind.kind else None)


@function("named_struct")
def _named_struct(name: str, args: Args, scope: SelectScope) -> SqlValue:
    if len(args) % 2 or not all(key.is_string for key in args[::2]):
        return _scalar(name, args, scope)
    pairs = zip(args[::2], args[1::2], strict=True)
    value = struct_value([Named(key.name.lower(), value_of(arg, scope)) for key, arg in pairs])
    return SqlValue(
        value.flow, f"{value.logic}{[key.name.lower() for key in args[::2]]}", value.type
    )


@function("struct")
def _struct(name: str, args: Args, scope: SelectScope) -> SqlValue:
    entries: list[Entry] = []
    for arg in args:
        if (several := stars.several(arg, scope)) is not None:
            entries += several
            continue
        entries.append(Named(_field_name(arg), value_of(arg, scope)))
    numbered = scope.context.dialect.numbered_names
    return struct_value(
        [
            entry._replace(name=f"col{place}")
            if isinstance(entry, Named) and (numbered or not entry.name)
            else entry
            for place, entry in enumerate(entries, 1)
        ]
    )


def _field_name(arg: exp.Expr) -> str:
    return name_of(arg.args["alias"]) if isinstance(arg, exp.Alias) else (dotted(arg) or [""])[-1]


@traces_value(exp.Tuple)
def _row(node: exp.Tuple, scope: SelectScope) -> SqlValue:
    return _struct("struct", node.expressions, scope) if node.expressions else NULL


def struct_value(entries: Sequence[Entry]) -> SqlValue:
    listed = [entry for entry in entries if isinstance(entry, Named)]
    values = values_of(entries)
    if len(listed) < len(entries):
        return SqlValue(computed(values), spelt("struct", values))
    flow = Flow.row([entry.name for entry in listed], [value.flow for value in values])
    kind = struct_of((entry.name, entry.value.type) for entry in listed)
    return SqlValue(packed(flow.fields or {}), spelt("struct", values), kind)


@function("arrays_zip")
def _zipped(name: str, args: Args, scope: SelectScope) -> SqlValue:
    values = arguments(args, scope)
    if len(values) != len(args):
        return SqlValue(computed(values, name), spelt(name, values))
    names = [_field_name(arg) or str(place) for place, arg in enumerate(args)]
    kind = struct_of(zip(names, [parse_type(value.type).element for value in values], strict=True))
    flow = contents.zipped(names, [value.flow for value in values])
    packed(flow.fields or {})  # for its bound on nesting
    return SqlValue(repacked(flow, name), spelt(name, values), f"array<{kind}>")


@function("map_from_entries")
def _from_entries(name: str, args: Args, scope: SelectScope) -> SqlValue:
    values = arguments(args, scope)
    entries = Flow.merge([value.flow for value in values])
    names = [field.name for field in parse_type(common_type(values)).fields]
    if not names and not entries.shaped:
        names = entries.field_names
    flow = repacked(contents.map_from_entries(names, entries), name)
    return SqlValue(flow, spelt(name, values), _result_type(name, values))


def _higher_order(name: str, args: Args, scope: SelectScope) -> SqlValue:
    data = arguments([arg for arg in args if called(arg) != _LAMBDA], scope)
    bodies = [_lambda(name, arg, data, scope) for arg in args if called(arg) == _LAMBDA]
    logic = spelt(name, [*data, *bodies])
    if Function.named(name).tests:
        return SqlValue(_flow(name, [*data, *bodies], name), logic, _result_type(name, data))
    if name == "transform_keys" and data:
        flow = contents.with_new_keys(computed([*data, *bodies]), data[0].flow)
        return SqlValue(repacked(flow, name), logic)
    if name not in ("transform", "transform_values", "zip_with"):
        return SqlValue(computed([*data, *bodies], name), logic)
    element = bodies[0].type or UNKNOWN
    kind = f"map<?,{element}>" if name == "transform_values" else f"array<{element}>"
    flow = contents.transformed(looked_up(bodies), [v.flow for v in data if not v.flow.gaps])
    flow = Flow.merge([flow, computed([v for v in data if v.flow.gaps])])
    if name == "transform_values" and data:
        flow = contents.with_new_values(flow, data[0].flow)
    return SqlValue(repacked(flow, name), logic, kind)


def _lambda(name: str, node: exp.Expr, data: Sequence[SqlValue], scope: SelectScope) -> SqlValue:
    *parameters, body = node.expressions
    feeds: list[Sequence[SqlValue]] = [[value] for value in data] if "zip_with" in name else []
    feeds[:0] = [data] if name == "map_zip_with" else []
    outer = scope.bound
    bound = dict(outer)
    for place, parameter in enumerate(parameters):
        feed = feeds[place] if place < len(feeds) else data
        kind = parse_type(feed[0].type if len(feed) == 1 else None)
        is_element = name == "zip_with" or place == (kind.kind == "map") or name == "array_sort"
        bound[parameter.name] = SqlValue(
            looked_up(feed), f"${len(outer) + place}", kind.element if is_element else None
        )
    scope.bound = bound
    value = value_of(body, scope)
    scope.bound = outer
    return value
