"""The JSON form of a process's parts. Optional keys are left out when they are empty."""

from __future__ import annotations

from typing import Any

from spark_lineage.model.dataset import Column, Dataset, Field, join_name
from spark_lineage.model.flow import Dependency, Source
from spark_lineage.model.gap import Gap, Origin
from spark_lineage.model.process_parts import Change, Link, OutputColumn, Step
from spark_lineage.model.run import ParentRun, Run

FORMAT = 1
Json = dict[str, Any]
_TYPES = {dependency: (dependency.type, dependency.value) for dependency in Dependency}


def with_present(record: Json, **optional: Any) -> Json:
    """The record, with those of the optional values that are not empty."""
    for key, value in optional.items():
        if value or type(value) is int:
            record[key] = value
    return record


def encode_dataset(dataset: Dataset) -> Json:
    return with_present(
        {"kind": dataset.kind, "namespace": dataset.namespace, "name": dataset.name},
        parts=list(dataset.parts),
        spelling=dataset.spelling,
        category=dataset.category,
        format=dataset.format,
        temporary=dataset.temporary,
        location=dataset.location and encode_dataset(dataset.location),
        metastore=dataset.metastore,
        schema=[_field(field) for field in dataset.schema],
    )


def _field(field: Field) -> Json:
    """A field's JSON form, made without `with_present`: every input brings its whole schema."""
    name, kind, comment, partition, fields = field
    record: Json = {"name": name, "type": kind} if kind else {"name": name}
    if comment:
        record["comment"] = comment
    if partition:
        record["partition"] = True
    if fields:
        record["fields"] = [_field(child) for child in fields]
    return record


def encode_origin(origin: Origin) -> Json:
    return with_present({"file": origin.file, "line": origin.line}, column=origin.column)


def encode_column(column: Column) -> Json:
    return {"dataset": column.dataset.name, "column": column.name}


def encode_source(source: Source) -> Json:
    record = encode_column(source.column)
    record["type"], record["subtype"] = _TYPES[source.dependency]
    if source.via:
        record["via"] = [column.dataset.name for column in source.via]
        record["via_columns"] = [column.name if column.path else None for column in source.via]
    if source.opaque:
        record["opaque"] = True
    if source.functions:
        record["functions"] = list(source.functions)
    return record


def encode_output_column(column: OutputColumn) -> Json:
    return with_present(
        {
            "dataset": column.dataset and column.dataset.name,
            "column": None if column.by_position else join_name(column.path),
            "sources": [encode_source(source) for source in column.sources],
        },
        position=column.position,
        fields=[encode_output_column(field) for field in column.fields],
        incomplete=column.incomplete,
        expression=column.expression,
        digest=column.digest,
        origin=column.origin and encode_origin(column.origin),
    )


def encode_gap(gap: Gap, positions: dict[str, int | None]) -> Json:
    return with_present(
        {"reason": gap.reason, "message": gap.message},
        remedy=gap.remedy,
        origin=gap.origin and encode_origin(gap.origin),
        datasets=[dataset.name for dataset in gap.datasets],
        columns=[name for name in gap.columns if name not in positions],
        positions=[positions[name] for name in gap.columns if name in positions],
        subject=gap.subject,
    )


def encode_step(step: Step) -> Json:
    return with_present(
        {"kind": step.kind, "name": step.name},
        schema=[_field(field) for field in step.schema],
        after=list(step.after),
        dataset=step.dataset and step.dataset.name,
    )


def _parent(parent: ParentRun) -> Json:
    root = parent.root and _parent(parent.root)
    record = with_present({}, namespace=parent.namespace)
    return with_present(record | {"job": parent.job, "run_id": parent.run_id}, root=root)


def encode_run(run: Run) -> Json:
    nested = {
        "application": run.application
        and {k: v for k, v in run.application._asdict().items() if v is not None},
        "parent": run.parent and _parent(run.parent),
        "reads": [with_present({"dataset": read.dataset}, **read._asdict()) for read in run.reads],
    }
    return with_present({"id": run.id}, **{**run._asdict(), **nested})


def encode_change(change: Change) -> Json:
    return with_present(
        {"kind": change.kind, "dataset": encode_dataset(change.dataset)},
        previous=change.previous and encode_dataset(change.previous),
    )


def encode_link(link: Link) -> Json:
    return {"table": link.table.name, "storage": encode_dataset(link.storage)}
