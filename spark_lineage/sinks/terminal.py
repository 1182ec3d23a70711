"""Processes as text for people to read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

import click

from spark_lineage.model import Dependency, Gap, OutputColumn, Process, Source, join_name

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WIDEST_NAME = 32
_WIDEST_LINE = 97


def printable(text: object) -> str:
    """One line that cannot steer a terminal, whatever a name holds."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def describe(process: Process) -> str:
    """Styled with colours, which `click.echo` drops when it is not writing to a terminal."""
    return "\n".join(_lines(process)) + "\n"


def describe_gap(gap: Gap) -> Iterator[str]:
    place = f"{gap.origin}: " if gap.origin else ""
    first, *more = f"{place}{gap.message}".split("\n")
    yield click.style(f"  gap ({gap.reason}) ", fg="yellow") + printable(first)
    yield from (f"      {printable(line)}" for line in more)
    if gap.remedy:
        yield f"      remedy: {printable(gap.remedy)}"


def _lines(process: Process) -> Iterator[str]:
    title = f"{process.operation} {_names(process.outputs)}".strip()
    place = process.origin if process.origin and process.origin.file else process.job
    yield click.style(printable(title), bold=True) + click.style(f"  {printable(place)}", dim=True)
    if process.run and process.failed:
        yield click.style("  failed: ", fg="red") + printable(process.run.error or "")
    if process.inputs:
        yield from _wrapped("  reads ", process.inputs)
    for change in process.changes:
        if change.previous is not None:
            yield f"  was {printable(change.previous)}"
    rows = list(_column_rows(process.columns, qualified=len(process.outputs) > 1))
    width = min(max((len(name) for name, _ in rows), default=0), _WIDEST_NAME)
    for name, sources in rows:
        for index, source in enumerate(sources):
            yield f"  {click.style(('' if index else name).ljust(width), fg='cyan')} <- {source}"
    for dependency in Dependency:
        columns = dict.fromkeys(s.column for s in process.influences if s.dependency is dependency)
        if columns:
            label = dependency.value.lower().replace("_", " ")
            yield from (click.style(line, dim=True) for line in _wrapped(f"  {label}: ", columns))
    for lines in dict.fromkeys(tuple(describe_gap(gap)) for gap in process.gaps):
        yield from lines


def _column_rows(
    columns: Iterable[OutputColumn], *, qualified: bool
) -> Iterator[tuple[str, list[str]]]:
    for column in columns:
        if column.fields:
            yield from _column_rows(column.fields, qualified=qualified)
            continue
        sources = [_source(source) for source in column.sources]
        if column.incomplete and not any(source.opaque for source in column.sources):
            sources.append(click.style("unknown (see the gap)", fg="yellow"))
        name = column.column if qualified and column.column else join_name(column.path)
        yield printable(name), sources or [click.style("no column", dim=True)]


def _source(source: Source) -> str:
    notes = [] if source.dependency is Dependency.IDENTITY else [source.dependency.value.lower()]
    if source.opaque:
        notes = ["possibly"]
    if source.via:
        notes.append(f"via {_names(dict.fromkeys(column.dataset for column in source.via))}")
    remark = click.style(f" ({printable(', '.join(notes))})", dim=True) if notes else ""
    return printable(source.column) + remark


def _wrapped(label: str, items: Iterable[object]) -> Iterator[str]:
    """A list that breaks between names, never inside one."""
    line = ""
    for name in map(printable, items):
        if line and len(label + line + name) > _WIDEST_LINE:
            yield f"{label}{line},"
            label, line = " " * len(label), ""
        line += f", {name}" if line else name
    yield label + line


def _names(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
