"""Writes one edge for each input and output of a process, and takes back those that it had."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from spark_lineage.model import Dataset, Operation, Process
from spark_lineage.model.fqn import ENTITY_KINDS, FqnMapping
from spark_lineage.settings import Settings, naming, openmetadata
from spark_lineage.sinks.base import Deadline, Refused, Unavailable, one_by_one
from spark_lineage.sinks.http import HttpTransport, bearer
from spark_lineage.sinks.openmetadata.catalog import Deleted, EntityLookup
from spark_lineage.sinks.openmetadata.edges import EdgeEnd, Json, details, settled_columns
from spark_lineage.sinks.openmetadata.lineage import Upstream
from spark_lineage.sinks.openmetadata.merging import EdgeClaim

log = logging.getLogger(__name__)


class OpenMetadataSink:
    def __init__(self, url: str, settings: Settings) -> None:
        token = settings[openmetadata.TOKEN]
        # The URL may be the server's own, or its API's as OpenMetadata's clients are given it.
        url = url.rstrip("/").removesuffix("/api/v1").removesuffix("/api")
        self._http = HttpTransport(url, settings, auth=bearer(token) if token else None)
        self._names = FqnMapping(settings[openmetadata.NAMES], naming.resolver(settings, {}))
        self._create = settings[openmetadata.CREATE]
        self._pipeline_service = settings[openmetadata.PIPELINE_SERVICE]
        # A process is tried again and again while the server is down.
        self._warn = lru_cache(maxsize=1000)(log.warning)

    def send(self, processes: Sequence[Process], timeout: float) -> None:
        one_by_one(processes, timeout, self._send)

    def check(self, timeout: float) -> None:
        catalog = EntityLookup(self._http, Deadline(timeout))
        if catalog.get("system/version") is None:
            raise Unavailable("there is no OpenMetadata API at this URL")
        catalog.find("services/pipelineServices", self._pipeline_service or "-")  # needs the token

    def close(self) -> None:
        self._http.close()

    def _send(self, process: Process, timeout: float) -> None:
        gone = {change.dataset for change in process.changes if change.kind == "DROP"}
        outputs = [dataset for dataset in process.outputs if dataset not in gone]
        if process.failed or process.operation == "RENAME":
            return
        catalog = EntityLookup(self._http, Deadline(timeout))
        if not (process.inputs and outputs):
            if Operation.of(process.operation).stores_query:  # it may have had inputs before
                for target in self._nodes(outputs, process, catalog, _Lacking([], [])):
                    self._write(process, [], target, {}, catalog)
            return
        lacking = _Lacking([], [])
        sources = self._nodes((*process.inputs, *process.views), process, catalog, lacking)
        targets = self._nodes(outputs, process, catalog, lacking)
        pipeline = self._pipeline(process, catalog) if sources and targets else {}
        for target in targets:
            self._write(process, sources, target, pipeline, catalog)
        if lacking.missing and not (sources or targets):
            self.check(timeout)  # a wrong URL has no entities either, and is not their fault
        if reasons := lacking.reasons():
            raise Refused(". ".join(reasons))

    def _pipeline(self, process: Process, catalog: EntityLookup) -> Json:
        if not self._pipeline_service:
            return {}
        try:
            pipeline = catalog.pipeline(self._pipeline_service, process.job)
        except Deleted as deleted:
            self._warn("%s is deleted in OpenMetadata, so edges name no pipeline", str(deleted))
            return {}
        return {"pipeline": {"id": pipeline["id"], "type": "pipeline"}}

    def _nodes(
        self,
        datasets: Sequence[Dataset],
        process: Process,
        catalog: EntityLookup,
        lacking: _Lacking,
    ) -> list[EdgeEnd]:
        nodes = []
        for dataset in datasets:
            named = self._names.entity(dataset)
            if named is None:
                self._warn("%s is left out of OpenMetadata: see openmetadata.names", dataset)
                continue
            kind, fqns = named
            try:
                entity = catalog.first(ENTITY_KINDS[kind], fqns)
                if entity is None and self._create and process.inputs:
                    entity = catalog.create(kind, fqns[0], dataset, process)
            except Deleted as deleted:
                lacking.deleted.append(str(deleted))
                continue
            if entity is None:
                lacking.missing.append(f"{kind} {fqns[0]}")
            else:
                nodes.append(EdgeEnd(dataset, kind, entity))
        return nodes

    def _write(
        self,
        process: Process,
        sources: Sequence[EdgeEnd],
        target: EdgeEnd,
        pipeline: Json,
        catalog: EntityLookup,
    ) -> None:
        upstream = Upstream(target.reference, catalog, self._warn)
        settled = settled_columns(process, target)
        by_entity: dict[str, list[EdgeEnd]] = {}
        for source in sources:  # two of our names may be one entity
            by_entity.setdefault(source.entity["id"], []).append(source)
        for source, *aliases in by_entity.values():
            ours, unknown = details(process, source, target, aliases)
            upstream.write(source.reference, EdgeClaim(process.id, ours | pipeline, settled))
            if unknown:
                names = ", ".join(map(str, unknown[:10])) + (" and more" * (len(unknown) > 10))
                self._warn("OpenMetadata has no column %s, so that lineage is left out", names)
        upstream.withdraw(EdgeClaim(process.id, {}, settled), by_entity)


class _Lacking(NamedTuple):
    missing: list[str]
    deleted: list[str]

    def reasons(self) -> list[str]:
        missing, deleted = (", ".join(dict.fromkeys(names)) for names in self)
        reasons = {
            f"OpenMetadata has no {missing}: ingest what is missing, "
            "or set openmetadata.names or openmetadata.create for `flush --resend`": missing,
            f"{deleted} is deleted in OpenMetadata: restore it there for `flush --resend`": deleted,
        }
        return [reason for reason, names in reasons.items() if names]
