"""Rules for MERGE, UPDATE and DELETE: as commands, and as Spark rewrites them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from spark_lineage.model import CONSTANT, Column, Dataset, Dependency, Flow, Source
from spark_lineage.sources.spark.datasets import is_metadata
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.expressions import Scope
from spark_lineage.sources.spark.registry import command, operator
from spark_lineage.sources.spark.relation import Relation, Value, stored_logic
from spark_lineage.sources.spark.snapshot import (
    Expr,
    Json,
    Node,
    Snapshot,
    expressions_in,
    read_expression,
)
from spark_lineage.sources.spark.tracer import Tracer

_CLAUSES = ("matched", "notMatched", "notMatchedBySource")
_TARGET = ("target", "targetTable", "table", "relation")
Assignment = tuple[Sequence[str], Value]


def _leaf(node: Node) -> Node:
    while node.children:
        node = node.children[0]
    return node


def _stored(node: Node, tracer: Tracer) -> Dataset:
    dataset = tracer.datasets.of_node(_leaf(node))[0]
    tracer.read(dataset)
    return dataset


def _effect(
    operation: str, target: Dataset, assignments: Iterable[Assignment], relation: Relation
) -> Effect:
    """Spark spells out `c = c` for each column that is left alone. Those are left out."""
    assigned: dict[str, list[Value]] = {}
    for parts, value in assignments:
        name, *fields = [part.lower() for part in parts]
        if value.logic == stored_logic(target, name) and _is_copy(value.flow, target.column(name)):
            continue
        flow = value.flow
        for field in reversed(fields):
            flow = Flow.struct({field: flow})
        flow = _changed(flow, target.column(name))
        assigned.setdefault(name, []).append(value.with_flow(flow))
    columns = [(name, Value.merge(values)) for name, values in assigned.items()]
    return Effect(operation, target, columns, relation)


def _is_copy(flow: Flow, column: Column) -> bool:
    return flow.sources == {Source(column)}


def _changed(flow: Flow, column: Column) -> Flow:
    fields = {
        name: _changed(field, inner)
        for name, field in (flow.fields or {}).items()
        if not _is_copy(field, inner := Column(column.dataset, (*column.path, name)))
    }
    return Flow(flow.shaped - {Source(column)}, flow.mixed, fields or None, flow.gaps)


def _path(key: Expr, snapshot: Snapshot) -> list[str]:
    fields: list[str] = []
    while key.kind != "Attribute":
        fields[:0] = [key.details["field"]] if "field" in key.details else []
        key = key.args[0]
    return [snapshot.name(key.id), *fields]


def _assignments(items: Iterable[Json], scope: Scope) -> list[Assignment]:
    return [
        (
            item.get("targetColNameParts")
            or _path(read_expression(item["key"]), scope.tracer.snapshot),
            scope.value(read_expression(item.get("expr") or item["value"])),
        )
        for item in items
    ]


@command("MergeIntoTable")
def merge(node: Node, tracer: Tracer) -> Effect:
    target, source = node.plan(*_TARGET), node.plan("source", "sourceTable")
    scope = tracer.scope(tracer.trace(target), tracer.trace(source))
    on = scope.values(node.expressions("condition", "mergeCondition", "matchedCondition"))
    conditions: list[Value] = []
    assignments: list[Assignment] = []
    for field in [group + kind for group in _CLAUSES for kind in ("Clauses", "Actions")]:
        for clause in node.get(field, ()):
            conditions += scope.values(list(expressions_in(clause.get("condition"))))
            items = clause.get("actions") or clause.get("assignments") or ()
            found = _assignments(items, scope)
            # Spark fills the columns that an INSERT leaves out with NULL.
            assignments += [a for a in found if a[1].text != "NULL" or "Insert" not in clause["@"]]
    joined = tracer.step("join", "merge", scope.relation.decided_by(Dependency.JOIN, on))
    relation = joined.decided_by(Dependency.FILTER, conditions)
    return _effect("MERGE", _stored(target, tracer), assignments, relation)


@command("UpdateTable")
def update(node: Node, tracer: Tracer) -> Effect:
    return _where("UPDATE", node, tracer)


@command("DeleteFromTable")
def delete(node: Node, tracer: Tracer) -> Effect:
    return _where("DELETE", node, tracer)


def _where(operation: str, node: Node, tracer: Tracer) -> Effect:
    target = node.plan(*_TARGET)
    rows = tracer.trace(target)
    scope = tracer.scope(rows)
    dataset = _stored(target, tracer)
    names = [[column[0]] for column in _leaf(target).get("columns", ())]
    values = scope.values(node.expressions("updateExpressions", "alignedExpressions"))
    assignments = [
        *zip(names, values, strict=False),
        *_assignments(node.get("assignments", ()), scope),
    ]
    conditions = scope.values(node.expressions("condition"))
    relation = scope.relation.decided_by(Dependency.FILTER, conditions)
    return _effect(operation, dataset, assignments, relation)


@command("ReplaceData", "WriteDelta")
def _rewritten(node: Node, tracer: Tracer) -> Effect:
    target = _stored(node.plan("originalTable"), tracer)
    operation, query = node.get("operation", "MERGE"), node.plan("query")
    copies = operation == "UPDATE" and node.kind.startswith("Replace")
    relation = _updated_copy(query, tracer) if copies else tracer.trace(query)
    columns = node.plan("originalTable").get("columns", ()) if operation != "DELETE" else ()
    stored = {column[0].lower() for column in columns if not is_metadata(column)}
    assignments: list[Assignment] = []
    for (name, *_), value in zip(node.get("columns", ()), relation.columns, strict=False):
        if name.lower() in stored:
            stored.remove(name.lower())  # the row's identity may repeat a name, further on
            assignments.append(([name], value))
    return _effect(operation, target, assignments, relation)


def _updated_copy(query: Node, tracer: Tracer) -> Relation:
    """To rewrite whole files, Spark turns `SET c = v WHERE p` into `c = IF(p, v, c)`."""
    if query.kind == "Union":  # the rows that change, and the others
        return _updated_copy(query.children[0], tracer)
    if query.kind != "Project":
        return tracer.trace(query)
    exprs = query.expressions("projectList")
    chosen = {e.id: e.args[0] for e in exprs if e.args and e.args[0].kind == "If"}
    child = query.children[0]
    scope = tracer.scope(tracer.trace(child) if chosen else _updated_copy(child, tracer))
    columns = [
        scope.value(chosen[e.id].args[1]._replace(digest=e.digest) if e.id in chosen else e)
        for e in exprs
    ]
    conditions = scope.values([choice.args[0] for choice in chosen.values()][:1])
    relation = scope.relation.returning([expr.id for expr in exprs], columns)
    return relation.decided_by(Dependency.FILTER, conditions)


@operator("MergeRows")
def _merge_rows(node: Node, inputs: Sequence[Relation], tracer: Tracer) -> Relation:
    scope = tracer.scope(inputs[0])
    conditions: list[Value] = []
    rows = []
    for group in _CLAUSES:
        for instruction in node.get(f"{group}Instructions", ()):
            conditions += scope.values(list(expressions_in(instruction["condition"])))
            for output in ("output", "otherOutput"):
                if output in instruction:
                    rows.append(scope.values(list(expressions_in(instruction[output]))))
    nothing = [Value(CONSTANT)] * len(node["out"])
    columns = map(Value.merge, zip(*rows or [nothing], strict=True))
    relation = scope.relation.returning(node["out"], columns)
    return relation.decided_by(Dependency.FILTER, conditions)
