"""Walks a plan from its leaves up, applying one rule to each node."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

from spark_lineage.model import CONSTANT, Dataset, Dependency, Field, Flow, Gap, Step
from spark_lineage.sources.spark import gaps
from spark_lineage.sources.spark.datasets import Datasets
from spark_lineage.sources.spark.declarations import Declarations
from spark_lineage.sources.spark.driver.fetches import Fetches
from spark_lineage.sources.spark.driver.slots import Slot, slot_of
from spark_lineage.sources.spark.expressions import Scope
from spark_lineage.sources.spark.registry import operator
from spark_lineage.sources.spark.relation import Relation, Value
from spark_lineage.sources.spark.remembered_plans import RememberedPlans
from spark_lineage.sources.spark.snapshot import Expr, Node, Snapshot

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ApplicationContext:
    """What all the plans of one application share."""

    datasets: Datasets
    declarations: Declarations
    remembered: RememberedPlans = field(default_factory=RememberedPlans)
    with_steps: bool = False
    fetches: Fetches = field(default_factory=lambda: Fetches({}, ""))
    #: The query that was traced last, if it is of the same command: as its snapshot, and its state.
    last_query: list[tuple[object, Tracer]] = field(default_factory=list)


class Tracer:
    """Traces the parts of one snapshot that are asked for, and notes what they read."""

    def __init__(self, snapshot: Snapshot, context: ApplicationContext) -> None:
        self.snapshot = snapshot
        self.context = context
        self.datasets = context.datasets
        self.declarations = context.declarations
        self.inputs: dict[Dataset, Dataset] = {}
        self.views: dict[Dataset, Dataset] = {}
        self.steps: list[Step] = []
        #: Every value that a select list computes, whether or not it is used.
        self.computed: list[Flow] = []
        #: What each recursive CTE has returned so far.
        self.loops: dict[int, Relation] = {}
        self._traced: dict[int, Relation] = {}
        self._outer: list[Mapping[int, Value]] = []
        #: The kind of node whose rule is running.
        self._operator = ""

    def trace(self, root: Node) -> Relation:
        # Without recursion, since a plan may be thousands of nodes deep.
        waiting = [root]
        while waiting:
            node = waiting[-1]
            feeding = self._feeding(node)
            if node.place in self._traced:
                waiting.pop()
            elif untraced := [child for child in feeding if child.place not in self._traced]:
                waiting.extend(reversed(untraced))
            else:
                inputs = [self._traced[child.place] for child in feeding]
                around, self._operator = self._operator, node.kind
                self._traced[node.place] = self._apply(node, inputs)
                self._operator = around
        return self._traced[root.place]

    def trace_query(self, query: Node) -> Relation:
        """A command often runs a write of the very same query, which need not be traced twice."""
        if self._traced or self.inputs:
            return self.trace(query)
        record, last = self.snapshot.record, self.context.last_query
        nodes = [node.fields for node in self.snapshot.nodes if not node.get("command")]
        key = query.place, nodes, record.get("names"), record.get("shapes")
        if last and last[0][0] == key:
            self._continue_from(last[0][1])
        relation = self.trace(query)
        last[:] = [(key, Tracer(self.snapshot, self.context)._continue_from(self))]
        return relation

    def _continue_from(self, other: Tracer) -> Tracer:
        self.inputs, self.views = dict(other.inputs), dict(other.views)
        self.steps, self.computed = list(other.steps), list(other.computed)
        self._traced = dict(other._traced)
        return self

    def trace_again(self, root: Node) -> Relation:
        """Trace a part of the plan without remembering the result."""
        traced, self._traced = self._traced, dict(self._traced)
        try:
            return self.trace(root)
        finally:
            self._traced = traced

    def correlated(self, subquery: Node, outer: Mapping[int, Value]) -> Relation:
        self._outer.append(outer)
        try:
            return self.trace(subquery)
        finally:
            self._outer.pop()

    def outer(self, attribute: int) -> Value | None:
        return next((s[attribute] for s in reversed(self._outer) if attribute in s), None)

    def scope(self, *relations: Relation) -> Scope:
        return Scope(self, Relation.combine(relations))

    def carried(self, place: Expr | Slot | None) -> Flow:
        """What a part of the plan may hold of the data that the driver has fetched."""
        if not self.context.fetches:
            return CONSTANT
        slot = slot_of(place, self._operator, self.snapshot) if isinstance(place, Expr) else place
        flow = self.context.fetches.carried(slot)
        for gap in flow.gaps:
            for dataset in gap.datasets:
                self.read(dataset)
        return flow

    def read(self, dataset: Dataset) -> None:
        if dataset not in self.inputs or (dataset.schema and not self.inputs[dataset].schema):
            self.inputs[dataset] = dataset

    def step(
        self, kind: str, name: str, relation: Relation, dataset: Dataset | None = None
    ) -> Relation:
        """Record a stage of the job that ends in this relation, if stages are wanted."""
        if not self.context.with_steps or self.loops:
            return relation
        schema = (dataset and dataset.schema) or self._schema(relation.output)
        self.steps.append(
            Step(kind=kind, name=name, schema=schema, after=relation.steps, dataset=dataset)
        )
        return replace(relation, steps=(len(self.steps) - 1,))

    def _schema(self, output: Sequence[int]) -> tuple[Field, ...]:
        fields: dict[str, Field] = {}
        for position, attribute in enumerate(output):
            name = self.snapshot.name(attribute).lower()
            unique = f"_c{position}" if name == "?" or name in fields else name
            fields[unique] = Field(unique, self.snapshot.type(attribute))
        return tuple(fields.values())

    @cached_property
    def under_pivots(self) -> Set[int]:
        """The places of the aggregates that Spark adds as a pivot's first phase."""
        if "PivotFirst" not in self.snapshot.functions:
            return frozenset()
        return {
            node["children"][0]
            for node in self.snapshot.nodes
            if any("PivotFirst/2" in item["e"] for item in node.get("aggregateExpressions", ()))
        }

    @cached_property
    def _definitions(self) -> Mapping[int, Node]:
        return {n["id"]: n for n in self.snapshot.nodes if n.kind == "CTERelationDef"}

    def _feeding(self, node: Node) -> list[Node]:
        match node.kind:
            case "WithCTE":  # a definition that nothing refers to reads nothing
                return [node.plan("plan")]
            case "CTERelationRef" if node["cteId"] in self._definitions:
                return [self._definitions[node["cteId"]]]
            case "UnionLoop":
                return [node.plan("anchor")]
            case "InMemoryRelation":
                return [node.plan("cacheBuilder")]
            case "DataSourceV2ScanRelation":
                return []
        return node.children

    def _apply(self, node: Node, inputs: Sequence[Relation]) -> Relation:
        rule = operator.find(node.kind)
        if rule is None:
            return self.unknown(node, inputs, gaps.unknown_node(node.kind))
        try:
            return rule(node, inputs, self)
        except Exception as error:
            log.debug("the rule for %s failed", node.kind, exc_info=True)
            gap = gaps.internal_error(f"Spark's {node.kind}", type(error).__name__)
            return self.unknown(node, inputs, gap)

    def unknown(self, node: Node, inputs: Sequence[Relation], gap: Gap) -> Relation:
        """The result of an operator with no rule: any input may reach any column or row."""
        scope = self.scope(*inputs)
        try:
            used = scope.values(node.expressions())
        except Exception:  # this is already the fallback for a rule that failed
            used = []
        relation = scope.relation
        everything = Flow.merge(value.flow for value in relation.columns).opaque(gap)
        selected = node.expressions("projectList", "aggregateExpressions")
        output = node.get("out") or [expr.id for expr in selected] or relation.output
        columns = []
        for attribute in output:
            kept = relation.values.get(attribute) if len(inputs) == 1 else None
            flow = kept.flow.opaque(gap) if kept else everything
            columns.append(Value(flow, self.snapshot.name(attribute), node.kind))
        known = [Flow(v.flow.shaped, v.flow.mixed, v.flow.fields) for v in used or relation.columns]
        deciding = Value(Flow.merge(known).opaque(gap))
        return relation.returning(output, columns).decided_by(Dependency.FILTER, [deciding])
