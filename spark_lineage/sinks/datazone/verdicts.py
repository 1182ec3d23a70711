"""DataZone accepts an event first and processes it later, when it may still fail."""

from __future__ import annotations

import logging
import time
from collections import deque
from collections.abc import Callable, Sequence

from spark_lineage.model import Process
from spark_lineage.sinks.base import Batch, Refused

log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0
_UNDER_WAY = ("REQUESTED", "PROCESSING")


class Verdicts:
    """Tells the spool of each process in a batch, in order, once its event has been processed."""

    def __init__(self, processes: Sequence[Process], status: Callable[[str], str | None]) -> None:
        self._batch = processes if isinstance(processes, Batch) else Batch(lambda *_: None)
        self._status = status
        self._pending: deque[str | None] = deque()
        self._done = 0
        self._batch.confirm(0)

    def expect(self, event_id: str | None) -> None:
        """The next process has been accepted. Raises `Refused` for the first that has failed."""
        self._pending.append(event_id)
        self._collect()

    def wait(self, seconds: float) -> None:
        """What has no verdict by then counts as delivered: a slow domain stops no queue."""
        end, pause = time.monotonic() + seconds, _FIRST_PAUSE
        while self._pending and (left := end - time.monotonic()) > 0:
            time.sleep(min(pause, left))
            pause = min(pause * 2, _LONGEST_PAUSE)
            self._collect()
        unheard = []
        while self._pending:
            unheard.append(self._pending[0])
            self._confirm()
            self._collect()
        if unheard:
            log.warning(
                "DataZone has accepted %d events that it had not processed after %g s (the first "
                "is %s): `aws datazone list-lineage-events --processing-status FAILED` shows if "
                "they fail, and datazone.wait waits longer",
                len(unheard),
                seconds,
                unheard[0],
            )

    def _collect(self) -> None:
        self._batch.working()
        while self._pending:
            event_id = self._pending[0]
            status = event_id and self._status(event_id)
            if status in _UNDER_WAY:
                return
            if status == "FAILED":
                self._pending.clear()  # they are sent again, under the same tokens
                raise Refused(f"DataZone accepted the event {event_id}, then failed to process it")
            self._confirm()

    def _confirm(self) -> None:
        self._pending.popleft()
        self._done += 1
        self._batch.confirm(self._done)
