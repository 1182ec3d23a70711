"""Adds up the events of one run, in whatever order they came, to one process."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from spark_lineage.model import (
    Origin,
    ParentRun,
    Process,
    Resolver,
    Run,
    digest,
)
from spark_lineage.model.identity import external_id
from spark_lineage.sources.openlineage.datasets import ReceivedDatasets, identity
from spark_lineage.sources.openlineage.lineage import with_lineage
from spark_lineage.sources.openlineage.merging import datasets_in, merged
from spark_lineage.sources.openlineage.parts import Part
from spark_lineage.sources.openlineage.times import milliseconds

Json = dict[str, Any]

_TYPES = ("START", "RUNNING", "OTHER", "COMPLETE", "ABORT", "FAIL")
_ENDINGS = _TYPES[3:]
_UUID = re.compile(r"[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}", re.IGNORECASE)


class ReceivedRun(NamedTuple):
    process: Process
    at: int
    unfinished: bool
    #: The job, as DataZone identifies it.
    identifier: str


def run_key(event: Any, resolver: Resolver) -> str:
    """Checks an event. Those with the same key add up. Raises `MalformedEvent`."""
    root = Part(event).required()
    root.get("producer").text()
    reading = _read(root, [root], resolver)
    run = reading.process.run
    # A stream may never end, so what it reports on the way is complete in itself.
    if run is None or (run.streaming and _TYPES[_rank(root)] in ("RUNNING", "OTHER")):
        return digest(_canonical(event))
    return digest(reading.process.id, run.id)


def read_run(events: Sequence[Json], resolver: Resolver) -> ReceivedRun:
    """`events` have one `run_key`."""
    parts = sorted(map(Part, events), key=_place)
    whole: Json = {}
    for part in parts:
        whole = merged(whole, part.value)
    return _read(Part(whole), parts, resolver)


def superseded(events: Mapping[str, Json]) -> set[str]:
    """The keys of those of a run's events that no longer count, whatever others may yet come."""
    keys = sorted(events, key=lambda key: _place(Part(events[key])))
    named: set[tuple[str, str, str]] = set()
    needed = {keys[0], keys[-1]}
    for key in keys:
        own = datasets_in(events[key])
        # The first to name a dataset gives it its place among the others.
        if _TYPES[_rank(Part(events[key]))] in ("START", *_ENDINGS) or not own <= named:
            needed.add(key)
        named |= own
    later: Json = {}
    for key in reversed(keys):
        before, later = later, merged(merged(later, events[key]), later)
        if later != before:
            needed.add(key)
    return events.keys() - needed


def _place(event: Part) -> tuple[int, int, str]:
    return event_time(event), _rank(event), _canonical(event.value)


def _canonical(event: Json) -> str:
    return json.dumps(event, sort_keys=True)


def event_time(event: Part) -> int:
    time = event.get("eventTime")
    try:
        return milliseconds(time.text())
    except ValueError:
        time.text()  # its own complaint says more
        raise time.wrong("must be a time such as 2031-09-01T14:30:00Z") from None


def _rank(event: Part) -> int:
    kind = event.get("eventType")
    if (kind.optional_text() or "OTHER") not in _TYPES:
        raise kind.wrong(f"must be one of {', '.join(_TYPES)}")
    return _TYPES.index(kind.optional_text() or "OTHER")


def _read(event: Part, parts: Sequence[Part], resolver: Resolver) -> ReceivedRun:
    datasets = ReceivedDatasets(resolver)
    endings = [part for part in parts if _TYPES[_rank(part)] in _ENDINGS]
    at = event_time((endings or parts)[-1])
    if event.get("dataset") and not event.get("job"):
        return _dataset_event(event.get("dataset"), at, datasets)

    job = event.get("job").required()
    namespace, name = identity(job)
    kind = job.facet("jobType")
    engine = kind.get("integration").optional_text()
    engine = engine or event.get("run").facet("processing_engine").get("name").optional_text()
    file = job.facet("sourceCodeLocation").get("path").optional_text()
    run = _run(event, event_time(parts[0]), at, _has_failed(parts)) if event.get("run") else None
    if run is None and event.get("eventType"):
        event.get("run").required()
    process = Process(
        id=external_id(namespace, name),
        job=name,
        engine=(engine or "openlineage").lower(),
        operation=(kind.get("jobType").optional_text() or "JOB").upper(),
        evidence="observed" if run else "declared",
        origin=Origin(file) if file else None,
        sql=job.facet("sql").get("query").optional_text(),
        run=run,
    )
    whole = with_lineage(process, event, datasets)
    if run and run.streaming:
        # It has moved data since it began, however it ends. Flink 2 describes it only then.
        at = at if any(map(_is_streaming, endings)) else run.started
    elif process.failed:
        whole = replace(process, outputs=whole.outputs)
    return ReceivedRun(whole, at, bool(run) and not endings, f"{namespace}.{name}")


def _has_failed(parts: Sequence[Part]) -> bool:
    """Spark's agent may send COMPLETE after FAIL. Only a new START lets such a run succeed."""
    failed = is_open = False
    for kind in (_TYPES[_rank(part)] for part in parts):
        if kind in _ENDINGS:
            failed, is_open = kind != "COMPLETE" or (failed and not is_open), False
        is_open |= kind == "START"
    return failed


def _is_streaming(event: Part) -> bool:
    return bool(event.get("job").facet("jobType").get("processingType").value == "STREAMING")


def _dataset_event(part: Part, at: int, datasets: ReceivedDatasets) -> ReceivedRun:
    dataset = datasets.add(part)
    name = "/".join(identity(part))
    process = Process(
        id=external_id(name),
        job=f"description of {dataset.name}",
        engine="openlineage",
        operation="ALTER_TABLE",
        evidence="declared",
    )
    described = with_lineage(process, Part({}), datasets, [part])
    return ReceivedRun(described, at, False, process.job)


def _run(event: Part, started: int, ended: int, failed: bool) -> Run:
    run = event.get("run")
    if not _UUID.fullmatch(run.get("runId").text()):
        raise run.get("runId").wrong("must be a UUID")
    written = [
        output.facet("outputStatistics", "outputFacets") for output in event.get("outputs").items()
    ]

    def total(key: str) -> int | None:
        # A count that cannot be read is no reason to refuse the lineage.
        counts = [count for part in written if type(count := part.get(key).value) is int]
        return sum(counts) if counts and 0 <= sum(counts) < 1 << 63 else None

    return Run(
        run.get("runId").text().lower(),
        started,
        ended,
        "failed" if failed else "succeeded",
        error=run.facet("errorMessage").get("message").optional_text(),
        engine_version=run.facet("processing_engine").get("version").optional_text(),
        parent=_parent(run.facet("parent")),
        streaming=_is_streaming(event),
        rows=total("rowCount"),
        bytes=total("size"),
        files=total("fileCount"),
    )


def _parent(facet: Part) -> ParentRun | None:
    if not facet:
        return None
    return ParentRun(*identity(facet.get("job")), facet.get("run", "runId").text())
