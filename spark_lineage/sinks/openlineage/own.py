"""Our mark on an event, and the facet that carries all that the standard ones cannot."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from spark_lineage import __version__
from spark_lineage.model import Process

Json = dict[str, Any]

_PRODUCER_PREFIX = "urn:spark-lineage:release:"
PRODUCER = _PRODUCER_PREFIX + __version__
PROCESS_FACET = "sparkLineage_process"
APPLICATION = "APPLICATION"


def own_facet(name: str, **content: Any) -> Json:
    return {"_producer": PRODUCER, "_schemaURL": f"urn:spark-lineage:facet:{name}:1", **content}


def is_ours(event: Mapping[str, Any]) -> bool:
    return str(event.get("producer")).startswith(_PRODUCER_PREFIX)


def adds_nothing(event: Mapping[str, Any]) -> bool:
    """Whether one of our events only starts a run, or is about the application around it."""
    try:
        kind = event["job"]["facets"]["jobType"]["jobType"]
    except (KeyError, TypeError):
        kind = None
    return event.get("eventType") == "START" or kind == APPLICATION


def restore(event: Mapping[str, Any]) -> Process | None:
    """The very process that one of our events was made from. A START event carries none."""
    for owner in ("run", "job"):
        try:
            record = event[owner]["facets"][PROCESS_FACET]["process"]
        except (KeyError, TypeError):
            continue
        return Process.from_dict(record)
    return None
