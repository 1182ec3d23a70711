"""Turns a batch of records into rows, with a fixed number of statements."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Column as SqlColumn
from sqlalchemy import Connection, Table, bindparam, insert, select, update

from spark_lineage.graph import Edge
from spark_lineage.model import Column, Dataset
from spark_lineage.store import tables as t
from spark_lineage.store.database import insert_missing
from spark_lineage.store.values import (
    Json,
    chunks,
    dataset_id,
    dumps,
    name_digest,
    path_text,
    storable,
    zipped,
)
from spark_lineage.store.writing import twins
from spark_lineage.store.writing.records import ProcessRecord, description, has_comments

_n = t.nodes.c


def existing(connection: Connection, column: SqlColumn[str], values: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for some in chunks(values):
        found.update(connection.scalars(select(column).where(column.in_(some))))
    return found


def _keys(connection: Connection, column: SqlColumn[str], values: Iterable[str]) -> dict[str, int]:
    query = select(column, column.table.c.pk)
    return {
        value: pk
        for some in chunks(values)
        for value, pk in connection.execute(query.where(column.in_(some)))
    }


def _nodes(connection: Connection, ids: Iterable[str]) -> list[Any]:
    query = select(_n.id, _n.pk, _n.name)
    return [row for some in chunks(ids) for row in connection.execute(query.where(_n.id.in_(some)))]


def _folders_above(dataset: Dataset) -> list[Dataset]:
    if dataset.kind != "path":
        return []
    scheme, separator, rest = dataset.name.partition("://")
    pieces = rest.split("/")
    return [
        replace(dataset, name=scheme + separator + ("/".join(pieces[:end]) or "/"))
        for end in range(1, len(pieces))
        if any(pieces[end:])
    ]


class RowMaker:
    """Making one adds the records' nodes."""

    def __init__(self, connection: Connection, records: Sequence[ProcessRecord]) -> None:
        self._connection = connection
        datasets = {dataset_id(d): d for d in set().union(*(r.datasets for r in records))}
        rows = {id_: _node(d.kind, d.namespace, d.name) for id_, d in datasets.items()}
        rows |= {r.process.id: _node("process", "", r.process.job) for r in records}
        found = _nodes(connection, rows)
        new = sorted(rows.keys() - {row.id for row in found})
        # Always in the order of their ids, or two writers could wait for each other.
        self._insert_missing(t.nodes, [{"id": id_, **rows[id_]} for id_ in new])
        found += _nodes(connection, new)
        #: The key of each node, by its id.
        self.keys: dict[str, int] = {id_: key for id_, key, _ in found}
        self._datasets = {dataset: self.keys[id_] for id_, dataset in datasets.items()}
        self._renamed = {id_: rows[id_] for id_, _, name in found if name != rows[id_]["name"]}
        self._insert_missing(
            t.names,
            [{"digest": name_digest(rows[id_]["name"]), "node": self.keys[id_]} for id_ in new],
        )
        self._insert_missing(
            t.folders,
            [
                {"folder": dataset_id(folder), "node": self.keys[id_]}
                for id_ in new
                if id_ in datasets
                for folder in _folders_above(datasets[id_])
            ],
        )

    def write(self, records: Sequence[ProcessRecord]) -> list[Json]:
        """The rows of their events."""
        self._names(records)
        shapes = self._shapes(records)
        rows = [self._event(record, shapes) for record in records]
        self._insert(t.events, rows)
        self._sightings(records, _keys(self._connection, t.events.c.id, (r.id for r in records)))
        self._documents(records)
        return rows

    def sighted(self, records: Iterable[ProcessRecord]) -> set[int]:
        return {self._datasets[each.dataset] for record in records for each in record.sightings}

    def _insert(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self._connection.execute(insert(table), rows)

    def _insert_missing(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self._connection.execute(insert_missing(table, self._connection), rows)

    def _names(self, records: Sequence[ProcessRecord]) -> None:
        # Only a purge changes a job's name, and a later event changes it back.
        renamed = {r.process.id for r in records} & self._renamed.keys()
        if rows := [{"key": self.keys[id_], **self._renamed[id_]} for id_ in renamed]:
            self._connection.execute(update(t.nodes).where(_n.pk == bindparam("key")), rows)
        names = {(name_digest(a), self.keys[r.process.id]) for r in records for a in r.aliases}
        self._insert_missing(t.names, [{"digest": name, "node": node} for name, node in names])

    def _shapes(self, records: Sequence[ProcessRecord]) -> dict[str, int]:
        shaped = {record.shape: record for record in records if record.shape}
        keys = _keys(self._connection, t.shapes.c.digest, shaped)
        new = {shape: self.keys[r.process.id] for shape, r in shaped.items() if shape not in keys}
        rows = [
            {"digest": shape, "process": process, **twins.traits(shaped[shape].process)}
            for shape, process in new.items()
        ]
        self._insert(t.shapes, rows)
        keys |= _keys(self._connection, t.shapes.c.digest, new)
        flows, edges = [], []
        for shape, process in new.items():
            record = shaped[shape]
            edges += [self._edge(keys[shape], edge) for edge in record.edges]
            flows += [
                {
                    "shape": keys[shape],
                    "source": self._datasets[source] if source else process,
                    "target": self._datasets[target] if target else process,
                    "kind": kind,
                    "named": named,
                }
                for source, target, kind, named in record.flows
            ]
        self._insert(t.flows, flows)
        self._insert(t.edges, edges)
        return keys

    def _column_key(self, column: Column) -> int:
        root = storable(column.path[0]) if column.path else None
        return t.column_key(self._datasets[column.dataset], root)

    def _edge(self, shape: int, edge: Edge) -> Json:
        via = [[self._datasets[view], path_text(path)] for view, path in edge.via]
        return {
            "shape": shape,
            "source": self._column_key(edge.source),
            "source_column": path_text(edge.source.path),
            "target": self._column_key(edge.target),
            "target_column": path_text(edge.target.path),
            "kind": edge.kind,
            "dependency": edge.dependency.value,
            "by_name": edge.by_name,
            "possible": edge.possible,
            "route": dumps([edge.functions, via]) if edge.functions or via else None,
        }

    def _event(self, record: ProcessRecord, shapes: Mapping[str, int]) -> Json:
        return {
            "id": record.id,
            "process": self.keys[record.process.id],
            "at": record.at,
            "evidence": record.evidence,
            "status": record.status,
            "shape": shapes[record.shape] if record.shape else None,
            "version": record.version,
            "document": record.document,
            "summary": record.summary,
            "run": record.run,
            "received": record.received,
            "project": record.project,
        }

    def _sightings(self, records: Sequence[ProcessRecord], events: Mapping[str, int]) -> None:
        rows, descriptions = [], {}
        for record in records:
            for sighting in record.sightings:
                key = self._datasets[sighting.dataset]
                digest, body, named = description(sighting.dataset)
                descriptions[digest] = {"dataset": key, "body": body, "named": named}
                other = self._datasets[sighting.other] if sighting.other else None
                keys = {"dataset": key, "event": events[record.id], "other": other}
                said = {"description": digest, "commented": has_comments(body)}
                if record.project:
                    said |= {"weight": sighting.weight - t.OUTRANKED, "commented": False}
                rows.append({**sighting._asdict(), **keys, **said, "sequence": record.sequence})
        known = existing(self._connection, t.descriptions.c.digest, descriptions)
        new = [{"digest": key, **row} for key, row in descriptions.items() if key not in known]
        self._insert(t.descriptions, new)
        self._insert(t.sightings, rows)

    def _documents(self, records: Sequence[ProcessRecord]) -> None:
        documents = {record.document: record for record in records}
        known = existing(self._connection, t.documents.c.digest, documents)
        rows = [
            {"digest": key, "process": self.keys[r.process.id], "body": zipped(r.body)}
            for key, r in documents.items()
            if key not in known
        ]
        self._insert(t.documents, rows)


def _node(kind: str, namespace: str, name: str) -> Json:
    name = storable(name)
    return {"kind": kind, "namespace": storable(namespace), "name": name, "lowered": name.lower()}
