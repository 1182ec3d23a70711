"""One transaction's changes to the events, and all that is derived from them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from spark_lineage.model import digest
from spark_lineage.store import tables as t
from spark_lineage.store.values import chunks, dumps
from spark_lineage.store.writing import definitions, indexing, spans, twins
from spark_lineage.store.writing.default_schemas import schema_links
from spark_lineage.store.writing.locks import Locks
from spark_lineage.store.writing.records import ProcessRecord
from spark_lineage.store.writing.rows import RowMaker, existing
from spark_lineage.store.writing.stripping import without_purged

_e, _n, _s, _f = t.events.c, t.nodes.c, t.sightings.c, t.flows.c
_later = t.events.alias()
_LAST_DECLARED = select(
    _n.id, _e.process, _e.at, _e.document, _e.version, _e.project, _e.received, _e.summary
).join_from(
    t.nodes,
    t.events,
    _e.pk
    == select(_later.c.pk)
    .where(_later.c.process == _n.pk, _later.c.run.is_(None), _later.c.evidence == "declared")
    .order_by(_later.c.at.desc(), _later.c.id.desc())
    .limit(1)
    .scalar_subquery(),
)
_RETIREMENT = dumps({"engine": "", "operation": "", "origin": None, "gaps": 0})
_NODES_AT_ONCE = 2000


class Writer:
    """Nothing is whole until `settle`. `working` is called between the steps of long work.

    `wanted` gathers the nodes that it locks, for another attempt.
    """

    def __init__(
        self,
        connection: Connection,
        working: Callable[[], None] = lambda: None,
        wanted: set[int] | None = None,
    ) -> None:
        self.connection = connection
        self.working = working
        #: The time of the projects' declarations that it writes.
        self.at: int | None = None
        #: The processes whose spans may have changed, and those whose project spoke of them.
        self.unsettled: set[int] = set()
        self.redeclared: set[int] = set()
        #: The nodes of which something was said, and the datasets whose definition may be another.
        self.touched: set[int] = set()
        self.undefined: set[int] = set()
        self._locks = Locks(connection, set() if wanted is None else wanted)

    def write(self, records: Iterable[ProcessRecord], replacing: Collection[str] = ()) -> int:
        """How many were new. They take the place of the received runs in `replacing`."""
        if not (records := list(records)):
            return 0
        kept = without_purged(self.connection, records)
        rows = RowMaker(self.connection, kept)
        self._locks.take(rows.keys.values())
        for some in chunks(replacing):
            self.retract(list(self.connection.scalars(select(_e.pk).where(_e.received.in_(some)))))
        unique = {record.id: record for record in self._changed(kept)}
        known = existing(self.connection, _e.id, unique)
        if fresh := [record for record in unique.values() if record.id not in known]:
            events = rows.write(fresh)
            self.unsettled |= spans.unsettled_by(self.connection, events, added=True)
            self.redeclared.update(event["process"] for event in events if event["project"])
            self.touched |= {event["process"] for event in events} | rows.sighted(fresh)
            self.write(schema_links(fresh, lambda ids: existing(self.connection, _n.id, ids)))
        self.working()
        return len(fresh)

    def retract(self, events: Sequence[int]) -> None:
        """Makes it as if these events had never come."""
        for some in chunks(events):
            chosen, run = _e.pk.in_(some), self.connection.execute
            query = select(_e.process, _e.shape, _e.evidence, _e.at, _e.project).where(chosen)
            rows = [row._asdict() for row in run(query)]
            self._locks.take(row["process"] for row in rows)
            self.unsettled |= spans.unsettled_by(self.connection, rows, added=False)
            self.redeclared.update(row["process"] for row in rows if row["project"] is not None)
            self.touched.update(row["process"] for row in rows)
            for dataset, weight in run(select(_s.dataset, _s.weight).where(_s.event.in_(some))):
                (self.undefined if weight < 0 else self.touched).add(dataset)
            run(delete(t.sightings).where(_s.event.in_(some)))
            run(delete(t.events).where(chosen))

    def retire(self, ids: Iterable[str], at: int) -> int:
        """Ends these processes' declarations. How many had one."""
        declared = [e for e in self.last_declared(ids).values() if e.version != t.RETIRED]
        self._locks.take(event.process for event in declared)
        rows = [
            {
                "id": digest(event.id, t.RETIRED, str(when)),
                "process": event.process,
                "at": when,
                "evidence": "declared",
                "version": t.RETIRED,
                "document": "",
                "summary": _RETIREMENT,
                "project": event.project or "",
            }
            for event in declared
            for when in [max(at, event.at + 1)]
        ]
        if rows:
            self.connection.execute(insert(t.events), rows)
        self.redeclared.update(event.process for event in declared)
        return len(rows)

    def redeclare(self, ids: Iterable[str]) -> None:
        """Has the datasets of these processes defined anew."""
        query = (
            select(_s.dataset)
            .join_from(t.nodes, t.events, _e.process == _n.pk)
            .join(t.sightings, _s.event == _e.pk)
            .where(_e.project.is_not(None), _s.until == t.FOREVER)
        )
        for some in chunks(ids):
            self.undefined.update(self.connection.scalars(query.where(_n.id.in_(some))))

    def last_declared(self, ids: Iterable[str]) -> dict[str, Any]:
        """The latest declaration or retirement of each process that has one."""
        return {
            row.id: row
            for some in chunks(ids)
            for row in self.connection.execute(_LAST_DECLARED.where(_n.id.in_(some)))
        }

    def settle(self) -> None:
        connection = self.connection
        unsettled = self.unsettled | self.redeclared
        if not (unsettled or self.touched or self.undefined):
            return
        shapes = spans.rebuild(connection, unsettled)
        reshaped: set[int] = set()
        for some in chunks(shapes):
            for ends in connection.execute(select(_f.source, _f.target).where(_f.shape.in_(some))):
                reshaped.update(ends)
        undefined = self.undefined | definitions.end_replaced(connection, self.redeclared)
        touched = self.touched | unsettled | reshaped | undefined
        touched |= indexing.affected_by(connection, touched)
        self._locks.take(touched)
        touched |= twins.pair(connection, shapes, unsettled)
        for some in chunks(undefined, _NODES_AT_ONCE):
            definitions.define(connection, some, self.at)
            self.working()
        indexing.refresh(connection, touched, reshaped, self.working)
        self.unsettled, self.redeclared, self.touched, self.undefined = set(), set(), set(), set()

    def _changed(self, records: list[ProcessRecord]) -> list[ProcessRecord]:
        """A declaration has no time of its own, so it is news only if it differs from the last."""
        untimed = {record.process.id: record for record in records if record.untimed}
        changed = [record for record in records if not record.untimed]
        for id_, last in self.last_declared(untimed).items():
            record = untimed.pop(id_)
            if not repeats(last, record.document, record.project):
                changed.append(record if record.at > last.at else replace(record, at=last.at + 1))
        return [*changed, *untimed.values()]


def repeats(last: Any, document: str, project: str | None) -> bool:
    """Whether a declaration says what the last did. A project's first one is news all the same."""
    return bool(last.document == document and (project is None or last.project == project))
