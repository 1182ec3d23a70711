"""What Spark counted while an execution ran, and the versions that it read and wrote."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from spark_lineage.model import Dataset, Run
from spark_lineage.model.run import Read
from spark_lineage.sources.spark.connectors import options_of
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.registry import table_format_in
from spark_lineage.sources.spark.snapshot import Json, Node
from spark_lineage.sources.spark.tracer import Tracer

log = logging.getLogger(__name__)
_ROWS = (
    ("numOutputRows",),
    ("numTargetRowsInserted", "numTargetRowsUpdated", "numTargetRowsDeleted"),
    ("numUpdatedRows", "numDeletedRows"),
)
_BYTES = (("numOutputBytes",), ("numTargetBytesAdded",), ("numAddedBytes",))
_FILES = (("numFiles",), ("numTargetFilesAdded",), ("numAddedFiles",))


def metrics_of(effect: Effect, node: Node, tracer: Tracer, event: Json) -> Json:
    """An action's metrics: the tap's counts, and `version` and `reads` where they are known."""
    counts: Json = tracer.snapshot.record.get("metrics", {})
    if event.get("failure") or tracer.snapshot.record.get("stream"):
        return counts
    try:
        found = {
            "version": _written(effect.target, node, tracer, event),
            "reads": _reads(node, tracer),
        }
    except Exception:  # they are not worth the lineage
        log.debug("the versions of %s could not be read", node.kind, exc_info=True)
        return counts
    return {**counts, **{key: value for key, value in found.items() if value}}


def _written(table: Dataset | None, node: Node, tracer: Tracer, event: Json) -> str | None:
    """The one version that appeared while the write ran. The plan is copied later than that."""
    stored_as = table_format_in(table.format) if table else None
    if table is None or stored_as is None:
        return None
    commits = [
        c for state in stored_as.states(table, node, tracer) for c in state.get("commits", ())
    ]
    during = {version for version, at in commits if event["started"] < at <= event["ended"]}
    return during.pop() if len(during) == 1 else None


def _reads(node: Node, tracer: Tracer) -> tuple[Read, ...]:
    """From the scans that ran. A command that runs a query of its own shows only its relations."""
    inputs = {d.location: d for d in tracer.inputs.values() if d.location} | tracer.inputs
    rows: dict[tuple[Dataset, str | None], int | None] = {}
    for scan in tracer.snapshot.record.get("scans", ()):
        found = _scanned(scan, tracer)
        if len(found) == 1 and found[0] in inputs and "rows" in scan:
            key = inputs[found[0]], scan.get("version")
            rows[key] = (rows.get(key) or 0) + scan["rows"]
    scanned = {dataset for dataset, _ in rows}
    read = node.plan("query") if "query" in node.fields else node  # not the relation that it fills
    has_versions = any(table_format_in(dataset.format) for dataset in tracer.inputs)
    for dataset, holder in tracer.datasets.relations(read) if has_versions else ():
        if dataset in tracer.inputs and dataset not in scanned:
            rows[dataset, holder.get("version")] = None
    known = {dataset for (dataset, version), count in rows.items() if version or count is not None}
    reads = [Read(d.name, version, count) for (d, version), count in rows.items() if d in known]
    return tuple(sorted(reads, key=lambda read: (read.dataset, read.version or "")))


def _scanned(scan: Json, tracer: Tracer) -> list[Dataset]:
    if "identifier" in scan:
        return [tracer.datasets.named(scan["identifier"])]
    holder = scan.get("holder", {})
    return [] if holder.get("system") else tracer.datasets.of_connector(holder, options_of(holder))


def combined(outer: Json, inner: Json, inputs: Iterable[Dataset]) -> Json:
    """The metrics of a command, given those of the write that it ran, and the command's inputs."""
    names = {dataset.name for dataset in inputs}
    reads = [read for read in inner.get("reads", ()) if read.dataset in names]
    return {
        **(inner if inner.keys() - {"version", "reads"} else outer),
        "version": inner.get("version") or outer.get("version"),
        "reads": tuple(reads) or outer.get("reads", ()),
    }


def measured(run: Run, metrics: Json) -> Run:
    """The run, with what its action's metrics say."""
    if run.streaming:  # one micro-batch's would mislead
        return run
    return run._replace(
        rows=_count(metrics, _ROWS),
        bytes=_count(metrics, _BYTES),
        files=_count(metrics, _FILES),
        version=metrics.get("version"),
        reads=metrics.get("reads", ()),
    )


def _count(metrics: Json, choices: tuple[tuple[str, ...], ...]) -> int | None:
    for names in choices:
        if found := [metrics[name] for name in names if metrics.get(name, -1) >= 0]:
            return int(sum(found))
    return None
