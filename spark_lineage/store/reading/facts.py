"""A version as a list of named facts, so that two can be set side by side."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from spark_lineage.model import Dataset, OutputColumn, Process, Source, join_name
from spark_lineage.store.values import Json, field_paths

Facts = dict[str, str]


def dataset_facts(dataset: Dataset, earlier: Mapping[str, str]) -> Facts:
    """What a description does not mention is taken to be as it was."""
    said = {
        "name": dataset.name,
        "category": dataset.category,
        "format": dataset.format,
        "location": dataset.location and dataset.location.name,
    }
    facts = {key: value for key in said if (value := said[key] or earlier.get(key))}
    if not dataset.schema:
        return facts | {key: value for key, value in earlier.items() if key not in said}
    for path, field in field_paths(dataset.schema):
        key = f"column {join_name(path)}"
        facts[key] = field.type or earlier.get(key, "")
    return facts


def process_facts(process: Process) -> Facts:
    facts = {f"reads {dataset}": "yes" for dataset in (*process.inputs, *process.views)}
    facts |= {f"writes {dataset}": "yes" for dataset in process.outputs}
    for column in _columns(process.columns):
        name = column.column if len(process.outputs) > 1 else join_name(column.path)
        facts[f"column {name}"] = _sources(column.sources) or "no column"
        if column.expression:
            facts[f"expression {name}"] = column.expression
    for dependency in dict.fromkeys(source.dependency for source in process.influences):
        columns = (str(s.column) for s in process.influences if s.dependency is dependency)
        facts[dependency.value.lower().replace("_", " ")] = ", ".join(dict.fromkeys(columns))
    facts |= {f"gap {gap.reason} {gap.subject}".strip(): gap.reason for gap in process.gaps}
    for dataset in process.datasets:
        if dataset.schema:
            fields = (f"{field.name} {field.type or ''}".strip() for field in dataset.schema)
            facts[f"schema {dataset}"] = ", ".join(fields)
    return facts | ({"sql": process.sql} if process.sql else {})


def lineage_facts(process: Process) -> Facts:
    """What two accounts of one write should agree on. Each engine words the rest its own way."""
    facts = {f"reads {dataset}": "yes" for dataset in process.inputs}
    for column in process.columns:
        name = column.column if len(process.outputs) > 1 else join_name(column.path)
        facts[f"column {name}"] = _sources(sorted(column.sources, key=_by_name)) or "no column"
    if process.influences:
        facts["rows"] = _sources(sorted(process.influences, key=_by_name))
    return facts


def _by_name(source: Source) -> tuple[str, str]:
    return str(source.column), source.dependency.value


def _columns(columns: Iterable[OutputColumn]) -> Iterator[OutputColumn]:
    for column in columns:
        yield column
        yield from _columns(column.fields)


def _sources(sources: Iterable[Source]) -> str:
    named = (
        f"{source.column} ({'possibly' if source.opaque else source.dependency.value.lower()})"
        for source in sources
    )
    return ", ".join(dict.fromkeys(named))


def differences(before: Mapping[str, str], after: Mapping[str, str]) -> list[Json]:
    return [
        {"fact": key, "before": before.get(key), "after": after.get(key)}
        for key in {**before, **after}
        if before.get(key) != after.get(key)
    ]
