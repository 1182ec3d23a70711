"""What a process says of an edge."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from spark_lineage.model import Column, Dataset, FieldPath, Operation, OutputColumn, Process
from spark_lineage.model.fqn import entity_name

Json = dict[str, Any]


class EdgeEnd(NamedTuple):
    """A dataset, and its entity as the server gave it."""

    dataset: Dataset
    kind: str
    entity: Json

    @property
    def reference(self) -> Json:
        return {"id": self.entity["id"], "type": self.kind}

    def column(self, path: FieldPath) -> str | None:
        """The FQN of a column or field, or of the nearest field above it that the entity has."""
        if self.kind == "topic":
            fields = (self.entity.get("messageSchema") or {}).get("schemaFields") or []
            # An Avro or JSON schema wraps the fields in one record.
            inner = fields[0].get("children") or [] if len(fields) == 1 else []
            return _find(inner, path) or _find(fields, path)
        return _find((self.entity.get("dataModel") or self.entity).get("columns") or [], path)


def _find(columns: Sequence[Json], path: FieldPath) -> str | None:
    wanted = entity_name(path[0]).lower() if path else None
    for column in columns:
        if column["name"].lower() == wanted:
            nested = _find(column.get("children") or [], path[1:])
            return nested or column.get("fullyQualifiedName")
    return None


def details(
    process: Process, source: EdgeEnd, target: EdgeEnd, aliases: Sequence[EdgeEnd] = ()
) -> tuple[Json, list[Column]]:
    """What the process says of one edge, and the columns that its entities do not have.

    `aliases` are our other names for the source's entity.
    """
    datasets = [end.dataset for end in (source, *aliases)]
    mapped: dict[str, Json] = {}
    unknown: dict[Column, None] = {}
    for written in _leaves(c for c in process.named_columns if c.dataset == target.dataset):
        columns = [s.column for s in written.sources if s.column.dataset in datasets]
        to_column = target.column(written.path) if columns else None
        if to_column is None:
            unknown.update({Column(target.dataset, written.path): None} if columns else {})
            continue
        for column in columns:
            from_column = source.column(column.path)
            if from_column is None:
                unknown[column] = None
                continue
            entry = mapped.setdefault(to_column, {"fromColumns": [], "toColumn": to_column})
            entry["fromColumns"] = list(dict.fromkeys([*entry["fromColumns"], from_column]))
            if written.expression:
                entry["function"] = written.expression
    found = {
        "source": _source(process),
        "sqlQuery": process.sql,
        "columnsLineage": list(mapped.values()),
    }
    return {key: value for key, value in found.items() if value}, list(unknown)


def settled_columns(process: Process, target: EdgeEnd) -> set[str] | None:
    """The FQNs of the columns whose sources are all known. None if that is so of everything."""
    if not process.gaps:
        return None
    names: dict[bool, set[str | None]] = {False: set(), True: set()}
    for column in _leaves(c for c in process.named_columns if c.dataset == target.dataset):
        names[column.incomplete].add(target.column(column.path))
    return set(filter(None, names[False] - names[True]))


def _leaves(columns: Iterable[OutputColumn]) -> Iterator[OutputColumn]:
    """A struct's fields, and the struct with any source that belongs to none of them."""
    for column in columns:
        yield from _leaves(column.fields)
        covered = {source.column for field in column.fields for source in field.sources}
        yield column._replace(sources=tuple(s for s in column.sources if s.column not in covered))


def _source(process: Process) -> str:
    if Operation.of(process.operation).defines_view:
        return "ViewLineage"
    if process.engine == "spark" and process.evidence == "observed":
        return "SparkLineage"
    return "QueryLineage" if process.engine in ("spark", "hive", "impala") else "PipelineLineage"
