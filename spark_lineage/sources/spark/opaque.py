"""Rules for the operators that run the job's own code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from spark_lineage.model import Dependency, Flow, digest
from spark_lineage.sources.spark import gaps
from spark_lineage.sources.spark.driver.slots import Slot
from spark_lineage.sources.spark.registry import operator
from spark_lineage.sources.spark.relation import Relation, Value
from spark_lineage.sources.spark.snapshot import Expr, Node
from spark_lineage.sources.spark.tracer import Tracer

Inputs = Sequence[Relation]


def _returned(
    what: str,
    function: str | None,
    given: Mapping[str, Flow],
    output: Sequence[int],
    tracer: Tracer,
) -> list[Flow]:
    everything = Flow.merge(given.values())
    datasets = [source.column.dataset for source in everything.sources]
    possible = everything.opaque(gaps.opaque_code(what, function, datasets))
    possible = Flow.merge([possible, tracer.carried(Slot("code"))])
    declared = tracer.declarations.returned
    return [declared(function, tracer.snapshot.name(a), given) or possible for a in output]


def _by_name(attributes: Sequence[int], values: Sequence[Value], tracer: Tracer) -> dict[str, Flow]:
    given: dict[str, Flow] = {}
    for attribute, value in zip(attributes, values, strict=True):
        name = tracer.snapshot.name(attribute).lower()
        given[name] = Flow.merge([given[name], value.flow]) if name in given else value.flow
    return given


def table_function(
    generator: Expr, args: Sequence[Value], output: Sequence[int], tracer: Tracer
) -> list[Flow]:
    """The columns of a user's table function. Like a UDF's, they come from its arguments."""
    name = generator.details["udf"]
    declarations = tracer.declarations
    given = _by_name([arg.id for arg in generator.args], args, tracer)
    given |= {str(position): arg.flow for position, arg in enumerate(args, 1)}
    default = declarations.call(name, [arg.flow for arg in args])
    default = Flow.merge([default, tracer.carried(generator)])
    return [declarations.returned(name, tracer.snapshot.name(a), given) or default for a in output]


@operator("MapInPandas", "MapInArrow", "PythonMapInArrow", "ScriptTransformation")
@operator("FlatMapGroupsInPandas", "FlatMapGroupsInArrow", "FlatMapGroupsInPandasWithState")
@operator("FlatMapCoGroupsInPandas", "FlatMapCoGroupsInArrow")
@operator("TransformWithStateInPandas", "TransformWithStateInPySpark")
@operator("MapElements", "MapPartitions", "MapGroups", "CoGroup")
@operator("FlatMapGroupsWithState", "TransformWithState")
@operator("MapPartitionsInR", "MapPartitionsInRWithArrow")
@operator("FlatMapGroupsInR", "FlatMapGroupsInRWithArrow")
def _user_code(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    if node.kind.endswith("WithState") and not node.get("hasInitialState"):
        inputs = inputs[:1]  # the other is an empty stand-in for that state
    scope = tracer.scope(*inputs)
    relation = scope.relation
    call = next(iter(node.expressions("functionExpr")), None)
    function = call.details.get("udf") if call else None
    given = _by_name(relation.output, relation.columns, tracer)
    flows = _returned(node.kind, function, given, node["out"], tracer)
    keys = scope.values(node.expressions("groupingAttributes", "leftGroup", "rightGroup"))
    lengths = ("leftGroupingLen", "rightGroupingLen") if "CoGroups" in node.kind else ()
    for side, length in zip(inputs, lengths or ("groupingAttributesLen",), strict=False):
        keys += side.columns[: node.get(length, 0)]
    logic = digest(node.kind, function or "", *[value.logic for value in relation.columns])
    columns = [Value(flow, f"{function or node.kind}(...)", logic) for flow in flows]
    relation = relation.returning(node["out"], columns).decided_by(Dependency.GROUP_BY, keys)
    if node.kind == "MapElements":
        return relation
    # The code may drop or repeat rows too. The columns carry the gap.
    possible = frozenset(s for s in Flow.merge(flows).sources if s.opaque)
    return relation.decided_by(Dependency.FILTER, [Value(Flow(mixed=possible))])


@operator("DeserializeToObject")
def _to_object(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    columns = inputs[0].columns
    flow = Flow.merge(value.flow for value in columns).through(Dependency.TRANSFORMATION)
    row = Value(flow, "row", digest(*[value.logic for value in columns]))
    return inputs[0].returning(node["out"], [row])


@operator("AppendColumns")
def _append_columns(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    relation = inputs[0]
    new = [attribute for attribute in node["out"] if attribute not in relation.values]
    given = _by_name(relation.output, relation.columns, tracer)
    flows = _returned("groupByKey", None, given, new, tracer)
    added = {a: Value(flow, "key(...)", "key") for a, flow in zip(new, flows, strict=True)}
    return replace(relation.adding(added), output=node["out"])


@operator("TypedFilter")
def _typed_filter(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    relation = inputs[0]
    given = _by_name(relation.output, relation.columns, tracer)
    (flow,) = _returned("A typed filter", None, given, [-1], tracer)
    return relation.decided_by(Dependency.FILTER, [Value(flow)])
