"""Sends OpenLineage events to Kafka, or to an HTTP endpoint such as Marquez's."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import urlsplit

from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.settings.openlineage import OPENLINEAGE_API_KEY
from spark_lineage.sinks import openlineage_environment
from spark_lineage.sinks.base import Deadline, Sink, one_by_one, spool_times
from spark_lineage.sinks.encoding import json_bytes
from spark_lineage.sinks.http import HttpTransport, bearer
from spark_lineage.sinks.kafka import KafkaSink, KafkaTransport, Message
from spark_lineage.sinks.openlineage.builder import events
from spark_lineage.sinks.openlineage.own import Json


def _kafka_sink(url: str, settings: Settings) -> KafkaSink:
    def messages(process: Process, now: int) -> list[Message]:
        return [(_key(event), json_bytes(event)) for event in events(process, settings, now)]

    return KafkaSink(KafkaTransport(url, settings), messages)


def _key(event: Json) -> bytes:
    """The message key that the official clients make, so a pipeline's events share a partition."""
    kind, job = "job", event["job"]
    if "run" in event:
        parent = event["run"]["facets"].get("parent")
        kind, job = "run", parent["root"]["job"] if parent else job
    return f"{kind}:{job['namespace']}/{job['name']}".encode(errors="replace")


class HttpSink:
    def __init__(self, url: str, settings: Settings) -> None:
        self._settings = settings
        key = settings[OPENLINEAGE_API_KEY] or openlineage_environment.api_key(url)
        self._http = HttpTransport(url, settings, bearer(key) if key else None)
        self._path = "" if urlsplit(url).path.strip("/") else f"/{openlineage_environment.ENDPOINT}"
        #: A START that arrived although its COMPLETE did not, and need not be sent again.
        self._last: bytes | None = None

    def send(self, processes: Sequence[Process], timeout: float) -> None:
        times = iter(spool_times(processes))
        one_by_one(processes, timeout, lambda process, left: self._post(process, next(times), left))

    def _post(self, process: Process, now: int, timeout: float) -> None:
        deadline = Deadline(timeout)
        for body in map(json_bytes, events(process, self._settings, now)):
            if body != self._last:
                self._http.request("POST", self._path, body=body, timeout=deadline.left())
                self._last = body
        self._last = None

    def check(self, timeout: float) -> None:
        # The specification has nothing to read, so any answer but a fault or a denial will do.
        self._http.request("GET", self._path, timeout=timeout, accept=(400, 404, 405, 422, 501))

    def close(self) -> None:
        self._http.close()


def open_sink(url: str, settings: Settings) -> Sink:
    over_kafka = url.startswith("openlineage+kafka:")
    return _kafka_sink(url, settings) if over_kafka else HttpSink(url, settings)
