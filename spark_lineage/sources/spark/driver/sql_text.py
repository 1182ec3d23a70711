"""Finds the parts of a SQL string in a job's source: what each holds, and where it stands."""

from __future__ import annotations

import ast
import logging
import re
from collections.abc import Mapping
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from spark_lineage.sources.spark.driver.program import JobProgram, text_of
from spark_lineage.sources.spark.driver.slots import Spelling, Use

#: Stands for a fetched value, and `_OTHER` for anything else that the program puts into the text.
HOLE = "__fetched__"
_OTHER = "__other__"
_NONE: Mapping[ast.AST, str] = {}
_FIELD = re.compile(r"\{[^{}]*\}")
_MOVES_NO_DATA = re.compile(
    r"(?i)\s*(ALTER\s+TABLE|ANALYZE|COMMENT|DESC|DROP|GRANT|MSCK|OPTIMIZE|REFRESH|SHOW|VACUUM)"
)
_PERCENT = re.compile(r"%(\(\w+\))?[\d.]*[sdfr]")


def template(node: ast.expr, program: JobProgram, known: Mapping[ast.AST, str] = _NONE) -> str:
    """The text of a string expression. `known` has that of the part that holds a fetched value."""
    if node in known:
        return known[node]
    field = HOLE if known else _OTHER
    match program.sole_value(node) if isinstance(node, ast.Name) else node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(values):
            return "".join(template(value, program, known) for value in values)
        case ast.FormattedValue(value) if text_of(program.sole_value(value)):
            return template(value, program)
        case ast.BinOp(left, ast.Add(), right):
            return template(left, program, known) + template(right, program, known)
        case ast.BinOp(left, ast.Mod()):
            return _PERCENT.sub(field, template(left, program, known))
        case ast.Call(ast.Attribute(value, "format")):
            return _FIELD.sub(field, template(value, program, known))
        case ast.Call(ast.Attribute(value, "strip")) | ast.Call(
            ast.Attribute(_, "dedent") | ast.Name("dedent"), [value]
        ):
            return template(value, program, known)
    return _OTHER


def uses(sql: str) -> list[Use]:
    """Where the hole stands. If that is not clear, it may be anywhere."""
    if _MOVES_NO_DATA.match(sql):
        return []
    found = [part.use for part in parts(sql) if any(HOLE in word for word in part.words)]
    return found or [Use("any")]


@lru_cache(maxsize=1024)
def parts(sql: str) -> tuple[Spelling, ...]:
    """Each column, condition and list of values; none for what cannot be parsed."""
    # sqlglot would warn of a statement that it does not know, and quote it, literals and all.
    log = logging.getLogger("sqlglot")
    was_disabled, log.disabled = log.disabled, True
    try:
        trees = [tree for tree in sqlglot.parse(sql, read="spark") if tree is not None]
    except (SqlglotError, RecursionError):
        return ()
    finally:
        log.disabled = was_disabled
    found: dict[int, tuple[Use, list[str], set[str]]] = {}
    for node in (node for tree in trees for node in tree.dfs()):
        if isinstance(node, exp.Literal | exp.Identifier | exp.Boolean | exp.Var):
            owner, use = _owner(node)
            _, constants, words = found.setdefault(id(owner), (use, [], set()))
            words.add(node.name.lower())
            constants += _constant(node)
    return tuple(Spelling(use, (*texts,), frozenset(words)) for use, texts, words in found.values())


def _constant(node: exp.Expr) -> list[str]:
    if isinstance(node, exp.Boolean):
        return [node.sql().lower()]
    if isinstance(node, exp.Literal):
        return ["-" * (isinstance(node.parent, exp.Neg) and node.is_number) + node.name]
    return []


def _owner(node: exp.Expr) -> tuple[exp.Expr, Use]:
    """The part that a node stands in."""
    while (use := _use(node)) is None and node.parent is not None:
        node = node.parent
    return node, use or Use("any")


def _use(node: exp.Expr) -> Use | None:
    if isinstance(node, exp.Table) and node.name != HOLE and not node.find(exp.Literal):
        return Use("name")
    if isinstance(node.parent, exp.Select) and node.arg_key == "expressions":
        if isinstance(node, exp.Column) and node.name == HOLE:
            return Use("any")  # any number of columns, and perhaps the rest of the query
        return Use("column", node.alias.lower() if node.alias and "__" not in node.alias else None)
    if isinstance(node, exp.Where | exp.Having) or node.arg_key == "on":
        return Use("condition")
    if isinstance(node, exp.Limit):
        return Use("limit")
    return Use("rows") if isinstance(node, exp.Values) else None
