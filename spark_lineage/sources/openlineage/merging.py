"""Two valid events of a run as one. A facet replaces the earlier one of its key, whole."""

from __future__ import annotations

from typing import Any

from spark_lineage.sources.openlineage.datasets import identity
from spark_lineage.sources.openlineage.parts import Part

Json = dict[str, Any]

_SIDES = ("inputs", "outputs")


def merged(earlier: Json, later: Json) -> Json:
    whole = _entity(earlier, later)
    for key in ("job", "run"):
        if later.get(key) is not None:
            whole[key] = _entity(earlier.get(key, {}), later[key])
    for side in _SIDES:
        datasets: dict[tuple[str, str], Json] = {}
        for dataset in (*earlier.get(side, ()), *(later.get(side) or ())):
            name = identity(Part(dataset))
            datasets[name] = _entity(datasets.get(name, {}), dataset)
        whole[side] = list(datasets.values())
    return whole


def datasets_in(event: Json) -> set[tuple[str, str, str]]:
    return {(side, *identity(part)) for side in _SIDES for part in Part(event).get(side).items()}


def _entity(earlier: Json, later: Json) -> Json:
    whole = dict(earlier)
    for key, value in later.items():
        if isinstance(value, dict) and isinstance(earlier.get(key), dict):
            whole[key] = earlier[key] | value
        elif value is not None:
            whole[key] = value
    return whole
