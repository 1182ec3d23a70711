"""Makes one process of a streaming query's micro-batches."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from spark_lineage.model import OutputColumn, Process, listed
from spark_lineage.model.identity import observed_id
from spark_lineage.model.process import restored

MOST_STREAM_WRITES = 200


class Streams:
    """An application's streaming queries.

    A batch shows only the sources that had new data, so what they show is added up.
    """

    def __init__(self, state: Mapping[str, Any] | None = None) -> None:
        self._reported: dict[str, Any] = dict(state or {})

    def state(self) -> dict[str, Any]:
        return dict(self._reported)

    def forget(self, query: str) -> None:
        self._reported = {k: v for k, v in self._reported.items() if not k.startswith(query)}

    def news(self, query: str, batch: Process, assign: Callable[[Process], str]) -> Process | None:
        """The query's process, if this batch failed or showed anything new."""
        key = f"{query} {observed_id(batch)}"
        known = restored(self._reported[key]) if key in self._reported else None
        process = _merged(known, batch) if known else replace(batch, id=assign(batch))
        if batch.failed:
            return process
        if known and _lineage(process) == _lineage(known):
            return None
        self._reported[key] = process.to_dict()
        if len(self._reported) > MOST_STREAM_WRITES:
            del self._reported[next(iter(self._reported))]
        return process


def _lineage(process: Process) -> object:
    columns = [(column.path, column.sources) for column in process.columns]
    return process.inputs, columns, process.influences, set(process.gaps)


def _merged(known: Process, batch: Process) -> Process:
    columns = {column.path: column for column in known.columns}
    for column in batch.columns:
        columns[column.path] = _both(columns.get(column.path, column), column)
    return replace(
        batch,
        id=known.id,
        inputs=tuple(sorted({*batch.inputs, *known.inputs})),
        views=tuple(sorted({*batch.views, *known.views})),
        columns=tuple(columns.values()),
        influences=listed({*known.influences, *batch.influences}),
        gaps=tuple(dict.fromkeys([*known.gaps, *batch.gaps])),
    )


def _both(known: OutputColumn, new: OutputColumn) -> OutputColumn:
    fields = {field.path: field for field in known.fields}
    fields |= {field.path: _both(fields.get(field.path, field), field) for field in new.fields}
    return (new if new.sources else known)._replace(
        sources=listed({*known.sources, *new.sources}),
        fields=tuple(fields.values()),
        incomplete=known.incomplete or new.incomplete,
    )
