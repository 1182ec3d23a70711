"""Feeds what was read of a file to the SQL analyser."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from spark_lineage.model import Dataset, Gap, Origin, Process, ProcessIds, Resolver, process_id
from spark_lineage.sources.readers.source_file import Columns
from spark_lineage.sources.readers.steps import Unread
from spark_lineage.sources.repository.reading import EntryReader, Item
from spark_lineage.sources.repository.schema.tables import Schema
from spark_lineage.sources.sql.catalog import Lookup
from spark_lineage.sources.sql.script.statements import Statement
from spark_lineage.sources.sql.session import Session, Switch

#: In a run of ALTERs, so many of each table list its columns, and so does its last.
_MOST_SCHEMAS_IN_A_ROW = 20


class AnalysisContext(NamedTuple):
    """What all the files of one analysis share."""

    resolver: Resolver
    schema: Schema
    literals: bool = False


class Script:
    """One entry file in progress, with all that it calls."""

    def __init__(self, context: AnalysisContext, lookup: Lookup | None = None) -> None:
        self._schema = context.schema
        self._failures: Counter[str] = Counter()
        self._ids: dict[str, ProcessIds] = {}
        self.session = Session(
            resolver=context.resolver,
            literals=context.literals,
            lookup=lookup or context.schema.lookup,
        )

    def run(self, items: Iterable[Item]) -> Iterator[Process]:
        return _without_passing_schemas(self._processes(items))

    def _processes(self, items: Iterable[Item]) -> Iterator[Process]:
        for item in items:
            if isinstance(item, Statement):
                yield from self._statement(item)
            elif isinstance(item, Switch):
                self._current = item
                if self.session.switch(item):
                    self._schema.prepare(self.session)
            elif isinstance(item, Unread):
                yield self._unknown(item.gap.origin, (item.gap,), may_write=item.may_write)
            else:
                yield self._numbered(item)

    def converse(self, reading: EntryReader) -> Iterator[Process]:
        """As `run`, for code that asks for the columns of its DataFrames on the way."""
        return _without_passing_schemas(self._conversation(reading))

    def _conversation(self, reading: EntryReader) -> Iterator[Process]:
        done: list[Process] = []

        def columns_of(items: Iterable[Item], number: int) -> Columns | None:
            for process in self._processes(items):
                done.append(process)
            return self.session.frame_columns(number)

        reading.answer_with(columns_of)
        for process in self._processes(reading):
            yield from (*done, process)
            done.clear()
        yield from done

    def _statement(self, statement: Statement) -> Iterable[Process]:
        text, origin, lines, gaps, frame = statement
        if frame is not None:
            processes = self.session.run_frame(frame, text, origin, lines)
        else:
            processes = self.session.run(text, origin, lines) if text else []
        if not gaps:
            return processes
        if processes:
            return [replace(process, gaps=(*process.gaps, *gaps)) for process in processes]
        return [self._unknown(origin, gaps, may_write=not text)]

    def _numbered(self, process: Process) -> Process:
        job = self._current.job
        ids = self._ids.setdefault(job, ProcessIds(job))
        number = ids.assign(process.operation, process.outputs, process.inputs)
        return replace(process, id=number, job=job)

    def _unknown(self, origin: Origin | None, gaps: tuple[Gap, ...], *, may_write: bool) -> Process:
        job = self._current.job
        self._failures[job] += 1
        return Process(
            # Counted downwards, to stay clear of the session's own unreadable statements.
            id=process_id(job, "UNKNOWN", (), -self._failures[job]),
            job=job,
            engine=self._current.dialect,
            operation="UNKNOWN",
            evidence="declared",
            origin=origin,
            gaps=gaps,
            may_write=may_write,
        )


def _without_passing_schemas(processes: Iterable[Process]) -> Iterator[Process]:
    """Were each ALTER to list all columns, a table's whole history would grow with the square."""

    def only_alters(process: Process) -> bool:
        return process.operation == "ALTER_TABLE" and not process.columns

    for are_alters, run in groupby(processes, only_alters):
        if not are_alters:
            yield from run
            continue
        held: list[Process] = []
        counts: Counter[tuple[Dataset, ...]] = Counter()
        last: dict[tuple[Dataset, ...], int] = {}
        for process in run:
            tables = process.outputs
            counts[tables] += 1
            if tables in last:
                held[last[tables]] = _without_schema(held[last[tables]])
            if counts[tables] > _MOST_SCHEMAS_IN_A_ROW:
                last[tables] = len(held)
            if last:
                held.append(process)
            else:
                yield process
        yield from held


def _without_schema(process: Process) -> Process:
    outputs = tuple(replace(table, schema=()) for table in process.outputs)
    changes = [each._replace(dataset=replace(each.dataset, schema=())) for each in process.changes]
    return replace(process, outputs=outputs, changes=tuple(changes))
