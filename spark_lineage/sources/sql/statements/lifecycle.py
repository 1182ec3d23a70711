"""DROP, TRUNCATE and ALTER."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from spark_lineage.model import Change, Dataset, Link, symbols
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.catalog import AvroProperty, Table
from spark_lineage.sources.sql.statements import columns
from spark_lineage.sources.sql.statements.avro import avro_columns, avro_properties
from spark_lineage.sources.sql.statements.clauses import read_clauses, read_columns
from spark_lineage.sources.sql.statements.create import OTHER_OBJECTS, define_view
from spark_lineage.sources.sql.statements.definitions import define_temporary
from spark_lineage.sources.sql.statements.effects import (
    StatementEffect,
    event,
    read_path,
    read_query,
    read_table_name,
    read_target,
    statement,
)
from spark_lineage.sources.sql.statements.transfer import copied
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.tokens import STRING
from spark_lineage.sources.sql.tracing.dispatch import registrar
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.vocabulary import word_set

_DATABASES = ("DATABASE", "SCHEMA", "NAMESPACE")
#: Changes to how a table is kept or described, that leave its columns and its place alone.
_OTHER_CHANGES = word_set(
    """SET UNSET ADD DROP CLUSTERED CLUSTER SKEWED NOT SORT ARCHIVE UNARCHIVE ENABLE DISABLE
    CONVERT EXECUTE CREATE REPLACE RENAME WRITE DEFAULT WITH CHANGE ALTER OWNER SYNC INTO INHERIT"""
)
_UPKEEP = frozenset({"RECOVER", "TOUCH", "COMPACT", "CONCATENATE", "UPDATE", "REBUILD"})

#: The cursor stands after the action's first word. None means that it is not this action after all.
Action = Callable[[Cursor, Dataset, SelectScope], StatementEffect | None]
_ACTIONS: dict[str, Action] = {}
_action = registrar(_ACTIONS)


@statement("DROP")
def _drop(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    catalog = scope.context.catalog
    cursor.skip()
    while cursor.accept_any(
        ("TEMPORARY", "TEMP", "MATERIALIZED", "AGGREGATE", "INCREMENTAL", "GLOBAL", "STREAMING")
    ):
        pass
    kind = cursor.word
    if kind not in ("TABLE", "VIEW", "FUNCTION", "MACRO", "VARIABLE", "VAR", *_DATABASES):
        if kind not in OTHER_OBJECTS and kind not in ("STATS", "SCHEDULED", "PROCEDURE"):
            raise cursor.unexpected("TABLE, VIEW, FUNCTION or DATABASE")
        return ()
    cursor.skip()
    cursor.accept("IF", "EXISTS")
    parts = cursor.dotted_name()
    if kind in _DATABASES:
        return _drop_database(symbols.shown(parts[-1]), scope) if cursor.accept("CASCADE") else ()
    if kind in ("FUNCTION", "MACRO"):
        if catalog.routines.pop(parts[-1], None) is None:
            catalog.routines.pop(catalog.name(parts).name, None)
        return ()
    if kind in ("VARIABLE", "VAR"):
        catalog.variables.pop(parts[-1], None)
        return ()
    cursor.accept("PURGE")
    if not cursor.accept("FOR"):
        cursor.expect_end()
    if catalog.temporary_views.pop(parts, None) or scope.context.is_global_view(
        catalog.name(parts)
    ):
        return ()
    # Other files are not asked: a script often drops what it is about to define.
    own = catalog.own(catalog.name(parts))
    table = (
        own.dataset
        if own
        else replace(catalog.name(parts), category="view" if kind == "VIEW" else None)
    )
    catalog.drop(table)
    return [event("DROP", "DROP", table)]


def _drop_database(name: str, scope: SelectScope) -> Sequence[StatementEffect]:
    context = scope.context
    dropped = [dataset for dataset in context.catalog.tables if dataset.parts[-2:-1] == (name,)]
    for dataset in dropped:
        context.catalog.drop(dataset)
    changes = [Change("DROP", dataset) for dataset in dropped]
    gap = gaps.whole_database(name, context.origin)
    return [StatementEffect("DROP", outputs=dropped, changes=changes, gaps=[gap])]


@statement("TRUNCATE")
def _truncate(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    cursor.skip()
    cursor.accept("TABLE")
    cursor.accept("IF", "EXISTS")
    table = read_target(cursor, scope)
    is_whole = True
    while cursor.accept_any(("PARTITION", "COLUMNS")):
        is_whole = False
        _skip_values(cursor)
    cursor.accept("FORCE")
    cursor.expect_end()
    return [event("TRUNCATE", "TRUNCATE" if is_whole else "ALTER", table)]


def _skip_values(cursor: Cursor) -> None:
    inside = cursor.group()
    cursor.source.harmless.update(t.start for t in cursor.source.tokens[inside.index : inside.end])


@statement("ALTER")
def _alter(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    catalog = scope.context.catalog
    cursor.skip()
    cursor.accept_any(("MATERIALIZED", "STREAMING"))
    kind = cursor.accept_any(("TABLE", "VIEW"))
    if kind is None:
        if cursor.word not in OTHER_OBJECTS:
            raise cursor.unexpected("TABLE, VIEW or DATABASE")
        return ()
    cursor.accept("IF", "EXISTS")
    parts = Cursor(cursor.source, cursor.index).dotted_name()
    if parts in catalog.temporary_views:
        cursor.dotted_name()
        _alter_temporary(parts, cursor, scope)
        return ()
    if kind == "VIEW" and (effect := _redefine_view(Cursor(cursor.source, cursor.index), scope)):
        return [effect]
    table = read_table_name(cursor, scope)
    in_partition = cursor.accept("PARTITION")
    if in_partition and cursor.accept("COLUMN"):
        return [_altered(columns.change(cursor.group(), table, renames=False), scope)]
    if in_partition:
        _skip_values(cursor)
    word = cursor.word
    if word in _UPKEEP:
        return ()
    action = (
        _locate_partitions
        if in_partition and word == "SET"
        else None
        if in_partition
        else _ACTIONS.get(word)
    )
    if word not in _OTHER_CHANGES and action is None:
        raise cursor.unexpected("a change to the table")
    cursor.skip()
    return [(action and action(cursor, table, scope)) or event("ALTER_TABLE", "ALTER", table)]


def _alter_temporary(parts: tuple[str, ...], cursor: Cursor, scope: SelectScope) -> None:
    views = scope.context.catalog.temporary_views
    if cursor.accept("RENAME", "TO"):
        views[(*parts[:-1], cursor.dotted_name()[-1])] = views.pop(parts)
    elif cursor.accept("AS") or cursor.at_query():
        define_temporary(parts, read_query(cursor, scope), scope)


def _redefine_view(cursor: Cursor, scope: SelectScope) -> StatementEffect | None:
    name = scope.context.catalog.name(cursor.dotted_name())
    names = read_columns(cursor.group()) if cursor.word == "(" and not cursor.at_query() else []
    if cursor.word != "AS" and (
        (cursor.word == "WITH" and cursor.peek() == "SCHEMA") or not cursor.at_query()
    ):
        return None
    return define_view("ALTER_VIEW", name, names, read_clauses(cursor), cursor, scope)


def _altered(table: Dataset, scope: SelectScope) -> StatementEffect:
    """The session's own copy of a table now has this description."""
    catalog = scope.context.catalog
    catalog.columns_seen.pop(table, None)
    found = catalog.find(table) if table.kind == "table" else None
    if isinstance(found, Table):
        first = found.first_columns and ()  # any of them may have changed
        catalog.define(replace(found, dataset=table, first_columns=first))
    return event("ALTER_TABLE", "ALTER", table)


@_action("RENAME")
def _rename(cursor: Cursor, table: Dataset, scope: SelectScope) -> StatementEffect | None:
    catalog = scope.context.catalog
    if cursor.accept("COLUMN"):
        return _altered(columns.rename(cursor, table), scope)
    if not cursor.accept("TO"):
        return None
    parts = cursor.dotted_name()
    cursor.expect_end()
    if len(parts) == 1 and scope.context.dialect.name == "spark" and not symbols.is_mark(parts[0]):
        parts = (*table.parts[:-1], *parts)  # it stays in its own database
    new = catalog.rename(table, catalog.name(parts))
    return StatementEffect("RENAME", new, inputs=[table], changes=[Change("RENAME", new, table)])


@_action("ADD")
def _add(cursor: Cursor, table: Dataset, scope: SelectScope) -> StatementEffect | None:
    cursor.accept("IF", "NOT", "EXISTS")
    if cursor.accept_any(("COLUMNS", "COLUMN")):
        return _altered(columns.add(cursor, table), scope)
    return _locate_partitions(cursor, table, scope)


def _locate_partitions(
    cursor: Cursor, table: Dataset, scope: SelectScope
) -> StatementEffect | None:
    paths: dict[Dataset, None] = {}
    while not cursor.done:
        if cursor.word == "LOCATION" and cursor.peek() == "'":
            cursor.skip()
            paths[read_path(cursor, scope)] = None
        elif cursor.word == "(":
            _skip_values(cursor)
        else:
            cursor.skip()
    effect = event("ALTER_TABLE", "ALTER", table)
    effect.inputs, effect.links = list(paths), [Link(table, path) for path in paths]
    return effect


@_action("SET")
def _set(cursor: Cursor, table: Dataset, scope: SelectScope) -> StatementEffect | None:
    if cursor.word in ("TBLPROPERTIES", "SERDEPROPERTIES", "SERDE"):
        clauses = read_clauses(cursor)  # which marks the credentials among them
        clauses.format = table.format
        given = avro_properties(clauses)
        return _with_avro(table, {(each.key, each.is_serdes) for each in given}, given, scope)
    if not cursor.accept("LOCATION"):
        return None
    path = read_path(cursor, scope)
    effect = _altered(replace(table, location=path), scope)
    effect.inputs = [path]
    return effect


@_action("UNSET")
def _unset(cursor: Cursor, table: Dataset, scope: SelectScope) -> StatementEffect | None:
    kind = cursor.accept_any(("TBLPROPERTIES", "SERDEPROPERTIES"))
    cursor.accept("IF", "EXISTS")
    if kind is None or cursor.word != "(":
        return None
    items = [item for item in cursor.group().split() if not item.done]
    keys = [i.string().lower() if i.word == STRING else ".".join(i.dotted_name()) for i in items]
    return _with_avro(table, {(key, kind == "SERDEPROPERTIES") for key in keys}, (), scope)


def _with_avro(
    table: Dataset, gone: set[tuple[str, bool]], new: Sequence[AvroProperty], scope: SelectScope
) -> StatementEffect | None:
    """With no schema left, Hive goes back to columns that its metastore kept at some time."""
    catalog = scope.context.catalog
    found = catalog.find(table) if gone and table.kind == "table" else None
    if not isinstance(found, Table):
        return None
    avro = (*[each for each in found.avro if (each.key, each.is_serdes) not in gone], *new)
    if avro == found.avro:
        return None
    catalog.define(replace(found, avro=avro))
    derived = avro_columns(avro)
    if derived is None and avro_columns(found.avro) is None:
        return None
    if not derived:
        return _altered(replace(table, schema=()), scope)
    known = table if table.schema else replace(table, schema=derived)
    return _altered(columns.with_columns(known, derived), scope)


@_action("WITH")
def _bind(cursor: Cursor, table: Dataset, scope: SelectScope) -> None:
    """Whether a view follows the columns of its tables."""
    catalog = scope.context.catalog
    if cursor.accept("SCHEMA") and isinstance(view := catalog.find(table), Table):
        catalog.define(replace(view, evolves=cursor.word == "EVOLUTION"))


@_action("DROP")
def _drop_part(cursor: Cursor, table: Dataset, scope: SelectScope) -> StatementEffect | None:
    is_bare = cursor.at_name() and cursor.end == cursor.index + 1  # Impala's DROP c
    if cursor.accept_any(("COLUMNS", "COLUMN")) or is_bare:
        return _altered(columns.drop(cursor, table), scope)
    return _locate_partitions(cursor, table, scope)


@_action("REPLACE")
def _replace(cursor: Cursor, table: Dataset, scope: SelectScope) -> StatementEffect | None:
    return _altered(columns.replace_all(cursor, table), scope) if cursor.accept("COLUMNS") else None


@_action("CHANGE", "ALTER")
def _change(cursor: Cursor, table: Dataset, scope: SelectScope) -> StatementEffect | None:
    renames = cursor.source.words[cursor.index - 1] == "CHANGE"
    cursor.accept("COLUMN")
    table = columns.change(cursor, table, renames=renames)
    while not renames and (comma := cursor.find((",",))) < cursor.end:
        cursor.index = comma + 1
        table = columns.change(cursor, table, renames=False)
    return _altered(table, scope)


@_action("EXCHANGE")
def _exchange(cursor: Cursor, table: Dataset, scope: SelectScope) -> StatementEffect | None:
    """The partition moves from the table named last to the table named first."""
    cursor.expect("PARTITION")
    _skip_values(cursor)
    cursor.expect("WITH", "TABLE")
    return copied("EXCHANGE_PARTITION", read_table_name(cursor, scope), table, scope)
