"""`df.na`, and the methods of a `DataFrame` that fill, replace or drop missing values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from spark_lineage.sources.readers.python.language.operators import spelt
from spark_lineage.sources.readers.python.language.registry import (
    METHODS,
    attribute,
    method,
)
from spark_lineage.sources.readers.python.language.values import Taint, Value
from spark_lineage.sources.readers.python.spark.columns import listed, literal
from spark_lineage.sources.readers.python.spark.frames import blurred, hiding, rows, subset_of
from spark_lineage.sources.readers.python.spark.lowering import (
    DataFrame,
    lowering,
)
from spark_lineage.sources.sql.frames.steps import PREFIX

if TYPE_CHECKING:
    from spark_lineage.sources.readers.python.language.evaluator import Evaluator


@dataclass(frozen=True)
class _Missing:
    """`df.na`."""

    frame: DataFrame


attribute(DataFrame, "na")(lambda run, frame: _Missing(frame))
method(_Missing, "__taints__")(lambda run, missing: [Taint("rows", missing.frame)])


def _filled(
    run: Evaluator, frame: DataFrame, function: str, sample: Value, values: Value, subset: Value
) -> DataFrame:
    names = [] if subset is None else listed(run, [subset])
    if cause := hiding(run, *names):
        return (
            blurred(run, frame, cause)
            if not cause[1]
            else _filled(run, frame, function, sample, values, None)
        )
    if subset is not None and not names:
        return frame
    kinds = {bool: "boolean", int: "number", float: "number"}
    kind = "string" if isinstance(sample, str) else kinds.get(type(sample), "")
    spelling = [spelt(run, name).strip("`") for name in names]
    pieces = [literal(run, values).sql]
    return lowering(run).frame(
        "fill", pieces, [frame], spelling, "projection", function=function, type=kind
    )


@method(DataFrame, "fillna")
def _fill(run: Evaluator, frame: DataFrame, value: Value, subset: Value = None) -> DataFrame:
    if not isinstance(value, dict):
        return _filled(run, frame, "fill", value, value, subset)
    for name, each in value.items():
        frame = _filled(run, frame, "fill", None, each, [name])
    return frame


@method(DataFrame, "replace")
def _replace(
    run: Evaluator, frame: DataFrame, to_replace: Value, value: Value = None, subset: Value = None
) -> DataFrame:
    sample = (
        next(iter(to_replace), None) if isinstance(to_replace, list | tuple | dict) else to_replace
    )
    return _filled(run, frame, "replace", sample, [to_replace, value], subset)


@method(DataFrame, "dropna")
def _drop_missing(
    run: Evaluator,
    frame: DataFrame,
    how: Value = "any",
    thresh: Value = None,
    subset: Value = None,
) -> DataFrame:
    tested = ", ".join(subset_of(run, [subset]) or ["*"])
    return rows(run, frame, f"WHERE {PREFIX}value({literal(run, [how, thresh]).sql}, {tested})")


def _of_missing(imitation: Callable[..., DataFrame]) -> Callable[..., DataFrame]:
    return lambda run, missing, *args, **kwargs: imitation(run, missing.frame, *args, **kwargs)


for _name, _imitation in {"fill": _fill, "replace": _replace, "drop": _drop_missing}.items():
    METHODS[_Missing, _name] = _of_missing(_imitation)  # type: ignore[arg-type]
