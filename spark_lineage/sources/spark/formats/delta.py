"""Delta Lake."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from spark_lineage.model import CONSTANT, Change, Dataset, Flow, Operation, digest
from spark_lineage.sources.spark import lifecycle, procedures, row_level, writes
from spark_lineage.sources.spark.connectors import options_of
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.registry import Operator, command, operator, table_format
from spark_lineage.sources.spark.relation import Relation, Value, stored_logic
from spark_lineage.sources.spark.snapshot import Json, Node
from spark_lineage.sources.spark.table_format import BOOKKEEPING, Added, TableFormat
from spark_lineage.sources.spark.tracer import Tracer

_CHANGE_COLUMNS = ("_change_type", "_commit_version", "_commit_timestamp")
_REPLACES_SOME = {"replacewhere", "replaceon", "replaceusing"}


class Delta(TableFormat):
    name = "delta"
    classes = re.compile(r"(^|\.)delta(\.|$)")
    own_folder = "_delta_log"

    def folder(self, holder: Json) -> str | None:
        found: str | None = holder.get("deltaLog", {}).get("dataPath")
        return found

    def added(self, column: str, type_name: str, holder: Json, options: Json) -> Added | None:
        asked = [options.get(key, "").lower() for key in ("readchangefeed", "readchangedata")]
        is_feed = holder.get("@") == "DeltaCDFRelation" or "true" in asked
        return BOOKKEEPING if is_feed and column in _CHANGE_COLUMNS else None

    def states(self, table: Dataset, node: Node, tracer: Tracer) -> list[Json]:
        holders = [
            node.get("deltaTable", {}),
            node.get("sink", {}),
            *super().states(table, node, tracer),
        ]
        logs = [holder.get("deltaLog", holder) for holder in holders]
        path = tracer.datasets.path
        return [*logs, *[log for log in node.get("openLogs", ()) if path(log["dataPath"]) == table]]

    def finished(self, effect: Effect, node: Node, tracer: Tracer) -> Effect:
        if effect.target is None or not Operation.of(effect.operation).stores_query:
            return effect
        overwrites = any(change.kind == "OVERWRITE" for change in effect.changes)
        if overwrites and options_of(node.fields).keys() & _REPLACES_SOME:
            effect = replace(effect, operation="INSERT_OVERWRITE", changes=[])
        assert effect.target is not None
        for log in self.states(effect.target, node, tracer):
            if generated := log.get("generated"):
                return _with_generated(effect, effect.target, generated)
        return effect


def _with_generated(effect: Effect, table: Dataset, generated: Json) -> Effect:
    """Delta computes those that the query leaves out, from the values that it does give."""
    given = dict(effect.columns)
    left_out = {name.lower(): sql for name, sql in generated.items() if name.lower() not in given}
    if not given or not left_out:
        return effect
    if not left_out.keys() <= {field.name for field in table.schema}:
        table = replace(table, schema=())  # it was the query's, which is only a part
    columns = [(name, _computed(sql, given, table)) for name, sql in left_out.items()]
    changes = [change._replace(dataset=table) for change in effect.changes]
    return replace(effect, target=table, columns=[*effect.columns, *columns], changes=changes)


def _computed(sql: str, given: dict[str, Value], table: Dataset) -> Value:
    from spark_lineage.sources.sql.pushdown import trace_pushdown  # sqlglot is slow to load

    (over_table,) = trace_pushdown(f"SELECT {sql} FROM t", "spark", lambda _: table).columns(["c"])
    flows, logics = [], []
    for source in sorted(over_table.sources):
        name, *fields = source.column.path
        if value := given.get(name):
            flow = value.flow
            for field in fields:
                flow = flow.field(field)
            for function in source.functions or (None,):
                flow = flow.through(source.dependency, function=function)
            flows.append(flow)
            logics.append(value.logic)
    for gap in over_table.gaps:
        unread = gap._replace(
            message="A generated column's expression could not be read.", datasets=()
        )
        flows.append(Flow.merge(value.flow for value in given.values()).opaque(unread))
    return Value(Flow.merge(flows), sql, digest(sql, *logics))


table_format(Delta.name)(Delta())
command("DeltaDynamicPartitionOverwriteCommand")(writes.into_relation)
# Databricks' Delta has the same commands, under the names that end in Edge.
command("MergeIntoCommand", "MergeIntoCommandEdge")(row_level.merge)
command("UpdateCommand", "UpdateCommandEdge")(row_level.update)
command("DeleteCommand", "DeleteCommandEdge")(row_level.delete)
command("DeltaGenerateCommand", "DeltaReorgTableCommand", "ConvertToDeltaCommand")(
    procedures.upkeep
)
command("OptimizeTableCommand", "VacuumTableCommand")(procedures.upkeep)
command("AlterTableAddConstraint", "AlterTableDropConstraint", "AlterTableDropFeature")(
    lifecycle.alter
)
command("RestoreTableCommand")(lifecycle.alter)
command("TruncateDeltaTableCommand")(lifecycle.truncate)


@operator.around("LogicalRDD")
def _start_of_a_batch(
    rule: Operator, node: Node, inputs: Sequence[Relation], tracer: Tracer
) -> Relation:
    """A change feed's micro-batch is an empty frame, to which Delta adds the changes."""
    if node.get("stream", {}).get("@") != "DeltaSource" or node["rdd"]["scans"]:
        return rule(node, inputs, tracer)
    return Relation.of(dict.fromkeys(node["out"], Value(CONSTANT, "NULL")))


@command("DeltaInsertReplaceOnOrUsingCommand")
def _replace_some(node: Node, tracer: Tracer) -> Effect:
    held = node["deltaTable"]
    table = tracer.datasets.table(held["catalogTable"]) if "catalogTable" in held else None
    target = table or tracer.datasets.of_connector(held, {})[0]
    return writes.insert(node.plan("writeCmd"), tracer, target, overwrite=True, whole=False)


@command("CreateDeltaTableCommand")
def _create_delta(node: Node, tracer: Tracer) -> Effect:
    table = tracer.datasets.table(node["table"])
    if "query" not in node.fields:
        return lifecycle.over_storage("CREATE_TABLE", "CREATE", table, node, tracer)
    if not (cloned := node.plan("query").get("sourceTable")):
        return writes.write(node, tracer, "CREATE_TABLE_AS_SELECT", table, "CREATE")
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
