"""Hook messages: what Atlas's own hooks put on the ATLAS_HOOK topic."""

from __future__ import annotations

import base64
import gzip
import hashlib
import json
import time
from collections.abc import Iterator

from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.sinks.atlas.actions import Action, Delete, Rename, actions
from spark_lineage.sinks.atlas.entity import Claim, Json, Key, reference
from spark_lineage.sinks.atlas.entity_json import encode
from spark_lineage.sinks.atlas.options import AtlasOptions, cached_options
from spark_lineage.sinks.encoding import exact_json, json_bytes, well_formed
from spark_lineage.sinks.registry import for_catalogs

MAX_BYTES = 1_000_000
_ENVELOPE = (
    b'{"version":{"version":"1.0.0","versionParts":[1]},"msgCompressionKind":"NONE",'
    b'"msgSplitIdx":1,"msgSplitCount":1,"msgCreatedBy":%b,"msgCreationTime":%d,'
    b'"message":{"user":%b,%b}}'
)
_ENVELOPE_BYTES = 512
_ONLY_NAMED = Claim.REFERENCE
_DELETES_PER_MESSAGE = 50


def messages(process: Process, settings: Settings) -> list[Json]:
    """A process's messages, in the order that Atlas must see them."""
    return envelopes(process, cached_options(settings)) if for_catalogs(process, settings) else []


def envelopes(process: Process, options: AtlasOptions, now: int | None = None) -> list[Json]:
    return [json.loads(text) for text in message_texts(process, options, now)]


def message_texts(process: Process, options: AtlasOptions, now: int | None = None) -> list[bytes]:
    """`now`, in epoch milliseconds, dates a process that has no run."""
    run = process.run
    user = exact_json((run and run.user) or "spark-lineage")
    created = run.ended if run else now or int(time.time() * 1000)
    return [
        well_formed(_ENVELOPE % (user, created, user, body))
        for action in actions(process, options)
        for body in _bodies(action, options)
    ]


def _bodies(action: Action, options: AtlasOptions) -> Iterator[bytes]:
    """The members of each message, as JSON."""
    if isinstance(action, Delete):
        if action.shared and not options.whole_tables:
            return  # a message cannot ask whose they are
        for start in range(0, len(action.entities), _DELETES_PER_MESSAGE):
            some = action.entities[start : start + _DELETES_PER_MESSAGE]
            gone = exact_json([reference(entity.key) for entity in some])
            yield b'"type":"ENTITY_DELETE_V2","entities":' + gone
    elif isinstance(action, Rename):
        for name in action.column_names():
            yield _partial(("hive_column", name), action.part_attributes(name))
        yield _partial(action.old.key, action.table_attributes())
    else:
        stated = [entity for entity in action.entities if entity.claim is not _ONLY_NAMED]
        yield b'"type":"ENTITY_CREATE_V2","entities":' + encode(stated, options.classifications)


def _partial(key: Key, attributes: Json) -> bytes:
    entity = {"entity": {"typeName": key[0], "guid": "-1", "attributes": attributes}}
    parts = exact_json(reference(key)), exact_json(entity)
    return b'"type":"ENTITY_PARTIAL_UPDATE_V2","entityId":%b,"entity":%b' % parts


def packed(envelope: Json, max_bytes: int = MAX_BYTES, *, compress: bool = True) -> list[bytes]:
    return packed_text(json_bytes(envelope), max_bytes, compress=compress)


def packed_text(whole: bytes, max_bytes: int, *, compress: bool) -> list[bytes]:
    """A message as Kafka values: gzipped if it is too long, and split if it still is."""
    limit = max_bytes - _ENVELOPE_BYTES
    if len(whole) <= limit:
        return [whole]
    envelope = json.loads(whole)
    text = base64.b64encode(gzip.compress(whole, 6, mtime=0) if compress else whole).decode()
    pieces = [text[start : start + limit] for start in range(0, len(text), limit)]
    outer = {
        "version": envelope["version"],
        "msgId": hashlib.sha256(whole).hexdigest()[:32],
        "msgCompressionKind": "GZIP" if compress else "NONE",
        "msgCreationTime": envelope["msgCreationTime"],
        "msgSplitCount": len(pieces),
    }
    # A whole message is 1 of 1, but the parts of a split one count from 0.
    numbered = enumerate(pieces, 1 if len(pieces) == 1 else 0)
    return [json_bytes({**outer, "msgSplitIdx": i, "message": piece}) for i, piece in numbered]
