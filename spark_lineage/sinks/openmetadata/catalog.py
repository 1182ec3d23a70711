"""Finds entities in OpenMetadata, and creates missing ones. An existing one is never written."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

from spark_lineage.model import Dataset, Process
from spark_lineage.model.fqn import ENTITY_KINDS, entity_name, join_fqn, split_fqn
from spark_lineage.sinks.base import Deadline, Refused, Unavailable
from spark_lineage.sinks.http import HttpTransport, Response, segment
from spark_lineage.sinks.openmetadata.columns import new_columns
from spark_lineage.sinks.openmetadata.edges import Json

_FIELDS = {"tables": "columns", "containers": "dataModel"}
_STORAGE_SERVICES = {"s3": "S3", "gs": "GCS", "abfss": "ADLS"}
_TABLE_TYPES = {"view": "View", "materialized_view": "MaterializedView", "external": "External"}
_NAME_LENGTH = 256


class Deleted(Refused):
    """Someone deleted an entity that we need. It is theirs to restore."""


class EntityLookup:
    """Finds one process's entities. It remembers what it found, and shares one deadline."""

    def __init__(self, http: HttpTransport, deadline: Deadline) -> None:
        self._http = http
        self._deadline = deadline
        self._found: dict[tuple[str, str], Json] = {}

    def request(self, method: str, path: str, **details: Any) -> Response:
        timeout = self._deadline.left()
        return self._http.request(method, f"/api/v1/{path}", timeout=timeout, **details)

    def get(self, path: str, **details: Any) -> Json | None:
        response = self.request("GET", path, accept=(404,), **details)
        return None if response.status == 404 else _object(response)

    def find(self, collection: str, fqn: str) -> Json | None:
        """It may be `deleted`: OpenMetadata keeps such an entity, and its name."""
        if (collection, fqn) not in self._found:
            query = {"fields": _FIELDS[collection]} if collection in _FIELDS else {}
            query["include"] = "all"
            entity = self.get(f"{collection}/name/{segment(fqn)}", query=query)
            if entity is None:
                return None
            self._found[collection, fqn] = entity
        return self._found[collection, fqn]

    def first(self, collection: str, fqns: Iterable[str]) -> Json | None:
        """The first of these that is live. Raises `Deleted` if there are only deleted ones."""
        deleted = None
        for fqn in fqns:
            entity = self.find(collection, fqn)
            if entity and not entity.get("deleted"):
                return entity
            deleted = deleted or (entity and fqn)
        if deleted:
            raise Deleted(deleted)
        return None

    def pipeline(self, service: str, job: str) -> Json:
        name = entity_name(job)
        if len(name) > _NAME_LENGTH:
            mark = hashlib.sha256(name.encode("utf-8", "replace")).hexdigest()[:16]
            name = f"{mark}-{name[len(mark) + 1 - _NAME_LENGTH :]}"

        def body() -> Json:
            self._service("pipelineServices", service, "CustomPipeline")
            return {"service": join_fqn([service])}

        return self._ensure("pipelines", (service, name), body)

    def create(self, kind: str, fqn: str, dataset: Dataset, process: Process) -> Json | None:
        """Creates an entity. None for a kind that only its own connector can describe."""
        names = split_fqn(fqn)
        if kind == "table" and len(names) == 4:
            return self._table(names, dataset, new_columns(dataset, process))
        if kind == "container" and dataset.kind == "path" and len(names) > 1:
            return self._container(names, dataset, new_columns(dataset, process))
        return None

    def _table(self, names: tuple[str, ...], dataset: Dataset, columns: list[Json]) -> Json:
        service_type = "Hive" if dataset.kind == "table" else "CustomDatabase"
        self._service("databaseServices", names[0], service_type)
        self._ensure("databases", names[:2], lambda: {"service": join_fqn(names[:1])})
        self._ensure("databaseSchemas", names[:3], lambda: {"database": join_fqn(names[:2])})
        body = {
            "databaseSchema": join_fqn(names[:3]),
            "columns": columns,
            "tableType": _TABLE_TYPES.get(dataset.category or "", "Regular"),
        }
        return self._ensure(ENTITY_KINDS["table"], names, lambda: body)

    def _container(self, names: tuple[str, ...], dataset: Dataset, columns: list[Json]) -> Json:
        scheme = dataset.name.partition(":")[0]
        self._service("storageServices", names[0], _STORAGE_SERVICES.get(scheme, "CustomStorage"))
        entity: Json = {}
        for length in range(2, len(names) + 1):
            body: Json = {"service": join_fqn(names[:1])}
            if entity:
                body["parent"] = {"id": entity["id"], "type": "container"}
            if length == len(names):
                body["fullPath"] = dataset.name
                body.update({"dataModel": {"columns": columns}} if columns else {})
            entity = self._ensure(ENTITY_KINDS["container"], names[:length], body.copy)
        return entity

    def _service(self, collection: str, name: str, service_type: str) -> None:
        self._ensure(f"services/{collection}", (name,), lambda: {"serviceType": service_type})

    def _ensure(self, collection: str, names: tuple[str, ...], body: Callable[[], Json]) -> Json:
        fqn = join_fqn(names)
        if entity := self.first(collection, [fqn]):
            return entity
        new = {"name": entity_name(names[-1]), **body()}
        # A PUT would replace, or restore, one that has come since. 404: its parent has gone since.
        self.request("POST", collection, json=new, accept=(404, 409))
        if entity := self.first(collection, [fqn]):
            return entity
        raise Refused(f"OpenMetadata did not create {fqn}")


def _object(response: Response) -> Json:
    answer = response.json()
    if not isinstance(answer, dict):
        raise Unavailable("the answer is not OpenMetadata's JSON: check the URL")
    return answer
