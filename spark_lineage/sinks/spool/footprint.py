"""Which datasets a record names and which it removes, and so which records must stay in order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from spark_lineage.errors import FormatError, UsageError
from spark_lineage.model import Dataset, Process
from spark_lineage.sinks.spool import records


class Touched(NamedTuple):
    #: With the folders above each path, since a folder's removal takes all that is in it.
    named: set[str]
    #: Dropped, or renamed to something else.
    removed: set[str]

    @staticmethod
    def of(process: Process) -> Touched:
        if process.failed:
            return Touched(set(), set())
        removed: set[str] = set()
        for kind, dataset, previous in process.changes:
            if kind == "RENAME" and previous is not None:
                removed.add(_name(previous))
            (removed.add if kind == "DROP" else removed.discard)(_name(dataset))
        datasets = (*process.datasets, *(link.storage for link in process.storage_links()))
        return Touched(removed.union(*map(_with_folders, datasets)), removed)

    @staticmethod
    def of_line(line: bytes) -> Touched | None:
        """None for a line that cannot be read."""
        try:
            return Touched.of(records.decode(line).process)
        except (FormatError, UsageError):
            return None

    def removes_from(self, other: Touched) -> bool:
        return not self.removed.isdisjoint(other.named)


def _name(dataset: Dataset) -> str:
    return str(dataset.name).rstrip("/")


def _with_folders(dataset: Dataset) -> Iterator[str]:
    yield (name := _name(dataset))
    while dataset.kind == "path" and (name := name.rpartition("/")[0]):
        yield name
