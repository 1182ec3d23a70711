"""What is known of a value, and of a set of rows, at one point in a plan."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from spark_lineage.model import CONSTANT, Dataset, Dependency, Flow, Gap, digest
from spark_lineage.sources.spark.snapshot import Shape


class Value(NamedTuple):
    flow: Flow
    #: Its expression in terms of the inputs' columns, where that is short enough to read.
    text: str = "?"
    #: Stands for its unmasked logic.
    logic: str = ""
    #: The "file:line" that built it.
    place: str | None = None
    #: The literal that it is, where that literal is a name.
    constant: str | None = None

    @staticmethod
    def merge(values: Iterable[Value]) -> Value:
        """A value that may be any of these. NULLs that only pad a branch count for nothing."""
        every = list(values)
        parts = [value for value in every if value.text != "NULL"] or every[:1]
        if len(parts) < 2:
            return parts[0] if parts else Value(CONSTANT)
        logics = list(dict.fromkeys(part.logic for part in parts))
        texts = list(dict.fromkeys(part.text for part in parts))
        return Value(
            flow=Flow.merge(part.flow for part in parts),
            text=texts[0]
            if len(texts) == 1
            else f"either({', '.join(texts[:5])}{', ...' * (len(texts) > 5)})",
            logic=logics[0] if len(logics) == 1 else digest(*logics),
            place=next((part.place for part in parts if part.place), None),
            constant=parts[0].constant if len(logics) == 1 else None,
        )

    def with_flow(self, flow: Flow) -> Value:
        return Value(flow, self.text, self.logic, self.place)


@dataclass(frozen=True, slots=True)
class Relation:
    #: Expression ids, in order.
    output: Sequence[int]
    #: By expression id. It may hold more than the output, such as metadata columns.
    values: Mapping[int, Value]
    #: What decides the rows.
    rows: Flow = CONSTANT
    rows_logic: str = ""
    #: The latest of the tracer's steps that feed it.
    steps: tuple[int, ...] = ()
    #: Why some of its rows have no known source, even if no column of theirs is kept.
    unseen: frozenset[Gap] = frozenset()

    @staticmethod
    def of(values: Mapping[int, Value]) -> Relation:
        return Relation(list(values), values)

    @staticmethod
    def combine(parts: Sequence[Relation]) -> Relation:
        """All the columns of all the parts, side by side."""
        if len(parts) == 1:
            return parts[0]
        logics = [part.rows_logic for part in parts]
        return Relation(
            output=[attribute for part in parts for attribute in part.output],
            values={key: value for part in parts for key, value in part.values.items()},
            rows=Flow.merge(part.rows for part in parts),
            rows_logic=digest(*logics) if any(logics) else "",
            steps=tuple(dict.fromkeys(step for part in parts for step in part.steps)),
            unseen=frozenset().union(*[part.unseen for part in parts]),
        )

    @property
    def columns(self) -> list[Value]:
        return [self.values[attribute] for attribute in self.output]

    def returning(self, output: Sequence[int], columns: Iterable[Value]) -> Relation:
        """The same rows, with these columns in place of its own."""
        values = dict(zip(output, columns, strict=True))
        return Relation(
            output=output,
            values=values,
            rows=self.rows,
            rows_logic=self.rows_logic,
            steps=self.steps,
            unseen=self.unseen,
        )

    def adding(self, values: Mapping[int, Value]) -> Relation:
        return replace(self, output=[*self.output, *values], values={**self.values, **values})

    def decided_by(self, how: Dependency, values: Sequence[Value], detail: str = "") -> Relation:
        """The relation after these values have filtered, joined, grouped or sorted it."""
        if not values and not detail:
            return self
        deciding = Flow.merge(value.flow for value in values).through(how)
        logic = digest(self.rows_logic, how.value, detail, *[value.logic for value in values])
        rows = Flow.merge([self.rows, deciding])
        return Relation(
            output=self.output,
            values=self.values,
            rows=rows,
            rows_logic=logic,
            steps=self.steps,
            unseen=self.unseen,
        )


def stored_logic(dataset: Dataset, column: str) -> str:
    """A folder's place is not logic: it differs between a test and production."""
    return f"{'path' if dataset.kind == 'path' else dataset.name}#{column}"


def reshaped(flow: Flow, before: Shape, after: Shape) -> Flow:
    """A struct under another type. Spark pairs the fields by position, whatever their names."""
    if not before or not after or len(before) != len(after) or _names(before) == _names(after):
        return flow
    parts = zip(flow.in_order([old[0] for old in before]), before, after, strict=True)
    fields = [reshaped(part, old[2], new[2]) for part, old, new in parts]
    return Flow.row([new[0] for new in after], fields)


def _names(shape: Shape) -> list[object]:
    return [(field[0].lower(), _names(field[2])) for field in shape or ()]
