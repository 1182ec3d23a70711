"""The job that an execution belongs to, and the facts of its run."""

from __future__ import annotations

import json
from pathlib import PurePath

from spark_lineage.model import Application, ParentRun, Run, digest
from spark_lineage.sources.spark.measures import measured
from spark_lineage.sources.spark.snapshot import Json

_PREFIX = "spark.openlineage."


def _properties(header: Json, event: Json) -> Json:
    return {**(header.get("parent") or {}), **(event.get("properties") or {})}


def job_of(header: Json, event: Json, configured: str | None) -> str:
    """The job's name. Of a script's path only the name counts: deployments differ in the folder."""
    properties = _properties(header, event)
    task = [properties.get(f"AIRFLOW_CTX_{part}_ID") for part in ("DAG", "TASK")]
    parent = parent_of(properties)
    job: str = (
        properties.get("spark.lineage.job")
        or configured
        or (parent and parent.job)
        or (all(task) and ".".join(map(str, task)))
        or header.get("pipeline")
        or PurePath(header.get("script") or "").name
        or header.get("main_class")
        or header.get("name")
        or "spark"
    )
    return job


def parent_of(properties: Json) -> ParentRun | None:
    def read(stem: str, root: ParentRun | None) -> ParentRun | None:
        keys = ("JobNamespace", "JobName", "RunId")
        namespace, job, run = (properties.get(f"{_PREFIX}{stem}{key}") for key in keys)
        return ParentRun(namespace or "default", job, run, root) if job and run else None

    try:
        return _parent_in_context(json.loads(properties[f"{_PREFIX}context"])["parent"])
    except (AttributeError, KeyError, TypeError, ValueError):  # absent or malformed
        return read("parent", read("rootParent", None))


def _parent_in_context(facet: Json) -> ParentRun:
    job, run = facet["job"], facet["run"]
    root = _parent_in_context(facet["root"]) if facet.get("root") else None
    return ParentRun(str(job["namespace"]), str(job["name"]), str(run["runId"]), root)


def run_of(header: Json, event: Json, metrics: Json, key: str, *, streaming: bool) -> Run:
    """An execution's run. `key` tells its processes apart."""
    failure = event.get("failure")
    ended = event.get("ended") or 0
    run = Run(
        id=digest(header.get("run", ""), str(event["id"]), key),
        started=event.get("started") or ended,
        ended=ended,
        status="failed" if failure else "succeeded",
        error=_error(failure) if failure else None,
        user=header.get("user"),
        host=header.get("host"),
        engine_version=header.get("spark_version"),
        application=Application(
            header.get("id") or "", header.get("name") or "", header.get("started")
        ),
        parent=parent_of(_properties(header, event)),
        streaming=streaming,
    )
    return measured(run, metrics)


def _error(failure: Json) -> str:
    condition = failure.get("condition") and f"[{failure['condition']}]"
    return ": ".join(filter(None, [failure.get("class"), failure.get("message") or condition]))
