"""Adds up the events of one run, in whatever order they came, to one process."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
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
    parts = sorted(map(Part, events), key=lambda e: (event_time(e), _rank(e), _canonical(e.value)))
    merged: Json = {}
    for part in parts:
        merged = _merged(merged, part.value)
    return _read(Part(merged), parts, resolver)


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


def _merged(earlier: Json, later: Json) -> Json:
    """A facet replaces the earlier one of its key, whole."""
    merged = dict(earlier)
    for key, value in later.items():
        if value is None:
            continue
        if key in ("inputs", "outputs") and isinstance(value, list):
            datasets: dict[tuple[str, str], Json] = {}
            for dataset in (*earlier.get(key, ()), *value):
                name = identity(Part(dataset))
                datasets[name] = _merged(datasets.get(name, {}), dataset)
            value = list(datasets.values())
        elif isinstance(value, dict) and isinstance(earlier.get(key), dict):
            value = _merged(earlier[key], value) if key in ("job", "run") else earlier[key] | value
        merged[key] = value
    return merged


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
    run = _run(event, event_time(parts[0]), at, endings) if event.get("run") else None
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
    described = with_lineage(process, Part({"outputs": [part.value]}), datasets)
    return ReceivedRun(described, at, False, process.job)


def _run(event: Part, started: int, ended: int, endings: Sequence[Part]) -> Run:
    run = event.get("run")
    if not _UUID.fullmatch(run.get("runId").text()):
        raise run.get("runId").wrong("must be a UUID")
    failed = bool(endings) and endings[-1].get("eventType").value != "COMPLETE"
    written = [
        output.facet("outputStatistics", "outputFacets") for output in event.get("outputs").items()
    ]

    def total(key: str) -> int | None:
        # A count that cannot be read is no reason to refuse the lineage.
        counts = [count for part in written if type(count := part.get(key).value) is int]
        return sum(counts) if counts else None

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
