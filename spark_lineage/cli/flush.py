"""`spark-lineage flush`: finish what jobs and commands left in the spool."""

from __future__ import annotations

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator

import click

from spark_lineage.cli.options import spool_option, with_settings
from spark_lineage.collector import fewer_collections
from spark_lineage.errors import LineageError, UsageError
from spark_lineage.listener.harvest import Harvester
from spark_lineage.settings import Settings
from spark_lineage.settings.general import SPOOL
from spark_lineage.sinks import registry
from spark_lineage.sinks.delivery import Delivery, Outbox, Report
from spark_lineage.sinks.terminal import printable

_WATCH_SECONDS = 2.0
_SWITCH_SECONDS = 0.0005


@click.command("flush")
@spool_option
@click.option(
    "--to", "only", multiple=True, metavar="URL", help="Send only what waits for this destination."
)
@click.option("--watch", is_flag=True, help="Keep delivering until interrupted.")
@click.option("--resend", is_flag=True, help="Try again what was set aside.")
@click.option("--redirect", metavar="URL", help="Send what waits for this URL to --to instead.")
@click.option("--discard", metavar="URL", help="Delete what waits for this URL, for good.")
@with_settings("spool")
def command(
    settings: Settings,
    only: tuple[str, ...],
    watch: bool,
    resend: bool,
    redirect: str | None,
    discard: str | None,
) -> None:
    """Deliver the lineage that waits in the spool.

    Exits 3 if any still waits, or was set aside on this run.
    """
    if redirect and not only:
        raise UsageError("--redirect needs --to, for the new destination")
    if only:
        settings = settings.updated({"to": only}, "--to")
    chosen = registry.destinations(settings) if only else None
    if redirect and (not chosen or registry.normalised(redirect) in chosen):
        raise UsageError("--redirect needs a --to that is another destination")
    with _tuned(), Harvester(settings) as harvester, Delivery(settings) as delivery:
        flush = _Flush(harvester, delivery, chosen)
        flush.harvest()
        with delivery.outbox.errors_named():
            for url in chosen or ():
                delivery.outbox.queue(url).mend()
        if discard:
            _move(delivery.outbox, registry.normalised(discard), ())
        if redirect and chosen:
            _move(delivery.outbox, registry.normalised(redirect), chosen)
        if resend:
            for url in flush.urls():
                notes: list[str] = []
                delivery.outbox.resend(url, notes)
                _show(notes)
        if watch:
            _say(f"Watching {settings[SPOOL] or delivery.outbox.folder.parent}")
            flush.watch()
            return
        folder = delivery.outbox.folder.parent
        if (given := settings[SPOOL]) and "://" not in given and not folder.exists():
            _say(f"There is no spool in {folder}.")
        if not flush.once():
            raise SystemExit(3)


@contextlib.contextmanager
def _tuned() -> Iterator[None]:
    """Kafka's thread needs the interpreter briefly and often, and would wait 5 ms each time."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        with fewer_collections():
            yield
    finally:
        sys.setswitchinterval(usual)


def _move(outbox: Outbox, url: str, targets: tuple[str, ...]) -> None:
    notes: list[str] = []
    moved = outbox.move(url, targets, notes)
    _show([f"{url}: {moved} {'redirected' if targets else 'discarded'}", *notes])


def _show(lines: list[str]) -> None:
    for line in lines:
        click.echo(printable(line))


def _say(line: str) -> None:
    click.echo(printable(line), err=True)


class _Flush:
    def __init__(
        self, harvester: Harvester, delivery: Delivery, chosen: tuple[str, ...] | None
    ) -> None:
        self._harvester = harvester
        self._delivery = delivery
        self._chosen = chosen
        self._problems: list[str] = []
        self._said: set[str] = set()
        self._unharvested = 0

    def harvest(self) -> None:
        """Turn the listener's snapshots into records. A fault here must not stop delivery."""
        try:
            report = self._harvester.run()
            self._problems, self._unharvested = list(report.problems), report.waiting
        except LineageError as error:
            self._problems, self._unharvested = [str(error)], 1

    def urls(self) -> list[str]:
        unreadable: list[str] = []
        urls = self._delivery.outbox.urls(unreadable, self._chosen)
        self._problems += unreadable
        self._unharvested += len(unreadable)
        return urls

    def once(self) -> bool:
        """Whether everything was delivered."""
        report = self._delivery.deliver(urls=self.urls(), thorough=True)
        # Snapshots may have waited only for room in the outbox.
        latest = report
        while self._unharvested and latest.sent:
            self.harvest()
            latest = self._delivery.deliver(urls=self.urls(), thorough=True)
            report = report.then(latest)
        for problem in dict.fromkeys(self._problems):
            _say(problem)
        news = Report(tuple(outcome for outcome in report.destinations if outcome.has_news))
        if lines := [*news.lines(), *self._left_behind(report)]:
            _show(lines)
        elif not self._unharvested:
            click.echo("Nothing waits: 0 sent.")
        return report.complete and not self._unharvested

    def _left_behind(self, report: Report) -> list[str]:
        lines = []
        fresh = {outcome.url: outcome.set_aside for outcome in report.destinations}
        for url in self._delivery.outbox.urls():
            queue = self._delivery.outbox.queue(url)
            if url not in fresh and (waiting := queue.count()):
                lines.append(f"{url}: {waiting} waiting, not named by --to")
            if (earlier := len(queue.refusals.files()) - fresh.get(url, 0)) > 0:
                first = next(queue.refusals.read(), "")
                lines.append(f"{url}: {earlier} set aside earlier, for --resend: {first}")
        return lines

    def watch(self) -> None:
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        while True:
            try:
                self._tell(self._delivery.deliver(0, urls=self.urls()))
            except LineageError as error:
                self._problems.append(str(error))
                self._tell(Report())
            if stop.wait(_WATCH_SECONDS):
                break
            self.harvest()
        self._tell(self._delivery.deliver(_WATCH_SECONDS))

    def _tell(self, report: Report) -> None:
        """Say what is new. A problem that lasts is said once."""
        problems = set(self._problems)
        for problem in sorted(problems - self._said):
            _say(problem)
        for outcome in report.destinations:
            problem = f"{outcome.url} {outcome.problem}"
            if outcome.sent or outcome.notes or (outcome.problem and problem not in self._said):
                _show(outcome.lines())
            problems.add(problem)
        self._said = problems
