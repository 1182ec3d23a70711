"""Text that remembers where in the user's files each part of it stands."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from spark_lineage.model import Origin

_OFFSET = itemgetter(0)
#: Lines are counted by the block, which is far quicker than to list them all.
_BLOCK = 2048


class Span(NamedTuple):
    """The text from `offset` to the next span."""

    offset: int
    origin: Origin
    #: It stands in the file as it is. Otherwise it was made up, and all of it is at `origin`.
    copied: bool


class MappedText:
    """Immutable text, with a map from its offsets to places in files.

    >>> script = MappedText.copied('sql="\\nselect $x"', Origin("run.sh", 7, 1))
    >>> sql = script[5:-1].sub(r"\\$x", lambda _: "1 +\\n1")
    >>> sql.text, str(sql.origin_at(1)), str(sql.origin_at(12))
    ('\\nselect 1 +\\n1', 'run.sh:8:1', 'run.sh:8:8')
    """

    __slots__ = ("_breaks", "spans", "text")

    def __init__(self, text: str, spans: tuple[Span, ...]) -> None:
        self.text = text
        self.spans = spans
        #: How many line breaks stand before each block.
        self._breaks: Sequence[int] = ()

    @staticmethod
    def copied(text: str, origin: Origin) -> MappedText:
        """Text that stands in a file as it is, from `origin` on."""
        return MappedText(text, (Span(0, origin, copied=True),))

    @staticmethod
    def made(text: str, origin: Origin) -> MappedText:
        """Text that stands for what is at `origin`, such as a variable's value."""
        return MappedText(text, (Span(0, origin, copied=False),))

    @staticmethod
    def joined(parts: Iterable[MappedText]) -> MappedText:
        texts, length = [], 0
        spans: list[Span] = []
        empty: tuple[Span, ...] = (Span(0, Origin(), copied=False),)
        for part in parts:
            if part.text:
                texts.append(part.text)
                spans += [Span(s.offset + length, s.origin, s.copied) for s in part.spans]
                length += len(part.text)
            elif not texts:
                empty = part.spans[:1]
        return MappedText("".join(texts), tuple(spans) or empty)

    def __len__(self) -> int:
        return len(self.text)

    def __repr__(self) -> str:
        return f"MappedText({self.text!r}, {self.spans!r})"

    def __add__(self, other: MappedText) -> MappedText:
        return MappedText.joined((self, other))

    def __getitem__(self, part: slice) -> MappedText:
        start, end, _ = part.indices(len(self.text))
        first = self._span_at(start)
        last = max(bisect_left(self.spans, end, key=_OFFSET), first + 1)
        head = Span(0, self.origin_at(start), self.spans[first].copied)
        rest = [Span(s.offset - start, s.origin, s.copied) for s in self.spans[first + 1 : last]]
        return MappedText(self.text[start:end], (head, *rest))

    def sub(
        self, pattern: str | re.Pattern[str], replace: Callable[[re.Match[str]], str | MappedText]
    ) -> MappedText:
        """Like `re.sub`. Plain text that replaces a match stands where the match did."""
        parts, position = [], 0
        for found in re.finditer(pattern, self.text):
            new = replace(found)
            if isinstance(new, str):
                new = MappedText.made(new, self.origin_at(found.start()))
            parts += [self[position : found.start()], new]
            position = found.end()
        return MappedText.joined([*parts, self[position:]]) if parts else self

    def origin_at(self, offset: int) -> Origin:
        start, origin, copied = self.spans[self._span_at(offset)]
        if not copied or offset == start:
            return origin
        before, passed = start and self._breaks_before(start), self._breaks_before(offset)
        if before == passed:
            return Origin(origin.file, origin.line, (origin.column or 1) + offset - start)
        block_end = bisect_left(self._breaks, passed) * _BLOCK
        last_break = self.text.rfind("\n", 0, min(offset, block_end))
        return Origin(origin.file, (origin.line or 1) + passed - before, offset - last_break)

    def line_origins(self) -> tuple[Origin, ...]:
        """Where each line begins. Empty if they simply follow the first, in one file."""
        if len(self.spans) == 1 and self.spans[0].copied:
            return ()
        starts = [0, *(found.end() for found in re.finditer("\n", self.text))]
        return tuple(map(self.origin_at, starts))

    def _breaks_before(self, offset: int) -> int:
        count = self.text.count
        if not self._breaks:
            counts = [count("\n", at, at + _BLOCK) for at in range(0, len(self.text), _BLOCK)]
            self._breaks = list(accumulate(counts, initial=0))
        block = min(offset, len(self.text)) // _BLOCK
        return self._breaks[block] + count("\n", block * _BLOCK, offset)

    def _span_at(self, offset: int) -> int:
        return bisect_right(self.spans, offset, key=_OFFSET) - 1
