"""Table functions: in a select list, in a lateral view, or in FROM."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from sqlglot import exp

from spark_lineage.model import Dependency, Flow, contents, symbols
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.syntax.rewriter import internal
from spark_lineage.sources.sql.syntax.types import UNKNOWN, parse_type
from spark_lineage.sources.sql.tracing.dispatch import registrar
from spark_lineage.sources.sql.tracing.expressions import computed, repacked
from spark_lineage.sources.sql.tracing.functions import arguments, called
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.stars import fields_of, is_star
from spark_lineage.sources.sql.tracing.values import Entry, Named, SqlValue, Unlisted, spelt

#: Takes the arguments, and the number of columns if the query names them.
GeneratorRule = Callable[
    [str, Sequence["exp.Expr"], Sequence[SqlValue], int, SelectScope], Sequence[Entry] | None
]
GENERATORS: dict[str, GeneratorRule] = {}
generator = registrar(GENERATORS)

_ROWS_FIXED_BY_THE_QUERY = ("stack", "json_tuple", "parse_url_tuple", internal("script"))
_EXPLODES = ("explode", "explode_outer", "posexplode", "posexplode_outer")
_INLINES = ("inline", "inline_outer")


def generate(call: exp.Expr, names: Sequence[str], scope: SelectScope) -> list[Entry]:
    name, args = called(call), call.expressions
    values = arguments(args, scope)
    logic = spelt(name, values)
    deciding = [] if name in _ROWS_FIXED_BY_THE_QUERY else [value.flow for value in values]
    if name in (*_EXPLODES, *_INLINES, "unnest"):
        deciding = [flow.keys for flow in deciding]
    scope.rows.decide(
        Dependency.JOIN, deciding[:1] if name == "replicate_rows" else deciding, logic
    )
    rule = GENERATORS.get(name)
    entries = rule(name, args, values, len(names), scope) if rule and values else None
    listed = [entry for entry in entries or () if isinstance(entry, Named)]
    if entries is not None and not names:
        return list(entries)
    if listed and len(listed) == len(entries or ()) >= len(names):
        # Hive lets the last columns go without an alias.
        return [*map(Named, names, [entry.value for entry in listed]), *listed[len(names) :]]
    flow = computed(values, name)
    if names:
        return [Named(own, SqlValue(flow, f"{logic}[{place}]")) for place, own in enumerate(names)]
    return [_unlisted(name, flow, logic, scope)]


def _unlisted(
    name: str, flow: Flow, logic: str, scope: SelectScope, among: frozenset[str] | None = None
) -> Unlisted:
    datasets = {source.column.dataset for source in flow.sources}
    gap = gaps.unknown_shape(f"The columns that {name}() returns", scope.context.origin, datasets)
    return Unlisted(flow, logic, gap, among=among)


def _alike(
    names: Sequence[str], name: str, values: Sequence[SqlValue], kind: str | None = None
) -> list[Entry]:
    """Columns that each come from all the arguments."""
    flow, logic = computed(values, name), spelt(name, values)
    return [
        Named(own, SqlValue(flow, f"{logic}[{place}]", kind)) for place, own in enumerate(names)
    ]


@generator(*_EXPLODES)
def _explode(
    name: str, args: Sequence[exp.Expr], values: Sequence[SqlValue], width: int, scope: SelectScope
) -> list[Entry]:
    kind, logic = parse_type(values[0].type), spelt(name, values)
    collection = repacked(Flow.merge([value.flow for value in values]), name)
    position, key, held = contents.exploded(collection, numbered=True, is_map=True)
    columns: list[Entry] = []
    if name.startswith("pos"):
        columns.append(Named("pos", SqlValue(position, f"{logic}.pos", "int")))
    if not kind.kind and not width:
        parts = dict.fromkeys(("col", "value", "val"), held) | {"key": key}
        return [*columns, _unlisted(name, Flow.struct(parts), logic, scope, frozenset(parts))]
    is_map = kind.kind == "map" or (not kind.kind and width - len(columns) == 2)
    if is_map:
        columns.append(Named("key", SqlValue(key, f"{logic}.key", kind.key)))
    element = SqlValue(held, logic, None if kind.element == UNKNOWN else kind.element)
    is_hives = bool(columns) and scope.context.dialect.numbered_names
    return [*columns, Named("value" if is_map else "val" if is_hives else "col", element)]


@generator("unnest")
def _unnest(
    name: str, args: Sequence[exp.Expr], values: Sequence[SqlValue], width: int, scope: SelectScope
) -> list[Entry]:
    """A column for each array."""
    arrays = [
        v for arg, v in zip(args, values, strict=False) if called(arg) != internal("ordinality")
    ]
    columns: list[Entry] = []
    for place, array in enumerate(arrays):
        element = SqlValue(
            repacked(array.flow.elements, name),
            spelt(name, [array]),
            parse_type(array.type).element,
        )
        columns.append(Named("col" if len(arrays) == 1 else f"col{place}", element))
    return columns + _alike(["ordinality"] * (len(values) - len(arrays)), name, values, "bigint")


@generator(*_INLINES)
def _inline(
    name: str, args: Sequence[exp.Expr], values: Sequence[SqlValue], width: int, scope: SelectScope
) -> list[Entry]:
    flow = repacked(Flow.merge([value.flow.elements for value in values]), name)
    element = SqlValue(flow, spelt(name, values), parse_type(values[0].type).element)
    return fields_of(element, scope)


@generator("stack")
def _stack(
    name: str, args: Sequence[exp.Expr], values: Sequence[SqlValue], width: int, scope: SelectScope
) -> list[Entry] | None:
    rows = args[0].name if args[0].is_number else ""
    if rows.isdecimal() and 0 < len(rows) < 9 and int(rows):
        width = -(-(len(values) - 1) // int(rows))
    elif not width:
        return None
    names, flows = [f"col{place}" for place in range(width)], [value.flow for value in values[1:]]
    if any(map(_may_be_several, args[1:])) and any(flow.gaps for flow in flows):
        return _alike(names, name, values)
    logic = spelt(name, values)
    return [
        Named(names[place], SqlValue(repacked(flow, name), f"{logic}[{place}]"))
        for place, flow in enumerate(contents.stacked(flows, width))
    ]


def _may_be_several(arg: exp.Expr) -> bool:
    return is_star(arg) or (not arg.is_string and symbols.is_mark(arg.name))


@generator("replicate_rows")
def _replicate(
    name: str, args: Sequence[exp.Expr], values: Sequence[SqlValue], width: int, scope: SelectScope
) -> list[Entry] | None:
    """Hive's copies of a row of all the arguments, the first of which says how many."""
    if any(map(_may_be_several, args)) and any(value.flow.gaps for value in values):
        return None
    logic = spelt(name, values)
    return [
        Named(f"col{place}", SqlValue(repacked(value.flow, name), f"{logic}[{place}]", value.type))
        for place, value in enumerate(values)
    ]


@generator("json_tuple", "parse_url_tuple")
def _tuple(
    name: str, args: Sequence[exp.Expr], values: Sequence[SqlValue], width: int, scope: SelectScope
) -> list[Entry]:
    keys = values[1:]
    return [
        Named(
            f"c{place}",
            SqlValue(
                computed([values[0], key], name),
                spelt(name, [values[0], key]),
                "string",
            ),
        )
        for place, key in enumerate(keys)
    ]


@generator(internal("json_table"))
def _json_table(
    name: str, args: Sequence[exp.Expr], values: Sequence[SqlValue], width: int, scope: SelectScope
) -> list[Entry]:
    """After the document and its path, the rewriter lists each column's name and type."""
    flow, logic = computed(values[:1], "json_table"), spelt("json_table", values[:2])
    return [
        Named(own.name, SqlValue(flow, f"{logic}.{own.name}", kind.name))
        for own, kind in zip(args[2::2], args[3::2], strict=True)
    ]


@generator("variant_explode", "variant_explode_outer")
def _variant(
    name: str, args: Sequence[exp.Expr], values: Sequence[SqlValue], width: int, scope: SelectScope
) -> list[Entry]:
    return _alike(("pos", "key", "value"), name, values)


@generator(internal("script"))
def _script(
    name: str, args: Sequence[exp.Expr], values: Sequence[SqlValue], width: int, scope: SelectScope
) -> list[Entry]:
    given = Flow.merge([value.flow for value in values])
    gap = gaps.script(scope.context.origin, {source.column.dataset for source in given.sources})
    flow = given.opaque(gap)
    # It may also drop or add rows.
    scope.rows.decide(Dependency.FILTER, [Flow(mixed=flow.mixed)], "")
    logic = spelt("script", values)
    return [Named("", SqlValue(flow, f"{logic}[{place}]")) for place in range(width)]
