"""Rules for the relational operators."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from spark_lineage.model import Column, Dependency, Flow, contents
from spark_lineage.sources.spark import opaque
from spark_lineage.sources.spark.expressions import named_values
from spark_lineage.sources.spark.functions import computed, picked
from spark_lineage.sources.spark.registry import operator
from spark_lineage.sources.spark.relation import Relation, Value, reshaped
from spark_lineage.sources.spark.snapshot import Expr, Node, expressions_in
from spark_lineage.sources.spark.tracer import Tracer

Inputs = Sequence[Relation]
_ROWS_FIXED_BY_THE_QUERY = ("Stack", "JsonTuple")
_ROW_FOR_EACH_ELEMENT = ("Explode", "PosExplode", "Inline")


@operator("SubqueryAlias", "WithCTE", "CTERelationDef", "ResolvedHint")
@operator("Repartition", "RepartitionByExpression", "RebalancePartitions", "CollectMetrics")
@operator("EventTimeWatermark", "UpdateEventTimeWatermarkColumn", "PipeOperator")
@operator("Sample", "SQLFunctionNode")
def _unchanged(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    return inputs[0]


@operator("CTERelationRef")
def _renumbered(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    return inputs[0].returning(node["out"], inputs[0].columns)


@operator("View")
def _view(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    inner = inputs[0]
    if node.get("isTempView"):
        return inner
    view = tracer.datasets.table(node["desc"])
    tracer.views[view] = view
    columns = [
        value._replace(flow=value.flow.via(view.column(field.name)))
        for field, value in zip(view.schema, inner.columns, strict=True)
    ]
    return replace(inner.returning(inner.output, columns), rows=inner.rows.via(Column(view, ())))


@operator("Project", "SerializeFromObject")
def _project(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    scope = tracer.scope(inputs[0])
    exprs = node.expressions("projectList", "serializer")
    values = named_values(scope, exprs)
    return replace(scope.relation, output=[expr.id for expr in exprs], values=values)


def _decided(node: Node, inputs: Inputs, tracer: Tracer, how: Dependency, *fields: str) -> Relation:
    scope = tracer.scope(*inputs)
    values = scope.values(node.expressions(*fields))
    return scope.relation.decided_by(how, values, node.get("joinType", ""))


@operator("Filter")
def _filter(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    return _decided(node, inputs, tracer, Dependency.FILTER, "condition")


@operator("GlobalLimit", "LocalLimit", "Offset", "Tail")
def _limit(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    return _decided(node, inputs, tracer, Dependency.FILTER, "limitExpr", "offsetExpr")


@operator("Sort")
def _sort(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    return tracer.step("sort", "sort", _decided(node, inputs, tracer, Dependency.SORT, "order"))


@operator("Deduplicate", "DeduplicateWithinWatermark")
def _deduplicate(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    relation = _decided(node, inputs, tracer, Dependency.GROUP_BY, "keys")
    return tracer.step("aggregate", "distinct", relation)


@operator("Distinct")
def _distinct(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    relation = inputs[0].decided_by(Dependency.GROUP_BY, inputs[0].columns)
    return tracer.step("aggregate", "distinct", relation)


@operator("Aggregate")
def _aggregate(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    scope = tracer.scope(inputs[0])
    exprs = node.expressions("aggregateExpressions")
    values = named_values(scope, exprs)
    keys = scope.values(node.expressions("groupingExpressions"))
    if node.place in tracer.under_pivots:
        keys.pop()  # the pivot column, which chooses a row's column and not its group
    grouped = scope.relation.decided_by(Dependency.GROUP_BY, keys)
    relation = replace(grouped, output=[expr.id for expr in exprs], values=values)
    return tracer.step("aggregate", "aggregate", relation)


@operator("Window")
def _window(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    scope = tracer.scope(inputs[0])
    values = named_values(scope, node.expressions("windowExpressions"))
    return scope.relation.adding(values)


@operator("Join", "AsOfJoin", "NearestByJoin")
def _join(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    fields = ("condition", "asOfCondition", "orderExpression", "rankingExpression")
    joined = _decided(node, inputs, tracer, Dependency.JOIN, *fields)
    if node["joinType"] in ("LeftSemi", "LeftAnti"):
        joined = replace(joined, output=inputs[0].output)
    return tracer.step("join", f"{node['joinType']} join", joined)


@operator("LateralJoin")
def _lateral_join(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    right = tracer.scope(inputs[0]).subquery(node.expressions("right")[0])
    return _join(node, [inputs[0], right], tracer)


@operator("Union")
def _union(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    shape, output = tracer.snapshot.shape, inputs[0].output
    branches = []
    for branch in inputs:
        columns = []
        for own, first, value in zip(branch.output, output, branch.columns, strict=True):
            columns.append(value._replace(flow=reshaped(value.flow, shape(own), shape(first))))
        branches.append(columns)
    merged = map(Value.merge, zip(*branches, strict=True))
    return tracer.step("union", "union", Relation.combine(inputs).returning(output, merged))


@operator("Intersect", "Except")
def _compare(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    left, right = inputs
    relation = (
        Relation.combine(inputs)
        .returning(node["out"], left.columns)
        .decided_by(Dependency.GROUP_BY, left.columns)
        .decided_by(Dependency.FILTER, right.columns, f"{node.kind} {node.get('isAll')}")
    )
    return tracer.step("join", node.kind.lower(), relation)


@operator("Expand")
def _expand(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    scope = tracer.scope(inputs[0])
    rows = [scope.values(list(expressions_in(row))) for row in node["projections"]]
    return scope.relation.returning(node["out"], map(Value.merge, zip(*rows, strict=True)))


@operator("UnionLoop")
def _loop(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    """A recursive CTE: its step is applied until that brings no new source."""
    anchor = result = inputs[0]
    while True:
        tracer.loops[node["id"]] = result
        try:
            step = tracer.trace_again(node.plan("recursion"))
        finally:
            del tracer.loops[node["id"]]
        before = result.columns
        flows = [Flow.merge([a.flow, b.flow]) for a, b in zip(before, step.columns, strict=True)]
        merged = map(Value.merge, zip(anchor.columns, step.columns, strict=True))
        columns = [value.with_flow(flow) for value, flow in zip(merged, flows, strict=True)]
        result = Relation.combine([anchor, step]).returning(node["out"], columns)
        pairs = zip(before, flows, strict=True)
        if all((a.flow.sources, a.flow.gaps) == (b.sources, b.gaps) for a, b in pairs):
            return result


@operator("UnionLoopRef")
def _loop_reference(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    so_far = tracer.loops[node["loopId"]]
    return so_far.returning(node["out"], so_far.columns)


@operator("Generate")
def _generate(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    scope = tracer.scope(inputs[0])
    generator = node.expressions("generator")[0]
    output = [attribute.id for attribute in node.expressions("generatorOutput")]
    args = scope.values(generator.args)
    call = scope.value(generator)
    if "udf" in generator.details:
        flows = opaque.table_function(generator, args, output, tracer)
    else:
        flows = _generated(generator, [arg.flow for arg in args], len(output))
    values = {
        attribute: Value(flow, call.text, f"{call.logic}[{position}]", call.place)
        for position, (attribute, flow) in enumerate(zip(output, flows, strict=True))
    }
    deciding = [] if generator.kind in _ROWS_FIXED_BY_THE_QUERY else args
    if generator.kind in _ROW_FOR_EACH_ELEMENT:
        deciding = [arg.with_flow(arg.flow.keys) for arg in args]
    outer = "outer" if node.get("outer") else ""
    return scope.relation.adding(values).decided_by(Dependency.JOIN, deciding, outer)


def _generated(generator: Expr, args: Sequence[Flow], width: int) -> list[Flow]:
    match generator.kind:
        case "Explode" | "PosExplode":
            numbered = generator.kind == "PosExplode"
            parts = contents.exploded(args[0], numbered=numbered, is_map=width - numbered == 2)
            return [picked([part]) for part in parts]
        case "Inline":
            names = [field[0] for field in generator.details["shape"]]
            return [picked([field]) for field in args[0].elements.in_order(names)]
        case "Stack":
            return [picked([column]) for column in contents.stacked(args[1:], width)]
        case "JsonTuple":
            return [computed([args[0], key]) for key in args[1:]]
    return [computed(args)] * width


@operator("AttachDistributedSequence")
def _row_numbers(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    return inputs[0].returning(node["out"], [Value.merge([]), *inputs[0].columns])


@operator("Outline")
def _outline(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    """All that is left of a plan that was too large: its leaves."""
    return Relation.of({})
