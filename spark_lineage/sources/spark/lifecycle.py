"""Rules for the commands that create, alter, rename, empty, load and drop tables."""

from __future__ import annotations

from dataclasses import replace

from spark_lineage.model import Change, Dataset, Link
from spark_lineage.model.process_parts import ChangeKind
from spark_lineage.sources.spark import gaps
from spark_lineage.sources.spark.datasets import options_of, schema_of
from spark_lineage.sources.spark.effect import UPKEEP, Effect
from spark_lineage.sources.spark.registry import command
from spark_lineage.sources.spark.snapshot import Node
from spark_lineage.sources.spark.tracer import Tracer
from spark_lineage.sources.spark.writes import new_table

#: They change no dataset's columns, place or rows. The tap leaves out SHOW and its like itself.
IGNORED = """
    AddArchivesCommand AddFilesCommand AddJarsCommand AlterDatabasePropertiesCommand
    AlterDatabaseSetLocationCommand CloseCursor CommentOnNamespace CreateDatabaseCommand
    CreateFunctionCommand CreateIndex CreateNamespace CreateSQLFunctionCommand
    CreateVariable DeclareCursor DropFunctionCommand
    DropIndex DropVariable FetchCursor OpenCursor RecoverPartitions RepairTable RepairTableCommand
    SetNamespaceCollationCommand SetNamespaceCommand SetNamespaceLocation SetNamespaceProperties
    SetPathCommand UnsetNamespacePropertiesCommand
""".split()  # noqa: SIM905
ALTERATIONS = """
    AddCheckConstraint AddColumns AddConstraint AddPartitions AlterColumn AlterColumns
    AlterTableAddColumnsCommand AlterTableChangeColumnCommand
    AlterTableChangeColumnCommentsCommand AlterTableClusterBy AlterTableCollation
    AlterTableDropPartitionCommand AlterTableRenamePartitionCommand
    AlterTableSerDePropertiesCommand AlterTableSetPropertiesCommand
    AlterTableUnsetPropertiesCommand AlterViewSchemaBindingCommand CommentOnTable DropColumns
    DropConstraint DropPartitions RenameColumn RenamePartitions ReplaceColumns SetTableProperties
    TruncatePartition UnsetTableProperties
""".split()  # noqa: SIM905


def subject(node: Node, tracer: Tracer) -> Dataset | None:
    """The table that a command is about, or None for a temporary view."""
    for field in ("table", "tableName", "oldName", "name", "child", "sourceTable"):
        value = node.get(field)
        if isinstance(value, list):
            # Spark qualifies a table's name before this; a temporary view's stays bare.
            temporary = value[-2:-1] in ([], ["global_temp"])
            return None if temporary else tracer.datasets.named(value)
        if value and "plan" in value:
            plan = node.plan(field)
            while plan.children:  # a new CHECK holds the query that tests the rows
                plan = plan.children[0]
            found = tracer.datasets.of_node(plan)
            temporary = plan.kind == "ResolvedTempView"
            return None if temporary else replace(found[0], schema=())
        if value and "catalogTable" in value:
            return replace(tracer.datasets.table(value["catalogTable"]), schema=())
        if value:
            return tracer.datasets.of_connector(value, {})[0]
    raise KeyError(node.kind)


def _event(operation: str, kind: ChangeKind, dataset: Dataset | None) -> Effect | None:
    return Effect(operation, dataset, changes=[Change(kind, dataset)]) if dataset else None


@command(*IGNORED)
def ignored(node: Node, tracer: Tracer) -> Effect:
    return Effect(UPKEEP, None)


@command(*ALTERATIONS)
def alter(node: Node, tracer: Tracer) -> Effect | None:
    return _event("ALTER_TABLE", "ALTER", subject(node, tracer))


@command("DropTableCommand", "DropTable", "DropView")
def _drop(node: Node, tracer: Tracer) -> Effect | None:
    return _event("DROP", "DROP", subject(node, tracer))


@command("DropNamespace", "DropDatabaseCommand")
def _drop_database(node: Node, tracer: Tracer) -> Effect | None:
    if not node.get("cascade"):
        return None
    name = node.get("databaseName") or ".".join(node.plan("namespace").get("namespace", ()))
    message = f"The database {name} was dropped with its tables, which the plan does not list."
    return Effect("DROP", None, gaps=[gaps.unknown_target(message, "Drop each table first.")])


@command("TruncateTableCommand", "TruncateTable")
def truncate(node: Node, tracer: Tracer) -> Effect | None:
    kind: ChangeKind = "ALTER" if node.get("partitionSpec") else "TRUNCATE"
    return _event("TRUNCATE", kind, subject(node, tracer))


@command("AlterTableRenameCommand", "RenameTable")
def _rename(node: Node, tracer: Tracer) -> Effect | None:
    old = subject(node, tracer)
    if old is None:
        return None
    given = node["newName"]
    new = tracer.datasets.named([*old.parts[: max(len(old.parts) - len(given), 0)], *given])
    tracer.read(old)
    return Effect("RENAME", new, changes=[Change("RENAME", new, old)])


def over_storage(
    operation: str, kind: ChangeKind, table: Dataset, node: Node, tracer: Tracer
) -> Effect:
    if table.location is not None and table.category != "managed":
        tracer.read(table.location)
    return Effect(operation, table, changes=[Change(kind, table)])


@command("CreateTableCommand", "CreateDataSourceTableCommand")
def _create(node: Node, tracer: Tracer) -> Effect:
    table = tracer.datasets.table(node["table"])
    options = options_of(node["table"].get("storage"))
    stored = tracer.datasets.of_connector({"format": table.format}, options)
    if stored and stored[0].kind != "path":
        table = replace(table, location=stored[0], category="external")
    return over_storage("CREATE_TABLE", "CREATE", table, node, tracer)


@command("CreateTable", "ReplaceTable")
def _create_v2(node: Node, tracer: Tracer) -> Effect:
    columns = node.get("tableSchema") or [
        [c["name"], c["dataType"], c.get("comment")] for c in node.get("columns", ())
    ]
    table = replace(new_table(node, tracer), schema=schema_of(columns))
    return over_storage("CREATE_TABLE", "CREATE", table, node, tracer)


@command("CreateTableLikeCommand", "CreateTableLike")
def _create_like(node: Node, tracer: Tracer) -> Effect:
    if "targetTable" in node.fields:
        table = tracer.datasets.named(node["targetTable"])
    else:
        (table,) = tracer.datasets.of_node(node.plan("name"))
    path = node.get("location") or node.get("fileFormat", {}).get("locationUri")
    table = replace(table, location=tracer.datasets.location(path))
    return over_storage("CREATE_TABLE", "CREATE", table, node, tracer)


@command("AlterTableSetLocationCommand", "SetTableLocation", "AlterTableAddPartitionCommand")
def _locate(node: Node, tracer: Tracer) -> Effect | None:
    table = subject(node, tracer)
    if table is None:
        return None
    if "location" in node.fields and not node.get("partitionSpec"):
        moved = replace(table, location=tracer.datasets.path(node["location"]), category=None)
        return over_storage("ALTER_TABLE", "ALTER", moved, node, tracer)
    given = node.get("partitionSpecsAndLocs") or [node.get("location")]
    paths = list(dict.fromkeys(tracer.datasets.path(path) for path in given if path))
    for path in paths:
        tracer.read(path)
    links = [Link(table, path) for path in paths]
    return Effect("ALTER_TABLE", table, changes=[Change("ALTER", table)], links=links)


@command("LoadDataCommand")
def _load(node: Node, tracer: Tracer) -> Effect:
    table = tracer.datasets.named(node["table"])
    tracer.read(tracer.datasets.path(node["path"], globs=True, local=node.get("isLocal", False)))
    whole = node.get("isOverwrite") and not node.get("partition")
    return Effect("LOAD", table, changes=[Change("OVERWRITE", table)] if whole else [])
