"""Spark's ML library saves a model in many small writes, which are one write to its folder."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from spark_lineage.model import Dependency, Flow
from spark_lineage.sources.spark import gaps
from spark_lineage.sources.spark.commands import Action
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.relation import Relation, Value

MOST_AT_ONCE = 16
#: A stage's folder is named after its place and its id, also when Python saves the pipeline.
_STAGE = re.compile(r"/stages/\d+_\w+_[0-9a-f]{12}/.*")
_IN_MEMORY = gaps.unknown_source(
    "A model was saved from the driver's memory. Any columns that are listed are possible "
    "sources, and there may be others."
)


class ModelPart(NamedTuple):
    #: As a write to the model's folder.
    action: Action
    folder: str
    is_first: bool


class SavedModels:
    """Knows the folders that were last saved to. A model's own metadata is written first."""

    def __init__(self, state: Iterable[str]) -> None:
        self._folders = list(state)

    def state(self) -> list[str]:
        return list(self._folders)

    def part(self, action: Action) -> ModelPart | None:
        """None for any other write."""
        event = action.event
        path = event.get("output", {}).get("path") or action.tracer.snapshot.root.get("outputPath")
        if not path or not (event.get("by_ml") or _STAGE.search(path)):
            return None
        folder = next((each for each in self._folders if path.startswith(f"{each}/")), None)
        if folder is None:
            folder = _STAGE.sub("/", path).rpartition("/")[0]
            self._folders = [*self._folders, folder][-MOST_AT_ONCE:]
        whole = action._replace(effect=_to_folder(action, folder), metrics={})
        return ModelPart(whole, folder, is_first=path == f"{folder}/metadata")


def _to_folder(action: Action, folder: str) -> Effect:
    """A model has no columns, so all that went into a part of it is a possible source."""
    effect = action.effect
    given = Flow.merge([effect.relation.rows, *[value.flow for _, value in effect.columns]])
    others = {g for g in given.gaps | effect.relation.unseen if g.reason != _IN_MEMORY.reason}
    possible = Value(Flow(mixed=given.opaque(_IN_MEMORY).sources))
    relation = Relation.of({}).decided_by(Dependency.FILTER, [possible])
    target = action.tracer.datasets.path(folder)
    return Effect(
        "INSERT", target, relation=replace(relation, unseen=frozenset({_IN_MEMORY, *others}))
    )
