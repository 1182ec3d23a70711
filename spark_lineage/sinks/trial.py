"""Tells a record that a server cannot take from a server that can take nothing.

Only an accepted write shows that a server is well. A record is at fault when it has failed for a
while, and then fails again after each of two other records that the server takes:

1. The record last delivered. A repeat keeps the order, so an outage is recognised at no cost.
2. A later record, since a server that can store nothing new may still accept a repeat.
   It is sent again in its turn, so the last word is in order whatever happens to the suspect.

Where there is only one of the two, it is sent twice.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator

from spark_lineage.errors import FormatError, UsageError
from spark_lineage.sinks.attempts import Attempt, OpenSinks
from spark_lineage.sinks.base import Batch, Denied, Refused, Unavailable
from spark_lineage.sinks.spool import records
from spark_lineage.sinks.spool.footprint import Touched
from spark_lineage.sinks.spool.queue import Queue, QueueEntry

#: After this many times `delivery.timeout`, even what looks like an outage must be proved one.
OVERDUE = 10
_RETRIES = 3
# How many later records in a row may fail, by whether a repeat was taken. Then a few are picked.
_NEAR = {True: 32, False: 4}
_STRIDE = 4


class _Over(Exception):  # noqa: N818
    """The trial has ended early, with this attempt."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt


class Trial:
    """Of the first record in a queue, by whoever holds the queue's lock."""

    def __init__(
        self, queue: Queue, sinks: OpenSinks, suspect: QueueEntry, on_life: Callable[[], None]
    ) -> None:
        self._queue = queue
        self._sinks = sinks
        self._suspect = suspect
        self._on_life = on_life
        self._others_failed = False
        self._trouble = queue.trouble()
        #: How many later records have been tried in vain, so that the next trial can go on.
        self.passed = self._trouble.passed if self._trouble else 0
        self.convicted = False
        #: Whether it asked anything of the server.
        self.held = False

    def run(self, failed: Attempt) -> Attempt:
        """The attempt that decides: it succeeded if the suspect has now arrived."""
        try:
            return self._judge(failed)
        except _Over as over:
            return over.attempt

    def _judge(self, failed: Attempt) -> Attempt:
        last = self._witness()
        repeat = self._send(last) if last else None
        vouched = repeat is not None and repeat.error is None and bool(repeat.statuses)
        if not (vouched or self._may_look_ahead(failed, repeat)):
            return failed
        self._fails_again()
        later = self._later_taken(_NEAR[vouched])
        if later and not vouched:
            self._fails_again()
            if isinstance(self._send(later).error, Unavailable):
                return failed
        elif not later:
            is_last = vouched and not self._others_failed
            if not (is_last and last and self._is_written(self._send(last))):
                return failed
        error = self._fails_again().error
        # A repeat alone convicts once: a server that only takes repeats must not empty a queue.
        self._queue.keep_last(later)
        self.convicted = True
        return failed._replace(error=Refused(f"{error} (while other lineage was taken)"))

    def _witness(self) -> bytes | None:
        """The record last delivered, unless it removes what someone may since have made again."""
        line = self._queue.last()
        return line if line and (known := Touched.of_line(line)) and not known.removed else None

    def _may_look_ahead(self, failed: Attempt, repeat: Attempt | None) -> bool:
        """With no sign of life, a later record would arrive first if an outage ended just now."""
        if isinstance(failed.error, Denied):
            return False
        since = self._trouble.since if self._trouble else time.time()
        if time.time() - since > OVERDUE * self._sinks.timeout:
            return True
        if 500 not in failed.statuses or (repeat and repeat.is_suspect):
            return False
        if next(self._queue.lines(self._suspect.end), None) is None:
            return False
        self._begin()
        return self._sinks.check(records.decode(self._suspect.line).settings).error is None

    def _fails_again(self) -> Attempt:
        """Try the suspect a few times, or once if that is slow. Anything but failure is the end."""
        slow = time.monotonic() + self._sinks.timeout / 2
        for _ in range(_RETRIES):
            attempt = self._send_alone(self._suspect.line)
            if not attempt.is_suspect:
                raise _Over(attempt)
            if time.monotonic() > slow:
                break
        return attempt

    def _later_taken(self, near: int) -> bytes | None:
        """A later record that the server has now written, if one can be found in a timeout."""
        end = time.monotonic() + self._sinks.timeout
        ahead = Touched.of_line(self._suspect.line) if not self.passed else None
        skipped, next_pick = self.passed, 0
        for distance, line, is_newest in _numbered(self._queue.lines(self._suspect.end)):
            if distance <= skipped or (not near and distance < next_pick and not is_newest):
                ahead = None
                continue
            if near:
                self.passed = 0 if is_newest else distance
            next_pick = distance * _STRIDE
            if (own := Touched.of_line(line)) is None:
                continue
            # Sending a removal again in its turn would not undo what it did when it came early.
            if not own.removed or (ahead and not own.removes_from(ahead)):
                attempt = self._send(line)
                if self._is_written(attempt):
                    return line
                if attempt.is_suspect:
                    self._others_failed, near = True, max(near - 1, 0)
                if time.monotonic() > end:
                    self._others_failed = True
                    return None
            if ahead:
                ahead.named.update(own.named)
        self._others_failed |= bool(skipped)
        if self.passed == skipped:
            self.passed = 0
        return None

    @staticmethod
    def _is_written(attempt: Attempt) -> bool:
        return attempt.error is None and attempt.wrote

    def _send(self, line: bytes) -> Attempt:
        """Another record than the suspect. A server that is plainly away ends the trial."""
        attempt = Attempt(Refused("its settings are invalid"), set(), False, False)
        with contextlib.suppress(FormatError, UsageError):
            attempt = self._send_alone(line)
        if isinstance(attempt.error, Unavailable) and not attempt.is_suspect:
            raise _Over(attempt)
        if attempt.error is None and attempt.statuses:
            self._on_life()
        return attempt

    def _send_alone(self, line: bytes) -> Attempt:
        self._begin()
        record = records.decode(line)
        batch = Batch(lambda start, stop: None)
        batch.append(record.process)
        batch.times.append(record.time)
        return self._sinks.send(record.settings, batch)

    def _begin(self) -> None:
        if not self.held:
            self._sinks.close()  # the connection may lead to the one bad server of several
        self.held = True


def _numbered(lines: Iterator[bytes]) -> Iterator[tuple[int, bytes, bool]]:
    """Each line's number from 1, the line, and whether it is the last."""
    line, number = next(lines, None), 1
    while line is not None:
        following = next(lines, None)
        yield number, line, following is None
        line, number = following, number + 1
