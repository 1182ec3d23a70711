"""Rewriting rules for typed literals, intervals and parameters."""

from __future__ import annotations

from sqlglot.tokenizer_core import Token

from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.expression_rules import CLOSERS, UNITS
from spark_lineage.sources.sql.syntax.rewriter import Rewriter, internal, rule
from spark_lineage.sources.sql.syntax.tokens import NUMBER, STRING
from spark_lineage.sources.sql.syntax.version_rules import time_travel


@rule("?")
def _parameter(r: Rewriter, index: int) -> int:
    if not (r.after_operand and r.word(index + 1) == "::"):  # `a?::int` is a cast that may fail
        r.emit(index, r.parameter(index, "?"))
    return index + 1


@rule("DATE", "TIME", "TIMESTAMP", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMPLOCALTZ")
def _typed_literal(r: Rewriter, index: int) -> int:
    if r.word(index + 1) != STRING or r.after_operand:
        return time_travel(r, index)
    r.out += r.call(
        index, internal("literal"), r.text(index, r.words[index].lower()), r.tokens[index + 1]
    )
    return index + 2


@rule("X")
def _bytes(r: Rewriter, index: int) -> int:
    """Spark's X"1f". The tokenizer knows it only with single quotes."""
    is_prefix = r.word(index + 1) == STRING and r.source.dialect.name == "spark"
    return index + 1 if is_prefix and not r.after_operand else r.keep(index)


@rule("_UTF8", "_UTF", "_ISO", "_US")
def _character_set(r: Rewriter, index: int) -> int:
    """Hive's `_UTF-8 0xe4bda0`."""
    ahead = [r.word(place) for place in range(index, index + 6)]
    if STRING not in ahead or CLOSERS.intersection(ahead[: ahead.index(STRING)]):
        return r.keep(index)
    return index + ahead.index(STRING)


@rule("INTERVAL")
def _interval(r: Rewriter, index: int) -> int:
    cursor = r.cursor(index + 1)
    arguments: list[Token | list[Token]] = []
    while (unit := _next_unit(cursor, literal=bool(arguments))) is not None:
        arguments.append(r.part(cursor.take(unit)))
        arguments.append(r.text(index, _read_unit(cursor)))
    if not arguments and cursor.word == STRING:
        arguments.append(r.part(cursor.take(cursor.index + 1)))
    if not arguments:
        return r.keep(index)
    r.out += r.call(index, internal("interval"), *arguments)
    return cursor.index


def _next_unit(cursor: Cursor, *, literal: bool) -> int | None:
    """Where the unit stands that follows the value at the cursor."""
    words = cursor.source.words
    first = cursor.index + (cursor.word in ("-", "+"))
    if words[first] in (STRING, NUMBER) and first + 1 < cursor.end and words[first + 1] in UNITS:
        return first + 1
    if literal or words[first] == STRING:
        return None
    for place in cursor.places():
        if place > cursor.index and words[place] in UNITS and words[place - 1] not in "+-*/%":
            return place
        if words[place] in CLOSERS or words[place] in ("AND", "OR", "=", "INTERVAL"):
            break
    return None


def _read_unit(cursor: Cursor) -> str:
    unit = cursor.name().rstrip("s")
    if cursor.word == "TO" and cursor.peek() in UNITS:
        cursor.skip()
        unit += f" to {cursor.name().rstrip('s')}"
    return unit


@rule(*UNITS)
def _bare_unit(r: Rewriter, index: int) -> int:
    """Hive's `day + 14 DAYS`, and `(14) DAYS`. After anything else, the word is an alias."""
    if not r.source.dialect.bare_intervals or not r.out or r.clause == "from":
        return r.keep(index)
    words = r.words
    is_wrapped = (
        words[index - 1] == ")" and words[index - 3] == "(" and not r.source.is_name(index - 4)
    )
    if words[index - 1 - is_wrapped] not in (STRING, NUMBER):
        return r.keep(index)
    cursor = r.cursor(index)
    r.emit(index, "*", r.text(index, _read_unit(cursor)))
    return cursor.index
