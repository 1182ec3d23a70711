"""Remembers which columns reached the driver, and which parts of a later plan may hold them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from spark_lineage.model import CONSTANT, Dependency, Flow, Origin
from spark_lineage.sources.spark import gaps
from spark_lineage.sources.spark.driver.slots import Slot, Use
from spark_lineage.sources.spark.places import origin_of
from spark_lineage.sources.spark.relation import Relation, Value
from spark_lineage.sources.spark.saved_plan import RememberedPlan, decode_plan, encode_plan
from spark_lineage.sources.spark.snapshot import Json

if TYPE_CHECKING:
    from spark_lineage.sources.spark.driver.job_source import JobSource

MOST_FETCHES = 200
MOST_COLUMNS = 20_000
#: The statements by which SQL itself takes values from a query.
IN_SQL = ("SET", "FOR")


@dataclass(frozen=True)
class Fetch:
    """One line's calls that took rows to the driver."""

    call: str
    place: Origin | None
    #: A Spark Connect server's clients see nothing of one another's.
    client: str | None
    #: Each fetched column's sources, by its name in the result.
    columns: dict[str, Flow]
    rows: Flow
    #: What its first plan shows to have been built before it: ids up to this, and these slots.
    last_id: int = -1
    earlier: Sequence[str] = ()

    def merged(self, again: Fetch) -> Fetch:
        names = dict.fromkeys([*self.columns, *again.columns])
        columns = {
            name: Flow.merge(fetch.columns.get(name, CONSTANT) for fetch in (self, again))
            for name in names
        }
        return replace(self, columns=columns, rows=Flow.merge([self.rows, again.rows]))

    def follows(self, slot: Slot) -> bool:
        return 0 <= slot.id <= self.last_id or (bool(slot.digest) and slot.key in self.earlier)

    def value(self, picked: str | None) -> Flow:
        """A count has no source, whatever decided the rows that it counts."""
        flow = self.columns.get(picked or "") or self._everything
        if not flow.sources and not flow.gaps:
            return CONSTANT
        return Flow.merge([flow, self.rows.through(Dependency.CONDITIONAL)])

    @cached_property
    def _everything(self) -> Flow:
        return Flow.merge(self.columns.values())

    @cached_property
    def record(self) -> dict[str, Any]:
        values = [Value(flow, name) for name, flow in self.columns.items()]
        relation = replace(Relation.of(dict(enumerate(values))), rows=self.rows)
        plan = encode_plan(RememberedPlan(relation, (), ()))
        facts = [self.call, self.place, self.client, self.last_id, self.earlier]
        return {"facts": facts, "plan": plan}

    @staticmethod
    def from_record(record: Json) -> Fetch:
        call, place, client, last_id, earlier = record["facts"]
        relation = decode_plan(record["plan"], range(len(record["plan"]["columns"]))).relation
        columns = {value.text: value.flow for value in relation.columns}
        return Fetch(
            call, place and Origin(*place), client, columns, relation.rows, last_id, earlier
        )


class Fetches:
    """An application's fetches, within fixed bounds, in a form that can be saved as JSON."""

    def __init__(self, header: Json, root: str, state: Json | None = None) -> None:
        self._header = header
        self._root = root
        found = map(Fetch.from_record, (state or {}).get("fetches", ()))
        self._fetches = {(f.call, f.place, f.client): f for f in found}
        self.forgot: bool = (state or {}).get("forgot", False)
        #: Whose plans are being traced.
        self.client: str | None = None

    def __bool__(self) -> bool:
        return bool(self._fetches) or self.forgot

    def state(self) -> dict[str, Any]:
        return {"fetches": [f.record for f in self._fetches.values()], "forgot": self.forgot}

    def note(self, fetch: Fetch) -> None:
        if fetch.value(None) is CONSTANT:
            return
        key = fetch.call, fetch.place, fetch.client
        known = self._fetches.pop(key, None)
        self._fetches[key] = known.merged(fetch) if known else fetch
        while len(self._fetches) > MOST_FETCHES or (
            len(self._fetches) > 1
            and sum(len(f.columns) for f in self._fetches.values()) > MOST_COLUMNS
        ):
            self._forget()

    def _forget(self) -> None:
        """First one that the source shows to go nowhere, then the oldest."""
        harmless = (key for key, fetch in self._fetches.items() if not self._uses(fetch))
        key = next(harmless, None)
        self.forgot |= key is None
        del self._fetches[key or next(iter(self._fetches))]

    def carried(self, slot: Slot | None) -> Flow:
        """What the slot may hold of all that was fetched, as possible sources with their gaps."""
        if slot is None:
            return CONSTANT
        flows = list(self._candidates(slot))
        if self.forgot:
            flows.append(Flow.unknown(gaps.forgotten_fetch()))
        return CONSTANT if not flows or self._source.spells(slot) else Flow.merge(flows)

    def _candidates(self, slot: Slot) -> Iterator[Flow]:
        for fetch in self._fetches.values():
            if fetch.client != self.client or fetch.follows(slot):
                continue
            uses = [use for use in self._uses(fetch) if use.may_be(slot)]
            if slot.role == "variable" and fetch.call not in IN_SQL:
                uses = []  # they reach one only through SET, which is a fetch of its own
            for found in dict.fromkeys(use.fetch for use in uses):
                picked = {use.picked for use in uses if use.fetch == found}
                flow = Flow.merge(fetch.value(name) for name in picked)
                if flow is not CONSTANT:
                    call, place = found or (fetch.call, fetch.place)
                    datasets = [source.column.dataset for source in flow.sources]
                    datasets += [dataset for gap in flow.gaps for dataset in gap.datasets]
                    shown = place and origin_of(str(place), self._root)
                    yield flow.opaque(gaps.driver_value(call, shown, datasets))

    def _uses(self, fetch: Fetch) -> Sequence[Use]:
        if fetch.call in IN_SQL or fetch.client:
            return [Use("any")]
        return self._source.uses(fetch.call, fetch.place)

    @cached_property
    def _source(self) -> JobSource:
        from spark_lineage.sources.spark.driver.job_source import JobSource  # few jobs need it

        return JobSource(self._header)
