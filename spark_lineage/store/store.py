"""The store: what can be put in, and the way to ask it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from types import TracebackType
from typing import TypeVar

from spark_lineage.errors import UsageError
from spark_lineage.model import Process
from spark_lineage.settings import Settings, naming
from spark_lineage.settings.general import LITERALS
from spark_lineage.store import address
from spark_lineage.store.database import PATIENCE, Database, Deadlock
from spark_lineage.store.migrations import migrate
from spark_lineage.store.reading.view import View
from spark_lineage.store.values import now
from spark_lineage.store.writing import mirroring, pruning, purging, retiring
from spark_lineage.store.writing.manifests import Parcel
from spark_lineage.store.writing.receiving import Foreign, Incoming, understood, write_foreign
from spark_lineage.store.writing.records import ProcessRecord, record_of
from spark_lineage.store.writing.writer import Writer

T = TypeVar("T")

_PER_TRANSACTION = 500
_PRUNED_AT_ONCE = 20_000
_ATTEMPTS_BESIDE_OTHERS = 3


class Store:
    """Lineage with its history.

    May be shared between threads. Without `create`, a store that is not there is an error.
    `working` is called between the steps of long work.
    """

    def __init__(
        self,
        url: str | Path,
        settings: Settings | None = None,
        *,
        create: bool = True,
        timeout: float = PATIENCE,
        working: Callable[[], None] = lambda: None,
    ) -> None:
        self._working = working
        self.url = address.checked(url)
        self.settings = settings or Settings()
        self.resolver = naming.resolver(self.settings)
        file = address.sqlite_file(self.url)
        if file is not None and not file.exists():
            if not create:
                raise UsageError(
                    f"there is no store at {file}: name one with --store, or fill this one with "
                    f"--to {self.url}"
                )
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise UsageError(f"cannot make the folder of {file}: {error.strerror}") from None
        self.database = Database(self.url, self.settings, timeout)
        try:
            migrate(self.database, create=create, timeout=timeout, working=working)
        except BaseException:
            self.close()
            raise

    def add(
        self, processes: Iterable[Process], *, at: int | None = None, timeout: float = PATIENCE
    ) -> int:
        """How many were news. `at` is the time of those that have no run; by default, now."""
        arrived, added = now(), 0
        records = (
            record_of(process, at, arrived, place) for place, process in enumerate(processes)
        )
        while batch := list(islice(records, _PER_TRANSACTION)):
            added += self._write(lambda writer: writer.write(batch), timeout)
        return added

    def declare(self, parcels: Iterable[Parcel], *, timeout: float = PATIENCE) -> list[str]:
        """Takes parts of readings, and applies each whose manifest is here. Gives what to tell."""
        notes: list[str] = []
        for reading, group in groupby(parcels, key=lambda parcel: parcel.reading):
            own = list(group)
            self._write(partial(mirroring.stage, reading=reading, parcels=own), timeout)
            for manifest in filter(None, (parcel.manifest for parcel in own)):
                closing = partial(mirroring.close, reading=reading, manifest=manifest)
                notes += self._write(closing, timeout).notes()
        return notes

    def declarations(self) -> list[retiring.Declaration]:
        with self.database.reading() as connection:
            return retiring.declarations(connection)

    def retire(self, chosen: Collection[retiring.Declaration]) -> int:
        return self._write(lambda writer: retiring.retire(writer, chosen, now()), alone=True)

    def understood(self, body: bytes, sent: int | None = None) -> Incoming | None:
        """An event from outside, checked and masked. Raises FormatError."""
        return understood(body, self.resolver, sent, literals=self.settings[LITERALS])

    def receive(self, events: Iterable[Incoming | None]) -> int:
        """Takes what `understood` gives, in one transaction."""
        events = list(events)
        own = [event for event in events if isinstance(event, ProcessRecord)]
        foreign = [event for event in events if isinstance(event, Foreign)]
        return self._write(lambda w: w.write(own) + write_foreign(w, foreign, self.resolver))

    def purge(self, node_id: str) -> int:
        """How many events named it."""
        purged = self._write(lambda writer: purging.purge(writer, node_id), alone=True)
        self.database.forget_deleted()
        return purged.events

    def would_purge(self, node_id: str) -> purging.Purged:
        with self.database.writing() as connection:
            purged = purging.purge(Writer(connection), node_id)
            connection.rollback()
        return purged

    def prune(self, before: int) -> pruning.Pruned:
        """Removes the runs before a time, a few processes' at once."""
        with self.database.reading() as connection:
            groups = list(pruning.processes_to_prune(connection, before, _PRUNED_AT_ONCE))
        done = [
            self._write(partial(pruning.prune, processes=group, before=before), alone=True)
            for group in groups
        ]
        self.database.forget_deleted()
        return pruning.Pruned(*map(sum, zip(*done, strict=True)))

    @contextmanager
    def view(self, at: int | None = None) -> Iterator[View]:
        """The graph as of a time; by default, as the latest events leave it."""
        with self.database.reading() as connection:
            yield View(connection, self.resolver, at)

    def _write(
        self, work: Callable[[Writer], T], timeout: float = PATIENCE, *, alone: bool = False
    ) -> T:
        wanted: set[int] = set()

        def attempt(*, alone: bool) -> T:
            with self.database.writing(timeout, alone=alone) as connection:
                writer = Writer(connection, self._working, wanted)
                result = work(writer)
                writer.settle()
                return result

        for _ in range(_ATTEMPTS_BESIDE_OTHERS):
            with suppress(Deadlock):
                return attempt(alone=alone)
        return attempt(alone=True)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Store:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()
