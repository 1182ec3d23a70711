"""A process as OpenLineage events."""

from __future__ import annotations

import time

from spark_lineage import __version__
from spark_lineage.model import Application, Operation, ParentRun, Process, Run
from spark_lineage.settings import Settings
from spark_lineage.settings.openlineage import (
    OPENLINEAGE_DECLARED_RUNS,
    OPENLINEAGE_METASTORE,
    OPENLINEAGE_NAMESPACE,
    OPENLINEAGE_PARTIAL_SCHEMAS,
)
from spark_lineage.sinks import openlineage_application, openlineage_environment
from spark_lineage.sinks.openlineage import facets
from spark_lineage.sinks.openlineage.datasets import EventDatasets
from spark_lineage.sinks.openlineage.facets import facet
from spark_lineage.sinks.openlineage.names import Naming, as_uuid, job_name, run_uuid
from spark_lineage.sinks.openlineage.own import (
    APPLICATION,
    PROCESS_FACET,
    PRODUCER,
    Json,
    own_facet,
)
from spark_lineage.sinks.registry import for_catalogs

_SCHEMA = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/"
# DataHub answers 500 unless a parent facet's producer is an address in OpenLineage's repository.
_PARENT_PRODUCER = "https://github.com/OpenLineage/OpenLineage/tree/main/spec#sent-by/spark-lineage"


def events(
    process: Process, settings: Settings, now: int | None = None, *, datazone: bool = False
) -> list[Json]:
    """START and then COMPLETE or FAIL; or, on request, one job event for what was declared.

    `now`, in epoch milliseconds, dates a process that has no run.
    """
    if not for_catalogs(process, settings) or _is_declared_removal(process):
        return []
    now = time.time_ns() // 1_000_000 if now is None else now
    namespace = settings[OPENLINEAGE_NAMESPACE] or openlineage_environment.namespace()
    run = process.run or Run(str(now), now, now)
    if run.application and (event_type := openlineage_application.event_type(process)):
        return [_application_event(process, run, run.application, event_type, namespace)]
    datasets = EventDatasets(process, Naming(settings[OPENLINEAGE_METASTORE], aws=datazone))
    partial = settings[OPENLINEAGE_PARTIAL_SCHEMAS] is not False
    last = datasets.named() if process.failed else datasets.described(partial_schemas=partial)
    job: Json = {"namespace": namespace, "name": job_name(process), "facets": _job_facets(process)}
    own = {} if datazone else {PROCESS_FACET: own_facet("process", process=process.to_dict())}
    as_run = process.evidence == "observed" or settings[OPENLINEAGE_DECLARED_RUNS]
    if process.run is None and not as_run and not datazone:
        job["facets"].update(own)
        return [_event("JobEvent", "COMPLETE", now, job=job, **last)]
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
            **(datasets.named() if datazone else datasets.announced()),
        ),
        _event(
            "RunEvent",
            "FAIL" if process.failed else "COMPLETE",
            max(run.ended, run.started),
            run={"runId": run_id, "facets": outcome},
            job=job,
            **last,
        ),
    ]


def _application_event(
    marker: Process, run: Run, application: Application, event_type: str, namespace: str
) -> Json:
    own = _application_run(marker, application, namespace)
    kind = facet(
        "jobType", processingType="NONE", integration=marker.engine.upper(), jobType=APPLICATION
    )
    return _event(
        "RunEvent",
        event_type,
        run.started if event_type == "START" else max(run.ended, run.started),
        run={"runId": own.run_id, "facets": _engine(marker, run) | _error(marker, run)},
        job={"namespace": namespace, "name": own.job, "facets": kind},
        inputs=[],
        outputs=[],
    )


def _application_run(process: Process, application: Application, namespace: str) -> ParentRun:
    run_id = run_uuid(application.started or 0, application.id, process.job)
    return ParentRun(namespace, process.job, run_id)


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
    if parent is None and run.application:
        parent = _application_run(process, run.application, namespace)
    if parent is None:
        return {}

    def reference(to: ParentRun) -> Json:
        job = {"namespace": to.namespace or namespace, "name": to.job}
        return {"run": {"runId": as_uuid(to.run_id, to.job)}, "job": job}

    root = reference(parent.root or parent)
    return facet("parent", _producer=_PARENT_PRODUCER, **reference(parent), root=root)


def _engine(process: Process, run: Run) -> Json:
    """DataHub refuses a run without it. All that ran for a declaration is our reader."""
    declared = process.evidence == "declared"
    return facet(
        "processing_engine",
        version=__version__ if declared else run.engine_version or facets.UNKNOWN,
        name="spark-lineage" if declared else process.engine,
        openlineageAdapterVersion=__version__,
    )


def _error(process: Process, run: Run) -> Json:
    if not process.failed:
        return {}
    language = "JAVA" if process.engine == "spark" else "UNKNOWN"
    return facet("errorMessage", message=run.error or "failed", programmingLanguage=language)
