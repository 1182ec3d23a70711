"""A process as OpenLineage events."""

from __future__ import annotations

import time
from collections.abc import Iterable

from spark_lineage import __version__
from spark_lineage.model import Dataset, Operation, ParentRun, Process, Run
from spark_lineage.settings import Settings
from spark_lineage.settings.openlineage import (
    OPENLINEAGE_DECLARED_RUNS,
    OPENLINEAGE_METASTORE,
    OPENLINEAGE_NAMESPACE,
)
from spark_lineage.sinks import openlineage_environment
from spark_lineage.sinks.openlineage import facets
from spark_lineage.sinks.openlineage.facets import facet
from spark_lineage.sinks.openlineage.names import Name, Naming, as_uuid, job_name, run_uuid
from spark_lineage.sinks.openlineage.own import PROCESS_FACET, PRODUCER, Json, own_facet
from spark_lineage.sinks.registry import for_catalogs

_SCHEMA = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/"


def events(
    process: Process, settings: Settings, now: int | None = None, *, datazone: bool = False
) -> list[Json]:
    """START and then COMPLETE or FAIL for what ran, and one job event for what was declared.

    `now`, in epoch milliseconds, dates a process that has no run.
    """
    if not for_catalogs(process, settings) or _is_declared_removal(process):
        return []
    now = time.time_ns() // 1_000_000 if now is None else now
    namespace = settings[OPENLINEAGE_NAMESPACE] or openlineage_environment.namespace()
    datasets = _EventDatasets(process, Naming(settings[OPENLINEAGE_METASTORE], aws=datazone))
    job: Json = {"namespace": namespace, "name": job_name(process), "facets": _job_facets(process)}
    own = {} if datazone else {PROCESS_FACET: own_facet("process", process=process.to_dict())}
    as_run = process.evidence == "observed" or settings[OPENLINEAGE_DECLARED_RUNS]
    if process.run is None and not as_run and not datazone:
        job["facets"].update(own)
        return [_event("JobEvent", "COMPLETE", now, job=job, **datasets.described())]
    run = process.run or Run(str(now), now, now)
    run_id = run_uuid(run.started, run.id, process.id)
    context = _parent(process, run, namespace) | _engine(process, run)
    outcome = context | _error(process, run) | facets.extraction_error(process) | own
    return [
        _event(
            "RunEvent",
            "START",
            run.started,
            run={"runId": run_id, "facets": context},
            job=job | {"facets": {"jobType": job["facets"]["jobType"]}},
            **datasets.named(),
        ),
        _event(
            "RunEvent",
            "FAIL" if process.failed else "COMPLETE",
            max(run.ended, run.started),
            run={"runId": run_id, "facets": outcome},
            job=job,
            **(datasets.named() if process.failed else datasets.described()),
        ),
    ]


def _is_declared_removal(process: Process) -> bool:
    """Whether it is a removal in code, which has no lineage and must not pass for an event."""
    removal = Operation.of(process.operation).clears and not process.inputs
    return removal and process.evidence == "declared"


def _event(kind: str, event_type: str, moment: int, **content: object) -> Json:
    seconds, milliseconds = divmod(moment, 1000)
    clock = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))
    return {
        # A job event needs no type, but some consumers discard any event without one.
        "eventType": event_type,
        "eventTime": f"{clock}.{milliseconds:03d}Z",
        "producer": PRODUCER,
        "schemaURL": _SCHEMA + kind,
        **content,
    }


def _job_facets(process: Process) -> Json:
    kind = {"spark": "SQL_JOB", "hive": "QUERY", "impala": "QUERY", "airflow": "TASK"}
    found = facet(
        "jobType",
        processingType="STREAMING" if process.run and process.run.streaming else "BATCH",
        integration=process.engine.upper(),
        jobType=kind.get(process.engine, "COMMAND"),
    )
    if process.sql:
        found |= facet("sql", query=process.sql, dialect=process.engine)
    return found


def _parent(process: Process, run: Run, namespace: str) -> Json:
    """The scheduler's task, or else the application, which groups its writes."""
    parent = run.parent
    if parent is None and (application := run.application):
        run_id = run_uuid(application.started or 0, application.id)
        parent = ParentRun(namespace, process.job, run_id)
    if parent is None:
        return {}

    def reference(to: ParentRun) -> Json:
        job = {"namespace": to.namespace or namespace, "name": to.job}
        return {"run": {"runId": as_uuid(to.run_id, to.job)}, "job": job}

    return facet("parent", **reference(parent), root=reference(parent.root or parent))


def _engine(process: Process, run: Run) -> Json:
    if not run.engine_version:
        return {}
    return facet(
        "processing_engine",
        version=run.engine_version,
        name=process.engine,
        openlineageAdapterVersion=__version__,
    )


def _error(process: Process, run: Run) -> Json:
    if not process.failed:
        return {}
    language = "JAVA" if process.engine == "spark" else "UNKNOWN"
    return facet("errorMessage", message=run.error or "failed", programmingLanguage=language)


class _EventDatasets:
    """The `inputs` and `outputs` of one process's events."""

    def __init__(self, process: Process, naming: Naming) -> None:
        self._process = process
        self._naming = naming
        self._outputs = self._by_name(process.outputs)
        # A table and its own folder are one node here, so the link between them is no edge.
        read = [
            dataset
            for dataset in process.inputs
            if not Operation.of(process.operation).is_ddl
            or naming.identity(dataset) not in self._outputs
        ]
        self._inputs = self._by_name(read)
        self._sources = {d: name for name, group in self._inputs.items() for d in group}
        self._symlinks = {
            name: facets.symlinks(dict.fromkeys(s for d in group for s in naming.symlinks(d)))
            for name, group in (self._inputs | self._outputs).items()
        }

    def named(self) -> dict[str, list[Json]]:
        return {
            "inputs": [self._entry(name) for name in self._inputs],
            "outputs": [self._entry(name) for name in self._outputs],
        }

    def described(self) -> dict[str, list[Json]]:
        return {
            "inputs": [self._input(name, group) for name, group in self._inputs.items()],
            "outputs": [self._output(name, group) for name, group in self._outputs.items()],
        }

    def _by_name(self, datasets: Iterable[Dataset]) -> dict[Name, list[Dataset]]:
        groups: dict[Name, list[Dataset]] = {}
        for dataset in datasets:
            groups.setdefault(self._naming.identity(dataset), []).append(dataset)
        return groups

    def _entry(self, name: Name, more: Json | None = None) -> Json:
        described = self._symlinks[name] | (more or {})
        return {"namespace": name.namespace, "name": name.name, "facets": described}

    def _input(self, name: Name, group: list[Dataset]) -> Json:
        run, names = self._process.run, {dataset.name for dataset in group}
        reads = [read for read in (run.reads if run else ()) if read.dataset in names]
        entry = self._entry(name, _schema(group) | facets.version({read.version for read in reads}))
        counts = [read.rows for read in reads if read.rows is not None]
        if counts and len(counts) == len(reads):
            entry["inputFacets"] = facet("inputStatistics", rowCount=sum(counts))
        return entry

    def _output(self, name: Name, group: list[Dataset]) -> Json:
        process = self._process
        columns = [column for column in process.named_columns if column.dataset in group]
        lineage = facets.column_lineage(columns, process.influences, self._sources)
        # A facet replaces its predecessor, and a statement that reads nothing has no news.
        described = (
            _schema(group) | (lineage if self._inputs else {}) | self._lifecycle(name, group)
        )
        entry = self._entry(name, described)
        if (run := process.run) and len(self._outputs) == 1:
            entry["facets"] |= facets.version({run.version})
            figures = {"rowCount": run.rows, "size": run.bytes, "fileCount": run.files}
            if known := {key: value for key, value in figures.items() if value is not None}:
                entry["outputFacets"] = facet("outputStatistics", **known)
        return entry

    def _lifecycle(self, name: Name, group: list[Dataset]) -> Json:
        changes = [change for change in self._process.changes if change.dataset in group]
        if not changes or self._process.evidence != "observed":
            return {}
        change = changes[-1]
        content: Json = {"lifecycleStateChange": change.kind}
        if change.previous is not None:
            previous = self._naming.identity(change.previous)
            if previous == name and change.previous.kind == "table":
                previous = self._naming.table(change.previous)
            content["previousIdentifier"] = previous._asdict()
        return facet("lifecycleStateChange", **content)


def _schema(group: list[Dataset]) -> Json:
    return facets.schema(next((dataset.schema for dataset in group if dataset.schema), ()))
