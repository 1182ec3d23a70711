"""Makes a process of what a command did."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from spark_lineage.model import (
    Column,
    Dataset,
    Flow,
    Gap,
    OutputColumn,
    Process,
    Source,
    digest,
    listed,
    locate_gaps,
)
from spark_lineage.sources.spark import gaps
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.places import origin_of
from spark_lineage.sources.spark.relation import Value
from spark_lineage.sources.spark.tracer import Tracer


def process_of(effect: Effect, tracer: Tracer, root: str | None) -> Process:
    """An effect's process, without id, job and run. Files under `root` are named relative to it."""
    target, relation = effect.target, effect.relation
    positions = {field.name: at for at, field in enumerate(target.schema if target else ())}
    written = [(name, _declared(name, value, target, tracer)) for name, value in effect.columns]
    written.sort(key=lambda column: positions.get(column[0], len(positions)))
    columns = tuple(
        OutputColumn.traced(
            target,
            (name,),
            value.flow,
            positions.get(name) if target else position,
            expression=value.text,
            digest=digest(value.logic),
            origin=origin_of(value.place, root),
        )
        for position, (name, value) in enumerate(written)
    )
    influences = listed(relation.rows.sources)
    sources = [*influences, *[source for column in columns for source in column.sources]]
    also_reads = _also_reads(tracer.computed, sources)
    named = {source.column.dataset for source in sources} | {c.dataset for c in also_reads}
    for dataset in named:  # a declaration may name what no plan reads
        tracer.read(dataset)
    if target is not None and written:
        tracer.step("write", target.name, relation, target)
    return Process(
        id="",
        job="",
        engine="spark",
        operation=effect.operation,
        evidence="observed",
        inputs=tuple(sorted(tracer.inputs.values())),
        outputs=(target,) if target else (),
        views=tuple(sorted(tracer.views.values())),
        columns=columns,
        influences=influences,
        also_reads=also_reads,
        gaps=_gaps(effect, written, tracer),
        changes=tuple(effect.changes),
        links=tuple(effect.links),
        steps=tuple(tracer.steps),
        sql=tracer.snapshot.record.get("sql"),
        rows_digest=relation.rows_logic or None,
    )


def _declared(name: str, value: Value, target: Dataset | None, tracer: Tracer) -> Value:
    if target is None or not value.flow.gaps:
        return value
    flow = tracer.declarations.written(target, name)
    return value if flow is None else value.with_flow(flow)


def _gaps(effect: Effect, written: Sequence[tuple[str, Value]], tracer: Tracer) -> tuple[Gap, ...]:
    if tracer.snapshot.truncated:
        return (*effect.gaps, gaps.too_large())
    on_columns = {gap for _, value in effect.columns for gap in value.flow.gaps}
    whole = [*effect.gaps, *effect.relation.rows.gaps, *(effect.relation.unseen - on_columns)]
    return locate_gaps([(name, value.flow) for name, value in written], whole)


def _also_reads(computed: Iterable[Flow], used: Iterable[Source]) -> tuple[Column, ...]:
    read = {source.column for flow in computed for source in flow.sources if not source.opaque}
    kept = {source.column for source in used}
    return tuple(sorted(column for column in read - kept if column.root not in kept))


def failed(process: Process) -> Process:
    """A failed write's process, which names what it meant to write and adds no edge."""
    outputs = tuple(replace(output, schema=(), location=None) for output in process.outputs)
    return Process(
        id=process.id,
        job=process.job,
        engine=process.engine,
        operation=process.operation,
        evidence=process.evidence,
        origin=process.origin,
        outputs=outputs,
        gaps=() if outputs else tuple(gap._replace(datasets=()) for gap in process.gaps),
        sql=process.sql,
        run=process.run,
    )
