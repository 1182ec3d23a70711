"""Carries one destination's queue to its sink, on a thread of its own."""

from __future__ import annotations

import contextlib
import itertools
import logging
import random
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from spark_lineage.errors import FormatError, LineageError, UsageError
from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.settings.delivery import TIMEOUT
from spark_lineage.sinks import registry
from spark_lineage.sinks.base import Batch, Denied, Refused, Sink, Unavailable
from spark_lineage.sinks.report import DeliveryOutcome
from spark_lineage.sinks.spool import records
from spark_lineage.sinks.spool.queue import Mark, Queue, QueueEntry

log = logging.getLogger(__name__)

_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 30.0
_DENIED_PAUSE = 120.0
_LONGEST_RETRY_AFTER = 3600.0
_LARGEST_BATCH = 1000
_OPEN_SINKS = 4
_NOTES = 5
# A local destination is given all the time that it needs to write, but little to wait for a lock.
_LOCAL_LOCK_SECONDS = 1.5


class Sender:
    """Sends whenever it is woken, and tries again, with growing pauses, until it is stopped."""

    def __init__(self, queue: Queue, settings: Settings, changed: threading.Event) -> None:
        self.queue = queue
        #: Why the last attempt failed, and when the next is due, by the monotonic clock.
        self.problem: str | None = None
        self.next_attempt = 0.0
        self.attempt_started: float | None = None
        #: When the sink last said that a long piece of work is getting on.
        self.worked = 0.0
        self._settings = settings
        self._changed = changed
        self._woken = threading.Event()
        self._stopping = False
        self._told_to_wait = False
        self._pause = _FIRST_PAUSE
        self._batch = 1
        self._suspects = 0
        self._sinks: list[tuple[dict[str, Any], Sink]] = []
        self._tally = threading.Lock()
        self._sent = 0
        self._refusals = set(queue.refused_files())
        self._notes: list[str] = []
        self._thread = threading.Thread(target=self._run, name="spark-lineage-sender", daemon=True)
        self._thread.start()

    def wake(self, *, hurry: bool = False) -> None:
        """`hurry` cuts a pause short, unless the destination itself asked for it."""
        if hurry and not self._told_to_wait:
            self.next_attempt, self._pause = 0.0, _FIRST_PAUSE
        self._woken.set()

    def stop(self) -> None:
        self._stopping = True
        self._woken.set()

    def join(self, timeout: float) -> None:
        self._thread.join(timeout)

    def outcome(self, until: Mark | None, silence: str | None) -> DeliveryOutcome:
        """What has happened since the last call. `silence` is the problem if no other is known."""
        waiting = self.queue.count(until) if until else 0
        problem = (self.problem or silence) if waiting else None
        with self._tally:
            sent, notes, self._sent, self._notes = self._sent, self._notes, 0, []
            # Read from the disk, since another sender may have been refused one of our records.
            known, self._refusals = self._refusals, set(self.queue.refused_files())
        fresh = sorted(self._refusals - known)
        notes += [f"set aside {refusal}" for refusal in self.queue.refusals(fresh[:_NOTES])]
        return DeliveryOutcome(
            url=self.queue.url,
            sent=sent,
            waiting=waiting,
            set_aside=len(fresh),
            problem=problem,
            notes=tuple(notes),
        )

    def _run(self) -> None:
        pause: float | None = None
        while True:
            self._woken.wait(pause)
            self._woken.clear()
            if self._stopping:
                break
            pause = self.next_attempt - time.monotonic()
            if pause <= 0:
                pause = self._attempt()
                self._changed.set()
        self._close_sinks()
        with contextlib.suppress(OSError, LineageError):
            self.queue.remove_if_empty()

    def _attempt(self) -> float | None:
        """Send one batch. Gives how long to rest, or None when the queue is empty."""
        try:
            if self.queue.head() is None:
                return None
            with self.queue.sending() as ours:
                if not ours:
                    return 0.1
                self.attempt_started = time.monotonic()
                if entries := self.queue.read(1 if self._suspects else self._batch):
                    self._carry(entries)
        except Exception as error:
            self._failed(error)
        else:
            self.problem, self._pause, self._told_to_wait = None, _FIRST_PAUSE, False
        finally:
            self.attempt_started = None
        return 0

    def _carry(self, entries: Sequence[QueueEntry]) -> None:
        try:
            recorded, batch = _leading_run(entries, self._arrived)
        except FormatError:
            path = self.queue.keep_damaged(entries[0].line)
            self._note(f"skipped a record that was cut short or damaged; it is in {path}")
            self.queue.advance(entries[0].end)
            return
        sink = self._sink(recorded)
        batch.working = self._working
        local = registry.is_local(self.queue.url)
        started = time.monotonic()
        try:
            _send(sink, batch, _LOCAL_LOCK_SECONDS if local else self._settings[TIMEOUT])
        except Refused as error:
            if batch.arrived is None and len(batch) > 1:
                self._suspects = len(batch)
            else:
                self._refused(entries[batch.arrived or 0], error)
            return
        batch.confirm(len(batch))
        # About a second's work a batch, so that progress shows and a crash repeats little.
        took = time.monotonic() - started
        if took > 1.5:
            self._batch = max(len(batch) // 2, 1)
        elif took < 0.4:
            self._batch = min(max(self._batch, len(batch) * 4), _LARGEST_BATCH)

    def _working(self) -> None:
        self.worked = time.monotonic()

    def _arrived(self, entries: Sequence[QueueEntry]) -> None:
        with self._tally:
            self._sent += len(entries)
        self.queue.advance(entries[-1].end)
        self.problem, self._pause = None, _FIRST_PAUSE
        self._suspects = max(self._suspects - len(entries), 0)

    def _refused(self, entry: QueueEntry, error: Refused) -> None:
        self.queue.set_aside(entry.line, str(error))
        self.queue.advance(entry.end)
        self._suspects = max(self._suspects - 1, 0)

    def _note(self, note: str) -> None:
        with self._tally:
            if len(self._notes) < _NOTES:
                self._notes.append(note)

    def _failed(self, error: Exception) -> None:
        asked = error.retry_after if isinstance(error, Unavailable) else None
        pause = self._pause * random.uniform(1, 1.2)
        if isinstance(error, Denied | UsageError | ImportError):
            pause = _DENIED_PAUSE
            self._close_sinks()  # so that a mended password or certificate is read afresh
        self.problem = describe(error)
        self._told_to_wait = asked is not None
        self.next_attempt = time.monotonic() + max(pause, min(asked or 0, _LONGEST_RETRY_AFTER))
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        self._batch = max(self._batch // 4, 1)

    def _sink(self, recorded: dict[str, Any]) -> Sink:
        for settings, sink in self._sinks:
            if settings == recorded:
                return sink
        self._close_sinks(keep=_OPEN_SINKS - 1)
        sink = registry.open_sink(self.queue.url, records.for_sending(recorded, self._settings))
        self._sinks.append((recorded, sink))
        return sink

    def _close_sinks(self, keep: int = 0) -> None:
        while len(self._sinks) > keep:
            try:
                self._sinks.pop(0)[1].close()
            except Exception:
                log.debug("could not close %s", self.queue.url, exc_info=True)


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, LineageError) else f"{type(error).__name__}: {error}"


def _leading_run(
    entries: Sequence[QueueEntry], on_arrival: Callable[[Sequence[QueueEntry]], None]
) -> tuple[dict[str, Any], Batch]:
    """The first records, as far as they can be read and share their settings."""
    first = records.decode(entries[0].line)
    others = (records.decode(entry.line) for entry in entries[1:])
    batch = Batch(lambda start, stop: on_arrival(entries[start:stop]))
    with contextlib.suppress(FormatError, UsageError):  # that record will lead the next batch
        for record in itertools.chain([first], others):
            if record.settings != first.settings:
                break
            batch.append(record.process)
            batch.times.append(record.time)
    return first.settings, batch


def _send(sink: Sink, processes: Sequence[Process], timeout: float) -> None:
    try:
        sink.send(processes, timeout)
    except (LineageError, OSError, ImportError, MemoryError):
        raise
    except Exception as error:
        # A fault of ours on one process must not block all those behind it.
        log.debug("a sink failed", exc_info=True)
        raise Refused(f"internal error: {describe(error)}") from error
