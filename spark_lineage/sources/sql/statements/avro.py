"""The columns of a table that an Avro schema defines, as Hive derives them."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from spark_lineage.model import Field
from spark_lineage.model.secrets import without_credentials
from spark_lineage.sources.sql import limits
from spark_lineage.sources.sql.catalog import AvroProperty
from spark_lineage.sources.sql.statements.clauses import Clauses
from spark_lineage.sources.sql.syntax.errors import too_large
from spark_lineage.sources.sql.syntax.types import parse_type, struct_of

_PLAIN = {
    **{name: name for name in ("boolean", "int", "float", "double", "string")},
    "null": "void",
    "long": "bigint",
    "bytes": "binary",
    "fixed": "binary",
    "enum": "string",
}
_KEYS = ("avro.schema.literal", "avro.schema.url", "avroschema")
_LOGICAL = {"date": "date", "timestamp-millis": "timestamp", "timestamp-micros": "timestamp"}


def avro_properties(clauses: Clauses) -> tuple[AvroProperty, ...]:
    serde = clauses.options.get("kafka.serde.class") or clauses.serde or clauses.format or "avro"
    if "avro" not in serde.lower():
        return ()
    return tuple(
        AvroProperty(key, is_serdes, _columns(options[key]))
        for key in _KEYS
        for is_serdes, options in ((False, clauses.table_options), (True, clauses.serde_options))
        if key in options
    )


def avro_columns(properties: Iterable[AvroProperty]) -> tuple[Field, ...] | None:
    """They overrule those that the table declares. None without a schema, and empty if unread."""
    first: dict[str, tuple[Field, ...] | None] = {}
    for each in sorted(properties, key=lambda each: (each.key, each.is_serdes)):
        first.setdefault(each.key, each.columns)
    return next((columns for columns in first.values() if columns is not None), None)


def is_unread(clauses: Clauses) -> bool:
    """Whether only Hive knows a new table's columns. SHOW CREATE TABLE has listed them."""
    is_shown = "transient_lastddltime" in clauses.options
    return avro_columns(avro_properties(clauses)) == () and not is_shown


def _columns(text: str) -> tuple[Field, ...] | None:
    if text.strip().lower() in ("", "none"):
        return None
    try:
        schema = json.loads(text, strict=False)
        record = next(filter(_is_not_null, schema)) if isinstance(schema, list) else schema
        named: dict[str, str] = {}
        kinds = [_type(field["type"], named, 0) for field in record["fields"]]
        return tuple(
            Field(
                field["name"].lower(),
                kind,
                without_credentials(field.get("doc") or "") or None,
                fields=parse_type(kind).fields,
            )
            for field, kind in zip(record["fields"], kinds, strict=True)
        )
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration):
        return ()  # it is a URL, or no schema, or a variable stands in it


def _is_not_null(schema: Any) -> bool:
    return bool(schema != "null")


def _type(schema: Any, named: dict[str, str], depth: int) -> str:
    """`named` has the records, enums and fixed types so far, which later fields may name."""
    if depth > limits.MAX_TYPE_DEPTH:
        raise too_large("levels in one type", limits.MAX_TYPE_DEPTH)
    if isinstance(schema, str):
        return _PLAIN.get(schema) or named[schema.rpartition(".")[2]]
    if isinstance(schema, list):
        kinds = [_type(each, named, depth + 1) for each in filter(_is_not_null, schema)] or ["void"]
        return kinds[0] if len(kinds) == 1 else f"uniontype<{','.join(kinds)}>"
    kind, logical = schema["type"], schema.get("logicalType")
    if kind == "array":
        return f"array<{_type(schema['items'], named, depth + 1)}>"
    if kind == "map":
        return f"map<string,{_type(schema['values'], named, depth + 1)}>"
    if kind == "record":
        text = struct_of(
            [(f["name"].lower(), _type(f["type"], named, depth + 1)) for f in schema["fields"]]
        )
    elif logical == "decimal":
        text = f"decimal({int(schema['precision'])},{int(schema.get('scale', 0))})"
    elif logical in ("char", "varchar"):
        text = f"{logical}({int(schema['maxLength'])})"
    else:
        text = _LOGICAL.get(logical) or _type(kind, named, depth + 1)
    named[schema.get("name", "").rpartition(".")[2]] = text
    return text
