"""Rewriting rules for what stands in FROM."""

from __future__ import annotations

from sqlglot.tokenizer_core import Token, TokenType

from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.expression_rules import CLOSERS, require_operand
from spark_lineage.sources.sql.syntax.query_rules import CLAUSE_WORDS
from spark_lineage.sources.sql.syntax.rewriter import NAMES, Rewriter, internal, rule
from spark_lineage.sources.sql.syntax.tokens import made

_JOIN_WORDS = {
    word: TokenType[word]
    for word in (
        "NATURAL",
        "LEFT",
        "RIGHT",
        "FULL",
        "INNER",
        "OUTER",
        "CROSS",
        "SEMI",
        "ANTI",
        "ASOF",
    )
}
_SAY_NOTHING = ("OUTER", "INNER", "CROSS", "ASOF")
AFTER_TABLE = CLOSERS | {*_JOIN_WORDS, "JOIN", "ON", "LATERAL", "SELECT", "LIMIT", "WINDOW"}
AFTER_ALIAS = AFTER_TABLE | CLAUSE_WORDS | {"USING", "PIVOT", "UNPIVOT", "TABLESAMPLE"}


@rule("JOIN", *_JOIN_WORDS)
def _join(r: Rewriter, index: int) -> int:
    cursor = r.cursor(index)
    words = []
    while word := cursor.accept_any(_JOIN_WORDS):
        words.append(word)
    if not cursor.accept("JOIN") or (words and not r.after_operand):
        return r.keep(index)
    if r.clause not in ("from", "on"):
        raise r.source.unexpected(index)
    r.close_join(index)
    r.emit(
        index, *[_JOIN_WORDS[word] for word in words if word not in _SAY_NOTHING], TokenType.JOIN
    )
    r.clause = "from"
    r.open_join = "NATURAL" not in words
    return require_operand(r, cursor.index)


@rule("MATCH_CONDITION")
def _as_of(r: Rewriter, index: int) -> int:
    if r.clause != "from" or r.word(index + 1) != "(":
        return r.keep(index)
    cursor = r.cursor(index + 1)
    r.emit(
        index,
        TokenType.MATCH_CONDITION,
        "(",
        r.call(index, internal("asof"), r.part(cursor.group())),
        ")",
    )
    return cursor.index


@rule("APPROX", "EXACT")
def _nearest(r: Rewriter, index: int) -> int:
    """`JOIN b APPROX NEAREST 3 BY DISTANCE d`: the ranking stands for the condition."""
    if r.clause != "from" or r.word(index + 1) != "NEAREST":
        return r.keep(index)
    cursor = r.cursor(index)
    head = cursor.take(min(cursor.find(("DISTANCE", "SIMILARITY")) + 1, cursor.end))
    r.enter("on", index)
    r.emit(index, TokenType.ON, r.text(index, head.logic()), "=")
    return require_operand(r, cursor.index)


@rule("BIN")
def _bin(r: Rewriter, index: int) -> int:
    """Spark's `BIN BY (RANGE a TO b BIN WIDTH w ALIGN TO o DISTRIBUTE UNIFORM (v) ...)`."""
    if r.clause not in ("from", "on") or r.word(index + 1) != "BY":
        return r.keep(index)
    cursor = r.cursor(index + 2)
    inside = cursor.group()
    inside.expect("RANGE")
    start = r.part(inside.take(inside.find(("TO",))))
    inside.expect("TO")
    end = r.part(inside.take(inside.find(("BIN",))))
    bins = r.text(index, inside.take(inside.find(("DISTRIBUTE",))).logic())
    inside.expect("DISTRIBUTE", "UNIFORM")
    shared = r.spell(index, "(", r.part(inside.group()), ")")
    names = [
        r.text(index, inside.name() if inside.accept(word, "AS") else word.lower())
        for word in ("BIN_START", "BIN_END", "BIN_DISTRIBUTE_RATIO")
    ]
    inside.expect_end()
    _join_function(r, index, r.call(index, internal("bin"), start, end, bins, shared, *names))
    return cursor.index


@rule("ON")
def _on(r: Rewriter, index: int) -> int:
    if r.clause not in ("from", "on"):
        raise r.source.unexpected(index)
    r.enter("on", index)
    return require_operand(r, r.keyword(index, TokenType.ON))


@rule("USING")
def _using(r: Rewriter, index: int) -> int:
    if r.clause != "from" or r.word(index + 1) != "(":
        return r.keep(index)
    cursor = r.cursor(index + 1)
    r.enter("on", index)
    r.emit(index, TokenType.USING, r.name_list(index, cursor.names()))
    return cursor.index


def _join_function(r: Rewriter, index: int, call: list[Token], *, outer: bool = False) -> None:
    if r.clause == "select":
        r.enter("from", index)  # Hive's FROM t SELECT a, b LATERAL VIEW ...
    elif r.out and r.out[-1].token_type is TokenType.COMMA:
        r.out.pop()
    r.close_join(index)
    r.emit(index, *([TokenType.LEFT] if outer else []), TokenType.JOIN, call)
    r.clause, r.open_join = "from", True


@rule("LATERAL")
def _lateral(r: Rewriter, index: int) -> int:
    """A lateral view is a join with a table function, and any of those sees what precedes it."""
    cursor = r.cursor(index + 1)
    if not cursor.accept("VIEW"):
        if r.clause != "from" or cursor.word in CLOSERS:
            return r.keep(index)
        if r.after_operand:
            r.close_join(index)
            r.emit(index, ",")
        is_query = cursor.word in ("(", "TABLE")
        return r.keyword(index, TokenType.LATERAL) if is_query else index + 1
    outer = cursor.peek() != "(" and cursor.accept("OUTER")
    start = cursor.index
    cursor.dotted_name()
    cursor.group()
    _join_function(r, index, r.part(Cursor(r.source, start, cursor.index)), outer=outer)
    alias = internal("view") if cursor.word == "AS" else cursor.name()
    r.emit(index, made(TokenType.IDENTIFIER, alias, r.tokens[index]))
    if cursor.accept("AS") or _at_column_alias(cursor):
        names = [cursor.name()]
        while (
            cursor.word == "," and cursor.peek(2) not in (".", "(", "VIEW") and cursor.peek() != "("
        ):
            cursor.skip()
            names.append(cursor.name())
        r.out += r.name_list(index, names)
    return cursor.index


def _at_column_alias(cursor: Cursor) -> bool:
    is_clause = cursor.peek() in ("BY", "(") or cursor.word in ("EXCEPT", "INTERSECT", "MINUS")
    return cursor.at_name() and cursor.word not in AFTER_TABLE and not is_clause


@rule("PIVOT", "UNPIVOT")
def _pivot(r: Rewriter, index: int) -> int:
    cursor = r.cursor(index + 1)
    nulls = "include" if cursor.accept("INCLUDE", "NULLS") else ""
    cursor.accept("EXCLUDE", "NULLS")
    if r.clause not in ("from", "on") or not r.after_operand or cursor.word != "(":
        return r.keep(index)
    inside = cursor.group()
    values = r.spell(index, "(", r.part(inside.take(inside.find(("FOR",)))), ")")
    inside.expect("FOR")
    keys = r.spell(index, "(", r.part(inside.take(inside.find(("IN",)))), ")")
    inside.expect("IN")
    first = inside.index
    cases = r.spell(index, "(", r.part(inside.group()), ")")
    if r.words[index] == "UNPIVOT":  # a label is written like a name, but it is data
        r.source.kept.difference_update(map(r.source.offset, range(first, inside.index)))
    inside.expect_end()
    name = internal(r.words[index].lower())
    call = r.call(index, name, values, keys, cases, r.text(index, nulls))
    table = last_name(r) if r.source.dialect.pivots_one_table else []
    if not table or r.after_operand or (r.out and r.out[-1].token_type is TokenType.ALIAS):
        r.out += table  # which is no table's name, but an alias
        _join_function(r, index, call)
        return cursor.index
    cursor.accept("AS")
    alias = (
        [] if cursor.word in AFTER_ALIAS else [made(TokenType.IDENTIFIER, cursor.name(), table[0])]
    )
    r.emit(index, "(", table, TokenType.JOIN, call, alias, TokenType.ON, TokenType.TRUE, ")")
    return cursor.index


def last_name(r: Rewriter) -> list[Token]:
    """Takes back the dotted name that was emitted last."""
    start = len(r.out) - (r.out[-1].token_type in NAMES)
    while start > 1 and r.out[start - 1].token_type is TokenType.DOT:
        start -= 2
    name, r.out[start:] = r.out[start:], []
    return name


@rule("TABLESAMPLE")
def _sample(r: Rewriter, index: int) -> int:
    cursor = r.cursor(index + 1)
    cursor.accept_any(("SYSTEM", "BERNOULLI"))
    if r.clause != "from" or cursor.word != "(":
        return r.keep(index)
    inside = cursor.group()
    inside.index = inside.find(("ON",))
    if inside.accept("ON") and r.out[-1].token_type in NAMES:
        one = made(TokenType.NUMBER, "1", r.tokens[index])
        keys = r.call(index, internal("bucket"), r.part(inside))
        r.emit(
            index,
            TokenType.TABLE_SAMPLE,
            "(",
            "BUCKET",
            one,
            "OUT",
            "OF",
            one,
            TokenType.ON,
            keys,
            ")",
        )
    if cursor.accept("REPEATABLE"):
        cursor.group()
    return row_option(r, index, cursor.index)


def row_option(r: Rewriter, start: int, end: int) -> int:
    r.source.row_options.append(r.source.logic(start, end))
    r.source.harmless.update(token.start for token in r.tokens[start:end])
    return end


@rule("UNIQUEJOIN")
def _unique_join(r: Rewriter, index: int) -> int:
    """Hive's `UNIQUEJOIN PRESERVE a x (x.k), b y (y.k)`."""
    if r.clause != "from" or (r.out and r.out[-1].token_type in NAMES):
        return r.keep(index)
    cursor = r.cursor(index + 1)
    first_keys: list[Token] = []
    while not first_keys or cursor.accept(","):
        preserved = cursor.accept("PRESERVE")
        table = r.part(cursor.take(cursor.find(("(",))), "from")
        keys = r.spell(index, "(", r.part(cursor.group()), ")")
        if first_keys:
            side = TokenType.FULL if preserved else TokenType.LEFT
            r.emit(index, side, TokenType.JOIN, table, TokenType.ON, first_keys, "=", keys)
        else:
            r.out += table
            first_keys = keys
    return cursor.index
