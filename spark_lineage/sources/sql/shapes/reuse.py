"""Decides when a session may take a statement's processes from an earlier one's shape."""

from __future__ import annotations

import re
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from spark_lineage.model import Origin, Process
from spark_lineage.model.encoding import encode_dataset
from spark_lineage.sources.sql import heads
from spark_lineage.sources.sql.catalog import Catalog
from spark_lineage.sources.sql.dialects import Dialect
from spark_lineage.sources.sql.gaps import UNREADABLE
from spark_lineage.sources.sql.shapes.grounds import Grounds, with_grounds
from spark_lineage.sources.sql.shapes.literals import Layout, Pieces, layout_of, pieces_of
from spark_lineage.sources.sql.shapes.shape import NOWHERE, Shape, Trace, with_literals
from spark_lineage.sources.sql.syntax.errors import UnreadableError
from spark_lineage.sources.sql.syntax.tokens import Tokens
from spark_lineage.sources.sql.tracing.logic import MARK_OPENING

LONGEST_STATEMENT = 100_000
#: Of all the statements that are remembered. Past it, they are learnt anew.
MOST_CHARACTERS = 5_000_000
#: What a statement that was seen only once counts for.
_SIGHTING = 100
#: Of the statements that were new, in characters. A column or a source counts for a hundred.
_MOST_KEPT = 5_000_000
#: How often a shape is tried, where it cannot be learnt or its tables keep changing.
_MOST_ATTEMPTS = 3
_STRING_OR_INTEGER = re.compile(r"'.*|\d{1,9}")

#: All that matters but the catalog: the dialect, the job and the file.
Context = tuple[Dialect, str, str | None]


@dataclass(slots=True)
class _Variant:
    layout: Layout
    shape: Shape | None = None
    grounds: Grounds | None = None
    #: Those since it was last of use.
    attempts: int = 0


_Known = tuple[Layout, dict[Hashable, _Variant]]


class _Traced(NamedTuple):
    """A statement that a shape can be learnt from."""

    pieces: Pieces
    source: Tokens
    processes: list[Process]
    grounds: Grounds


class Shapes:
    """A shape is learnt once it repeats, and used only if it gives a traced one's processes."""

    def __init__(self, catalog: Catalog, trace_aside: Trace) -> None:
        self._catalog = catalog
        self._trace_aside = trace_aside
        self._seen: set[int] = set()
        self._layouts: dict[Hashable, _Known] = {}
        self._characters = 0
        #: The latest statements that were new. A repeat of one need not be traced.
        self._firsts: OrderedDict[Hashable, _Traced] = OrderedDict()
        self._kept = 0
        self._last_scanned: tuple[str, Dialect | None, Layout | None] = "", None, None

    def processes(
        self,
        text: str,
        origin: Origin,
        lines: tuple[Origin, ...],
        context: Context,
        trace: Callable[[], list[Process]],
    ) -> list[Process]:
        if len(text) > LONGEST_STATEMENT:
            return trace()
        pieces, dialect = pieces_of(text), context[0]
        key = context, "\0".join(pieces[::2]), len(pieces)
        known = self._layouts.get(key)
        if known is None and not _may_repeat(text, dialect):
            return trace()
        variant = self._variant(key, known, pieces, text, dialect)
        if variant and variant.shape and variant.grounds:
            if variant.grounds.hold_in(self._catalog):
                processes, variant.attempts = variant.shape.processes(pieces, origin, lines), 0
                variant.grounds.create_in(self._catalog, processes)
                return processes
            variant.shape = None
        if variant and variant.attempts >= _MOST_ATTEMPTS:
            return trace()
        processes, grounds = with_grounds(trace, self._catalog)
        if grounds is None:
            if variant:
                variant.attempts += 1
            return processes
        traced = _Traced(pieces, Tokens(text, origin, dialect, lines), processes, grounds)
        if variant:
            self._learn(variant, traced)
        else:
            self._keep(key, traced)
        return processes

    def _variant(
        self, key: Hashable, known: _Known | None, pieces: Pieces, text: str, dialect: Dialect
    ) -> _Variant | None:
        """None for what is seen for the first time."""
        is_repeat = known is None
        if known is None:
            if self._is_new(key):
                return None
            first = self._firsts.get(key)
            sample = (first.pieces, first.source.text) if first else (pieces, text)
            if not (layout := self._layout(*sample, dialect)):
                return None
            known = self._layouts[key] = layout, {}
            self._characters += len(text)
        layout, variants = known
        variant = variants.get(kind := layout.variant(pieces))
        if variant is None and (is_repeat or not self._is_new((key, kind))):
            variant = variants[kind] = _Variant(layout)
            first = self._forget(key)
            is_alike = first and layout.variant(first.pieces) == kind
            if first and is_alike and first.grounds.hold_in(self._catalog):
                self._learn(variant, first)
        return variant

    def _learn(self, variant: _Variant, traced: _Traced) -> None:
        pieces, source, processes, variant.grounds = traced
        variant.attempts += 1
        self._characters += len(source.text)
        variant.shape = self._learnt(pieces, variant.layout, source, processes)
        traced.grounds.create_in(self._catalog, processes)  # over the one made with marks

    def _keep(self, key: Hashable, traced: _Traced) -> None:
        self._forget(key)
        self._firsts[key] = traced
        self._kept += _weight(traced)
        while self._kept > _MOST_KEPT:
            self._forget(next(iter(self._firsts)))

    def _forget(self, key: Hashable) -> _Traced | None:
        traced = self._firsts.pop(key, None)
        self._kept -= _weight(traced) if traced else 0
        return traced

    def _is_new(self, key: Hashable) -> bool:
        if hash(key) in self._seen:
            return False
        self._characters += _SIGHTING
        if self._characters > MOST_CHARACTERS:
            self._seen, self._layouts, self._characters = set(), {}, 0
        self._seen.add(hash(key))
        return True

    def _layout(self, pieces: Pieces, text: str, dialect: Dialect) -> Layout | None:
        if self._last_scanned[:2] == (text, dialect):
            return self._last_scanned[2]
        scanned = Tokens(text, NOWHERE, dialect)
        try:
            scanned.scan(self._catalog.constants)
        except UnreadableError:
            return None
        self._last_scanned = text, dialect, layout_of(pieces, scanned)
        return self._last_scanned[2]

    def _learnt(
        self, pieces: Pieces, layout: Layout, source: Tokens, processes: list[Process]
    ) -> Shape | None:
        unread = any(gap.reason in UNREADABLE for process in processes for gap in process.gaps)
        if unread or MARK_OPENING in source.text or "\0" in source.text:
            return None
        # A fixed literal may hold a quote's end.
        if self._layout(pieces, source.text, source.dialect) != layout:
            return None
        ids = [process.id for process in processes]
        shape = Shape(pieces, layout.free, self._trace_aside, ids)
        replayed = shape.processes(pieces, source.origin, source.lines)
        if not shape.is_sound or not _agree(replayed, processes):
            return None
        # A mark is no integer, and too long for a name. Some trace must show that neither matters.
        has_integers = all(_STRING_OR_INTEGER.fullmatch(pieces[at]) for at in layout.free)
        if has_integers and not shape.has_names:
            return shape
        ones = with_literals(pieces, layout.free, ["1"] * len(layout.free))
        aside = self._trace_aside("".join(ones), NOWHERE)
        traced = [replace(process, id=own) for process, own in zip(aside, ids, strict=False)]
        return shape if _agree(shape.processes(ones, NOWHERE, ()), traced) else None


def _weight(traced: _Traced) -> int:
    columns = [column for process in traced.processes for column in process.columns]
    return len(traced.source.text) + 100 * sum([1 + len(c.sources) for c in columns], 10)


def _may_repeat(text: str, dialect: Dialect) -> bool:
    words = map(str.upper, heads.words(text, dialect))
    first = next(words, "")
    return first in heads.DEFINING_NOTHING or (first == "CREATE" and "TABLE" in islice(words, 3))


def _agree(replayed: list[Process], traced: list[Process]) -> bool:
    """Datasets are equal by their names, whatever else is said of them."""

    def described(processes: list[Process]) -> list[object]:
        datasets = [encode_dataset(d) for p in processes for d in (*p.inputs, *p.outputs)]
        return [*processes, *datasets, *[process.former_rows_digest for process in processes]]

    return described(replayed) == described(traced)
