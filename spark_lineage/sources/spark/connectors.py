"""Reads what the tap copied of connectors' own objects, which are called holders here."""

from __future__ import annotations

from spark_lineage.sources.spark.registry import table_format_in
from spark_lineage.sources.spark.snapshot import Json, Node
from spark_lineage.sources.spark.table_format import Added, TableFormat

_HOLDERS = ("relation", "table", "scan", "stream", "dataSource")


def holder_of(node: Node) -> tuple[Json, Json]:
    """A relation's holder, and all its options."""
    if "plan" in node.get("relation", ()):  # a scan of a relation
        return holder_of(node.plan("relation"))
    holders = [node.get(key) for key in _HOLDERS]
    options = options_of(node.fields, *holders) | node.get("extraOptions", {})
    if followed := node.get("stream", {}).get("path"):  # from Spark 4, and globs are kept
        options["path"] = followed
    return next(filter(None, holders), {}), options


def options_of(*holders: Json | None) -> dict[str, str]:
    """The options of a connector's objects, wherever each keeps them."""
    options: dict[str, str] = {}
    for holder in holders:
        for key in (
            "options",
            "parameters",
            "jdbcOptions",
            "sourceOptions",
            "writeOptions",
            "properties",
        ):
            found = (holder or {}).get(key) or {}
            options |= options_of(found) if "@" in found else found
        options |= (holder or {}).get("executorKafkaParams", {})
    return options


def jdbc_query(options: Json) -> str | None:
    """The query that is sent to the database in place of a table's name."""
    text: str = options.get("query") or options.get("dbtable", "")
    return text if "query" in options or "(" in text else None


def format_of(holder: Json) -> str | None:
    described = holder.get("fileFormat") or holder
    if known := table_format_in(described.get("class")):
        return known.name
    name: str = next(filter(None, map(described.get, ("format", "shortName", "className"))), "")
    package = described.get("class", "").split(".")[1:-1]
    common = ("apache", "spark", "sql", "google", "cloud", "datastax", "execution", "datasources")
    return name.lower() or next((part for part in package if part not in common), None)


def table_format_of(holder: Json) -> TableFormat | None:
    return table_format_in(format_of(holder))


def added_columns(node: Node) -> dict[str, Added]:
    """The columns of a relation that its table format adds, by their names."""
    holder, options = holder_of(node)
    if (known := table_format_of(holder)) is None:
        return {}
    columns = [(name.lower(), type_name) for name, type_name, *_ in node.get("columns", ())]
    found = {name: known.added(name, type_name, holder, options) for name, type_name in columns}
    return {name: added for name, added in found.items() if added is not None}
