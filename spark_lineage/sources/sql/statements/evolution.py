"""Schema evolution: a write adds the columns and the fields that its table lacks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from spark_lineage.model import Dataset, Field
from spark_lineage.sources.sql.catalog import Table
from spark_lineage.sources.sql.statements.columns import within
from spark_lineage.sources.sql.statements.create import schema_of
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import Entry, Named


def merges_schema(options: Mapping[str, str]) -> bool:
    """Whether a write's options ask for it."""
    return any(options.get(key, "").lower() == "true" for key in ("mergeschema", "merge-schema"))


def widened(target: Dataset, columns: Sequence[Entry], scope: SelectScope) -> Dataset:
    """The table, once it has taken these columns by name.

    If some of them cannot be listed, later statements know only its first columns.
    """
    catalog = scope.context.catalog
    found = catalog.find(target) if target.kind == "table" else None
    if not isinstance(found, Table):
        return target
    named = [column for column in columns if isinstance(column, Named) and column.name]
    schema = tuple(_united(target.schema or found.first_columns or (), schema_of(named)))
    if target.schema and len(named) == len(columns):
        catalog.define(replace(found, dataset=replace(target, schema=schema)))
    elif target.schema or found.grows:
        # A struct may have gained fields too.
        first = tuple(Field(f.name, comment=f.comment) if f.fields else f for f in schema)
        catalog.define(replace(found, dataset=replace(target, schema=()), first_columns=first))
    return replace(target, schema=schema) if target.schema else target


def _united(own: Sequence[Field], given: Sequence[Field]) -> list[Field]:
    fields = list(own)
    for new in given:
        old = next((field for field in fields if field.name == new.name), None)
        if old is None:
            fields.append(new)
        elif old.fields and new.fields:
            inner = _united(old.fields, new.fields)
            fields = within(fields, [old.name], lambda _, inner=inner: inner)  # type: ignore[misc]
    return fields
