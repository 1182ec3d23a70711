"""Deletes paths and the like through the REST API, sparing each that someone else has a part in."""

from __future__ import annotations

from spark_lineage.sinks.atlas.client import AtlasClient
from spark_lineage.sinks.atlas.entity import Entity, Json, Key
from spark_lineage.sinks.atlas.options import AtlasOptions
from spark_lineage.sinks.atlas.processes import is_ours
from spark_lineage.sinks.base import Deadline

_OUR_ATTRIBUTES = {"qualifiedName", "name", "path", "clusterName", "objectPrefix", "topic", "uri"}
_ANNOTATIONS = ("labels", "customAttributes", "businessAttributes")
#: Links to what outlives the entity: its parent, and the paths in an HDFS folder.
_PLACES = {"container", "bucket", "parent", "account", "volume", "namespace"}
_PLACES |= {"parentFolder", "nameNode", "contents"}
#: Links to what Atlas deletes along with it.
_PARTS = {"contained", "children"}
_PROCESSES = {"inputToProcesses", "outputFromProcesses"}


class Deletion:
    """One process's deletes. It remembers its findings, so a second attempt gets further."""

    def __init__(self, client: AtlasClient, options: AtlasOptions) -> None:
        self._client = client
        self._options = options
        self._spared: set[Key] = set()
        self._verdicts: dict[str, bool] = {}

    def delete(self, entity: Entity, deadline: Deadline) -> None:
        """The entity, and what Atlas does not know to be part of it: paths inside, and columns."""
        suffix = f"@{self._options.namespace}"
        path = entity.qualified_name.removesuffix(suffix)
        inside = path.rstrip("/") + "/"
        is_flat = entity.type == "hdfs_path"
        names = [entity.qualified_name]
        if is_flat:
            ending = entity.qualified_name.removeprefix(path)
            found = self._client.starting_with("hdfs_path", inside, deadline)
            names += [name for name in found if name.endswith(ending)]
        kept = [name for name in names if not self._deleted((entity.type, name), deadline)]
        if kept and not is_flat:
            return
        spared = tuple(f"{name.removesuffix(suffix)}#" for name in kept)
        is_folder = is_flat or path == inside
        for prefix in dict.fromkeys([inside, f"{path}#"] if is_folder else [f"{path}#"]):
            for name in self._client.starting_with("DataSet", prefix, deadline):
                if name.endswith(suffix) and not name.startswith(spared):
                    self._deleted(("DataSet", name), deadline)

    def _deleted(self, key: Key, deadline: Deadline) -> bool:
        """Deletes it unless it is another's, and tells whether it is gone."""
        if key in self._spared:
            return False
        stored = self._client.on_entity("GET", key, deadline).get("entity")
        if stored and not self._is_only_ours(stored, deadline):
            self._spared.add(key)
            return False
        if stored:
            self._client.on_entity("DELETE", key, deadline)
        return True

    def _is_only_ours(self, stored: Json, deadline: Deadline) -> bool:
        """Atlas does not record who made an entity, so this goes by what it holds."""
        if _is_annotated(stored, self._options):
            return False
        return all(
            self._leads_to_ours(name, link["guid"], deadline)
            for name, value in (stored.get("relationshipAttributes") or {}).items()
            if value and name not in _PLACES
            for link in (value if isinstance(value, list) else [value])
            if "DELETED" not in (link.get("relationshipStatus"), link.get("entityStatus"))
        )

    def _leads_to_ours(self, attribute: str, guid: str, deadline: Deadline) -> bool:
        if guid not in self._verdicts:
            path, verdict = f"/entity/guid/{guid}", False
            if attribute in _PROCESSES:
                header = self._client.call("GET", f"{path}/header", deadline)
                verdict = is_ours(header["attributes"]["qualifiedName"])
            elif attribute in _PARTS:
                part = self._client.call("GET", path, deadline)["entity"]
                verdict = self._is_only_ours(part, deadline)
            self._verdicts[guid] = verdict
        return self._verdicts[guid]


def _is_annotated(stored: Json, options: AtlasOptions) -> bool:
    given = {name for name, value in stored["attributes"].items() if value}
    if (stored["attributes"].get("description") or "").startswith("Column of "):
        given.remove("description")  # the first release wrote it
    tags = {
        tag["typeName"]
        for tag in stored.get("classifications") or ()
        if tag.get("entityGuid") == stored["guid"]  # the others came along the lineage
    }
    links = set(
        stored.get("relationshipAttributes") or ()
    )  # old models have them as attributes too
    return bool(
        given - _OUR_ATTRIBUTES - links
        or tags.difference(options.classifications)
        or any(map(stored.get, _ANNOTATIONS))
    )
