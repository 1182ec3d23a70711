"""A stand-in for OpenMetadata: its published lineage schemas of 1.13, and its server's rules.

The rules were read in openmetadata-service, in open-metadata/OpenMetadata:

- EntityRepository.java (commit 7b2440608473): a look-up hides a soft-deleted entity unless it has
  include=all; a PUT replaces an entity, and restores a deleted one.
- CatalogGenericExceptionMapper.java (1e297d36b574): a name that is taken is 409, and an entity that
  is not found is 404.
- LineageRepository.java (002ca6819349): a PUT replaces all of an edge and fills in its pipeline. It
  needs both ends and the pipeline to be live, and every column to exist. An entity's lineage lists
  deleted neighbours too. An edge without details is 404 to getLineageEdge.
- DatabaseUtil.java and TableRepository.java (release 0.13.2): the rules for columns; a table may be
  created in a deleted schema.
"""

import copy
import json
import uuid
from functools import cache
from urllib.parse import parse_qs, unquote, urlsplit

from spark_lineage.model.fqn import ENTITY_KINDS
from tests.support.shared import shared

TOKEN = "made.up.token"
SALES = "hive.default.sales"
ORDERS_TO_DAILY = (f"{SALES}.orders", f"{SALES}.daily")
# Collection: (the key that names the parent, that parent's collection, the other allowed keys).
BODIES = {
    "services/databaseServices": (None, None, {"serviceType"}),
    "services/storageServices": (None, None, {"serviceType"}),
    "services/pipelineServices": (None, None, {"serviceType"}),
    "databases": ("service", "services/databaseServices", set()),
    "databaseSchemas": ("database", "databases", set()),
    "tables": ("databaseSchema", "databaseSchemas", {"columns", "tableType"}),
    "pipelines": ("service", "services/pipelineServices", set()),
    "containers": ("service", "services/storageServices", {"parent", "fullPath", "dataModel"}),
}


def columns(edge):
    """An edge's mappings, as {column: its sources}."""
    found = {}
    for entry in edge.get("columnsLineage", []):
        found.setdefault(entry["toColumn"], []).extend(entry["fromColumns"])
    return found


@cache
def _validator():
    from jsonschema import Draft7Validator, FormatChecker
    from referencing import Registry, Resource

    files = shared("contracts/openmetadata-spec").rglob("*.json")
    schemas = {file.stem: json.loads(file.read_text()) for file in files}
    resources = ((schema["$id"], Resource.from_contents(schema)) for schema in schemas.values())
    registry = Registry().with_resources(resources)
    known = set(schemas["entityLineage"]["definitions"]["lineageDetails"]["properties"])
    checker = FormatChecker(["uuid"])
    return Draft7Validator(schemas["addLineage"], registry=registry, format_checker=checker), known


def _child(parent, name):
    assert '"' not in name
    assert "::" not in name
    assert 0 < len(name) <= 256
    quoted = f'"{name}"' if "." in name else name
    return f"{parent}.{quoted}" if parent else quoted


def _named(columns, parent):
    """Gives columns their FQNs, under the rules that the server adds to its schema."""
    columns = [{"name": c, "dataType": "STRING"} if isinstance(c, str) else c for c in columns]
    assert len({column["name"] for column in columns}) == len(columns)
    for column in columns:
        kind, shown = column.get("dataType"), column.get("dataTypeDisplay", "")
        assert kind not in ("CHAR", "VARCHAR", "BINARY", "VARBINARY")
        assert kind != "ARRAY" or (column["arrayDataType"] and shown.startswith("array<"))
        assert kind != "STRUCT" or (column["children"] and shown.startswith("struct<"))
        fqn = _child(parent, column["name"])
        children = list(_named(column.get("children", []), fqn))
        yield {**column, "fullyQualifiedName": fqn, "children": children}


def _all_names(columns):
    for column in columns:
        yield column["fullyQualifiedName"]
        yield from _all_names(column["children"])


class StatusError(Exception):
    """With the HTTP status."""


class OpenMetadata:
    def __init__(self):
        self.entities = {}
        self.edges = {}
        self._columns = {}
        self._validator, self._detail_keys = _validator()

    def add(self, collection, fqn, columns=(), **more):
        columns = list(_named(columns, fqn))
        entity = {**more, "id": str(uuid.uuid4()), "fullyQualifiedName": fqn}
        entity.setdefault("deleted", False)
        if collection == "containers":
            entity["dataModel"] = {"columns": columns}
        elif collection == "topics":
            entity["messageSchema"] = {"schemaFields": columns}
        else:
            entity["columns"] = columns
        self.entities[collection, fqn] = entity
        self._columns[entity["id"]] = set(_all_names(columns))
        return entity

    def fqn(self, entity_id):
        return next(fqn for (_, fqn), e in self.entities.items() if e["id"] == entity_id)

    def __call__(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {}, {"code": 401, "message": "Not Authorized!"}
        url = urlsplit(request.path)
        path = url.path.removeprefix("/api/v1/")
        try:
            if request.method == "GET":
                return 200, {}, self._get(path, parse_qs(url.query))
            if request.method == "DELETE":
                return 200, {}, self._delete_edge(*path.split("/"))
            if (request.method, path) == ("PUT", "lineage"):
                return 200, {}, self._put_edge(request.json())
            return 201, {}, self._store(request.method, path, request.json())
        except StatusError as error:
            return error.args[0], {}, {"code": error.args[0], "message": "refused"}
        except Exception as error:
            return 400, {}, {"code": 400, "message": repr(error)}

    def reference(self, fqn):
        [(collection, entity)] = ((c, e) for (c, name), e in self.entities.items() if name == fqn)
        [kind] = (kind for kind, known in ENTITY_KINDS.items() if known == collection)
        return {"type": kind} | {k: entity[k] for k in ("id", "fullyQualifiedName", "deleted")}

    def _live(self, collection, entity_id):
        for (known, _), entity in self.entities.items():
            if (known, entity["id"], entity["deleted"]) == (collection, entity_id, False):
                return entity
        raise StatusError(404)

    def _end(self, kind, entity_id):
        return self._live(ENTITY_KINDS[kind], entity_id)["fullyQualifiedName"]

    def _get(self, path, query):
        if path == "system/version":
            return {"version": "1.13.0"}
        if path.startswith("lineage/getLineageEdge/"):
            if edge := self.edges.get(tuple(map(self.fqn, path.split("/")[2:]))):
                return {"edge": edge}
            raise StatusError(404)
        if path.startswith("lineage/"):
            assert (query["upstreamDepth"], query["downstreamDepth"]) == (["1"], ["0"])
            return self.upstream(self._end(*path.split("/")[1:]))
        collection, by_name, name = path.partition("/name/")
        if not by_name:
            return self._live(*path.rsplit("/", 1))
        entity = None if "/" in name else self.entities.get((collection, unquote(name)))
        if entity is None or (entity["deleted"] and query.get("include") != ["all"]):
            raise StatusError(404)
        hidden = {"columns", "dataModel"} - set(query.get("fields", []))
        return {key: value for key, value in entity.items() if key not in hidden}

    def upstream(self, fqn):
        target = self.reference(fqn)
        found = [(self.reference(a), edge) for (a, b), edge in self.edges.items() if b == fqn]
        edges = [
            {"fromEntity": node["id"], "toEntity": target["id"], "lineageDetails": details}
            for node, details in found
        ]
        return {"entity": target, "nodes": [node for node, _ in found], "upstreamEdges": edges}

    def _store(self, method, path, body):
        key, parents, allowed = BODIES[path]
        assert set(body) <= {"name", key, *allowed}
        parent = key and self.entities[parents, body[key]]["fullyQualifiedName"]
        parent = self.fqn(body["parent"]["id"]) if "parent" in body else parent
        fqn = _child(parent, body["name"])
        if method == "POST" and (path, fqn) in self.entities:
            raise StatusError(409)
        columns = body.pop("columns", None) or body.pop("dataModel", {}).get("columns", [])
        return self.add(path, fqn, columns, **body)

    def _put_edge(self, body):
        self._validator.validate(body)
        details = copy.deepcopy(body["edge"]["lineageDetails"])
        source, target = (body["edge"][end] for end in ("fromEntity", "toEntity"))
        pair = tuple(self._end(end["type"], end["id"]) for end in (source, target))
        assert set(details) <= self._detail_keys
        if pipeline := details.get("pipeline"):
            details["pipeline"] = self.reference(self._end(pipeline["type"], pipeline["id"]))
        for entry in details.setdefault("columnsLineage", []):
            assert set(entry["fromColumns"]) <= self._columns[source["id"]]
            assert entry["toColumn"] in self._columns[target["id"]]
        self.edges[pair] = details
        return b""

    def _delete_edge(self, start, *ends):
        assert start == "lineage"
        if self.edges.pop((self._end(*ends[:2]), self._end(*ends[2:])), False) is False:
            raise StatusError(404)
        return b""
