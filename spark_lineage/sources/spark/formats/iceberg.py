"""Apache Iceberg."""

from __future__ import annotations

from spark_lineage.sources.spark import gaps, lifecycle
from spark_lineage.sources.spark.effect import UPKEEP, Effect
from spark_lineage.sources.spark.registry import command
from spark_lineage.sources.spark.snapshot import Node
from spark_lineage.sources.spark.tracer import Tracer

_ALTERATIONS = """
    AddPartitionField DropPartitionField ReplacePartitionField SetWriteDistributionAndOrdering
    SetIdentifierFields DropIdentifierFields CreateOrReplaceBranch CreateOrReplaceTag DropBranch
    DropTag
""".split()  # noqa: SIM905
_UPKEEP_PROCEDURES = ("Rewrite", "Expire", "RemoveOrphan", "Compute", "Ancestors")

command(*_ALTERATIONS)(lifecycle.alter)


@command("Call")
def _call(node: Node, tracer: Tracer) -> Effect:
    procedure = node.get("procedure", {}).get("@", "a procedure")
    if procedure.startswith(_UPKEEP_PROCEDURES):
        return Effect(UPKEEP, None)
    return Effect("UNKNOWN", None, gaps=[gaps.unknown_command(f"CALL of {procedure}")])
