"""Traces the steps of DataFrames inside a SQL session."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from spark_lineage.model import Dataset, Gap, Origin, Process
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.catalog import Catalog
from spark_lineage.sources.sql.frames import expressions, rules, storage  # noqa: F401 (more rules)
from spark_lineage.sources.sql.frames.steps import (
    INPUT,
    OTHER,
    FrameStep,
    Qualifier,
    as_written,
    frame_name,
)
from spark_lineage.sources.sql.statements.effects import StatementEffect
from spark_lineage.sources.sql.statements.flows import enter_pipeline
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.masking import Mask
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import (
    FromItem,
    Named,
    Rows,
    SqlRelation,
    without,
)


class Frames:
    """What the steps of one script's DataFrames share."""

    def __init__(self, catalog: Catalog, *, literals: bool) -> None:
        self._catalog = catalog
        self._literals = literals
        #: The paths that were read with a schema of the job's own.
        self._declared: set[Dataset] = set()
        self._proven: set[tuple[str, str]] = set()
        #: By a value's logic and each name that it was given: its expression, and that one's place.
        self._made: dict[str, dict[str, tuple[str, Origin]]] = {}

    def relation(self, number: int) -> SqlRelation:
        return self._catalog.temporary_views[(frame_name(number),)]

    def read(
        self, step: FrameStep, cursor: Cursor, scope: SelectScope
    ) -> Sequence[StatementEffect]:
        scope.context.proven = self._proven
        inputs = [self.relation(number) for number in step.inputs]
        if step.option("pipeline"):
            enter_pipeline(scope)
        if inputs:
            first = rules.widened(inputs) if step.rule == "rows" else inputs[0]
            named = list(map(self._qualified, step.qualifiers))
            rows = _with_strangers(first.rows, inputs, named, scope.context.origin)
            first = SqlRelation(first.columns, rows, named, is_frame=True)
            scope.ctes = {INPUT: first, OTHER: inputs[-1]}
        result = rules.RULES[step.rule](step, inputs, cursor, scope)
        if not isinstance(result, SqlRelation):
            if step.number:
                self._keep(step, SqlRelation([], Rows()), scope)
            return result
        if step.rule == "load" and step.option("schema") and step.option("path"):
            self._declared |= result.rows.tables
        self._keep(step, result, scope)
        return ()

    def lose(self, step: FrameStep, gap: Gap) -> None:
        """Defines the frame of a step that could not be read."""
        if step.number:
            lost = rules.opaque([self.relation(number) for number in step.inputs], gap)
            self._catalog.temporary_views[(frame_name(step.number),)] = lost

    def placed(self, process: Process, effect: StatementEffect) -> Process:
        """A write without the SQL that stood for it, and with the line that made each column."""
        named = (entry for entry in effect.columns if isinstance(entry, Named))
        columns = []
        for column, entry in zip(process.columns, named, strict=True):
            made = self._made.get(rules.untagged(entry.value.logic), {})
            expression, origin = made.get(entry.name) or next(reversed(made.values()), (None, None))
            if origin is None and not (column.expression or "*").endswith("*"):
                expression, origin = as_written(column.expression or ""), column.origin
            columns.append(column._replace(expression=expression, origin=origin))
        return replace(process, sql=None, columns=tuple(columns))

    def excused(self, process: Process) -> Process:
        """A reader's schema need not list the columns of partition folders."""

        def excuse(gap: Gap) -> Gap:
            if gap.reason != "unknown_column" or self._declared.isdisjoint(gap.datasets):
                return gap
            message = f"{gap.subject} is not in the reader's schema, but may name a partition."
            return gap._replace(
                reason="unknown_schema", message=message, remedy="Add it to the schema."
            )

        return (
            replace(process, gaps=tuple(map(excuse, process.gaps))) if self._declared else process
        )

    def _qualified(self, qualifier: Qualifier) -> FromItem:
        relation = self.relation(qualifier.frame)
        if qualifier.gone:
            relation = SqlRelation(without(relation.columns, qualifier.gone), relation.rows)
        sides = ([self.relation(side).rows.tables for side in join] for join in qualifier.joins)
        tag = "".join("#1" for left, right in sides if not left.isdisjoint(right))
        return FromItem(relation, tag, [(qualifier.name,)])

    def _keep(self, step: FrameStep, relation: SqlRelation, scope: SelectScope) -> None:
        source, columns, rows = scope.context.source, list(relation.columns), relation.rows
        mask = Mask(source, self._literals)
        for place, entry in enumerate(columns):
            if isinstance(entry, Named) and entry.item:
                columns[place] = entry._replace(item=None)
                text = as_written(mask.expression(*entry.item))
                if not text.endswith("*"):
                    origin = source.origin_at(source.tokens[entry.item[0]].start)
                    made = self._made.setdefault(rules.untagged(entry.value.logic), {})
                    made.setdefault(entry.name, (text, origin))
        loose = scope.context.unbound_gaps() if source.has_unbound else []
        if loose or source.row_options:
            rows = rules.same_rows(relation)
            rows.add(" ".join(source.row_options))
            rows.gaps += loose
        self._catalog.temporary_views[(frame_name(step.number),)] = SqlRelation(columns, rows)


def _with_strangers(
    rows: Rows, inputs: Sequence[SqlRelation], named: Sequence[FromItem], origin: Origin
) -> Rows:
    """A column of a frame that is none of these came here through code that was not followed."""
    for item in named:
        other = item.relation.rows
        if other.tables.difference(rows.tables, *[each.rows.tables for each in inputs]):
            rows = rules.same_rows(SqlRelation([], rows), item.relation)
            rows.gaps.append(gaps.opaque_code("Another DataFrame's column", origin, other.tables))
    return rows
