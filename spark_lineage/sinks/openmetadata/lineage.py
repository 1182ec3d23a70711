"""Reads, merges and writes the edges that lead to one entity."""

from __future__ import annotations

from collections.abc import Callable, Collection

from spark_lineage.model.fqn import ENTITY_KINDS
from spark_lineage.sinks.base import Refused
from spark_lineage.sinks.http import segment
from spark_lineage.sinks.openmetadata.catalog import EntityLookup
from spark_lineage.sinks.openmetadata.edges import Json
from spark_lineage.sinks.openmetadata.merging import EdgeClaim, merged


class Upstream:
    """`target`, and each source, is an entity's `id` and `type`."""

    def __init__(self, target: Json, catalog: EntityLookup, warn: Callable[..., object]) -> None:
        self._target, self._catalog, self._warn = target, catalog, warn
        depths = {"upstreamDepth": 1, "downstreamDepth": 0}
        graph = catalog.get(f"lineage/{_path(target)}", query=depths) or {}
        self._live = [node for node in graph.get("nodes") or () if not node.get("deleted")]
        # An older server keeps an edge that was drawn by hand without any details.
        self._edges = {
            edge["fromEntity"]: edge.get("lineageDetails") or {"source": "Manual"}
            for edge in graph.get("upstreamEdges") or ()
        }

    def write(self, source: Json, statement: EdgeClaim) -> None:
        ends = "/".join(segment(end["id"]) for end in (source, self._target))
        answer = self._catalog.get(f"lineage/getLineageEdge/{ends}") or {}
        stored = answer.get("edge") or self._edges.get(source["id"], {})
        details = merged(stored, statement)
        if details == stored:
            return
        if not details:
            path = f"lineage/{_path(source)}/{_path(self._target)}"
            self._catalog.request("DELETE", path, accept=(404,))
            return
        if self._put(source, details):
            return
        if (pipeline := stored.get("pipeline")) and self._is_gone(pipeline):
            # While the edge names it, the server takes no change to the edge from anyone.
            name = pipeline.get("fullyQualifiedName") or pipeline["id"]
            self._warn("the pipeline %s is deleted in OpenMetadata, so an edge loses it", name)
            without = {key: value for key, value in stored.items() if key != "pipeline"}
            if self._put(source, merged(without, statement)):
                return
        raise Refused("OpenMetadata has just lost an end of an edge, or its pipeline (HTTP 404)")

    def withdraw(self, statement: EdgeClaim, current: Collection[str]) -> None:
        """Says this of each edge that is from none of the `current` sources, which are by id."""
        for node in self._live:
            stored = self._edges.get(node["id"], {})
            if node["id"] not in current and merged(stored, statement) != stored:
                self.write({"id": node["id"], "type": node["type"]}, statement)

    def _put(self, source: Json, details: Json) -> bool:
        edge = {"fromEntity": source, "toEntity": self._target, "lineageDetails": details}
        answer = self._catalog.request("PUT", "lineage", json={"edge": edge}, accept=(404,))
        return answer.status != 404

    def _is_gone(self, pipeline: Json) -> bool:
        collection = ENTITY_KINDS.get(pipeline["type"], "pipelines")
        return self._catalog.get(f"{collection}/{segment(pipeline['id'])}") is None


def _path(end: Json) -> str:
    return f"{segment(end['type'])}/{segment(end['id'])}"
