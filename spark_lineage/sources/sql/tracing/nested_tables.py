"""Impala's arrays and maps, which FROM names as if they were tables."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from spark_lineage.model import Dependency
from spark_lineage.sources.sql.catalog import Table
from spark_lineage.sources.sql.syntax.types import parse_type
from spark_lineage.sources.sql.tracing import iceberg
from spark_lineage.sources.sql.tracing.dispatch import value_of
from spark_lineage.sources.sql.tracing.expressions import dotted, field_of, repacked
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.stars import fields_of
from spark_lineage.sources.sql.tracing.values import Named, SqlRelation, SqlValue, spelt


def reads_collection(subquery: exp.Expr, scope: SelectScope) -> bool:
    """Whether it is a subquery over a collection, which sees the tables beside it."""
    if not scope.context.dialect.nested_tables or not scope.sources:
        return False
    tables = subquery.find_all(exp.Table)
    return any(_is_relative(tuple(part.name.lower() for part in t.parts), scope) for t in tables)


def _is_relative(parts: Sequence[str], scope: SelectScope) -> bool:
    """Whether the name begins with a table in scope, and not with a database of the same name."""
    for length in range(1, min(len(parts), 3)):
        for source in scope.named(tuple(parts[:length])):
            if parts[length] in source.relation.index:
                return True
            if length > 1 and iceberg.is_metadata(parts[length]):
                continue
            if source.relation.unlisted and (length > 1 or not _is_database(parts, scope)):
                return True
    return False


def _is_database(parts: Sequence[str], scope: SelectScope) -> bool:
    catalog = scope.context.catalog
    used = {catalog.database, *[table.parts[0] for table in scope.rows.tables if table.parts]}
    return parts[0] in used or catalog.find(catalog.name(tuple(parts[:2]))) is not None


def collection(parts: tuple[str, ...], scope: SelectScope) -> SqlRelation | None:
    """`FROM orders o, o.items`, and `FROM sales.orders.items`."""
    if _is_relative(parts, scope):
        inner = scope.child()
        return _elements(_followed(parts, inner), inner)
    inner = scope.sibling()
    value = _from_its_table(parts, inner)
    return None if value is None else _elements(value, inner)


def _from_its_table(
    parts: tuple[str, ...], scope: SelectScope, *, is_path: bool = False
) -> SqlValue | None:
    """The collection that a name leads to from a table's own. `is_path`: it cannot be a table."""
    context, catalog = scope.context, scope.context.catalog
    own = catalog.find(catalog.name(parts[:1]))
    is_own = isinstance(own, Table) and parts[1] in own.relation.index
    length = 1 if is_own and not catalog.find(catalog.name(parts[:2])) else 2
    length = min(length, len(parts) - is_path)
    if len(parts) == length:
        return None
    dataset = catalog.name(parts[:length])
    table, first = context.read(dataset), parts[length]
    may_be_iceberg = catalog.described(dataset).format in (None, "iceberg")
    if iceberg.is_metadata(first) and first not in table.index and may_be_iceberg:
        table, length = iceberg.selected(table, first, context), length + 1
        if len(parts) == length:
            return None
    scope.add(table)
    return _followed(parts[length:], scope)


def _followed(parts: Sequence[str], scope: SelectScope) -> SqlValue:
    """Each collection on the way is unpacked, so one inside it has its own type."""
    value, taken = scope.resolve(parts)
    for name in parts[taken:]:
        if parse_type(value.type).kind in ("array", "map"):
            inside = _elements(value, scope).index.get(name)
            value = inside or field_of(value, name, scope)
        elif value.type or name not in ("item", "value"):
            value = field_of(value, name, scope)
    return value


def _element(collection: SqlValue, scope: SelectScope) -> SqlValue:
    logic = spelt("explode", [collection])
    scope.rows.decide(Dependency.JOIN, [collection.flow.keys], logic)
    return SqlValue(repacked(collection.flow.elements), logic, parse_type(collection.type).element)


def _elements(collection: SqlValue, scope: SelectScope) -> SqlRelation:
    kind, element = parse_type(collection.type), _element(collection, scope)
    position = SqlValue(repacked(collection.flow.keys), f"{element.logic}.key", kind.key)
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


def zipped(args: Sequence[exp.Expr], names: Sequence[str], scope: SelectScope) -> SqlRelation:
    """UNNEST(t.a, t.b). Without aliases, `a.item` is found through the array's name."""
    columns, hidden = [], {}
    for place, arg in enumerate(args):
        parts, array = tuple(dotted(arg) or ()), None
        if len(parts) > 1 and not _is_relative(parts, scope) and not scope.named(parts[:1]):
            inner = scope.sibling()
            array = _from_its_table(parts, inner, is_path=True)
            scope.rows.include(inner.rows)
        element = _element(array or value_of(arg, scope), scope)
        columns.append(Named(names[place] if place < len(names) else "item", element))
        if array and not names:
            hidden[parts[-1]] = element
        hidden |= {
            f.name: field_of(element, f.name, scope) for f in parse_type(element.type).fields
        }
    relation = SqlRelation(columns, scope.rows)
    for name, value in hidden.items():
        if not any(name in source.index for source in (scope.outer or scope).sources):
            relation.index.setdefault(name, value)
    return relation
