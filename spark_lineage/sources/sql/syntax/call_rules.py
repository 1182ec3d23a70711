"""Rewriting rules for parentheses, calls, lambdas and windows."""

from __future__ import annotations

from sqlglot.tokenizer_core import Token, TokenType

from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.expression_rules import CLOSERS
from spark_lineage.sources.sql.syntax.rewriter import (
    CALL,
    NAMES,
    OPERAND_ENDS,
    RULES,
    Rewriter,
    internal,
    rule,
)
from spark_lineage.sources.sql.syntax.tokens import NUMBER, STRING, made
from spark_lineage.sources.sql.syntax.types import read_type
from spark_lineage.sources.sql.vocabulary import word_set

_SEPARATORS = {
    "extract": {"FROM"},
    "substring": {"FROM", "FOR"},
    "substr": {"FROM", "FOR"},
    "position": {"IN"},
    "overlay": {"PLACING", "FROM", "FOR"},
    "trim": {"FROM"},
    "utf8_trim": {"FROM"},
    "floor": {"TO"},
    "ceil": {"TO"},
}
_UNIT_FIRST = frozenset(
    {"timestampadd", "timestampdiff", "dateadd", "date_add", "datediff", "date_diff", "timediff"}
)
_JSON_CALLS = ("json_table", "json_exists", "json_value", "json_query")
_JSON_CLAUSES = word_set(
    "COLUMNS RETURNING WITH WITHOUT KEEP OMIT DEFAULT TRUE FALSE UNKNOWN NULL EMPTY ERROR"
)
_SPECIAL_CALLS = _UNIT_FIRST | {
    *_SEPARATORS,
    *_JSON_CALLS,
    "cast",
    "try_cast",
    "named_struct",
    "struct",
}


@rule("(")
def _parentheses(r: Rewriter, index: int) -> int:
    close = r.source.partner[index]
    out = r.out
    if out and out[-1].token_type in NAMES:
        return _call(r, index, close)
    if r.words[index + 1] == ",":
        raise r.source.unexpected(index + 1)
    inner = r.nested(close, "from" if r.clause == "from" else "").run(index + 1)
    out.append(r.tokens[index])
    out += inner
    out.append(r.tokens[close])
    return close + 1


def _call(r: Rewriter, index: int, close: int) -> int:
    out = r.out
    first = out.pop()
    name = first.text.lower()
    if r.clause == "from" and r.words[index + 1] == STRING and r.words[index + 2] == "=":
        out.append(first)  # Hive's properties of a table
        return close + 1
    if r.clause == "from" and r.words[index + 1] == "ON":
        out += _partitioned(r, name, Cursor(r.source, index + 2, close))
        return close + 1
    while len(out) > 1 and out[-1].token_type is TokenType.DOT and out[-2].token_type in NAMES:
        out.pop()
        first = out.pop()
        name = f"{first.text.lower()}.{name}"
    if name in _SPECIAL_CALLS and (
        special := _special_call(r, name, Cursor(r.source, index + 1, close))
    ):
        out += special
        return close + 1
    if r.words[index + 1] == ",":
        raise r.source.unexpected(index + 1)
    out += (made(TokenType.VAR, name + CALL, first), r.tokens[index])
    if close == index + 2 and r.words[index + 1] not in RULES:
        out.append(r.tokens[index + 1])
    else:
        out += r.nested(close, "call").run(index + 1)
    out.append(r.tokens[close])
    return close + 1


def _partitioned(r: Rewriter, name: str, inside: Cursor) -> list[Token]:
    """Hive's `name(ON table PARTITION BY a ORDER BY b arg1(x), arg2(y))`."""
    at, words, source = inside.index - 1, r.words, r.source
    for place in inside.places():
        if words[place + 1] == "BY":
            words[place] = {"PARTITION": "DISTRIBUTE", "ORDER": "SORT"}.get(
                words[place], words[place]
            )
    calls = (
        place
        for place in inside.places()
        if place > inside.index and words[place + 1] == "(" and source.is_name(place)
        if words[place] not in ("BY", "TABLESAMPLE") and words[place - 1] != "BY"
        if source.is_name(place - 1) or words[place - 1] in (")", NUMBER, STRING)
    )
    table = inside.take(next(calls, inside.end))
    if table.done:
        raise table.unexpected("a table")
    query = r.nested(table.end, "from")
    query.emit(at, TokenType.SELECT, "*", TokenType.FROM)
    arguments = [r.spell(at, "(", query.run(table.index), ")")]
    for argument in () if inside.done else inside.split():
        argument.name()
        arguments.append(r.part(argument.group()))
        argument.expect_end()
    return r.call(at, internal("partitioned"), r.text(at, name), *arguments)


def _special_call(r: Rewriter, name: str, inside: Cursor) -> list[Token] | None:
    """The calls whose arguments are not just expressions between commas."""
    at = inside.index - 2
    if name in ("cast", "try_cast"):
        value = r.part(inside.take(inside.find(("AS",))))
        inside.expect("AS")
        kind = r.text(at, read_type(inside).text)
        pattern = [r.part(inside.take())] if inside.accept("FORMAT") else []
        inside.expect_end()
        return r.call(at, internal(name), kind, value, *pattern)
    if name == "named_struct":
        r.source.kept.update(key.offset for key in inside.split()[::2])
        return None
    if name == "struct":
        return None if inside.done else r.call(at, name, *[_field(r, f) for f in inside.split()])
    if name in _JSON_CALLS:
        return _json_call(r, name, inside)
    if name in _UNIT_FIRST:
        unit, *others = inside.split()
        if len(others) != 2 or unit.end != unit.index + 1 or not unit.at_name():
            return None
        return r.call(at, name, r.text(at, unit.name()), *[r.part(other) for other in others])
    if inside.find(_SEPARATORS[name]) == inside.end or inside.at_query():
        return None
    arguments: list[Token | list[Token]] = []
    is_trim = name.endswith("trim")
    if name == "extract" or (is_trim and inside.word in ("BOTH", "LEADING", "TRAILING")):
        arguments.append(r.text(at, r.tokens[inside.index].text.lower()))
        inside.skip()
        inside.accept("FROM")
    elif is_trim:
        inside.accept("FROM")
    while True:
        arguments.append(r.part(inside.take(inside.find(_SEPARATORS[name]))))
        if inside.accept("TO"):
            arguments.append(r.text(at, inside.name()))
            inside.expect_end()
        if not inside.accept_any(_SEPARATORS[name]):
            return r.call(at, name, *arguments)


def _json_call(r: Rewriter, name: str, inside: Cursor) -> list[Token] | None:
    """The standard's `json_table(doc, '$.a' COLUMNS (...))` and its like, with their clauses."""
    at = inside.index - 2
    document = inside.take(inside.find((",",)))
    if not inside.accept(",") or inside.word != STRING or inside.peek() not in _JSON_CLAUSES:
        return None
    arguments: list[Token | list[Token]] = [r.part(document), r.text(at, inside.logic())]
    inside.skip()
    if name == "json_table":
        inside.expect("COLUMNS")
        columns = inside.group()
        while not columns.done:
            column = columns.name()
            kind = "bigint" if columns.accept("FOR", "ORDINALITY") else read_type(columns).text
            arguments += [r.text(at, column), r.text(at, kind)]
            columns.take(columns.find((",",)))
            columns.accept(",")
        return r.call(at, internal(name), *arguments)
    while (default := inside.find(("DEFAULT",))) < inside.end:
        inside.index = default + 1
        arguments.append(r.part(inside.take(inside.find(("ON",)))))
    return r.call(at, name, *arguments)


def _field(r: Rewriter, item: Cursor) -> list[Token]:
    """A struct's field, whose alias needs no AS, as in `struct(a b)`."""
    tokens = r.part(item, "call")
    if len(tokens) > 1 and tokens[-1].token_type in NAMES and tokens[-2].token_type in OPERAND_ENDS:
        tokens[-1:-1] = r.spell(item.end - 1, "AS")
    return tokens


@rule("->", "=>")
def _arrow(r: Rewriter, index: int) -> int:
    """A lambda, or a named argument."""
    if r.clause != "call" or not r.after_operand:
        raise r.source.unexpected(index)
    names = []
    if r.words[index - 1] == ")":
        while r.out and (token := r.out.pop()).token_type is not TokenType.L_PAREN:
            names += [token.text] if token.token_type in NAMES else []
    else:
        names.append(r.out.pop().text)
    cursor = r.cursor(index + 1)
    body = r.part(cursor.take(cursor.find((",",))), "call")
    texts = [r.text(index, name.lower()) for name in reversed(names)]
    r.out += r.call(index, internal("lambda" if r.words[index] == "->" else "named"), *texts, body)
    return cursor.index


@rule("FILTER", "OVER", "WITHIN")
def _after_call(r: Rewriter, index: int) -> int:
    word, cursor = r.words[index], r.cursor(index + 1)
    if not r.out or r.words[index - 1] not in (")", "NULLS") or cursor.word in CLOSERS:
        return r.keep(index)
    if word == "OVER":
        r.keyword(index, TokenType.OVER)
        if cursor.word == "(":
            r.out += window(r, cursor)
        else:
            r.emit(index, made(TokenType.IDENTIFIER, cursor.name(), r.tokens[index]))
    elif word == "FILTER" and cursor.at("(", "WHERE"):
        r.emit(index, TokenType.FILTER, "(", r.part(cursor.group()), ")")
    elif word == "WITHIN" and cursor.accept("GROUP"):
        r.emit(index, "WITHIN", "GROUP", "(", r.part(cursor.group()), ")")
    else:
        return r.keep(index)
    return cursor.index


def window(r: Rewriter, cursor: Cursor) -> list[Token]:
    inside = cursor.group()
    return r.spell(inside.end, "(", [] if inside.done else r.part(inside, "window"), ")")


@rule("ROWS", "RANGE")
def _frame(r: Rewriter, index: int) -> int:
    starts_frame = r.word(index + 1) in ("BETWEEN", "UNBOUNDED", "CURRENT", "INTERVAL", NUMBER)
    if r.clause != "window" or not starts_frame:
        return r.keep(index)
    r.keyword(index, TokenType.ROWS if r.words[index] == "ROWS" else TokenType.RANGE)
    return r.keyword(index + 1, TokenType.BETWEEN) if r.words[index + 1] == "BETWEEN" else index + 1
