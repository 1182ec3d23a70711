"""What the projects' files, taken together, say that a dataset is like.

Statements are edited in any order, so the latest to change cannot be the one that counts. The one
that would run last does, and its description is kept in a sighting of its own.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select, update

from spark_lineage.sources.repository.order import natural
from spark_lineage.store import tables as t
from spark_lineage.store.values import chunks
from spark_lineage.store.writing.records import has_comments

_e, _s, _c = t.events.c, t.sightings.c, t.claims.c
# Naming the weights lets the index pass over a dataset's runs.
_DECLARED = (
    select(_s.dataset, _s.weight, _s.change, _s.description, _s.at)
    .add_columns(_c.project, _c.file, _c.place, _c.made)
    .join_from(t.sightings, t.events, _e.pk == _s.event)
    .join(t.nodes, t.nodes.c.pk == _e.process)
    .join(t.claims, _c.process == t.nodes.c.id)
    .where(_s.weight < 0, _s.until == t.FOREVER)
    .order_by(_s.dataset)
)
# The sum keeps the planner from the index on `event`, in which all definitions have one value.
_IS_CURRENT = _s.life == 0, _s.event + 0 == t.DEFINED, _s.until == t.FOREVER


def end_replaced(connection: Connection, processes: Iterable[int]) -> set[int]:
    """A declaration holds until its project's next word on the process. Gives their datasets."""
    query = select(_e.process, _e.at, _e.pk, _e.project).where(_e.evidence == "declared")
    datasets: set[int] = set()
    for some in chunks(processes):
        events = sorted(map(tuple, connection.execute(query.where(_e.process.in_(some)))))
        ends: dict[int, int] = {}
        for _, own in groupby(reversed(events), key=lambda event: event[0]):
            end = t.FOREVER
            for _, at, key, project in own:
                ends[key] = end
                end = end if project is None else at
        stale: set[int] = set()
        for keys in chunks(ends):
            sighted = select(_s.event, _s.dataset, _s.until).where(_s.event.in_(keys))
            for event, dataset, until in connection.execute(sighted):
                if until != ends[event]:
                    stale.add(event)
                if t.FOREVER in (until, ends[event]):
                    datasets.add(dataset)
        if rows := [{"key": event, "until": ends[event]} for event in stale]:
            connection.execute(update(t.sightings).where(_s.event == bindparam("key")), rows)
    return datasets


def define(connection: Connection, datasets: Collection[int], at: int | None) -> None:
    """Without a time, each definition dates from the declaration that it comes from."""
    rows = connection.execute(_DECLARED.where(_s.dataset.in_(datasets))).all()
    best = {key: _best(list(own)) for key, own in groupby(rows, key=lambda row: row.dataset)}
    query = select(_s.dataset, _s.description, _s.at).where(_s.dataset.in_(datasets), *_IS_CURRENT)
    ended, times = [], {key: at or row.at for key, row in best.items()}
    for key, description, since in connection.execute(query):
        if key in best and best[key].description == description:
            del best[key]
        else:
            times[key] = max(times.get(key, at or since), since)
            ended.append({"key": key, "until": times[key]})
    if ended:
        ending = update(t.sightings).where(_s.dataset == bindparam("key"), *_IS_CURRENT)
        connection.execute(ending, ended)
    if not best:
        return
    bodies = select(t.descriptions.c.digest, t.descriptions.c.body).where(
        t.descriptions.c.digest.in_([row.description for row in best.values()])
    )
    commented = {key: has_comments(body) for key, body in connection.execute(bodies)}
    same = {"event": t.DEFINED, "role": "storage", "life": 0, "sequence": t.FOREVER}
    connection.execute(
        insert(t.sightings),
        [
            {
                **same,
                "dataset": key,
                "at": times[key],
                "weight": row.weight + t.OUTRANKED,
                "description": row.description,
                "commented": commented[row.description],
            }
            for key, row in best.items()
        ],
    )


def _best(sightings: Sequence[Any]) -> Any:
    """The last statement that defines it. Failing that, what was most lately read of it."""

    def place(row: Any) -> tuple[Any, ...]:
        return row.project, natural(row.file), row.place, row.description

    weight = max(row.weight for row in sightings)
    fullest = sorted((row for row in sightings if row.weight == weight), key=place)
    created = [row for row in fullest if row.change in ("CREATE", "RENAME")]
    altered = [row for row in fullest if row.change == "ALTER"]
    if len(created) == 1:  # whatever the files are called, another file alters it afterwards
        altered = [r for r in altered if r.file != created[0].file or r.place > created[0].place]
        return (altered or created)[-1]
    defining = sorted((*created, *altered), key=place)
    return defining[-1] if defining else max(reversed(fullest), key=lambda row: row.made)
