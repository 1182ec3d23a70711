"""One execution of a process. Times are milliseconds since the epoch."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Application(NamedTuple):
    """The Spark application that a process ran in."""

    id: str
    name: str
    started: int | None = None


class ParentRun(NamedTuple):
    """The scheduler's task that started the job, named as OpenLineage names it."""

    namespace: str
    job: str
    run_id: str
    root: ParentRun | None = None


class Read(NamedTuple):
    """What a run read of one of its inputs. One that is read at two versions has two."""

    #: The input's name.
    dataset: str
    #: As its table format numbers them: a version, a snapshot's id, an instant.
    version: str | None = None
    rows: int | None = None


class Run(NamedTuple):
    #: The same whenever this execution is reported, so that a repeat can be recognised.
    id: str
    started: int
    ended: int
    status: Literal["succeeded", "failed"] = "succeeded"
    #: With its literals masked.
    error: str | None = None
    user: str | None = None
    host: str | None = None
    engine_version: str | None = None
    application: Application | None = None
    parent: ParentRun | None = None
    streaming: bool = False
    rows: int | None = None
    bytes: int | None = None
    files: int | None = None
    #: The version that the write left its output at.
    version: str | None = None
    reads: tuple[Read, ...] = ()
