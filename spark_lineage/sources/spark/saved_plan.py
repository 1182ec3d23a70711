"""A traced plan as JSON, in which form it outlives the worker."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from spark_lineage.model import CONSTANT, Column, Dataset, Dependency, Flow, Gap, Source
from spark_lineage.model.decoding import decode_dataset
from spark_lineage.model.encoding import encode_dataset
from spark_lineage.sources.spark.relation import Relation, Value


class RememberedPlan(NamedTuple):
    relation: Relation
    inputs: Sequence[Dataset]
    views: Sequence[Dataset]


def encode_plan(plan: RememberedPlan) -> dict[str, Any]:
    return _PlanEncoder().plan(plan)


def decode_plan(record: dict[str, Any], ids: Sequence[int]) -> RememberedPlan:
    """`ids` are the expression ids by which a later plan knows its columns."""
    return _PlanDecoder(record).plan(ids)


class _PlanEncoder:
    def __init__(self) -> None:
        self._datasets: dict[Dataset, int] = {}

    def plan(self, plan: RememberedPlan) -> dict[str, Any]:
        relation = plan.relation
        return {
            "inputs": [self._dataset(dataset) for dataset in plan.inputs],
            "views": [self._dataset(view) for view in plan.views],
            "columns": [[self._flow(value.flow), *value[1:]] for value in relation.columns],
            "rows": self._flow(relation.rows),
            "logic": relation.rows_logic,
            "unseen": self._flow(Flow(gaps=relation.unseen)),
            "datasets": [encode_dataset(dataset) for dataset in self._datasets],
        }

    def _dataset(self, dataset: Dataset) -> int:
        return self._datasets.setdefault(dataset, len(self._datasets))

    def _column(self, column: Column) -> list[Any]:
        return [self._dataset(column.dataset), *column.path]

    def _source(self, source: Source) -> list[Any]:
        via = [self._column(column) for column in source.via]
        return [
            self._column(source.column),
            source.dependency.value,
            via,
            source.opaque,
            [*source.functions],
        ]

    def _flow(self, flow: Flow) -> list[Any]:
        return [
            [self._source(source) for source in sorted(flow.shaped)],
            [self._source(source) for source in sorted(flow.mixed)],
            {name: self._flow(field) for name, field in (flow.fields or {}).items()},
            sorted(
                [*gap[:3], [self._dataset(d) for d in gap.datasets], gap.subject]
                for gap in flow.gaps
            ),
            *map(self._flow, flow.contents or ()),
        ]


class _PlanDecoder:
    def __init__(self, record: dict[str, Any]) -> None:
        self._record = record
        self._datasets = [decode_dataset(dataset) for dataset in record["datasets"]]

    def plan(self, ids: Sequence[int]) -> RememberedPlan:
        record = self._record
        columns = [Value(self._flow(flow), *rest) for flow, *rest in record["columns"]]
        values = dict(zip(ids, columns, strict=True))
        unseen = self._flow(record["unseen"]).gaps
        relation = Relation(
            output=ids,
            values=values,
            rows=self._flow(record["rows"]),
            rows_logic=record["logic"],
            steps=(),
            unseen=unseen,
        )
        return RememberedPlan(
            relation, self._listed(record["inputs"]), self._listed(record["views"])
        )

    def _listed(self, places: Sequence[int]) -> tuple[Dataset, ...]:
        return tuple(self._datasets[place] for place in places)

    def _column(self, item: list[Any]) -> Column:
        return Column(self._datasets[item[0]], tuple(item[1:]))

    def _sources(self, items: list[Any]) -> frozenset[Source]:
        return frozenset(
            Source(
                self._column(at),
                Dependency(how),
                via=tuple(map(self._column, via)),
                opaque=opaque,
                functions=(*fns,),
            )
            for at, how, via, opaque, fns in items
        )

    def _flow(self, item: list[Any]) -> Flow:
        shaped, mixed, fields, missing, *held = item
        if not any(item):
            return CONSTANT
        return Flow(
            self._sources(shaped),
            self._sources(mixed),
            {name: self._flow(field) for name, field in fields.items()} or None,
            frozenset(
                Gap(a, b, c, datasets=self._listed(d), subject="".join(e))
                for a, b, c, d, *e in missing
            ),
            contents=(self._flow(held[0]), self._flow(held[1])) if held else None,
        )
