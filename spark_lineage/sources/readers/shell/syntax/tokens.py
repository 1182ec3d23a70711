"""Cuts a script into keywords, operators and words.

tree-sitter's Bash scanner misreads much of what SQL puts inside words: backticks and indented
variables in a here-document, `$1a`, `$ `, options after `<<EOF`. So words are read here, and
the grammar is shown only the letter `w` for each.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from spark_lineage.sources.readers.shell.budget import MOST_TOKENS, TooLargeError
from spark_lineage.sources.readers.shell.syntax.nodes import (
    Arithmetic,
    Block,
    Literal,
    Redirect,
    Substitution,
    Unparsed,
    Word,
)
from spark_lineage.sources.readers.shell.syntax.words import UnclosedError, WordReader
from spark_lineage.sources.sql.vocabulary import word_set

WORD = "w"
_CLOSERS = word_set("fi done esac } )")
_KEYWORDS = word_set("if then elif else fi for select do done while until case esac function { } !")
_BLANK = re.compile(r"(?:[ \t]|\\\n)*(?:#.*)?")
_OPERATOR = re.compile(r"&&|\|\||;;&|;;|;&|\|&|[|&;()\n]")
_REDIRECT = re.compile(r"([0-9]*)(<<<|<<-|<<|>>|>&|<&|&>>|&>|>\||<>|[<>](?!\())")
_IN_TEST = re.compile(r"&&|\|\||[<>()|]")
_TEST_BLANK = re.compile(r"(?:\s|\\\n)*")
_TIMED = re.compile(r"time[ \t]+(?=[({]|(?:for|while|if)\s)")
_SAME = {"|&": "|", ";&": ";;", ";;&": ";;", "&": ";", "select": "for"}


@dataclass
class Token:
    #: What the grammar is shown.
    kind: str
    start: int
    end: int
    #: One, as a rule. All of `[[ ... ]]`; none for a redirection alone.
    words: list[Word] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)


class Scanner(WordReader):
    def tokens(self, *, nested: bool) -> tuple[list[Token], int | None]:
        """The tokens, and where the command begins in which the text ended too soon, if it did."""
        tokens: list[Token] = []
        documents: list[Redirect] = []
        opened: list[str] = []
        line = 0
        try:
            while self.take(_BLANK) and self.position < len(self.text):
                if nested and not opened and self.at(")"):
                    self.position += 1
                    return tokens, None
                if (token := self._token(tokens, documents, opened)) is None:
                    continue
                tokens.append(token)
                if len(tokens) > MOST_TOKENS:
                    raise TooLargeError(f"it has more than {MOST_TOKENS:,} words and operators")
                if token.kind in ("(", "case"):
                    opened.append(token.kind)
                elif opened and (opened[-1], token.kind) in (("(", ")"), ("case", "esac")):
                    opened.pop()
                elif token.kind == "\n":
                    while documents:
                        self._document(documents.pop(0))
                    line = len(tokens)
        except UnclosedError:
            if not nested:
                return tokens[:line], tokens[line - 1].end if line else 0
        if nested:
            raise UnclosedError
        return tokens, None

    def _token(
        self, before: list[Token], documents: list[Redirect], opened: list[str]
    ) -> Token | None:
        start, last = self.position, before[-1].kind if before else "\n"
        earlier = before[-2].kind if len(before) > 1 else ""
        begins = last not in (WORD, "for", "case", "function", "in") or earlier == "function"
        if found := self.take(_REDIRECT):
            self.take(_BLANK)
            redirect = Redirect(found[1], found[2], self.word())
            if redirect.operator in ("<<", "<<-"):
                documents.append(redirect)
            if last not in _CLOSERS or (last == ")" and self._ends_pattern(before, opened)):
                return Token(WORD, start, self.position, redirects=[redirect])
            before[-1].redirects.append(redirect)
            return None
        if (begins or last == "for") and self.at("((") and (expression := self.arithmetic()):
            word = Word((Arithmetic(expression, expression.origin),), "((", expression.origin)
            return Token(WORD, start, self.position, [word])
        if found := self.take(_OPERATOR):
            return Token(_SAME.get(found[0], found[0]), start, self.position)
        if begins:
            self.take(_TIMED)
            if self.at("("):
                return None
        word = self.word()
        if begins and word.source == "[[":
            return Token(WORD, start, self.position, [word, *self._test()])
        follows_name = last == WORD and earlier in ("for", "case")
        is_pattern = opened[-1:] == ["case"] and self.at((")", "|")) and word.source != "esac"
        is_keyword = (begins and word.source in _KEYWORDS and not is_pattern) or (
            word.source in ("in", "do") and (follows_name or self._awaits_in(before))
        )
        kind = _SAME.get(word.source, word.source) if is_keyword else WORD
        return Token(kind, start, self.position, [word])

    @staticmethod
    def _awaits_in(before: list[Token]) -> bool:
        """Whether the `in` of a `case` or a `for` may come here, on a line of its own."""
        return [token.kind for token in before[-3:]] in (["case", WORD, "\n"], ["for", WORD, "\n"])

    @staticmethod
    def _ends_pattern(before: list[Token], opened: list[str]) -> bool:
        earlier = before[-3].kind if len(before) > 2 else ""
        return opened[-1:] == ["case"] and earlier in ("\n", ";;", "in", "|")

    def _test(self) -> list[Word]:
        words: list[Word] = []
        while not words or words[-1].source != "]]":
            self.take(_TEST_BLANK)
            start = self.position
            if self.take(_IN_TEST):
                text = self.script[start : self.position]
                words.append(Word((Literal(text, quoted=False),), text.text, text.origin_at(0)))
            else:
                words.append(self.word())
            if self.position == start:
                raise UnclosedError
        return words

    def _document(self, redirect: Redirect) -> None:
        written, strips = redirect.target.source, redirect.operator == "<<-"
        delimiter = re.sub(r"""['"\\]""", "", written)
        indent = r"\t*" if strips else ""
        last_line = re.compile(rf"^{indent}{re.escape(delimiter)}(?:\n|\Z|(?=\)))", re.M)
        end = last_line.search(self.text, self.position)
        body = self.script[self.position : end.start() if end else None]
        self.position = end.end() if end else len(self.text)
        if strips:
            body = body.sub(r"(?m)^\t+", lambda _: "")
        redirect.target = Word((Literal(body, quoted=True),), body.text, body.origin_at(0))
        if delimiter == written:
            try:
                redirect.target = type(self)(body).document()
            except UnclosedError:  # only this command fails
                lost = Substitution(Block((Unparsed(body),)), True, body.origin_at(0))
                redirect.target = replace(redirect.target, parts=(lost,))
