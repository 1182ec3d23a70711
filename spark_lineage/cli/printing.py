"""Prints and delivers the processes that a command finds."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import click

from spark_lineage.model import Gap, Process
from spark_lineage.settings import Settings
from spark_lineage.sinks.encoding import json_bytes
from spark_lineage.sinks.registry import destinations
from spark_lineage.sinks.terminal import describe, printable
from spark_lineage.sinks.whole_names import HeldBack, with_whole_names
from spark_lineage.sources.repository.failures import unreadable

if TYPE_CHECKING:
    from spark_lineage.sinks.delivery import Route

format_option = click.option(
    "--format",
    "form",
    type=click.Choice(("text", "json", "atlas", "openlineage", "html"), case_sensitive=False),
    default="text",
    help="What to print. json, atlas and openlineage print one object a line.",
)


class Printer:
    """Prints and delivers processes. It checks the destinations when it is made."""

    def __init__(self, form: str, settings: Settings) -> None:
        self._form = form
        self._settings = settings
        self._sending = bool(destinations(settings))
        self._one_screen = sys.stdout.isatty() and sys.stderr.isatty()
        self._failed = False
        self._held_back = HeldBack()
        #: Whether something that could not be read fails the command, or is only a warning.
        self.fails_on: Callable[[Gap], bool] = lambda _: True

    def run(self, processes: Iterable[Process], route: Route | None = None) -> int:
        """Print the processes as they come, deliver them, and give the exit status."""
        shown = self._shown(processes)
        status = self._deliver(shown, route) if self._sending else 0
        for _ in shown:
            pass
        for line in self._held_back.lines():
            click.echo(printable(line), err=True)
        return status or int(self._failed)

    def _deliver(self, processes: Iterable[Process], route: Route | None) -> int:
        from spark_lineage.sinks.delivery import deliver

        # Settings are written to the spool, and a variable's value may be a secret.
        report = deliver(processes, self._settings.updated({"variables": {}, "paths": {}}), route)
        if report.held_back:
            self._held_back = HeldBack()  # once is enough
        for line in report.lines():
            click.echo(line, err=True)
        return report.exit_status

    def _shown(self, processes: Iterable[Process]) -> Iterator[Process]:
        kept, count = [], 0
        for process in processes:
            count += 1
            failures = unreadable(process)
            for gap in failures:
                self.complain(gap)
            if self._form == "html":
                kept.append(process)
            elif self._form != "text":
                self._write(
                    b"".join(json_bytes(record) + b"\n" for record in self._records(process))
                )
            elif not (failures and self._one_screen and process.operation == "UNKNOWN"):
                self._write(describe(process) + "\n")
            yield process
        if self._form == "html":
            from spark_lineage.web.export import page_of

            self._write(page_of(kept, settings=self._settings).encode("utf-8", "replace"))
        if not count:
            click.echo("found nothing that reads or writes data", err=True)

    def complain(self, gap: Gap) -> None:
        """Report something that could not be read."""
        level = "error" if self.fails_on(gap) else "warning"
        self._failed |= level == "error"
        cause, *excerpt = map(printable, gap.message.split("\n"))
        place = f"{printable(gap.origin)}: " if gap.origin else ""
        lines = [f"{place}{level}: {cause}", *(f"    {line}" for line in excerpt)]
        lines += [f"    {printable(gap.remedy)}"] if gap.remedy else []
        click.echo("\n".join(lines), err=True)

    def _records(self, process: Process) -> Iterable[object]:
        if self._form == "json":
            return [process.to_dict()]
        whole = with_whole_names(process)
        if whole is None:
            self._held_back.note(process)
            return []
        if self._form == "atlas":
            from spark_lineage.sinks.atlas import messages

            return messages(whole, self._settings)
        from spark_lineage.sinks.openlineage import events

        return events(whole, self._settings)

    def _write(self, output: str | bytes) -> None:
        if isinstance(output, str):
            encoding = sys.stdout.encoding or "utf-8"
            output = output.encode(encoding, "backslashreplace").decode(encoding)
        try:
            click.echo(output, nl=False)
        except BrokenPipeError:
            if not self._sending:
                raise
            # `| head` has seen enough, but the destinations have not.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
