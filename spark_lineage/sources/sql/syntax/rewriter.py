"""Turns the tokens of Spark, Hive or Impala into tokens that sqlglot reads rightly.

Rules, found by word, say which words are keywords where they stand. They spell each form that
sqlglot rejects or misreads as a call of a function with an `internal` name, which the tracer knows.
"""

from __future__ import annotations

from collections.abc import Callable

from sqlglot.tokenizer_core import Token, TokenType

from spark_lineage.sources.sql import limits
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.errors import too_large
from spark_lineage.sources.sql.syntax.tokens import END, Tokens, made

#: Takes the index of its word, and returns the index at which to go on.
Rule = Callable[["Rewriter", int], int]
RULES: dict[str, Rule] = {}

#: Begins the names that only the rewriter can spell.
INTERNAL = "\0"
#: Ends the name of every function, so that sqlglot takes none for one of its own, whose
#: arguments it would check, reorder or drop.
CALL = " "

NAMES = frozenset({TokenType.VAR, TokenType.IDENTIFIER})
OPERAND_ENDS = NAMES | {
    TokenType.NUMBER,
    TokenType.STRING,
    TokenType.HEX_STRING,
    TokenType.RAW_STRING,
    TokenType.R_PAREN,
    TokenType.R_BRACKET,
    TokenType.NULL,
    TokenType.TRUE,
    TokenType.FALSE,
    TokenType.END,
    TokenType.ASC,
    TokenType.DESC,
}
_BEFORE_WILDCARD = frozenset(
    {TokenType.SELECT, TokenType.DISTINCT, TokenType.ALL, TokenType.COMMA, TokenType.DOT}
)
_SIGNS = {
    "(": TokenType.L_PAREN,
    ")": TokenType.R_PAREN,
    "[": TokenType.L_BRACKET,
    "]": TokenType.R_BRACKET,
    ",": TokenType.COMMA,
    ".": TokenType.DOT,
    "*": TokenType.STAR,
    "=": TokenType.EQ,
    "AS": TokenType.ALIAS,
}


def rule(*words: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        assert RULES.keys().isdisjoint(words)
        RULES.update(dict.fromkeys(words, function))
        return function

    return register


def internal(name: str) -> str:
    return INTERNAL + name


class Rewriter:
    """Rewrites the tokens between one pair of brackets, or one part of a statement."""

    __slots__ = (
        "cases",
        "clause",
        "depth",
        "end",
        "items",
        "leading_from",
        "open_join",
        "out",
        "pending_from",
        "prefixes",
        "query_start",
        "source",
        "subscripts",
        "tokens",
        "words",
    )

    def __init__(self, source: Tokens, end: int, clause: str = "", depth: int = 0) -> None:
        self.source = source
        self.tokens = source.tokens
        self.words = source.words
        self.end = end
        self.out: list[Token] = []
        #: "select", "from", "on", "group", "order", "window", "call", or "" for any other.
        self.clause = clause
        self.depth = depth
        #: Where in `out` a query may begin.
        self.query_start = 0
        self.items: list[int] = []
        #: What nests without parentheses.
        self.cases = self.subscripts = self.prefixes = 0
        #: The last join has no condition yet.
        self.open_join = False
        #: Where in `out` a FROM began that no SELECT precedes.
        self.leading_from: int | None = None
        #: Such a FROM, waiting for the end of the select list.
        self.pending_from: list[Token] | None = None

    def run(self, index: int) -> list[Token]:
        words, tokens, end, out, rules = self.words, self.tokens, self.end, self.out, RULES
        while index < end:
            word = words[index]
            if word in rules:
                index = rules[word](self, index)
            else:
                out.append(tokens[index])
                index += 1
        if self.clause == "select" or self.leading_from is not None:
            self.end_query(end)
        return out

    def nested(self, end: int, clause: str = "") -> Rewriter:
        return Rewriter(self.source, end, clause, self.deeper(1))

    def part(self, cursor: Cursor, clause: str = "") -> list[Token]:
        """Some other tokens, rewritten. There must be some."""
        if cursor.done:
            raise cursor.unexpected("an expression")
        return self.nested(cursor.end, clause).run(cursor.index)

    def deeper(self, levels: int) -> int:
        depth = self.depth + self.cases + levels
        if depth > self.source.depth:
            if depth > limits.MAX_DEPTH:
                raise too_large("levels of nesting", limits.MAX_DEPTH)
            self.source.depth = depth
        return depth

    def cursor(self, index: int) -> Cursor:
        return Cursor(self.source, index, self.end)

    def word(self, index: int) -> str:
        return self.words[index] if index < self.end else END

    @property
    def at_query_start(self) -> bool:
        return len(self.out) == self.query_start

    @property
    def is_query(self) -> bool:
        """Whether the present SELECT began between these brackets, and not inside deeper ones."""
        first = self.out[self.query_start : self.query_start + 1]
        return bool(first) and first[0].token_type in (TokenType.SELECT, TokenType.FROM)

    @property
    def after_operand(self) -> bool:
        out = self.out
        if not out:
            return False
        kind = out[-1].token_type
        return kind in OPERAND_ENDS or (
            kind is TokenType.STAR and (len(out) == 1 or out[-2].token_type in _BEFORE_WILDCARD)
        )

    def keep(self, index: int) -> int:
        """The word is a name."""
        self.out.append(self.tokens[index])
        return index + 1

    def keyword(self, index: int, kind: TokenType) -> int:
        token = self.tokens[index]
        token.token_type = kind
        self.out.append(token)
        return index + 1

    def spell(self, index: int, *pieces: str | TokenType | Token | list[Token]) -> list[Token]:
        """Tokens that stand at `index`, from signs, keywords and other tokens."""
        at = self.tokens[min(index, len(self.tokens) - 1)]
        spelt: list[Token] = []
        for piece in pieces:
            if isinstance(piece, list):
                spelt += piece
            elif isinstance(piece, Token):
                spelt.append(piece)
            elif isinstance(piece, TokenType):
                spelt.append(made(piece, piece.name, at))
            else:
                spelt.append(made(_SIGNS.get(piece, TokenType.VAR), piece, at))
        return spelt

    def emit(self, index: int, *pieces: str | TokenType | Token | list[Token]) -> None:
        self.out += self.spell(index, *pieces)

    def text(self, index: int, text: str) -> Token:
        return made(TokenType.STRING, text, self.tokens[index])

    def parameter(self, index: int, marker: str) -> Token:
        """A literal, unless EXECUTE binds it to a value with sources. A `?` goes by its number."""
        if bound := self.source.parameters:
            name = str(self.words[:index].count("?")) if marker == "?" else marker
            if name in bound:
                return made(TokenType.IDENTIFIER, internal(name), self.tokens[index])
        return self.text(index, marker)

    def name_list(self, index: int, names: list[str]) -> list[Token]:
        spelt = self.spell(index, "(")
        for name in names:
            spelt += self.spell(index, made(TokenType.IDENTIFIER, name, self.tokens[index]), ",")
        return self.spell(index, spelt[:-1], ")")

    def call(self, index: int, name: str, *arguments: Token | list[Token]) -> list[Token]:
        pieces = [piece for argument in arguments for piece in (",", argument)]
        return self.spell(index, name + CALL, "(", *pieces[1:], ")")

    def select(self, index: int, first_item: int) -> None:
        """Begin a select list. The tracer finds its items through the token's comment."""
        if self.leading_from is not None:
            self.pending_from = self.out[self.leading_from :]
            del self.out[self.leading_from :]
            self.leading_from = None
        self.out.append(made(TokenType.SELECT, "SELECT", self.tokens[index]))
        self.out[-1].comments = [str(len(self.source.select_lists))]
        self.items = [first_item]
        self.source.select_lists.append(self.items)
        self.clause = "select"

    def end_item(self, index: int) -> None:
        self.items.append(index + 1)
        out = self.out
        if self.source.dialect.string_aliases and out[-1].token_type is TokenType.STRING:
            last = out.pop()
            if self.after_operand:
                self.source.kept.add(last.start)
                last = made(TokenType.IDENTIFIER, last.text, last)
            out.append(last)

    def enter(self, clause: str, index: int) -> None:
        """The token at `index` ends a clause, and begins another."""
        if self.clause == "select":
            self.end_item(index)
            if self.pending_from is not None:
                self.out += self.pending_from
                self.pending_from = None
        self.clause, self.open_join, self.prefixes = clause, False, 0

    def end_query(self, index: int) -> None:
        self.enter("", index)
        if self.leading_from is not None:
            self.out[self.leading_from : self.leading_from] = self.spell(
                index, TokenType.SELECT, "*"
            )
            self.leading_from = None

    def close_join(self, index: int) -> None:
        """Ends a join that has no condition, or sqlglot would try every nesting of later ones."""
        if self.open_join:
            self.emit(index, TokenType.ON, TokenType.TRUE)
            self.open_join = False
