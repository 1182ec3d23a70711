"""Sends OpenLineage events to Kafka, or to an HTTP endpoint such as Marquez's."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from urllib.parse import urlsplit

from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.settings.openlineage import OPENLINEAGE_API_KEY, OPENLINEAGE_PARTIAL_SCHEMAS
from spark_lineage.sinks import openlineage_environment
from spark_lineage.sinks.base import Deadline, Sink, one_by_one, spool_times, tell
from spark_lineage.sinks.declarations import DeclarationSender
from spark_lineage.sinks.encoding import json_bytes
from spark_lineage.sinks.http import HttpTransport, bearer
from spark_lineage.sinks.kafka import KafkaSink, KafkaTransport, Message
from spark_lineage.sinks.openlineage import options
from spark_lineage.sinks.openlineage.builder import events
from spark_lineage.sinks.openlineage.own import Json
from spark_lineage.sinks.scopes import ScopedProcess

_DATAHUB_PATH = "/openapi/openlineage/"


def _kafka_sink(url: str, settings: Settings) -> KafkaSink:
    transport = openlineage_environment.transport_to(url)
    key = str(openlineage_environment.option(transport, "messageKey") or "").encode(
        errors="replace"
    )

    def messages(process: Process, now: int) -> list[Message]:
        return [(key or _key(event), json_bytes(event)) for event in events(process, settings, now)]

    return KafkaSink(KafkaTransport(url, settings, options.kafka_properties(transport)), messages)


def _key(event: Json) -> bytes:
    """The message key that the official clients make, so a pipeline's events share a partition."""
    kind, job = "job", event["job"]
    if "run" in event:
        parent = event["run"]["facets"].get("parent")
        kind, job = "run", parent["root"]["job"] if parent else job
    return f"{kind}:{job['namespace']}/{job['name']}".encode(errors="replace")


class HttpSink:
    def __init__(self, url: str, settings: Settings) -> None:
        if _DATAHUB_PATH in url and OPENLINEAGE_PARTIAL_SCHEMAS not in settings:
            # It needs none for column lineage, and would put one in place of the whole schema.
            settings = settings.updated({OPENLINEAGE_PARTIAL_SCHEMAS.name: False})
        self._settings = settings
        transport = openlineage_environment.transport_to(url)
        key = settings[OPENLINEAGE_API_KEY] or options.api_key(transport)
        auth = bearer(key) if key else None
        self._http = HttpTransport(
            url, settings, auth, options.tls(transport), options.headers(transport)
        )
        self._path = "" if urlsplit(url).path.strip("/") else f"/{openlineage_environment.ENDPOINT}"
        #: A START that arrived although its COMPLETE did not, and need not be sent again.
        self._last: bytes | None = None
        self._declarations = DeclarationSender(self._http, self._path)

    def send(self, processes: Sequence[Process], timeout: float) -> None:
        times = iter(spool_times(processes))

        def post(process: Process, timeout: float) -> None:
            deadline = Deadline(timeout)
            bodies = list(map(json_bytes, events(process, self._settings, next(times))))
            if isinstance(process, ScopedProcess):
                bodies = self._declarations.send(
                    process, bodies, deadline, partial(tell, processes)
                )
            self._post(bodies, deadline)

        one_by_one(processes, timeout, post)

    def _post(self, bodies: Sequence[bytes], deadline: Deadline) -> None:
        for body in bodies:
            if body != self._last:
                self._http.request("POST", self._path, body=body, timeout=deadline.left())
                self._last = body
        self._last = None

    def check(self, timeout: float) -> None:
        # The specification has nothing to read, so any answer but a fault or a denial will do.
        alive = (400, 404, 405, 422, 501)
        self._http.request("GET", self._path, timeout=timeout, accept=alive)

    def close(self) -> None:
        self._http.close()


def open_sink(url: str, settings: Settings) -> Sink:
    over_kafka = url.startswith("openlineage+kafka:")
    return _kafka_sink(url, settings) if over_kafka else HttpSink(url, settings)
