"""Applies one reading of a repository, in one transaction and at one time.

Its processes wait unseen until its manifest comes. Any of them may come twice, or after the
manifest, or never: one that is missing stays as the store has it.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select

from spark_lineage.model import Process, digest
from spark_lineage.model.process import restored
from spark_lineage.sources.openlineage.parts import Part
from spark_lineage.store import tables as t
from spark_lineage.store.database import insert_missing, take_turns
from spark_lineage.store.values import chunks, dumps, now, unzipped, zipped
from spark_lineage.store.writing import claims, retiring
from spark_lineage.store.writing.manifests import DecidedFiles, Parcel, Reading, ReadingManifest
from spark_lineage.store.writing.records import record_of
from spark_lineage.store.writing.writer import Writer, repeats

_p, _r, _c = t.parts.c, t.readings.c, t.claims.c
_RECORDS_AT_ONCE = 500
_FILES_NAMED = 3


class Outcome(NamedTuple):
    """What a reading did besides adding processes."""

    retired: int = 0
    #: As in `Claims`.
    kept: Mapping[str, int] = {}
    outdated: int = 0

    def notes(self) -> list[str]:
        notes = [f"retired {_processes(self.retired)} no longer declared"] * bool(self.retired)
        if self.kept:
            more = len(self.kept) - _FILES_NAMED
            files = ", ".join(sorted(self.kept)[:_FILES_NAMED]) + f" and {more} more" * (more > 0)
            notes.append(
                f"kept {_processes(sum(self.kept.values()))} that may be in what was not read or "
                f"was held back of {files}; `spark-lineage retire` removes any that are gone"
            )
        if self.outdated:
            notes.append(f"passed over {self.outdated:,} of the files: it has a later reading")
        return notes


def _processes(count: int) -> str:
    return f"{count:,} process{'es' * (count != 1)}"


def stage(writer: Writer, reading: Reading, parcels: Iterable[Parcel]) -> None:
    connection = writer.connection
    take_turns(connection, [f"project {reading.project}"])
    rows = [
        {
            "reading": reading.id,
            "place": place,
            "series": reading.series,
            "made": reading.made,
            "process": process.id,
            "document": digest(body),
            "body": zipped(body),
        }
        for _, place, process, _ in parcels
        if process is not None
        for body in [dumps(process.to_dict())]
    ]
    if not rows:
        return
    connection.execute(insert_missing(t.parts, connection), rows)
    if closed := connection.scalar(select(_r.body).where(_r.id == reading.id)):
        query = select(_c.declared, _c.process).where(_c.reading == reading.id)
        ids = {
            declared: stored
            for some in chunks({row["process"] for row in rows})
            for declared, stored in connection.execute(query.where(_c.declared.in_(some)))
        }
        writer.at = _next_time(connection)
        _write(writer, reading, ids, unzipped(closed)["unscoped"])
        connection.execute(delete(t.parts).where(_p.reading == reading.id))


def close(writer: Writer, reading: Reading, manifest: ReadingManifest) -> Outcome:
    connection = writer.connection
    take_turns(connection, [f"project {reading.project}"])
    if connection.scalar(select(_r.id).where(_r.id == reading.id)):
        return Outcome()
    query = select(_r.body).where(_r.project == reading.project, _r.made > reading.made)
    later = [DecidedFiles.of(Part(unzipped(body))) for body in connection.scalars(query)]
    claimed = claims.reconcile(
        connection, reading, manifest, lambda name: any(each.decides(name) for each in later)
    )
    writer.at = at = _next_time(connection)
    left_behind = retiring.left_behind(writer, manifest, claimed.ids)
    _write(writer, reading, claimed.ids, manifest.unscoped)
    retired = writer.retire(claimed.released | left_behind, at)
    # Even where no statement has changed, their order may have.
    writer.redeclare(claimed.held)

    earlier = (_p.series == reading.series) & (_p.made < reading.made)
    connection.execute(delete(t.parts).where((_p.reading == reading.id) | earlier))
    connection.execute(
        delete(t.readings).where(_r.series == reading.series, _r.made < reading.made)
    )
    body = json.dumps({**manifest.decided.to_dict(), "unscoped": sorted(manifest.unscoped)})
    connection.execute(insert(t.readings).values(**reading._asdict(), at=at, body=zipped(body)))
    return Outcome(retired, claimed.kept, claimed.outdated)


def _next_time(connection: Connection) -> int:
    return max(now(), (connection.scalar(select(func.max(_r.at))) or 0) + 1)


def _write(
    writer: Writer, reading: Reading, ids: Mapping[str, str], unscoped: Collection[str]
) -> None:
    """Writes the waiting processes that differ from what the store has."""
    query = select(_p.process, _p.place, _p.document).where(_p.reading == reading.id)
    waiting = {row.process: row for row in writer.connection.execute(query.order_by(_p.place))}
    last = writer.last_declared(ids.values())
    places = [
        row.place
        for key, row in waiting.items()
        if key in ids or key in unscoped
        if not (key in last and repeats(last[key], row.document, reading.project))
    ]
    for some in chunks(sorted(places), _RECORDS_AT_ONCE):
        writer.write(
            record_of(replace(process, id=ids[process.id]), None, writer.at, place, reading.project)
            if process.id in ids
            else record_of(process, None, writer.at, place)
            for place, process in _waiting(writer.connection, reading, some)
        )


def _waiting(
    connection: Connection, reading: Reading, places: Sequence[int]
) -> Iterator[tuple[int, Process]]:
    query = select(_p.place, _p.body).where(_p.reading == reading.id, _p.place.in_(places))
    for place, body in connection.execute(query).all():
        yield place, restored(unzipped(body))
