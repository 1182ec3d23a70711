"""An expression as Spark spells it in the name of a column, as in `(price * 2)`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

from sqlglot import exp

from spark_lineage.model.secrets import pattern
from spark_lineage.sources.sql.syntax.rewriter import INTERNAL, internal
from spark_lineage.sources.sql.syntax.types import parse_type
from spark_lineage.sources.sql.tracing import result_types as types
from spark_lineage.sources.sql.tracing import stars
from spark_lineage.sources.sql.tracing.dispatch import name_of, value_of
from spark_lineage.sources.sql.tracing.expressions import cast_of, dotted, field_of
from spark_lineage.sources.sql.tracing.functions import called
from spark_lineage.sources.sql.tracing.logic import put_in_name
from spark_lineage.sources.sql.tracing.plain_calls import is_spelt_as_called
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import SqlValue

_FORMS: dict[type, str] = {
    exp.Add: "({} + {})",
    exp.Sub: "({} - {})",
    exp.Mul: "({} * {})",
    exp.Div: "({} / {})",
    exp.Mod: "({} % {})",
    exp.IntDiv: "({} div {})",
    exp.EQ: "({} = {})",
    exp.NEQ: "(not ({} = {}))",
    exp.GT: "({} > {})",
    exp.GTE: "({} >= {})",
    exp.LT: "({} < {})",
    exp.LTE: "({} <= {})",
    exp.NullSafeEQ: "({} <=> {})",
    exp.NullSafeNEQ: "(not ({} <=> {}))",
    exp.And: "({} and {})",
    exp.Or: "({} or {})",
    exp.BitwiseAnd: "({} & {})",
    exp.BitwiseOr: "({} | {})",
    exp.BitwiseXor: "({} ^ {})",
    exp.DPipe: "concat({}, {})",
    exp.Like: "{} like {}",
    exp.ILike: "ilike({}, {})",
    exp.RegexpLike: "rlike({}, {})",
}
#: By name and number of arguments: the calls that Spark spells in another way.
_CALLS = {
    ("if", 3): "(if({}, {}, {}))",
    ("round", 1): "round({}, 0)",
    ("bround", 1): "bround({}, 0)",
    ("substr", 2): "substr({}, {}, 2147483647)",
    ("substring", 2): "substring({}, {}, 2147483647)",
    ("regexp_replace", 3): "regexp_replace({}, {}, {}, 1)",
    ("months_between", 2): "months_between({}, {}, true)",
    ("split", 2): "split({}, {}, -1)",
    ("trim", 2): "trim(both {} from {})",
    ("extract", 2): "extract({} from {})",
    ("first", 2): "first({})",
    ("last", 2): "last({})",
}
_TYPES = {"decimal": "decimal(10,0)", "real": "float", "timestamp_ltz": "timestamp"}
_PLAIN_TYPE = re.compile(
    r"boolean|(?:tiny|small|big)?int|float|double|string|binary|date|timestamp(?:_ntz)?|variant"
    r"|decimal\(\d+,\d+\)"
)
_NULLARY = ("current_date", "current_timestamp", "current_user")
_DAYS = frozenset({"int", "smallint", "tinyint"})
_PASSING = (exp.Paren, exp.Case, exp.If, exp.Filter, exp.Distinct)
_TYPE_OF_AN_ARGUMENT = {"if", *types.COMMON_TYPE, *types.SAME_TYPE, *types.ELEMENT_TYPE}
_DEEPEST = 20


class _UnknownSpellingError(Exception):
    """Only Spark itself could say how it spells an expression."""


def spark_name(node: exp.Expr, scope: SelectScope, words: Sequence[str] = ()) -> str | None:
    """None where it is not sure how, or where a literal would leak in the name.

    `words` are the expression's own. They show what the tree has lost.
    """
    nodes = list(node.walk()) if "NOT" in words else []
    is_not = sum(type(n) is exp.NullSafeEQ or _is_negated_test(n) for n in nodes)
    signs = plus_signs(node, words)
    if signs and not (signs == 1 and words[0] == "+" and dotted(node)):
        return None
    if is_not > sum(pair == ("IS", "NOT") for pair in pairwise(words)) + words.count("<=>"):
        return None
    try:
        name = _Speller(scope).spelt(node).lower()
    except _UnknownSpellingError:
        return None
    return f"(+ {name})" if signs else name


def plus_signs(node: exp.Expr, words: Sequence[str]) -> int:
    """How many stand before a value. The tree has lost those."""
    count = words.count("+")
    return count and max(0, count - sum(type(each) is exp.Add for each in node.walk()))


def _is_negated_test(node: exp.Expr) -> bool:
    return type(node) is exp.Is and (type(node.parent) is exp.Not or bool(node.args.get("negate")))


class _Speller:
    def __init__(self, scope: SelectScope) -> None:
        self._scope = scope
        self._depth = 0

    def spelt(self, node: exp.Expr) -> str:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise _UnknownSpellingError
        if type(node) is exp.Literal:
            text = _literal(node)
        else:
            text = self._operation(node) or self._operand(node) or self._call(node)
        self._depth -= 1
        return text

    def _all(self, nodes: Sequence[exp.Expr]) -> list[str]:
        texts = []
        for node in nodes:
            several = stars.several(node, self._scope)
            names = [getattr(entry, "name", "") for entry in several or ()]
            if not all(names):
                raise _UnknownSpellingError
            texts += names or [self.spelt(node)]
        return texts

    def _type(self, node: exp.Expr) -> str:
        is_today = dotted(node) == ["current_date"] or called(node) in ("to_date", "current_date")
        return "date" if is_today else value_of(node, self._scope).type or ""

    def _operation(self, node: exp.Expr) -> str:
        this = node.args.get("this")
        if type(node) in _FORMS:
            sides = self._all([node.this, node.expression])
            if type(node) in (exp.Add, exp.Sub) and (days := self._days(node, sides)):
                return days
            text = _FORMS[type(node)].format(*sides)
            return f"(not {text})" if node.args.get("negate") else text
        if type(node) is exp.Is and type(node.expression) is exp.Null:
            return f"({self.spelt(node.this)} is {'not ' * _is_negated_test(node)}null)"
        if type(node) is exp.Not:
            return (
                self.spelt(node.this) if type(this) is exp.Is else f"(not {self.spelt(node.this)})"
            )
        if type(node) is exp.Neg:
            return ("-{}" if type(this) is exp.Literal and this.is_number else "(- {})").format(
                self.spelt(node.this)
            )
        if type(node) is exp.BitwiseNot:
            return f"~{self.spelt(node.this)}"
        if type(node) is exp.Between:
            return (
                f"between({', '.join(self._all([node.this, node.args['low'], node.args['high']]))})"
            )
        # The rewriter makes one string of a list of literals.
        if type(node) is exp.In and node.expressions and " , " not in node.expressions[0].name:
            return f"({self.spelt(node.this)} in ({', '.join(self._all(node.expressions))}))"
        if type(node) is exp.Case:
            return self._case(node)
        if type(node) is exp.Filter:
            return f"{self.spelt(node.this)} filter (where {self.spelt(node.expression.this)})"
        if type(node) is exp.Distinct:
            return f"distinct {', '.join(self._all(node.expressions))}"
        return ""

    def _days(self, node: exp.Expr, sides: Sequence[str]) -> str:
        """A date and a number are added by a function."""
        nodes = [node.this, node.expression]
        kinds = [
            "date" if text.startswith(("date_add(", "date_sub(")) else self._type(each)
            for each, text in zip(nodes, sides, strict=True)
        ]
        for place in range(1 + (type(node) is exp.Add)):
            may_count_days = kinds[1 - place] in ("", *_DAYS)
            if not kinds[place] and may_count_days and self._may_be_a_date(nodes[place]):
                raise _UnknownSpellingError
        if any(kind.startswith("interval") for kind in kinds):
            raise _UnknownSpellingError
        if kinds.count("date") != 1:
            return ""
        day, other = sides if kinds[0] == "date" else sides[::-1]
        if _DAYS.isdisjoint(kinds):
            raise _UnknownSpellingError
        return f"date_{node.key}({day}, {other})"

    def _may_be_a_date(self, node: exp.Expr) -> bool:
        """Whether a column of unknown type may pass its type on to the value."""
        if dotted(node) is not None or type(node) in (exp.Dot, exp.Bracket):
            return not self._type(node)
        passes = type(node) in _PASSING or called(node) in _TYPE_OF_AN_ARGUMENT
        return passes and any(map(self._may_be_a_date, node.iter_expressions()))

    def _case(self, node: exp.Expr) -> str:
        branches = []
        for branch in node.args["ifs"]:
            test = self.spelt(branch.this)
            test = f"({self.spelt(node.this)} = {test})" if node.this else test
            branches.append(f"when {test} then {self.spelt(branch.args['true'])}")
        otherwise = f" else {self.spelt(node.args['default'])}" if node.args.get("default") else ""
        return f"case {' '.join(branches)}{otherwise} end"

    def _operand(self, node: exp.Expr) -> str:
        if (parts := dotted(node)) is not None:
            return self._name(parts)
        if type(node) is exp.Dot:
            base = value_of(node.this, self._scope)
            return self.spelt(node.this) + _step(base, node.expression.name)
        if (cast := cast_of(node)) is not None:
            return self._cast("cast", cast, node.this)
        if type(node) is exp.Bracket and not node.expressions[0].name.startswith(INTERNAL):
            key, kind = node.expressions[0], parse_type(self._type(node.this))
            if key.is_string and not kind.kind:
                raise _UnknownSpellingError  # a struct's field, or a map's key
            is_field = key.is_string and kind.kind != "map" and kind.field(key.name.lower())
            return self.spelt(node.this) + (f".{key.name}" if is_field else f"[{self.spelt(key)}]")
        if type(node) is exp.Paren:
            return self.spelt(node.this)
        if type(node) is exp.Alias and called(node.parent or node) == "struct":
            return f"{self.spelt(node.this)} as {name_of(node.args['alias'])}"
        if isinstance(node, (exp.Null, exp.Boolean)):
            return "null" if isinstance(node, exp.Null) else str(node.this)
        return ""

    def _name(self, parts: Sequence[str]) -> str:
        """A column loses its table's name, and keeps the path to its field."""
        scope = self._scope
        if parts[0] in _NULLARY and not any(parts[0] in source.index for source in scope.sources):
            return f"{parts[0]}()"
        value, taken = scope.resolve(parts)
        text = parts[taken - 1]
        holders = scope.qualified.get(tuple(parts[: taken - 1]), ()) if taken > 1 else scope.sources
        if taken == 1 and value is scope.aliases.get(text):
            is_column = any(text in source.index for source in holders)
            text = text if is_column else f"lateralAliasReference({text})"
        elif text not in scope.merged and not any(
            text in source.index or source.relation.unlisted for source in holders
        ):
            raise _UnknownSpellingError  # a variable, or a column of the query around this one
        if "collate" in (value.type or ""):
            raise _UnknownSpellingError  # the literals beside it show its collation
        for name in parts[taken:]:
            text += _step(value, name)
            value = field_of(value, name, scope)
        return text

    def _cast(self, verb: str, kind: str, value: exp.Expr) -> str:
        kind = "string" if kind.startswith(("varchar", "char")) else _TYPES.get(kind, kind)
        kind = re.sub(r"^(decimal\(\d+)\)", r"\1,0)", kind)
        if not _PLAIN_TYPE.fullmatch(kind):
            raise _UnknownSpellingError
        return f"{verb}({self.spelt(value)} as {kind})"

    def _call(self, node: exp.Expr) -> str:
        name, args = called(node), node.args.get("expressions") or []
        if name == "count" and len(args) == 1 and isinstance(args[0], exp.Star):
            return "count(1)"
        if name in (internal("cast"), internal("try_cast")):
            return self._cast(name.lstrip(INTERNAL), args[0].name, args[1])
        if (name, len(args)) in _CALLS:
            return _CALLS[name, len(args)].format(*self._all(args))
        if is_spelt_as_called(name, len(args)):
            return f"{name}({', '.join(self._all(args))})"
        raise _UnknownSpellingError


def _step(value: SqlValue, name: str) -> str:
    kind = parse_type(value.type).kind
    if not kind:
        raise _UnknownSpellingError  # a struct's field, or a map's key
    return f"[{name}]" if kind == "map" else f".{name}"


def _literal(node: exp.Expr) -> str:
    put_in_name(text := node.name)
    is_key = isinstance(node.parent, exp.Bracket) and node.arg_key != "this"
    is_marker = node.is_string and (text == "?" or (text[:1] == ":" and text[1:].isidentifier()))
    if is_marker or not (is_key or pattern("short_literal").fullmatch(text)):
        raise _UnknownSpellingError
    if node.is_string:
        return text
    if not re.fullmatch(r"\d*\.?\d*", text):
        raise _UnknownSpellingError
    return str(Decimal(text))
