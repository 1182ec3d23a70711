"""Reads one run's snapshots in order, so that stopping at any point changes no result.

After each batch the processes go to the outbox, then the position and the rules' state are saved,
and only then are the snapshots behind that position deleted.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from spark_lineage.errors import FormatError, LineageError
from spark_lineage.listener.job_settings import job_settings
from spark_lineage.listener.losses import loss, rdd_write
from spark_lineage.listener.storage import Storage
from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.sinks.openlineage_application import ApplicationRuns
from spark_lineage.sources.spark import ApplicationReader

FORMAT = 1

_SNAPSHOTS = re.compile(r"\d{10}\.jsonl")
_POSITIONS = re.compile(r"position-\d{10}\.json")
_BATCH_BYTES = 2 << 20

Header = Mapping[str, Any]
Emit = Callable[[Sequence[Process], Settings, Header], None]


class _RunningJob(NamedTuple):
    header: Header
    settings: Settings
    rules: ApplicationReader


class RunReader:
    def __init__(self, storage: Storage, run: str, emit: Emit) -> None:
        self._storage = storage
        self._run = run
        self._emit = emit
        self._reset()

    def _reset(self) -> None:
        self._job: _RunningJob | None = None
        self._step = 0
        self._file = ""
        self._offset = 0
        self._ended = False
        self._end_time: int | None = None
        self._parents = ApplicationRuns()
        self._processes: list[Process] = []
        self._unsaved = 0
        #: Files to delete once the position has been saved.
        self._spent: list[str] = []

    def advance(self) -> bool:
        """Read what is new. Returns whether the run is over, and its folder gone."""
        try:
            with self._storage.claim(self._run):
                return self._advance()
        except BaseException:
            self._reset()
            raise

    def _advance(self) -> bool:
        sizes, alive = self._storage.listing(self._run)
        positions = sorted(filter(_POSITIONS.fullmatch, sizes))
        snapshots = sorted(filter(_SNAPSHOTS.fullmatch, sizes))
        self._spent = positions[:-1]
        if positions and positions[-1] != self._position_name():
            self._restore(positions[-1])
        for name in snapshots:
            if name > self._file and not self._ended:
                self._file, self._offset = name, 0
            if name == self._file and self._offset < sizes[name] and not self._ended:
                self._read(torn_is_lost=not alive and name == snapshots[-1])
            if name != snapshots[-1]:
                self._spent.append(name)
        if not alive and not self._ended:
            self._finish()
        self._save()
        if self._ended:
            self._remove()
        return self._ended

    def _read(self, torn_is_lost: bool) -> None:
        for line in self._storage.lines(self._run, self._file, self._offset):
            # Without its end a line is still being written, or was written again in the next file.
            if not line.endswith(b"\n") and not torn_is_lost:
                break
            self._take(line)
            self._offset += len(line)
            self._unsaved += len(line)
            if self._unsaved > _BATCH_BYTES:
                self._save()

    def _take(self, line: bytes) -> None:
        try:
            event = json.loads(line)
            kind = event["event"]
        except (ValueError, TypeError, KeyError, RecursionError):
            event, kind = {"count": 1, "reason": "damaged"}, "lost"
        if kind == "application":
            _require_known_format(event)
            self._job = self._job or _open(event, None)
        elif self._job is None:
            if line.endswith(b"\n"):
                raise FormatError(f"{self._file} does not begin with the application's facts")
        elif kind == "end":
            self._end_time = event.get("time")
            self._finish()
        elif kind == "lost":
            self._lose(self._job, event["reason"], event["count"])
        elif kind == "rdd_write":
            place = f"{self._file}:{self._offset}"
            self._processes.append(rdd_write(self._job.header, self._job.settings, place))
        else:
            self._feed(self._job, event)

    def _feed(self, job: _RunningJob, event: dict[str, Any]) -> None:
        try:
            self._processes += job.rules.feed(event)
        except LineageError:
            raise
        except Exception as error:  # One snapshot must not hold up all that follow it.
            self._lose(job, f"internal error: {type(error).__name__}", 1)

    def _lose(self, job: _RunningJob, reason: str, count: int) -> None:
        place = f"{self._file}:{self._offset}"
        self._processes.append(loss(job.header, job.settings, place, reason, count))

    def _finish(self) -> None:
        self._ended = True
        self._unsaved += 1
        if self._job is not None:
            self._processes += self._job.rules.finish()

    def _save(self) -> None:
        if self._unsaved and self._job is not None:
            processes = list(self._parents.with_starts(self._processes))
            processes += self._parents.ends(self._end_time) if self._ended else ()
            if processes:
                self._emit(processes, self._job.settings, self._job.header)
            position = {
                "format": FORMAT,
                "file": self._file,
                "offset": self._offset,
                "ended": self._ended,
                "application": self._job.header,
                "state": None if self._ended else self._job.rules.state(),
                "parents": [] if self._ended else self._parents.state(),
            }
            self._spent += [self._position_name()] if self._step else []
            self._step += 1
            self._storage.write(self._run, self._position_name(), json.dumps(position).encode())
        self._processes, self._unsaved = [], 0
        while self._spent:
            self._storage.delete(self._run, self._spent.pop(0))

    def _restore(self, name: str) -> None:
        try:
            position = json.loads(b"".join(self._storage.lines(self._run, name, 0)))
            _require_known_format(position)
            self._file, self._offset = position["file"], position["offset"]
            self._ended = position["ended"]
            self._job = _open(position["application"], position["state"])
            self._parents = ApplicationRuns(position.get("parents", ()))
        except LineageError:
            raise
        except (ValueError, TypeError, KeyError):
            raise FormatError(f"{name} is damaged; delete it to read what is left") from None
        self._step = int(name.removeprefix("position-").removesuffix(".json"))

    def _position_name(self) -> str:
        return f"position-{self._step:010}.json"

    def _remove(self) -> None:
        # The position goes last, or an interruption would have snapshots read again without it.
        names = self._storage.listing(self._run).sizes
        for name in sorted(names, key=lambda name: not _SNAPSHOTS.fullmatch(name)):
            self._storage.delete(self._run, name)
        self._storage.delete_run(self._run)


def _open(header: dict[str, Any], state: dict[str, Any] | None) -> _RunningJob:
    settings = job_settings(header)
    return _RunningJob(header, settings, ApplicationReader(header, settings, state))


def _require_known_format(record: Mapping[str, Any]) -> None:
    if record.get("format") != FORMAT:
        raise FormatError(
            f"they have format {record.get('format')}, and this release reads format {FORMAT}: "
            "upgrade spark-lineage"
        )
