"""OpenLineage events from any producer, as processes."""

from spark_lineage.sources.openlineage.events import (
    ReceivedRun,
    event_time,
    read_run,
    run_key,
    superseded,
)
from spark_lineage.sources.openlineage.naming import identified

__all__ = ["ReceivedRun", "event_time", "identified", "read_run", "run_key", "superseded"]
