"""How each queue stands. Looking takes no lock, writes nothing and connects to nothing."""

from __future__ import annotations

import contextlib
import itertools
import time
from typing import NamedTuple

from spark_lineage.errors import FormatError, UsageError
from spark_lineage.model.secrets import masked
from spark_lineage.sinks.spool import files, records
from spark_lineage.sinks.spool.queue import Queue

_LINES_FOR_AGE = 10


class QueueStatus(NamedTuple):
    url: str
    waiting: int
    #: Since the first record that waits was spooled.
    waiting_seconds: float | None
    set_aside: int
    damaged: int
    bytes: int
    #: Why the first record waits, or else why one was last set aside.
    last_error: str | None
    #: In seconds since the epoch.
    last_error_time: float | None
    folder: str


def status_of(queue: Queue) -> QueueStatus:
    waiting, refused = queue.count(), queue.refusals.files()
    error, when = None, None
    if trouble := queue.trouble():
        error, when = trouble.error, trouble.latest
    else:
        for refusal in queue.refusals.read(refused[-1:]):
            with contextlib.suppress(FileNotFoundError):  # it has just been resent
                error, when = str(refusal), refusal.file.stat().st_mtime
    return QueueStatus(
        url=masked(queue.url),
        waiting=waiting,
        waiting_seconds=age(_spooled(queue)) if waiting else None,
        set_aside=len(refused),
        damaged=sum(name.endswith(".txt") for name in files.names_in(queue.folder / "damaged")),
        bytes=queue.size(),
        last_error=error and masked(error),
        last_error_time=when and round(when, 3),
        folder=str(queue.folder),
    )


def age(moment: float) -> float:
    return round(max(time.time() - moment, 0), 3)


def _spooled(queue: Queue) -> float:
    for line in itertools.islice(queue.lines(), _LINES_FOR_AGE):
        with contextlib.suppress(FormatError, UsageError, OverflowError):
            return records.decode(line).time / 1000
    head = queue.head()
    return head.file / 1e9 if head else time.time()  # a file is named after when it was begun
