"""Writes entities through the REST API, which can see what exists and so overwrites nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from spark_lineage.errors import UsageError
from spark_lineage.model import Dataset, Process
from spark_lineage.model.resolver import in_metastore
from spark_lineage.settings import Settings, atlas
from spark_lineage.sinks.atlas import typedefs
from spark_lineage.sinks.atlas.actions import Action, Rename, Upsert, actions
from spark_lineage.sinks.atlas.client import AtlasClient
from spark_lineage.sinks.atlas.datasets import DatasetEntities, maybe_in_metastore
from spark_lineage.sinks.atlas.deletion import Deletion
from spark_lineage.sinks.atlas.entity import Claim, Entity, Json, Key
from spark_lineage.sinks.atlas.entity_json import encode
from spark_lineage.sinks.atlas.options import read_options
from spark_lineage.sinks.base import Deadline, Refused, one_by_one
from spark_lineage.sinks.encoding import well_formed

_ENTITIES_PER_REQUEST = 50


class RestSink:
    def __init__(self, url: str, settings: Settings) -> None:
        self._options = read_options(settings)
        self._client = AtlasClient(url, settings, self._options.properties)
        self._knows_version = atlas.VERSION in settings
        self._has_types = False
        # A wide process may outlast one attempt. The next goes on from where it stopped.
        self._unfinished: tuple[Process, int, Deletion] | None = None

    def send(self, processes: Sequence[Process], timeout: float) -> None:
        one_by_one(processes, timeout, self._send)

    def check(self, timeout: float) -> None:
        self._client.call("GET", "/types/typedef/name/Process", Deadline(timeout))

    def close(self) -> None:
        self._client.close()

    def _send(self, process: Process, timeout: float) -> None:
        deadline = Deadline(timeout)
        if not self._has_types and actions(process, self._options):
            self._learn_types(deadline)
        planned = list(_in_pieces(actions(process, self._options)))
        if self._unfinished and self._unfinished[0] == process:
            _, done, deletion = self._unfinished
        else:
            done, deletion = 0, Deletion(self._client, self._options)
        for table in maybe_in_metastore(process, self._options) if planned else ():
            self._refuse_a_second_entity(table, deadline)
        for position, action in enumerate(planned[done:], done):
            self._unfinished = process, position, deletion
            if isinstance(action, Upsert):
                self._upsert(action.entities, deadline)
            elif isinstance(action, Rename):
                self._rename(action, process, deadline)
            elif action.shared:
                deletion.delete(action.entities[0], deadline)
            else:
                self._client.on_entity("DELETE", action.entities[0].key, deadline)
        self._unfinished = None

    def _learn_types(self, deadline: Deadline) -> None:
        if self._options.own_types and not self._client.has_type(typedefs.NAME_NODE, deadline):
            raise UsageError("atlas.own_types is set: run `spark-lineage atlas-types` first")
        self._client.install(typedefs.classification_types(self._options.classifications), deadline)
        if not self._knows_version:
            # Its types tell more than its number: vendors add later ones to what they call 2.1.
            is_later = self._client.has_type("gcp_storage_bucket", deadline)
            self._options = replace(self._options, is_2_1=not is_later)
        self._has_types = True

    def _refuse_a_second_entity(self, table: Dataset, deadline: Deadline) -> None:
        names = table, in_metastore(table, table.parts[:1])
        keys = [entity.key for entity in DatasetEntities((), self._options).entities(names)]
        found = self._client.existing(keys, deadline)
        if len(keys) == 2 and list(found) == keys[1:] and _is_iceberg(found[keys[1]]):
            raise Refused(
                f"{table} may be Atlas's Iceberg table {keys[1][1]}. For `flush --resend`, set "
                f"atlas.metastore_catalogs to {table.parts[0]} if it is, or to [] if not"
            )

    def _upsert(self, entities: list[Entity], deadline: Deadline) -> None:
        asked = [e for e in entities if e.claim is not Claim.OWN or "parameters" in e.attributes]
        existing = self._client.existing((entity.key for entity in asked), deadline)
        wanted = [e for e in entities if e.claim is Claim.OWN or e.key not in existing]
        for entity in wanted:
            if stored := existing.get(entity.key, {}).get("parameters"):
                # Atlas replaces a map whole.
                entity.attributes["parameters"] = stored | entity.attributes["parameters"]
        if wanted:
            body = well_formed(encode(wanted, self._options.classifications))
            self._client.call("POST", "/entity/bulk", deadline, body=body)

    def _rename(self, rename: Rename, process: Process, deadline: Deadline) -> None:
        stored = self._client.on_entity("GET", rename.old.key, deadline)
        if not stored:
            return
        if self._client.on_entity("GET", rename.new.key, deadline):
            # The name is taken, by a table that was only declared, say. So record a move.
            for action in _in_pieces(actions(replace(process, changes=()), self._options)):
                if isinstance(action, Upsert):
                    self._upsert(action.entities, deadline)
            self._client.on_entity("DELETE", rename.old.key, deadline)
            return
        for part in stored.get("referredEntities", {}).values():
            name = part["attributes"]["qualifiedName"]
            if part.get("status") == "ACTIVE" and rename.covers(name):
                self._update((part["typeName"], name), rename.part_attributes(name), deadline)
        self._update(rename.old.key, rename.table_attributes(), deadline)

    def _update(self, key: Key, attributes: Json, deadline: Deadline) -> None:
        entity = {"typeName": key[0], "attributes": attributes}
        self._client.on_entity("PUT", key, deadline, json={"entity": entity})


def _is_iceberg(attributes: Json) -> bool:
    return str((attributes.get("parameters") or {}).get("table_type")).upper() == "ICEBERG"


def _in_pieces(planned: list[Action]) -> Iterator[Action]:
    for action in planned:
        if isinstance(action, Rename):
            yield action
            continue
        size = _ENTITIES_PER_REQUEST if isinstance(action, Upsert) else 1
        for start in range(0, len(action.entities), size):
            yield action._replace(entities=action.entities[start : start + size])
