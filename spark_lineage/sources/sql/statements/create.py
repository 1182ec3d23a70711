"""CREATE TABLE and CREATE VIEW, in all their forms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from spark_lineage.model import Change, Dataset, Field, Gap, symbols
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.catalog import GLOBAL_TEMP, Table, ViewQuery
from spark_lineage.sources.sql.pushdown import jdbc_relation
from spark_lineage.sources.sql.statements import definitions
from spark_lineage.sources.sql.statements.avro import avro_columns, avro_properties, is_unread
from spark_lineage.sources.sql.statements.clauses import (
    TABLE_FORMATS,
    Clauses,
    read_clauses,
    read_columns,
)
from spark_lineage.sources.sql.statements.effects import (
    StatementEffect,
    read_name,
    read_query,
    read_table_name,
    skip_hints,
    statement,
)
from spark_lineage.sources.sql.statements.generated import read_generated
from spark_lineage.sources.sql.statements.metrics import read_metrics
from spark_lineage.sources.sql.statements.storage import pushed_query, storage_of
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.errors import unsupported
from spark_lineage.sources.sql.syntax.tokens import STRING
from spark_lineage.sources.sql.syntax.types import is_known, parse_type
from spark_lineage.sources.sql.tracing.ctes import renamed
from spark_lineage.sources.sql.tracing.readers import with_columns
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import Entry, Named, SqlRelation, SqlValue
from spark_lineage.sources.sql.vocabulary import word_set

MODIFIERS = word_set(
    """OR REPLACE GLOBAL TEMPORARY TEMP EXTERNAL TRANSACTIONAL MANAGED MATERIALIZED AGGREGATE
    REMOTE FOREIGN"""
)
#: Objects that hold no data and no logic.
OTHER_OBJECTS = word_set(
    """DATABASE SCHEMA NAMESPACE ROLE INDEX CONNECTOR DATA RESOURCE POOL TRIGGER USER GROUP
    APPLICATION CATALOG VOLUME SHARE RECIPIENT PROVIDER POLICY CONNECTION SERVER CREDENTIAL
    STORAGE SERVICE EXTERNAL LOCATION BLOOMFILTER FUNCTION"""
)
#: What Hive's storage handler adds to the columns of a topic.
_KAFKA_COLUMNS = "__key binary, __partition int, __offset bigint, __timestamp bigint"
_OF_OTHER_WAREHOUSES = word_set("DYNAMIC TRANSIENT SECURE STAGE FILE PIPE TASK STREAM WAREHOUSE")


@statement("CREATE", "REPLACE")
def _create(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    modifiers = {cursor.word}
    cursor.skip()
    skip_hints(cursor)
    while modifier := cursor.accept_any(MODIFIERS):
        modifiers.add("TEMPORARY" if modifier == "TEMP" else modifier)
    if cursor.accept("TABLE"):
        return _table(cursor, scope, modifiers)
    if cursor.accept("VIEW"):
        return _view(cursor, scope, modifiers)
    if cursor.accept_any(("FUNCTION", "MACRO")):
        definitions.define_routine(cursor, scope, temporary="TEMPORARY" in modifiers)
    elif cursor.word == "PROCEDURE":
        raise unsupported(f"CREATE {cursor.word}", cursor.offset)
    elif cursor.word in _OF_OTHER_WAREHOUSES:
        raise unsupported(f"Snowflake's CREATE {cursor.word}", cursor.offset)
    elif cursor.word not in OTHER_OBJECTS:
        raise cursor.unexpected("TABLE, VIEW, FUNCTION or DATABASE")
    return ()


def _table(cursor: Cursor, scope: SelectScope, modifiers: set[str]) -> Sequence[StatementEffect]:
    context = scope.context
    unless_exists = cursor.accept("IF", "NOT", "EXISTS")
    name = read_name(cursor, scope, is_new=True)
    if cursor.done and context.dialect.name != "spark":  # where COPY INTO may fill it
        raise cursor.unexpected("columns, LIKE or AS")
    original = _cloned(cursor, scope)
    generated = read_generated(Cursor(cursor.source, cursor.index))
    columns, model = _declared_columns(cursor, scope)
    clauses = read_clauses(cursor)
    location = storage_of(clauses, name, context) if name.kind == "table" else None
    is_sparks, is_temporary = context.dialect.name == "spark", "TEMPORARY" in modifiers
    if is_sparks and is_temporary and clauses.options and cursor.done:
        _temporary_source(name.parts[-1:], columns, clauses, scope)
        return ()
    is_external = "EXTERNAL" in modifiers or clauses.options.get("external", "").lower() == "true"
    table = replace(
        name,
        category="external" if is_external or (location and is_sparks) else "managed",
        format=clauses.format or (model.format if model else None),
        temporary=is_temporary,
        location=location,
    )
    avro = avro_properties(clauses)
    if original is None and cursor.done:
        effect = without_query(table, columns, clauses, scope)
    else:
        if "avroschema" not in clauses.options:  # Hive's SerDe goes by position, Spark by name
            columns = avro_columns(avro) or columns
        effect = as_select(table, columns, clauses, original or read_query(cursor, scope), scope)
    assert effect.target is not None
    effect.changes = [Change("CREATE", effect.target)]
    table = effect.target
    if avro and table.schema and is_unread(clauses):
        effect.gaps.append(gaps.unread_avro_schema(table, context.origin))
        table = replace(table, schema=())
    if not (unless_exists and context.catalog.own(table)):
        defined = Table(table, context.origin, generated=generated, avro=avro)
        context.catalog.define(defined, even_files=bool(columns))
    return [effect]


def as_select(
    table: Dataset,
    columns: Sequence[Field],
    clauses: Clauses,
    query: SqlRelation,
    scope: SelectScope,
) -> StatementEffect:
    entries = _partitions_last(renamed(query, [c.name for c in columns], scope).columns, clauses)
    table = replace(table, schema=_marked(schema_of(entries, columns), clauses))
    return StatementEffect(
        "CREATE_TABLE_AS_SELECT", table, entries, query.rows, gaps=naming_gaps(entries, scope)
    )


def without_query(
    table: Dataset, columns: Sequence[Field], clauses: Clauses, scope: SelectScope
) -> StatementEffect:
    context = scope.context
    columns = avro_columns(avro_properties(clauses)) or columns
    if columns and "kafka" in (clauses.handler or ""):
        declared = {column.name for column in columns}
        columns = [
            *columns,
            *[c for c in parse_type(_KAFKA_COLUMNS).fields if c.name not in declared],
        ]
    schema = _with_partitions(columns, clauses)
    table = replace(table, schema=schema)
    effect = StatementEffect(
        "CREATE_TABLE", table, inputs=[table.location] if table.location else ()
    )
    if pushed := pushed_query(clauses):
        names = [column.name for column in schema]
        source = jdbc_relation(*pushed, names, context.catalog.resolver, context.origin)
        effect.columns, effect.rows = source.columns, source.rows
    return effect


def _cloned(cursor: Cursor, scope: SelectScope) -> SqlRelation | None:
    """Delta's CLONE copies every column."""
    cursor.accept_any(("SHALLOW", "DEEP"))
    if not cursor.accept("CLONE"):
        return None
    original = read_name(cursor, scope)
    if cursor.word == "@" or (cursor.peek(), cursor.peek(2)) == ("AS", "OF"):
        cursor.take(cursor.find(("TBLPROPERTIES", "LOCATION")))
    return scope.context.read(original)


def _declared_columns(cursor: Cursor, scope: SelectScope) -> tuple[Sequence[Field], Dataset | None]:
    """The columns, and what they were copied from."""
    if cursor.at("SORT", "BY") and (like := cursor.find(("LIKE", "AS"))) < cursor.end:
        cursor.index = like if cursor.source.words[like] == "LIKE" else cursor.index  # Impala's
    if cursor.accept("LIKE"):
        cursor.accept("FILE")
        if cursor.peek() == "'":  # LIKE PARQUET '/a/file': only the file knows its columns
            cursor.skip()
            return (), scope.context.path(cursor.string(keep=True))
        model = read_table_name(cursor, scope)
        return model.schema, model
    if cursor.word != "(" or cursor.at_query():
        return (), None
    inside = cursor.group()
    return () if inside.done else read_columns(inside), None


def _with_partitions(columns: Sequence[Field], clauses: Clauses) -> tuple[Field, ...]:
    """The schema, with the partition columns.

    With no columns declared, a SerDe or the files decide them, and the schema is unknown.
    """
    if not columns:
        return ()
    declared = {column.name for column in columns}
    added = [column for column in clauses.partitions if column.type and column.name not in declared]
    schema = _marked((*columns, *added), clauses)
    if clauses.format in TABLE_FORMATS or not clauses.partitions:
        return schema
    order = {column.name: place for place, column in enumerate(clauses.partitions)}
    return tuple(sorted(schema, key=lambda column: order.get(column.name, -1)))


def _marked(schema: tuple[Field, ...], clauses: Clauses) -> tuple[Field, ...]:
    names = {column.name for column in clauses.partitions}
    return (
        tuple([c._replace(partition=True) if c.name in names else c for c in schema])
        if names
        else schema
    )


def _partitions_last(entries: Sequence[Entry], clauses: Clauses) -> Sequence[Entry]:
    if clauses.format in TABLE_FORMATS or not clauses.partitions:
        return entries
    order = {column.name: place for place, column in enumerate(clauses.partitions)}
    return sorted(entries, key=lambda e: order.get(e.name, -1) if isinstance(e, Named) else -1)


def schema_of(entries: Sequence[Entry], declared: Sequence[Field] = ()) -> tuple[Field, ...]:
    """Every column of a query's result, or none."""
    own = {column.name: column for column in declared}
    schema = []
    for entry in entries:
        if not isinstance(entry, Named) or not entry.name:
            return ()
        value, given = entry.value, own.get(entry.name)
        kind = (given and given.type) or (value.type if is_known(value.type) else None)
        fields = parse_type(kind).fields if kind and "<" in kind else ()
        schema.append(
            Field(
                entry.name,
                kind,
                comment=(given and given.comment) or value.comment,
                partition=False,
                fields=fields,
            )
        )
    return tuple(schema)


def naming_gaps(entries: Sequence[Entry], scope: SelectScope) -> list[Gap]:
    if all(entry.name for entry in entries if isinstance(entry, Named)):
        return []
    return [gaps.unnamed_column(scope.context.origin)]


def _view(cursor: Cursor, scope: SelectScope, modifiers: set[str]) -> Sequence[StatementEffect]:
    catalog = scope.context.catalog
    unless_exists = cursor.accept("IF", "NOT", "EXISTS")
    parts = cursor.dotted_name()
    columns = read_columns(cursor.group()) if cursor.word == "(" and not cursor.at_query() else []
    clauses = read_clauses(cursor)
    if "TEMPORARY" in modifiers:
        parts = (GLOBAL_TEMP, parts[-1]) if "GLOBAL" in modifiers else parts[-1:]
        if cursor.done and clauses.format:
            _temporary_source(parts, columns, clauses, scope)
        else:
            query = renamed(_body(cursor, scope), [column.name for column in columns], scope)
            definitions.define_temporary(parts, query, scope)
        return ()
    name = catalog.name(parts)
    exists = unless_exists and catalog.own(name)
    operation = "CREATE_MATERIALIZED_VIEW" if "MATERIALIZED" in modifiers else "CREATE_VIEW"
    effect = define_view(operation, name, columns, clauses, cursor, scope)
    if exists:
        catalog.define(exists)
        scope.context.view_defined = None
    return [effect]


def define_view(
    operation: str,
    name: Dataset,
    columns: Sequence[Field],
    clauses: Clauses,
    cursor: Cursor,
    scope: SelectScope,
) -> StatementEffect:
    """The cursor stands on the view's query."""
    context, catalog, source = scope.context, scope.context.catalog, cursor.source
    text = source.text[cursor.offset :] if "*" in source.words[cursor.index :] else ""
    before = catalog.find(name) if operation == "ALTER_VIEW" else None
    effect = view_of(operation, name, columns, clauses, _body(cursor, scope), scope)
    if text and context.dialect.name == "spark" and (view := catalog.own(name)) and view.view:
        # A list of names fixes the columns.
        evolves = (clauses.evolves and not columns) or (
            isinstance(before, Table) and before.evolves
        )
        query = ViewQuery(text, catalog.database, catalog.catalog)
        catalog.define(replace(view, query=query, evolves=evolves))
    return effect


def _body(cursor: Cursor, scope: SelectScope) -> SqlRelation:
    return read_metrics(cursor, scope) if cursor.word == STRING else read_query(cursor, scope)


def view_of(
    operation: str,
    name: Dataset,
    columns: Sequence[Field],
    clauses: Clauses,
    query: SqlRelation,
    scope: SelectScope,
) -> StatementEffect:
    context = scope.context
    query = SqlRelation(
        query.columns, definitions.lasting(query.rows, symbols.symbols_of(name), scope)
    )
    names = [column.name for column in columns]
    entries = renamed(query, names, scope).columns
    is_stored = operation == "CREATE_MATERIALIZED_VIEW"
    if is_stored:
        entries = _partitions_last(entries, clauses)
    view = replace(
        name,
        category="materialized_view" if is_stored else "view",
        format=clauses.format,
        location=storage_of(clauses, name, context),
        schema=_marked(schema_of(entries, columns), clauses),
    )
    context.catalog.define(
        Table(view, context.origin, None if is_stored else _kept(entries, query, view))
    )
    context.view_defined = None if is_stored else view
    change = Change("ALTER" if operation == "ALTER_VIEW" else "CREATE", view)
    return StatementEffect(
        operation, view, entries, query.rows, changes=[change], gaps=naming_gaps(entries, scope)
    )


def _kept(entries: Sequence[Entry], query: SqlRelation, view: Dataset) -> SqlRelation:
    """What a reader of the view needs of it."""
    comments = {column.name: column.comment for column in view.schema}
    columns = [
        Named(
            e.name, SqlValue(e.value.flow, e.value.logic, e.value.type, None, comments.get(e.name))
        )
        if isinstance(e, Named)
        else e
        for e in entries
    ]
    rows = query.rows.flat()
    rows.named = set()
    return SqlRelation(columns, rows)


def _temporary_source(
    parts: tuple[str, ...], columns: Sequence[Field], clauses: Clauses, scope: SelectScope
) -> None:
    """CREATE TEMPORARY VIEW v USING csv OPTIONS (path '...')."""
    what = f"the temporary view {symbols.shown(parts[-1])}"
    definitions.define_temporary(parts, source_relation(what, columns, clauses, scope), scope)


def source_relation(
    what: str, columns: Sequence[Field], clauses: Clauses, scope: SelectScope
) -> SqlRelation:
    """What a data source reads, by its options."""
    context, names = scope.context, [column.name for column in columns]
    if pushed := pushed_query(clauses):
        return jdbc_relation(*pushed, names, context.catalog.resolver, context.origin)
    if storage := storage_of(clauses, None, context):
        return with_columns(context.read(replace(storage, format=clauses.format)), columns)
    unnamed = context.unnamed([gaps.unknown_source(what, context.origin)], "source")
    return renamed(unnamed, names, scope)
