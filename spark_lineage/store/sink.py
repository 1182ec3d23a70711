"""The store as a destination. Importing this needs none of the store's libraries."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from spark_lineage.errors import FormatError, UsageError
from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.sinks.base import Batch, Refused, tell
from spark_lineage.sinks.scopes import ScopedProcess
from spark_lineage.store import require_libraries
from spark_lineage.store.address import checked

if TYPE_CHECKING:
    from spark_lineage.store.store import Store
    from spark_lineage.store.writing.manifests import Parcel

_REMEDY = (
    "The lineage waits in the spool: run `spark-lineage flush` where spark-lineage is installed "
    "in full, or send to `spark-lineage serve` with openlineage+http:// instead."
)


def open_sink(url: str, settings: Settings) -> StoreSink:
    return StoreSink(checked(url), settings)


class StoreSink:
    def __init__(self, url: str, settings: Settings) -> None:
        self._url = url
        self._settings = settings
        self._store: Store | None = None
        self._batch: Sequence[Process] = ()

    def send(self, processes: Sequence[Process], timeout: float) -> None:
        self._batch = processes
        store = self._opened(timeout)
        for is_scoped, group in groupby(processes, key=lambda p: isinstance(p, ScopedProcess)):
            if is_scoped:
                tell(processes, store.declare(_parcels(group), timeout=timeout))
            else:
                store.add(group, timeout=timeout)

    def check(self, timeout: float) -> None:
        with self._opened(timeout).database.reading():
            pass

    def close(self) -> None:
        if self._store is not None:
            self._store.close()
            self._store = None

    def _opened(self, timeout: float) -> Store:
        if self._store is None:
            require_libraries(_REMEDY)
            from spark_lineage.store.store import Store

            try:
                self._store = Store(
                    self._url, self._settings, timeout=timeout, working=self._working
                )
            except FormatError as error:  # the store is too new, and the lineage must wait
                raise UsageError(str(error)) from None
        return self._store

    def _working(self) -> None:
        if isinstance(self._batch, Batch):
            self._batch.working()


def _parcels(processes: Iterable[Any]) -> list[Parcel]:
    from spark_lineage.store.writing.manifests import parcel_of

    try:
        return [parcel_of(process.scope, process) for process in processes]
    except FormatError as error:
        raise Refused(str(error)) from None
