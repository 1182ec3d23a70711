"""Which of a process's shapes is in force when.

What was observed and what was declared each have a line of their own, so neither erases the
other. A run that has not ended counts only until the process has finished once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from sqlalchemy import Connection, delete, func, insert, or_, select

from spark_lineage.store import tables as t
from spark_lineage.store.values import Json, chunks
from spark_lineage.store.writing.records import UNFINISHED

_e, _s = t.events.c, t.spans.c
_OWNER = t.shapes.c.process
_SPANS = select(_OWNER, _s.shape, _s.evidence, _s.since, _s.until).join_from(
    t.shapes, t.spans, _s.shape == t.shapes.c.pk
)
# A project that retires a process, or declares it without any dataset, ends its edges.
_EVENTS = (
    select(_e.process, _e.evidence, _e.at, _e.id, _e.shape)
    .where(or_(_e.shape.is_not(None), _e.project.is_not(None)))
    .order_by(_e.process)
)
_SHOWN_IN = select(t.nodes.c.pk, func.coalesce(t.nodes.c.twin, t.nodes.c.pk))


def unsettled_by(connection: Connection, events: Iterable[Json], *, added: bool) -> set[int]:
    """The processes whose spans may change with these events. Most runs repeat the last one."""
    shaped = [event for event in events if event["shape"] is not None]
    current: dict[tuple[int, str], int] = {}
    finished: dict[int, int] = {}
    for some in chunks({event["process"] for event in shaped}):
        for span in connection.execute(_SPANS.where(_OWNER.in_(some), _s.until == t.FOREVER)):
            current[span.shape, span.evidence] = span.since
            if span.evidence == "observed":
                finished[span.process] = span.since

    def changes_nothing(event: Json) -> bool:
        if event["evidence"] == UNFINISHED and event["process"] in finished:
            return bool(event["at"] > finished[event["process"]])
        return added and event["at"] > current.get((event["shape"], event["evidence"]), t.FOREVER)

    return {event["process"] for event in shaped if not changes_nothing(event)}


def rebuild(connection: Connection, processes: Iterable[int]) -> set[int]:
    """The shapes that are now in force and were not, or the other way round."""
    changed: set[int] = set()
    for some in chunks(processes):
        before = connection.execute(_SPANS.where(_OWNER.in_(some), _s.until == t.FOREVER))
        was = {(span.shape, span.evidence) for span in before}
        own_shapes = select(t.shapes.c.pk).where(_OWNER.in_(some))
        connection.execute(delete(t.spans).where(_s.shape.in_(own_shapes)))
        shown = dict(connection.execute(_SHOWN_IN.where(t.nodes.c.pk.in_(some))).all())
        events = connection.execute(_EVENTS.where(_e.process.in_(some))).all()
        rows = [
            {"process": shown[process], **span}
            for process, own in groupby(events, key=lambda event: event[0])
            for span in _spans(sorted(event[1:] for event in own))
        ]
        if rows:
            connection.execute(insert(t.spans), rows)
        now = {(row["shape"], row["evidence"]) for row in rows if row["until"] == t.FOREVER}
        changed.update(shape for shape, _ in was ^ now)
    return changed


def _spans(events: Sequence[tuple[str, int, str, int | None]]) -> Iterator[Json]:
    first_end = min((at for kind, at, _, _ in events if kind == "observed"), default=t.FOREVER)
    for evidence, line in groupby(events, key=lambda event: event[0]):
        end = first_end if evidence == UNFINISHED else t.FOREVER
        last_at_each_time = {at: shape for _, at, _, shape in line if at < end}
        runs = groupby(last_at_each_time.items(), key=lambda item: item[1])
        starts = [next(run) for _, run in runs]
        ends = [*(at for at, _ in starts[1:]), end]
        for (since, shape), until in zip(starts, ends, strict=False):
            if shape is not None:
                yield {"shape": shape, "evidence": evidence, "since": since, "until": until}
