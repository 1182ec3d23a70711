"""Finds the commands in a snapshot, and makes one action of a command and those that it ran."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from spark_lineage.model import Change, Dataset, Flow, Operation
from spark_lineage.sources.spark import gaps, measures
from spark_lineage.sources.spark.effect import UPKEEP, Effect
from spark_lineage.sources.spark.registry import command, table_format_in
from spark_lineage.sources.spark.relation import Relation, Value
from spark_lineage.sources.spark.snapshot import Json, Node, Snapshot
from spark_lineage.sources.spark.tracer import ApplicationContext, Tracer

log = logging.getLogger(__name__)
_RUN_THEIR_WRITE_APART = (
    "CreateDataSourceTableAsSelectCommand",
    "CreateHiveTableAsSelectCommand",
    "CreateTableAsSelect",
    "SaveAsV1TableCommand",
)


class Action(NamedTuple):
    effect: Effect
    tracer: Tracer
    kind: str
    #: The listener's event for the execution.
    event: Json
    metrics: Json


def actions_of(event: Json, context: ApplicationContext) -> list[Action]:
    """One for each command that changed something. A multi-insert has several."""
    snapshot = Snapshot(event["plan"])
    actions = []
    for node in _commands(snapshot.root):
        tracer = Tracer(snapshot, context)
        if effect := _effect(node, tracer):
            metrics = measures.metrics_of(effect, node, tracer, event)
            actions.append(
                Action(effect=effect, tracer=tracer, kind=node.kind, event=event, metrics=metrics)
            )
    return actions


def _commands(node: Node) -> list[Node]:
    if node.get("command"):
        return [node]
    return [found for child in node.children for found in _commands(child)]


def _effect(node: Node, tracer: Tracer) -> Effect | None:
    rule = command.find(node.kind)
    if rule is None:
        gap = gaps.unknown_command(node.kind)
    else:
        try:
            return _by_its_format(rule(node, tracer), node, tracer)
        except Exception as error:
            log.debug("the rule for %s failed", node.kind, exc_info=True)
            gap = gaps.internal_error(f"Spark's {node.kind}", type(error).__name__)
    read = [tracer.trace(plan) for plan in node.plans() if not plan.kind.startswith("Resolved")]
    relation = Relation.combine(read) if read else Relation.of({})
    columns = [
        (column[0].lower(), Value(Flow.merge([value.flow]).opaque(gap), value.text))
        for column, value in zip(node.get("columns", ()), relation.columns, strict=False)
        if len(read) == 1
    ]
    return Effect("UNKNOWN", None, columns, relation, gaps=[gap])


def _by_its_format(effect: Effect | None, node: Node, tracer: Tracer) -> Effect | None:
    stored_as = table_format_in(effect.target.format) if effect and effect.target else None
    return stored_as.finished(effect, node, tracer) if effect and stored_as else effect


def absorbs(outer: Action, inner: Action, *, is_root: bool) -> bool:
    """Whether `inner`, which ran while `outer` did, was only a part of it."""
    mine, other = outer.effect.target, inner.effect.target
    if inner.event["id"] <= outer.event["id"]:
        return False
    if mine is None:
        return is_root and outer.effect.operation == UPKEEP
    if is_root or mine == other or (other is not None and other == mine.location):
        return True
    # Until it exists, a new table's folder is known only to the write that fills it.
    same_rows = outer.effect.relation.output == inner.effect.relation.output
    creates = outer.effect.operation == "CREATE_TABLE_AS_SELECT" and other is not None
    return creates and (same_rows or _is_folder_of(mine, other))


def _is_folder_of(table: Dataset, other: Dataset | None) -> bool:
    return other is not None and other.kind == "path" and other.parts[-1:] == table.parts[-1:]


def completed(outer: Action, inner: Sequence[Action]) -> Action | None:
    """`outer`, with what only the commands that it ran could tell. None if it did nothing."""
    effect = outer.effect
    if effect.operation == UPKEEP:
        return None
    writes = [action for action in inner if Operation.of(action.effect.operation).stores_query]
    if effect.unless_exists and not outer.event.get("failure"):
        skipped = outer.kind in _RUN_THEIR_WRITE_APART and not writes
        if skipped or outer.metrics.get("numFiles") == 0:
            return None
    if not writes or effect.target is None or not Operation.of(effect.operation).stores_query:
        return outer
    last = writes[-1]
    target, found = effect.target, last.effect.target
    if found is not None and found == target:
        target = replace(found, format=found.format or target.format)
    elif target.kind == "table" and found is not None and found.kind != "table":
        target = replace(target, location=found)
    changes = [Change(change.kind, target) for change in effect.changes]
    effect = replace(effect, target=target, changes=changes)
    if _only_appended(outer, last):
        effect = replace(effect, operation="INSERT", changes=[])
    metrics = measures.combined(outer.metrics, last.metrics, outer.tracer.inputs)
    return outer._replace(effect=effect, metrics=metrics)


def _only_appended(outer: Action, write: Action) -> bool:
    """saveAsTable in append mode is the same command whether or not the table is there."""
    if outer.kind not in _RUN_THEIR_WRITE_APART or write.effect.operation != "INSERT":
        return False
    appends = outer.tracer.snapshot.root.get("mode") == "Append"
    return appends and write.effect.target == outer.effect.target
