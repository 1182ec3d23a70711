"""Turns the snapshots that wait in a spool into records in its outbox."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spark_lineage.errors import LineageError, UsageError
from spark_lineage.listener.run_reader import Header, RunReader
from spark_lineage.listener.storage import LocalStorage, Storage
from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.settings.general import SPOOL, TO
from spark_lineage.sinks.openlineage_application import event_type
from spark_lineage.sinks.outbox import Outbox
from spark_lineage.sinks.registry import destinations
from spark_lineage.sinks.spool import spool_folder


@dataclass
class HarvestReport:
    processes: int = 0
    #: Applications whose snapshots could not be turned now. Each has a line in `problems`.
    waiting: int = 0
    problems: list[str] = field(default_factory=list)
    #: The destinations that got records.
    urls: set[str] = field(default_factory=set)


def remote_spool(settings: Settings) -> str | None:
    """The spool's URI, if it is on a Hadoop file system."""
    spool = settings[SPOOL]
    return spool if spool and "://" in spool and not spool.startswith("file:") else None


def open_storage(settings: Settings) -> Storage:
    if uri := remote_spool(settings):
        from spark_lineage.listener.hadoop_storage import HadoopStorage

        return HadoopStorage(uri, settings)
    return LocalStorage(spool_folder(settings))


class Harvester:
    """Reads the spool's snapshots, round after round.

    Keep it open between rounds: it holds each running job's state, and any helper JVM.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._storage = open_storage(settings)
        self._outbox = Outbox(settings)
        self._readers: dict[str, RunReader] = {}
        self._report = HarvestReport()

    def __enter__(self) -> Harvester:
        return self

    def __exit__(self, *_: object) -> None:
        self._storage.close()

    def run(self, only: str | None = None) -> HarvestReport:
        """One round over every run in the spool, or `only` over one."""
        self._report = HarvestReport()
        try:
            runs = [only] if only else self._storage.runs()
        except OSError as error:
            spool = remote_spool(self._settings) or spool_folder(self._settings)
            self._cannot(f"cannot read the spool {spool}", error)
            return self._report
        self._readers = {
            run: self._readers.get(run) or RunReader(self._storage, run, self._emit) for run in runs
        }
        for run, reader in self._readers.items():
            try:
                reader.advance()
            except FileNotFoundError:
                continue  # Another reader has finished it, or its driver has yet to create it.
            except (OSError, LineageError) as error:
                self._cannot(f"the snapshots of {run} wait", error)
        return self._report

    def _cannot(self, what: str, error: Exception) -> None:
        self._report.waiting += 1
        self._report.problems.append(f"{what}: {getattr(error, 'strerror', None) or error}")

    def _emit(self, processes: Sequence[Process], settings: Settings, header: Header) -> None:
        directory = Path(header["directory"])
        settings = settings.updated({TO.name: self._destinations(settings, directory)})
        self._report.urls.update(self._outbox.append(processes, settings, directory))
        self._report.processes += sum(not event_type(process) for process in processes)

    def _destinations(self, job: Settings, directory: Path) -> list[str]:
        """The job's own. Ours stand in where it named none, or one that cannot be used."""
        problem = "the job named no destination"
        try:
            if job[TO]:
                return list(destinations(job, directory))
        except UsageError as error:
            problem = str(error)
        ours = list(destinations(self._settings))
        if not ours:
            raise UsageError(f"{problem}; deliver them with: spark-lineage flush --to URL")
        return ours
