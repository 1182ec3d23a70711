"""Turns one of Impala's lineage records into a process."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from spark_lineage.model import (
    Column,
    Dataset,
    Dependency,
    Gap,
    Origin,
    OutputColumn,
    Process,
    Run,
    Source,
    digest,
    listed,
)
from spark_lineage.sources.lineage_log.records import Json, RecordTranslator, typed

#: A record does not name the session's database.
_UNKNOWN_DATABASE = "\ue0ff"
_IDENTIFIER = re.compile(r"\w+")


class Translator(RecordTranslator):
    engine = "impala"

    def processes(self, record: Json, origin: Origin) -> list[Process]:
        process = self.process(record, origin)
        if not record.get("tableLocation") or len(process.outputs) != 1:
            return [process]
        return [_stored_at(process, self._resolver.path(record["tableLocation"], globs=False))]

    def process(self, record: Json, origin: Origin) -> Process:
        vertices = {vertex["id"]: vertex for vertex in record["vertices"]}
        logged = [self._column(vertex) for vertex in vertices.values() if vertex.get("metadata")]
        parsed = self._parsed(record, origin, _UNKNOWN_DATABASE, logged)[0]
        edges = list(record["edges"])
        if not edges:
            return self._without_edges(record, parsed, origin)
        targets = list(dict.fromkeys(target for edge in edges for target in edge["targets"]))
        values: dict[Any, set[Column]] = {target: set() for target in targets}
        windows: dict[Any, set[Column]] = {target: set() for target in targets}
        predicates: set[Column] = set()
        for edge in edges:
            sources = {self._column(vertices[source]) for source in edge["sources"]}
            if edge["edgeType"] != "PROJECTION" and len(set(edge["targets"])) == len(targets):
                predicates |= sources
                continue
            for target in edge["targets"]:
                (values if edge["edgeType"] == "PROJECTION" else windows)[target] |= sources
        writes = bool(parsed.outputs) or all("metadata" in vertices[t] for t in targets)
        columns = []
        for position, target in enumerate(targets):
            dataset, path = self._target(vertices[target], position, parsed, writes=writes)
            twin = next((c for c in parsed.columns if c.path == path), None)
            found = [
                *typed(values[target], twin.sources if twin else (), Dependency.TRANSFORMATION),
                *(Source(column, Dependency.WINDOW) for column in windows[target]),
            ]
            place = None if writes else position
            columns.append(OutputColumn(dataset, path, listed(set(found)), place))
        influences = typed(predicates, parsed.influences, Dependency.FILTER)
        return self._built(record, parsed, origin, columns, influences)

    def _column(self, vertex: Json) -> Column:
        label = vertex["vertexId"].lower()
        table = (vertex.get("metadata") or {}).get("tableName", "").lower()
        parts = label.split(".")
        if not table and len(parts) < 3:
            raise KeyError("metadata")
        table = table or ".".join(parts[:2])
        root, *nested = label.removeprefix(f"{table}.").split(".")
        path = [root]
        for part in nested:
            if part in ("key", "value", "pos"):  # of a map or an array, or a field of that name
                break
            if part != "item":
                path.append(part)
        return self._resolver.table(table.split(".")).column(*path)

    def _target(
        self, vertex: Json, position: int, parsed: Process, *, writes: bool
    ) -> tuple[Dataset | None, tuple[str, ...]]:
        if writes:
            dataset, path = self._column(vertex)
            return replace(
                dataset, category=parsed.outputs[0].category if parsed.outputs else None
            ), path
        # The label of an unnamed expression is its text, literals and all.
        label = vertex["vertexId"].lower()
        named = _IDENTIFIER.fullmatch(label) and not label[0].isdigit()
        return None, (label if named else f"_c{position}",)

    def _built(
        self,
        record: Json,
        parsed: Process,
        origin: Origin,
        columns: list[OutputColumn],
        influences: list[Source],
    ) -> Process:
        process = self._observed(parsed, origin, _run(record), columns, influences)
        if process.inputs or not parsed.inputs:
            return process
        message = "the statement reads a table but none of its columns, so Impala does not log it"
        remedy = "Parse the statement's text too."
        gap = Gap("unknown_source", message, remedy, origin, subject=parsed.inputs[0].name)
        return replace(process, gaps=(gap,))

    def _without_edges(self, record: Json, parsed: Process, origin: Origin) -> Process:
        """DDL, such as CREATE EXTERNAL TABLE: only the text says what it concerns."""
        if not any(_UNKNOWN_DATABASE in dataset.name for dataset in parsed.datasets):
            if parsed.id:
                return replace(parsed, evidence="declared", origin=origin)
            return self._built(record, parsed, origin, [], [])
        message = "the record has no edges, and does not say which database its tables are in"
        gap = Gap("unknown_source", message, "Parse the statement with --database.", origin)
        bare = self._built(record, replace(parsed, inputs=()), origin, [], [])
        return replace(bare, gaps=(gap,))


def _stored_at(process: Process, folder: Dataset) -> Process:
    """Where Impala put an external table. The text may name no folder, or no file system."""
    (table,) = process.outputs
    placed = replace(table, location=folder, category=table.category or "external")
    return replace(
        process,
        inputs=tuple(folder if read == table.location else read for read in process.inputs),
        outputs=(placed,),
        columns=tuple(c._replace(dataset=placed) for c in process.columns),
        changes=tuple(
            change._replace(dataset=placed) if change.dataset == table else change
            for change in process.changes
        ),
    )


def _run(record: Json) -> Run:
    started = int(float(record["timestamp"]) * 1000)
    ended = int(float(record.get("endTime") or record["timestamp"]) * 1000)
    identity = record.get("queryId") or digest(str(record.get("hash")), str(started))
    user = record.get("user")
    return Run(str(identity), started, max(started, ended), user=str(user) if user else None)
