"""The decorators of declarative pipelines: `dlt`, and `pyspark.pipelines`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from spark_lineage.model import Origin
from spark_lineage.sources.readers.python.language.operators import spelt
from spark_lineage.sources.readers.python.language.registry import FUNCTIONS, function
from spark_lineage.sources.readers.python.language.values import (
    Builtin,
    UserFunction,
    Value,
    label_of,
)
from spark_lineage.sources.readers.python.spark import frames, saving, session
from spark_lineage.sources.readers.python.spark.columns import expression, listed, named
from spark_lineage.sources.readers.python.spark.lowering import (
    DataFrame,
    lowering,
    quoted,
    table_name,
)
from spark_lineage.sources.readers.python.spark.types import column_list
from spark_lineage.sources.sql.frames.steps import INPUT

if TYPE_CHECKING:
    from spark_lineage.sources.readers.python.language.evaluator import Evaluator

_KINDS = {
    "view": "LIVE VIEW",
    "temporary_view": "LIVE VIEW",
    "materialized_view": "MATERIALIZED VIEW",
}


def _expectations(run: Evaluator) -> dict[Value, list[Value]]:
    """For each function, the conditions without which a row is dropped."""
    return {}


def _result(run: Evaluator, body: Value, origin: Origin) -> DataFrame:
    frame = frames.as_frame(run, run.call(body))
    run.origin = origin
    for condition in run.shared(_expectations).get(body, ()):
        frame = frames.rows(run, frame, f"WHERE {expression(run, condition).sql}")
    return frame


def _decorator(define: Callable[..., None]) -> Callable[..., Value]:
    """A pipeline calls its functions once the whole file has run."""

    def imitation(run: Evaluator, /, *args: Value, **options: Value) -> Value:
        def decorate(run: Evaluator, body: Value) -> Value:
            lowering(run).is_pipeline = True
            if not run.output.is_muted:
                run.later.append(partial(define, run, body, run.origin, **options))
            return body

        if args and isinstance(args[0], UserFunction):
            return decorate(run, args[0])
        options |= dict(zip(["name"], args, strict=False))
        return Builtin("pipeline", decorate)

    return imitation


def _dataset(kind: str) -> Callable[..., None]:
    def define(
        run: Evaluator,
        body: Value,
        origin: Origin,
        name: Value = None,
        schema: Value = None,
        **_: Value,
    ) -> None:
        frame = _result(run, body, origin)
        what = _KINDS.get(kind, "STREAMING TABLE" if frame.is_stream else "MATERIALIZED VIEW")
        query = f"{column_list(run, schema)} AS SELECT * FROM {INPUT}"
        saving.write(run, frame, name or label_of(body), f"CREATE OR REFRESH {what}", query)

    return define


def _flow(
    run: Evaluator,
    body: Value,
    origin: Origin,
    target: Value = None,
    name: Value = None,
    **_: Value,
) -> None:
    saving.insert(run, _result(run, body, origin), target or name, "INSERT INTO", "BY NAME")


FUNCTIONS.update({f"dlt.{kind}": _decorator(_dataset(kind)) for kind in ("table", *_KINDS)})
FUNCTIONS["dlt.create_table"], FUNCTIONS["dlt.create_view"] = (
    FUNCTIONS["dlt.table"],
    FUNCTIONS["dlt.view"],
)
FUNCTIONS["dlt.append_flow"] = _decorator(_flow)


@function("dlt.expect_or_drop", "dlt.expect_all_or_drop")
def _expect(run: Evaluator, /, *args: Value, **kwargs: Value) -> Value:
    given = [*args, *kwargs.values()][-1]

    def decorate(run: Evaluator, body: Value) -> Value:
        conditions = given.values() if isinstance(given, dict) else [given]
        run.shared(_expectations).setdefault(body, []).extend(conditions)
        return body

    return Builtin("expectation", decorate)


@function("dlt.read")
def _read(run: Evaluator, name: Value) -> DataFrame:
    return session.table(run, None, name)


@function("dlt.read_stream", "dlt.readStream")
def _read_stream(run: Evaluator, name: Value) -> DataFrame:
    frame = session.table(run, None, name)
    frame.is_stream = True
    return frame


@function(
    "dlt.create_streaming_table", "dlt.create_streaming_live_table", "dlt.create_target_table"
)
def _streaming_table(run: Evaluator, name: Value, schema: Value = None, **_: Value) -> None:
    statement = f"CREATE OR REFRESH STREAMING TABLE {table_name(spelt(run, name))}"
    lowering(run).act("write", [f"{statement} {column_list(run, schema)}"])


@function("dlt.apply_changes", "dlt.create_auto_cdc_flow")
def _apply_changes(
    run: Evaluator,
    target: Value,
    source: Value,
    keys: Value,
    sequence_by: Value,
    **options: Value,
) -> None:
    def names(given: Value) -> str:
        return ", ".join(quoted(named(run, each).parts[-1]) for each in listed(run, [given]))

    clauses = [
        f"APPLY CHANGES INTO {table_name(spelt(run, target))} FROM {INPUT} KEYS ({names(keys)})"
    ]
    for option, action in (("apply_as_deletes", "DELETE"), ("apply_as_truncates", "TRUNCATE")):
        if options.get(option) is not None:
            clauses.append(f"APPLY AS {action} WHEN {expression(run, options[option]).sql}")
    clauses.append(f"SEQUENCE BY {named(run, sequence_by).sql}")
    for option, start in (("column_list", "COLUMNS"), ("except_column_list", "COLUMNS * EXCEPT")):
        clauses += [f"{start} ({names(options[option])})"] if options.get(option) else []
    clauses += ["STORED AS SCD TYPE 2"] if options.get("stored_as_scd_type") in (2, "2") else []
    origin = run.origin

    def apply() -> None:
        run.origin = origin
        lowering(run).act("write", clauses, [_read(run, source)])

    if not run.output.is_muted:
        run.later.append(apply)
