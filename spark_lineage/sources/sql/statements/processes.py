"""Turns a statement's effects into processes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

from spark_lineage.model import (
    Column,
    Flow,
    Gap,
    OutputColumn,
    Process,
    ProcessIds,
    Source,
    listed,
    locate_gaps,
    symbols,
)
from spark_lineage.sources.sql.statements.effects import StatementEffect
from spark_lineage.sources.sql.syntax.masking import Mask
from spark_lineage.sources.sql.syntax.tokens import Tokens
from spark_lineage.sources.sql.tracing.logic import fingerprint
from spark_lineage.sources.sql.tracing.values import Rows, Unlisted, values_of


class ProcessBuilder:
    def __init__(self, job: str, literals: bool) -> None:
        self.job = job
        self._literals = literals
        self._ids = ProcessIds(job)
        self._unreadable = 0

    def unreadable(self, source: Tokens, gap: Gap, may_write: bool) -> Process:
        self._unreadable += 1
        return Process(
            id=self._ids.assign("UNKNOWN", (), self._unreadable),
            job=self.job,
            engine=source.dialect.name,
            operation="UNKNOWN",
            evidence="declared",
            origin=source.origin_at(source.offset(0)),
            gaps=(gap,),
            may_write=may_write,
        )

    def build(
        self, source: Tokens, effects: Sequence[StatementEffect], identity: Hashable = None
    ) -> list[Process]:
        """The effects' processes. Writes of one `identity` share an id; by default, of one text."""
        if not effects:
            return []
        mask = Mask(source, self._literals)
        sql = mask.statement()
        masked = Mask(source).statement() if self._literals else sql
        shape = hash(identity or "".join(masked.lower().split()))
        return [
            self._process(source, effect, mask, sql, (shape, place))
            for place, effect in enumerate(effects)
        ]

    def _process(
        self, source: Tokens, effect: StatementEffect, mask: Mask, sql: str, shape: tuple[int, int]
    ) -> Process:
        rows = (effect.rows or Rows()).flat()
        decided = rows.influences()
        outputs = (effect.target, *effect.outputs) if effect.target else tuple(effect.outputs)
        columns, flows = _columns(effect, source, mask)
        influences = listed(decided.sources)
        others = [*effect.gaps, *rows.gaps, *decided.gaps, *_unplaced_gaps(effect, rows, flows)]
        inputs = tuple(sorted(rows.tables.union(effect.inputs), key=attrgetter("name")))
        return Process(
            id=self._ids.assign(effect.operation, outputs, shape),
            job=self.job,
            engine=source.dialect.name,
            operation=effect.operation,
            evidence="declared",
            origin=source.origin_at(source.offset(0)),
            inputs=inputs,
            outputs=outputs,
            views=tuple(sorted(rows.views)),
            columns=columns,
            influences=influences,
            also_reads=_also_reads(rows, columns, influences),
            gaps=locate_gaps(flows, others),
            changes=tuple(effect.changes),
            links=tuple(effect.links),
            sql=sql,
            rows_digest=_rows_digest(effect, source),
            former_rows_digest=_former_rows_digest(effect, source),
        )


def _rows_digest(effect: StatementEffect, source: Tokens) -> str | None:
    """A digest of what decides the rows, and of the values that reach no column."""
    if effect.rows is None:
        return None
    entries = effect.unmatched
    if any(isinstance(entry, Unlisted) for entry in effect.columns):
        entries = effect.columns
    loose = [value.logic for value in values_of(entries)]
    return fingerprint(effect.rows.logic, *source.row_options, *loose)


def _former_rows_digest(effect: StatementEffect, source: Tokens) -> str | None:
    """That digest as format 1 made it, when with an unbound variable it covered every value."""
    if not source.has_unbound or effect.unmatched:
        return None
    return _rows_digest(replace(effect, unmatched=effect.columns), source)


def _columns(
    effect: StatementEffect, source: Tokens, mask: Mask
) -> tuple[tuple[OutputColumn, ...], list[tuple[str, Flow]]]:
    columns, flows = [], []
    counting = True
    for place, entry in enumerate(effect.columns):
        if isinstance(entry, Unlisted):
            counting = False
            continue
        name, value, item, generated, position = entry
        expression = item and mask.expression(*item)
        if generated and (effect.target is None or not name):
            # Only a dataset's real column name may show a literal.
            name = expression or f"_c{place}"
            name = (symbols.marked(name) if source.has_unbound else name).lower()
        flows.append((name, value.flow))
        columns.append(
            OutputColumn.traced(
                effect.target,
                (name,),
                value.flow,
                place if counting and (effect.target is None or effect.is_whole) else position,
                expression=expression,
                digest=fingerprint(value.logic),
                origin=item and source.origin_at(source.tokens[item[0]].start),
            )
        )
    return tuple(columns), flows


def _unplaced_gaps(effect: StatementEffect, rows: Rows, flows: list[tuple[str, Flow]]) -> list[Gap]:
    """Those of the columns that cannot be listed, and of wrong names that reach no output."""
    found = [
        gap
        for entry in effect.columns
        if isinstance(entry, Unlisted)
        for gap in (entry.gap, *entry.whole.gaps)
    ]
    wrong = {
        gap
        for value in rows.named
        if value.flow.gaps
        for gap in value.flow.gaps
        if gap.reason == "unknown_column"
    }
    return [*found, *wrong.difference(*[flow.gaps for _, flow in flows])] if wrong else found


def _also_reads(
    rows: Rows, columns: Iterable[OutputColumn], influences: Sequence[Source]
) -> tuple[Column, ...]:
    named = {
        (column.dataset.name, column.path[0]): column
        for value in rows.named
        if (column := value.column) is not None
    }
    for sources in (influences, *[column.sources for column in columns]):
        for source in sources:
            dataset, path = source.column
            named.pop((dataset.name, path[0]), None)
            for view, inner in source.via:
                named.pop((view.name, inner[0] if inner else ""), None)
    read = rows.tables | rows.views
    return tuple([named[key] for key in sorted(named) if named[key].dataset in read])
