"""The versions, runs and lifecycle of a dataset or a process."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import case, func, select

from spark_lineage.model import digest
from spark_lineage.model.decoding import decode_dataset
from spark_lineage.model.process import restored
from spark_lineage.store import tables as t
from spark_lineage.store.reading.cards import cards
from spark_lineage.store.reading.details import process_of
from spark_lineage.store.reading.facts import dataset_facts, differences, process_facts
from spark_lineage.store.reading.view import AT, KEYS, NotFound, StoredNode, View
from spark_lineage.store.values import Json, iso

_e, _s = t.events.c, t.sightings.c
_WRITTEN = _s.role.in_(["write", "failed"])
_LATE = 5000


def history(view: View, node: StoredNode, limit: int = 50) -> Json:
    """Each list has the latest `limit`, newest first; `more` counts the rest."""
    if node.is_process:
        declared = _process_events(view, node)
        versions, ran = _process_versions(declared), runs(view, node, limit=limit)
        changes = _retirements(declared, node)
        listed = changes[::-1][:limit]
    else:
        writes, reads = _sightings(view, node.pk, t.FOREVER)
        versions, ran = _dataset_versions(view, writes, reads), _runs_of(view, writes, limit, 0)
        changes = [row for row in writes if row.id and row.change not in (None, "OVERWRITE")]
        listed = _changes(view, changes[::-1][:limit])
    totals = {"versions": len(versions), "runs": ran["total"], "changes": len(changes)}
    return {
        "node": cards(view, [node])[node.pk],
        "versions": [_with_facts(view, version) for version in versions[::-1][:limit]],
        "runs": ran["runs"],
        "changes": listed,
        "more": {name: max(0, total - limit) for name, total in totals.items()},
    }


def runs(view: View, node: StoredNode, *, limit: int = 50, offset: int = 0) -> Json:
    """A page of a process's runs, or of those that wrote a dataset, newest first."""
    if not node.is_process:
        return _runs_of(view, _writes(view, node.pk, t.FOREVER), limit, offset)
    own = _e.process == node.pk, _e.at <= AT, _e.run.is_not(None)
    query = select(_e.pk).where(*own).order_by(_e.at.desc(), _e.id.desc())
    keys = [key for (key,) in view.rows(query.offset(offset).limit(limit))]
    [(total,)] = view.rows(select(func.count()).where(*own))
    return {"runs": _events(view, keys), "total": total, "offset": offset}


def _runs_of(view: View, writes: Sequence[Any], limit: int, offset: int) -> Json:
    keys = list(dict.fromkeys(row.event for row in reversed(writes) if row.status))
    return {"runs": _events(view, keys[offset:][:limit]), "total": len(keys), "offset": offset}


def revision(view: View) -> str:
    """A text that differs after any change to the store."""
    newest = select(func.max(_e.pk)).scalar_subquery()
    # A writer that began earlier may finish later, so the last few keys are counted too.
    marks = (
        select(func.count()).select_from(t.events).where(_e.pk > newest.correlate(None) - _LATE),
        select(_e.id).order_by(_e.pk.desc()).limit(1),
        select(func.max(t.readings.c.at)),
        select(func.max(t.prunings.c.pk)),
        select(func.sum(t.purged.c.at % _LATE) + func.count()),
    )
    return digest(*map(str, view.rows(select(*(each.scalar_subquery() for each in marks)))[0]))


def horizon(view: View) -> int | None:
    """Answers as of an earlier time may lack what was pruned."""
    before: int | None = view.rows(select(func.max(t.prunings.c.before)))[0][0]
    return before


def pruned(view: View) -> Json:
    before = horizon(view)
    return {} if before is None else {"pruned_before": iso(before)}


def compare(view: View, node: StoredNode, first: int, second: int) -> Json:
    """Two versions by their numbers, and how they differ."""
    if node.is_process:
        versions = _process_versions(_process_events(view, node))
    else:
        versions = _dataset_versions(view, *_sightings(view, node.pk, t.FOREVER))
    for number in (first, second):
        if not 1 <= number <= len(versions):
            raise NotFound(f"{node.name} has no version {number}: it has {len(versions)}")
    before, after = (_with_facts(view, versions[number - 1]) for number in (first, second))
    return {
        "before": before,
        "after": after,
        "differences": differences(before["facts"], after["facts"]),
    }


def moments(view: View, limit: int = 200) -> list[int]:
    """The latest times at which the graph changed, oldest first."""
    queries = (
        select(t.spans.c.since.label("at")),
        select(t.spans.c.until.label("at")).where(t.spans.c.until < t.FOREVER),
        select(_s.at).where(_s.life == -1),
        select(func.min(_s.at).label("at")).where(_s.role == "write").group_by(_s.description),
    )
    times: set[int] = set()
    for query in queries:
        inner = query.subquery()
        latest = select(inner.c.at).distinct().order_by(inner.c.at.desc()).limit(limit)
        times.update(at for (at,) in view.rows(latest))
    return sorted(times)[-limit:]


def _process_events(view: View, node: StoredNode) -> list[Any]:
    """Those that give it edges or end them, with its twins'."""
    own = select(t.nodes.c.pk).where((t.nodes.c.pk == node.pk) | (t.nodes.c.twin == node.pk))
    query = select(_e.id, _e.at, _e.evidence, _e.version, _e.process).where(
        _e.process.in_(own), _e.at <= AT, _e.shape.is_not(None) | _e.project.is_not(None)
    )
    return view.rows(query.order_by(_e.at, _e.version != t.RETIRED, _e.id))


def _process_versions(events: Sequence[Any]) -> list[Json]:
    finished = any(event.evidence == "observed" for event in events)
    versions: list[Json] = []
    latest: dict[str, str] = {}
    for id_, at, evidence, version, _ in events:
        if latest.get(evidence) != version and not (finished and evidence == "unfinished"):
            latest[evidence] = version
            if version != t.RETIRED:
                versions.append(_version(len(versions) + 1, at, evidence != "declared", event=id_))
    return versions


def _retirements(events: Sequence[Any], node: StoredNode) -> list[Json]:
    """Each names the event that it ended."""
    same = {"change": "RETIRED", "evidence": "declared", "operation": "", "other": None}
    same |= {"process": node.id, "job": node.name, "dataset": None}
    found, last = [], {}
    for event in events:
        if event.version != t.RETIRED:
            last[event.process, event.evidence] = event.id
        elif ended := last.pop((event.process, "declared"), None):
            found.append({**same, "event": ended, "at": iso(event.at)})
    return found


def _version(number: int, at: int, observed: bool, **more: Any) -> Json:
    evidence = "observed" if observed else "declared"
    return {"number": number, "since": iso(at), "evidence": evidence, **more}


def _with_facts(view: View, version: Json) -> Json:
    if "facts" in version:
        return version
    process = restored(process_of(view, version["event"]))
    return {**version, "facts": process_facts(process)}


def _sightings(view: View, dataset: int, before: int) -> tuple[list[Any], list[Any]]:
    """A dataset's writes, and the first read with each description, under former names too."""
    writes = _writes(view, dataset, before)
    ends = {row.other: row.at for row in writes if _is_renaming(row)}
    first = func.min(_s.at).label("at"), func.max(_s.sequence).label("sequence")
    each_definition = case((_s.event == t.DEFINED, _s.at))
    query = select(*first, _s.weight, _s.life, _s.description).where(_s.at <= AT, ~_WRITTEN)
    query = query.group_by(_s.life, _s.description, _s.weight, each_definition)
    reads = [
        row
        for key, end in (ends | {dataset: before}).items()
        for row in view.rows(query.where(_s.dataset == key, _s.at < end))
    ]
    return writes, reads


def _writes(view: View, dataset: int, before: int) -> list[Any]:
    """Oldest first, under former names too. One whose event was pruned has no `id`."""
    writes = view.rows(
        select(t.sightings, _e.status, _e.id)
        .outerjoin(t.events, _e.pk == _s.event)
        .where(_s.dataset == dataset, _s.at <= AT, _s.at < before, _WRITTEN)
    )
    for row in list(filter(_is_renaming, writes)):
        writes += _writes(view, row.other, row.at)
    # Names that are swapped back and forth lead to the same sighting twice.
    return sorted(set(writes), key=lambda row: (row.at, row.sequence, row.id or "", row.life))


def _is_renaming(row: Any) -> bool:
    return bool(row.change == "RENAME" and row.life and row.other not in (None, row.dataset))


def _dataset_versions(view: View, writes: list[Any], reads: list[Any]) -> list[Json]:
    # After a project's first reading only its definitions count, so a CREATE undoes no ALTER.
    first = min((row.at for row in writes if row.weight < 0), default=0)
    rows = [row for row in writes if row.role == "write" and (row.weight >= 0 or row.at == first)]
    rows += [row for row in reads if row.weight >= 0]
    query = select(t.descriptions.c.digest, t.descriptions.c.body)
    bodies = view.each(
        query.where(t.descriptions.c.digest.in_(KEYS)), {r.description for r in rows}
    )
    described = {key: decode_dataset(json.loads(body)) for key, body in bodies}
    versions: list[Json] = []
    latest: dict[bool, dict[str, str]] = {True: {}, False: {}}
    for row in sorted(rows, key=lambda row: (row.at, row.sequence, row.life, row.description)):
        observed = row.life != 0
        if row.life < 0:
            continue
        facts = dataset_facts(described[row.description], latest[observed] or latest[not observed])
        if facts not in latest.values():
            versions.append(_version(len(versions) + 1, row.at, observed, facts=facts))
        latest[observed] = facts
    return versions


def _events(view: View, keys: Sequence[int]) -> list[Json]:
    return [
        {**(json.loads(row.run) if row.run else {}), **entry, "status": row.status}
        for row, entry in _entries(view, keys)
    ]


def _changes(view: View, rows: Sequence[Any]) -> list[Json]:
    names = view.nodes(key for row in rows for key in (row.dataset, row.other) if key)
    return [
        {
            **entry,
            "change": row.change,
            "dataset": names[row.dataset].name,
            "other": row.other and names[row.other].name,
        }
        for row, (_, entry) in zip(rows, _entries(view, [row.event for row in rows]), strict=True)
    ]


def _entries(view: View, keys: Sequence[int]) -> Iterator[tuple[Any, Json]]:
    rows = {row.pk: row for row in view.each(select(t.events).where(_e.pk.in_(KEYS)), keys)}
    processes = view.nodes(row.process for row in rows.values())
    for row in (rows[key] for key in keys):
        yield (
            row,
            {
                "event": row.id,
                "at": iso(row.at),
                "evidence": "declared" if row.evidence == "declared" else "observed",
                "process": processes[row.process].id,
                "job": processes[row.process].name,
                "operation": json.loads(row.summary)["operation"],
            },
        )
