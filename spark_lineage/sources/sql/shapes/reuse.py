"""Decides when a session may take a statement's processes from an earlier one's shape."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from itertools import islice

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
#: How often a shape is tried, where it cannot be learnt or its tables keep changing.
_MOST_ATTEMPTS = 3
_STRING_OR_INTEGER = re.compile(r"'.*|\d{1,9}")

#: All that matters but the catalog: the dialect, the job and the file.
Context = tuple[Dialect, str, str | None]


@dataclass(slots=True)
class _Variant:
    shape: Shape | None = None
    grounds: Grounds | None = None
    #: Those since it was last of use.
    attempts: int = 0


class Shapes:
    """A shape is learnt at its second statement, and used only if it gives that one's processes."""

    def __init__(self, catalog: Catalog, trace_aside: Trace) -> None:
        self._catalog = catalog
        self._trace_aside = trace_aside
        self._seen: set[int] = set()
        self._layouts: dict[Hashable, tuple[Layout, dict[Hashable, _Variant]]] = {}
        self._characters = 0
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
        pieces = pieces_of(text)
        layout, variant = self._variant(pieces, text, context)
        if layout is None or variant is None:
            return trace()
        if variant.shape and variant.grounds:
            if variant.grounds.hold_in(self._catalog):
                processes, variant.attempts = variant.shape.processes(pieces, origin, lines), 0
                variant.grounds.create_in(self._catalog, processes)
                return processes
            variant.shape = None
        if variant.attempts >= _MOST_ATTEMPTS:
            return trace()
        variant.attempts += 1
        processes, variant.grounds = with_grounds(trace, self._catalog)
        if variant.grounds:
            self._characters += len(text)
            source = Tokens(text, origin, context[0], lines)
            variant.shape = self._learnt(pieces, layout, source, processes)
            variant.grounds.create_in(self._catalog, processes)  # over the one made with marks
        return processes

    def _variant(
        self, pieces: Pieces, text: str, context: Context
    ) -> tuple[Layout | None, _Variant | None]:
        """None for what is seen for the first time."""
        key = context, "\0".join(pieces[::2]), len(pieces)
        known = self._layouts.get(key)
        if known is None:
            if not _may_repeat(text, context[0]) or self._is_new(key):
                return None, None
            if not (layout := self._layout(pieces, text, context[0])):
                return None, None
            known = self._layouts[key] = layout, {layout.variant(pieces): _Variant()}
            self._characters += len(text)
        layout, variants = known
        variant = variants.get(kind := layout.variant(pieces))
        if variant is None and not self._is_new((key, kind)):
            variant = variants[kind] = _Variant()
        return layout, variant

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
