"""Rules for the expressions that are more than a transformation of all their arguments."""

from __future__ import annotations

from collections.abc import Sequence

from spark_lineage.model import CONSTANT, Dependency, Flow, contents
from spark_lineage.model.functions import Function
from spark_lineage.sources.spark import gaps, spelling
from spark_lineage.sources.spark.expressions import Scope
from spark_lineage.sources.spark.registry import function
from spark_lineage.sources.spark.relation import reshaped
from spark_lineage.sources.spark.snapshot import Expr

Args = Sequence[Flow]


def picked(flows: Args) -> Flow:
    """One of these values, or an element of one, with its fields as they were."""
    return Flow.merge(flows).through(Dependency.TRANSFORMATION, keeps_shape=True)


def computed(flows: Args) -> Flow:
    return Flow.merge(flows).through(Dependency.TRANSFORMATION)


def _chosen(branches: Args, conditions: Args) -> Flow:
    return Flow.merge([picked(branches), Flow.merge(conditions).through(Dependency.CONDITIONAL)])


def _covers(whole: Flow, part: Flow) -> bool:
    return {s.column.root for s in part.sources} <= {s.column.root for s in whole.sources}


@function("SortOrder", "NamedArgumentExpression", "WithField", "SQLScalarFunction")
@function("Nvl", "Nvl2", "NullIf", "TryElementAt", "TryEval", "TranspiledPythonUDF")
def _wrapper(expr: Expr, args: Args, scope: Scope) -> Flow:
    return args[-1] if expr.kind == "SQLScalarFunction" else args[0]


@function(*spelling.CHECKS, "StaticInvoke")
def _check(expr: Expr, args: Args, scope: Scope) -> Flow:
    return args[0] if spelling.is_silent(expr) else computed(args)


@function("Cast")
def _cast(expr: Expr, args: Args, scope: Scope) -> Flow:
    shape = expr.details.get("shape")
    flow = reshaped(args[0], expr.details.get("from"), shape)
    if spelling.is_silent(expr):
        return flow
    return picked([flow]) if shape else computed([flow])


@function("If")
def _if(expr: Expr, args: Args, scope: Scope) -> Flow:
    test, _, otherwise = expr.args
    repacks = test.kind == "IsNull" and otherwise.kind == "CreateNamedStruct"
    if repacks and args[1] is CONSTANT and _covers(args[2], args[0]):
        # How Spark fits a struct to a table's type: the test adds nothing to the fields.
        return args[2]
    return Function.named("if").flow(args)


@function("BoundReference")
def _whole_row(expr: Expr, args: Args, scope: Scope) -> Flow:
    """How a typed Dataset's serializer refers to the object that it takes apart."""
    return Flow.merge(column.flow for column in scope.relation.columns)


@function("VariableReference")
def _variable(expr: Expr, args: Args, scope: Scope) -> Flow:
    message = "A SQL variable is used, which an earlier query may have set: source unknown."
    return Flow.unknown(gaps.unknown_source(message, "Use a subquery or a parameter in its place."))


@function("CaseWhen", "NullIfResult")
def _case(expr: Expr, args: Args, scope: Scope) -> Flow:
    pairs = len(args) - len(args) % 2
    return _chosen([*args[1:pairs:2], *args[pairs:]], args[:pairs:2])


@function("GetArrayItem", "GetMapValue")
def _element(expr: Expr, args: Args, scope: Scope) -> Flow:
    return Function.named("element_at").flow(args)


@function("GetStructField", "GetArrayStructFields")
def _field(expr: Expr, args: Args, scope: Scope) -> Flow:
    return args[0].field(expr.details["field"])


@function("CreateNamedStruct")
def _struct(expr: Expr, args: Args, scope: Scope) -> Flow:
    if any("name" not in key.details for key in expr.args[::2]):
        return computed(args)
    return Flow.row([key.details["name"] for key in expr.args[::2]], args[1::2])


@function("UpdateFields")
def _update_fields(expr: Expr, args: Args, scope: Scope) -> Flow:
    added = [flow for arg, flow in zip(expr.args, args, strict=True) if arg.kind == "WithField"]
    new = {name.lower(): flow for name, flow in zip(expr.details["set"], added, strict=True)}
    names = [field[0].lower() for field in expr.details["shape"]]
    return Flow.struct({name: new.get(name) or args[0].field(name) for name in names})


@function("AggregateExpression")
def _aggregate(expr: Expr, args: Args, scope: Scope) -> Flow:
    called = expr.args[0]
    picks = called.kind == "PivotFirst" or bool(scope.function(called).picks)
    flow = args[0].through(Dependency.AGGREGATION, keeps_shape=picks)
    return Flow.merge([flow, Flow.merge(args[1:]).through(Dependency.CONDITIONAL)])


@function("PivotFirst")
def _pivot(expr: Expr, args: Args, scope: Scope) -> Flow:
    return _chosen(args[1:], args[:1])


@function("WindowExpression")
def _window(expr: Expr, args: Args, scope: Scope) -> Flow:
    return Flow.merge([args[0], args[1].through(Dependency.WINDOW)])


@function("PreciseTimestampConversion")
def _time_window(expr: Expr, args: Args, scope: Scope) -> Flow:
    """Spark finds a window's bounds with a CASE on the very time that it rounds."""
    sources = args[0].sources
    direct = {source.column for source in sources if source.dependency.direct}
    kept = frozenset(s for s in sources if s.dependency.direct or s.column not in direct)
    return computed([Flow(mixed=kept, gaps=args[0].gaps)])


@function("Rank", "DenseRank", "PercentRank")
def _rank(expr: Expr, args: Args, scope: Scope) -> Flow:
    """Spark passes it the window's order keys as arguments."""
    return CONSTANT


@function("ScalarSubquery", "ListQuery")
def _subquery(expr: Expr, args: Args, scope: Scope) -> Flow:
    return Flow.merge(column.flow for column in scope.subquery(expr).columns)


@function("Exists")
def _exists(expr: Expr, args: Args, scope: Scope) -> Flow:
    return scope.subquery(expr).rows.through(Dependency.CONDITIONAL)


@function("ArrayTransform", "TransformValues", "ZipWith")
def _transform(expr: Expr, args: Args, scope: Scope) -> Flow:
    *collections, body = args
    flow = contents.transformed(picked([body.plain()]), collections)
    return contents.with_new_values(flow, args[0]) if expr.kind == "TransformValues" else flow


@function("TransformKeys")
def _transform_keys(expr: Expr, args: Args, scope: Scope) -> Flow:
    return contents.with_new_keys(computed(args), args[0])


@function("ArraysZip")
def _zip(expr: Expr, args: Args, scope: Scope) -> Flow:
    names = _field_names(expr)
    return contents.zipped(names, args) if names else computed(args)


@function("MapFromEntries")
def _from_entries(expr: Expr, args: Args, scope: Scope) -> Flow:
    return contents.map_from_entries(_field_names(expr), args[0])


def _field_names(expr: Expr) -> list[str]:
    """An earlier release's snapshot has none."""
    return [field[0] for field in expr.details.get("shape") or ()]
