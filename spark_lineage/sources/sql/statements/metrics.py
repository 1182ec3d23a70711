"""Metric views, whose source, joins, dimensions and measures are written in YAML."""

from __future__ import annotations

from typing import Any

from spark_lineage.model import Dependency, Flow, symbols
from spark_lineage.model.secrets import without_credentials
from spark_lineage.sources.sql import heads
from spark_lineage.sources.sql.syntax.cursor import QUERY_WORDS, Cursor
from spark_lineage.sources.sql.syntax.errors import UnreadableError
from spark_lineage.sources.sql.tracing.embedded import query_in, value_in
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import FromItem, Named, SqlRelation, SqlValue, spelt

Document = dict[str, Any]
_MOST_CHARACTERS = 1_000_000


def read_metrics(cursor: Cursor, outer: SelectScope) -> SqlRelation:
    """The cursor stands on the definition, as a string."""
    document = _loaded(cursor)
    # A name without a qualifier is the source's before it is a joined table's.
    joined = outer.sibling()
    scope = SelectScope(outer.context, joined)
    scope.rows = joined.rows
    source = scope.add(_source(document, outer), [("source",)])
    _join(document, source, (), scope, joined)
    named: dict[str, SqlValue] = {}
    scope.aliases = named
    scope.bound = {
        _text(each, "name").lower(): value_in("NULL", scope)
        for each in _all(document, "parameters")
    }
    columns = []
    for entry in (*_all(document, "dimensions"), *_all(document, "fields")):
        columns += _columns(entry, scope, named)
    if "filter" in document:
        condition = value_in(_text(document, "filter"), scope)
        scope.rows.decide(Dependency.FILTER, [condition.flow], condition.logic)
    for entry in _all(document, "measures"):
        columns += _columns(entry, scope, named)
    if not columns:
        raise UnreadableError("this metric view has neither dimensions nor measures")
    return SqlRelation(columns, scope.rows)


def _loaded(cursor: Cursor) -> Document:
    import yaml

    offset, text = cursor.offset, cursor.string()
    cursor.expect_end()
    if len(text) > _MOST_CHARACTERS:
        raise UnreadableError(
            f"the YAML has over {_MOST_CHARACTERS:,} characters", offset, "too_large"
        )
    try:
        document = yaml.load(text, yaml.BaseLoader)  # which leaves the key `on` a string
    except yaml.YAMLError:
        document = None
    if not isinstance(document, dict):
        raise UnreadableError("this metric view's definition is not a mapping in YAML", offset)
    return document


def _text(document: Document, key: str) -> str:
    value = document.get(key)
    if not isinstance(value, str):
        raise UnreadableError(f'a part of this metric view has no text for "{key}"')
    return value


def _all(document: Document, key: str) -> list[Document]:
    entries = document.get(key) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise UnreadableError(f'this metric view\'s "{key}" is not a list of mappings')
    return entries


def _source(document: Document, scope: SelectScope) -> SqlRelation:
    """A table's name, or a query."""
    text = _text(document, "source")
    words = heads.words(text, scope.context.dialect)
    first, second = next(words).upper(), next(words)
    is_query = first == "(" or (first in QUERY_WORDS and second not in ("", "."))
    return query_in(text if is_query else f"SELECT * FROM {text}", scope.sibling())


def _join(
    document: Document,
    parent: FromItem,
    path: tuple[str, ...],
    scope: SelectScope,
    joined: SelectScope,
) -> None:
    """A table that is joined to a joined one is named by the path to it."""
    for join in _all(document, "joins"):
        name = _text(join, "name").lower()
        table = joined.add(_source(join, joined), list({(name,), (*path, name)}))
        scope.expose(table)
        if "using" in join:
            keys = join["using"] if isinstance(join["using"], list) else [join["using"]]
            sides = [_seeing(side, scope) for side in (parent, table)]
            values = [side.resolve((str(key).lower(),))[0] for key in keys for side in sides]
        else:
            values = [value_in(_text(join, "on"), _seeing(table, scope, scope))]
        scope.rows.decide(Dependency.JOIN, [value.flow for value in values], spelt("on", values))
        _join(join, table, (*path, name), scope, joined)


def _seeing(table: FromItem, scope: SelectScope, outer: SelectScope | None = None) -> SelectScope:
    inner = SelectScope(scope.context, outer)
    inner.rows, inner.sources, inner.qualified = scope.rows, [table], scope.qualified
    return inner


def _columns(entry: Document, scope: SelectScope, named: dict[str, SqlValue]) -> list[Named]:
    """A dimension or a measure, which later ones may use."""
    name, text = _text(entry, "name").lower(), _text(entry, "expr")
    value = value_in(text, scope)
    orders = [_text(window, "order").strip("`").lower() for window in _all(entry, "window")]
    keys = [named.get(order) or scope.resolve((order,))[0] for order in orders]
    flow = Flow.merge([value.flow, *[key.flow.through(Dependency.WINDOW) for key in keys]])
    logic = f"{value.logic} {spelt('over', keys)} {entry['window']}" if keys else value.logic
    comment = _text(entry, "comment") if entry.get("comment") else ""
    column = value.column if not keys else None
    value = SqlValue(
        flow, logic, value.type, column, symbols.shown(without_credentials(comment)) or None
    )
    if column is None or column.path != (name,):  # or the name would seem to mean two things
        named[name] = value
    return [Named(name, value)]
