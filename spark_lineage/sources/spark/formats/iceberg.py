"""Apache Iceberg. Its MERGE, UPDATE and DELETE are Spark's own rewrites."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from spark_lineage.model import Dataset, split_name
from spark_lineage.sources.spark import procedures, writes
from spark_lineage.sources.spark.connectors import holder_of, options_of
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.registry import command, table_format
from spark_lineage.sources.spark.snapshot import Json, Node
from spark_lineage.sources.spark.table_format import (
    ANY_VALUE,
    BOOKKEEPING,
    Added,
    TableFormat,
    about_files,
)
from spark_lineage.sources.spark.tracer import Tracer

_CHANGE_COLUMNS = ("_change_type", "_change_ordinal", "_commit_snapshot_id")
_HISTORY = ("SnapshotsTable", "HistoryTable", "RefsTable", "MetadataLogEntriesTable")
_FILE_FORMATS = ("parquet", "orc", "avro")


class Iceberg(TableFormat):
    name = "iceberg"
    classes = re.compile(r"(^|\.)iceberg(\.|$)")
    loads_only_paths = False

    def table_name(self, parts: Sequence[str], holder: Json) -> Sequence[str]:
        if len(parts) > 1 and "/" in parts[1]:  # loaded by its path
            return [self.folder(holder) or "/".join(parts[1:])]
        # t.branch_x, t.changes and t.files all hold the table t, which knows its own name.
        own, last = holder.get("name", ""), parts[-2:]
        selects = own.endswith(f".{last[0]}") and not own.endswith(".".join(last))
        return parts[:-1] if selects else parts

    def added(self, column: str, type_name: str, holder: Json, options: Json) -> Added | None:
        if system := holder.get("system"):
            return BOOKKEEPING if system in _HISTORY else about_files(type_name)
        if column in _CHANGE_COLUMNS and holder.get("@") == "SparkChangelogTable":
            return BOOKKEEPING
        return ANY_VALUE if column == "_partition" else None

    def finished(self, effect: Effect, node: Node, tracer: Tracer) -> Effect | None:
        """Compaction writes a table's rows again. It has a table of its own from Spark 4.1."""
        written = holder_of(node.plan("table"))[0] if node.kind == "AppendData" else {}
        compacts = "rewritten-file-scan-task-set-id" in options_of(node.fields)
        return None if compacts or written.get("@") == "SparkRewriteTable" else effect


table_format(Iceberg.name)(Iceberg())
command("AddPartitionField", "DropPartitionField", "ReplacePartitionField")(
    procedures.alters_typed_name
)
command("SetWriteDistributionAndOrdering", "SetIdentifierFields", "DropIdentifierFields")(
    procedures.alters_typed_name
)
command("CreateOrReplaceBranch", "CreateOrReplaceTag", "DropBranch", "DropTag")(
    procedures.alters_typed_name
)


@command("CreateIcebergView")
def _create_view(node: Node, tracer: Tracer) -> Effect:
    (named,) = tracer.datasets.of_node(node.plan("child"))
    view, names = replace(named, category="view"), node.get("columnAliases", ())
    return writes.write(node, tracer, "CREATE_VIEW", view, "CREATE", names=names)


@command("DropIcebergView")
def _drop_view(node: Node, tracer: Tracer) -> Effect:
    return procedures.on_table("DROP", tracer.datasets.of_node(node.plan("child"))[0], "DROP")


def _source(node: Node, tracer: Tracer) -> Dataset | None:
    """A table of the session's catalog, or parquet.`/a/folder`."""
    parts = split_name(node.get("arguments", {}).get("source_table", ""))
    if len(parts) == 2 and parts[0].lower() in _FILE_FORMATS:
        return tracer.datasets.path(parts[1])
    return procedures.in_full(parts, tracer)


def _add_files(node: Node, tracer: Tracer) -> Effect:
    return procedures.loaded(
        procedures.argument(node, tracer, "table"), _source(node, tracer), tracer
    )


def _snapshot(node: Node, tracer: Tracer) -> Effect:
    table = procedures.argument(node, tracer, "table")
    return procedures.loaded(table, _source(node, tracer), tracer, "CREATE")


def _register(node: Node, tracer: Tracer) -> Effect:
    return procedures.on_table("CREATE_TABLE", procedures.argument(node, tracer, "table"), "CREATE")


command("Call")(
    procedures.by_procedure(
        {
            "AddFiles": _add_files,
            "SnapshotTable": _snapshot,
            "RegisterTable": _register,
            "Migrate Rollback SetCurrent": procedures.alters_argument,
            "Cherrypick FastForward Publish": procedures.alters_argument,
            "Rewrite Expire RemoveOrphan Compute Ancestors CreateChangelog": procedures.upkeep,
        }
    )
)
