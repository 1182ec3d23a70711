"""The steps from a logged record to a process that are the same for each engine.

The edges are the engine's. A record does not say what kind of statement ran, nor whether a value
was copied or aggregated, so those come from parsing its text.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from spark_lineage.model import (
    Change,
    Column,
    Dataset,
    Dependency,
    Field,
    Gap,
    Origin,
    OutputColumn,
    Process,
    Resolver,
    Run,
    Source,
    listed,
)
from spark_lineage.model.identity import logged_query_id
from spark_lineage.sources.sql.catalog import Table
from spark_lineage.sources.sql.session import Session

Json = Mapping[str, Any]


class RecordTranslator(ABC):
    engine: ClassVar[str]

    def __init__(self, job: str, resolver: Resolver, *, literals: bool) -> None:
        self.job = job
        self._resolver = resolver
        self._literals = literals

    @abstractmethod
    def processes(self, record: Json, origin: Origin) -> list[Process]: ...

    def _parsed(
        self, record: Json, origin: Origin, database: str, logged: Sequence[Column]
    ) -> list[Process]:
        """What the record's text says. There is at least one process, whose id may be empty."""

        def lookup(dataset: Dataset) -> Table | None:
            """The columns that the record names are enough to tell whose each one is."""
            names = [c.path[0] for c in logged if c.dataset.parts[-1] == dataset.parts[-1]]
            schema = tuple(map(Field, dict.fromkeys(names)))
            return Table(replace(dataset, schema=schema)) if schema else None

        session = Session(
            self.engine,
            job=self.job,
            resolver=self._resolver,
            database=database,
            literals=self._literals,
            lookup=lookup,
        )
        unknown = Process(
            id="", job=self.job, engine=self.engine, operation="UNKNOWN", evidence="observed"
        )
        return session.run(record["queryText"].strip().rstrip(";"), origin) or [unknown]

    def _observed(
        self,
        parsed: Process,
        origin: Origin,
        run: Run,
        columns: Sequence[OutputColumn],
        influences: Sequence[Source],
        *,
        inputs: Iterable[Dataset] = (),
        outputs: Iterable[Dataset] = (),
        gaps: Iterable[Gap] = (),
    ) -> Process:
        """`inputs` and `outputs` are in addition to those that the columns show."""
        sources = [*influences, *(source for column in columns for source in column.sources)]
        read = tuple(sorted({source.column.dataset for source in sources}.union(inputs)))
        written = tuple(sorted({c.dataset for c in columns if c.dataset}.union(outputs)))
        operation = parsed.operation
        if operation == "UNKNOWN" and not written:
            operation = "SELECT"
        kinds = [change.kind for change in parsed.changes if change.kind in ("CREATE", "OVERWRITE")]
        return Process(
            id=logged_query_id(self.job, operation, read, written, columns),
            job=self.job,
            engine=self.engine,
            operation=operation,
            evidence="observed",
            origin=origin,
            inputs=read,
            outputs=written,
            columns=tuple(columns),
            influences=listed(influences),
            gaps=tuple(gaps),
            changes=tuple(Change(kind, dataset) for kind in kinds for dataset in written),
            sql=parsed.sql,
            run=run,
        )


def typed(columns: Iterable[Column], parsed: Iterable[Source], usual: Dependency) -> list[Source]:
    """Each column, with the kinds of dependency that the text shows for it."""
    kinds: dict[tuple[str, ...], set[Dependency]] = {}
    for (dataset, path), dependency, *_ in parsed:
        kinds.setdefault((*dataset.parts[-1:], *path[:1]), set()).add(dependency)
    return [
        Source(column, dependency)
        for column in columns
        for dependency in kinds.get((column.dataset.parts[-1], column.path[0]), [usual])
    ]
