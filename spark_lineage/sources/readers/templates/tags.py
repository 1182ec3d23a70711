"""Finds a template's tags. JSON and LIKE patterns in plain SQL hold braces too."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

#: In characters.
LONGEST_TEMPLATE = 16 << 20
#: Python needs some 20 kB to compile each.
MOST_TAGS = 30_000
#: The words and signs of all tags together, at some 3 kB each.
MOST_TOKENS = 250_000

#: The words that an `end` word closes. `set` does so only without a value.
BLOCKS = ("if", "for", "set", "macro", "call", "filter", "with", "block", "autoescape", "raw")
WORDS = (*BLOCKS, "elif", "else", "include", "import", "from", "extends", "do", "break", "continue")

_ANY_OPENING = re.compile(r"\{[{%#]")
_LIKELY_OPENING = re.compile(
    rf"""\{{(?:
      \{{(?=[-+]?(?:[\s(]|[^\W\d]|(?:'[^'{{}}\n]*'|"[^"{{}}\n]*"|\d+|\[[^{{}}\n]*\])\s*[~|%*]))
    | %(?=[-+]?(?:\s+\w|(?:end)?(?:{"|".join(WORDS)})\b))
    | (?<![^\s;,(}}]\{{)\# | (?<=[\w)]\{{)\#(?=-?\s)
    )""",
    re.VERBOSE,
)
_INSIDE = re.compile(
    r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|%\}|\{[{%]?|\}|['"\\]""", re.DOTALL
)
_COMMENT_EDGE = re.compile(r"#\}|\{#")
_LOOSE_END = re.compile(r"[^{}]{0,2000}?(?:%\}|\}\})")
_WORD = re.compile(r"\{%[-+]?\s*(\w*)")
_END_OF_RAW = re.compile(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_QUOTE_OR_COMMENT = re.compile(
    r"""'[^'\\]*(?:\\.[^'\\]*)*(?:'|\\?\Z) | "[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?\Z) | `[^`]*`
    | --[^\n]* | /\*.*?(?:\*/|\Z)""",
    re.DOTALL | re.VERBOSE,
)


class TemplateTag(NamedTuple):
    start: int
    end: int
    text: str
    #: The first word of a `{% %}`.
    word: str = ""


class Scan(NamedTuple):
    tags: list[TemplateTag]
    #: Where something opens like a tag, and does not close.
    unclosed: list[int]


def scan(text: str, *, surely: bool = False) -> Scan:
    """Finds a text's tags.

    Unless the text is `surely` a template, only what is written as people write tags counts.

    >>> [tag.text for tag in scan("select '{{1,2},{3}}', {{ f({'a': '}}'}) }} like '{%'").tags]
    ["{{ f({'a': '}}'}) }}"]
    """
    found = Scan([], [])
    opening, position = _ANY_OPENING if surely else _LIKELY_OPENING, 0
    last_comment_end = text.rfind("#}")
    while opened := opening.search(text, position):
        start, position = opened.span()
        if opened[0] != "{#":
            end = _end(text, position, "}}" if opened[0] == "{{" else "%}")
        elif position > last_comment_end:
            end = None
        elif surely:
            end = text.index("#}", position) + 2
        else:
            edge = _COMMENT_EDGE.search(text, position)
            end = edge.end() if edge and edge[0] == "#}" else None
        if end is None:
            found.unclosed.append(start)
            continue
        word = _WORD.match(text, start)
        found.tags.append(
            TemplateTag(start, end, text[start:end], (word[1] or "?") if word else "")
        )
        position = end
        if word and word[1] == "raw":
            closing = _END_OF_RAW.search(text, end)
            position = closing.start() if closing else len(text)
    return found


def _end(text: str, start: int, closing: str) -> int | None:
    depth = 0
    for part in _INSIDE.finditer(text, start):
        if not depth and text.startswith(closing, part.start()):
            return part.start() + 2
        depth += {"{": 1, "}": -1}.get(part[0], 0)
        if depth < 0 or part[0] in ("{{", "{%", "%}", "'", '"', "\\"):
            break
    # A quote that is left open makes a broken tag, which still ends somewhere.
    loose = _LOOSE_END.match(text, start)
    return loose.end() if loose else None


def quoted_in(sql: str) -> Callable[[int], bool]:
    """A test of whether an offset lies inside one of the SQL's quotes or comments."""
    edges = [
        edge
        for found in _QUOTE_OR_COMMENT.finditer(sql)
        for edge in (found.start() + 1, found.end())
    ]
    return lambda offset: bisect_right(edges, offset) % 2 == 1


def blanked(sql: str) -> str:
    """The SQL with spaces for its comments, and zeros for what it quotes."""
    return _QUOTE_OR_COMMENT.sub(lambda q: (" " if q[0][0] in "-/" else "0") * len(q[0]), sql)
