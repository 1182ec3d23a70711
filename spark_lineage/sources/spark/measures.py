"""What Spark counted while an execution ran."""

from __future__ import annotations

from spark_lineage.model import Run
from spark_lineage.sources.spark.snapshot import Json

_ROWS = (
    ("numOutputRows",),
    ("numTargetRowsInserted", "numTargetRowsUpdated", "numTargetRowsDeleted"),
    ("numUpdatedRows", "numDeletedRows"),
)
_BYTES = (("numOutputBytes",), ("numTargetBytesAdded",), ("numAddedBytes",))
_FILES = (("numFiles",), ("numTargetFilesAdded",), ("numAddedFiles",))


def measured(run: Run, metrics: Json) -> Run:
    """The run, with what its action's metrics say."""
    if run.streaming:  # one micro-batch's would mislead
        return run
    return run._replace(
        rows=_count(metrics, _ROWS), bytes=_count(metrics, _BYTES), files=_count(metrics, _FILES)
    )


def _count(metrics: Json, choices: tuple[tuple[str, ...], ...]) -> int | None:
    for names in choices:
        if found := [metrics[name] for name in names if metrics.get(name, -1) >= 0]:
            return int(sum(found))
    return None
