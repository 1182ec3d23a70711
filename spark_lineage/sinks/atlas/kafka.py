"""Sends hook messages to the topic that Atlas reads."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from functools import lru_cache

from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.sinks.atlas.datasets import maybe_in_metastore
from spark_lineage.sinks.atlas.hook import MAX_BYTES, message_texts, packed_text
from spark_lineage.sinks.atlas.options import is_on, number, read_options
from spark_lineage.sinks.kafka import KafkaSink, KafkaTransport, Message, atlas_client_properties

_PREFIX = "atlas.notification."
_OWN_TABLES = (
    "the catalog %s gets tables of its own in Atlas. If they are in the Hive metastore, "
    "name it in atlas.metastore_catalogs; if not, set that to []"
)

log = logging.getLogger(__name__)


def kafka_sink(url: str, settings: Settings) -> KafkaSink:
    options = read_options(settings)
    properties = options.properties
    max_bytes = number(properties, f"{_PREFIX}message.max.length.bytes", MAX_BYTES, least=1024)
    compress = is_on(properties, f"{_PREFIX}message.compression.enabled", default=True)
    topic = properties.get(f"{_PREFIX}hook.topic.name", "").strip() or "ATLAS_HOOK"
    warn = lru_cache(maxsize=1000)(log.warning)

    def messages(process: Process, now: int) -> Iterator[Message]:
        for table in maybe_in_metastore(process, options):
            warn(_OWN_TABLES, table.parts[0])
        for text in message_texts(process, options, now):
            for value in packed_text(text, max_bytes, compress=compress):
                # With no key they share a partition, so a drop cannot overtake the write before it.
                yield None, value

    transport = KafkaTransport(url, settings, atlas_client_properties(properties), topic)
    return KafkaSink(transport, messages)
