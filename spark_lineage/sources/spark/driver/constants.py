"""The literals that a job's source spells out, with the place where it gives them to Spark."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from spark_lineage.sources.spark.driver import calls, sql_text
from spark_lineage.sources.spark.driver.program import JobProgram, called_name, text_of
from spark_lineage.sources.spark.driver.slots import Role, Spelling, Use

_DEEPEST = 100


def spellings_of(program: JobProgram) -> list[Spelling]:
    found: list[Spelling] = []
    for call in program.calls.get("sql", ()):
        for query in call.args[:1]:
            found += sql_text.parts(sql_text.template(query, program))
    for name, roles in calls.PUTS.items():
        for call in program.calls.get(name, ()) if roles else ():
            found += _given(call, roles[0], program)
    return [part for part in found if part.constants and part.use.role != "any"]


def _given(call: ast.Call, role: Role, program: JobProgram) -> Iterator[Spelling]:
    for name, node in _by_column(call, program):
        if (text := text_of(node)) and (called_name(call) == "selectExpr" or role == "condition"):
            for part in sql_text.parts(f"SELECT {text}"):
                yield part if role == "column" else part._replace(use=Use(role))
        else:
            constants = tuple(_spelled(node, program, 0))
            yield Spelling(Use(role, name), constants, frozenset(_words(node, program)))


def _words(node: ast.expr, program: JobProgram) -> Iterator[str]:
    waiting, seen = [node], {node}
    while waiting:
        for part in ast.walk(waiting.pop()):
            yield from re.findall(r"\w+", (text_of(part) or getattr(part, "attr", "")).lower())
            if isinstance(part, ast.Name) and (value := program.sole_value(part)) not in seen:
                seen.add(value)
                waiting.append(value)


def _by_column(call: ast.Call, program: JobProgram) -> Iterator[tuple[str | None, ast.expr]]:
    """Each expression that a DataFrame's method is given, with the name that it gets."""
    for argument in [*call.args, *[keyword.value for keyword in call.keywords]]:
        match node := program.sole_value(
            getattr(argument, "value", argument) if isinstance(argument, ast.Starred) else argument
        ):
            case ast.Dict(keys, values):
                named = [(text_of(key), value) for key, value in zip(keys, values, strict=True)]
            case ast.List(items) | ast.Tuple(items):
                named = [(alias_of(item), item) for item in items]
            case _ if called_name(call) == "withColumn" and call.args:
                named = [(text_of(call.args[0]), node)] if argument is not call.args[0] else []
            case _:
                named = [(alias_of(node), node)]
        yield from ((name and name.lower(), value) for name, value in named)


def alias_of(node: ast.AST) -> str | None:
    if isinstance(node, ast.Call) and called_name(node) in ("alias", "name") and node.args:
        return text_of(node.args[0])
    return None


def _spelled(node: ast.expr, program: JobProgram, depth: int) -> Iterator[str]:
    """The constants that are sure to be in the expression, as Java spells them."""
    inner: list[ast.expr] = []
    match program.sole_value(node) if depth < _DEEPEST else None:
        case ast.Constant(bool(value)):
            yield str(value).lower()
        case ast.Constant(str() | int() | float() as value):
            yield str(value)
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            yield str(-number)
        case ast.UnaryOp(_, operand) | ast.Starred(operand):
            inner = [operand]
        case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
            inner = [left, right]
        case ast.List(items) | ast.Tuple(items):
            inner = items
        case ast.Call(function, args) as call:
            name = called_name(call)
            if not (program.dotted(function) or "").startswith("pyspark."):
                inner = [function.value] if isinstance(function, ast.Attribute) else []
                inner += args if name in calls.COLUMN_METHODS else []
            elif name == "expr" and args and (text := text_of(args[0])):
                yield from (c for part in sql_text.parts(f"SELECT {text}") for c in part.constants)
            elif name not in ("col", "column"):
                inner = args
    for part in inner:
        yield from _spelled(part, program, depth + 1)
