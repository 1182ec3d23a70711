"""Parses a template tag by tag, so that a broken tag costs no more than itself.

A node's `lineno` is not a line: it counts the `pieces`, which know their own place.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import islice

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.lexer import Token, TokenStream
from jinja2.parser import Parser

from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.readers.templates.tags import (
    BLOCKS,
    MOST_TOKENS,
    TemplateTag,
    quoted_in,
    scan,
)

#: The name that stands for what a broken tag meant.
BROKEN = "_broken_tag"

_STAND_INS = {
    "": f"{{{{ {BROKEN} }}}}",
    "if": f"{{% if {BROKEN} %}}",
    "elif": f"{{% elif {BROKEN} %}}",
    "for": f"{{% for _ in {BROKEN} %}}",
    "else": "{% else %}",
    "macro": f"{{% macro {BROKEN}_macro() %}}",
    "set": f"{{% set {BROKEN}_text %}}",
    "call": f"{{% call {BROKEN}() %}}",
    "filter": "{% filter string %}",
    "with": "{% with %}",
    "block": f"{{% block {BROKEN} %}}",
    "autoescape": "{% autoescape false %}",
}
_ASSIGNMENT = re.compile(r"[^=|]*=")
_DOTTED_NAME = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*")


class TemplateSource:
    """A template's text.

    `given` may hold the value of a whole tag, as in `--var hive-db=x` for `{{ hive-db }}`.
    """

    def __init__(
        self, environment: Environment, text: MappedText, given: Mapping[str, str], *, surely: bool
    ) -> None:
        self._environment = environment
        self._text = text
        self._given = given
        self._surely = surely
        self._tags, unclosed = scan(text.text, surely=surely)
        self._broken: set[TemplateTag] = set()
        self._lexed: dict[str, list[Token]] = {}
        self.pieces: list[MappedText] = []
        self._tag_of: dict[int, TemplateTag] = {}
        #: What is wrong, by its offset.
        self.faults = {
            at: "a tag is never closed" for at in unclosed if surely or not self._is_quoted(at)
        }

    def parse(self) -> nodes.Template:
        self.pieces, self._tag_of = [], {}
        tokens = list(islice(self._tokens(), MOST_TOKENS + 1))
        if len(tokens) > MOST_TOKENS:
            raise OverflowError(f"the tags have more than {MOST_TOKENS:,} words and signs")
        return self._parsed(iter(tokens))

    def mend(self, error: TemplateSyntaxError) -> None:
        """Set aside each tag that cannot be parsed alone, or else the one that `error` is in."""
        broken = {tag for tag in self._tags if tag not in self._broken and not self._parses(tag)}
        at_fault = self._tag_of.get(error.lineno)
        for tag in broken or filter(None, [at_fault]):
            self._broken.add(tag)
            if self._is_meant(tag):
                self.faults[tag.start] = "a tag cannot be parsed"

    def _parsed(self, tokens: Iterator[Token]) -> nodes.Template:
        parser = Parser(self._environment, "")
        parser.stream = TokenStream(tokens, None, None)
        return parser.parse()

    def _parses(self, tag: TemplateTag) -> bool:
        if tag.text.startswith("{#") or tag.word in ("raw", "endraw"):
            return True
        text = tag.text
        if tag.word in ("elif", "else"):
            text = f"{{% if 1 %}}{text}{{% endif %}}"
        elif _opens(tag):
            text += f"{{% end{tag.word} %}}"
        elif tag.word.startswith("end"):
            return True
        try:
            self._parsed(iter(self._lex(text)))
        except TemplateSyntaxError:
            return False
        return True

    @cached_property
    def _is_quoted(self) -> Callable[[int], bool]:
        text, parts, position = self._text.text, [], 0
        for tag in self._tags:
            parts += [text[position : tag.start], "0" * len(tag.text)]
            position = tag.end
        return quoted_in("".join([*parts, text[position:]]))

    def _is_meant(self, tag: TemplateTag) -> bool:
        """Whether it is a tag. In plain SQL, what is quoted and makes no sense as one is not."""
        return self._surely or not self._is_quoted(tag.start)

    def _tokens(self) -> Iterator[Token]:
        position, before = 0, ""
        opened: list[TemplateTag] = []
        for tag in self._tags:
            is_stray = _is_stray(tag, opened)
            if (is_stray or tag in self._broken) and not self._is_meant(tag):
                continue
            yield from self._data(position, tag.start, before, tag.text)
            position, before = tag.end, tag.text
            if is_stray:
                self.faults[tag.start] = "a tag belongs to no open block"
                continue
            if _opens(tag):
                opened.append(tag)
            elif tag.word.startswith("end"):
                while f"end{opened[-1].word}" != tag.word:
                    yield from self._closed(opened.pop())
                opened.pop()
            yield from self._tag(tag)
        yield from self._data(position, len(self._text), before, "")
        for tag in reversed(opened):
            yield from self._closed(tag)

    def _closed(self, tag: TemplateTag) -> Iterator[Token]:
        if self._is_meant(tag):
            self.faults[tag.start] = f"a {{% {tag.word} %}} is never closed"
        if tag.word != "raw":
            yield from self._numbered(f"{{% end{tag.word} %}}", tag)

    def _tag(self, tag: TemplateTag) -> Iterator[Token]:
        if tag.text.startswith("{#") or tag.word in ("raw", "endraw"):
            return
        inner = " ".join(tag.text[2:-2].strip("+-").split()) if self._given else ""
        if not tag.word and inner in self._given and not _DOTTED_NAME.fullmatch(inner):
            self.pieces.append(MappedText.made(self._given[inner], self._text.origin_at(tag.start)))
            yield Token(len(self.pieces), "data", self._given[inner])
        elif tag not in self._broken:
            yield from self._numbered(tag.text, tag)
        elif tag.word.startswith("end"):
            yield from self._numbered(f"{{% {tag.word} %}}", tag)
        elif tag.word in _STAND_INS and (tag.word != "set" or _opens(tag)):
            yield from self._numbered(_STAND_INS[tag.word], tag)
        else:
            yield from self._numbered(f"{{% do {BROKEN} %}}", tag)

    def _numbered(self, text: str, tag: TemplateTag) -> Iterator[Token]:
        self.pieces.append(self._text[tag.start : tag.end])
        number = len(self.pieces)
        self._tag_of[number] = tag
        return (Token(number, token.type, token.value) for token in self._lex(text))

    def _lex(self, text: str) -> list[Token]:
        if text not in self._lexed:
            try:
                self._lexed[text] = list(self._environment.lexer.tokenize(text))
            except ValueError:  # a number with too many digits
                raise TemplateSyntaxError("", 0) from None
        return self._lexed[text]

    def _data(self, start: int, end: int, before: str, after: str) -> Iterator[Token]:
        text = self._text.text
        if before[-3:-2] == "-":
            start = end - len(text[start:end].lstrip())
        if after[2:3] == "-":
            end = start + len(text[start:end].rstrip())
        if start < end:
            self.pieces.append(self._text[start:end])
            yield Token(len(self.pieces), "data", text[start:end])


def _opens(tag: TemplateTag) -> bool:
    return tag.word in BLOCKS and not (tag.word == "set" and _ASSIGNMENT.match(tag.text))


def _is_stray(tag: TemplateTag, opened: list[TemplateTag]) -> bool:
    if tag.word in ("elif", "else"):
        return not opened or opened[-1].word not in ("if", "for" if tag.word == "else" else "if")
    # Jinja cannot compile blocks that lie deeper than this, so no further search is needed.
    nearest = opened[-100:]
    if tag.word in ("break", "continue"):
        return all(each.word != "for" for each in nearest)
    return tag.word.startswith("end") and all(f"end{each.word}" != tag.word for each in nearest)
