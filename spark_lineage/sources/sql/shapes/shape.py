"""One statement's processes, as a pattern for those of statements with other literals."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import fields
from itertools import accumulate
from typing import Any

from spark_lineage.model import Origin, OutputColumn, Process
from spark_lineage.sources.sql.shapes.literals import Pieces
from spark_lineage.sources.sql.tracing.logic import Tape, mark, number_of

#: Where a statement is said to stand that is traced only to learn from it.
NOWHERE = Origin("\0", 1, 1)
Trace = Callable[[str, Origin], list[Process]]
Locate = Callable[[int], Origin]


class Shape:
    """Learns from a trace of the statement with marks in place of its free literals."""

    def __init__(self, pieces: Pieces, free: Sequence[int], trace: Trace, ids: list[str]) -> None:
        self._free = free
        marked = with_literals(pieces, free, [mark(number) for number in range(len(free))])
        tape = Tape(len(free))
        with tape.running():
            processes = trace("".join(marked), NOWHERE)
        self._patterns: list[tuple[Process, dict[str, Any]]] = [
            (process, {f.name: getattr(process, f.name) for f in fields(Process)} | {"id": own})
            for process, own in zip(processes, ids, strict=False)
        ]
        digests = [text for p in processes for text in (p.rows_digest, p.former_rows_digest)]
        digests += [column.digest for process in processes for column in process.columns]
        self._marks = {text: n for text in digests if (n := number_of(text)) is not None}
        self._play = tape.player(list(self._marks.values()))
        origins = [o for p in processes for o in (p.origin, *[gap.origin for gap in p.gaps])]
        origins += [column.origin for process in processes for column in process.columns]
        own = {origin for origin in origins if origin and origin.file == NOWHERE.file}
        self._places = _places(own, marked)

    def processes(self, pieces: Pieces, locate: Locate) -> list[Process]:
        """`locate` gives the origin of an offset in those pieces."""
        texts = self._play([pieces[at].strip("'") for at in self._free])
        digest = {text: texts[number] for text, number in self._marks.items()}.get
        offsets = list(accumulate(map(len, pieces), initial=0))
        origin = {old: locate(offsets[at] + further) for at, further, old in self._places}.get
        found = []
        for pattern, values in self._patterns:
            columns = [
                c[:-2] + (digest(c.digest, c.digest), origin(c.origin, c.origin))  # noqa: RUF005
                for c in pattern.columns
            ]
            gaps = [gap._replace(origin=origin(gap.origin, gap.origin)) for gap in pattern.gaps]
            rows, former = pattern.rows_digest, pattern.former_rows_digest
            changed: dict[str, Any] = {
                "origin": origin(pattern.origin),
                "columns": tuple(map(OutputColumn._make, columns)),
                "gaps": tuple(gaps),
                "rows_digest": digest(rows, rows),
                "former_rows_digest": digest(former, former),
            }
            found.append(Process(**values | changed))
        return found


def with_literals(pieces: Pieces, places: Sequence[int], texts: Sequence[str]) -> list[str]:
    """A string stays a string, and a number a number."""
    changed = list(pieces)
    for at, text in zip(places, texts, strict=True):
        changed[at] = f"'{text}'" if pieces[at][0] == "'" else text
    return changed


def _places(origins: set[Origin], pieces: Pieces) -> list[tuple[int, int, Origin | None]]:
    """In their order, each origin's piece and its offset in that."""
    lines = list(accumulate((len(line) + 1 for line in "".join(pieces).split("\n")), initial=0))
    offsets = list(accumulate(map(len, pieces), initial=0))
    places: list[tuple[int, int, Origin | None]] = []
    for origin in sorted(origins):
        offset = lines[(origin.line or 1) - 1] + (origin.column or 1) - 1
        at = min(bisect_right(offsets, offset), len(pieces)) - 1
        places.append((at, offset - offsets[at], origin))
    return places
