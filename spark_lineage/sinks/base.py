"""What every destination implements."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from spark_lineage.errors import LineageError
from spark_lineage.model import Process


class DeliveryError(LineageError):
    exit_status = 3


class Unavailable(DeliveryError):  # noqa: N818
    """The destination cannot take lineage now: it is down or busy."""

    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Denied(Unavailable):
    """A password, ticket or certificate is wrong. Trying again soon would only lock an account."""


class Refused(DeliveryError):  # noqa: N818
    """The destination will never take this process as it is."""


class Sink(Protocol):
    """A destination.

    Opened by its module's `open_sink(url, settings)`, which connects to nothing yet.
    """

    def send(self, processes: Sequence[Process], timeout: float) -> None:
        """Deliver all of these in order within `timeout` seconds, or raise.

        Any of them may be sent again later, so sending must be idempotent. After `Refused`, the
        caller sends them one by one to find the culprit.
        """

    def check(self, timeout: float) -> None:
        """Raise `Unavailable` unless the destination can be reached. Sends no lineage."""

    def close(self) -> None: ...


class Batch(list[Process]):
    """Processes from the spool, which knows when each was put there and hears when it arrives."""

    def __init__(self, on_arrival: Callable[[int, int], None]) -> None:
        super().__init__()
        self.times: list[int] = []
        #: How many have arrived. None for a sink that does not say, and so may fail on any.
        self.arrived: int | None = None
        self._on_arrival = on_arrival
        #: For a sink to say that a long piece of work is getting on, and is worth waiting for.
        self.working: Callable[[], None] = lambda: None
        #: For a sink to pass on what the destination did besides taking them.
        self.note: Callable[[str], None] = lambda _: None

    def confirm(self, count: int) -> None:
        """The first `count` have arrived."""
        before, self.arrived = self.arrived or 0, count
        if count > before:
            self._on_arrival(before, count)


def tell(processes: Sequence[Process], notes: Iterable[str]) -> None:
    if isinstance(processes, Batch):
        for note in notes:
            processes.note(str(note))


def spool_times(processes: Sequence[Process]) -> list[int]:
    """Dates for processes that never ran, in epoch milliseconds: the same on every attempt."""
    if isinstance(processes, Batch):
        return processes.times
    return [time.time_ns() // 1_000_000] * len(processes)


class Deadline:
    """Shares one timeout among several exchanges."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._end = time.monotonic() + timeout

    def left(self) -> float:
        left = self._end - time.monotonic()
        if left <= 0:
            raise Unavailable(f"no answer within {self._timeout:.3g} s")
        return left


def one_by_one(
    processes: Sequence[Process], timeout: float, send: Callable[[Process, float], object]
) -> None:
    """Call `send(process, seconds_left)` for each, and tell the spool of each that arrives."""
    deadline = Deadline(timeout)
    for index, process in enumerate(processes):
        if isinstance(processes, Batch):
            processes.confirm(index)
        send(process, deadline.left())
