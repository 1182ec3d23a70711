"""Sends messages to one topic, and opens consumers with the same security."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.sinks.base import Deadline, Unavailable
from spark_lineage.sinks.kafka.properties import (
    Properties,
    client_options,
    merged,
    producer_options,
    topic_of,
)

if TYPE_CHECKING:
    from spark_lineage.sinks.kafka.connection import BrokerFailures
    from spark_lineage.sinks.kafka.hooks import Producer

#: A key and a value.
Message = tuple[bytes | None, bytes]

_GLANCE_SECONDS = 0.25
_LOT_BYTES = 256 << 10


class KafkaTransport:
    def __init__(
        self,
        url: str,
        settings: Settings,
        properties: Properties | None = None,
        default_topic: str | None = None,
    ) -> None:
        topic = topic_of(url) or default_topic
        if not topic:
            raise UsageError(f"{url} names no topic")
        self.topic = topic
        self._url = url
        self._settings = settings
        self._properties = properties
        self._link: tuple[Producer, BrokerFailures] | None = None
        self._topic_seconds = 4.0

    def send(self, messages: Iterable[Message], timeout: float) -> None:
        """Every in-sync replica has each message when this returns.

        Messages without a key all go to the first partition, so that they stay in order.
        """
        lots = _in_lots(messages)
        if not (first := next(lots)):
            return
        deadline = Deadline(timeout)
        with self._connected(deadline) as (producer, failures):
            # A missing topic is reported early, and a slow cluster gets longer each time.
            seconds, self._topic_seconds = self._topic_seconds, self._topic_seconds * 2
            self._find_topic(producer, failures, Deadline(min(seconds, deadline.left())))
            self._topic_seconds = seconds
            futures = []
            try:
                for lot in itertools.chain([first], lots):
                    futures += [
                        producer.send(self.topic, value, key, partition=0 if key is None else None)
                        for key, value in lot
                    ]
            finally:  # after a fault in making one, none may be left to arrive out of order
                _await(producer, futures, failures, deadline)

    def check(self, timeout: float) -> None:
        deadline = Deadline(timeout)
        with self._connected(deadline) as (producer, failures):
            self._find_topic(producer, failures, deadline)

    def close(self) -> None:
        if self._link is not None:
            (producer, _), self._link = self._link, None
            producer.abandon()

    @contextlib.contextmanager
    def _connected(self, deadline: Deadline) -> Iterator[tuple[Producer, BrokerFailures]]:
        from kafka.errors import KafkaError

        if self._link is not None and self._link[1].verdict():
            self.close()  # it failed while idle, and the broker may be back
        producer, failures = self._link = self._link or self._connect(deadline)
        try:
            yield producer, failures
        except Exception as error:
            failure = failures.explained(error) if isinstance(error, KafkaError) else error
            # What the producer still holds must not arrive later, out of order.
            self.close()
            raise failure from None

    def _connect(self, deadline: Deadline) -> tuple[Producer, BrokerFailures]:
        from spark_lineage.sinks.kafka.connection import BrokerFailures
        from spark_lineage.sinks.kafka.hooks import Producer

        java = merged(self._settings, self._properties)
        options = client_options(self._url, self._settings, java) | producer_options(java)
        failures = BrokerFailures()
        with failures.connecting(options) as observed:
            producer = Producer(
                **observed,
                bootstrap_timeout_ms=deadline.left() * 1000,
                max_block_ms=1000,
                linger_ms=50,
                metrics_enabled=False,
                # One request at a time keeps the order. An idempotent producer would add
                # nothing to the spool's own repeats, and older clusters need an ACL for it.
                acks="all",
                enable_idempotence=False,
                max_in_flight_requests_per_connection=1,
            )
        return producer, failures

    def _find_topic(self, producer: Producer, failures: BrokerFailures, deadline: Deadline) -> None:
        while True:
            with contextlib.suppress(_timeout_error()):
                producer.partitions_for(self.topic)
                return
            try:
                _give_up_if_due(failures, deadline)
            except Unavailable:
                if failures.by_broker:
                    raise
                raise Unavailable(
                    f"the broker gave no partitions for the topic {self.topic}: does it exist?"
                ) from None


def _in_lots(messages: Iterable[Message]) -> Iterator[list[Message]]:
    """The producer locks a partition while it compresses one lot. Meanwhile we make the next."""
    lot, size = [], 0
    for message in messages:
        lot.append(message)
        if (size := size + len(message[1])) >= _LOT_BYTES:
            yield lot
            lot, size = [], 0
    yield lot


def _await(
    producer: Producer, futures: list[Any], failures: BrokerFailures, deadline: Deadline
) -> None:
    with contextlib.suppress(_timeout_error()):
        producer.flush(_GLANCE_SECONDS)  # ends the lingering
    for future in futures:
        while not future.is_done:
            _give_up_if_due(failures, deadline)
            with contextlib.suppress(_timeout_error()):
                future.get(_GLANCE_SECONDS)
        future.get()


def _timeout_error() -> type[Exception]:
    from kafka.errors import KafkaTimeoutError

    error: type[Exception] = KafkaTimeoutError
    return error


def _give_up_if_due(failures: BrokerFailures, deadline: Deadline) -> None:
    if verdict := failures.verdict():
        raise verdict
    try:
        deadline.left()
    except Unavailable as error:
        raise failures.explained(error) from None


def open_consumer(
    url: str,
    settings: Settings,
    properties: Properties | None = None,
    timeout: float = 30,
    **options: Any,
) -> Any:
    """A connected KafkaConsumer, not yet subscribed. `options` are kafka-python's own."""
    from kafka import KafkaConsumer

    from spark_lineage.sinks.kafka.connection import BrokerFailures

    common = client_options(url, settings, merged(settings, properties))
    with BrokerFailures().connecting(common | options) as observed:
        return KafkaConsumer(**observed, bootstrap_timeout_ms=timeout * 1000)
