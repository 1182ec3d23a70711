"""Evaluates an expression: where its value comes from, how it reads, and its logic's digest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

from spark_lineage.model import CONSTANT, Dependency, Flow, digest
from spark_lineage.model.functions import Function
from spark_lineage.sources.spark import gaps, spelling
from spark_lineage.sources.spark.declarations import Declarations
from spark_lineage.sources.spark.driver.slots import without_keys
from spark_lineage.sources.spark.registry import function
from spark_lineage.sources.spark.relation import Relation, Value
from spark_lineage.sources.spark.snapshot import Expr, Node, Snapshot

_INLINED_UP_TO = 160


class EnclosingPlan(Protocol):
    """What an expression needs from the tracer of the plan that holds it."""

    snapshot: Snapshot
    declarations: Declarations
    computed: list[Flow]

    def correlated(self, subquery: Node, outer: Mapping[int, Value]) -> Relation: ...

    def outer(self, attribute: int) -> Value | None: ...

    def carried(self, place: Expr) -> Flow: ...


class Scope:
    """Evaluates expressions over one relation, and gathers what their subqueries add to it."""

    def __init__(self, tracer: EnclosingPlan, relation: Relation) -> None:
        self.tracer = tracer
        self._relation = relation
        self._subqueries: dict[int, Relation] = {}
        #: Lambda variables and common subexpressions.
        self._bound: dict[tuple[str, int], Value] = {}

    @property
    def relation(self) -> Relation:
        """The relation, now also decided by whatever decides its subqueries' rows."""
        if not self._subqueries:
            return self._relation
        inner = [subquery.returning((), ()) for subquery in self._subqueries.values()]
        return Relation.combine([self._relation, *inner])

    def subquery(self, expr: Expr) -> Relation:
        place = expr.details["plan"]
        if place not in self._subqueries:
            node = self.tracer.snapshot.nodes[place]
            self._subqueries[place] = self.tracer.correlated(node, self._relation.values)
        return self._subqueries[place]

    def values(self, exprs: Sequence[Expr]) -> list[Value]:
        return [self.value(expr) for expr in exprs]

    def value(self, root: Expr) -> Value:
        if root.kind == "Attribute":
            return self._attribute(root.id)
        value = self._evaluated(root)
        carried = self.tracer.carried(root)
        if carried is CONSTANT:
            return value
        text = without_keys(value.text, root)
        return value._replace(flow=Flow.merge([value.flow, carried]), text=text)

    def _evaluated(self, root: Expr) -> Value:
        if root.kind == "Attribute":
            return self._attribute(root.id)
        # Without recursion: a sum over a thousand columns is a thousand levels deep.
        done: list[Value] = []
        waiting = [(root, False)]
        while waiting:
            expr, ready = waiting.pop()
            if expr.kind == "Attribute":
                done.append(self._reference(expr.id, alone=root.kind == "Alias" and not done))
            elif ready:
                start = len(done) - len(expr.args)
                done[start:] = [self._apply(expr, done[start:])]
            elif expr.kind == "With" or (expr.args and expr.args[-1].kind == "LambdaFunction"):
                done.append(self._with_bindings(expr))
            else:
                waiting.append((expr, True))
                waiting.extend([(arg, False) for arg in reversed(expr.args)])
        value = done[0]
        if root.digest or len(value.logic) > _INLINED_UP_TO:
            return value._replace(logic=digest(value.logic, root.digest))
        return value

    def function(self, expr: Expr) -> Function:
        """What is known of the built-in function that an expression calls."""
        return Function.named(self.tracer.snapshot.functions.get(expr.kind, "").lstrip("="))

    def _attribute(self, attribute: int) -> Value:
        value = self._relation.values.get(attribute) or self.tracer.outer(attribute)
        if value is None:
            name = self.tracer.snapshot.name(attribute)
            gap = gaps.unknown_source(f"The plan does not show where {name} comes from.")
            return Value(Flow.unknown(gap), name, name)
        return value

    def _reference(self, attribute: int, alone: bool) -> Value:
        value = self._attribute(attribute)
        if len(value.text) > _INLINED_UP_TO * (4 if alone else 1):
            return value._replace(text=self.tracer.snapshot.name(attribute))
        return value

    def _apply(self, expr: Expr, args: list[Value]) -> Value:
        kind = expr.kind
        if kind == "Literal":
            details = expr.details
            return Value(
                flow=CONSTANT,
                text=details.get("sql", "?"),
                logic="?",
                place=None,
                constant=details.get("name"),
            )
        if kind in ("NamedLambdaVariable", "CommonExpressionRef"):
            return self._bound.get((kind, expr.id)) or Value(CONSTANT)
        if kind == "Alias":
            computed = expr.args[0].kind != "Attribute" or not args[0].place
            place = expr.details.get("at")
            return args[0]._replace(place=place) if place and computed else args[0]
        flows = [arg.flow for arg in args]
        rule = function.find(kind)
        if "udf" in expr.details:
            flow = self.tracer.declarations.call(expr.details["udf"], flows)
        elif rule is None:
            flow = self.function(expr).flow(flows)
        else:
            flow = rule(expr, flows, self)
        if spelling.is_silent(expr):
            return args[0] if flow is args[0].flow else args[0].with_flow(flow)
        if "plan" in expr.details:
            return self._describe_subquery(expr, flow)
        names = self.tracer.snapshot.functions
        if flow is not CONSTANT and (name := spelling.function_name(expr, names)):
            flow = flow.through(Dependency.TRANSFORMATION, keeps_shape=True, function=name)
        text = spelling.spell(expr, [arg.text for arg in args], names)
        logic = f"{kind}{spelling.particulars(expr)}({','.join([arg.logic for arg in args])})"
        return Value(flow, text, digest(logic) if len(logic) > _INLINED_UP_TO else logic)

    def _describe_subquery(self, expr: Expr, flow: Flow) -> Value:
        inner = self.subquery(expr)
        shown = ", ".join(column.text for column in inner.columns[:3])
        text = "EXISTS (SELECT ...)" if expr.kind == "Exists" else f"(SELECT {shown} ...)"
        return Value(flow, text, digest(expr.kind, *[column.logic for column in inner.columns]))

    def _with_bindings(self, expr: Expr) -> Value:
        if expr.kind == "With":
            for definition in expr.args[1:]:
                self._bound["CommonExpressionRef", definition.id] = self._evaluated(
                    definition.args[0]
                )
            return self._evaluated(expr.args[0])
        data = [self._evaluated(arg) for arg in expr.args if arg.kind != "LambdaFunction"]
        bodies = []
        for lambda_ in expr.args[len(data) :]:
            body, *variables = lambda_.args
            feeds = _feeds(expr.kind, [value.flow for value in data], len(variables))
            for place, (variable, flow) in enumerate(zip(variables, feeds, strict=True)):
                element = flow.through(Dependency.TRANSFORMATION, keeps_shape=True)
                bound = Value(element, variable.details["name"], f"${place}")
                self._bound["NamedLambdaVariable", variable.id] = bound
            result = self._evaluated(body)
            names = ", ".join(variable.details["name"] for variable in variables)
            bodies.append(result._replace(text=f"({names}) -> {result.text}"))
        return self._apply(expr, [*data, *bodies])


def _feeds(kind: str, data: list[Flow], variables: int) -> list[Flow]:
    """The collection that each variable of a lambda takes its values from."""
    if kind == "ZipWith":
        return data
    if kind == "MapZipWith":
        return [Flow.merge(data), *data]
    return [Flow.merge(data)] * variables


def named_values(scope: Scope, exprs: Sequence[Expr]) -> Mapping[int, Value]:
    """A select list, by the ids of its attributes and aliases."""
    values = {}
    for expr in exprs:
        values[expr.id] = value = scope.value(expr)
        if expr.args and expr.args[0].args:
            scope.tracer.computed.append(value.flow)
    return values
