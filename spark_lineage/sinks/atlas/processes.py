"""The entities of a process: itself, its column lineage, and its application or execution."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from spark_lineage.model import (
    Column,
    Dataset,
    Dependency,
    OutputColumn,
    Process,
    Run,
    Source,
    join_name,
)
from spark_lineage.sinks.atlas.datasets import DatasetEntities
from spark_lineage.sinks.atlas.entity import Claim, Entity, Json, Parent, indexable
from spark_lineage.sinks.atlas.options import AtlasOptions


class _Types(NamedTuple):
    process: str
    column_lineage: str
    #: The attribute and the relationship that lead from column lineage to its process.
    link: tuple[str, str] | None = None


_ENGINES = {
    "spark": _Types(
        "spark_process", "spark_column_lineage", ("process", "spark_process_column_lineages")
    ),
    "hive": _Types("hive_process", "hive_column_lineage", ("query", "hive_process_column_lineage")),
    "impala": _Types(
        "impala_process", "impala_column_lineage", ("query", "impala_process_column_lineage")
    ),
}
_ANY_ENGINE = _Types("Process", "Process")
_IS_INCOMPLETE = attrgetter("incomplete")
_WORDS = {dependency: dependency.value for dependency in Dependency}


def qualified_name(process: Process, options: AtlasOptions) -> str:
    """The id alone would do, but Atlas shows a Hive process by its qualified name."""
    return f"{_title(process)}:{process.id}@{options.namespace}"


def is_ours(qualified_name: str) -> bool:
    """Whether we gave this name, to a process, its column lineage or a step. Each holds an id."""
    return bool(re.search(r":[0-9a-f]{24}[:@]", qualified_name))


def _title(process: Process) -> str:
    if not process.outputs:
        return process.operation
    return f"{process.operation}:{min(dataset.name for dataset in process.outputs)}"


def process_entities(
    process: Process, outputs: Sequence[Dataset], datasets: DatasetEntities, options: AtlasOptions
) -> Iterator[Entity]:
    types = _ENGINES.get(process.engine, _ANY_ENGINE)
    entity = Entity(
        types.process,
        qualified_name(process, options),
        f"{process.job}: {_title(process).replace(':', ' ', 1)}",
        {"description": _description(process)},
        claim=Claim.OWN,
        inputs=datasets.entities((*process.inputs, *process.views)),
        outputs=datasets.entities(outputs),
    )
    if outputs and not entity.outputs:
        return
    run = process.run if process.evidence == "observed" else None
    yield entity
    if process.engine == "spark":
        _describe_spark(entity, process, run, options)
    elif types is not _ANY_ENGINE:
        yield from _describe_query(entity, process, run, options)
    yield from _column_lineage(process, entity, types, datasets)


def _describe_spark(
    entity: Entity, process: Process, run: Run | None, options: AtlasOptions
) -> None:
    user = run.user if run else None
    entity.attributes |= {"currUser": user, "queryText": process.sql and indexable(process.sql)}
    if process.evidence == "observed":
        # One for the job, not for each run: a rerun updates the process, and would orphan it.
        application = Entity(
            "spark_application",
            f"{process.job}@{options.namespace}",
            process.job,
            {"currentUser": user},
            claim=Claim.OWN,
        )
        if run and run.application:
            last = f"Last run: {run.application.name} ({run.application.id})"
            application.attributes["description"] = indexable(last)
        entity.parent = Parent("application", "spark_application_processes", application)


def _describe_query(
    entity: Entity, process: Process, run: Run | None, options: AtlasOptions
) -> Iterator[Entity]:
    """Hive's and Impala's types demand all of these, even of a query that never ran."""
    facts = {
        "startTime": run.started if run else 0,
        "endTime": run.ended if run else 0,
        "userName": (run and run.user) or "",
        "queryText": indexable(process.sql or ""),
        "queryPlan": "Not Supported",
        "queryId": run.id if run else "",
    }
    entity.attributes |= facts
    entity.attributes |= {"operationType": process.operation, "clusterName": options.namespace}
    if run:
        name = f"{entity.qualified_name}:{run.started}:{run.ended}"
        parent = Parent("process", f"{entity.type}_process_executions", entity)
        facts["hostName"] = run.host or ""
        yield Entity(
            f"{entity.type}_execution",
            name,
            name=name,
            attributes=facts,
            parent=parent,
            claim=Claim.OWN,
        )


def _column_lineage(
    process: Process, owner: Entity, types: _Types, datasets: DatasetEntities
) -> Iterator[Entity]:
    targets: dict[Entity, list[OutputColumn]] = {}
    for written in process.named_columns:
        if written.dataset and (output := datasets.column((written.dataset, written.path))):
            targets.setdefault(output, []).append(written)
    parent = Parent(*types.link, owner) if types.link else None
    for output, parts in targets.items():
        first = parts[0]
        sources = first.sources if len(parts) == 1 else [s for p in parts for s in p.sources]
        inputs = [entity for source in sources if (entity := datasets.column(source.column))]
        if not inputs:
            continue
        name = join_name(first.path[:1])
        # The outputs of a multi-insert may have columns of one name.
        if len(process.outputs) != 1 and first.dataset:
            name = str(Column(first.dataset, first.path[:1]))
        yield Entity(
            types.column_lineage,
            f"{owner.qualified_name}:{name}",
            f"{owner.name}: {name}",
            _dependency(process.engine, parts, sources),
            parent,
            Claim.OWN,
            inputs,
            [output],
        )


def _dependency(engine: str, parts: list[OutputColumn], sources: Sequence[Source]) -> Json:
    expression = parts[0].expression if len(parts) == 1 else None
    lines = [expression] if expression else []
    if any(map(_IS_INCOMPLETE, parts)):
        lines.append("Incomplete: it may have other sources. The process says why.")
    lines += _listed(sources)
    attributes: Json = {"description": indexable("\n".join(lines))}
    if engine == "hive":
        copied = all(source.dependency is Dependency.IDENTITY for source in sources)
        kind = "SIMPLE" if copied and len(sources) == 1 else "EXPRESSION"
        opaque = any(source.opaque for source in sources)
        attributes["depenendencyType"] = "SCRIPT" if opaque else kind  # Atlas spells it so
        attributes["expression"] = expression and indexable(expression)
    elif engine == "impala":
        attributes["dependencyType"] = "PROJECTION"
    return attributes


def _description(process: Process) -> str:
    """What Atlas has no attribute or edge for."""
    place = f" at {process.origin}" if process.origin and process.origin.file else ""
    lines = [f"{process.engine} {process.operation}, {process.evidence}{place}"]
    lines += [f"Gap ({gap.reason}): {gap.message}" for gap in process.gaps]
    lines += _listed(process.influences)
    return indexable("\n".join(lines))


def _listed(sources: Iterable[Source]) -> list[str]:
    lines: dict[str, None] = {}
    for column, dependency, _, opaque, _ in sources:
        lines[f"{_WORDS[dependency]}: {column!s}{' (possibly)' if opaque else ''}"] = None
    return list(lines)
