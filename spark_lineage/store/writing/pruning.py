"""Removes old runs and received events, and leaves the graph from that time on as it was."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, takewhile
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, exists, func, insert, or_, select, update

from spark_lineage.store import tables as t
from spark_lineage.store.values import chunks
from spark_lineage.store.writing.sweeping import sweep
from spark_lineage.store.writing.writer import Writer

_e, _s = t.events.c, t.sightings.c
#: Our own declarations are few, and are the history of the code.
_PRUNABLE = or_(_e.evidence != "declared", _e.received.is_not(None))


class Pruned(NamedTuple):
    runs: int = 0
    #: OpenLineage events, as they came.
    received: int = 0


def processes_to_prune(connection: Connection, before: int, most: int) -> Iterator[list[int]]:
    """In groups of about `most` old events, so that no transaction holds the store for long."""
    later = t.events.alias().c
    ran_since = exists().where(later.process == _e.process, later.at >= before)
    query = select(_e.process, func.count()).where(_e.at < before, _PRUNABLE).group_by(_e.process)
    # A process's only event stays as it is, and a large store has many such.
    query = query.having(or_(func.count() > 1, ran_since, func.max(_e.received).is_not(None)))
    group: list[int] = []
    size = 0
    for process, count in connection.execute(query).all():
        group.append(process)
        if (size := size + count) >= most:
            yield group
            group, size = [], 0
    if group:
        yield group


def prune(writer: Writer, processes: Sequence[int], before: int) -> Pruned:
    run = writer.connection.execute
    old = select(_e.pk, _e.process, _e.evidence, _e.shape, _e.version, _e.status, _e.received)
    old = old.where(_e.process.in_(processes), _e.at < before, _PRUNABLE)
    events = run(old.order_by(_e.process, _e.at, _e.id)).all()
    recent = select(_e.process).where(_e.process.in_(processes), _e.at >= before)
    ran_since = set(run(recent.where(_e.run.is_not(None)).distinct()).scalars())
    kept: set[int] = set()
    last_runs: set[int] = set()
    for process, group in groupby(events, key=lambda event: event.process):
        own = list(group)
        kept.update(_needed(own))
        if process not in ran_since:  # when it last ran, and how that ended, is worth one row
            last_runs.update([event.pk for event in own if event.status][-1:])
    gone = [event for event in events if event.pk not in kept and event.pk not in last_runs]

    received = 0
    for some in chunks({event.received for event in events if event.received}):
        received += run(delete(t.received).where(t.received.c.run.in_(some))).rowcount
    for keys in chunks(
        event.pk for event in events if event.status and event.pk in kept - last_runs
    ):
        run(update(t.events).where(_e.pk.in_(keys)).values(run=None, status=None))
    for keys in chunks(event.pk for event in gone):
        _thin_sightings(writer.connection, keys)
        run(delete(t.events).where(_e.pk.in_(keys)))
    changed = {event.process for event in gone}
    writer.unsettled |= changed
    writer.settle()
    sweep(writer.connection, changed)
    runs = sum(bool(event.status) and event.pk not in last_runs for event in events)
    if gone or runs or received:
        run(insert(t.prunings).values(before=before))
    return Pruned(runs, received)


def _needed(events: Sequence[Any]) -> Iterator[int]:
    """Of each line of evidence, the event with which its version began, and the last of that."""
    for evidence in {event.evidence for event in events}:
        line = [event for event in events if event.evidence == evidence and event.shape]
        same = takewhile(lambda event: event[3:5] == line[-1][3:5], reversed(line))  # noqa: B023
        keys = [event.pk for event in same]
        yield from keys[:1] + keys[-1:]
    if not any(event.shape for event in events):
        yield events[-1].pk


def _thin_sightings(connection: Connection, events: Collection[int]) -> None:
    """Of all that said one thing of a dataset, the first and the last stay, without their event."""
    rows = connection.execute(select(t.sightings).where(_s.event.in_(events))).all()
    connection.execute(delete(t.sightings).where(_s.event.in_(events)))
    for some in chunks({-row.dataset for row in rows}):
        rows = [*rows, *connection.execute(select(t.sightings).where(_s.event.in_(some)))]
        connection.execute(delete(t.sightings).where(_s.event.in_(some)))
    said: dict[tuple[Any, ...], list[Any]] = {}
    for row in sorted(rows, key=lambda row: (row.at, row.sequence)):
        key = row.dataset, row.description, row.role, row.life, row.weight, row.change, row.other
        said.setdefault(key, [row])[1:] = [row]
    ends = {row for first_and_last in said.values() for row in first_and_last}
    if ends:
        orphans = [{**row._asdict(), "event": -row.dataset} for row in ends]
        connection.execute(insert(t.sightings), orphans)
