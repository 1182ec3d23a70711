"""One SELECT: its list, and the clauses that decide its rows."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence

from sqlglot import exp

from spark_lineage.model import Dependency, Flow
from spark_lineage.sources.sql import limits
from spark_lineage.sources.sql.syntax.errors import too_large
from spark_lineage.sources.sql.syntax.rewriter import internal
from spark_lineage.sources.sql.tracing import naming, stars
from spark_lineage.sources.sql.tracing.ctes import with_ctes
from spark_lineage.sources.sql.tracing.dispatch import name_of, operands, traces_query, value_of
from spark_lineage.sources.sql.tracing.functions import called
from spark_lineage.sources.sql.tracing.generators import GENERATORS, generate
from spark_lineage.sources.sql.tracing.joins import add_from, decide
from spark_lineage.sources.sql.tracing.logic import in_any_order
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.spelling import plus_signs, spark_name
from spark_lineage.sources.sql.tracing.values import (
    Entry,
    Item,
    Named,
    SqlRelation,
    SqlValue,
    by_position,
    values_of,
)

_GROUPING_FORMS = ("rollup", "cube", internal("sets"))
_KEY_LISTS = (exp.Tuple, exp.Paren, exp.Rollup, exp.Cube, exp.GroupingSets)
_ALL = internal("all")
_LATER_CLAUSES = frozenset(("order", "sort", "cluster", "distribute", "limit", "offset"))


@traces_query(exp.Select)
def _select(node: exp.Select, outer: SelectScope) -> SqlRelation:
    args = node.args
    scope = with_ctes(args.get("with_"), outer).child()
    add_from(node, scope)
    for window in args.get("windows") or ():
        scope.windows[window.this.name.lower()] = window
    for key in ("where", "connect"):
        if args.get(key):
            decide(Dependency.FILTER, args[key], scope)
    group = args.get("group")
    for call in _time_windows(group.expressions) if group else ():
        scope.merged[called(call)] = value_of(call, scope)
    columns = _select_list(node, scope)
    if group or args.get("having") or args.get("qualify"):
        _group(node, columns, scope)
    if args.get("distinct"):
        deduplicate(columns, scope)
    sort_and_limit(node, columns, scope)
    if not args["expressions"] or type(args["expressions"][0]) is not exp.Star:
        return SqlRelation(columns, scope.rows)
    inner = dict.fromkeys(source for named in scope.qualified.values() for source in named)
    return SqlRelation(columns, scope.rows, list(inner))


def _time_windows(keys: Sequence[exp.Expr]) -> Iterator[exp.Expr]:
    """Grouping by window(...) makes a column of that name."""
    for key in keys:
        if type(key) is exp.Column:
            continue
        if called(key) in ("window", "session_window"):
            yield key
        elif called(key) in _GROUPING_FORMS or type(key) in (exp.Tuple, exp.Paren):
            yield from _time_windows(list(key.iter_expressions()))


def _select_list(node: exp.Select, scope: SelectScope) -> list[Entry]:
    columns: list[Entry] = []
    aliases: dict[str, SqlValue] = {}
    if scope.context.dialect.lateral_aliases:
        scope.aliases = aliases
    aggregates = scope.aggregates
    items = zip(node.args["expressions"], _items(node, scope), strict=True)
    for place, (expression, item) in enumerate(items):
        this = expression.args.get("this")
        if type(expression) is exp.Alias and called(this) not in GENERATORS:
            name = name_of(expression.args["alias"])
            aliases[name] = value = value_of(this, scope)
            columns.append(Named(name, value, item))
        elif type(expression) is exp.Column and _is_plain(this) and not _has_sign(item, scope):
            name, value = this.args["this"].lower(), value_of(expression, scope)
            columns.append(Named(name, value, item))
            if value.column is None and expression.args.get("table"):
                _imply({name: value}, aliases)
        elif (several := _several(expression, scope)) is not None:
            columns += [
                e._replace(item=item) if type(e) is Named and not e.item else e for e in several
            ]
            if isinstance(expression, (exp.Alias, exp.Aliases)):
                aliases |= _by_name(several)
            elif type(expression) is exp.Anonymous:
                _imply(_by_name(several), aliases)
            if len(columns) > limits.MAX_COLUMNS:
                raise too_large("columns in one query", limits.MAX_COLUMNS)
        else:
            columns.append(column := _unaliased(expression, place, item, columns, scope))
            if type(expression) in (exp.Dot, exp.Column, exp.Bracket):
                _imply({column.name: column.value}, aliases)
        if scope.aggregates != aggregates and isinstance(columns[-1], Named):
            aggregates = scope.aggregates
            scope.aggregated.append(columns[-1].value)
    return columns


def _imply(named: dict[str, SqlValue], aliases: dict[str, SqlValue]) -> None:
    """Spark gives a field or a generator's column an alias, which later items may use."""
    aliases |= named | aliases


def _is_plain(name: exp.Expr) -> bool:
    """Neither a pattern, nor a function such as current_date."""
    args = name.args
    return (
        type(name) is exp.Identifier
        and not args["quoted"]
        and args["this"][:8].lower() != "current_"
    )


def _has_sign(item: Item | None, scope: SelectScope) -> bool:
    return item is not None and scope.context.source.words[item[0]] == "+"


def _items(node: exp.Select, scope: SelectScope) -> Sequence[Item | None]:
    """The rewriter noted where each item begins."""
    context, count = scope.context, len(node.expressions)
    if not node.comments or context.calling or context.foreign:
        return [None] * count
    starts = context.source.select_lists[int(node.comments[0])]
    if len(starts) != count + 1:
        return [None] * count
    words = context.source.words
    items: list[Item] = []
    for place, expression in enumerate(node.expressions):
        last = starts[place + 1] - 2
        if type(expression) is exp.Alias:
            last -= 2 if words[last - 1] == "AS" else 1
        items.append((starts[place], last))
    return items


def _several(node: exp.Expr, scope: SelectScope) -> list[Entry] | None:
    """The columns of an item that may stand for more than one."""
    while type(node) is exp.Paren:
        node = node.this
    if isinstance(node, exp.Column) or stars.is_star(node):
        return stars.several(node, scope)
    if isinstance(node, exp.Alias):
        return generate(node.this, [name_of(node.args["alias"])], scope)
    if isinstance(node, exp.Aliases):
        names = [name_of(name) for name in node.expressions]
        if called(node.this):
            return generate(node.this, names, scope)
        return [Named(name, value_of(node.this, scope)) for name in names]
    if called(node) == internal("column"):
        return list(_at_ordinal(node.expressions[0], scope.star()))
    return generate(node, (), scope) if called(node) in GENERATORS else None


def _unaliased(
    node: exp.Expr, place: int, item: Item | None, earlier: Sequence[Entry], scope: SelectScope
) -> Named:
    dialect = scope.context.dialect
    value = value_of(node, scope)
    words = scope.context.source.words[item[0] : item[1] + 1] if item else ()
    name = naming.own_name(node, dialect) or naming.cast_name(node, earlier, scope)
    # Impala's parser drops a plus sign, as sqlglot does.
    if name and (dialect.name == "impala" or not plus_signs(node, words)):
        return Named(name, value, item)
    if dialect.numbered_names:
        return Named(f"_c{place}", value, item)
    name = spark_name(node, scope, words) or ""
    return Named(name, value, item, generated=not name or node.find(exp.Literal) is not None)


def _at_ordinal(node: exp.Expr, columns: Sequence[Entry]) -> list[Named]:
    """The column that `GROUP BY 2` means, if the node is such a number."""
    if type(node) is not exp.Literal or node.is_string or not node.name.isdecimal():
        return []
    place = int(node.name[:9])
    has_unlisted = any(type(entry) is not Named for entry in columns[:place])
    if has_unlisted:
        return [Named("", SqlValue.either(values_of(e for e in columns if type(e) is not Named)))]
    return (by_position(columns[:place], place) or [])[-1:]


def _keys(
    nodes: Sequence[exp.Expr], columns: Sequence[Entry], scope: SelectScope
) -> tuple[list[Flow], str]:
    flows: list[Flow] = []
    logic = []
    for node in nodes:
        if type(node) is exp.Ordered:
            logic.append(f"{bool(node.args.get('desc'))} {node.args.get('nulls_first')}")
            node = node.args["this"]
        if type(node) is exp.Column:
            values = [value_of(node, scope)]
        elif (name := called(node)) in _GROUPING_FORMS or isinstance(node, _KEY_LISTS):
            inner, text = _keys(list(node.iter_expressions()), columns, scope)
            flows += inner
            logic.append(text if isinstance(node, exp.Paren) else f"{name}({text})")
            continue
        elif name == _ALL:
            values = values_of(columns)
        else:
            values = values_of(_at_ordinal(node, columns)) or [value_of(node, scope)]
        for value in values:
            flows.append(value.flow)
            logic.append(value.logic)
    return flows, ",".join(logic)


def _by_name(columns: Sequence[Entry]) -> dict[str, SqlValue]:
    return {entry.name: entry.value for entry in columns if type(entry) is Named}


def _whole(keys: Sequence[exp.Expr], aliases: Mapping[str, SqlValue]) -> dict[str, SqlValue]:
    """The aliases that are whole keys. Inside one of Impala's expressions, a column wins."""
    bare = [key.this if type(key) is exp.Ordered else key for key in keys]
    names = [key.name.lower() for key in bare if type(key) is exp.Column and not key.table]
    return {name: aliases[name] for name in names if name in aliases}


def _group(node: exp.Select, columns: Sequence[Entry], scope: SelectScope) -> None:
    group = node.args.get("group")
    scope.aliases = aliases = _by_name(columns)
    scope.grouping = True
    keys = list(group.iter_expressions()) if group else []
    if keys:
        scope.preferred = _whole(keys, aliases) if scope.context.dialect.groups_by_alias else {}
        is_all = called(keys[0]) == _ALL
        flows, logic = _keys(
            keys, _not_aggregated(columns, scope.aggregated) if is_all else columns, scope
        )
        scope.rows.decide(Dependency.GROUP_BY, flows, f"group({logic})")
    grouped = {key.name.lower() for key in keys if type(key) is exp.Column}
    scope.preferred = {name: value for name, value in aliases.items() if name not in grouped}
    if node.args.get("having"):
        flows, logic = operands([node.args["having"]], scope)
        scope.rows.decide(Dependency.FILTER, flows, logic)
    scope.preferred = {}
    if node.args.get("qualify"):
        flows, logic = operands([node.args["qualify"]], scope)
        scope.rows.decide(Dependency.FILTER, flows, logic)


def _not_aggregated(columns: Sequence[Entry], aggregated: Container[SqlValue]) -> list[Entry]:
    """The keys of GROUP BY ALL."""
    return [e for e in columns if not isinstance(e, Named) or e.value not in aggregated]


def deduplicate(columns: Sequence[Entry], scope: SelectScope) -> None:
    values = values_of(columns)
    logic = in_any_order([value.logic for value in values])
    scope.rows.decide(Dependency.GROUP_BY, [value.flow for value in values], f"distinct({logic})")


def sort_and_limit(node: exp.Expr, columns: Sequence[Entry], scope: SelectScope) -> None:
    args = node.args
    if not any(args.get(key) for key in _LATER_CLAUSES.intersection(args)):
        return
    scope.aliases = scope.preferred = _by_name(columns)
    scope.grouping = True
    for key in ("order", "sort", "cluster", "distribute"):
        if args.get(key):
            if scope.context.dialect.groups_by_alias:
                scope.preferred = _whole(args[key].expressions, scope.aliases)
            flows, logic = _keys(args[key].expressions, columns, scope)
            if key != "distribute":
                scope.rows.decide(Dependency.SORT, flows, f"{key}({logic})")
    for key in ("limit", "offset"):
        if args.get(key):
            scope.rows.add(operands([args[key]], scope)[1])
