"""Apache Paimon."""

from __future__ import annotations

import re
from collections.abc import Sequence

from spark_lineage.sources.spark import lifecycle, procedures, row_level, writes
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

#: The system tables that show the table's own rows.
_ROWS = ("AuditLogTable", "BinlogTable", "ReadOptimizedTable", "RowTrackingTable")
_ROW_FACTS = ("rowkind", "_row_id", "_sequence_number")
_HISTORY = ("Snapshots", "Schemas", "Options", "Tags", "Branches", "Consumers")
_UPKEEP = "Compact Expire Remove Repair Rewrite Rescale Materialize Mark List Reset Clear Trigger"


class Paimon(TableFormat):
    name = "paimon"
    classes = re.compile(r"(^|\.)paimon(\.|$)")

    def table_name(self, parts: Sequence[str], holder: Json) -> Sequence[str]:
        return [*parts[:-1], parts[-1].partition("$")[0]]  # t$branch_x, t$audit_log

    def added(self, column: str, type_name: str, holder: Json, options: Json) -> Added | None:
        system = holder.get("system")
        if system in _ROWS:
            return BOOKKEEPING if column in _ROW_FACTS and system != "ReadOptimizedTable" else None
        if system:
            return BOOKKEEPING if system.startswith(_HISTORY) else about_files(type_name)
        return ANY_VALUE if column == "__paimon_partition" else None


table_format(Paimon.name)(Paimon())
command("PaimonDynamicPartitionOverwriteCommand")(writes.into_relation)
command("MergeIntoPaimonTable", "MergeIntoPaimonDataEvolutionTable")(row_level.merge)
command("UpdatePaimonTableCommand", "UpdatePaimonDataEvolutionTableCommand")(row_level.update)
command("DeleteFromPaimonTableCommand")(row_level.delete)
command("PaimonDropPartitions")(lifecycle.alter)
command("CreateOrReplaceTagCommand", "RenameTagCommand", "DeleteTagCommand")(
    procedures.alters_typed_name
)
command("CopyIntoLocationCommand")(procedures.only_its_writes)


@command("CopyIntoTableCommand")
def _copy_into(node: Node, tracer: Tracer) -> Effect:
    source = tracer.datasets.path(node["sourcePath"], globs=True)
    return procedures.loaded(procedures.typed_name(node, tracer), source, tracer)


@command("PaimonCreateTableLikeCommand")
def _create_like(node: Node, tracer: Tracer) -> Effect:
    table = tracer.datasets.named([node["targetCatalog"], *node["targetIdent"]])
    return lifecycle.over_storage("CREATE_TABLE", "CREATE", table, node, tracer)


@command("PaimonTruncateTableCommand")
def _truncate(node: Node, tracer: Tracer) -> Effect:
    """It holds the table, but not the name that the catalog has for it."""
    (folder,) = tracer.datasets.of_connector(node["v2Table"], {})
    return procedures.on_table("TRUNCATE", folder, "ALTER" if node.get("partition") else "TRUNCATE")


command("PaimonCallCommand")(
    procedures.by_procedure(
        {
            "Rollback FastForward MergeBranch Purge ExpirePartitions CreateTag CreateBranch"
            " DeleteTag DeleteBranch RenameTag RenameBranch ReplaceTag": procedures.alters_argument,
            _UPKEEP: procedures.upkeep,
        }
    )
)
