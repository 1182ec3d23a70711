"""Carries one destination's queue to its sink, on a thread of its own."""

from __future__ import annotations

import contextlib
import itertools
import random
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from spark_lineage.errors import FormatError, LineageError, UsageError
from spark_lineage.model.secrets import masked
from spark_lineage.settings import Settings
from spark_lineage.settings.delivery import PATIENCE
from spark_lineage.sinks import registry
from spark_lineage.sinks.attempts import Attempt, OpenSinks, describe
from spark_lineage.sinks.base import Batch, Denied, Refused, Unavailable
from spark_lineage.sinks.report import DeliveryOutcome
from spark_lineage.sinks.spool import records
from spark_lineage.sinks.spool.footprint import Touched
from spark_lineage.sinks.spool.queue import Mark, Queue, QueueEntry
from spark_lineage.sinks.trial import Trial

_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 30.0
_DENIED_PAUSE = 120.0
_LONGEST_RETRY_AFTER = 3600.0
_LARGEST_BATCH = 1000
_NOTES = 5
# Of a command's patience: a trial comes just before the command would give up.
_GRACE = 0.8
_BETWEEN_TRIALS = 60.0
# After this many bad records, the next is tried at once: a backlog may hold thousands.
_MANY_BAD = 2


class Sender:
    """Sends whenever it is woken, and tries again, with growing pauses, until it is stopped."""

    def __init__(self, queue: Queue, settings: Settings, changed: threading.Event) -> None:
        self.queue = queue
        #: Why the last attempt failed, and when the next is due, by the monotonic clock.
        self.problem: str | None = None
        self.next_attempt = 0.0
        self.attempt_started: float | None = None
        #: When the attempt under way last showed that it is getting on.
        self.worked = 0.0
        self._changed = changed
        self._woken = threading.Event()
        self._stopping = False
        self._told_to_wait = False
        self._pause = _FIRST_PAUSE
        self._batch = self._smallest_batch = registry.smallest_batch(queue.url)
        self._suspects = 0
        self._sinks = OpenSinks(queue.url, settings)
        self._grace = _GRACE * min(settings[PATIENCE], PATIENCE.default)
        self._failing: tuple[Mark, float] | None = None
        self._next_trial = 0.0
        self._convictions = 0
        self._moved = 0.0
        self._tally = threading.Lock()
        self._sent = self._damaged = 0
        self._refusals = set(queue.refusals.files())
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
        if waiting and silence and self.attempt_started is not None and not self.problem:
            self.queue.keep_trouble(silence, self._failing_since())
        with self._tally:
            sent, notes, self._sent, self._notes = self._sent, self._notes, 0, []
            damaged, self._damaged = self._damaged, 0
            # Read from the disk, since another sender may have been refused one of our records.
            known, self._refusals = self._refusals, set(self.queue.refusals.files())
        fresh = sorted(self._refusals - known)
        notes += [f"set aside {refusal}" for refusal in self.queue.refusals.read(fresh[:_NOTES])]
        return DeliveryOutcome(
            url=self.queue.url,
            sent=sent,
            waiting=waiting,
            set_aside=len(fresh),
            problem=problem,
            notes=tuple(notes),
            damaged=damaged,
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
        self._sinks.close()
        with contextlib.suppress(OSError, LineageError):
            self.queue.remove_if_empty()

    def _attempt(self) -> float | None:
        """Send one batch. Gives how long to rest, or None when the queue is empty."""
        try:
            if self.queue.head() is None:
                self._convictions = 0
                return None
            with self.queue.sending() as ours:
                if not ours:
                    return 0.1
                self.attempt_started = self._moved = time.monotonic()
                try:
                    if entries := self.queue.read(1 if self._suspects else self._batch):
                        self._carry(entries)
                except Exception as error:
                    self.queue.keep_trouble(_reason(error), self._failing_since())
                    raise
        except Exception as error:
            self._failed(error)
        else:
            self.problem, self._pause, self._told_to_wait = None, _FIRST_PAUSE, False
        finally:
            self.attempt_started, self.worked = None, 0.0
        return 0

    def _carry(self, entries: Sequence[QueueEntry]) -> None:
        # Not the batch itself: in a cycle with its callback, it would wait for the collector.
        footprints: list[Touched] = []

        def arrived(start: int, stop: int) -> None:
            for entry, footprint in zip(entries[start:stop], footprints[start:stop], strict=False):
                self.queue.refusals.overtake(entry.line, footprint)
            self._arrived(entries[start:stop])

        try:
            recorded, batch = _leading_run(entries, arrived)
            if self.queue.refusals.refresh():
                footprints += map(Touched.of, batch)
            batch.working, batch.note = self._working, self._note
            started = time.monotonic()
            attempt = self._sinks.send(recorded, batch)
        except FormatError as error:
            path = self.queue.keep_damaged(entries[0].line)
            with self._tally:
                self._damaged += 1
            self._note(f"skipped a record that was cut short or damaged ({error}); it is in {path}")
            self.queue.advance(entries[0].end)
            return
        if attempt.error is None:
            batch.confirm(len(batch))
            self._resize(len(batch), time.monotonic() - started)
            return
        is_known = batch.arrived is not None or len(batch) == 1
        index = batch.arrived or 0
        if attempt.is_suspect and is_known and self._is_trial_due(entries[index], attempt):
            attempt = self._try(entries[index], attempt)
        if attempt.error is None:
            batch.confirm(index + 1)
        elif not isinstance(attempt.error, Refused):
            self._suspects = 1 if attempt.is_suspect else self._suspects
            raise attempt.error
        elif is_known:
            self._set_aside(entries[index], attempt.error)
        else:
            self._suspects = len(batch)

    def _resize(self, size: int, took: float) -> None:
        """About a second's work a batch, so that progress shows and a crash repeats little."""
        if took > 1.5:
            self._batch = max(size // 2, self._smallest_batch)
        elif took < 0.4:
            self._batch = min(max(self._batch, size * 4), _LARGEST_BATCH)

    def _is_trial_due(self, entry: QueueEntry, attempt: Attempt) -> bool:
        now = time.monotonic()
        if self._failing is None or self._failing[0] != entry.end:
            self._failing, self._next_trial = (entry.end, self._moved), 0.0
            if self._convictions >= _MANY_BAD and self.queue.last():
                return True
        pause = _DENIED_PAUSE if isinstance(attempt.error, Denied) else self._pause * 1.2
        return now >= self._next_trial and now + pause - self._failing[1] > self._grace

    def _try(self, entry: QueueEntry, failed: Attempt) -> Attempt:
        trial = Trial(self.queue, self._sinks, entry, self._working)
        attempt = trial.run(failed)
        self._convictions = self._convictions + 1 if trial.convicted else 0
        if trial.held and isinstance(attempt.error, Unavailable):
            self._next_trial = time.monotonic() + _BETWEEN_TRIALS
            self.queue.keep_trouble(_reason(attempt.error), self._failing_since(), trial.passed)
        return attempt

    def _working(self) -> None:
        self.worked = time.monotonic()

    def _failing_since(self) -> float:
        return time.time() - (time.monotonic() - self._moved)

    def _arrived(self, entries: Sequence[QueueEntry]) -> None:
        with self._tally:
            self._sent += len(entries)
        self.queue.keep_last(entries[-1].line)
        self.queue.advance(entries[-1].end)
        self.problem, self._pause, self._moved = None, _FIRST_PAUSE, time.monotonic()
        self._suspects = max(self._suspects - len(entries), 0)

    def _set_aside(self, entry: QueueEntry, error: Refused) -> None:
        self.queue.refusals.add(entry.line, _reason(error))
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
            self._sinks.close()  # so that a mended password or certificate is read afresh
        self.problem = _reason(error)
        self._told_to_wait = asked is not None
        self.next_attempt = time.monotonic() + max(pause, min(asked or 0, _LONGEST_RETRY_AFTER))
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        self._batch = max(self._batch // 4, self._smallest_batch)


def _reason(error: Exception) -> str:
    """It is kept on disk and shown to monitors, and a server may have quoted anything."""
    return masked(describe(error))


def _leading_run(
    entries: Sequence[QueueEntry], on_arrival: Callable[[int, int], None]
) -> tuple[dict[str, Any], Batch]:
    """The first records, as far as they can be read and share their settings."""
    first = records.decode(entries[0].line)
    others = (records.decode(entry.line) for entry in entries[1:])
    batch = Batch(on_arrival)
    with contextlib.suppress(FormatError, UsageError):  # that record will lead the next batch
        for record in itertools.chain([first], others):
            if record.settings != first.settings:
                break
            batch.append(record.process)
            batch.times.append(record.time)
    return first.settings, batch
