"""What a process asks of Atlas, whichever way it travels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from spark_lineage.model import Change, Dataset, Operation, Process
from spark_lineage.sinks.atlas.datasets import DatasetEntities, hook_reports, is_ignored
from spark_lineage.sinks.atlas.entity import Claim, Entity, Json, with_dependencies
from spark_lineage.sinks.atlas.options import AtlasOptions
from spark_lineage.sinks.atlas.processes import process_entities
from spark_lineage.sinks.atlas.steps import step_entities


class Upsert(NamedTuple):
    #: Each comes after all that it links to.
    entities: list[Entity]


class Rename(NamedTuple):
    old: Entity
    new: Entity
    #: Those known, by name.
    columns: tuple[str, ...]

    def column_names(self) -> list[str]:
        """The qualified names that the known columns had."""
        table, _, namespace = self.old.qualified_name.rpartition("@")
        return [f"{table}.{name}@{namespace}" for name in self.columns]

    def covers(self, qualified_name: str) -> bool:
        """Whether a part of the old table, such as a column, is named after it."""
        return qualified_name.startswith((f"{_stem(self.old)}.", f"{_stem(self.old)}@"))

    def part_attributes(self, qualified_name: str) -> Json:
        return {"qualifiedName": _stem(self.new) + qualified_name.removeprefix(_stem(self.old))}

    def table_attributes(self) -> Json:
        new = self.new
        return {"qualifiedName": new.qualified_name, "name": new.name, "aliases": [self.old.name]}


def _stem(table: Entity) -> str:
    return table.qualified_name.rpartition("@")[0]


class Delete(NamedTuple):
    entities: list[Entity]
    #: Hooks give these the same names, so each may be another's.
    shared: bool = False


Action = Upsert | Rename | Delete
_SHARED_KINDS = ("path", "topic", "hbase")


def actions(process: Process, options: AtlasOptions) -> list[Action]:
    if process.failed:
        return []
    datasets = DatasetEntities(process.datasets, options)
    observed = process.changes if process.evidence == "observed" else ()
    renames = [c for c in observed if c.kind == "RENAME" and c.dataset.kind == "table"]
    if renames:
        # Atlas renames the entity, lineage and all. Naming the old one again would revive it.
        return [action for c in renames for action in _rename(c, datasets, options)]
    dropped = {change.dataset for change in process.changes if change.kind == "DROP"}
    outputs = [dataset for dataset in process.outputs if dataset not in dropped]
    planned: list[Action] = []
    for group in _groups(process, outputs, datasets, options):
        if roots := [entity for entity in group if not is_ignored(entity, options)]:
            planned.append(Upsert(with_dependencies(roots)))
    gone = [d for change in observed if (d := _removed(change)) and _ours_to_delete(d, options)]
    gone = [dataset for dataset in dict.fromkeys(gone) if dataset not in outputs]
    for shared in (False, True) if gone else ():
        if entities := datasets.entities(d for d in gone if (d.kind in _SHARED_KINDS) == shared):
            planned.append(Delete(entities, shared))
    return planned


def _groups(
    process: Process, outputs: list[Dataset], datasets: DatasetEntities, options: AtlasOptions
) -> Iterator[list[Entity]]:
    """The steps travel apart, so that the lineage does not depend on Atlas accepting them."""
    if process.outputs and not outputs:
        return
    # With no inputs these only describe a dataset, and are no process in Atlas.
    describes = Operation.of(process.operation).is_ddl or process.operation == "PUT"
    if not process.inputs and (describes or not outputs):
        yield [entity for dataset in outputs for entity in datasets.whole(dataset)]
        return
    lineage = list(process_entities(process, outputs, datasets, options))
    if lineage:
        mentioned = (*process.inputs, *process.views, *outputs)
        yield [*(entity for dataset in mentioned for entity in datasets.whole(dataset)), *lineage]
        if options.steps:
            yield list(step_entities(process, datasets, options))


def _removed(change: Change) -> Dataset | None:
    return {"DROP": change.dataset, "RENAME": change.previous}.get(change.kind)


def _ours_to_delete(dataset: Dataset, options: AtlasOptions) -> bool:
    # A temporary table may hide a lasting one of its name, and an emptied bucket is still there.
    return bool(dataset.parts) and not dataset.temporary and not hook_reports(dataset, options)


def _rename(change: Change, datasets: DatasetEntities, options: AtlasOptions) -> Iterator[Action]:
    previous = change.previous
    if previous is None or change.dataset.temporary or not _ours_to_delete(previous, options):
        return
    table = replace(change.dataset, schema=change.dataset.schema or previous.schema)
    renamed = DatasetEntities([table], options)
    old, new = datasets.entity(previous), renamed.entity(table)
    if old and not new:
        yield Delete([old])
    if old and new and old.key != new.key:
        new.claim = Claim.OWN  # it may have moved to another database
        yield Rename(old, new, tuple(field.name for field in table.schema))
    if entities := with_dependencies(renamed.whole(table)):
        yield Upsert(entities)
