"""Processes that wait in the spool, in a queue for each destination."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from spark_lineage.errors import FormatError, UsageError
from spark_lineage.model import Process, digest
from spark_lineage.settings import Settings
from spark_lineage.settings.delivery import SELECTS, SPOOL_LIMIT, SPOOL_SHARED
from spark_lineage.sinks import registry
from spark_lineage.sinks.encoding import exact_json
from spark_lineage.sinks.spool import SpoolError, make_folder, records, spool_folder
from spark_lineage.sinks.spool.footprint import Touched
from spark_lineage.sinks.spool.queue import LOCK_SECONDS, Queue, url_of


class Outbox:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.folder = spool_folder(settings) / "outbox"

    def append(
        self,
        processes: Iterable[Process],
        settings: Settings | None = None,
        directory: str | Path | None = None,
    ) -> tuple[str, ...]:
        """Put these on disk for each destination that `settings` names, and give those URLs."""
        settings = settings or self._settings
        urls = registry.destinations(settings, directory)
        processes = list(processes) if urls else []
        if not processes:
            return urls
        carried = exact_json(records.carried(settings))
        lines = [records.encode(process, carried) for process in processes]

        def content(url: str) -> Iterator[bytes]:
            for process, line in zip(processes, lines, strict=True):
                if taken := registry.as_taken(url, process, settings):
                    yield line if taken is process else records.encode(taken, carried)

        contents = {url: b"".join(content(url)) for url in urls}
        with self.errors_named():
            for folder in (self.folder.parent, self.folder):
                make_folder(folder, self._settings[SPOOL_SHARED])
            self._check_room(sum(map(len, contents.values())))
            for url, data in contents.items():
                if data:
                    self.queue(url).append(data)
        return urls

    def queue(self, url: str) -> Queue:
        return Queue(self.folder / digest(url), url)

    def urls(
        self, problems: list[str] | None = None, only: Iterable[str] | None = None
    ) -> list[str]:
        """The destinations that have a queue. One that cannot be read is added to `problems`."""
        found, problems = [], [] if problems is None else problems
        with self.errors_named():
            folders = self._folders() if only is None else [self.queue(url).folder for url in only]
        for folder in folders:
            unreadable = f"cannot read the queue in {folder}"
            try:
                url = url_of(folder)
            except FormatError as error:
                if any(folder.glob("*.jsonl")):  # or it is being made or removed, or is not ours
                    problems.append(f"{unreadable}: {error}, so name its URL with --to")
            except (OSError, UsageError) as error:
                problems.append(f"{unreadable}: {error}")
            else:
                if folder == self.queue(url).folder:
                    found.append(url)
                elif Queue(folder, url).head():
                    problems.append(f"{unreadable}: it belongs in {self.queue(url).folder}")
        return sorted(found)

    def resend(self, url: str, notes: list[str] | None = None) -> int:
        """Put what was set aside back at the end of its queue. `notes` hears what must not go."""
        queue = self.queue(url)
        with self._holding(queue):
            if queue.refusals.refresh():
                for line in queue.lines():
                    if footprint := Touched.of_line(line):
                        queue.refusals.overtake(line, footprint)
            return _in_safe_order(
                queue, lambda line: queue.append(records.amended(line, self._settings)), notes
            )

    def move(self, url: str, targets: Sequence[str], notes: list[str] | None = None) -> int:
        """Hand all that is kept for `url` to other destinations. With none, it is discarded."""
        queue = self.queue(url)

        def hand_over(*lines: bytes) -> None:
            for target in targets:
                wanted = filter(None, (_as_taken(target, line) for line in lines))
                if content := b"".join([line.rstrip() + b"\n" for line in wanted]):
                    self.queue(target).append(content)

        with self._holding(queue):
            queue.mend()
            queue.keep_last(None)
            only_files = all(registry.scheme_of(target) == "file" for target in targets)
            moved = (
                _all(queue, hand_over) if only_files else _in_safe_order(queue, hand_over, notes)
            )
            while entries := queue.read():
                hand_over(*(entry.line for entry in entries))
                queue.advance(entries[-1].end)
                moved += len(entries)
        with self.errors_named():
            queue.remove_if_empty()
        return moved

    @contextlib.contextmanager
    def errors_named(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SpoolError(
                f"cannot use the spool in {self.folder.parent}: {error.strerror}"
            ) from None

    @contextlib.contextmanager
    def _holding(self, queue: Queue) -> Iterator[None]:
        with self.errors_named(), queue.sending(LOCK_SECONDS) as ours:
            if not ours and queue.folder.exists():
                raise SpoolError(f"another process is sending to {queue.url}: try again later")
            yield

    def _folders(self) -> list[Path]:
        try:
            return [path for path in self.folder.iterdir() if path.is_dir()]
        except FileNotFoundError:
            return []

    def _check_room(self, needed: int) -> None:
        limit = self._settings[SPOOL_LIMIT]
        used = sum(Queue(folder, "").size() for folder in self._folders())
        # An empty spool takes anything, or one large batch could never be delivered.
        if needed and used and used + needed > limit:
            raise SpoolError(
                f"the spool in {self.folder.parent} is full ({used:,} of {limit:,} bytes), so new "
                "lineage is refused: run `spark-lineage flush`, or raise spool_limit"
            )


def _all(queue: Queue, take: Callable[[bytes], None]) -> int:
    """Hand over all that was set aside, to where it can undo nothing."""
    moved = 0
    for refusal in queue.refusals.read(queue.refusals.files(followers=True)):
        if refusal.line is not None:
            if not refusal.follows:
                take(refusal.line)
                moved += 1
            refusal.file.unlink()
    return moved


def _in_safe_order(queue: Queue, take: Callable[[bytes], None], notes: list[str] | None) -> int:
    """Hand over what was set aside, so that it neither removes nor revives a dataset wrongly."""
    moved, done, taken = 0, [], Touched(set(), set())
    for refusal in queue.refusals.read(queue.refusals.files(followers=True)):
        if refusal.line is None:
            continue
        if refusal.superseded:
            path = queue.refusals.retire(refusal)
            if notes is not None:
                notes.append(
                    f"{queue.url}: a removal of {refusal.superseded} was not sent again, because "
                    f"later lineage names that dataset; it is in {path}"
                )
            continue
        footprint = Touched.of_line(refusal.line) or Touched(set(), set())
        if not refusal.follows or footprint.removes_from(taken):
            take(refusal.line)
            taken.named.update(footprint.named)
            moved += not refusal.follows
        done.append(refusal.file)
    # Only now, so that a kill cannot part a record from the removal that must follow it.
    for file in done:
        file.unlink()
    return moved


def _as_taken(url: str, line: bytes) -> bytes:
    """A file's queue holds more than others take. What cannot be read is a sender's to report."""
    try:
        record = records.decode(line)
        settings = Settings({SELECTS.name: record.settings.get(SELECTS.name)})
    except (FormatError, UsageError):
        return line
    taken = registry.as_taken(url, record.process, settings)
    if taken is record.process:
        return line
    return records.encode(taken, exact_json(record.settings)) if taken else b""
