"""What `*` stands for: all columns, a table's, a struct's fields, or those that match a pattern."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sqlglot import exp

from spark_lineage.model import Flow, join_name
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.syntax.types import parse_type, struct_of
from spark_lineage.sources.sql.tracing.dispatch import name_of, traces_value, value_of
from spark_lineage.sources.sql.tracing.expressions import computed, dotted, field_of, named_value
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import (
    Entry,
    Named,
    SqlValue,
    Unlisted,
    spelt,
    values_of,
    without,
)

_PATTERN_SIGNS = re.compile(r"[*+?|\[]|\.\.|^\(\w+\)$")
_ALL_BUT = re.compile(r"\((.*)\)\?\+\.\+")
_REPEATED_GROUP = re.compile(r"\)[*+{]")
_MOST_REPEATS = 6


def is_star(node: exp.Expr) -> bool:
    kind = type(node)
    if kind is exp.Column:
        return type(node.args["this"]) is exp.Star
    return kind is exp.Star or (kind is exp.Dot and type(node.args["expression"]) is exp.Star)


def several(node: exp.Expr, scope: SelectScope) -> list[Entry] | None:
    """The columns of a `*` or of a pattern. None for anything else."""
    if type(node) is exp.Column and type(this := node.args["this"]) is exp.Identifier:
        return _matching(node, scope) if this.args.get("quoted") else None
    return expand(node, scope) if is_star(node) else None


@traces_value(exp.Star)
def _all_values(node: exp.Expr, scope: SelectScope) -> SqlValue:
    values = values_of(expand(node, scope))
    return SqlValue(computed(values), spelt("*", values))


def expand(node: exp.Expr, scope: SelectScope) -> list[Entry]:
    if isinstance(node, exp.Star):
        star, entries = node, scope.star()
    else:
        star = node.expression if isinstance(node, exp.Dot) else node.this
        entries = _qualified(node, scope)
    if not scope.context.dialect.star_lists_complex:
        entries = [
            e for e in entries if not isinstance(e, Named) or "<" not in (e.value.type or "")
        ]
    for excepted in star.args.get("except_") or ():
        entries = _except(entries, dotted(excepted) or [excepted.name], scope, excepted)
    for replacement in star.args.get("replace") or ():
        entries = replaced(
            entries, name_of(replacement.args["alias"]), value_of(replacement, scope)
        )
    return entries


def _qualified(node: exp.Expr, scope: SelectScope) -> list[Entry]:
    parts = dotted(node)
    if parts is None:
        return fields_of(value_of(node.this, scope), scope)
    if sources := scope.named(tuple(parts[:-1])):
        return [entry for source in sources for entry in source.entries()]
    return fields_of(named_value(parts[:-1], scope, node.find(exp.Identifier)), scope)


def fields_of(value: SqlValue, scope: SelectScope) -> list[Entry]:
    names = [field.name for field in parse_type(value.type).fields]
    if not names and value.flow.fields and not value.flow.shaped:
        names = value.flow.field_names
    if names:
        fields = [field_of(value, name, scope) for name in names]
        if len(set(names)) < len(names):
            kinds = [field.type for field in parse_type(value.type).fields]
            parts = zip(value.flow.in_order(names), fields, kinds, strict=True)
            fields = [SqlValue(flow, field.logic, kind) for flow, field, kind in parts]
        return list(map(Named, names, fields))
    what = f"The fields of {value.column}" if value.column else "The fields of a struct"
    datasets = {source.column.dataset for source in value.flow.sources}
    gap = min(value.flow.gaps, key=str, default=None) or gaps.unknown_shape(
        what, scope.context.origin, datasets
    )
    return [Unlisted(value.flow, value.logic, gap)]


def _except(
    entries: list[Entry], parts: Sequence[str], scope: SelectScope, node: exp.Expr
) -> list[Entry]:
    listed = {entry.name: entry.value for entry in entries if isinstance(entry, Named)}
    name, path = parts[0], parts[1:]
    value = listed.get(name)
    if value is None and (path or len(listed) == len(entries)):
        # It begins with a table's name, or else there is no such column.
        value, taken = scope.resolve(parts, node.find(exp.Identifier))
        name, path = parts[taken - 1], parts[taken:]
        others = [
            e
            for e in entries
            if not isinstance(e, Named) or (e.name, e.value.logic) != (name, value.logic)
        ]
        if not path and len(others) < len(entries):
            return others
    if value is None or not path:
        scope.rows.named.update([value] if value else ())
        return without(entries, [name])
    return replaced(entries, name, without_field(value, path, scope))


def without_field(value: SqlValue, path: Sequence[str], scope: SelectScope) -> SqlValue:
    entries = fields_of(value, scope)
    fields = {entry.name: entry.value for entry in entries if isinstance(entry, Named)}
    logic = f"{value.logic} except {join_name(path)}"
    if len(fields) < len(entries):
        return SqlValue(computed([value]), logic)
    if len(path) == 1:
        fields.pop(path[0], None)
    elif path[0] in fields:
        fields[path[0]] = without_field(fields[path[0]], path[1:], scope)
    flow = Flow.struct({name: field.flow for name, field in fields.items()})
    return SqlValue(flow, logic, struct_of((name, field.type) for name, field in fields.items()))


def replaced(entries: list[Entry], name: str, value: SqlValue) -> list[Entry]:
    if any(isinstance(entry, Named) and entry.name == name for entry in entries):
        return [
            Named(name, value) if isinstance(e, Named) and e.name == name else e for e in entries
        ]
    # Its place among the unlisted columns is unknown, so they stay on both sides of it.
    rest = without(entries, [name])
    place = next((n for n, entry in enumerate(rest) if isinstance(entry, Unlisted)), None)
    if place is None:
        return [*rest, Named(name, value)]
    return [*rest[: place + 1], Named(name, value), *rest[place:]]


def _matching(node: exp.Column, scope: SelectScope) -> list[Entry] | None:
    """Hive's and Spark's `(ds|hr)?+.+`: a quoted name that no column has, read as a pattern."""
    pattern = node.name.lower()
    if not _PATTERN_SIGNS.search(pattern):
        return None
    sources = scope.named((node.table.lower(),)) if node.table else None
    entries = scope.star() if sources is None else [e for s in sources for e in s.entries()]
    if any(isinstance(entry, Named) and entry.name == pattern for entry in entries):
        return None
    all_but = _ALL_BUT.fullmatch(node.name)
    text = all_but[1] if all_but else node.name
    # Repeats within repeats could take for ever to match.
    if _REPEATED_GROUP.search(text) or text.count("*") + text.count("+") > _MOST_REPEATS:
        return None
    try:
        matches = re.compile(text, re.IGNORECASE).fullmatch
    except (re.error, FutureWarning):
        return None
    kept = [e for e in entries if isinstance(e, Unlisted) or bool(matches(e.name)) != bool(all_but)]
    if not all_but and not any(sign in text for sign in (".*", ".+", "..")):
        kept = [entry for entry in kept if isinstance(entry, Named)]
    return kept or None
