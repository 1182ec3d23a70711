"""Decides when a session may take a statement's processes from an earlier one's shape."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from spark_lineage.model import Process
from spark_lineage.model.encoding import encode_dataset
from spark_lineage.sources.sql.catalog import Catalog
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

    def processes(
        self, source: Tokens, context: Hashable, trace: Callable[[], list[Process]]
    ) -> list[Process]:
        """`context` is all that matters but the catalog."""
        if len(source.text) > LONGEST_STATEMENT:
            return trace()
        pieces = pieces_of(source.text)
        layout, variant = self._variant(pieces, source, context)
        if layout is None or variant is None:
            return trace()
        if variant.shape and variant.grounds:
            if variant.grounds.hold_in(self._catalog):
                processes, variant.attempts = variant.shape.processes(pieces, source.origin_at), 0
                variant.grounds.create_in(self._catalog, processes)
                return processes
            variant.shape = None
        if variant.attempts >= _MOST_ATTEMPTS:
            return trace()
        variant.attempts += 1
        processes, variant.grounds = with_grounds(trace, self._catalog)
        if variant.grounds:
            self._characters += len(source.text)
            variant.shape = self._learnt(pieces, layout, source, processes)
            variant.grounds.create_in(self._catalog, processes)  # over the one made with marks
        return processes

    def _variant(
        self, pieces: Pieces, source: Tokens, context: Hashable
    ) -> tuple[Layout | None, _Variant | None]:
        """None for what is seen for the first time."""
        key = context, "\0".join(pieces[::2]), len(pieces)
        known = self._layouts.get(key)
        if known is None:
            if self._is_new(key) or not (layout := self._layout(pieces, source)):
                return None, None
            known = self._layouts[key] = layout, {layout.variant(pieces): _Variant()}
            self._characters += len(source.text)
        layout, variants = known
        kind = layout.variant(pieces)
        if kind not in variants and not self._is_new((key, kind)):
            variants[kind] = _Variant()
        return layout, variants.get(kind)

    def _is_new(self, key: Hashable) -> bool:
        if hash(key) in self._seen:
            return False
        self._characters += _SIGHTING
        if self._characters > MOST_CHARACTERS:
            self._seen, self._layouts, self._characters = set(), {}, 0
        self._seen.add(hash(key))
        return True

    def _layout(self, pieces: Pieces, source: Tokens) -> Layout | None:
        scanned = source.again({})
        try:
            scanned.scan(self._catalog.constants)
        except UnreadableError:
            return None
        return layout_of(pieces, scanned)

    def _learnt(
        self, pieces: Pieces, layout: Layout, source: Tokens, processes: list[Process]
    ) -> Shape | None:
        unread = any(gap.reason in UNREADABLE for process in processes for gap in process.gaps)
        if unread or MARK_OPENING in source.text or "\0" in source.text:
            return None
        if self._layout(pieces, source) != layout:  # a fixed literal may hold a quote's end
            return None
        ids = [process.id for process in processes]
        shape = Shape(pieces, layout.free, self._trace_aside, ids)
        if not _agree(shape.processes(pieces, source.origin_at), processes):
            return None
        if not layout.free:
            return shape
        # Marks all differ, and are no integers. Either may have made a difference.
        same = with_literals(pieces, layout.free, ["1"] * len(layout.free))
        text = "".join(same)
        aside = self._trace_aside(text, NOWHERE)
        traced = [replace(process, id=own) for process, own in zip(aside, ids, strict=False)]
        locate = Tokens(text, NOWHERE, source.dialect).origin_at
        return shape if _agree(shape.processes(same, locate), traced) else None


def _agree(replayed: list[Process], traced: list[Process]) -> bool:
    """Datasets are equal by their names, whatever else is said of them."""

    def described(processes: list[Process]) -> list[object]:
        datasets = [encode_dataset(d) for p in processes for d in (*p.inputs, *p.outputs)]
        return [*processes, *datasets, *[process.former_rows_digest for process in processes]]

    return described(replayed) == described(traced)
