"""Schema evolution: a write adds the columns and the fields that its table lacks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from spark_lineage.model import Dataset, Field
from spark_lineage.sources.sql.catalog import Table
from spark_lineage.sources.sql.statements.columns import within
from spark_lineage.sources.sql.statements.create import schema_of
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import Named


def merges_schema(options: Mapping[str, str]) -> bool:
    """Whether a write's options ask for it."""
    return any(options.get(key, "").lower() == "true" for key in ("mergeschema", "merge-schema"))


def widened(target: Dataset, columns: Sequence[Named], scope: SelectScope) -> Dataset:
    """The table, once it has taken these columns by name."""
    catalog = scope.context.catalog
    found = catalog.find(target) if target.schema and target.kind == "table" else None
    if not isinstance(found, Table):
        return target
    schema = _united(target.schema, schema_of([column for column in columns if column.name]))
    target = replace(target, schema=tuple(schema))
    catalog.define(replace(found, dataset=target))
    return target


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
