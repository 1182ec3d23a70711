"""What a name or a call in FROM stands for."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache

from sqlglot import exp

from spark_lineage.model import CONSTANT, split_name, symbols
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.heads import table_parts
from spark_lineage.sources.sql.syntax.rewriter import internal
from spark_lineage.sources.sql.syntax.types import parse_type
from spark_lineage.sources.sql.tracing import embedded, iceberg, nested_tables, routines
from spark_lineage.sources.sql.tracing.ctes import renamed
from spark_lineage.sources.sql.tracing.dispatch import items_of, name_of, value_of
from spark_lineage.sources.sql.tracing.functions import arguments, called
from spark_lineage.sources.sql.tracing.generators import GENERATORS, generate
from spark_lineage.sources.sql.tracing.partitioned import partitioned
from spark_lineage.sources.sql.tracing.readers import read_by
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import (
    Entry,
    Named,
    SqlRelation,
    SqlValue,
    spelt,
    with_bookkeeping,
)
from spark_lineage.sources.sql.vocabulary import word_set

FILE_FORMATS = word_set(
    "parquet orc csv json text avro xml delta binaryfile hudi iceberg libsvm image"
)
Qualifiers = Sequence[tuple[str, ...]]
#: What Delta's change feed adds to each row.
_CHANGE_COLUMNS = "_change_type string, _commit_version bigint, _commit_timestamp timestamp"
_VERSION = re.compile(r"@(?:[vV]\d+|\d{17})\Z")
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
    named = without_live(parts, scope)
    own = parts[1:] if parts[0] == "session" and len(parts) == 2 else named
    if own in catalog.temporary_views:
        context.views_read.add(own)
        return catalog.temporary_views[own], _suffixes(parts)
    if len(parts) > 1:
        if is_path(written):
            is_described = parts[0] not in ("csv", "text", "binaryfile", "libsvm", "image")
            path = context.path(
                _without_version(written[1], scope) if parts[0] == "delta" else written[1]
            )
            return context.read(path, is_described=is_described), _suffixes(parts)
        if context.dialect.nested_tables and (nested := nested_tables.collection(parts, scope)):
            return nested, [parts[-1:]]
    own, selector = iceberg.split(named, context)
    dataset = catalog.name(own)
    relation = context.read(dataset)
    if relation.rows.views:
        relation = embedded.evolved(dataset, scope) or relation
    if selector:
        return iceberg.selected(relation, selector, context), [*_suffixes(parts), *_suffixes(own)]
    if args.get("alias"):
        return relation, []
    names = _full_names(parts, dataset.parts)
    is_live = named != parts or (context.dialect.in_pipeline and len(parts) == 1)
    return relation, list(dict.fromkeys([*names, ("live", *named)])) if is_live else names


def _without_version(path: str, scope: SelectScope) -> str:
    """Delta's `/lake/t@v3`, and `/lake/t@20310131000000000`."""
    if version := _VERSION.search(path):
        scope.context.source.row_options.append(version[0])
    return _VERSION.sub("", path)


def change_feed(table: SqlRelation) -> SqlRelation:
    return with_bookkeeping(table, parse_type(_CHANGE_COLUMNS).fields)


def _is_keyword(stream: exp.Table, scope: SelectScope) -> bool:
    """Whether `STREAM t` reads t. Before Spark 4.1 it was a table named stream, with an alias."""
    context, source = scope.context, scope.context.source

    def is_known(name: str) -> bool:
        is_own = name in scope.ctes or (name,) in context.catalog.temporary_views
        return is_own or context.catalog.find(context.catalog.name((name,))) is not None

    following = bisect(source.tokens, stream.this.meta.get("end", 0), key=lambda t: t.start)
    has_as = source.words[following : following + 1] == ["AS"]
    is_name = has_as or stream.this.args.get("quoted") or is_known("stream")
    if context.dialect.name != "spark" or not stream.alias or is_name:
        return False
    alias = stream.alias.lower()
    is_short_form = "stream".startswith(alias.rstrip("0123456789"))
    if context.dialect.in_pipeline or is_known(alias) or not is_short_form:
        return True
    scope.rows.gaps.append(gaps.stream_or_table(alias, context.origin))
    return False


def without_live(parts: tuple[str, ...], scope: SelectScope) -> tuple[str, ...]:
    """A pipeline may have temporary views too, which look like any others."""
    context = scope.context
    if parts[:-1] != ("live",) or context.dialect.name != "spark":
        return parts
    catalog, words = context.catalog, context.source.words
    is_temporary = words[0] == "CREATE" and not {"TEMP", "TEMPORARY"}.isdisjoint(words[:4])
    is_own = parts[1:] in catalog.temporary_views or catalog.find(catalog.name(parts[1:]))
    is_implied = is_temporary and is_own and not catalog.find(catalog.name(parts))
    return parts[1:] if context.dialect.in_pipeline or is_implied else parts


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


def table_function(call: exp.Anonymous, names: Sequence[str], scope: SelectScope) -> SqlRelation:
    name, args, context = called(call), call.expressions, scope.context
    inner = scope.child()
    if name == internal("values"):
        return renamed(SqlRelation(_values(args, inner), inner.rows), names, scope)
    if context.catalog.routines and (routine := routines.find(name, scope)):
        return renamed(routines.table(name, routine, args, scope), names, scope)
    if name == internal("partitioned"):
        return partitioned(args, scope)
    if name in _LISTINGS:
        logic = spelt(name, arguments(args, inner))
        inner.rows.add(logic)
        columns = [Named(own, SqlValue(CONSTANT, f"{logic}.{own}")) for own in _LISTINGS[name]]
        return renamed(SqlRelation(columns, inner.rows), names, scope)
    if name == "unnest" and context.dialect.nested_tables:
        return nested_tables.zipped(args, names, inner)
    if name == "table_changes" and args and args[0].is_string:
        return change_feed(context.read(context.catalog.name(split_name(args[0].name))))
    if files := read_by(name, args, context):
        return renamed(files, names, scope)
    if name not in GENERATORS and not scope.sources and not call.find(exp.Query, exp.Column):
        gap = gaps.unknown_source(f"{name}()", context.origin)
        return renamed(context.unnamed([gap], spelt(name, arguments(args, inner))), names, scope)
    return SqlRelation(generate(call, names, inner), inner.rows)


def _values(args: Sequence[exp.Expr], scope: SelectScope) -> list[Entry]:
    rows = [items_of(arg) for arg in args]
    is_wrapped = len(rows) == 1 and all(isinstance(row, (exp.Tuple, exp.Paren)) for row in rows[0])
    if is_wrapped and scope.context.dialect.nested_tables:
        rows = [items_of(row) for row in rows[0]]  # Impala's VALUES ((1, 2), (3, 4))
    width, dialect = len(rows[0]), scope.context.dialect
    uneven = next((row for row in rows if len(row) != width), None)
    columns: list[Entry] = []
    for place, first in enumerate(rows[0]):
        name = f"_c{place}" if dialect.nested_tables else f"col{place + 1}"
        if isinstance(first, exp.Alias) and dialect.numbered_names:
            name = name_of(first.args["alias"])
        if uneven is None:
            value = SqlValue.either([value_of(row[place], scope) for row in rows])
        else:
            origin = scope.context.origin
            value = SqlValue.unknown(gaps.column_count("VALUES", width, len(uneven), origin, ()))
        columns.append(Named(name, value))
    scope.rows.add(f"values {len(rows)}")
    return columns
