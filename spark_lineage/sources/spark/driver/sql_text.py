"""Finds the parts of a SQL string in a job's source: what each holds, and where it stands."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp
from sqlglot.dialects.spark import Spark
from sqlglot.errors import SqlglotError

from spark_lineage.sources.spark.driver.program import Program, called_name, text_of
from spark_lineage.sources.spark.driver.slots import Use

#: Stands for whatever the program puts into the text.
_HOLE = "__hole__"
_FIELD = re.compile(r"\{[^{}]*\}")
_PERCENT = re.compile(r"%(\(\w+\))?[\d.]*[sdfr]")


class Part(NamedTuple):
    use: Use
    constants: tuple[str, ...] = ()
    has_hole: bool = True


def template(node: ast.expr, program: Program) -> str:
    """The text of a string expression, with a hole for each part that is not spelled out."""
    if (text := text_of(program.sole_value(node))) is not None:
        return text
    match node:
        case ast.JoinedStr(values):
            return "".join(text_of(value) or _HOLE for value in values)
        case ast.BinOp(left, ast.Add(), right):
            return template(left, program) + template(right, program)
        case ast.BinOp(left, ast.Mod()):
            return _PERCENT.sub(_HOLE, template(left, program))
        case ast.Call(ast.Attribute(value)) if called_name(node) == "format":
            return _FIELD.sub(_HOLE, template(value, program))
    return _HOLE


@lru_cache(maxsize=1024)
def parts(sql: str) -> tuple[Part, ...]:
    """What cannot be parsed, and a hole that stands in no known part, may be anywhere."""
    try:
        dialect = Spark()
        trees = [t for t in dialect.parser().parse(dialect.tokenize(sql), sql) if t is not None]
    except (SqlglotError, RecursionError):
        return (Part(Use("any")),)
    found: dict[int, tuple[Use, list[str], list[str]]] = {}
    for node in (node for tree in trees for node in tree.dfs()):
        if isinstance(node, exp.Literal | exp.Identifier | exp.Boolean | exp.Command | exp.Var):
            for owner, use in _owners(node):
                _, constants, texts = found.setdefault(id(owner), (use, [], []))
                texts.append(node.sql())
                constants += _constant(node)
    return tuple(
        Part(use, tuple(constants), any(_HOLE in text for text in texts))
        for use, constants, texts in found.values()
    )


def _constant(node: exp.Expr) -> list[str]:
    if isinstance(node, exp.Boolean):
        return [node.sql().lower()]
    if isinstance(node, exp.Literal):
        return ["-" * (isinstance(node.parent, exp.Neg) and node.is_number) + node.name]
    return []


def _owners(leaf: exp.Expr) -> Iterator[tuple[exp.Expr, Use]]:
    """The part that a leaf stands in. A table's name is in none, unless it is all one hole."""
    if isinstance(leaf.parent, exp.Table) and (leaf.parent.db or leaf.name != _HOLE):
        return
    node = leaf
    while node.parent is not None:
        if use := _use(node):
            yield node, use
            return
        node = node.parent
    yield node, Use("any")


def _use(node: exp.Expr) -> Use | None:
    if isinstance(node.parent, exp.Select) and node.arg_key == "expressions":
        if isinstance(node, exp.Column) and node.name == _HOLE:
            return Use("any")  # any number of columns, and perhaps the rest of the query
        return Use("column", node.alias.lower() if node.alias and _HOLE not in node.alias else None)
    if isinstance(node, exp.Where | exp.Having) or node.arg_key == "on":
        return Use("condition")
    if isinstance(node, exp.Limit):
        return Use("limit")
    return Use("rows") if isinstance(node, exp.Values) else None
