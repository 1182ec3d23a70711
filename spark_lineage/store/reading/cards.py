"""What is said of a node wherever it appears."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Executable, func, select, true

from spark_lineage.model import Dataset, Field
from spark_lineage.model.decoding import decode_dataset
from spark_lineage.store import tables as t
from spark_lineage.store.reading.view import AT, KEYS, SIGHTED, StoredNode, View
from spark_lineage.store.values import Json, iso

_n, _s, _f = t.nodes.c, t.sightings.c, t.folders.c
_ANY_LIFE = _s.life.in_([-1, 0, 1])  # says nothing, but lets the index find the times


def _sighted(aggregate: Any, *conditions: ColumnElement[bool]) -> ColumnElement[Any]:
    query = select(aggregate(_s.at)).where(_s.dataset == _n.pk, _s.at <= AT, *conditions)
    return query.scalar_subquery()


def _described(preferred: Sequence[Any], *conditions: ColumnElement[bool]) -> ColumnElement[str]:
    best = (
        select(_s.description)
        .where(_s.dataset == _n.pk, *conditions)
        .order_by(*(column.desc() for column in (*preferred, _s.at, _s.sequence, _s.description)))
        .limit(1)
        .correlate(t.nodes)
        .scalar_subquery()
    )
    return select(t.descriptions.c.body).where(t.descriptions.c.digest == best).scalar_subquery()


_DESCRIBED = select(_n.pk, _described([_s.weight], SIGHTED)).where(_n.pk.in_(KEYS))
_RETIRED = select(
    _n.pk,
    _described([_s.until, _s.weight], _s.at <= AT),
    select(func.max(_s.until)).where(_s.dataset == _n.pk, _s.at <= AT).scalar_subquery(),
).where(_n.pk.in_(KEYS))
_COMMENTED = select(_n.pk, _described([], _s.commented == true(), SIGHTED)).where(_n.pk.in_(KEYS))
_LIVES = select(_n.pk, _sighted(func.max, _s.life == 1), _sighted(func.max, _s.life == -1)).where(
    _n.pk.in_(KEYS)
)
_FIRST_SEEN = select(_n.pk, _sighted(func.min, _ANY_LIFE)).where(_n.pk.in_(KEYS))
_FOLDER_DROPPED = (
    select(_f.node, func.max(_sighted(func.max, _s.life == -1)))
    .join_from(t.folders, t.nodes, _n.id == _f.folder)
    .where(_f.node.in_(KEYS))
    .group_by(_f.node)
)
_USED_BENEATH = (
    select(_f.folder, func.max(_sighted(func.max, _s.life == 1)))
    .join_from(t.folders, t.nodes, _n.pk == _f.node)
    .where(_f.folder.in_(KEYS))
    .group_by(_f.folder)
)
_RENAMED = (
    select(_s.dataset, _s.at, _n.name)
    .join_from(t.sightings, t.nodes, _n.pk == _s.other)
    .where(_s.dataset.in_(KEYS), _s.life == -1)
)


def _latest(*conditions: ColumnElement[bool]) -> ColumnElement[int]:
    e = t.events.c
    return (
        select(e.pk)
        .where(e.process == _n.pk, e.at <= AT, *conditions)
        .order_by(e.at.desc(), e.id.desc())
        .limit(1)
        .correlate(t.nodes)
        .scalar_subquery()
    )


_shaped = t.events.c.shape.is_not(None)
_EVENT_KEYS = select(
    _n.pk,
    func.coalesce(
        _latest(_shaped, t.events.c.evidence == "observed"),
        _latest(_shaped | t.events.c.project.is_not(None), t.events.c.version != t.RETIRED),
        _latest(t.events.c.version != t.RETIRED),
    ),
    _latest(),
    _latest(t.events.c.status.is_not(None)),
).where(_n.pk.in_(KEYS))
_EVENTS = select(
    *(t.events.c[c] for c in ("pk", "id", "at", "evidence", "status", "summary", "version"))
)
_TWINS = select(_n.pk, _n.twin).where(_n.twin.in_(KEYS)).order_by(_n.id)


def descriptions(view: View, keys: Collection[int]) -> dict[int, Dataset]:
    """The fullest description of each dataset: the latest, and an observed one if there is one."""
    found = {key: decode_dataset(body) for key, body in _descriptions(view, keys)[0].items()}
    # Not every source knows the comments, and tags depend on them.
    for key, body in _bodies(view, _COMMENTED, keys):
        schema = _with_comments(found[key].schema, decode_dataset(body).schema)
        found[key] = replace(found[key], schema=schema)
    return found


def _descriptions(view: View, keys: Collection[int]) -> tuple[dict[int, Json], dict[int, int]]:
    """Each dataset's description; and when those were retired of which nothing is said any more."""
    found, retired = dict(_bodies(view, _DESCRIBED, keys)), {}
    for key, body, until in view.each(_RETIRED, set(keys) - found.keys()):
        if body:
            found[key], retired[key] = json.loads(body), until
    return found, retired


def _bodies(view: View, query: Executable, keys: Iterable[int]) -> Iterable[tuple[int, Json]]:
    return ((key, json.loads(body)) for key, body in view.each(query, keys) if body)


def _with_comments(fields: Sequence[Field], commented: Sequence[Field]) -> tuple[Field, ...]:
    others = {field.name: field for field in commented}
    return tuple(
        field._replace(
            comment=field.comment or other.comment,
            fields=_with_comments(field.fields, other.fields),
        )
        for field in fields
        for other in [others.get(field.name, field)]
    )


def current_events(view: View, keys: Iterable[int]) -> dict[int, tuple[Any, Any]]:
    """The event that stands for each process, and its latest, which may have failed."""
    return {key: events[:2] for key, events in _events(view, keys).items()}


def _events(view: View, keys: Iterable[int]) -> dict[int, tuple[Any, Any, Any]]:
    """Those of `current_events`, and the latest run if there is one."""
    rows = list(view.each(_EVENT_KEYS, keys))
    chosen = [row for row in rows if row[1] is not None]
    query = _EVENTS.where(t.events.c.pk.in_(KEYS))
    wanted = {key for row in chosen for key in row[1:] if key is not None}
    events = {row.pk: row for row in view.each(query, wanted)}
    found = {key: (events[a], events[b], events.get(run)) for key, a, b, run in chosen}
    # Before its first run, a process is what its twins declared.
    if twins := dict(view.each(_TWINS, [row[0] for row in rows if row[1] is None])):
        declared = _events(view, twins).items()
        for key, own in sorted(declared, key=lambda pair: pair[1][1].version != t.RETIRED):
            found[twins[key]] = own
    return found


def deletions(view: View, datasets: Collection[StoredNode]) -> dict[int, int]:
    """When each deleted dataset was deleted. Being used afterwards shows that it is back."""
    lives = list(view.each(_LIVES, [node.pk for node in datasets]))
    alive = {key: at for key, at, _ in lives if at is not None}
    gone = {key: at for key, _, at in lives if at is not None}
    paths = {node.pk: node for node in datasets if node.kind == "path"}
    above = {key: at for key, at in view.each(_FOLDER_DROPPED, paths) if at is not None}
    for key, first_seen in view.each(_FIRST_SEEN, above):
        if first_seen is not None and first_seen <= above[key]:
            gone[key] = max(gone.get(key, 0), above[key])
    folders = {paths[key].id: key for key in gone if key in paths}
    for id_, at in view.each(_USED_BENEATH, folders):
        alive[folders[id_]] = max(alive.get(folders[id_], -1), -1 if at is None else at)
    return {key: at for key, at in gone.items() if at > alive.get(key, -1)}


def cards(view: View, nodes: Collection[StoredNode]) -> dict[int, Json]:
    """The nodes' cards, in their order. One not yet known at the view's time is left out."""
    datasets = [node for node in nodes if not node.is_process]
    described, retired = _descriptions(view, [node.pk for node in datasets])
    deleted = deletions(view, datasets)
    renamed = {(key, at): name for key, at, name in sorted(view.each(_RENAMED, deleted))}
    events = _events(view, [node.pk for node in nodes if node.is_process])
    found = {}
    for node in nodes:
        if node.pk in events:
            found[node.pk] = _process(node, *events[node.pk])
        elif node.pk in described:
            found[node.pk] = card = _dataset(node, described[node.pk])
            if node.pk in deleted:
                card["deleted"] = iso(deleted[node.pk])
                card["renamed_to"] = renamed.get((node.pk, deleted[node.pk]))
            if node.pk in retired:
                card["retired"] = iso(retired[node.pk])
    return found


def _dataset(node: StoredNode, description: Json) -> Json:
    return {
        "id": node.id,
        "type": "dataset",
        "kind": node.kind,
        "namespace": node.namespace,
        "name": node.name,
        "category": description.get("category"),
        "format": description.get("format"),
        "temporary": description.get("temporary", False),
        "deleted": None,
    }


def _process(node: StoredNode, current: Any, latest: Any, run: Any) -> Json:
    is_retired = latest.version == t.RETIRED and current.evidence == "declared"
    return {
        "id": node.id,
        "type": "process",
        "name": node.name,
        **json.loads(current.summary),
        "evidence": "declared" if current.evidence == "declared" else "observed",
        "status": latest.status,
        "last_run": run and {"at": iso(run.at), "status": run.status},
        **({"retired": iso(latest.at)} if is_retired else {}),
    }
