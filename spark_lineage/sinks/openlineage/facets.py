"""The standard facets, each a pure function of the model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from spark_lineage.model import Dataset, Dependency, Field, OutputColumn, Process, Source
from spark_lineage.model.functions import Function
from spark_lineage.sinks.openlineage.names import Name
from spark_lineage.sinks.openlineage.own import PRODUCER, Json

_SCHEMAS = {
    "columnLineage": ("1-2-0", "ColumnLineageDatasetFacet"),
    "errorMessage": ("1-0-1", "ErrorMessageRunFacet"),
    "extractionError": ("1-1-2", "ExtractionErrorRunFacet"),
    "inputStatistics": ("1-0-0", "InputStatisticsInputDatasetFacet"),
    "jobType": ("2-0-4", "JobTypeJobFacet"),
    "lifecycleStateChange": ("1-0-1", "LifecycleStateChangeDatasetFacet"),
    "outputStatistics": ("1-0-2", "OutputStatisticsOutputDatasetFacet"),
    "parent": ("1-2-0", "ParentRunFacet"),
    "processing_engine": ("1-1-1", "ProcessingEngineRunFacet"),
    "schema": ("1-2-0", "SchemaDatasetFacet"),
    "sql": ("1-1-0", "SQLJobFacet"),
    "symlinks": ("1-0-1", "SymlinksDatasetFacet"),
    "version": ("1-0-1", "DatasetVersionDatasetFacet"),
}
_URLS = {
    key: f"https://openlineage.io/spec/facets/{version}/{name}.json#/$defs/{name}"
    for key, (version, name) in _SCHEMAS.items()
}
_TYPE_NAMES = {"tinyint": "byte", "smallint": "short", "int": "integer", "bigint": "long"}
_KINDS = {dependency: (dependency.type, dependency.value) for dependency in Dependency}
#: For a type or a version that consumers require and we do not know.
UNKNOWN = "unknown"
POSSIBLE = "a possible source: it goes into code that cannot be seen"


def facet(key: str, **content: Any) -> Json:
    """`{key: facet}`, to be merged with others."""
    return {key: {"_producer": PRODUCER, "_schemaURL": _URLS[key], **content}}


def symlinks(names: Iterable[tuple[Name, str]]) -> Json:
    identifiers = [{"namespace": n.namespace, "name": n.name, "type": kind} for n, kind in names]
    return facet("symlinks", identifiers=identifiers) if identifiers else {}


def schema(fields: tuple[Field, ...]) -> Json:
    return facet("schema", fields=_fields(fields)) if fields else {}


def partial_schema(names: Iterable[str]) -> Json:
    """Some of a dataset's columns. It claims no types and no positions, and says it is partial."""
    fields = [{"name": name, "type": UNKNOWN} for name in names]
    return facet("schema", fields=fields, sparkLineage_partial=True) if fields else {}


def version(versions: set[str | None]) -> Json:
    """The facet holds one version, so a dataset that was read at several has none."""
    one = next(iter(versions)) if len(versions) == 1 else None
    return facet("version", datasetVersion=one) if one else {}


def _fields(fields: tuple[Field, ...]) -> list[Json]:
    described = []
    for position, field in enumerate(fields, 1):
        entry = _typed(field.name, field.type, field.fields)
        entry["ordinal_position"] = position
        if field.comment:
            entry["description"] = field.comment
        described.append(entry)
    return described


def _typed(name: str, written: str | None, members: tuple[Field, ...]) -> Json:
    """Spark's type names, with a collection's parts as children."""
    if not written:
        return {"name": name, "type": UNKNOWN, **({"fields": _fields(members)} if members else {})}
    kind, nested, inner = written.partition("<")
    kind = kind.strip().lower()
    entry: Json = {"name": name, "type": _TYPE_NAMES.get(kind, kind)}
    if not nested:
        return entry
    if kind == "array":
        entry["fields"] = [_typed("_element", inner[:-1], members)]
    elif kind == "map":
        key, value = _split_pair(inner[:-1])
        entry["fields"] = [_typed("key", key, ()), _typed("value", value, members)]
    elif kind == "struct" and members:
        entry["fields"] = _fields(members)
    else:
        entry["type"] = written
    return entry


def _split_pair(types: str) -> tuple[str, str]:
    depth = 0
    for index, character in enumerate(types):
        depth += (character in "<(") - (character in ">)")
        if character == "," and not depth:
            return types[:index].strip(), types[index + 1 :].strip()
    return types, ""


def column_lineage(
    columns: Iterable[OutputColumn], influences: Iterable[Source], names: Mapping[Dataset, Name]
) -> Json:
    """One output's facet. Sources in a dataset that `names` lacks are left out."""
    roots: dict[str, list[Source]] = {}
    for column in columns:
        # An empty list means a constant, which a column behind a gap may not be.
        if column.path and (column.sources or not column.incomplete):
            roots.setdefault(column.path[0], []).extend(column.sources)
    fields = {name: {"inputFields": _inputs(sources, names)} for name, sources in roots.items()}
    dataset = _inputs(influences, names)
    return facet("columnLineage", fields=fields, dataset=dataset) if fields or dataset else {}


def _inputs(sources: Iterable[Source], names: Mapping[Dataset, Name]) -> list[Json]:
    """One entry for each top-level column, with every way that it is used."""
    entries: dict[tuple[Name, str], Json] = {}
    for source in sources:
        dataset, path = source.column
        name = names.get(dataset)
        if name is None or not path:
            continue
        way = _transformation(source)
        entry = entries.get((name, path[0]))
        if entry is None:
            entry = {"namespace": name[0], "name": name[1], "field": path[0]}
            entry["transformations"] = [way]
            entries[name, path[0]] = entry
        elif way not in entry["transformations"]:
            entry["transformations"].append(way)
    return list(entries.values())


def _transformation(source: Source) -> Json:
    kind, subtype = _KINDS[source.dependency]
    if subtype == "IDENTITY" and len(source.column.path) > 1:
        subtype = "TRANSFORMATION"  # a field is no copy of the struct that it is folded into
    functions = source.functions
    masking = bool(functions) and any(Function.named(name).masks for name in functions)
    way = {"type": kind, "subtype": subtype, "masking": masking}
    if source.opaque:
        way["description"] = POSSIBLE
    return way


def extraction_error(process: Process) -> Json:
    errors, gaps, positions = [], process.gaps, process.positions
    for gap in gaps:
        place = f"{gap.origin}: " if gap.origin else ""
        names = [f"position {positions[n]}" if n in positions else n for n in gap.columns]
        columns = f" (columns: {', '.join(names)})" if names else ""
        remedy = f" Remedy: {gap.remedy}" if gap.remedy else ""
        errors.append({"errorMessage": place + gap.message + columns + remedy, "task": gap.reason})
    return facet("extractionError", totalTasks=1, failedTasks=1, errors=errors) if gaps else {}
