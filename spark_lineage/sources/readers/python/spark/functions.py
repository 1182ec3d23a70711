"""`pyspark.sql.functions`. Most are a call of their own name, and `functions.txt` lists them."""

from __future__ import annotations

import ast
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import TYPE_CHECKING

from spark_lineage.sources.readers.imitation import NotFollowedError
from spark_lineage.sources.readers.python.language import calls
from spark_lineage.sources.readers.python.language.operators import SCALARS, is_known
from spark_lineage.sources.readers.python.language.registry import FUNCTIONS, Imitation, method
from spark_lineage.sources.readers.python.language.values import (
    Builtin,
    Instance,
    Partial,
    Unknown,
    UserClass,
    UserFunction,
    Value,
    label_of,
    parts_of,
)
from spark_lineage.sources.readers.python.spark import columns
from spark_lineage.sources.readers.python.spark.columns import called, literal, made, named
from spark_lineage.sources.readers.python.spark.lowering import DataFrame, FrameColumn
from spark_lineage.sources.readers.python.spark.types import DataType, StructType, type_text
from spark_lineage.sources.sql.frames.steps import PREFIX
from spark_lineage.sources.sql.tracing.dispatch import registrar

if TYPE_CHECKING:
    from spark_lineage.sources.readers.python.language.evaluator import Evaluator

MODULE = "pyspark.sql.functions"
#: Those that SQL knows under another name.
_IN_SQL = {
    "approxCountDistinct": "approx_count_distinct",
    "create_map": "map",
    "mean": "avg",
    "negate": "negative",
    "toDegrees": "degrees",
    "toRadians": "radians",
    "timestamp_add": f"{PREFIX}value",
    "timestamp_diff": f"{PREFIX}value",
    "bitwiseNOT": f"{PREFIX}value",
    "bitwise_not": f"{PREFIX}value",
}
_MOST_CLOSED_OVER = 500
_DISTINCT = re.compile(r"(\w+?)(?:Distinct|_distinct)")
_SPECIAL: dict[str, Imitation] = {name: columns.ordering(name) for name in columns.ORDERS}
_special = registrar(_SPECIAL)


def signatures() -> Iterator[tuple[str, Sequence[str]]]:
    """Each function, with its parameters if any of them takes a literal."""
    for line in (files(__package__) / "functions.txt").read_text("utf-8").splitlines():
        name, has_parameters, parameters = line.partition(":")
        if has_parameters and not line.startswith("#"):
            yield name, parameters.split()
        elif not line.startswith("#"):
            yield from ((each, ()) for each in line.split())


def _general(name: str, parameters: Sequence[str]) -> Imitation:
    distinct = (
        _DISTINCT.fullmatch(name)
        if name.startswith(("count", "sum", "listagg", "string"))
        else None
    )
    start = f"{distinct[1]}(DISTINCT " if distinct else f"{_IN_SQL.get(name, name)}("
    places = {each.lstrip("'*"): place for place, each in enumerate(parameters)}

    def imitation(run: Evaluator, /, *args: Value, **kwargs: Value) -> FrameColumn:
        given = dict(enumerate(args))
        for key, value in kwargs.items():
            given[places.get(key, len(given))] = value
        arguments: list[FrameColumn] = []
        for place in range(max(given, default=-1) + 1):
            is_literal = bool(parameters) and parameters[min(place, len(parameters) - 1)][0] == "'"
            arguments += _argument(run, given.get(place), is_literal=is_literal)
        return made(run, f"{start}{', '.join(each.sql for each in arguments)})")

    return imitation


def _argument(run: Evaluator, value: Value, *, is_literal: bool) -> list[FrameColumn]:
    if isinstance(value, UserFunction | Partial | Builtin):
        return [_lambda(run, value)]
    if isinstance(value, StructType):
        return [literal(run, type_text(run, value))]
    if is_literal:
        return [literal(run, value)]
    is_name = (str, Unknown)
    each = columns.items(run, value)
    return [
        named(run, one)
        if isinstance(one, is_name) and not _is_number(run, one)
        else literal(run, one)
        for one in each
    ]


def _is_number(run: Evaluator, value: Value) -> bool:
    """Whether something unknown cannot be a column's name."""
    if not isinstance(value, Unknown):
        return False
    return value.is_number or {taint.kind for taint in value.taints} == {"count"}


def _lambda(run: Evaluator, body: Value) -> FrameColumn:
    count = len(body.node.args.args) - len(body.defaults) if isinstance(body, UserFunction) else 1
    names = [f"{PREFIX}{letter}{len(run.activations)}" for letter in "xyz"[:count]]
    parameters = [replace(made(run, name), parts=(name,)) for name in names]
    origin, result = run.origin, run.call(body, *parameters)
    run.origin = origin
    return made(run, f"({', '.join(names)}) -> {literal(run, result).sql}")


_SPECIAL.update(
    col=lambda run, col: named(run, col),
    column=lambda run, col: named(run, col),
    lit=lambda run, col: literal(run, col),
    expr=lambda run, str: columns.expression(run, str),
    broadcast=lambda run, df: df,
    when=lambda run, condition, value: columns.when(run, None, condition, value),
)


@_special("struct")
def _struct(run: Evaluator, /, *cols: Value) -> FrameColumn:
    fields = [named(run, each) for each in columns.listed(run, cols)]
    if any(field.hidden_by for field in fields):
        return called(run, f"{PREFIX}value", fields)
    items = [each.sql if each.path and not each.aliases else each.item() for each in fields]
    return made(run, f"struct({', '.join(items)})")


@_special("arrays_zip")
def _zip(run: Evaluator, /, *cols: Value) -> FrameColumn:
    """An alias names a field, as in a struct."""
    arrays = [named(run, each) for each in columns.listed(run, cols)]
    if any(array.hidden_by for array in arrays):
        return called(run, "arrays_zip", arrays)
    items = [each.item() if each.aliases else each.sql for each in arrays]
    return made(run, f"arrays_zip({', '.join(items)})")


def _first_or_last(name: str) -> Imitation:
    def imitation(run: Evaluator, col: Value, ignorenulls: Value = False) -> FrameColumn:
        column = called(run, name, [named(run, col)])
        return column if ignorenulls is False else made(run, f"{column.sql} IGNORE NULLS")

    return imitation


_SPECIAL.update(first=_first_or_last("first"), last=_first_or_last("last"))


@_special("call_function", "call_udf")
def _call_by_name(run: Evaluator, name: str, /, *cols: Value) -> FrameColumn:
    if not is_known(name) or not re.fullmatch(r"[\w.]+", name):
        raise NotFollowedError
    return called(run, name, [named(run, each) for each in cols])


@dataclass(frozen=True, eq=False)
class _Udf:
    body: Value
    returns: str


@_special("udf", "pandas_udf", "arrow_udf")
def udf(run: Evaluator, f: Value = None, returnType: Value = None, *_: Value, **__: Value) -> Value:
    if f is None or isinstance(f, str | StructType | DataType):  # as a decorator with arguments
        return Partial(Builtin("udf", udf), (), {"returnType": returnType or f})
    return f if isinstance(f, _Udf) else _Udf(f, type_text(run, returnType))


method(_Udf, "asNondeterministic")(lambda run, function: function)


@method(_Udf, "__call__")
def _call_udf(run: Evaluator, function: _Udf, /, *cols: Value) -> Value:
    """As for the listener, a transformation of its arguments; and of what it closes over."""
    if cols and isinstance(cols[0], UserFunction):  # a decorator, which was given an unknown type
        return _Udf(cols[0], "")
    name = label_of(function.body)
    is_own = name.isidentifier() and name.isascii() and name not in ("lambda", "value", *_SQL_NAMES)
    arguments = [named(run, each) for each in cols]
    arguments += [literal(run, each) for each in fetched_for(run, function)]
    arguments.append(made(run, f"{PREFIX}code({_checksum(run, function)})"))
    column = called(run, name if is_own else f"{PREFIX}value", arguments)
    is_struct = "struct" in function.returns and "?" not in function.returns
    return made(run, f"CAST({column.sql} AS {function.returns})") if is_struct else column


def fetched_for(run: Evaluator, function: _Udf) -> list[Unknown]:
    """The values from other data that a UDF's code can come to."""
    return [
        value if isinstance(value, Unknown) else run.derived("value", value)
        for value in _closure(run, function)
        if any(taint.kind not in ("column", "names") for taint in run.taints(value))
    ]


def _closure(run: Evaluator, function: _Udf) -> list[Value]:
    """A UDF's function, and all that its code can come to."""
    seen: dict[int, Value] = {}
    for value in (waiting := [function.body]):
        if id(value) not in seen and len(seen) < _MOST_CLOSED_OVER:
            seen[id(value)] = value
            waiting += _held_by(value)
    run.spend(len(seen))
    return list(seen.values())


def _held_by(value: Value) -> list[Value]:
    if isinstance(value, Partial):
        return [value.function, *value.args, *value.kwargs.values()]
    if isinstance(value, Instance | UserClass):
        # Its DataFrames could not be sent to an executor, so its code cannot be using them.
        members = [v for v in value.names.values() if not isinstance(v, DataFrame)]
        return [*members, *([value.of] if isinstance(value, Instance) else value.bases)]
    if not isinstance(value, UserFunction):
        return []
    names = {node.id: None for node in ast.walk(value.node) if isinstance(node, ast.Name)}
    scopes, local = list(value.scope.outwards()), calls.local_names(value.node)
    found = (
        [s.names[name] for s in scopes if name in s.names] for name in names if name not in local
    )
    values = [*(each[0] for each in found if each), *value.defaults.values()]
    return [each for each in values if not isinstance(each, DataFrame)]


def _checksum(run: Evaluator, function: _Udf) -> int:
    """Of the operations and constants that a UDF can come to, and not of comments or names."""
    closure = _closure(run, function)
    nodes = [n for each in closure if isinstance(each, UserFunction) for n in ast.walk(each.node)]
    notes = [node.value for node in nodes if isinstance(node, ast.Expr)]
    kinds = ast.operator | ast.cmpop | ast.boolop | ast.unaryop
    steps = [type(node).__name__ for node in nodes if isinstance(node, kinds)]
    steps += [node.attr for node in nodes if isinstance(node, ast.Attribute)]
    steps += [
        ascii(n.value)
        for n in nodes
        if isinstance(n, ast.Constant) and n not in notes and n.value != ""
    ]
    steps += dict.fromkeys(
        ascii([part for part in parts_of(each) if isinstance(part, SCALARS) and is_known(part)])
        for each in closure
    )
    return zlib.crc32(ascii(steps).encode())


def _all() -> Mapping[str, Callable[..., Value]]:
    return {name: _general(name, parameters) for name, parameters in signatures()} | _SPECIAL


_SQL_NAMES = frozenset(_all())
FUNCTIONS.update({f"{MODULE}.{name}": imitation for name, imitation in _all().items()})
