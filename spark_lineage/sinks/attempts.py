"""One attempt to give records to a destination, and what its failure may mean."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from spark_lineage.errors import LineageError
from spark_lineage.settings import Settings
from spark_lineage.settings.delivery import TIMEOUT
from spark_lineage.sinks import exchanges, registry
from spark_lineage.sinks.base import Batch, Denied, Refused, Sink, Unavailable
from spark_lineage.sinks.spool import records

log = logging.getLogger(__name__)

_OPEN_SINKS = 4
# A local destination is given all the time that it needs to write, but little to wait for a lock.
_LOCAL_LOCK_SECONDS = 1.5


class Attempt(NamedTuple):
    error: Exception | None
    #: The HTTP statuses that it met.
    statuses: set[int]
    #: The server accepted a write.
    wrote: bool
    #: It did so late in the attempt, so this is a large process that is getting through.
    advancing: bool

    @property
    def is_suspect(self) -> bool:
        """Whether the record may be why it failed: a server saw it, and did not ask for rest."""
        if not isinstance(self.error, Unavailable) or self.error.retry_after is not None:
            return False
        if isinstance(self.error, Denied) and 403 not in self.statuses:
            return False
        return bool(self.statuses) and not self.statuses & {401, 429} and not self.advancing


class OpenSinks:
    """A destination's sinks: one for each of the few latest sets of settings in its records."""

    def __init__(self, url: str, settings: Settings) -> None:
        self.timeout = _LOCAL_LOCK_SECONDS if registry.is_local(url) else settings[TIMEOUT]
        self._url = url
        self._settings = settings
        self._sinks: list[tuple[dict[str, Any], Sink]] = []

    def send(self, recorded: dict[str, Any], batch: Batch) -> Attempt:
        """Raises FormatError if the records' settings are invalid."""
        return self._attempt(recorded, lambda sink: sink.send(batch, self.timeout))

    def check(self, recorded: dict[str, Any]) -> Attempt:
        return self._attempt(recorded, lambda sink: sink.check(self.timeout))

    def close(self, keep: int = 0) -> None:
        while len(self._sinks) > keep:
            try:
                self._sinks.pop(0)[1].close()
            except Exception:
                log.debug("could not close %s", self._url, exc_info=True)

    def _attempt(self, recorded: dict[str, Any], use: Callable[[Sink], None]) -> Attempt:
        sink = next((sink for settings, sink in self._sinks if settings == recorded), None)
        if sink is None:
            records.check_settings(recorded)
        failure: Exception | None = None
        halfway = time.monotonic() + self.timeout / 2
        with exchanges.watching() as met:
            try:
                use(sink or self._open(recorded))
            except (LineageError, OSError, ImportError, MemoryError) as error:
                failure = error
            except Exception as error:
                # A fault of ours on one process must not block all those behind it.
                log.debug("a sink failed", exc_info=True)
                failure = Refused(f"internal error: {describe(error)}")
        wrote_at = met.wrote_at
        advancing = wrote_at is not None and wrote_at > halfway
        return Attempt(failure, met.statuses, wrote_at is not None, advancing)

    def _open(self, recorded: dict[str, Any]) -> Sink:
        self.close(keep=_OPEN_SINKS - 1)
        sink = registry.open_sink(self._url, records.for_sending(recorded, self._settings))
        self._sinks.append((recorded, sink))
        return sink


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, LineageError) else f"{type(error).__name__}: {error}"
