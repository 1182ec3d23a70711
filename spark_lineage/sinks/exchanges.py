"""What a server answered during one attempt, which says more than the error that a sink raises."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field

#: In place of a status: the server got the request, and hung up or stayed silent.
NO_ANSWER = 0


@dataclass
class Exchanges:
    #: Empty if no request reached a server.
    statuses: set[int] = field(default_factory=set)
    #: When the server last accepted a write, by the monotonic clock.
    wrote_at: float | None = None


_watched: ContextVar[Exchanges | None] = ContextVar("exchanges", default=None)


@contextlib.contextmanager
def watching() -> Iterator[Exchanges]:
    """Collects the exchanges that this thread has."""
    exchanges = Exchanges()
    token = _watched.set(exchanges)
    try:
        yield exchanges
    finally:
        _watched.reset(token)


def note(status: int, *, wrote: bool = False) -> None:
    """A transport calls this for each request that reached its server."""
    if (exchanges := _watched.get()) is not None:
        exchanges.statuses.add(status)
        if wrote:
            exchanges.wrote_at = time.monotonic()
