"""Apache Hudi."""

from __future__ import annotations

import re
from dataclasses import replace

from spark_lineage.model import Change, Dataset, Dependency
from spark_lineage.sources.spark import gaps, lifecycle, procedures, row_level, writes
from spark_lineage.sources.spark.connectors import options_of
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

_KEY, _PARTITION = "_hoodie_record_key", "_hoodie_partition_path"
#: Hudi fills these itself. _hoodie_is_deleted is the job's own.
_OWN_COLUMNS = (
    *(_KEY, _PARTITION, "_hoodie_commit_time", "_hoodie_commit_seqno"),
    *("_hoodie_file_name", "_hoodie_operation"),
)
#: Where a table, and a write, say which columns those two are made of.
_MADE_OF = {
    _KEY: ("hoodie.table.recordkey.fields", "hoodie.datasource.write.recordkey.field"),
    _PARTITION: ("hoodie.table.partition.fields", "hoodie.datasource.write.partitionpath.field"),
}
_UPKEEP = (
    "Show Stats Help Validate Repair Archive Export Commits Upgrade Downgrade Cleanup HiveSync"
    " CreateSavepoint CreateMetadata InitMetadata Delete SetAudit CopyToTempView"
    " RunClean RunCompaction RunClustering RunRollbackInflight"
)


class Hudi(TableFormat):
    name = "hudi"
    classes = re.compile(r"(^|\.)hudi(\.|$)|\.Hoodie")

    def folder(self, holder: Json) -> str | None:
        return holder.get("basePath")

    def added(self, column: str, type_name: str, holder: Json, options: Json) -> Added | None:
        if holder.get("@") == "TimelineRelation":
            return BOOKKEEPING
        if holder.get("@") == "FileSystemRelation":
            return about_files(type_name)
        if options.get("hoodie.datasource.query.incremental.format", "").lower() == "cdc":
            return ANY_VALUE if column in ("before", "after") else BOOKKEEPING
        if column in _MADE_OF:
            config = holder.get("tableConfig")
            return Added(_parts_of(column, config)) if config else ANY_VALUE
        return BOOKKEEPING if column in _OWN_COLUMNS else None

    def finished(self, effect: Effect, node: Node, tracer: Tracer) -> Effect:
        options = options_of(node.fields, node.get("sink"))
        operation = options.get("hoodie.datasource.write.operation", "").lower()
        empties = options.get("hoodie.datasource.write.payload.class", "").endswith(
            "EmptyHoodieRecordPayload"
        )
        assert effect.target is not None
        table = _without_own_columns(effect.target)
        changes = [change._replace(dataset=table) for change in effect.changes]
        effect = replace(effect, target=table, changes=changes)
        if operation.startswith("delete") or empties:
            return _deleting(effect, table, operation, options, tracer)
        if operation == "bootstrap":
            message = "Hudi's bootstrap takes its rows from files that the plan does not name."
            return replace(effect, columns=(), gaps=[gaps.unknown_source(message)])
        if operation.startswith("insert_overwrite") and not changes:
            whole = [Change("OVERWRITE", table)] if operation.endswith("table") else []
            effect = replace(effect, operation="INSERT_OVERWRITE", changes=whole)
        return replace(effect, columns=[c for c in effect.columns if c[0] not in _OWN_COLUMNS])


def _parts_of(column: str, options: Json) -> list[str]:
    """A partition field may have its kind after a colon."""
    listed = next(filter(None, map(options.get, _MADE_OF[column])), "")
    return [name.partition(":")[0].strip().lower() for name in listed.split(",") if name.strip()]


def _without_own_columns(table: Dataset) -> Dataset:
    return replace(table, schema=tuple(f for f in table.schema if f.name not in _OWN_COLUMNS))


def _deleting(
    effect: Effect, table: Dataset, operation: str, options: Json, tracer: Tracer
) -> Effect:
    """The rows are not stored: their keys say which of the table's rows go."""
    table = replace(table, schema=())  # the rows may have the keys alone
    tracer.read(table)
    by_key = operation != "delete_partition"
    keys = _parts_of(_KEY if by_key else _PARTITION, options)
    names = {name.partition(".")[0] for name in [*keys, *_parts_of(_PARTITION, options)]}
    deciding = [value for name, value in effect.columns if name in names]
    if not keys:  # the table knows them, and the plan does not
        message = "The write does not name the columns by which Hudi finds the rows to delete."
        gap = gaps.unknown_source(message, f"Give {_MADE_OF[_KEY if by_key else _PARTITION][1]}.")
        deciding = [value.with_flow(value.flow.opaque(gap)) for _, value in effect.columns]
    return Effect("DELETE", table, relation=effect.relation.decided_by(Dependency.FILTER, deciding))


table_format(Hudi.name)(Hudi())
command("RepairHoodieTableCommand", "CreateIndexCommand", "DropIndexCommand")(procedures.upkeep)
command("CompactionHoodieTableCommand", "CompactionHoodiePathCommand")(procedures.upkeep)
command("CompactionShowHoodieTableCommand", "CompactionShowHoodiePathCommand")(procedures.upkeep)


@command("InsertIntoHoodieTableCommand")
def _insert(node: Node, tracer: Tracer) -> Effect:
    table = _without_own_columns(tracer.datasets.of_node(node.plan("logicalRelation"))[0])
    # Hudi has put the query's columns in the table's order, under the table's names.
    whole = not any(field.partition for field in table.schema)
    return writes.insert(node, tracer, table, node.get("overwrite", False), whole=whole)


@command("CreateHoodieTableAsSelectCommand")
def _create_as_select(node: Node, tracer: Tracer) -> Effect | None:
    effect = writes.create_as_select(node, tracer)
    # saveAsTable in append mode is the same command whether or not the table is there.
    appends = node["mode"] == "Append"
    return replace(effect, operation="INSERT", changes=[]) if effect and appends else effect


@command("MergeIntoHoodieTableCommand")
def _merge(node: Node, tracer: Tracer) -> Effect | None:
    return row_level.merge(node.plan("mergeInto"), tracer)


@command("UpdateHoodieTableCommand")
def _update(node: Node, tracer: Tracer) -> Effect | None:
    return row_level.update(node.plan("ut"), tracer)


@command("DeleteHoodieTableCommand")
def _delete(node: Node, tracer: Tracer) -> Effect:
    rows = tracer.trace(node.plan("query"))
    return Effect("DELETE", tracer.datasets.table(node["catalogTable"]), relation=rows)


@command("CreateHoodieTableCommand")
def _create(node: Node, tracer: Tracer) -> Effect:
    table = tracer.datasets.table(node["table"])
    return lifecycle.over_storage("CREATE_TABLE", "CREATE", table, node, tracer)


def _subject(node: Node, tracer: Tracer) -> Dataset | None:
    name = node.get("tableIdentifier") or node.get("tableId") or node.get("targetTable")
    return procedures.in_full(name or node["table"]["identifier"], tracer)


@command("CreateHoodieTableLikeCommand")
def _create_like(node: Node, tracer: Tracer) -> Effect:
    return procedures.on_table("CREATE_TABLE", _subject(node, tracer), "CREATE")


@command("AlterTableCommand")
@command("AlterHoodieTableAddColumnsCommand", "AlterHoodieTableChangeColumnCommand")
@command("AlterHoodieTableAddPartitionCommand", "AlterHoodieTableDropPartitionCommand")
def _alter(node: Node, tracer: Tracer) -> Effect:
    return procedures.on_table("ALTER_TABLE", _subject(node, tracer), "ALTER")


@command("TruncateHoodieTableCommand")
def _truncate(node: Node, tracer: Tracer) -> Effect:
    table = _subject(node, tracer)
    return procedures.on_table("TRUNCATE", table, "ALTER" if node.get("partition") else "TRUNCATE")


@command("AlterHoodieTableRenameCommand")
def _rename(node: Node, tracer: Tracer) -> Effect | None:
    rule = command.find("AlterTableRenameCommand")  # which has the same fields
    return rule(node, tracer) if rule else None


@command("DropHoodieTableCommand")
def _drop(node: Node, tracer: Tracer) -> Effect:
    return procedures.on_table("DROP", _subject(node, tracer), "DROP")


command("CallProcedureHoodieCommand")(
    procedures.by_procedure(
        {
            "CopyToTable": procedures.only_its_writes,
            "Rollback Restore DropPartition Truncate RunTTL": procedures.alters_argument,
            _UPKEEP: procedures.upkeep,
        }
    )
)
