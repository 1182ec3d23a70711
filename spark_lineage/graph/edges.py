"""The one place where a process becomes edges.

Each end of an edge is a column. One with an empty path stands for its whole dataset.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from spark_lineage.graph.named import first_named
from spark_lineage.model import (
    Column,
    Dataset,
    Dependency,
    Field,
    FieldPath,
    Gap,
    Link,
    Operation,
    Origin,
    OutputColumn,
    Process,
    Resolver,
    Source,
)

Direction = Literal["upstream", "downstream"]
EdgeKind = Literal[
    "column",  # a source of a column, or an influence on a dataset's rows
    "view",  # the same, seen from a view's column that it was read through
    "copy",  # files that are moved as they are
    "location",  # a table and its storage, once each way
    "folder",  # a path and a folder that holds it, once each way
    "position",  # a column of a text file, which its reader may know by another name
    "gap",  # what may flow where lineage is unknown
    "dataset",  # an input and an output, whatever their columns do
]

#: Stands for the inputs that a gap leaves unnamed.
UNKNOWN = Resolver().external("unknown", "input")

_OF_SCHEMAS = ("unknown_schema", "conflicting_schema")


class Edge(NamedTuple):
    source: Column
    target: Column
    kind: EdgeKind
    dependency: Dependency
    #: The id of the process that it comes from.
    process: str
    origin: Origin | None = None
    #: Whatever lies beneath the source arrives beneath the target, under the same name.
    by_name: bool = False
    #: It may exist, and is not proven.
    possible: bool = False
    #: The functions on every way from the source. A view's edge has those inside the view too.
    functions: tuple[str, ...] = ()
    #: The views between the two ends, as a source has them. A view's edge has only the nearest.
    via: tuple[Column, ...] = ()


def edges_of(process: Process) -> Iterator[Edge]:
    """Nothing for a failed run, or for a process without outputs."""
    if process.failed or not process.outputs:
        return
    for column in process.columns:
        yield from column_edges(process, column)
    yield from other_edges(process)


def other_edges(process: Process) -> Iterator[Edge]:
    """All but those of its columns' sources."""
    for output in process.outputs:
        for influence in process.influences:
            yield from _source_edges(process, influence, output.column(), process.origin)
    yield from dict.fromkeys(_gap_edges(process))
    yield from _dataset_edges(process)


def links_of(process: Process) -> Iterable[Link]:
    """A process's LOCATION links. Most have none, and that is quick to see."""
    if process.links or any(d.location for d in (*process.inputs, *process.outputs)):
        return process.storage_links()
    return ()


def read_by_name(process: Process) -> set[Dataset]:
    """What its sources are read from: a view counts, and the tables behind it do not."""
    sources = (*process.influences, *(s for column in process.columns for s in column.sources))
    return {(source.via[0] if source.via else source.column).dataset for source in sources}


def folder_edges(inner: Dataset, outer: Dataset) -> list[Edge]:
    """What is written to a path reaches the readers of the folders above it and paths beneath."""
    return [
        Edge(
            a.column(),
            b.column(),
            kind="folder",
            dependency=Dependency.IDENTITY,
            process="",
            by_name=True,
        )
        for a, b in ((inner, outer), (outer, inner))
    ]


def nested_paths(datasets: Iterable[Dataset]) -> Iterator[tuple[Dataset, Dataset]]:
    """Each path, with each of the others that holds it."""
    paths = {dataset.name: dataset for dataset in datasets if dataset.kind == "path"}
    for name, inner in paths.items():
        while "/" in name:
            name = name.rpartition("/")[0]
            if name in paths:
                yield inner, paths[name]


def column_edges(
    process: Process, column: OutputColumn, origin: Origin | None = None
) -> Iterator[Edge]:
    target, origin = column.column, column.origin or origin or process.origin
    if target is None:
        return
    in_fields = {source.column for field in column.fields for source in field.sources}
    for field in column.fields:
        yield from column_edges(process, field, origin)
    for source in column.sources:
        if not in_fields or source.column not in in_fields:
            copied = source.dependency is Dependency.IDENTITY and not column.by_position
            by_name = copied and (
                not (written := _fields(process.outputs, target))
                or _same_fields(_fields(process.inputs, source.column), written)
            )
            yield from _source_edges(process, source, target, origin, by_name=by_name)


def _source_edges(
    process: Process, source: Source, target: Column, origin: Origin | None, by_name: bool = False
) -> Iterator[Edge]:
    edge = Edge(
        source.column,
        target,
        kind="column",
        dependency=source.dependency,
        process=process.id,
        origin=origin,
        by_name=by_name,
        possible=source.opaque,
        functions=source.functions,
        via=source.via,
    )
    yield edge
    for index, view in enumerate(source.via):
        if view.path:  # without one it is the view's own filter, which no column of the view feeds
            nearest = source.via[: min(index, 1)]
            yield edge._replace(source=view, kind="view", by_name=False, via=nearest)


def _fields(described: Sequence[Dataset], column: Column) -> Sequence[Field]:
    dataset = first_named(described, column.dataset.name)
    return fields_at(dataset.schema, column.path) if dataset else ()


def fields_at(fields: Sequence[Field], path: FieldPath) -> Sequence[Field]:
    """The fields that a schema has beneath `path`."""
    for name in path:
        if (field := first_named(fields, name)) is None:
            return ()
        fields = field.fields
    return fields


def _same_fields(these: Sequence[Field], those: Sequence[Field]) -> bool:
    """An INSERT matches a struct's fields by position, so it may rename them."""
    if not these or not those:
        return True
    return len(these) == len(those) and all(
        a.name == b.name and _same_fields(a.fields, b.fields)
        for a, b in zip(these, those, strict=True)
    )


def _gap_edges(process: Process) -> Iterator[Edge]:
    if Operation.of(process.operation).clears:
        return  # whatever else a DROP removes, it feeds nothing
    placed = [column for column in process.columns if column.by_position] if process.gaps else []
    for column in placed:
        yield from _unnamed_edges(process, column)
    only_names = bool(placed) and _lacks_only_names(process)
    for gap in process.gaps:
        # What the driver fetched is listed, column by column, among the possible sources.
        if (only_names and not gap.columns) or (gap.reason == "driver_value" and gap.datasets):
            continue
        targets = _gap_targets(process, gap)
        if gap.reason == "unbound_variable" and gap.datasets:
            # The columns are traced, but an input with a symbol in its name may be any table.
            if any(dataset in process.inputs for dataset in gap.datasets):
                yield from (_possible(process, UNKNOWN, target, gap.origin) for target in targets)
            continue
        for dataset in gap.datasets or (*process.inputs, *process.views, UNKNOWN):
            for target in targets:
                # A gap also names the output when it is the output's schema that is unknown.
                if dataset in process.outputs and dataset not in process.inputs:
                    sources = process.inputs
                else:
                    sources = (dataset,)
                for source in sources:
                    yield _possible(process, source, target, gap.origin)


def _lacks_only_names(process: Process) -> bool:
    """Whether every value has its position, so that the output's schema would only name them."""
    whole = [gap for gap in process.gaps if not gap.columns]
    output = process.outputs[0]
    is_outputs = [gap.reason in _OF_SCHEMAS and gap.subject == output.name for gap in whole]
    return is_outputs == [True] and output not in process.inputs


def _unnamed_edges(process: Process, column: OutputColumn) -> Iterator[Edge]:
    """A value that is written by position may be in any of the table's real columns."""
    assert column.dataset is not None
    anywhere, origin = column.dataset.column(), column.origin or process.origin
    for source in column.sources:
        for edge in _source_edges(process, source, anywhere, origin):
            yield edge._replace(kind="gap" if edge.kind == "column" else edge.kind, possible=True)


def _gap_targets(process: Process, gap: Gap) -> list[Column]:
    if not gap.columns:
        return [output.column() for output in process.outputs]
    targets = []
    by_root: dict[FieldPath, list[OutputColumn]] = {}
    for column in process.columns:
        by_root.setdefault(column.path[:1], []).append(column)
    for name in gap.columns:
        if not (written := by_root.get((name,), [])):
            targets += [output.column() for output in process.outputs]
        for column in written:
            # What went into opaque code is listed already, column by column.
            listed = gap.reason == "opaque_code" and any(s.opaque for s in column.sources)
            if column.column is not None and not listed:
                targets.append(column.column)
                if column.by_position:
                    targets.append(column.column.dataset.column())
    return targets


def _possible(process: Process, source: Dataset, target: Column, origin: Origin | None) -> Edge:
    place = origin or process.origin
    return Edge(
        source.column(),
        target,
        kind="gap",
        dependency=Dependency.TRANSFORMATION,
        process=process.id,
        origin=place,
        possible=True,
    )


def _dataset_edges(process: Process) -> Iterator[Edge]:
    def whole(source: Dataset, target: Dataset, kind: EdgeKind) -> Edge:
        ends = source.column(), target.column()
        by_name = kind != "dataset"
        return Edge(*ends, kind, Dependency.IDENTITY, process.id, process.origin, by_name)

    links = dict.fromkeys(process.storage_links())
    for table, storage in links:
        yield whole(storage, table, "location")
        yield whole(table, storage, "location")
    operation = Operation.of(process.operation)
    traced = bool(process.columns) or not operation.moves_data
    for output in process.outputs:
        for source in (*process.inputs, *process.views):
            if (output, source) in links:
                continue
            yield whole(source, output, "dataset")
            if traced or source == output:
                continue
            if operation.copies:
                yield whole(source, output, "copy")
            elif not process.gaps:
                yield _possible(process, source, output.column(), None)
