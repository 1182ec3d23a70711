"""CALL, of Iceberg's procedures. Those without a rule here are upkeep."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from spark_lineage.model import Change, Dataset, split_name
from spark_lineage.sources.sql.catalog import Table
from spark_lineage.sources.sql.statements.definitions import define_temporary
from spark_lineage.sources.sql.statements.effects import StatementEffect, event, statement
from spark_lineage.sources.sql.statements.variables import constant_text
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.errors import unsupported
from spark_lineage.sources.sql.tracing import iceberg
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.tables import is_path

#: The first parameters of each, which name things.
_PARAMETERS = {
    "create_changelog_view": ("table", "changelog_view"),
    "add_files": ("table", "source_table"),
    "snapshot": ("source_table", "table"),
    "migrate": ("table",),
    "register_table": ("table",),
}


@statement("CALL")
def _call(cursor: Cursor, scope: SelectScope) -> Sequence[StatementEffect]:
    cursor.skip()
    context, offset, parts = scope.context, cursor.offset, cursor.dotted_name()
    procedure = parts[-1]
    if parts[-2:-1] != ("system",):
        raise unsupported(f"CALL {procedure}", offset)
    if procedure not in _PARAMETERS:
        return ()
    names = _names(cursor.group(), _PARAMETERS[procedure], scope)
    if None in names.values() or set(_PARAMETERS[procedure]) - {"changelog_view"} - names.keys():
        raise unsupported(f"CALL {procedure} with a name that is not written out", offset)
    written = split_name(names["table"] or "")
    # A name is in the procedure's own catalog, unless it says otherwise.
    own = (context.catalog.database, *written)[-2:]
    table = context.catalog.described(
        context.catalog.name(written if len(written) > 2 else (*parts[:-2], *own))
    )
    if procedure == "create_changelog_view":
        view = split_name(names.get("changelog_view") or f"`{written[-1]}_changes`")[-1]
        changes = iceberg.selected(context.read(table), "changes", context)
        changes.rows.add(cursor.source.logic(0, cursor.end))
        define_temporary((view.lower(),), changes, scope)
        return ()
    if procedure == "migrate":
        return [event("ALTER_TABLE", "ALTER", table)]
    if procedure == "register_table":
        return [event("CREATE_TABLE", "CREATE", table)]
    source = _source(names["source_table"] or "", scope)
    if procedure == "add_files":
        return [StatementEffect("LOAD", table, inputs=[source])]
    table = replace(table, schema=source.schema, format="iceberg")
    context.catalog.define(Table(table, context.origin))
    return [StatementEffect("LOAD", table, inputs=[source], changes=[Change("CREATE", table)])]


def _names(cursor: Cursor, parameters: Sequence[str], scope: SelectScope) -> dict[str, str | None]:
    names = {}
    for place, argument in enumerate(cursor.split()):
        parameter = parameters[place] if place < len(parameters) else ""
        if argument.peek() == "=>":
            parameter = argument.name()
            argument.skip()
        if parameter in parameters and argument.word != "NULL":
            cursor.source.kept.add(argument.offset)
            names[parameter] = constant_text(argument, scope)
    return names


def _source(name: str, scope: SelectScope) -> Dataset:
    parts, catalog = split_name(name), scope.context.catalog
    return (
        scope.context.path(parts[1]) if is_path(parts) else catalog.described(catalog.name(parts))
    )
