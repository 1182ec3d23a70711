"""Where a process's source and its latest run disagree."""

from __future__ import annotations

from sqlalchemy import select

from spark_lineage.model import Process
from spark_lineage.store import tables as t
from spark_lineage.store.reading.details import process_of
from spark_lineage.store.reading.facts import differences, lineage_facts
from spark_lineage.store.reading.view import AT, StoredNode, View
from spark_lineage.store.values import Json

_e, _s = t.events.c, t.spans.c
_LATEST = (
    select(_e.id)
    .where(_e.process == t.shapes.c.process, _e.shape == _s.shape, _e.evidence == _s.evidence)
    .where(_e.at <= AT)
    .order_by(_e.at.desc(), _e.id.desc())
    .limit(1)
    .correlate(t.spans, t.shapes)
)
_IN_FORCE = select(_s.evidence, _LATEST.scalar_subquery()).where(
    t.shapes.c.pk == _s.shape, _s.since <= AT, _s.until > AT
)
_SIDES = ("declared", "observed")


def agreement(view: View, node: StoredNode) -> Json | None:
    """None unless it is both declared and observed."""
    events = dict(sorted(map(tuple, view.rows(_IN_FORCE.where(_s.process == node.pk)))))
    if not all(side in events for side in _SIDES):
        return None
    both = {side: Process.from_dict(process_of(view, events[side])) for side in _SIDES}
    sides = {
        side: {"event": events[side], "job": each.job, "origin": each.origin and str(each.origin)}
        for side, each in both.items()
    }
    found = differences(*map(lineage_facts, both.values()))
    return {
        **sides,
        "differences": [
            {"fact": each["fact"], "declared": each["before"], "observed": each["after"]}
            for each in found
        ],
    }
