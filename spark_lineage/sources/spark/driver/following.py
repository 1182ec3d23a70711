"""Follows a fetched value forwards through a job's source, to where Spark is given it.

It must never miss a way, and may find one too many. So it ignores the order of statements, takes
all methods of one name for the same, and lets a call that it does not know put the value anywhere.
"""

from __future__ import annotations

import ast
from collections import Counter

from spark_lineage.sources.spark.driver import calls, sql_text
from spark_lineage.sources.spark.driver.bindings import Bindings, Held
from spark_lineage.sources.spark.driver.constants import alias_of
from spark_lineage.sources.spark.driver.program import JobProgram, called_name, text_of
from spark_lineage.sources.spark.driver.slots import Role, Use

_COLLECTIONS = (ast.List, ast.Tuple, ast.Set, ast.ListComp, ast.SetComp, ast.GeneratorExp)
_PASS_ON = (ast.Starred, ast.BoolOp, ast.Await, ast.Lambda, ast.FormattedValue)
_MOST_TEXTS = 8


class Follower(Bindings):
    def __init__(self, program: JobProgram, *, whole: bool) -> None:
        super().__init__(program, whole=whole)
        self._texts: Counter[ast.AST] = Counter()
        #: Methods that are not known. One of a fetched object's own, as of pandas, makes no plan.
        self._unknown: list[tuple[ast.expr, Role, Held]] = []
        # With pandas on Spark, Python's own operators build plans.
        self._operators_plan = "pandas_api" in program.calls or any(
            name.startswith("pyspark.pandas") for name in program.imported.values()
        )

    def uses(self, fetch: ast.Call) -> set[Use]:
        self._reach([fetch], Held("rows" if called_name(fetch) in calls.FETCHES else "value"))
        found = self._follow()
        # Almost any error may quote the value. Few handlers that pass an error on make a plan of
        # it, so only those count that are seen to.
        errors = Follower(self._program, whole=self._whole)
        errors._raise(Held("value"))
        return found | {use for use in errors._follow() if use.role != "any"}

    def _raise(self, held: Held) -> None:
        self._store(self._program.handlers, held.changed)
        self._reach(self._program.calls_of(calls.LAST_ERROR), held.changed)

    def _print(self, held: Held) -> None:
        """What is printed, logged or written may go to any file in memory."""
        self._reach(self._program.calls_of(calls.IN_MEMORY), held.changed)

    def _follow(self) -> set[Use]:
        while self._waiting:
            self._step(*self._waiting.pop())
        fetched = {node for node, held in self._seen if held.form != "frame"}
        for receiver, role, held in self._unknown:
            if receiver not in fetched:
                self._use(role, held)
        return self._uses

    def _step(self, node: ast.AST, held: Held) -> None:
        parent = self._program.parents[node]
        if self._operators_plan and isinstance(parent, ast.BinOp | ast.Compare | ast.Assign):
            targets = getattr(parent, "targets", [parent])
            if not all(isinstance(target, ast.Name | ast.Tuple) for target in targets):
                self._use("any", held)
        match parent:
            case ast.Assign(targets):
                self._store(targets, held)
            case ast.AugAssign(target):
                self._change(target, held)  # a list or a set changes in place
            case ast.NamedExpr(target):
                self._store([target], held)
                self._reach([parent], held)
            case ast.AnnAssign(target) | ast.withitem(_, ast.expr() as target):
                self._store([target], held)
            case ast.For(target) | ast.AsyncFor(target) | ast.comprehension(target):
                if node is parent.iter:
                    self._store([target], held)
                else:
                    self._reach([self._program.parents[parent]], held.changed)
            case ast.Return() | ast.Yield() | ast.YieldFrom():
                self._define(self._program.scope_of(parent), held)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():  # its decorator
                self._define(parent, held.changed)
            case ast.arguments():  # a default
                self._bind(self._program.parents[parent], held)
            case ast.If() | ast.While() | ast.Match() | ast.match_case():
                self._decide(parent, held.changed)
            case ast.Call(function) if node is function:
                self._reach([parent], held)
            case ast.Call():
                self._give(parent, node, held)
            case ast.keyword() if isinstance(call := self._program.parents[parent], ast.Call):
                self._give(call, parent, held)
            case ast.Attribute(ctx=ast.Load()):
                self._member(parent, held)
            case ast.Subscript(value, key, ast.Load()) if node is value:
                self._reach([parent], _picked(held, text_of(key)))
            case ast.Subscript(value, _, ast.Load()):  # df[df.id > n]
                self._unknown += [(value, "condition", held), (value, "column", held)]
                self._reach([parent], held.changed)
            case ast.Raise():
                self._raise(held)
            case ast.Subscript(value, _, ast.Store()) if node is not value:
                self._change(value, held)
            case ast.Dict(keys, values) if node in values:
                name = text_of(keys[values.index(node)])
                given = self._program.parents[parent]
                named = isinstance(given, ast.Call) and called_name(given) == "withColumns"
                self._reach([parent], Held("column", held.picked, name) if named else held.changed)
            case ast.JoinedStr() | ast.BinOp(op=ast.Add() | ast.Mod()):
                self._reach([parent], self._in_text(parent, node, held))
            case ast.IfExp(test):
                self._reach([parent], held.changed if node is test else held)
            case ast.expr():
                keeps = isinstance(parent, (*_COLLECTIONS, *_PASS_ON))
                self._reach([parent], held if keeps else held.changed)

    def _in_text(self, text: ast.expr, part: ast.AST, held: Held) -> Held:
        self._texts[text] += 1
        if self._texts[text] > _MOST_TEXTS:  # a loop that adds to a string
            return held.changed
        inner = held.detail if held.form == "text" else None
        found = sql_text.template(text, self._program, {part: inner or sql_text.HOLE})
        return Held("text", held.picked, found)

    def _decide(self, branching: ast.AST, held: Held) -> None:
        """What is assigned under a condition tells something of it. Which plan runs is no value."""
        for node in ast.walk(branching):
            value = getattr(node, "value", None)
            if isinstance(node, ast.MatchAs):
                self._store([node], held)
            elif isinstance(
                node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Return | ast.Yield
            ):
                if value and not any(_makes_frame(part) for part in ast.walk(value)):
                    self._reach([value], held)
            elif isinstance(node, ast.Call):
                self._fill(node.func, held)

    def _fill(self, function: ast.AST, held: Held) -> None:
        """If it is a method such as `append`, its object is given the value."""
        if isinstance(function, ast.Attribute) and function.attr in calls.STORES:
            self._change(function.value, held)

    def _member(self, attribute: ast.Attribute, held: Held) -> None:
        call = self._program.parents[attribute]
        if not isinstance(call, ast.Call) or call.func is not attribute:
            self._reach([attribute], _picked(held, attribute.attr))
            return
        if attribute.attr == "transform" and held.form != "frame":  # by a fitted model
            self._use("any", held)
            self._reach([call], Held("frame", held.picked))
        elif name := alias_of(call):
            self._reach([call], held if held.form == "frame" else Held("column", held.picked, name))
        elif not _makes_frame(call):
            keeps = held.form == "frame" or attribute.attr in ("asDict", "strip")
            self._reach([call], held if keeps else held.changed)
            self._call_back(call, held)
            if held.form != "frame" and isinstance(self._program.parents[call], ast.Expr):
                self._print(held)  # as pandas' to_csv does

    def _give(self, call: ast.Call, argument: ast.AST, held: Held) -> None:
        program, name = self._program, called_name(call)
        receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
        dotted = (program.dotted(call.func) or "").removeprefix("pyspark.shell.")
        package = dotted.split(".")[0]
        self._call_back(call, held)
        own = package not in calls.PURE_PACKAGES and self._enter(call, argument, held)
        if name in calls.LOGS and package not in ("pyspark", "math", "numpy"):
            self._print(held)
            return
        if package in calls.PURE_PACKAGES or (not receiver and name in calls.PURE_BUILTINS):
            keeps = name in ("list", "sorted", "next", "iter", "reversed", "enumerate", "dedent")
            self._reach([call], held if keeps or held.form == "frame" else held.changed)
            if dotted.startswith("pyspark.pandas"):
                self._use("any", held)
            elif package and isinstance(program.parents[call], ast.Expr):  # as heappush does
                for other in call.args:
                    if isinstance(other, ast.Name) and other is not argument:
                        self._change(other, held)
        elif receiver and (name == "sql" or name in calls.PUTS):
            self._put(call, argument, held)
        elif receiver and name in calls.STORES:
            self._change(receiver, held, keeps=name == "append")
            self._reach([call], held.changed)
        elif held.form == "frame":
            self._reach([call], held)
        elif receiver and name in calls.PURE_METHODS:
            self._reach(
                [call], self._in_text(call, argument, held) if name == "format" else held.changed
            )
        elif not own:
            self._reach([call], held.changed)
            if receiver and not self._operators_plan:
                self._unknown.append((receiver, "any", held))
            else:
                self._use("any", held)

    def _enter(self, call: ast.Call, argument: ast.AST, held: Held) -> bool:
        """Follows the value into the program's own functions of that name, if there are any."""
        found = self._program.definitions_of(call.func)
        at: int | str | None = getattr(argument, "arg", None)
        if argument in call.args and not any(isinstance(a, ast.Starred) for a in call.args):
            at = call.args.index(argument)
        for definition in found:
            if isinstance(definition, ast.ClassDef):
                self._reach([call], held.changed)
                inherits = self._program.definitions.get("__init__", [])
                for method in (
                    inherits if definition.bases else set(definition.body) & set(inherits)
                ):
                    self._bind(method, held, at)
                fields = [s.target for s in definition.body if isinstance(s, ast.AnnAssign)]
                self._store(fields, held.changed)
            else:
                self._bind(definition, held, at)
        return bool(found)

    def _call_back(self, call: ast.Call, held: Held) -> None:
        """What is given along with the value may be called with it, or filled with it."""
        if held.form == "frame":
            return
        for argument in [*call.args, *[keyword.value for keyword in call.keywords]]:
            self._fill(argument, held)
            for function in self._program.definitions_of(argument):
                self._bind(function, held)
        for keyword in call.keywords:
            if keyword.arg == "out":
                self._change(keyword.value, held)
            elif keyword.arg == "inplace" and isinstance(call.func, ast.Attribute):
                self._change(call.func.value, held)

    def _put(self, call: ast.Call, argument: ast.AST, held: Held) -> None:
        method = called_name(call)
        if held.form == "frame" and method in ("join", "merge") and argument in call.args[:1]:
            self._reach([call], held)
        elif method == "sql":
            text = held.detail if held.form == "text" and argument in call.args[:1] else None
            for use in sql_text.uses(text) if text else [Use("any")]:
                self._use(use.role, held, use.name)
        elif (
            method == "join"
            and isinstance(call.func, ast.Attribute)
            and text_of(call.func.value) is not None
        ):
            self._reach([call], held.changed)
        else:
            name = held.detail if held.form == "column" else None
            if method == "withColumn":
                name = text_of(self._program.sole_value(call.args[0])) if call.args else None
            if method == "agg" and "pivot" in self._program.calls:
                name = None  # the pivot's values name the columns
            for role in calls.PUTS[method]:
                self._use(role, held, name if role == "column" else None)
            if method in calls.ALSO_ELSEWHERE:
                self._reach([call], Held("frame", held.picked))
            if method in calls.STORES and isinstance(call.func, ast.Attribute):
                self._change(call.func.value, held)


def _picked(held: Held, name: str | None) -> Held:
    if held.form == "rows" and name is not None:
        return Held("value", name.lower())
    return held if held.form in ("rows", "frame") else held.changed


def _makes_frame(node: ast.AST) -> bool:
    """Whether it is a call that only Spark has, of those that give a DataFrame or write one."""
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return False
    name = node.func.attr
    return name == "sql" or (name in calls.PUTS and name not in calls.ALSO_ELSEWHERE)
