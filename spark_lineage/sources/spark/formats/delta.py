"""Delta Lake."""

from __future__ import annotations

from dataclasses import replace

from spark_lineage.model import Change, Flow
from spark_lineage.sources.spark import lifecycle
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.registry import command
from spark_lineage.sources.spark.relation import Value, stored_logic
from spark_lineage.sources.spark.snapshot import Node
from spark_lineage.sources.spark.tracer import Tracer
from spark_lineage.sources.spark.writes import write

command(
    "DeltaGenerateCommand", "DeltaReorgTableCommand", "OptimizeTableCommand", "VacuumTableCommand"
)(lifecycle.ignored)
command(
    "AlterTableAddConstraint",
    "AlterTableDropConstraint",
    "AlterTableDropFeature",
    "RestoreTableCommand",
)(lifecycle.alter)
command("TruncateDeltaTableCommand")(lifecycle.truncate)


@command("CreateDeltaTableCommand")
def _create_delta(node: Node, tracer: Tracer) -> Effect:
    table = tracer.datasets.table(node["table"])
    if "query" not in node.fields:
        return lifecycle.over_storage("CREATE_TABLE", "CREATE", table, node, tracer)
    if not (cloned := node.plan("query").get("sourceTable")):
        return write(node, tracer, "CREATE_TABLE_AS_SELECT", table, "CREATE")
    held = cloned.get("sourceTable") or cloned
    if "catalogTable" in held:
        source = replace(tracer.datasets.table(held["catalogTable"]), schema=table.schema)
    else:
        (source,) = tracer.datasets.of_connector(held, {})
    tracer.read(source)
    columns = [
        (name, Value(Flow.of(source.column(name)), name, stored_logic(source, name)))
        for name, *_ in table.schema
    ]
    return Effect("CREATE_TABLE_AS_SELECT", table, columns, changes=[Change("CREATE", table)])
