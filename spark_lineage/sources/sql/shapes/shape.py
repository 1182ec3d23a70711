"""One statement's processes, as a pattern for those of statements with other literals."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from itertools import accumulate
from typing import Any, NamedTuple

from spark_lineage.model import Gap, Origin, OutputColumn, Process
from spark_lineage.sources.sql.shapes.literals import Pieces
from spark_lineage.sources.sql.syntax.tokens import placed
from spark_lineage.sources.sql.tracing.logic import Tape, mark, number_of

#: Where a statement is said to stand that is traced only to learn from it.
NOWHERE = Origin("\0", 1, 1)
Trace = Callable[[str, Origin], list[Process]]

_FIELDS = [field.name for field in fields(Process)]
_GAP_ORIGIN = Gap._fields.index("origin")
#: Several times as fast as `_replace`, and each statement of a log needs a dozen records.
_record = tuple.__new__


class _RelativeOrigin(NamedTuple):
    """Where an origin is. Literals hold no line break, so they move it only along its line."""

    line: int
    #: It is this far from the line's start, but for the pieces between.
    offset: int
    between: slice


class _LearntProcess(NamedTuple):
    """A process, with a number for each digest and origin: its place among a statement's own."""

    unchanged: dict[str, Any]
    origin: int
    rows_digest: int
    former_rows_digest: int
    #: Each with what stands before its digest.
    columns: list[tuple[tuple[object, ...], int, int]]
    #: Each with what stands around its origin.
    gaps: list[tuple[tuple[object, ...], int, tuple[object, ...]]]


class Shape:
    """Learns from a trace of the statement with marks in place of its free literals."""

    def __init__(self, pieces: Pieces, free: Sequence[int], trace: Trace, ids: list[str]) -> None:
        self._free = free
        marked = with_literals(pieces, free, [mark(number) for number in range(len(free))])
        tape = Tape(len(free))
        with tape.running():
            processes = trace("".join(marked), NOWHERE)
        #: Whether its literals can change nothing but digests and places.
        self.is_sound = not tape.is_spoilt
        self.has_names = tape.has_names
        digests = [text for p in processes for text in (p.rows_digest, p.former_rows_digest)]
        digests += [column.digest for process in processes for column in process.columns]
        origins = [o for p in processes for o in (p.origin, *[gap.origin for gap in p.gaps])]
        origins += [column.origin for process in processes for column in process.columns]
        marks = {text: n for text in digests if (n := number_of(text)) is not None}
        own = {origin for origin in origins if origin and origin.file == NOWHERE.file}
        self._marks, self._play = list(marks.values()), tape.player(list(marks.values()))
        self._places = _places(own, marked)
        self._constants = list({*digests, *origins} - {*marks, *own})
        numbers = {part: n for n, part in enumerate([*marks, *own, *self._constants])}
        self._patterns = [
            _pattern(process, identity, numbers)
            for process, identity in zip(processes, ids, strict=False)
        ]

    def processes(self, pieces: Pieces, origin: Origin, lines: tuple[Origin, ...]) -> list[Process]:
        """Those of the statement that has these pieces, and stands there."""
        texts = self._play([pieces[at].strip("'") for at in self._free])
        parts: list[Any] = [texts[number] for number in self._marks]
        parts += [
            placed(origin, lines, line, offset + len("".join(pieces[between])))
            for line, offset, between in self._places
        ]
        parts += self._constants
        return [
            Process(
                **unchanged,
                origin=parts[start],
                rows_digest=parts[rows],
                former_rows_digest=parts[former],
                columns=tuple(
                    [_record(OutputColumn, (*head, parts[d], parts[o])) for head, d, o in columns]
                ),
                gaps=tuple([_record(Gap, (*head, parts[o], *tail)) for head, o, tail in gaps]),
            )
            for unchanged, start, rows, former, columns, gaps in self._patterns
        ]


def with_literals(pieces: Pieces, places: Sequence[int], texts: Sequence[str]) -> list[str]:
    """A string stays a string, and a number a number."""
    changed = list(pieces)
    for at, text in zip(places, texts, strict=True):
        changed[at] = f"'{text}'" if pieces[at][0] == "'" else text
    return changed


def _pattern(process: Process, identity: str, numbers: dict[Any, int]) -> _LearntProcess:
    unchanged = {
        name: getattr(process, name) for name in _FIELDS if name not in _LearntProcess._fields
    }
    return _LearntProcess(
        unchanged=unchanged | {"id": identity},
        origin=numbers[process.origin],
        rows_digest=numbers[process.rows_digest],
        former_rows_digest=numbers[process.former_rows_digest],
        columns=[(c[:-2], numbers[c.digest], numbers[c.origin]) for c in process.columns],
        gaps=[(g[:_GAP_ORIGIN], numbers[g.origin], g[_GAP_ORIGIN + 1 :]) for g in process.gaps],
    )


def _places(origins: Iterable[Origin], pieces: Pieces) -> list[_RelativeOrigin]:
    starts = list(accumulate((len(line) + 1 for line in "".join(pieces).split("\n")), initial=0))
    offsets = list(accumulate(map(len, pieces), initial=0))
    places = []
    for origin in origins:
        line, column = (origin.line or 1) - 1, (origin.column or 1) - 1
        first, last = (
            min(bisect_right(offsets, starts[line] + further), len(pieces)) - 1
            for further in (0, column)
        )
        places.append(
            _RelativeOrigin(line, column - offsets[last] + offsets[first], slice(first, last))
        )
    return places
