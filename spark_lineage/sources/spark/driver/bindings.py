"""How a value gets from a name that is given it to all the places where that name is read."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Literal, NamedTuple

from spark_lineage.sources.spark.driver import calls
from spark_lineage.sources.spark.driver.program import Function, JobProgram
from spark_lineage.sources.spark.driver.slots import Role, Use


class Held(NamedTuple):
    """How an expression holds the value."""

    form: Literal[
        "rows",  # as they were fetched, so that a column's name still picks that column
        "value",
        "column",  # in a Column that has been given the name `detail`
        "text",  # in the holes of the SQL template `detail`
        "frame",  # it may be a DataFrame, whose use of the value is known already
    ]
    picked: str | None = None
    detail: str | None = None

    @property
    def changed(self) -> Held:
        return Held("value", self.picked)


class Bindings:
    """The expressions that hold one fetched value, and the uses that were found for it."""

    def __init__(self, program: JobProgram, *, whole: bool) -> None:
        self._program = program
        #: Otherwise code that is not in the program may call it, and read its variables.
        self._whole = whole
        self._seen: set[tuple[ast.AST, Held]] = set()
        self._changed: set[tuple[ast.AST, Held]] = set()
        self._waiting: list[tuple[ast.AST, Held]] = []
        self._uses: set[Use] = set()

    def _reach(self, nodes: Iterable[ast.AST], held: Held) -> None:
        new = {(node, held) for node in nodes} - self._seen
        self._seen |= new
        self._waiting += new

    def _use(self, role: Role, held: Held, name: str | None = None) -> None:
        self._uses.add(Use(role, name and name.lower(), held.picked))

    def _store(self, targets: Iterable[ast.AST], held: Held) -> None:
        for target in targets:
            match target:
                case ast.Name(name) | ast.arg(name) | ast.MatchAs(_, str(name)):
                    self._name(target, name, held)
                case ast.ExceptHandler(_, str(name)):
                    self._name(target, name, held)
                case ast.Attribute(owner, name):
                    self._reach(self._program.attributes.get(name, ()), held)
                    self._reach(self._program.attributes.get("__dict__", ()), held.changed)
                    self._reach(self._program.calls_of(calls.ALL_ATTRIBUTES), held.changed)
                    if self._program.dotted(owner) or not self._whole:
                        self._use("any", held)
                    elif not isinstance(owner, ast.Name) or owner.id not in ("self", "cls"):
                        self._change(owner, held)
                case ast.Subscript(owner) | ast.Call(ast.Attribute(owner)):
                    self._change(owner, held)
                case ast.Call():  # such as globals()
                    self._use("any", held)
                case _:
                    self._store(ast.iter_child_nodes(target), held)

    def _change(self, owner: ast.AST, held: Held, *, keeps: bool = False) -> None:
        """The value is put into an object, which has it under each of its names."""
        held = held if keeps else held.changed
        if (owner, held) in self._changed or isinstance(owner, ast.Constant):
            return
        self._changed.add((owner, held))
        self._store([owner], held)
        program = self._program
        if isinstance(owner, ast.Name):
            names = program.stores.get(program.variable(owner, owner.id), [])
        else:
            names = program.assigned_attributes.get(getattr(owner, "attr", ""), [])
        for source in (source for name in names for source in program.sources_of(name)):
            if isinstance(source, ast.Name | ast.Attribute | ast.Subscript):
                self._change(source, held, keeps=keeps)

    def _name(self, place: ast.AST, name: str, held: Held) -> None:
        program = self._program
        variable = program.variable(place, name)
        self._reach(program.loads.get(variable, ()), held)
        for call in program.calls_of(calls.ALL_VARIABLES):
            if variable[0] in program.enclosing(call):
                self._reach([call], held.changed)
        if isinstance(variable[0], ast.Module) or self._is_in_class(place):
            self._reach(program.attributes.get(name, ()), held)
            for other, dotted in program.imported.items():
                if dotted.endswith((f".{name}", ".*")):
                    alias = (other[0], name) if other[1] == "*" else other
                    self._reach(program.loads.get(alias, ()), held)
            if not self._whole:
                self._use("any", held)

    def _is_in_class(self, node: ast.AST) -> bool:
        owners = (
            o for o in self._program.enclosing(node) if isinstance(o, Function | ast.ClassDef)
        )
        return isinstance(next(owners, None), ast.ClassDef)

    def _define(self, function: ast.AST, held: Held) -> None:
        """The function gives the value, to its callers or to Spark."""
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            self._reach([function], held)
            return
        program, name = self._program, function.name
        self._name(function, name, held)
        owner = program.parents[function]
        if isinstance(owner, ast.ClassDef) and name in calls.CALLED_BY_SPARK:
            self._define(owner, held.changed)
            if name != "__call__":  # a table function's class makes a DataFrame by itself
                self._use("other", held)
        elif not self._is_named(function, name) and held.form != "frame":
            self._use("any", held)  # it is called in a way that cannot be seen

    def _is_named(self, function: ast.AST, name: str) -> bool:
        program = self._program
        imported = any(dotted.endswith(f".{name}") for dotted in program.imported.values())
        loaded = program.variable(function, name) in program.loads
        return loaded or imported or name in program.attributes

    def _bind(self, function: ast.AST, held: Held, at: int | str | None = None) -> None:
        """Gives the value to one parameter, by position or name, or else to all."""
        if not isinstance(function, Function):
            return
        spec = function.args
        positional = [p for p in (*spec.posonlyargs, *spec.args) if p.arg not in ("self", "cls")]
        named, rest = [*positional, *spec.kwonlyargs], [p for p in (spec.vararg, spec.kwarg) if p]
        chosen = (
            positional[at : at + 1] if isinstance(at, int) else [p for p in named if p.arg == at]
        )
        self._store(
            chosen or (rest if at is not None else named + rest), held if chosen else held.changed
        )
