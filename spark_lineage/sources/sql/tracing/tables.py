"""What a name or a call in FROM stands for."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache

from sqlglot import exp

from spark_lineage.model import CONSTANT, Dependency, split_name, symbols
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.catalog import Table
from spark_lineage.sources.sql.heads import table_parts
from spark_lineage.sources.sql.syntax.rewriter import internal
from spark_lineage.sources.sql.syntax.types import parse_type
from spark_lineage.sources.sql.tracing import routines
from spark_lineage.sources.sql.tracing.ctes import renamed
from spark_lineage.sources.sql.tracing.dispatch import items_of, name_of, value_of
from spark_lineage.sources.sql.tracing.expressions import named_value, repacked
from spark_lineage.sources.sql.tracing.functions import arguments, called
from spark_lineage.sources.sql.tracing.generators import GENERATORS, generate
from spark_lineage.sources.sql.tracing.readers import read_by
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.stars import fields_of
from spark_lineage.sources.sql.tracing.values import Entry, Named, SqlRelation, SqlValue, spelt
from spark_lineage.sources.sql.vocabulary import word_set

FILE_FORMATS = word_set(
    "parquet orc csv json text avro xml delta binaryfile hudi iceberg libsvm image"
)
Qualifiers = Sequence[tuple[str, ...]]
#: What Delta's change feed adds to each row.
_CHANGE_COLUMNS = ("_change_type", "_commit_version", "_commit_timestamp")
_LISTINGS = {
    "range": ("id",),
    "sql_keywords": ("keyword", "reserved"),
}


def is_path(parts: Sequence[str]) -> bool:
    """Spark's parquet.`/lake/raw`."""
    if len(parts) != 2 or parts[0].lower() not in FILE_FORMATS:
        return False
    return "/" in parts[1] or "." in parts[1] or parts[1].startswith(symbols.OPENING)


def read_table(node: exp.Table, scope: SelectScope) -> tuple[SqlRelation, Qualifiers]:
    context, catalog = scope.context, scope.context.catalog
    args = node.args
    written: tuple[str, ...] = (
        tuple([part.name for part in node.parts]) if args.get("db") else (args["this"].name,)
    )
    parts = tuple(map(str.lower, written))
    if parts == ("stream",) and _is_keyword(node, scope):
        written = (node.alias,)
        parts = (node.alias.lower(),)
    if len(parts) == 1 and parts[0] in scope.ctes:
        return scope.ctes[parts[0]], [parts]
    if context.foreign:
        return context.read(context.foreign(written)), _suffixes(parts)
    own = parts[1:] if parts[0] == "session" and len(parts) == 2 else parts
    if own in catalog.temporary_views:
        context.views_read.add(own)
        return catalog.temporary_views[own], _suffixes(parts)
    if len(parts) > 1:
        if is_path(written):
            is_described = parts[0] not in ("csv", "text", "binaryfile", "libsvm", "image")
            return context.read(context.path(written[1]), is_described=is_described), _suffixes(
                parts
            )
        if context.dialect.nested_tables and (nested := _collection(parts, scope)):
            return nested, [parts[-1:]]
    dataset = context.table(without_live(parts, scope))
    if args.get("alias"):
        return context.read(dataset), []
    return context.read(dataset), _full_names(parts, dataset.parts)


def _is_keyword(stream: exp.Table, scope: SelectScope) -> bool:
    """Whether `STREAM t` reads t, and is no aliased table: in a pipeline, or if only t is known."""
    context, source = scope.context, scope.context.source

    def is_known(name: str) -> bool:
        is_own = name in scope.ctes or (name,) in context.catalog.temporary_views
        return is_own or context.catalog.find(context.table((name,))) is not None

    following = bisect(source.tokens, stream.this.meta.get("end", 0), key=lambda t: t.start)
    has_as = source.words[following : following + 1] == ["AS"]
    if context.dialect.name != "spark" or not stream.alias or has_as or is_known("stream"):
        return False
    return context.dialect.in_pipeline or is_known(stream.alias.lower())


def without_live(parts: tuple[str, ...], scope: SelectScope) -> tuple[str, ...]:
    return parts[1:] if parts[:-1] == ("live",) and scope.context.dialect.in_pipeline else parts


@lru_cache(maxsize=1024)
def _full_names(written: tuple[str, ...], resolved: tuple[str, ...]) -> Qualifiers:
    full = (
        written
        if len(written) > 2
        else (*map(symbols.marked, resolved[:-1]), table_parts(written)[-1])
    )
    return [*_suffixes(full), ("spark_catalog", *full)]


def _suffixes(parts: tuple[str, ...]) -> Qualifiers:
    return [parts[start:] for start in range(len(parts))]


def reads_collection(subquery: exp.Expr, scope: SelectScope) -> bool:
    """Whether it is Impala's subquery over a collection, which sees the tables beside it."""
    if not scope.context.dialect.nested_tables or not scope.sources:
        return False
    tables = subquery.find_all(exp.Table)
    return any(_is_relative(tuple(part.name.lower() for part in t.parts), scope) for t in tables)


def _is_relative(parts: tuple[str, ...], scope: SelectScope) -> bool:
    """Whether the name begins with a table in scope, and not with a database of the same name."""
    for length in range(1, min(len(parts), 3)):
        for source in scope.named(parts[:length]):
            if parts[length] in source.relation.index:
                return True
            if source.relation.unlisted and (length > 1 or not _is_database(parts, scope)):
                return True
    return False


def _is_database(parts: tuple[str, ...], scope: SelectScope) -> bool:
    catalog = scope.context.catalog
    used = {catalog.database, *[table.parts[0] for table in scope.rows.tables if table.parts]}
    return parts[0] in used or catalog.find(catalog.name(parts[:2])) is not None


def _collection(parts: tuple[str, ...], scope: SelectScope) -> SqlRelation | None:
    """Impala's `FROM orders o, o.items`, and `FROM sales.orders.items`."""
    catalog = scope.context.catalog
    if _is_relative(parts, scope):
        inner = scope.child()
        return _elements(named_value(parts, inner), inner)
    own = catalog.find(catalog.name(parts[:1]))
    is_own = isinstance(own, Table) and parts[1] in own.relation.index
    length = 1 if is_own and not catalog.find(catalog.name(parts[:2])) else 2
    if len(parts) == length:
        return None
    inner = scope.sibling()
    inner.add(scope.context.read(catalog.name(parts[:length])))
    return _elements(named_value(parts[length:], inner), inner)


def _elements(collection: SqlValue, scope: SelectScope) -> SqlRelation:
    kind = parse_type(collection.type)
    logic = spelt("explode", [collection])
    scope.rows.decide(Dependency.JOIN, [collection.flow.keys], logic)
    element = SqlValue(repacked(collection.flow.elements), logic, kind.element)
    position = SqlValue(repacked(collection.flow.keys), f"{logic}.key", kind.key)
    own = "value" if kind.kind == "map" else "item"
    is_struct = parse_type(kind.element).kind == "struct"
    columns = fields_of(element, scope) if is_struct or not kind.kind else [Named(own, element)]
    if kind.kind == "map":
        columns.insert(0, Named("key", position))
    relation = SqlRelation(columns, scope.rows)
    # These have names, though `*` leaves them out.
    hidden = {"pos": position, own: element} | (
        {} if kind.kind else {"key": position, "value": element}
    )
    for name, value in hidden.items():
        relation.index.setdefault(name, value)
    return relation


def table_function(call: exp.Anonymous, names: Sequence[str], scope: SelectScope) -> SqlRelation:
    name, args, context = called(call), call.expressions, scope.context
    inner = scope.child()
    if name == internal("values"):
        return renamed(SqlRelation(_values(args, inner), inner.rows), names, scope)
    if context.catalog.routines and (routine := routines.find(name, scope)):
        relation = renamed(routines.table(name, routine, args, scope), routine.columns or (), scope)
        return renamed(relation, names, scope)
    if name in _LISTINGS:
        logic = spelt(name, arguments(args, inner))
        inner.rows.add(logic)
        columns = [Named(own, SqlValue(CONSTANT, f"{logic}.{own}")) for own in _LISTINGS[name]]
        return renamed(SqlRelation(columns, inner.rows), names, scope)
    if name == "unnest" and context.dialect.nested_tables:
        return SqlRelation(_zipped(args, names, inner), inner.rows)
    if name == "table_changes" and args and args[0].is_string:
        changed = context.read(context.catalog.name(split_name(args[0].name)))
        marks = [Named(own, SqlValue(CONSTANT, own)) for own in _CHANGE_COLUMNS]
        return SqlRelation([*changed.columns, *marks], changed.rows)
    if files := read_by(name, args, context):
        return renamed(files, names, scope)
    if name not in GENERATORS and not scope.sources and not call.find(exp.Query, exp.Column):
        gap = gaps.unknown_source(f"{name}()", context.origin)
        return renamed(context.unnamed([gap], spelt(name, arguments(args, inner))), names, scope)
    return SqlRelation(generate(call, names, inner), inner.rows)


def _zipped(args: Sequence[exp.Expr], names: Sequence[str], scope: SelectScope) -> list[Entry]:
    """Impala's UNNEST(t.a, t.b). Without aliases, `a.item` is found through the array itself."""
    columns: list[Entry] = []
    for place, value in enumerate(arguments(args, scope)):
        logic = spelt("explode", [value])
        scope.rows.decide(Dependency.JOIN, [value.flow.keys], logic)
        element = SqlValue(repacked(value.flow.elements), logic, parse_type(value.type).element)
        columns.append(Named(names[place] if place < len(names) else "item", element))
    return columns


def _values(args: Sequence[exp.Expr], scope: SelectScope) -> list[Entry]:
    rows = [items_of(arg) for arg in args]
    is_wrapped = len(rows) == 1 and all(isinstance(row, (exp.Tuple, exp.Paren)) for row in rows[0])
    if is_wrapped and scope.context.dialect.nested_tables:
        rows = [items_of(row) for row in rows[0]]  # Impala's VALUES ((1, 2), (3, 4))
    width = len(rows[0])
    uneven = next((row for row in rows if len(row) != width), None)
    columns: list[Entry] = []
    for place, first in enumerate(rows[0]):
        name = name_of(first.args["alias"]) if isinstance(first, exp.Alias) else f"col{place + 1}"
        if uneven is None:
            value = SqlValue.either([value_of(row[place], scope) for row in rows])
        else:
            origin = scope.context.origin
            value = SqlValue.unknown(gaps.column_count("VALUES", width, len(uneven), origin, ()))
        columns.append(Named(name, value))
    scope.rows.add(f"values {len(rows)}")
    return columns
