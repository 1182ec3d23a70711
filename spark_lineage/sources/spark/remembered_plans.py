"""Remembers the plans behind checkpoints and micro-batches, which later plans see only as RDDs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from spark_lineage.model import Dependency, Flow
from spark_lineage.sources.spark import gaps
from spark_lineage.sources.spark.relation import Relation, Value
from spark_lineage.sources.spark.saved_plan import RememberedPlan, decode_plan, encode_plan

MOST_CHECKPOINTS = 100
MOST_COLUMNS = 20_000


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
            "plan": encode_plan(plan),
        }
        self._records.append(record)
        while len(self._records) > MOST_CHECKPOINTS or (
            len(self._records) > 1 and sum(len(r["ids"]) for r in self._records) > MOST_COLUMNS
        ):
            del self._records[0]

    @contextmanager
    def micro_batch(self, plan: RememberedPlan) -> Iterator[None]:
        record = {"ids": list(plan.relation.output), "rdd": None, "plan": encode_plan(plan)}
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
        plans = [decode_plan(record["plan"], ids) for record in found]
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
