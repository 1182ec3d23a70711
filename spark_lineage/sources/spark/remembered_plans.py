"""Remembers the plans behind checkpoints and micro-batches, which later plans see only as RDDs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from spark_lineage.model import CONSTANT, Column, Dataset, Dependency, Flow, Gap, Source
from spark_lineage.model.decoding import decode_dataset
from spark_lineage.model.encoding import encode_dataset
from spark_lineage.sources.spark import gaps
from spark_lineage.sources.spark.relation import Relation, Value

MOST_CHECKPOINTS = 100
MOST_COLUMNS = 20_000


class RememberedPlan(NamedTuple):
    relation: Relation
    inputs: Sequence[Dataset]
    views: Sequence[Dataset]


class RememberedPlans:
    """Keeps those used last, within fixed bounds, in a form that can be saved as JSON."""

    def __init__(self, state: Sequence[dict[str, Any]] = ()) -> None:
        self._records = [dict(record) for record in state]

    def state(self) -> list[dict[str, Any]]:
        return [dict(record) for record in self._records]

    def remember(self, plan: RememberedPlan, last_rdd: int | None) -> None:
        """Keeps a plan. `last_rdd` is its last job's RDD: the checkpoint, if it was eager."""
        record = {
            "ids": list(plan.relation.output),
            "rdd": last_rdd,
            "plan": _PlanEncoder().plan(plan),
        }
        self._records.append(record)
        while len(self._records) > MOST_CHECKPOINTS or (
            len(self._records) > 1 and sum(len(r["ids"]) for r in self._records) > MOST_COLUMNS
        ):
            del self._records[0]

    @contextmanager
    def micro_batch(self, plan: RememberedPlan) -> Iterator[None]:
        record = {"ids": list(plan.relation.output), "rdd": None, "plan": _PlanEncoder().plan(plan)}
        self._records.append(record)
        try:
            yield
        finally:
            self._records = [other for other in self._records if other is not record]

    def find(self, rdd: int, ids: Sequence[int]) -> RememberedPlan | None:
        """An RDD keeps its plan's expression ids, but two checkpoints may have the same ones."""
        found = [r for r in self._records if r["rdd"] == rdd and len(r["ids"]) == len(ids)] or [
            record
            for record in self._records
            if record["ids"] == ids and not record.get("matched") and (record["rdd"] or -1) < rdd
        ]
        if not found:
            return None
        plans = [_PlanDecoder(record["plan"]).plan(ids) for record in found]
        if len(found) == 1:
            found[0].update(rdd=rdd, matched=True)
            self._records.sort(key=lambda record: record is found[0])
        elif any(record["plan"] != found[0]["plan"] for record in found):
            return _any_of(plans, ids)
        return plans[0]


def _any_of(plans: Sequence[RememberedPlan], ids: Sequence[int]) -> RememberedPlan:
    gap = gaps.unknown_source(
        "Several lazy checkpoints have the same columns, and the plan does not say which one was "
        "read. The sources of all of them are listed.",
        "Make the checkpoints eager.",
    )
    relations = [plan.relation for plan in plans]
    columns = map(Value.merge, zip(*[relation.columns for relation in relations], strict=True))
    merged = Relation.combine(relations).returning(ids, columns)
    return RememberedPlan(
        merged.decided_by(Dependency.FILTER, [Value(Flow.unknown(gap))]),
        list(dict.fromkeys(dataset for plan in plans for dataset in plan.inputs)),
        [view for plan in plans for view in plan.views],
    )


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
