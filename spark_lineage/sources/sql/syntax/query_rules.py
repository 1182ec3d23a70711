"""Rewriting rules for the clauses of a query."""

from __future__ import annotations

from sqlglot.tokenizer_core import TokenType

from spark_lineage.sources.sql.syntax.call_rules import window
from spark_lineage.sources.sql.syntax.cursor import QUERY_WORDS, Cursor
from spark_lineage.sources.sql.syntax.expression_rules import (
    CLOSERS,
    CONTINUERS,
    UNITS,
    is_column_from,
    quoted,
    require_operand,
)
from spark_lineage.sources.sql.syntax.rewriter import RULES, Rewriter, internal, rule
from spark_lineage.sources.sql.syntax.tokens import END, NUMBER, STRING, made

_BY = {
    "GROUP": (TokenType.GROUP_BY, "group"),
    "ORDER": (TokenType.ORDER_BY, "order"),
    "SORT": (TokenType.SORT_BY, "order"),
    "CLUSTER": (TokenType.SORT_BY, "order"),
    "DISTRIBUTE": (TokenType.DISTRIBUTE_BY, "order"),
    "PARTITION": (TokenType.PARTITION_BY, "window"),
}
_SET_OPERATIONS = {
    "UNION": TokenType.UNION,
    "INTERSECT": TokenType.INTERSECT,
    "EXCEPT": TokenType.EXCEPT,
    "MINUS": TokenType.EXCEPT,
}
_CONDITIONS = {"WHERE": TokenType.WHERE, "HAVING": TokenType.HAVING, "QUALIFY": TokenType.QUALIFY}
CLAUSE_WORDS = frozenset({END, *_BY, *_SET_OPERATIONS, *_CONDITIONS, "FROM", "LIMIT", "LATERAL"})
_AFTER_LIMIT = CLAUSE_WORDS | {"OFFSET", ",", "|>"}


@rule("SELECT")
def _select(r: Rewriter, index: int) -> int:
    words, first = r.words, index + 1
    distinct = words[first] == "DISTINCT"
    first += distinct
    while words[first] in ("ALL", "STRAIGHT_JOIN") and words[first + 1] not in CLOSERS:
        first += 1
    r.select(index, require_operand(r, first))
    if distinct:
        r.emit(index, TokenType.DISTINCT)
    if words[first : first + 3] == ["(", "*", ")"]:  # DISTINCT(*)
        r.keep(first + 1)
        return first + 3
    return first


@rule(",")
def _comma(r: Rewriter, index: int) -> int:
    clause, r.prefixes = r.clause, 0
    if clause == "select":
        r.end_item(index)
    elif clause in ("from", "on"):
        if r.open_join:
            r.close_join(index)
        r.clause = "from"
    r.out.append(r.tokens[index])
    return require_operand(r, index + 1)


@rule("AS")
def _alias(r: Rewriter, index: int) -> int:
    r.keyword(index, TokenType.ALIAS)
    if r.word(index + 1) not in RULES and r.word(index + 1) != END and r.source.is_name(index + 1):
        return index + 1
    cursor = r.cursor(index + 1)
    if cursor.word == "(":
        r.out += r.name_list(index, cursor.names())
    elif cursor.word == STRING:
        r.emit(index, made(TokenType.IDENTIFIER, cursor.string(keep=True), r.tokens[index + 1]))
    elif cursor.at_name() and not (cursor.word == "FROM" and cursor.peek() not in CLOSERS):
        return r.keep(cursor.index)
    else:
        raise cursor.unexpected("a name")
    return cursor.index


@rule("FROM")
def _from(r: Rewriter, index: int) -> int:
    if is_column_from(r, index) and not r.after_operand:
        return r.keep(index)
    if r.at_query_start:
        r.leading_from = len(r.out)
    elif r.clause != "select" or r.pending_from is not None:
        raise r.source.unexpected(index)
    r.enter("from", index)
    return require_operand(r, r.keyword(index, TokenType.FROM))


@rule(*_CONDITIONS)
def _condition(r: Rewriter, index: int) -> int:
    word = r.words[index]
    if word == "QUALIFY" and (not r.after_operand or r.word(index + 1) in CLOSERS):
        return r.keep(index)
    if r.out and not r.is_query:
        raise r.source.unexpected(index)  # sqlglot would hang it on a table, unseen
    r.enter("", index)
    return require_operand(r, r.keyword(index, _CONDITIONS[word]))


@rule(*_BY)
def _by(r: Rewriter, index: int) -> int:
    if r.word(index + 1) != "BY":
        return r.keep(index)
    kind, clause = _BY[r.words[index]]
    if r.clause == "window":
        kind = TokenType.ORDER_BY if r.words[index] in ("ORDER", "SORT") else TokenType.PARTITION_BY
    elif clause == "group" and not r.is_query:
        raise r.source.unexpected(index)
    else:
        r.enter(clause, index)
    r.keyword(index, kind)
    cursor = r.cursor(require_operand(r, index + 2))
    if cursor.word == "ALL" and clause != "window" and cursor.peek() != ",":
        r.out += r.call(index, internal("all"))
        cursor.skip()
    elif cursor.word == "(" and clause == "order" and _is_sort_list(r.cursor(cursor.index)):
        r.out += r.part(cursor.group(), "order")
    else:
        _keep_ordinals(r.cursor(cursor.index))
    return cursor.index


def _is_sort_list(cursor: Cursor) -> bool:
    """Hive's `SORT BY (a, b DESC)`."""
    inside = cursor.group()
    is_list = not inside.at_query() and inside.find((",", "ASC", "DESC", "NULLS")) < inside.end
    return is_list and (cursor.word in CLAUSE_WORDS or cursor.word in ("ROWS", "RANGE"))


def _keep_ordinals(cursor: Cursor) -> None:
    words = cursor.source.words
    for place in cursor.places():
        if words[place] in CLAUSE_WORDS:
            return
        if words[place] == NUMBER and words[place - 1] in (",", "BY"):
            after = words[place + 1]
            if after in CLAUSE_WORDS or after in (",", ")", "ASC", "DESC", "NULLS", "WITH"):
                cursor.source.kept.add(cursor.source.offset(place))


@rule("ASC", "DESC")
def _direction(r: Rewriter, index: int) -> int:
    if r.clause not in ("order", "window") or not r.after_operand:
        return r.keep(index)
    return r.keyword(index, TokenType.ASC if r.words[index] == "ASC" else TokenType.DESC)


@rule("GROUPING")
def _grouping_sets(r: Rewriter, index: int) -> int:
    if r.word(index + 1) != "SETS":
        return r.keep(index)
    if r.after_operand:
        r.emit(index, ",")
    r.emit(index, internal("sets"))
    return index + 2


@rule("LIMIT", "OFFSET")
def _limit(r: Rewriter, index: int) -> int:
    following = r.word(index + 1)
    if not r.after_operand or following in CLOSERS or following in CLAUSE_WORDS:
        return r.keep(index)
    if r.clause == "from" and following in ("JOIN", "ON", "LEFT", "INNER"):
        return r.keep(index)
    r.enter("", index)
    r.keyword(index, TokenType.LIMIT if r.words[index] == "LIMIT" else TokenType.OFFSET)
    r.source.harmless.add(r.source.offset(index + 1))
    if following == NUMBER:
        r.source.kept.add(r.source.offset(index + 1))
    if following == "ALL":
        r.emit(index, TokenType.NULL)
        return index + 2
    cursor = r.cursor(index + 1)
    amount = cursor.take(cursor.find(_AFTER_LIMIT))
    if amount.find(("%", "&", "|", "^")) == amount.end:
        return index + 1
    r.emit(index, "(", r.part(amount), ")")  # or sqlglot would end it there, or see a percentage
    return cursor.index


@rule("WINDOW")
def _named_windows(r: Rewriter, index: int) -> int:
    if r.word(index + 2) != "AS" or not r.after_operand or not r.source.is_name(index + 1):
        return r.keep(index)
    r.enter("", index)
    cursor = r.cursor(r.keyword(index, TokenType.WINDOW))
    while True:
        r.emit(index, made(TokenType.IDENTIFIER, cursor.name(), r.tokens[index]), "AS")
        cursor.expect("AS")
        if cursor.word == "(":
            r.out += window(r, cursor)
        else:
            r.out += r.name_list(index, [cursor.name()])
        if not cursor.accept(","):
            return cursor.index
        r.emit(index, ",")


@rule(*_SET_OPERATIONS)
def _set_operation(r: Rewriter, index: int) -> int:
    word, cursor = r.words[index], r.cursor(index + 1)
    if (
        word == "EXCEPT"
        and r.words[index - 1] == "*"
        and cursor.word == "("
        and not cursor.at_query()
    ):
        r.emit(index, "EXCEPT", "(", r.part(cursor.group()), ")")
        return cursor.index
    quantifier = cursor.accept_any(("ALL", "DISTINCT"))
    if word == "MINUS" and not (
        r.after_operand and (quantifier or cursor.at_query()) and cursor.word != "FROM"
    ):
        return r.keep(index)
    is_by_name = word == "UNION" and cursor.accept("BY", "NAME")
    if cursor.word != "(" and cursor.word not in QUERY_WORDS:
        raise cursor.unexpected("a query")
    r.end_query(index)
    r.keyword(index, _SET_OPERATIONS[word])
    if quantifier == "ALL":
        r.emit(index, TokenType.ALL)
    if is_by_name:
        r.out += r.tokens[cursor.index - 2 : cursor.index]
    r.query_start = len(r.out)
    return cursor.index


@rule("WITH")
def _with(r: Rewriter, index: int) -> int:
    cursor = r.cursor(index + 1)
    if r.at_query_start:
        with_clause(r, cursor)
        if not cursor.at_query():
            raise cursor.unexpected("a query")
    elif r.clause == "group" and (kind := cursor.accept_any(("ROLLUP", "CUBE"))):
        r.emit(index, ",", r.call(index, kind.lower()))
    elif r.clause == "from" and r.words[index - 1] == ")" and cursor.accept("ORDINALITY"):
        r.out[-1:-1] = r.spell(index, ",", r.call(index, internal("ordinality")))
    elif r.clause == "from" and cursor.word == "(":
        cursor.skip()  # Spark's options of a table
    else:
        raise r.source.unexpected(index)
    return cursor.index


def with_clause(r: Rewriter, cursor: Cursor) -> None:
    """The cursor stands after WITH, and is left after the last definition."""
    r.emit(cursor.index - 1, TokenType.WITH)
    if cursor.word == "RECURSIVE" and cursor.peek() not in ("AS", "("):
        cursor.index = r.keyword(cursor.index, TokenType.RECURSIVE)
    while True:
        at = cursor.index
        name = cursor.name()
        r.emit(at, made(TokenType.IDENTIFIER, name, r.tokens[at]))
        if cursor.word == "(" and not cursor.at_query():
            r.out += r.name_list(at, cursor.names())
        if cursor.accept("MAX", "RECURSION", "LEVEL"):
            cursor.skip()
        cursor.accept("AS")
        if not cursor.at_query():
            raise cursor.unexpected("a query in parentheses")
        r.emit(at, "AS", "(", r.part(cursor.group()), ")")
        if not cursor.accept(","):
            break
        r.emit(at, ",")
    r.query_start = len(r.out)


@rule("TABLE")
def _table(r: Rewriter, index: int) -> int:
    cursor = r.cursor(index + 1)
    if cursor.word == "(" and r.clause == "from":
        return index + 1  # Hive's TABLE(VALUES ...)
    if cursor.word == "(" and r.clause == "call":
        inside = cursor.group()
        select = [] if inside.at_query() else r.spell(index, TokenType.SELECT, "*", TokenType.FROM)
        r.emit(index, "(", select, r.part(inside), ")")
        if cursor.word in ("WITH", "PARTITION", "DISTRIBUTE", "ORDER", "SORT"):
            # How its rows are dealt to the function, which is given all their columns anyway.
            cursor.take(cursor.find((",",)))
        return cursor.index
    if not r.at_query_start or not cursor.at_name() or cursor.word in CLOSERS:
        return r.keep(index)
    r.emit(index, TokenType.SELECT, "*", TokenType.FROM)
    r.clause = "from"
    return index + 1


@rule("VALUES")
def _values(r: Rewriter, index: int) -> int:
    cursor = r.cursor(index + 1)
    is_table = r.clause == "from" and not r.after_operand
    if not (r.at_query_start or is_table) or cursor.word in CLOSERS or cursor.word in CONTINUERS:
        return quoted(r, index)
    if r.at_query_start:
        r.emit(index, TokenType.SELECT, "*", TokenType.FROM)
        r.clause = "from"
    r.out += r.call(index, internal("values"), r.part(cursor.take(expression_end(cursor))))
    return cursor.index


def expression_end(cursor: Cursor) -> int:
    """Where expressions without aliases end: at a word that follows a literal or a bracket."""
    source = cursor.source
    for place in cursor.places():
        word, before = source.words[place], source.words[place - 1]
        is_next_table = word == "," and source.words[place + 1] in ("VALUES", "LATERAL")
        if word in ("AS", "|>") or word in CLAUSE_WORDS or is_next_table:
            return place
        complete = before in (")", STRING, NUMBER, "NULL", "CURRENT_TIMESTAMP", "CURRENT_DATE")
        if (complete or before in UNITS) and source.is_name(place) and word not in CONTINUERS:
            return place
    return cursor.end
