"""What waits for one destination, in order.

    destination.json   the URL
    NNN.jsonl          records. Writers append to the last file, and each is deleted once sent
    position           how far into the first file the destination has got
    lock               held by whoever is sending
    last               the record last delivered, for trial.py to repeat
    trouble            why the first record has not gone, and since when
    refused/           records that the destination will not take: see refusals.py
    damaged/           lines that could not be read

Writers hold the outbox's own lock, so whatever is in a file when that lock is free is final.
"""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from spark_lineage.errors import FormatError, UsageError
from spark_lineage.sinks.encoding import exact_json, json_bytes
from spark_lineage.sinks.spool import files, records
from spark_lineage.sinks.spool.files import SpoolError
from spark_lineage.sinks.spool.records import FORMAT
from spark_lineage.sinks.spool.refusals import Refusals

LOCK_SECONDS = 60
_DESTINATION = "destination.json"
_FILE_BYTES = 4 << 20
_BATCH_BYTES = 1 << 20
# An older record, repeated, might undo what others have done in the catalog since.
_LAST_SECONDS = 600


class Mark(NamedTuple):
    """A place in the queue. Marks further on compare greater."""

    file: int
    offset: int


class QueueEntry(NamedTuple):
    line: bytes
    end: Mark


class Trouble(NamedTuple):
    """The failures of a queue's first record. Times are in seconds since the epoch."""

    error: str
    since: float
    latest: float
    #: How many later records a trial has already tried.
    passed: int = 0


def url_of(folder: Path) -> str:
    """The destination of the queue in this folder. Raises UsageError for a newer release's."""
    try:
        described = json.loads((folder / _DESTINATION).read_bytes())
        records.check_format(described["format"], FORMAT)
        return str(described["url"])
    except UsageError:
        raise
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise FormatError(f"its {_DESTINATION} is missing or damaged") from None


class Queue:
    def __init__(self, folder: Path, url: str) -> None:
        self.folder = folder
        self.url = url
        self.refusals = Refusals(folder)
        self._counts: dict[tuple[int, int, int], int] = {}

    def append(self, lines: bytes) -> None:
        """The lines are on disk when this returns."""
        with self._writing():
            self._describe()
            number, size = self.end() or (0, _FILE_BYTES)
            if fresh := size >= _FILE_BYTES:
                # From the clock, so that a deleted file's name, and its position, never come back.
                number = max(time.time_ns(), number + 1)
            descriptor = files.open_file(self._path(number), os.O_RDWR | os.O_APPEND)
            try:
                files.append_lines(descriptor, lines)
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
            if fresh:
                files.sync_folder(self.folder)

    def mend(self) -> None:
        """Whoever knows a queue's URL can put back its lost description."""
        if self.head():
            with self._writing():
                self._describe()

    def head(self) -> Mark | None:
        """Where the first waiting record begins."""
        numbers = self._numbers()
        return Mark(numbers[0], self._offset(numbers[0])) if numbers else None

    def end(self) -> Mark | None:
        numbers = self._numbers()
        return Mark(numbers[-1], self._size(numbers[-1])) if numbers else None

    def size(self) -> int:
        kept = sum(_size(path) for path in self.refusals.files(followers=True))
        return kept + sum(map(self._size, self._numbers()))

    def count(self, until: Mark | None = None) -> int:
        """How many records wait. Files that have not changed are not read again."""
        counts = {}
        for index, number in enumerate(self._numbers()):
            if until and number > until.file:
                break
            stop = until.offset if until and number == until.file else self._size(number)
            span = (number, 0 if index else self._offset(number), stop)
            counts[span] = self._counts[span] if span in self._counts else self._count(*span)
        self._counts = counts
        return sum(counts.values())

    @contextlib.contextmanager
    def sending(self, timeout: float = 0) -> Iterator[bool]:
        """Gives whether we may `read` and `advance`. One sender at a time keeps the order."""
        with contextlib.ExitStack() as stack:
            try:
                ours = stack.enter_context(files.locked(self.folder / "lock", timeout))
            except FileNotFoundError:
                ours = False
            yield ours

    def read(self, limit: int = 1000) -> list[QueueEntry]:
        """The next records, from one file. Nothing means that nothing waits."""
        while head := self.head():
            with self._writing():
                stop = self._size(head.file)
            entries: list[QueueEntry] = []
            offset = head.offset
            with self._path(head.file).open("rb") as file:
                file.seek(offset)
                while len(entries) < limit and offset < min(stop, head.offset + _BATCH_BYTES):
                    line = file.readline(stop - offset)
                    offset = offset + len(line) if line else stop
                    if line.strip():
                        entries.append(QueueEntry(line, Mark(head.file, offset)))
            if entries:
                return entries
            self.advance(Mark(head.file, offset))
        return []

    def lines(self, start: Mark | None = None) -> Iterator[bytes]:
        """All that waits, or all from `start` on. The last line may be only half written."""
        start = start or self.head() or Mark(0, 0)
        for number in self._numbers():
            if number >= start.file:
                with contextlib.suppress(FileNotFoundError), self._path(number).open("rb") as file:
                    file.seek(start.offset if number == start.file else 0)
                    yield from filter(bytes.strip, file)

    def advance(self, mark: Mark) -> None:
        with self._writing():
            if mark.offset >= self._size(mark.file):
                self._path(mark.file).unlink(missing_ok=True)
                return
        # If this is lost with the machine, some records are sent twice, and none is missed.
        files.replace_file(self.folder / "position", b"%d %d\n" % mark, durable=False)

    def keep_damaged(self, line: bytes) -> Path:
        return files.keep(self.folder / "damaged", "txt", line)

    def last(self) -> bytes | None:
        """The record last delivered, if that was a short while ago."""
        path = self.folder / "last"
        with contextlib.suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime < _LAST_SECONDS:
                return path.read_bytes()
        return None

    def keep_last(self, line: bytes | None) -> None:
        if line is None:
            (self.folder / "last").unlink(missing_ok=True)
        else:
            files.replace_file(self.folder / "last", line, durable=False)

    def trouble(self) -> Trouble | None:
        """What holds up the record that is now first, as far as any sender has found."""
        with contextlib.suppress(FileNotFoundError, ValueError, KeyError, TypeError, OverflowError):
            kept = json.loads((self.folder / "trouble").read_bytes())
            if Mark(*kept["head"]) == self.head():
                times = (int(kept[key] * 1000) / 1000 for key in ("since", "latest"))
                return Trouble(str(kept["error"]), next(times), next(times), int(kept["passed"]))
        return None

    def keep_trouble(self, error: str, since: float, passed: int | None = None) -> None:
        """`since` and `passed` stay as they are, if this record has failed before."""
        with contextlib.suppress(OSError):  # a full disk must not hide the error itself
            known = self.trouble() or Trouble(error, since, since)
            passed = known.passed if passed is None else passed
            kept = {
                "head": self.head(),
                **Trouble(error, known.since, time.time(), passed)._asdict(),
            }
            files.replace_file(self.folder / "trouble", json_bytes(kept), durable=False)

    def remove_if_empty(self) -> None:
        with self.sending() as ours, self._writing():
            if not ours:
                return
            with contextlib.suppress(OSError):
                (self.folder / "refused").rmdir()
            notes = ("position", "last", "trouble")
            own = (*notes, *(f"{name}.draft" for name in notes), _DESTINATION, "lock")
            if all(path.name in own for path in self.folder.iterdir()):
                for name in own:
                    (self.folder / name).unlink(missing_ok=True)
                with contextlib.suppress(OSError):  # a sender has just made a new lock file
                    self.folder.rmdir()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        with files.locked(self.folder.parent / "lock", LOCK_SECONDS) as ours:
            if not ours:
                raise SpoolError(f"another process keeps {self.folder.parent} locked")
            yield

    def _describe(self) -> None:
        try:
            url_of(self.folder)
        except UsageError as error:
            raise SpoolError(f"cannot use the queue in {self.folder}: {error}") from None
        except FormatError:
            files.make_folder(self.folder, files.is_shared(self.folder.parent))
            content = exact_json({"format": FORMAT, "url": self.url}) + b"\n"
            files.replace_file(self.folder / _DESTINATION, content)

    def _numbers(self) -> list[int]:
        stems = (name[:-6] for name in files.names_in(self.folder) if name.endswith(".jsonl"))
        return sorted(int(stem) for stem in stems if len(stem) == 20 and stem.isdecimal())

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:020d}.jsonl"

    def _size(self, number: int) -> int:
        return _size(self._path(number))

    def _offset(self, number: int) -> int:
        try:
            file, offset = map(int, (self.folder / "position").read_bytes().split())
        except (FileNotFoundError, ValueError):
            return 0
        return offset if file == number and 0 <= offset <= self._size(number) else 0

    def _count(self, number: int, start: int, stop: int) -> int:
        try:
            with self._path(number).open("rb") as file:
                file.seek(start)
                return sum(map(bool, file.read(max(stop - start, 0)).split(b"\n")))
        except FileNotFoundError:
            return 0


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
