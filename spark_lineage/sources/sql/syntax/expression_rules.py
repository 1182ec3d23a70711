"""Rewriting rules for operators, subscripts and CASE."""

from __future__ import annotations

from sqlglot.tokenizer_core import Token, TokenType

from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.rewriter import Rewriter, internal, rule
from spark_lineage.sources.sql.syntax.tokens import END, NAME, NUMBER, STRING, made
from spark_lineage.sources.sql.syntax.types import read_type

_RESERVED = {
    "AND": TokenType.AND,
    "OR": TokenType.OR,
    "WHEN": TokenType.WHEN,
    "THEN": TokenType.THEN,
    "ELSE": TokenType.ELSE,
}
_CONSTANTS = {"NULL": TokenType.NULL, "TRUE": TokenType.TRUE, "FALSE": TokenType.FALSE}
_INFIX = {
    "IN": TokenType.IN,
    "BETWEEN": TokenType.BETWEEN,
    "LIKE": TokenType.LIKE,
    "ILIKE": TokenType.ILIKE,
    "RLIKE": TokenType.RLIKE,
    "REGEXP": TokenType.RLIKE,
    "IREGEXP": TokenType.IRLIKE,
    "DIV": TokenType.DIV,
}
_SINGULAR_UNITS = (
    "YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND MILLISECOND MICROSECOND NANOSECOND"
)
UNITS = frozenset(unit + ending for unit in _SINGULAR_UNITS.split() for ending in ("", "S"))
#: No expression begins with one of these, so whatever precedes it must be complete.
CLOSERS = frozenset(
    {END, ")", "]", ",", "FROM", "WHERE", "AS", "THEN", "ELSE", "HAVING", "UNION", "|>"}
)
#: The words that carry an expression on after an operand.
CONTINUERS = frozenset({*_INFIX, *_RESERVED, *UNITS, "IS", "NOT", "TO", "END", "COLLATE"})
_AFTER_COLUMN = frozenset({"AS", ",", ")", "FROM", "IN", "IS", "=", "<>", "!="})
_PREFIXES = ("NOT", "!", "-", "+", "~")
_QUANTIFIED = frozenset({"=", "==", "<>", "!=", "<", "<=", ">", ">=", *_INFIX})


def is_column_from(r: Rewriter, index: int) -> bool:
    """Where an operand is due. Spark lets a column be called `from`; no table follows it then."""
    is_word = r.word(index) == "FROM" and r.words[index + 1] in _AFTER_COLUMN
    return is_word and r.source.dialect.name == "spark"


def require_operand(r: Rewriter, index: int) -> int:
    """sqlglot passes over a missing item in silence."""
    words = r.words
    is_missing = index >= r.end or words[index] in CLOSERS or words[index + 1] == "BY"
    if is_missing and not is_column_from(r, index):
        raise r.source.unexpected(index, "a table" if r.clause == "from" else "an expression")
    return index


@rule("[")
def _brackets(r: Rewriter, index: int) -> int:
    close = r.source.partner[index]
    if r.source.dialect.bracket_hints:
        return close + 1
    if not r.after_operand:
        raise r.source.unexpected(index)
    if close == index + 2:
        r.source.kept.add(r.tokens[index + 1].start)
    _subscript(r, index, r.part(Cursor(r.source, index + 1, close)))
    return close + 1


def _subscript(r: Rewriter, index: int, key: Token | list[Token]) -> None:
    if r.out[-1].text.upper() in ("ARRAY", "LIST"):
        r.emit(index, ".", internal("itself"))  # or sqlglot would see an array being built
    last = len(r.out) - 1
    while last > 1 and r.out[last - 1].token_type is TokenType.DOT:
        last -= 2
    r.subscripts = r.subscripts + 1 if r.out[last].token_type is TokenType.R_BRACKET else 0
    r.deeper(2 * r.subscripts)
    r.emit(index, "[", key, "]")


@rule("::", "COLLATE")
def _postfix_type(r: Rewriter, index: int) -> int:
    cursor = r.cursor(index + 1)
    if r.words[index] == "COLLATE":
        if not r.after_operand or cursor.word in CLOSERS:
            return r.keep(index)
        kind = f"string collate {'.'.join(cursor.dotted_name())}"
    elif r.after_operand:
        kind = read_type(cursor).text
    else:
        raise r.source.unexpected(index)
    _subscript(r, index, r.text(index, internal("cast") + kind))
    return cursor.index


@rule(":")
def _colon(r: Rewriter, index: int) -> int:
    """A path into a variant, or a named parameter."""
    cursor = r.cursor(index + 1)
    if not r.after_operand:
        r.emit(index, r.parameter(index, f":{cursor.name()}"))
        return cursor.index
    if cursor.word != "[":
        cursor.name()
    while cursor.word in ("[", "."):
        if cursor.accept("."):
            cursor.name()
        else:
            cursor.skip()
    _subscript(r, index, r.text(index, internal("path") + r.source.logic(index, cursor.index)))
    return cursor.index


@rule(";", "{", "}", "#", "\\")
def _stray(r: Rewriter, index: int) -> int:
    raise r.source.unexpected(index)


@rule(".")
def _dot(r: Rewriter, index: int) -> int:
    out, following = r.out, r.words[index + 1]
    if following != NAME:
        if following not in (NUMBER, "*"):
            raise r.source.unexpected(index + 1, "a name")
        return r.keep(index)
    if out and out[-1].token_type is TokenType.VAR and out[-1].text.upper() in _MISREAD:
        out[-1] = made(TokenType.IDENTIFIER, out[-1].text, out[-1])
    out += r.tokens[index : index + 2]
    return index + 2


_MISREAD = frozenset({"IF", "ANY", "CASE", "TRANSFORM", "CONNECT_BY_ROOT", "VALUES", "WHILE"})


@rule("IF", "CONNECT_BY_ROOT", "WHILE")
def quoted(r: Rewriter, index: int) -> int:
    """A name that sqlglot would take for a keyword by its text alone."""
    r.out.append(made(TokenType.IDENTIFIER, r.tokens[index].text, r.tokens[index]))
    return index + 1


@rule(*_RESERVED)
def _reserved(r: Rewriter, index: int) -> int:
    word = r.words[index]
    if word in ("AND", "OR"):
        if r.words[index + 1] == "(" and not r.after_operand:
            return r.keep(index)  # Spark's and(a, b)
    elif not r.cases:
        return r.keep(index)
    r.prefixes = 0
    return require_operand(r, r.keyword(index, _RESERVED[word]))


@rule(*_CONSTANTS)
def _constant(r: Rewriter, index: int) -> int:
    return r.keyword(index, _CONSTANTS[r.words[index]])


@rule(*_INFIX)
def _infix(r: Rewriter, index: int) -> int:
    negated = bool(r.out) and r.out[-1].token_type is TokenType.NOT
    if not (r.after_operand or negated) or r.word(index + 1) in CLOSERS:
        return r.keep(index)
    if negated and r.words[index + 1] == "(" and not _follows_operand(r):
        return r.keep(index)  # NOT like(a, b)
    if r.words[index] == "IN":
        if r.word(index + 1) != "(":
            raise r.source.unexpected(index + 1, '"("')
        if r.words[index + 2] in (")", ","):
            raise r.source.unexpected(index + 2, "an expression")
        return _in_list(r, index)
    return r.keyword(index, _INFIX[r.words[index]])


def _in_list(r: Rewriter, index: int) -> int:
    """A list of literals, often thousands long, is parsed as one."""
    r.keyword(index, TokenType.IN)
    close = r.source.partner[index + 1]
    inside = r.words[index + 2 : close]
    if (
        len(inside) % 2 == 0
        or not {STRING, NUMBER}.issuperset(inside[::2])
        or set(inside[1::2]) != {","}
    ):
        return index + 1
    r.out += (r.tokens[index + 1], r.text(index, r.source.logic(index + 2, close)), r.tokens[close])
    return close + 1


def _follows_operand(r: Rewriter) -> bool:
    last = r.out.pop()
    follows = r.after_operand
    r.out.append(last)
    return follows


@rule(*_PREFIXES)
def _prefix(r: Rewriter, index: int) -> int:
    """Each of a run of signs nests in the last, and so does a NOT that follows an operator."""
    is_not, before = r.words[index] in ("NOT", "!"), r.words[index - 1]
    if r.words[index] == "!" and r.source.dialect.factorial and r.after_operand:
        _subscript(r, index, r.text(index, internal("factorial")))
        return index + 1
    if is_not and r.after_operand and r.word(index + 1) in (*CLOSERS, "AS"):
        raise r.source.unexpected(index)  # some versions of sqlglot drop it in silence
    if before in _PREFIXES or (is_not and before not in _RESERVED and not r.after_operand):
        r.prefixes += 1
        r.deeper(r.prefixes)
    if r.words[index] == "+" and not r.after_operand:
        return index + 1  # it changes nothing, and only some versions of sqlglot keep it
    return r.keyword(index, TokenType.NOT) if is_not else r.keep(index)


@rule(">")
def _greater(r: Rewriter, index: int) -> int:
    if r.words[index + 1] == ">" and r.words[index + 2] == ">":
        r.emit(index, r.tokens[index], r.tokens[index], TokenType.TILDE)  # unlike >>, for digests
        return index + 3
    return r.keep(index)


@rule("IS")
def _is(r: Rewriter, index: int) -> int:
    cursor = r.cursor(r.keyword(index, TokenType.IS))
    if cursor.accept_any(("NOT", "!")):
        r.emit(index, TokenType.NOT)
    if cursor.accept("DISTINCT", "FROM"):
        r.emit(index, TokenType.DISTINCT, TokenType.FROM)
    elif cursor.accept("UNKNOWN"):
        r.emit(index, TokenType.NULL)
    elif cursor.word not in _CONSTANTS:
        raise cursor.unexpected("NULL, TRUE, FALSE or DISTINCT FROM")
    return cursor.index


@rule("ESCAPE")
def _escape(r: Rewriter, index: int) -> int:
    return r.keyword(index, TokenType.ESCAPE) if r.word(index + 1) == STRING else r.keep(index)


@rule("CASE")
def _case(r: Rewriter, index: int) -> int:
    if r.after_operand or r.word(index + 1) in CLOSERS:
        return quoted(r, index)
    r.deeper(1)
    r.cases += 1
    return r.keyword(index, TokenType.CASE)


@rule("END")
def _end(r: Rewriter, index: int) -> int:
    if not r.cases or not r.after_operand:
        return r.keep(index)
    r.cases -= 1
    return r.keyword(index, TokenType.END)


@rule("DISTINCT")
def _distinct(r: Rewriter, index: int) -> int:
    return require_operand(r, r.keyword(index, TokenType.DISTINCT))


@rule("ANY", "SOME", "ALL")
def _quantifier(r: Rewriter, index: int) -> int:
    word = r.words[index]
    if r.word(index + 1) == "(" and r.out and r.words[index - 1] in _QUANTIFIED:
        r.emit(index, internal("all" if word == "ALL" else "any"))
        return index + 1
    if (
        word == "ALL"
        and r.clause == "call"
        and not r.out
        and r.word(index + 1) not in (*CLOSERS, "->")
        and (r.word(index + 1) != "*" or r.word(index + 2) == END)
    ):
        return index + 1
    return quoted(r, index)
