"""OpenLineage events, named so that they join those of the official Spark integration."""

from spark_lineage.sinks.openlineage.builder import events
from spark_lineage.sinks.openlineage.own import adds_nothing, is_ours, restore

__all__ = ["adds_nothing", "events", "is_ours", "restore"]
