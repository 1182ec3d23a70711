"""Spools processes and delivers them: at least once, in order, to each destination apart."""

from __future__ import annotations

import itertools
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.settings.delivery import PATIENCE, TIMEOUT
from spark_lineage.sinks import registry
from spark_lineage.sinks.attempts import describe
from spark_lineage.sinks.outbox import Outbox
from spark_lineage.sinks.report import DeliveryOutcome, Report
from spark_lineage.sinks.sender import Sender
from spark_lineage.sinks.spool import SpoolError
from spark_lineage.sinks.whole_names import HeldBack

__all__ = ["Delivery", "Outbox", "Report", "SpoolError", "check_destinations", "deliver"]

_CHUNK = 200
_SENDERS_KEPT = 32
_CLOSE_SECONDS = 1.0
_ABANDON_SECONDS = 0.2

#: Turns chunks of processes into what is spooled, each with the settings that say for where.
Route = Callable[[Iterator[list[Process]], Settings], Iterable[tuple[list[Process], Settings]]]


def _to_all(
    chunks: Iterator[list[Process]], settings: Settings
) -> Iterable[tuple[list[Process], Settings]]:
    return ((chunk, settings) for chunk in chunks)


def deliver(processes: Iterable[Process], settings: Settings, route: Route | None = None) -> Report:
    """Spool these for the destinations in `settings`, and wait while they are being taken."""
    stream, held_back = iter(processes), HeldBack()

    def chunks() -> Iterator[list[Process]]:
        only_files = {*map(registry.scheme_of, registry.destinations(settings))} <= {"file"}
        while chunk := list(itertools.islice(stream, _CHUNK)):
            for process in () if only_files else chunk:
                held_back.note(process)
            yield chunk

    with Delivery(settings) as delivery:
        delivery.spool(())
        for chunk, to in (route or _to_all)(chunks(), settings):
            try:
                delivery.spool(chunk, to)
            except SpoolError:
                delivery.wait()  # which may make room
                delivery.spool(chunk, to)
            delivery.wake()
        return replace(delivery.deliver(), held_back=tuple(held_back.lines()))


class Delivery:
    """Keeps a sender for each destination, and so its connection, until it is closed."""

    def __init__(self, settings: Settings) -> None:
        self.outbox = Outbox(settings)
        self._settings = settings
        self._senders: dict[str, Sender] = {}
        self._changed = threading.Event()

    def __enter__(self) -> Delivery:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def spool(
        self,
        processes: Iterable[Process],
        settings: Settings | None = None,
        directory: str | Path | None = None,
    ) -> None:
        # Senders come first, so that each knows what had been set aside before these.
        self._serve(registry.destinations(settings or self._settings, directory))
        self.outbox.append(processes, settings, directory)

    def wake(self) -> None:
        """Start sending in the background."""
        for sender in self._senders.values():
            sender.wake()

    def deliver(
        self, timeout: float | None = None, *, urls: Iterable[str] = (), thorough: bool = False
    ) -> Report:
        """`wait`, then report on all that has happened since the last report."""
        self._serve(urls)
        waits = self.wait(timeout, thorough=thorough)
        with self.outbox.errors_named():
            retired = self._retire_idle_senders()
            report = Report(tuple(wait.outcome() for wait in waits))
        for sender in retired:
            sender.join(_CLOSE_SECONDS)
        return report

    def wait(self, timeout: float | None = None, *, thorough: bool = False) -> list[_QueueWait]:
        """Wait until what is now spooled has gone, or its destination has stopped taking it.

        `thorough` lets an attempt that is under way run to its own timeout.
        """
        end = math.inf if timeout is None else time.monotonic() + timeout
        with self.outbox.errors_named():
            waits = [_QueueWait(s, self._settings, thorough) for s in self._senders.values()]
            for sender in self._senders.values():
                sender.wake(hurry=timeout != 0)
            while (left := end - time.monotonic()) > 0:
                self._changed.clear()
                if all([wait.is_over() for wait in waits]):  # noqa: C419 (each notes progress)
                    break
                self._changed.wait(min(left, 0.2))
        return waits

    def close(self) -> None:
        """A send that is still under way is abandoned. Its records stay in the spool."""
        for sender in self._senders.values():
            sender.stop()
        began = time.monotonic()
        for sender in self._senders.values():
            allowed = _CLOSE_SECONDS if sender.attempt_started is None else _ABANDON_SECONDS
            sender.join(max(began + allowed - time.monotonic(), 0))
        self._senders.clear()

    def _retire_idle_senders(self) -> list[Sender]:
        """A watcher may meet a new file for every job, and must not keep a thread for each."""
        if len(self._senders) <= _SENDERS_KEPT:
            return []
        idle = [sender for sender in self._senders.values() if sender.queue.head() is None]
        for sender in idle:
            self._senders.pop(sender.queue.url).stop()
        return idle

    def _serve(self, urls: Iterable[str]) -> None:
        with self.outbox.errors_named():
            for url in urls:
                if url not in self._senders:
                    queue = self.outbox.queue(url)
                    self._senders[url] = Sender(queue, self._settings, self._changed)


class _QueueWait:
    """The wait for one queue, up to where it ended when the wait began. Anyone may send it."""

    def __init__(self, sender: Sender, settings: Settings, thorough: bool) -> None:
        self._sender = sender
        self._goal = sender.queue.end()
        self._head = sender.queue.head()
        self._moved = time.monotonic()
        self._patience = settings[PATIENCE]
        finishes = thorough or registry.is_local(sender.queue.url)
        self._attempt_seconds = settings[TIMEOUT] + self._patience if finishes else 0
        self._silence: str | None = None

    def is_over(self) -> bool:
        now, head = time.monotonic(), self._sender.queue.head()
        if head is None or self._goal is None or head >= self._goal:
            return True
        if head != self._head:
            self._head, self._moved = head, now
        limit = max(self._moved, self._sender.worked) + self._patience
        if (started := self._sender.attempt_started) is not None and started <= limit:
            limit = max(limit, max(started, self._sender.worked) + self._attempt_seconds)
        if now > limit:
            cause = (
                "another process is sending, and has got nowhere" if not started else "no answer"
            )
            self._silence = f"{cause} in {now - self._moved:.0f} s"
        return max(now, self._sender.next_attempt) > limit

    def outcome(self) -> DeliveryOutcome:
        return self._sender.outcome(self._goal, self._silence)


def check_destinations(settings: Settings, timeout: float) -> dict[str, str | None]:
    """Each destination, with why it cannot be reached, or None. No lineage is sent."""
    urls = registry.destinations(settings)
    found: dict[str, str | None] = dict.fromkeys(urls, f"no answer in {timeout:g} s")

    def check(url: str) -> None:
        try:
            sink = registry.open_sink(url, settings)
            try:
                sink.check(timeout)
                found[url] = None
            finally:
                sink.close()
        except Exception as error:
            found[url] = describe(error)

    threads = [threading.Thread(target=check, args=(url,), daemon=True) for url in urls]
    end = time.monotonic() + timeout + _CLOSE_SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(end - time.monotonic(), 0))
    return dict(found)
