"""Rules for the commands that write a query's rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from spark_lineage.model import CONSTANT, Change, Dataset, Dependency, Field
from spark_lineage.model.process_parts import ChangeKind
from spark_lineage.sources.spark import gaps
from spark_lineage.sources.spark.connectors import format_of, options_of
from spark_lineage.sources.spark.datasets import PYTHON_SOURCE, is_metadata, schema_of
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.registry import command, table_formats
from spark_lineage.sources.spark.relation import Value, reshaped
from spark_lineage.sources.spark.snapshot import Json, Node
from spark_lineage.sources.spark.tracer import Tracer

_KAFKA_COLUMNS = ("key", "value", "headers", "partition")
_KEEP_NOTHING = ("ForeachBatchSink", "MemorySink", "ConsoleTable", "NoopTable")


def query_of(node: Node) -> Node:
    return node.plan("query", "plan", "data")


def write(
    node: Node,
    tracer: Tracer,
    operation: str,
    target: Dataset | None,
    *changes: ChangeKind,
    names: Sequence[str] = (),
    partitions: Sequence[str] = (),
) -> Effect:
    """The node's query goes to `target`, each column under its own name unless `names` has one."""
    relation = tracer.trace_query(query_of(node))
    if tracer.snapshot.truncated:
        relation = relation.returning((), ())
    typed = node.get("columns", ())
    names = names or node.get("outputColumnNames") or [column[0] for column in typed]
    columns = [(n.lower(), value) for n, value in zip(names, relation.columns, strict=False)]
    if target is not None and not target.schema:
        shapes = [tracer.snapshot.shape(attribute) for attribute in relation.output]
        named = [[name, *_described(column)] for name, column in zip(names, typed, strict=False)]
        partitions = partitions or _names(node, "partitionColumns")
        fields = sorted(schema_of(named, shapes, partitions), key=lambda field: field.partition)
        target = replace(target, schema=tuple(fields))
    return Effect(
        operation=operation,
        target=target,
        columns=columns,
        relation=relation,
        changes=[Change(kind, target) for kind in changes if target],
        unless_exists=node.get("mode") == "Ignore"
        or any(map(node.get, ("ignoreIfExists", "ifPartitionNotExists"))),
    )


def _described(column: Sequence[Any]) -> Sequence[Any]:
    """A column's type and comment. Once written, a metadata column is like any other."""
    return column[1:2] if is_metadata(column) else column[1:]


def _names(node: Node, field: str) -> list[str]:
    return [node.snapshot.name(attribute.id) for attribute in node.expressions(field)]


def insert(
    node: Node,
    tracer: Tracer,
    target: Dataset | None,
    overwrite: bool,
    *,
    whole: bool = True,
    names: Sequence[str] = (),
) -> Effect:
    changes: list[ChangeKind] = ["OVERWRITE"] if overwrite and whole else []
    operation = "INSERT_OVERWRITE" if overwrite else "INSERT"
    return write(node, tracer, operation, target, *changes, names=names)


def _is_all_of(dataset: Dataset | None, path: str | None, tracer: Tracer) -> bool:
    """Overwriting one partition's folder does not overwrite the dataset that it folds to."""
    if dataset is None or dataset.kind != "path" or not path:
        return True
    unfolded = tracer.datasets.resolver.path(path, folded=False)
    return unfolded.parts[-1:] == dataset.parts[-1:]


@command("InsertIntoHadoopFsRelationCommand")
def _files(node: Node, tracer: Tracer) -> Effect | None:
    path = node["outputPath"]
    if any(each.own_folder in path.split("/") for each in table_formats()):
        return None
    if table := node.get("catalogTable"):
        target = tracer.datasets.table(table)
    else:
        target = replace(tracer.datasets.path(path), format=format_of(node.fields))
    partial = node.get("staticPartitions") or tracer.snapshot.record.get("dynamic_overwrite")
    whole = not partial and _is_all_of(target, path, tracer)
    return insert(node, tracer, target, node["mode"] == "Overwrite", whole=whole)


@command("InsertIntoHiveTable")
def _hive_table(node: Node, tracer: Tracer) -> Effect:
    target = tracer.datasets.table(node["table"])
    static = [name for name, given in node.get("partition", {}).items() if given]
    names = [field.name for field in target.schema if field.name not in static]
    whole = not node["table"].get("partitionColumnNames")
    effect = insert(node, tracer, target, node.get("overwrite", False), whole=whole, names=names)
    columns = [*effect.columns, *[(n, Value(CONSTANT)) for n in static]]
    # It writes its files before it looks for the partition, so they do not show that it was new.
    return replace(effect, columns=columns, unless_exists=False)


@command("InsertIntoHiveDirCommand", "InsertIntoDataSourceDirCommand")
def _directory(node: Node, tracer: Tracer) -> Effect:
    path = node["storage"]["locationUri"]
    folder = tracer.datasets.path(path, local=node.get("isLocal", False))
    target = replace(folder, format=node.get("provider", "hive").lower())
    whole = _is_all_of(target, path, tracer)
    return insert(node, tracer, target, node.get("overwrite", False), whole=whole)


@command("CreateDataSourceTableAsSelectCommand", "SaveAsV1TableCommand")
@command("CreateHiveTableAsSelectCommand")
def create_as_select(node: Node, tracer: Tracer) -> Effect:
    table = node.get("table") or node["tableDesc"]
    target = replace(tracer.datasets.table(table), schema=())
    changes: list[ChangeKind] = (
        ["CREATE", "OVERWRITE"] if node["mode"] == "Overwrite" else ["CREATE"]
    )
    partitions = table.get("partitionColumnNames", ())
    return write(node, tracer, "CREATE_TABLE_AS_SELECT", target, *changes, partitions=partitions)


@command("CreateTableAsSelect", "ReplaceTableAsSelect")
def _create_v2_as_select(node: Node, tracer: Tracer) -> Effect:
    target = new_table(node, tracer)
    changes: list[ChangeKind] = (
        ["CREATE", "OVERWRITE"] if node.kind.startswith("Replace") else ["CREATE"]
    )
    return write(node, tracer, "CREATE_TABLE_AS_SELECT", target, *changes)


def new_table(node: Node, tracer: Tracer) -> Dataset:
    (target,) = tracer.datasets.of_node(node.plan("name"))
    spec = node.get("tableSpec", {})
    location = tracer.datasets.location(spec.get("location")) if target.kind == "table" else None
    return replace(target, format=spec.get("provider", "").lower() or None, location=location)


@command("CreateViewCommand", "AlterViewAsCommand", "CreateView", "AlterViewAs")
def _view(node: Node, tracer: Tracer) -> Effect | None:
    if "name" not in node.fields:
        (named,) = tracer.datasets.of_node(node.plan("child"))
    elif len(node["name"]) == 1 and node.kind == "AlterViewAsCommand":
        return None  # a temporary view
    else:
        named = tracer.datasets.named(node["name"])
    view = replace(named, category="view", schema=())
    if node.kind.startswith("Alter"):
        return write(node, tracer, "ALTER_VIEW", view, "ALTER")
    names = node.get("userSpecifiedColumns", ())
    return write(node, tracer, "CREATE_VIEW", view, "CREATE", names=names)


@command("AppendData", "OverwriteByExpression", "OverwritePartitionsDynamic", "InsertOnlyMerge")
@command("InsertIntoDataSourceCommand")
def into_relation(node: Node, tracer: Tracer) -> Effect | None:
    table = node.plan("table", "logicalRelation")
    holder = table.get("table") or table.get("relation") or {}
    if holder.get("@") in _KEEP_NOTHING:
        return None
    found = tracer.datasets.of_node(table)
    if not found or found[0].kind == "topic" or found[0].category == PYTHON_SOURCE:
        return _connector(node, tracer, holder, options_of(table.fields, holder, node.fields))
    target = found[0]
    stored = [column[0] for column in table.get("columns", ()) if not is_metadata(column)]
    by_position = not node.get("isByName") and len(stored) == len(node.get("columns", ()))
    names = stored if by_position else []
    deleted = node.expressions("deleteExpr")
    whole = all(e.details.get("sql") == "true" for e in deleted) and "Dynamic" not in node.kind
    whole = (
        whole
        and not holder.get("branch")
        and options_of(node.fields).get("branch", "main") == "main"
    )
    overwrite = "Overwrite" in node.kind or node.get("overwrite", False)
    effect = insert(node, tracer, target, overwrite, whole=whole, names=names)
    if by_position and not tracer.snapshot.truncated:
        effect = _with_fields_of(table, effect)
    return replace(effect, operation="MERGE") if node.kind == "InsertOnlyMerge" else effect


def _with_fields_of(table: Node, effect: Effect) -> Effect:
    shape = table.snapshot.shape
    pairs = zip(effect.columns, effect.relation.output, table["out"], strict=False)
    columns = [
        (name, value._replace(flow=reshaped(value.flow, shape(given), shape(stored))))
        for (name, value), given, stored in pairs
    ]
    return replace(effect, columns=columns)


@command("SaveIntoDataSourceCommand")
def _save(node: Node, tracer: Tracer) -> Effect:
    return _connector(node, tracer, node.get("dataSource", {}), options_of(node.fields))


@command("WriteToMicroBatchDataSource", "WriteToMicroBatchDataSourceV1")
def _micro_batch(node: Node, tracer: Tracer) -> Effect | None:
    relation = node.plan("relation") if "relation" in node.fields else None
    sink = node.get("sink") or node.get("table") or (relation and relation.get("table")) or {}
    if sink.get("@") in _KEEP_NOTHING:
        return None
    if table := node.get("catalogTable"):
        return insert(node, tracer, tracer.datasets.table(table), False)
    if relation and relation.get("identifier"):
        return insert(node, tracer, tracer.datasets.of_node(relation)[0], False)
    return _connector(node, tracer, sink, options_of(node.fields, sink))


def _connector(node: Node, tracer: Tracer, holder: Json, options: Json) -> Effect:
    found = tracer.datasets.of_connector(holder, options)
    target = found[0] if found else None
    if servers := options.get("kafka.bootstrap.servers") or options.get("bootstrap.servers"):
        return _kafka(node, tracer, target, servers)
    overwrite = node.get("mode") == "Overwrite" or "Overwrite" in node.kind
    partial = options.get("partitionoverwritemode") == "dynamic"
    whole = not partial and _is_all_of(target, options.get("path"), tracer)
    effect = insert(node, tracer, target, overwrite, whole=whole)
    if target is None:
        return _to_unknown(effect, f"It is not known where {holder.get('@', node.kind)} writes.")
    return effect


def _kafka(node: Node, tracer: Tracer, topic: Dataset | None, servers: str) -> Effect:
    effect = insert(node, tracer, None, False)
    chooser = dict(effect.columns).get("topic")
    if topic is None and chooser and chooser.constant:
        topic = tracer.datasets.resolver.topic(servers, chooser.constant)
    columns = [(name, value) for name, value in effect.columns if name in _KAFKA_COLUMNS]
    if topic is not None:
        schema = (Field("key", "binary"), Field("value", "binary"))
        extra = tuple(Field(name) for name, _ in columns if name not in ("key", "value"))
        return replace(effect, target=replace(topic, schema=schema + extra), columns=columns)
    relation = effect.relation.decided_by(Dependency.FILTER, [chooser] if chooser else [])
    message = "Each row names its own Kafka topic, so the topics are not known."
    unnamed = replace(effect, columns=columns, relation=relation)
    return _to_unknown(unnamed, message, "Give the topic as an option.")


def _to_unknown(effect: Effect, *reason: str) -> Effect:
    return replace(effect, gaps=[gaps.unknown_target(*reason)])
