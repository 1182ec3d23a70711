"""Where a process's source and its latest run disagree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import select

from spark_lineage.model import Process
from spark_lineage.model.process import restored
from spark_lineage.store import tables as t
from spark_lineage.store.reading.facts import differences, lineage_facts
from spark_lineage.store.reading.view import AT, KEYS, View, in_force
from spark_lineage.store.values import Json, unzipped

_e, _s = t.events.c, t.spans.c
_LATEST = (
    select(_e.id)
    .where(_e.process == t.shapes.c.process, _e.shape == _s.shape, _e.evidence == _s.evidence)
    .where(_e.at <= AT)
    .order_by(_e.at.desc(), _e.id.desc())
    .limit(1)
    .correlate(t.spans, t.shapes)
)
_IN_FORCE = select(_s.process, _s.evidence, _LATEST.scalar_subquery()).where(
    in_force(t.shapes.c.pk), _s.process.in_(KEYS)
)
_BODIES = select(_e.id, t.documents.c.body).where(
    _e.id.in_(KEYS), t.documents.c.digest == _e.document
)
_SIDES = ("declared", "observed")


def agreements(view: View, processes: Iterable[int]) -> dict[int, Json]:
    """Of those that are both declared and observed."""
    events: dict[int, dict[str, str]] = defaultdict(dict)
    for key, evidence, event in sorted(view.each(_IN_FORCE, processes)):
        if evidence in _SIDES:
            events[key][evidence] = event
    paired = {key: own for key, own in events.items() if len(own) == len(_SIDES)}
    bodies = dict(view.each(_BODIES, [event for own in paired.values() for event in own.values()]))
    return {key: _agreement(own, bodies) for key, own in paired.items()}


def _agreement(events: Mapping[str, str], bodies: Mapping[str, Any]) -> Json:
    both = {side: restored(unzipped(bodies[events[side]])) for side in _SIDES}
    sides = {
        side: {"event": events[side], "job": each.job, "origin": each.origin and str(each.origin)}
        for side, each in both.items()
    }
    declared, observed = both.values()
    found = differences(lineage_facts(_named_as(observed, declared)), lineage_facts(observed))
    return {
        **sides,
        "differences": [
            {"fact": each["fact"], "declared": each["before"], "observed": each["after"]}
            for each in found
        ],
    }


def _named_as(observed: Process, declared: Process) -> Process:
    """The source may know only a column's position, and the run its name."""
    paths = {(c.dataset, c.position): c.path for c in observed.columns}
    columns = (
        c._replace(path=paths.get((c.dataset, c.position), c.path)) if c.by_position else c
        for c in declared.columns
    )
    return replace(declared, columns=tuple(columns))
