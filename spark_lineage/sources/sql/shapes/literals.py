"""Cuts a statement at its literals, and tells which of them are mere data."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate, count, takewhile
from typing import NamedTuple

from spark_lineage.sources.sql.syntax.tokens import NUMBER, STRING, Tokens
from spark_lineage.sources.sql.tracing.logic import LONGEST_LITERAL
from spark_lineage.sources.sql.vocabulary import word_set

# Only those that mean what they spell. This is no tokenizer: it may find one inside a comment.
# It opens with one class of characters, by which the search skips ahead.
_LITERAL = re.compile(
    rf"""(['0-9](?:
        (?<=') [ !#%&(-\[\]-~]{{0,{LONGEST_LITERAL}}} '
      | (?<=[0-9]) (?<![\w.$].) [0-9]{{0,19}} (?:\.[0-9]{{1,19}})? (?![\w.])
    ))""",
    re.VERBOSE,
)
_DATE = re.compile(r"'\d{4}-\d\d-\d\d[\d :.T]*'")
_OPERATORS = word_set("= == <> != < > <= >= <=> + - * / %")
_BEFORE_DATA = _OPERATORS | word_set("LIKE ILIKE RLIKE BETWEEN AND WHEN THEN ELSE INTERVAL")
_AFTER_DATA = _OPERATORS | {"AS"}
_OPENS_QUERY = word_set("SELECT")
_IN_A_LIST = (",", STRING, NUMBER, "-")

#: Text and literals in turn, with text at both ends.
Pieces = Sequence[str]


def pieces_of(text: str) -> list[str]:
    """
    >>> pieces_of("SELECT c1 FROM t WHERE day = '2031-09-01' LIMIT 5")
    ['SELECT c1 FROM t WHERE day = ', "'2031-09-01'", ' LIMIT ', '5', '']
    """
    return _LITERAL.split(text, 2000)


class Layout(NamedTuple):
    """The places among a statement's pieces of its three sorts of literals."""

    #: They may be a name, a position or a schema, so another value makes another shape.
    fixed: tuple[int, ...]
    #: An operand, an item of IN, or a date.
    free: tuple[int, ...]
    #: Those of the free ones that are so only for being a date.
    dates: tuple[int, ...]

    def variant(self, pieces: Pieces) -> Hashable:
        """What statements with the same text around their literals must share to be one shape."""
        return (
            *[pieces[at] for at in self.fixed],
            *[pieces[at][0] == "'" for at in self.free],
            *[not _DATE.fullmatch(pieces[at]) for at in self.dates],
        )


def layout_of(pieces: Pieces, source: Tokens) -> Layout:
    """`source` has the tokens of those pieces."""
    words, offsets = source.words, list(accumulate(map(len, pieces), initial=0))
    spans = {
        (source.tokens[index].start, source.tokens[index].end + 1): index
        for index in source.places_of(frozenset({STRING, NUMBER}))
    }
    # An option is written like a comparison.
    has_options = any(
        word.endswith("OPTIONS") or (word == "WITH" and words[index + 1] == "(")
        for index, word in enumerate(words)
    )
    # So is a table's property, and any literal in a table's definition may matter.
    query = next(source.places_of(_OPENS_QUERY), len(words)) if words[0] == "CREATE" else 0
    listed = set(_items_of_in(source))
    fixed, free, dates = [], [], []
    for at in range(1, len(pieces), 2):
        index = spans.get((offsets[at], offsets[at + 1]))
        if index is None or has_options or index < query:
            fixed.append(at)
        elif index in listed or words[index - 1] in _BEFORE_DATA or words[index + 1] in _AFTER_DATA:
            free.append(at)
        elif _DATE.fullmatch(pieces[at]):
            free.append(at)
            dates.append(at)
        else:
            fixed.append(at)
    return Layout(tuple(fixed), tuple(free), tuple(dates))


def _items_of_in(source: Tokens) -> Iterator[int]:
    for index in source.places_of(frozenset({"IN"})):
        if source.words[index + 1] == "(":
            yield from takewhile(lambda at: source.words[at] in _IN_A_LIST, count(index + 2))
