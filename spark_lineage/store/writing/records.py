"""All that the store keeps of one process, worked out before the database is touched."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from spark_lineage.graph import Edge, edges_of
from spark_lineage.graph.edges import nested_paths
from spark_lineage.model import Column, Dataset, FieldPath, Operation, OutputColumn, Process, digest
from spark_lineage.model.encoding import encode_dataset
from spark_lineage.sinks.openlineage.names import job_name
from spark_lineage.store.values import Json, dumps, field_paths, now, path_text

#: The evidence of a run that has started and not yet ended.
UNFINISHED = "unfinished"
# These change with a literal or with a moved line, so they make no new version.
_INCIDENTAL = {"digest", "rows_digest", "origin", "steps", "spelling", "links"}


class DatasetMention(NamedTuple):
    dataset: Dataset
    role: str
    change: str | None
    other: Dataset | None
    life: int
    weight: int
    at: int


class NodeFlow(NamedTuple):
    """An edge between two nodes. None stands for the process itself."""

    source: Dataset | None
    target: Dataset | None
    kind: str
    named: str


@dataclass(frozen=True)
class ProcessRecord:
    process: Process
    at: int
    #: Whether `at` is only when it arrived.
    untimed: bool = False
    #: Its place among the declarations that arrived with it.
    sequence: int = 0
    unfinished: bool = False
    #: The OpenLineage run that it was put together from.
    received: str | None = None
    #: Other names of the process.
    aliases: tuple[str, ...] = ()
    #: The project whose manifest lists it.
    project: str | None = None
    #: Another producer's namespace for its job.
    namespace: str | None = None

    @property
    def evidence(self) -> str:
        return UNFINISHED if self.unfinished and not self._streams else self.process.evidence

    @property
    def _streams(self) -> bool:
        return bool(self.namespace and self.process.run and self.process.run.streaming)

    @cached_property
    def effective(self) -> Process:
        """What it did to data. Another producer's stream has moved some, however it ended."""
        if self._streams and (run := self.process.run) and self.process.failed:
            return replace(self.process, run=run._replace(status="succeeded"))
        return self.process

    @property
    def status(self) -> str | None:
        run = self.process.run
        return "running" if self.unfinished else run.status if run else None

    @cached_property
    def _json(self) -> Json:
        return self.process.to_dict()

    @cached_property
    def body(self) -> str:
        return dumps({key: value for key, value in self._json.items() if key != "run"})

    @cached_property
    def document(self) -> str:
        return digest(self.body)

    @cached_property
    def run(self) -> str | None:
        return dumps(self._json["run"]) if self.process.run else None

    @cached_property
    def id(self) -> str:
        return digest(self.document, self.run or "", str(self.at), self.received or "")

    @cached_property
    def version(self) -> str:
        return digest(dumps(_essential({**self._json, "run": None})))[:12]

    @property
    def summary(self) -> str:
        process, origin = self.process, self.process.origin
        namespace = self.namespace or self.project
        return dumps(
            {
                "engine": process.engine,
                "operation": process.operation,
                "origin": str(origin._replace(column=None)) if origin and origin.file else None,
                "gaps": len(process.gaps),
                **({"namespace": namespace} if namespace else {}),
            }
        )

    @cached_property
    def edges(self) -> list[Edge]:
        """The edges, without those between a table and its storage, which `flows` has."""
        edges = (edge for edge in edges_of(self.effective) if edge.kind != "location")
        return list(dict.fromkeys(edge._replace(origin=None) for edge in edges))

    @cached_property
    def flows(self) -> list[NodeFlow]:
        return [] if self.effective.failed else list(_flows(self.effective, self.edges))

    @cached_property
    def shape(self) -> str | None:
        """The same for the same edges. A failed run, or one that tells nothing, changes none."""
        if self.effective.failed or not (self.process.inputs or self.process.outputs):
            return None
        return digest(self.process.id, repr(self.flows), *map(_edge_text, self.edges))

    @cached_property
    def sightings(self) -> list[DatasetMention]:
        return list(_sightings(self))

    @cached_property
    def datasets(self) -> set[Dataset]:
        ends = {column.dataset for edge in self.edges for column in edge[:2]}
        return ends | {sighting.dataset for sighting in self.sightings}


def record_of(
    process: Process,
    sent: int | None = None,
    arrived: int | None = None,
    place: int = 0,
    project: str | None = None,
) -> ProcessRecord:
    """A process's record, timed by its run's end, else when it was sent, else when it arrived."""
    at = process.run.ended if process.run else sent
    when = (arrived or now()) if at is None else at
    aliases = (f"job {job_name(process)}",)
    sequence = place if at is None else 0
    record = ProcessRecord(process, when, at is None, sequence, aliases=aliases, project=project)
    # Worked out now, so that other writers need not wait for it.
    _ = record.document, record.version, record.shape, record.datasets
    return record


def _essential(value: Any) -> Any:
    if type(value) is dict:
        return {key: _essential(item) for key, item in value.items() if key not in _INCIDENTAL}
    return [_essential(item) for item in value] if type(value) is list else value


def _edge_text(edge: Edge) -> str:
    (source, source_path), (target, target_path) = edge[:2]
    return repr(
        (source.namespace, source.name, source_path, target.namespace, target.name, target_path)
    ) + repr((edge.kind, edge.dependency.value, *edge[6:]))


def _flows(process: Process, edges: list[Edge]) -> Iterator[NodeFlow]:
    for table, storage in dict.fromkeys(process.storage_links()):
        attached = storage in process.inputs and table in process.outputs
        yield NodeFlow(storage, table, "attached" if attached else "location", "[]")
    moves = any(edge.kind == "dataset" for edge in edges)
    operation = Operation.of(process.operation)
    if not operation.moves_data and not moves and (operation.clears or not process.gaps):
        return  # it belongs in its table's history, and would only clutter the graph
    read = _named(
        [*process.also_reads, *(edge.source for edge in edges if edge.kind in ("column", "view"))]
    )
    if not process.outputs:  # it has no edges
        sources = [*process.influences, *(s for c in process.columns for s in c.sources)]
        read = _named([*process.also_reads, *(c for s in sources for c in (s.column, *s.via))])
    written = _named(_written(process.columns))
    for dataset in process.inputs:
        yield NodeFlow(dataset, None, "read", read.get(dataset, "[]"))
    for dataset in process.views:
        yield NodeFlow(dataset, None, "view", read.get(dataset, "[]"))
    for dataset in process.outputs:
        yield NodeFlow(None, dataset, "write", written.get(dataset, "[]"))


def _written(columns: Iterable[OutputColumn]) -> Iterator[Column]:
    for column in columns:
        if column.column is not None:
            yield column.column
            yield from _written(column.fields)


def _named(columns: Iterable[Column]) -> dict[Dataset, str]:
    found: dict[Dataset, dict[FieldPath, None]] = {}
    for dataset, path in columns:
        if path:
            found.setdefault(dataset, {})[path] = None
    return {dataset: dumps(list(map(path_text, paths))) for dataset, paths in found.items()}


def _sightings(record: ProcessRecord) -> Iterator[DatasetMention]:
    process = record.effective
    if process.failed:
        for dataset in process.outputs:
            yield DatasetMention(
                dataset=_bare(dataset),
                role="failed",
                change=None,
                other=None,
                life=0,
                weight=0,
                at=record.at,
            )
        return
    roles = {link.storage: (link.storage, "storage") for link in process.storage_links()}
    changes: dict[Dataset, tuple[str | None, Dataset | None]] = {}
    dropped = [change.dataset for change in process.changes if change.kind == "DROP"]
    # A folder's DROP covers what we know beneath it, and what we do not know needs no node.
    implied = {inner for inner, _ in nested_paths(dropped)}.difference(process.datasets)
    for change in process.changes:
        if change.dataset in implied:
            continue
        changes[change.dataset] = change.kind, change.previous
        roles[change.dataset] = change.dataset, "write"
    for change in process.changes:
        if change.previous is not None and change.previous != change.dataset:
            changes[change.previous] = "RENAMED", change.dataset
            roles[change.previous] = change.previous, "write"
    written = {*process.outputs, *changes}
    for dataset in process.datasets:
        roles[dataset] = dataset, "write" if dataset in written else "read"

    observed = record.evidence == "observed"
    gone = {dataset for dataset, (kind, _) in changes.items() if kind in ("DROP", "RENAMED")}
    for dataset, role in roles.values():
        kind, other = changes.get(dataset, (None, None))
        # Whether a table's files go with it is not known.
        life = 0 if not observed or (gone and role == "storage") else -1 if dataset in gone else 1
        # What a long query read may have been dropped before the query ended.
        at = min(process.run.started, record.at) if process.run and role != "write" else record.at
        yield DatasetMention(
            dataset=dataset,
            role=role,
            change=kind,
            other=other,
            life=life,
            weight=_weight(dataset, role, observed),
            at=at,
        )


def _bare(dataset: Dataset) -> Dataset:
    return replace(dataset, schema=(), location=None)


def _weight(dataset: Dataset, role: str, observed: bool) -> int:
    if role == "storage":
        return 0
    known = dataset.category or dataset.format or dataset.location or dataset.temporary
    return 4 + observed if dataset.schema else 2 + observed if known else 1


def description(dataset: Dataset) -> tuple[str, str, str]:
    """A dataset's digest, its JSON, and its columns' names."""
    body = dumps(encode_dataset(dataset))
    return digest(body), body, dumps([path_text(path) for path, _ in field_paths(dataset.schema)])


def has_comments(body: str) -> bool:
    return '"comment":' in body
