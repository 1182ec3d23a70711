"""Takes what was purged out of the events that came before the purge."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from sqlalchemy import Connection, func, select

from spark_lineage.model import Dataset, OutputColumn, Process, Source
from spark_lineage.model.process import restored
from spark_lineage.store import tables as t
from spark_lineage.store.values import chunks, dataset_id
from spark_lineage.store.writing.mentions import REPLACEMENT, Mentions, purged_names
from spark_lineage.store.writing.records import ProcessRecord


def without_purged(connection: Connection, records: list[ProcessRecord]) -> list[ProcessRecord]:
    """A record that names nothing purged is given back as it is."""
    latest = connection.scalar(select(func.max(t.purged.c.at)))
    if latest is None or all(record.at > latest for record in records):
        return records
    ids = {dataset: dataset_id(dataset) for record in records for dataset in _named_by(record)}
    query = select(t.purged.c.id, t.purged.c.at)
    purged = {
        id_: at
        for some in chunks({*ids.values(), *(record.process.id for record in records)})
        for id_, at in connection.execute(query.where(t.purged.c.id.in_(some)))
    }
    names = purged_names(connection)
    kept = []
    for record in records:
        if record.at <= purged.get(record.process.id, -1):
            continue
        gone = {d for d in _named_by(record) if record.at <= purged.get(ids[d], -1)}
        process = _without(record.process, gone) if gone else record.process
        if process and (mentions := Mentions.since(names, record.at)):
            scrubbed = mentions.scrubbed(whole := process.to_dict())
            process = process if scrubbed == whole else restored(scrubbed)
        if process is record.process:
            kept.append(record)
        elif process:
            kept.append(replace(record, process=process, received=None))
    return kept


def _named_by(record: ProcessRecord) -> set[Dataset]:
    """A failed run is a sighting only of its outputs, and names the others all the same."""
    process = record.process
    stored = (link.storage for link in process.storage_links())
    changed = (d for change in process.changes for d in change[1:] if d)
    return record.datasets.union(process.datasets, stored, changed)


def _without(process: Process, gone: Collection[Dataset]) -> Process | None:
    """The process without what is gone. None if it wrote nothing else."""

    def described(dataset: Dataset) -> Dataset:
        return replace(dataset, location=None) if dataset.location in gone else dataset

    def datasets(some: Iterable[Dataset]) -> tuple[Dataset, ...]:
        return tuple(described(dataset) for dataset in some if dataset not in gone)

    def sources(some: Iterable[Source]) -> tuple[Source, ...]:
        return tuple(
            source._replace(via=tuple(view for view in source.via if view.dataset not in gone))
            for source in some
            if source.column.dataset not in gone
        )

    def columns(some: Iterable[OutputColumn]) -> tuple[OutputColumn, ...]:
        return tuple(
            column._replace(
                sources=left,
                fields=columns(column.fields),
                expression=column.expression if left == column.sources else None,
            )
            for column in some
            if column.dataset not in gone
            for left in [sources(column.sources)]
        )

    if not datasets(process.outputs or process.inputs):
        return None
    names, run = {dataset.name for dataset in gone}, process.run
    return replace(
        process,
        inputs=datasets(process.inputs),
        outputs=datasets(process.outputs),
        views=datasets(process.views),
        columns=columns(process.columns),
        influences=sources(process.influences),
        also_reads=tuple(column for column in process.also_reads if column.dataset not in gone),
        gaps=tuple(
            gap._replace(datasets=datasets(gap.datasets))
            for gap in process.gaps
            if datasets(gap.datasets) or not gap.datasets
        ),
        changes=tuple(
            change._replace(
                dataset=described(change.dataset),
                previous=next(iter(datasets(filter(None, [change.previous]))), None),
            )
            for change in process.changes
            if change.dataset not in gone
        ),
        links=tuple(link for link in process.links if not any(end in gone for end in link)),
        steps=(),
        # These may name it in any way, without its database for one.
        sql=None,
        run=run
        and run._replace(
            error=run.error and REPLACEMENT,
            reads=tuple(read for read in run.reads if read.dataset not in names),
        ),
    )
