"""Statements of Delta Lake and Databricks that bring files, or keep a table up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from spark_lineage.model import Dataset
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.catalog import Table
from spark_lineage.sources.sql.statements.clauses import read_options
from spark_lineage.sources.sql.statements.effects import (
    StatementEffect,
    event,
    read_path,
    read_query,
    read_table_name,
    read_target,
    statement,
)
from spark_lineage.sources.sql.statements.evolution import merges_schema, widened
from spark_lineage.sources.sql.statements.insert import by_name, store
from spark_lineage.sources.sql.statements.transfer import copied
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.errors import unsupported
from spark_lineage.sources.sql.syntax.tokens import STRING
from spark_lineage.sources.sql.tracing.ctes import renamed
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import Named, SqlRelation

#: The words that follow each statement's first.
_UPKEEP = {
    "FSCK": ("REPAIR",),
    "REORG": ("TABLE",),
    "GENERATE": ("SYMLINK_FORMAT_MANIFEST",),
    "CONVERT": ("TO", "DELTA"),
    "UNDROP": (),
}


@statement(*_UPKEEP)
def _upkeep(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    cursor.expect(cursor.word, *_UPKEEP[cursor.word])
    return ()


@statement("RESTORE")
def _restore(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    """The table gets its own earlier rows back."""
    cursor.skip()
    cursor.accept("TABLE")
    table = read_target(cursor, scope)
    cursor.accept("TO")
    if not cursor.accept_any(("VERSION", "TIMESTAMP")):
        raise cursor.unexpected("VERSION or TIMESTAMP")
    return [event("ALTER_TABLE", "ALTER", table)]


@statement("PUT", "GET")
def _file(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    """A client's file goes to a volume, or comes from one."""
    is_upload = cursor.word == "PUT"
    cursor.skip()
    if not is_upload and cursor.accept("DIAGNOSTICS"):
        return ()
    source = read_path(cursor, scope, local=is_upload)
    cursor.expect("INTO" if is_upload else "TO")
    target = read_path(cursor, scope, local=not is_upload)
    cursor.accept("OVERWRITE")
    cursor.expect_end()
    return [StatementEffect("LOAD", target, inputs=[source])]


@statement("SYNC")
def _sync(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    """A table of Hive's metastore gets a second name in Unity Catalog."""
    cursor.skip()
    if cursor.find(("DRY",)) < cursor.end:
        return ()
    if not cursor.accept("TABLE"):
        raise unsupported("SYNC of tables that the text does not name", cursor.offset)
    target = read_table_name(cursor, scope)
    cursor.accept("AS", "EXTERNAL")
    cursor.expect("FROM")
    source = read_table_name(cursor, scope)
    target = replace(target, schema=source.schema, format=source.format)
    scope.context.catalog.define(Table(target, scope.context.origin))
    return [copied("LOAD", source, target, scope)]


@statement("COPY")
def _copy(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    _hide_credentials(cursor)
    if cursor.find(("FILEFORMAT",)) == cursor.end:
        raise unsupported("COPY without FILEFORMAT, as other warehouses have it,", cursor.offset)
    cursor.expect("COPY", "INTO")
    target = read_target(cursor, scope)
    _skip_access(cursor)
    names = cursor.names() if cursor.word == "(" else []
    by_position = cursor.accept("BY", "POSITION")
    cursor.expect("FROM")
    query: SqlRelation | None
    if cursor.word == "(":
        query = renamed(_selected(cursor.group(), scope), names, scope)
    else:
        path = read_path(cursor, scope, globs=True)
        query = _in_order(path, names, scope) if names else None
    _skip_access(cursor)
    cursor.expect("FILEFORMAT")
    start, evolves = cursor.index, False
    validates = cursor.find(("VALIDATE",)) < cursor.end
    while not cursor.done:
        if kind := cursor.accept_any(("FORMAT_OPTIONS", "COPY_OPTIONS")):
            options = read_options(cursor.group())  # which marks the credentials among them
            evolves |= kind == "COPY_OPTIONS" and merges_schema(options)
        else:
            cursor.skip()
    given = query or scope.context.read(path)
    if validates:  # it shows what would be loaded
        return [StatementEffect("SELECT", None, given.columns, given.rows)]
    if evolves:
        target = widened(target, given.columns, scope)
    if by_position:  # it leaves out identity columns, and the catalog does not say which they are
        gap = gaps.unsupported_syntax("COPY INTO ... BY POSITION", scope.context.origin)
        inputs = [] if query else [path]
        return [
            StatementEffect(
                "LOAD", target, rows=query.rows if query else None, inputs=inputs, gaps=[gap]
            )
        ]
    if query is None:
        return [StatementEffect("LOAD", target, inputs=[path])]
    query.rows.add(cursor.source.logic(start, cursor.end))
    effect = StatementEffect("LOAD", target, rows=query.rows)
    store(by_name(query, effect), effect, scope, fills=True)
    return [effect]


def _selected(cursor: Cursor, outer: SelectScope) -> SqlRelation:
    """`SELECT ... FROM 'path'`. The tracer takes the string for a name, so it is given as a CTE."""
    files = Cursor(cursor.source, cursor.find(("FROM",)), cursor.end)
    files.expect("FROM")
    name = "" if files.done else files.source.tokens[files.index].text.lower()
    scope = outer.child()
    scope.ctes = {name: outer.context.read(read_path(files, outer, globs=True))}
    return read_query(cursor, scope)


def _in_order(path: Dataset, names: Sequence[str], scope: SelectScope) -> SqlRelation:
    """A list of names is for CSV without a header, whose columns Spark numbers."""
    files = scope.context.read(path)
    columns = [Named(name, files.unlisted[0].value(f"_c{n}")) for n, name in enumerate(names)]
    return SqlRelation(columns, files.rows)


def _skip_access(cursor: Cursor) -> None:
    if cursor.accept("WITH"):
        cursor.group()


def _hide_credentials(cursor: Cursor) -> None:
    source = cursor.source
    for start in source.places_of(frozenset({"CREDENTIAL", "CREDENTIALS", "ENCRYPTION"})):
        opening = start + 1 + (source.words[start + 1] == "=")
        inside = range(opening, source.partner.get(opening, opening))
        source.secrets.update(source.offset(i) for i in inside if source.words[i] == STRING)
