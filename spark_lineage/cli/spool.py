"""`spark-lineage spool status`: what waits and why, for people and for monitors."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

from spark_lineage.cli.options import spool_option, with_settings
from spark_lineage.errors import UsageError
from spark_lineage.listener.storage import LocalStorage
from spark_lineage.settings import Settings
from spark_lineage.settings.base import seconds
from spark_lineage.settings.delivery import SPOOL_LIMIT
from spark_lineage.settings.general import SPOOL
from spark_lineage.sinks.outbox import Outbox
from spark_lineage.sinks.registry import local_path
from spark_lineage.sinks.spool.status import QueueStatus, age, status_of
from spark_lineage.sinks.terminal import printable

_UNITS = (("d", 86400), ("h", 3600), ("min", 60))
# A metric's name, the field of QueueStatus that it shows, and its help.
_QUEUE_METRICS = (
    ("waiting", "waiting", "Processes that wait to be delivered."),
    ("waiting_seconds", "waiting_seconds", "How long the first of them has waited."),
    ("set_aside", "set_aside", "Processes that were set aside."),
    ("damaged", "damaged", "Records that could not be read."),
    ("bytes", "bytes", "The room that the queue takes."),
    ("last_error_timestamp_seconds", "last_error_time", "When the last error was met."),
)


class _Status(NamedTuple):
    spool: str
    healthy: bool
    limit_bytes: int
    #: Applications that have ended, and left snapshots for `flush` to turn into processes.
    snapshots: int
    snapshots_seconds: float | None
    destinations: list[QueueStatus]
    #: Queues that cannot be read.
    problems: list[str]


@click.group("spool")
def command() -> None:
    """Look at the lineage that waits in the spool."""


@command.command("status")
@spool_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "prometheus"]),
    default="text",
    help="How to print it.",
)
@click.option("--max-age", metavar="DURATION", help="Let lineage wait this long, such as 10m.")
@with_settings("spool")
def status(settings: Settings, form: str, max_age: str | None) -> None:
    """Show what waits for each destination, what is set aside, and the last error.

    Exits 3 if lineage waits (for longer than --max-age), is set aside or cannot be read.
    """
    try:
        allowed = None if max_age is None else seconds(max_age)
    except ValueError as error:
        raise UsageError(f"--max-age: {error}") from None
    outbox = Outbox(settings)
    folder = outbox.folder.parent
    if (given := settings[SPOOL]) and "://" in local_path(given):
        click.echo(printable(f"Only the queues in {folder} are shown, not snapshots."), err=True)
    elif given and not folder.exists():
        click.echo(printable(f"There is no spool in {folder}."), err=True)
    found = _look(outbox, settings[SPOOL_LIMIT], allowed)
    if form == "json":
        queues = [queue._asdict() for queue in found.destinations]
        click.echo(json.dumps({**found._asdict(), "destinations": queues}, indent=2))
    else:
        lines = map(printable, _text(found)) if form == "text" else _metrics(found)
        click.echo("\n".join(lines).encode("utf-8", "backslashreplace"))
    if not found.healthy:
        raise SystemExit(3)


def _look(outbox: Outbox, limit: int, allowed: float | None) -> _Status:
    problems: list[str] = []
    with outbox.errors_named():
        queues = [status_of(outbox.queue(url)) for url in outbox.urls(problems)]
        snapshots = _snapshot_times(outbox.folder.parent)
    oldest = age(min(snapshots)) if snapshots else None
    waits = [oldest, *(queue.waiting_seconds for queue in queues)]
    is_late = any(wait is not None and wait >= (allowed or 0) for wait in waits)
    healthy = not (problems or is_late or any(queue.set_aside or queue.damaged for queue in queues))
    return _Status(
        str(outbox.folder.parent), healthy, limit, len(snapshots), oldest, queues, problems
    )


def _snapshot_times(spool: Path) -> list[float]:
    """When each application that has ended wrote the last of the snapshots that it left."""
    storage, times = LocalStorage(spool), []
    for run in storage.runs():
        with contextlib.suppress(FileNotFoundError):  # a reader has just finished it
            left = [file.stat().st_mtime for file in (spool / "snapshots" / run).glob("*.jsonl")]
            if left and not storage.listing(run).driver_alive:
                times.append(max(left))
    return times


def _text(found: _Status) -> Iterator[str]:
    for queue in found.destinations:
        parts = [f"{queue.waiting} waiting"]
        if queue.waiting_seconds is not None:
            parts[0] += f" for {_duration(queue.waiting_seconds)}"
        parts.append(f"{queue.set_aside} set aside")
        if queue.damaged:
            parts.append(f"{queue.damaged} damaged")
        yield f"{queue.url}: {', '.join(parts)}"
        if queue.last_error_time is not None:
            yield f"  last error, {_duration(age(queue.last_error_time))} ago: {queue.last_error}"
        if queue.set_aside or queue.damaged:
            yield f"  kept in {queue.folder}"
    yield from found.problems
    if found.snapshots_seconds is not None:
        waited = _duration(found.snapshots_seconds)
        yield f"Applications whose snapshots wait for `flush`: {found.snapshots}, for {waited}"
    elif not (found.destinations or found.problems):
        yield "Nothing waits."
    if any(queue.set_aside for queue in found.destinations):
        yield "`spark-lineage flush --resend` tries again what was set aside."


def _duration(span: float) -> str:
    unit, length = next((pair for pair in _UNITS if span >= 2 * pair[1]), ("s", 1))
    return f"{int(span // length)} {unit}"


def _metrics(found: _Status) -> Iterator[str]:
    """Prometheus's text format. The spool is a label, so that several can share a collector."""

    def gauge(name: str, help: str, *samples: tuple[dict[str, str], float]) -> Iterator[str]:
        yield f"# HELP spark_lineage_spool_{name} {help}"
        yield f"# TYPE spark_lineage_spool_{name} gauge"
        for labels, value in samples:
            pairs = (f'{k}="{_escaped(v)}"' for k, v in {"spool": found.spool, **labels}.items())
            yield f"spark_lineage_spool_{name}{{{','.join(pairs)}}} {value}"

    for name, value, help in (
        ("healthy", int(found.healthy), "1 if `spool status` exits 0."),
        ("limit_bytes", found.limit_bytes, "The size at which the spool refuses new lineage."),
        ("unreadable_queues", len(found.problems), "Queues that cannot be read."),
        ("snapshots", found.snapshots, "Applications that have ended and left snapshots."),
        ("snapshots_seconds", found.snapshots_seconds, "How long the first of those has waited."),
    ):
        yield from gauge(name, help, ({}, value or 0))
    queues = found.destinations
    for name, field, help in _QUEUE_METRICS:
        yield from gauge(
            name, help, *(({"destination": q.url}, getattr(q, field) or 0) for q in queues)
        )
    errors = (({"destination": q.url, "error": q.last_error}, 1) for q in queues if q.last_error)
    yield from gauge("last_error_info", "The last error, as a label.", *errors)


def _escaped(value: str) -> str:
    """A label's value. Other control characters have no escape there, so they are spelt out."""
    lines = map(printable, value.split("\n"))
    text = "\n".join(lines).encode("utf-8", "backslashreplace").decode()
    return text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
