"""A statement's tokens. The text is scanned once, and all else works from the result.

The tokenizer knows no keywords. Most of SQL's are also good column names, so `rewriter` decides
from the context which words are which.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Container, Iterator, Mapping
from itertools import compress, count, pairwise
from typing import ClassVar, TypeVar

from sqlglot.dialects.spark import Spark
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType

from spark_lineage.model import Origin, symbols
from spark_lineage.sources.sql import limits
from spark_lineage.sources.sql.dialects import Dialect
from spark_lineage.sources.sql.syntax.errors import UnreadableError, too_large
from spark_lineage.sources.sql.syntax.identifiers import spelt_out
from spark_lineage.sources.sql.syntax.stand_ins import OPEN_ENDED, StandIn, with_stand_ins
from spark_lineage.sources.sql.syntax.strings import unescaped
from spark_lineage.sources.sql.vocabulary import word_set

#: The `words` of tokens that can never be a keyword.
STRING, NUMBER, NAME = "'", "0", "`"
END = ""

T = TypeVar("T")

_OPAQUE = {
    TokenType.STRING: STRING,
    TokenType.RAW_STRING: STRING,
    TokenType.HEX_STRING: STRING,
    TokenType.NUMBER: NUMBER,
    TokenType.IDENTIFIER: NAME,
}
_BRACKETS = {"(": ")", "[": "]"}
_NESTING = frozenset({"(", ")", "[", "]", "."})
_MAY_HAVE_SUFFIX = re.compile(r"[0-9][lsydfbLSYDFB][dD]?(?![\w\ue001])")
_CURLY = re.compile("[\u2018-\u201f]")
_END_OF_WORD = re.compile(r"\w\w")
_BEFORE_STRING = re.compile(r"\s(?:[<>!]?=|<>|like|in ?\()\s*\Z", re.IGNORECASE)
_SPACE = re.compile(r"(?:\s|--[^\n]*\n|/\*.*?\*/)*", re.DOTALL)
_SUFFIXED = re.compile(r"[\d.]+(?:e[-+]?\d+)?(?:[lsydf]|bd)", re.IGNORECASE)
_PIPE_OPERATORS = word_set(
    """SELECT EXTEND SET DROP AS WHERE PIVOT UNPIVOT TABLESAMPLE JOIN INNER CROSS NATURAL UNION
    EXCEPT INTERSECT ORDER SORT CLUSTER DISTRIBUTE LIMIT OFFSET AGGREGATE"""
)
_AFTER_OPERAND = (END, ",", ")", "AS", "FROM", "|", "=", ".")


class _Tokenizer(Spark.Tokenizer):
    KEYWORDS: ClassVar[dict[str, TokenType]] = {
        **{
            operator: Spark.Tokenizer.KEYWORDS[operator]
            for operator in ("==", "::", "||", "|>", ">=", "<=", "<>", "!=", "<=>", "->", "=>")
        },
        "&&": TokenType.AND,
        "!>": TokenType.LTE,
        "!<": TokenType.GTE,
    }
    SINGLE_TOKENS: ClassVar[dict[str, TokenType]] = {
        sign: kind for sign, kind in Spark.Tokenizer.SINGLE_TOKENS.items() if sign != "$"
    }
    NUMERIC_LITERALS: ClassVar[dict[str, str]] = {}


class _FlatCommentTokenizer(_Tokenizer):
    NESTED_COMMENTS = False


class _Tokenizers(threading.local):
    """Each thread's tokenizers. Making one costs as much as reading a short statement."""

    def __init__(self) -> None:
        self.nesting = _Tokenizer(Spark())
        self.flat = _FlatCommentTokenizer(Spark())


_tokenizers = _Tokenizers()


def made(kind: TokenType, text: str, at: Token) -> Token:
    """A token that the text does not have, standing where `at` does."""
    return Token(kind, text, at.line, at.col, at.start, at.end)


def _with_zeros_joined(tokens: list[Token]) -> list[Token]:
    """Some versions of sqlglot cut `0BD` and `0bytes` after the zero."""
    joined = tokens[:1]
    for before, token in pairwise(tokens):
        is_zero = before.token_type is TokenType.NUMBER and before.text == "0"
        if is_zero and token.token_type is TokenType.VAR and token.start == before.end + 1:
            joined.pop()
            token.text, token.start = "0" + token.text, before.start
        joined.append(token)
    return joined


def _with_quoted_names(tokens: list[Token], text: str) -> list[Token]:
    """Makes a name of "x". The tokenizer has cut it in two at each doubled quote."""
    joined: list[Token] = []
    for token in tokens:
        if token.token_type is TokenType.STRING and text[token.start] == '"':
            if joined and joined[-1].end + 1 == token.start and text[joined[-1].start] == '"':
                token.start = joined.pop().start
            token.token_type = TokenType.IDENTIFIER
            token.text = text[token.start + 1 : token.end].replace('""', '"')
        joined.append(token)
    return joined


def placed(origin: Origin, lines: tuple[Origin, ...], line: int, offset: int) -> Origin:
    """Where an offset in one of a statement's lines stands. Both count from 0."""
    if lines:
        file, number, column = lines[min(line, len(lines) - 1)]
    else:
        file, number, column = origin
        number, column = (number or 1) + line, 1 if line else column
    return tuple.__new__(Origin, (file, number, offset + (column or 1)))  # half a call's cost


class Tokens:
    """A statement's tokens.

    `words[i]` is token i in upper case, or STRING, NUMBER or NAME. END follows the last.
    """

    def __init__(
        self, text: str, origin: Origin, dialect: Dialect, lines: tuple[Origin, ...] = ()
    ) -> None:
        self.text = text
        self.origin = origin
        #: Where each line begins, if they do not simply follow `origin`.
        self.lines = lines
        self.dialect = dialect
        self.tokens: list[Token] = []
        self.words: list[str] = []
        #: For each opening bracket, where it closes.
        self.partner: dict[int, int] = {}
        self.depth = 0
        #: How many EXECUTE statements it stands within, as a string.
        self.executions = 0
        #: The parameters of such a statement that have sources: `:name`, or the number of a `?`.
        self.parameters: Container[str] = ()
        self.has_comments = "--" in text or "/*" in text
        self.has_unbound = symbols.OPENING in text
        self.has_stream = "stream" in text.lower()
        #: The offsets of literals that are names or sizes, and so are not masked.
        self.kept: set[int] = set()
        #: The offsets of credentials, which are masked even where other literals stay.
        self.secrets: set[int] = set()
        #: The offsets of tokens in which an unbound variable can only be a constant.
        self.harmless: set[int] = set()
        #: What to take the variables at some offsets for, and the marks that were so replaced.
        self.stand_ins: Mapping[int, StandIn] = {}
        self.replaced: list[tuple[str, StandIn]] = []
        #: For each SELECT, the tokens that begin its items, and the one after the last item.
        self.select_lists: list[list[int]] = []
        #: Sampling and time travel: they name no column, but do decide the rows.
        self.row_options: list[str] = []
        self._last_place = (0, 0, 0)
        self._unclosed_at: int | None = None

    def again(self, stand_ins: Mapping[int, StandIn]) -> Tokens:
        """The same text, not yet scanned."""
        fresh = Tokens(self.text, self.origin, self.dialect, self.lines)
        fresh.stand_ins = stand_ins
        return fresh

    def scan(self, constants: Mapping[str, str]) -> None:
        """Makes the tokens. `constants` are the string variables that IDENTIFIER() may use."""
        if len(self.text) > limits.MAX_CHARACTERS:
            raise too_large("characters", limits.MAX_CHARACTERS)
        self._tokenize()
        if len(self.tokens) > limits.MAX_TOKENS:
            raise too_large("tokens", limits.MAX_TOKENS)
        if not self.text.isascii() and (curly := self._curly_quote()) is not None:
            raise UnreadableError("this is a typographic quote, where SQL needs a plain one", curly)
        while self.tokens and self.tokens[-1].token_type is TokenType.SEMICOLON:
            self.tokens.pop()
            self.words.pop(len(self.tokens))
        if "IDENTIFIER" in self.words:
            self.tokens = spelt_out(self.tokens, self.words, constants)
            self._list_words()
            self.has_unbound |= any(symbols.OPENING in token.text for token in self.tokens)
        if self.has_unbound:
            self.tokens, self.replaced = with_stand_ins(self.tokens, self.words, self.stand_ins)
            if self.replaced:
                self._list_words()
        if self.dialect.pipes and "|" in self.words:
            self._widen_pipes()
        self._match_brackets()

    def origin_at(self, offset: int) -> Origin:
        """Places are mostly asked for in order, so lines are counted from the last one."""
        text, (known, line, start) = self.text, self._last_place
        if offset < known:
            known, line, start = 0, 0, 0
        if breaks := text.count("\n", known, offset):
            line, start = line + breaks, text.rfind("\n", known, offset) + 1
        self._last_place = offset, line, start
        return placed(self.origin, self.lines, line, offset - start)

    def offset(self, index: int) -> int:
        if index < len(self.tokens):
            return self.tokens[index].start
        return self.tokens[-1].end + 1 if self.tokens else 0

    def with_room(self, work: Callable[[], T]) -> T:
        """Calls work that recurses as deeply as the statement nests."""
        is_small = self.depth <= limits.SHALLOW and len(self.tokens) <= limits.SHORT
        return work() if is_small else limits.on_deep_stack(work)

    def places_of(self, wanted: frozenset[str]) -> Iterator[int]:
        return compress(count(), map(wanted.__contains__, self.words))

    def is_name(self, index: int) -> bool:
        word = self.words[index]
        return word == NAME or (
            word not in (STRING, NUMBER, END)
            and (word[0].isalnum() or word[0] in "_$" or word[0] > "~")
        )

    def unexpected(self, index: int, wanted: str = "") -> UnreadableError:
        found = {STRING: "a string", NUMBER: "a number", END: "the end of the statement"}.get(
            self.words[index]
        ) or f'"{symbols.shown(self.tokens[index].text)[:60]}"'
        if self.words[index] != END and self.first_stray_quote(index) is not None:
            found = "text that follows a misplaced quote"
        cause = f"expected {wanted} but found {found}" if wanted else f"did not expect {found} here"
        return UnreadableError(cause, self.offset(index))

    def first_stray_quote(self, last: int) -> int | None:
        """Where quotes may have gone out of step, so that what follows is the inside of a string.

        That is at a string that runs into a word, or ends where one would begin; and if the last is
        never closed, at one that runs over a line's end or shares its line. A statement whose first
        quote ends a word may have been cut from the middle of a string.
        """
        text = self.text
        first = next(map(self.offset, self.places_of(frozenset({STRING}))), self._unclosed_at)
        if first is not None and _END_OF_WORD.fullmatch(text, max(first - 2, 0), first):
            return self.offset(0)
        for index, token in enumerate(self.tokens[:last]):
            if self.words[index] != STRING:
                if self.words[index] != NAME and _CURLY.search(token.text):
                    return token.start
                continue
            if text[token.end + 1 : token.end + 2].isalnum() or _BEFORE_STRING.search(
                token.text[-9:]
            ):
                return token.start
            if self._unclosed_at is not None and (
                "\n" in text[token.start : token.end]
                or text.find("\n", token.end, self._unclosed_at) < 0
            ):
                return token.start
        return None

    def _curly_quote(self) -> int | None:
        """A word processor's quotes would make a name of what was meant as a literal."""
        if not _CURLY.search(self.text):
            return None
        words = (t for t in self.tokens if t.token_type is TokenType.VAR)
        return next((token.start for token in words if _CURLY.search(token.text)), None)

    def outside_literals(self) -> str:
        """The words in which an unbound variable matters."""
        if not self.has_unbound:
            return ""
        opening, harmless = symbols.OPENING, self.harmless
        return " ".join(
            [
                token.text
                for token, word in zip(self.tokens, self.words, strict=False)
                if (word == NAME or opening in word) and opening in token.text
                # A path may fold the variable away, so it is judged once it has its name.
                if token.start not in harmless and "/" not in token.text
            ]
        )

    def left_out(self) -> list[str]:
        """The variables that were taken for a clause or a query, and so may hold anything."""
        marks = [mark for mark, kind in self.replaced if kind in OPEN_ENDED]
        return symbols.names_in(" ".join(marks))

    def logic(self, start: int, end: int) -> str:
        """Some tokens without their formatting, for digests."""
        return " ".join(
            [
                repr(token.text) if word == STRING else token.text.lower()
                for token, word in zip(self.tokens[start:end], self.words[start:end], strict=True)
            ]
        )

    def _tokenize(self) -> None:
        tokenizer = _tokenizers.nesting if self.dialect.nested_comments else _tokenizers.flat
        try:
            self.tokens = tokenizer.tokenize(self.text)
        except TokenError:
            self.tokens = tokenizer.tokens
            self._list_words()
            raise self._unclosed() from None
        finally:
            tokenizer.tokenize("")  # or it would keep the statement, literals and all
        if self.has_comments:
            for token in self.tokens:
                if token.comments:
                    token.comments = []
        if "\\" in self.text:
            for token in self.tokens:
                if token.token_type is TokenType.STRING:
                    token.text = unescaped(self.text[token.start + 1 : token.end])
        if "0b" in self.text or "0B" in self.text:
            self.tokens = _with_zeros_joined(self.tokens)
        if _MAY_HAVE_SUFFIX.search(self.text):
            for token in self.tokens:
                if token.token_type is TokenType.VAR and _SUFFIXED.fullmatch(token.text):
                    token.token_type = TokenType.NUMBER
        if self.dialect.double_quoted_names:
            self.tokens = _with_quoted_names(self.tokens, self.text)
        self._list_words()

    def _list_words(self) -> None:
        opaque = _OPAQUE
        self.words = [
            opaque[kind] if (kind := token.token_type) in opaque else token.text.upper()
            for token in self.tokens
        ]
        self.words += [END] * 4  # so that looking ahead needs no check

    def _unclosed(self) -> UnreadableError:
        after = self.offset(len(self.tokens))
        space = _SPACE.match(self.text, after)
        offset = space.end() if space else after
        what = {"`": "a quoted name", "/": "a comment"}.get(self.text[offset : offset + 1])
        if what is not None:
            return UnreadableError(f"{what} is never closed", offset)
        self._unclosed_at = offset
        stray = self.first_stray_quote(len(self.tokens))
        if stray is None:
            return UnreadableError("a string is never closed", offset)
        return UnreadableError("a quote is missing, in this string or a later one", stray)

    def _widen_pipes(self) -> None:
        """A single bar is a pipe where an operator follows it."""
        words = self.words
        for index, word in enumerate(words):
            if (
                word == "|"
                and words[index + 1] in _PIPE_OPERATORS
                and words[index + 2] not in _AFTER_OPERAND
            ):
                words[index] = "|>"

    def _match_brackets(self) -> None:
        words = self.words
        opened: list[int] = []
        dots = last_dot = 0
        for index in self.places_of(_NESTING):
            word = words[index]
            if word == ".":
                self._name_neighbours(index)
                dots, last_dot = dots + 1 if index == last_dot + 2 else 0, index
                if dots > limits.MAX_TYPE_DEPTH:
                    raise too_large("parts in one name", limits.MAX_TYPE_DEPTH, self.offset(index))
            elif word in _BRACKETS:
                opened.append(index)
                if len(opened) > self.depth:
                    self.depth = len(opened)
            elif opened and _BRACKETS[words[opened[-1]]] == word:
                self.partner[opened.pop()] = index
            else:
                raise UnreadableError(f'this "{word}" closes nothing', self.offset(index))
        if opened:
            cause = f'this "{words[opened[-1]]}" is never closed'
            raise UnreadableError(cause, self.offset(opened[-1]))
        if self.depth > limits.MAX_DEPTH:
            raise too_large("levels of nesting", limits.MAX_DEPTH)

    def _name_neighbours(self, dot: int) -> None:
        """A word beside a dot is a name, whatever else it may mean."""
        tokens, words = self.tokens, self.words
        if words[dot + 1] == END or not dot:
            return
        if words[dot + 1] == NUMBER:
            return  # THEN .5
        if tokens[dot + 1].token_type is TokenType.VAR:
            words[dot + 1] = NAME
        if tokens[dot - 1].token_type is TokenType.VAR:
            words[dot - 1] = NAME
