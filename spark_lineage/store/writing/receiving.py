"""Events from outside: OpenLineage from any producer, and our own JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import delete, insert, select

from spark_lineage.model import Process, Resolver, digest
from spark_lineage.sinks import openlineage
from spark_lineage.sources.openlineage import event_time, read_run, run_key
from spark_lineage.sources.openlineage.masking import masked
from spark_lineage.sources.openlineage.parts import MalformedEvent, Part
from spark_lineage.store import tables as t
from spark_lineage.store.database import take_turns
from spark_lineage.store.values import Json, chunks, dumps, unzipped, zipped
from spark_lineage.store.writing.manifests import Parcel, parcel_of
from spark_lineage.store.writing.mentions import Mentions, purged_names
from spark_lineage.store.writing.records import ProcessRecord, record_of
from spark_lineage.store.writing.writer import Writer

_e = t.events.c


class Foreign(NamedTuple):
    """A valid event of another producer."""

    run: str
    text: str


Incoming = Foreign | ProcessRecord
_LONGEST_ID = 128


def understood(
    body: bytes, resolver: Resolver, sent: int | None = None, *, literals: bool = False
) -> Incoming | None:
    """What a received message holds.

    None for an event that adds nothing. `sent` is for one without a time. Raises FormatError.
    """
    try:
        return _understood(_decoded(body), resolver, sent, literals)
    except RecursionError:
        raise MalformedEvent("", "is nested too deeply") from None


def understood_parcel(body: bytes) -> Parcel:
    """A part of a reading, as `sinks.declarations` sends it. Raises FormatError."""
    try:
        root = Part(_decoded(body)).required()
        process = Process.from_dict(root.get("process").value) if root.get("process") else None
        return parcel_of(root.get("scope").value, process and _own(process, None).process)
    except RecursionError:
        raise MalformedEvent("", "is nested too deeply") from None


def _decoded(body: bytes) -> Any:
    try:
        return json.loads(body, parse_constant=_finite, parse_float=_finite)
    except ValueError as error:
        raise MalformedEvent("", f"is not JSON: {error}") from None


def _finite(text: str) -> float | None:
    """Python writes NaN and Infinity, which are not JSON, and which no browser would read back."""
    return number if math.isfinite(number := float(text)) else None


def _understood(
    event: Any, resolver: Resolver, sent: int | None, literals: bool
) -> Incoming | None:
    if Part(event).required().get("format") and "eventTime" not in event:
        return _own(Process.from_dict(event), sent)
    if openlineage.is_ours(event):
        if process := openlineage.restore(event):
            return _own(process, event_time(Part(event)))
        if openlineage.adds_nothing(event):
            return None
        if "run" not in event:
            event.pop("eventType", None)
    event = masked(event, literals=literals)
    return Foreign(run_key(event, resolver), dumps(event))


def _own(process: Process, sent: int | None) -> ProcessRecord:
    if not process.id.isalnum() or len(process.id) > _LONGEST_ID:
        raise MalformedEvent("id", f"must be at most {_LONGEST_ID} letters and digits")
    return record_of(process, sent)


def write_foreign(writer: Writer, events: Sequence[Foreign], resolver: Resolver) -> int:
    """Each run that gains an event is put together again, and replaces what it was."""
    connection, r = writer.connection, t.received.c
    runs: dict[str, dict[str, Json]] = {event.run: {} for event in events}
    take_turns(connection, runs)
    for some in chunks(list(runs)):
        for run, key, body in connection.execute(select(t.received).where(r.run.in_(some))):
            runs[run][key] = unzipped(body)
        # What is left of a pruned run must not be replaced by one stray event of it.
        bare = [run for run in some if not runs[run]]
        for run in connection.scalars(select(_e.received).where(_e.received.in_(bare))):
            runs.pop(run, None)
    rows = []
    for run, text in events:
        if run in runs and (key := digest(text)) not in runs[run]:
            runs[run][key] = json.loads(text)
            rows.append({"run": run, "digest": key, "body": zipped(text)})
    if not rows:
        return 0
    connection.execute(insert(t.received), rows)
    purged = purged_names(connection)
    for some in chunks(dict.fromkeys(str(row["run"]) for row in rows)):
        writer.write(
            (_record(run, list(runs[run].values()), resolver, purged) for run in some), some
        )
        # No event refers to a run that names something purged.
        kept = select(_e.received).where(_e.received.in_(some))
        connection.execute(delete(t.received).where(r.run.in_(some), r.run.not_in(kept)))
    return len(rows)


def _record(
    run: str, events: list[Json], resolver: Resolver, purged: dict[str, int]
) -> ProcessRecord:
    read = read_run(events, resolver)
    process = read.process
    # A job event is a plan, but a dataset event that tells of a change is a report of it.
    if process.changes and not any(event.get("job") for event in events):
        process = replace(process, evidence="observed")
    return ProcessRecord(
        process,
        read.at,
        unfinished=read.unfinished,
        received=None if Mentions.since(purged, read.at).anywhere_in(events) else run,
        aliases=(read.identifier,),
        namespace=read.identifier.removesuffix(process.job).removesuffix(".") or None,
    )
