"""SQL that is not among the statement's own tokens: a string's, or a view's kept text."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from sqlglot import exp

from spark_lineage.model import Dataset
from spark_lineage.sources.sql.catalog import Table
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.errors import UnreadableError
from spark_lineage.sources.sql.syntax.parsing import parse_expression, parse_query
from spark_lineage.sources.sql.syntax.tokens import Tokens
from spark_lineage.sources.sql.tracing.dispatch import relation_of, value_of
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import Named, SqlRelation, SqlValue

T = TypeVar("T")


def query_in(text: str, scope: SelectScope) -> SqlRelation:
    return _traced(text, parse_query, relation_of, scope)


def value_in(text: str, scope: SelectScope) -> SqlValue:
    return _traced(text, parse_expression, value_of, scope)


def _traced(
    text: str,
    parse: Callable[[Cursor], exp.Expr],
    trace: Callable[[exp.Expr, SelectScope], T],
    scope: SelectScope,
) -> T:
    context = scope.context
    context.spend()
    source = Tokens(text, context.origin, context.dialect)
    try:
        source.scan(context.catalog.constants)
        node = source.with_room(lambda: parse(Cursor(source)))
    except UnreadableError as error:
        # Its own cause would quote a part of a literal.
        raise UnreadableError("the SQL in a string cannot be read", None, error.reason) from None
    context.catalog.symbolic |= source.has_unbound
    context.calling.append("")
    try:
        return source.with_room(lambda: trace(node, scope))
    finally:
        context.calling.pop()


def evolved(view: Dataset, scope: SelectScope) -> SqlRelation | None:
    """A view WITH SCHEMA EVOLUTION, whose `*` stands for its tables' columns as they are now."""
    context, catalog = scope.context, scope.context.catalog
    found = catalog.find(view)
    if not isinstance(found, Table) or not found.evolves or found.query is None:
        return None
    if view.name in context.calling:  # no engine lets a view read itself
        return None
    session = catalog.database, catalog.catalog, catalog.temporary_views
    text, catalog.database, catalog.catalog = found.query
    catalog.temporary_views = {}
    context.calling.append(view.name)
    try:
        body = query_in(text, SelectScope(context))
    finally:
        context.calling.pop()
        catalog.database, catalog.catalog, catalog.temporary_views = session
    if body.unlisted and found.dataset.schema:
        return None
    names = [column.name for column in body.columns if isinstance(column, Named)]
    is_same = names == [column.name for column in found.dataset.schema]
    dataset = found.dataset if is_same else replace(found.dataset, schema=())
    return Table(dataset, view=SqlRelation(body.columns, body.rows.flat())).relation
