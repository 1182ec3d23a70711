"""Rewriting rules for a table at another time, its changes, and its stream."""

from __future__ import annotations

from sqlglot.tokenizer_core import TokenType

from spark_lineage.sources.sql.syntax.expression_rules import UNITS
from spark_lineage.sources.sql.syntax.query_rules import expression_end
from spark_lineage.sources.sql.syntax.rewriter import NAMES, Rewriter, internal, rule
from spark_lineage.sources.sql.syntax.table_rules import (
    AFTER_ALIAS,
    AFTER_TABLE,
    last_name,
    row_option,
)
from spark_lineage.sources.sql.syntax.tokens import END

_TIME_TRAVEL = ("VERSION", "SYSTEM_VERSION", "SYSTEM_TIME", "TIMESTAMP")
_BOUNDS = ("INCLUSIVE", "EXCLUSIVE")


@rule("FOR", "VERSION", "SYSTEM_VERSION", "SYSTEM_TIME")
def time_travel(r: Rewriter, index: int) -> int:
    cursor = r.cursor(index)
    cursor.accept("FOR")
    if r.clause != "from" or not cursor.accept_any(_TIME_TRAVEL) or not cursor.accept("AS", "OF"):
        return r.keep(index)
    cursor.skip()
    return row_option(r, index, min(expression_end(cursor), cursor.find((",",))))


@rule("STREAM")
def _stream(r: Rewriter, index: int) -> int:
    follows = r.word(index + 1)
    is_table = r.clause == "from" and not r.after_operand and follows not in AFTER_TABLE
    if not is_table or follows == "AS":
        return r.keep(index)
    after = r.word(index + 2)
    is_aliased = after == "AS" or (
        after != END and r.source.is_name(index + 2) and after not in AFTER_ALIAS
    )
    # `STREAM t` alone may be a table with an alias, and only the tracer knows the tables.
    is_keyword = (
        follows == "("
        or after == "."
        or (follows not in AFTER_ALIAS and (after == "(" or is_aliased))
    )
    return index + 1 if is_keyword else r.keep(index)


@rule("WATERMARK")
def _watermark(r: Rewriter, index: int) -> int:
    """Drops `WATERMARK ts DELAY OF ...`, which only says how long to wait for late rows."""
    cursor = r.cursor(index + 1)
    cursor.index = cursor.find(("DELAY", "WATERMARK", ","))
    if r.clause != "from" or not r.after_operand or not cursor.accept("DELAY", "OF", "INTERVAL"):
        return r.keep(index)
    cursor.skip()
    cursor.accept_any(UNITS)
    return row_option(r, index, cursor.index)


@rule("@")
def _at_version(r: Rewriter, index: int) -> int:
    """Delta's `t@v3` and `t@20240131000000000`."""
    version = r.tokens[index + 1].text if index + 1 < r.end else ""
    if r.clause != "from" or not r.after_operand or not version.lstrip("vV").isdigit():
        raise r.source.unexpected(index)
    return row_option(r, index, index + 2)


@rule("CHANGES")
def _changes(r: Rewriter, index: int) -> int:
    """Spark's `t CHANGES FROM VERSION 3 TO VERSION 5`. Only a stream may leave the start out."""
    cursor, start = r.cursor(index + 1), index - 1
    while start > 1 and r.words[start - 1] == ".":
        start -= 2
    is_bounded = cursor.word == "FROM" and cursor.peek() in _TIME_TRAVEL
    is_stream = start > 0 and r.words[start - 1] == "STREAM"
    is_after_name = bool(r.out) and r.out[-1].token_type in NAMES
    if r.clause != "from" or not is_after_name or not (is_bounded or is_stream):
        return r.keep(index)
    while cursor.peek() in _TIME_TRAVEL and cursor.accept_any(("FROM", "TO")):
        cursor.skip()
        ends = [place for place in cursor.places() if r.words[place] in (",", *_BOUNDS, "TO")]
        cursor.take(min([expression_end(cursor), *ends]))
        cursor.accept_any(_BOUNDS)
    table = r.spell(index, "(", TokenType.SELECT, "*", TokenType.FROM, last_name(r), ")")
    r.out += r.call(index, internal("changes"), table)
    return row_option(r, index, cursor.index)


@rule("IDENTIFIED")
def _stream_name(r: Rewriter, index: int) -> int:
    is_clause = r.clause == "from" and r.after_operand and r.word(index + 1) == "BY"
    return min(index + 3, r.end) if is_clause else r.keep(index)
