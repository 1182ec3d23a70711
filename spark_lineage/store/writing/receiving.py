"""Events from outside: OpenLineage from any producer, and our own JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, false, insert, select, update

from spark_lineage.model import Process, Resolver, digest
from spark_lineage.sinks import openlineage
from spark_lineage.sources.openlineage import event_time, read_run, run_key, superseded
from spark_lineage.sources.openlineage.masking import masked
from spark_lineage.sources.openlineage.parts import MalformedEvent, Part
from spark_lineage.store import tables as t
from spark_lineage.store.database import take_turns
from spark_lineage.store.values import Json, chunks, dumps, unzipped, zipped
from spark_lineage.store.writing.manifests import Parcel, parcel_of
from spark_lineage.store.writing.mentions import Mentions, purged_names
from spark_lineage.store.writing.records import ProcessRecord, record_of
from spark_lineage.store.writing.rows import existing
from spark_lineage.store.writing.writer import Writer

_e, _r = t.events.c, t.received.c
_IS_IT = _r.run == bindparam("of"), _r.digest == bindparam("key")
_KNOWN = select(_r.digest).where(*_IS_IT)
_SUPERSEDE = update(t.received).where(*_IS_IT).values(superseded=True)
_COUNTING = select(_r.run, _r.digest, _r.body).where(_r.superseded == false())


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
    """Each run that gains an event is put together again, from those that still count."""
    connection = writer.connection
    sent = {(run, digest(text)): text for run, text in events}
    take_turns(connection, (run for run, _ in sent))
    runs = _counting(connection, {run for run, _ in sent})
    new = {
        (run, key): text
        for (run, key), text in sent.items()
        if run in runs and not (runs[run] and connection.scalar(_KNOWN, {"of": run, "key": key}))
    }
    if not new:
        return 0
    for (run, key), text in new.items():
        runs[run][key] = json.loads(text)
    rows = [{"run": run, "digest": key, "body": zipped(text)} for (run, key), text in new.items()]
    connection.execute(insert(t.received), rows)
    purged = purged_names(connection)
    for some in chunks(dict.fromkeys(run for run, _ in new)):
        writer.write(
            (_record(run, list(runs[run].values()), resolver, purged) for run in some), some
        )
        long = (run for run in some if len(runs[run]) > 2)
        if spent := [{"of": run, "key": key} for run in long for key in superseded(runs[run])]:
            connection.execute(_SUPERSEDE, spent)
        # No event refers to a run that names something purged.
        if lost := set(some) - existing(connection, _e.received, some):
            connection.execute(delete(t.received).where(_r.run.in_(lost)))
    return len(new)


def _counting(connection: Connection, keys: Collection[str]) -> dict[str, dict[str, Json]]:
    """The stored events that still count, of each run that may gain another."""
    runs: dict[str, dict[str, Json]] = {run: {} for run in keys}
    for some in chunks(keys):
        for run, key, body in connection.execute(_COUNTING.where(_r.run.in_(some))):
            runs[run][key] = unzipped(body)
    # What is left of a pruned run must not be replaced by one stray event of it.
    pruned = existing(connection, _e.received, (run for run in keys if not runs[run]))
    return {run: events for run, events in runs.items() if run not in pruned}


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
