"""A Spark application's own run, which is the parent of its writes in OpenLineage.

Its start and its end travel through the spool as processes without datasets, so that they keep
their place among the writes. No other kind of destination takes them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from spark_lineage.model import Process, Run, process_id
from spark_lineage.model.process import restored

_PREFIX = "APPLICATION_"
_EVENT_TYPES = {_PREFIX + kind: kind for kind in ("START", "COMPLETE", "FAIL", "ABORT")}
_MOST_JOBS = 100


def event_type(process: Process) -> str | None:
    """The event that it stands for, if it is an application's start or end."""
    return None if process.outputs else _EVENT_TYPES.get(process.operation)


class ApplicationRuns:
    """One run for each job name in an application, unless a scheduler's task is the parent."""

    def __init__(self, state: Iterable[Mapping[str, Any]] = ()) -> None:
        #: How each job would end if nothing more came.
        self._ends = {end.job: end for end in map(restored, state)}

    def state(self) -> list[dict[str, Any]]:
        return [end.to_dict() for end in self._ends.values()]

    def with_starts(self, processes: Iterable[Process]) -> Iterator[Process]:
        """The processes, with a start before the first of each job."""
        for process in processes:
            run = process.run
            if run and run.application and not run.parent:
                before = self._ends.pop(process.job, None)
                if before is None:
                    if len(self._ends) >= _MOST_JOBS:
                        yield self._ends.pop(next(iter(self._ends)))
                    yield _marker("START", process, run._replace(status="succeeded", error=None))
                if before and before.run and before.run.ended > run.ended:
                    self._ends[process.job] = before
                else:
                    kind = "FAIL" if process.failed else "COMPLETE"
                    self._ends[process.job] = _marker(kind, process, run)
            yield process

    def ends(self, time: int | None) -> Iterator[Process]:
        """`time` is None if the application's end was not recorded, as when it is killed."""
        for end in self._ends.values():
            assert end.run is not None
            if time is not None:
                end = replace(end, run=end.run._replace(ended=max(time, end.run.ended)))
            elif not end.failed:
                end = replace(end, operation=f"{_PREFIX}ABORT")
            yield end


def _marker(kind: str, child: Process, run: Run) -> Process:
    assert run.application is not None
    own = Run(
        run.application.id,
        run.application.started or run.started,
        run.ended,
        run.status,
        run.error,
        engine_version=run.engine_version,
        application=run.application,
    )
    return Process(
        id=process_id(child.job, _PREFIX, ()),
        job=child.job,
        engine=child.engine,
        operation=_PREFIX + kind,
        evidence="observed",
        run=own,
    )
