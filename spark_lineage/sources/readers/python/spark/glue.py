"""AWS Glue's `DynamicFrame`: its readers, its writers and the transforms that name their fields."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from spark_lineage.model import split_name
from spark_lineage.sources.readers.imitation import NotFollowedError
from spark_lineage.sources.readers.python.language import operators
from spark_lineage.sources.readers.python.language.operators import iterate, spelt
from spark_lineage.sources.readers.python.language.registry import (
    CLASSES,
    FUNCTIONS,
    METHODS,
    function,
    guess,
    method,
)
from spark_lineage.sources.readers.python.language.values import Taint, Unknown, Value, label_of
from spark_lineage.sources.readers.python.spark import columns, frames, loading, saving, session
from spark_lineage.sources.readers.python.spark.lowering import DataFrame, quoted

if TYPE_CHECKING:
    from spark_lineage.sources.readers.python.language.evaluator import Evaluator

_ACCESS = re.compile(
    r"(?:^|\.)(create|write)_(dynamic|data)_frame[._]from_(catalog|options|jdbc_conf)$"
)
#: Each transform's class, with the method that does the same.
_TRANSFORMS = {
    "ApplyMapping": "apply_mapping",
    "DropFields": "drop_fields",
    "DropNullFields": "repartition",
    "Filter": "filter",
    "Join": "join",
    "RenameField": "rename_field",
    "ResolveChoice": "resolveChoice",
    "SelectFields": "select_fields",
}


@dataclass(frozen=True)
class _DynamicFrame:
    class_name = "DynamicFrame"

    frame: DataFrame


def _frame(run: Evaluator, value: Value) -> DataFrame:
    value = run.definite(value)
    return value.frame if isinstance(value, _DynamicFrame) else frames.as_frame(run, value)


def _no_constructor(run: Evaluator, /, *_: Value, **__: Value) -> Value:
    raise NotFollowedError


function("DynamicFrame.fromDF")(
    lambda run, dataframe, *_, **__: _DynamicFrame(_frame(run, dataframe))
)
method(_DynamicFrame, "toDF")(lambda run, dynamic, *_, **__: dynamic.frame)
method(_DynamicFrame, "__taints__")(lambda run, dynamic: [Taint("rows", dynamic.frame)])
method(_DynamicFrame, "repartition coalesce")(lambda run, dynamic, *_, **__: dynamic)
method(_DynamicFrame, "show printSchema")(lambda run, dynamic, *_, **__: None)
method(_DynamicFrame, "count")(lambda run, dynamic: METHODS[DataFrame, "count"](run, dynamic.frame))


@method(_DynamicFrame, "__either__")
def _either(run: Evaluator, ways: Sequence[_DynamicFrame], at_any_cost: bool) -> Value:
    both = METHODS[DataFrame, "__either__"](run, [way.frame for way in ways], at_any_cost)
    return both and _DynamicFrame(both)


@method(_DynamicFrame, "apply_mapping applyMapping")
def _apply_mapping(
    run: Evaluator, dynamic: _DynamicFrame, mappings: Value, *_: Value, **__: Value
) -> Value:
    items = []
    for mapping in run.plain(iterate(run, mappings)):
        parts: list[Value] = [*mapping] if len(mapping) > 2 else [*mapping, None]
        source, *before, target, kind = parts
        if len(split_name(target)) > 1:  # it builds a struct
            raise NotFollowedError
        column = columns.named(run, source)
        is_same = kind is None or before == [kind] or kind in ("array", "struct", "map", "choice")
        column = column if is_same else columns.cast(run, column, kind)
        items.append(columns.alias(run, column, target.strip("`")))
    return _DynamicFrame(frames.projected(run, dynamic.frame, items))


def _top_level(run: Evaluator, paths: Value) -> list[Value]:
    names = columns.listed(run, [paths])
    if any(isinstance(name, str) and len(split_name(name)) > 1 for name in names):
        raise NotFollowedError
    return [name.strip("`") if isinstance(name, str) else name for name in names]


@method(_DynamicFrame, "select_fields")
def _select(run: Evaluator, dynamic: _DynamicFrame, paths: Value, *_: Value, **__: Value) -> Value:
    names = [quoted(name) if isinstance(name, str) else name for name in _top_level(run, paths)]
    return _DynamicFrame(frames.select(run, dynamic.frame, names))


@method(_DynamicFrame, "drop_fields")
def _drop(run: Evaluator, dynamic: _DynamicFrame, paths: Value, *_: Value, **__: Value) -> Value:
    return _DynamicFrame(frames.drop(run, dynamic.frame, _top_level(run, paths)))


@method(_DynamicFrame, "rename_field")
def _rename(run: Evaluator, dynamic: _DynamicFrame, /, *args: Value, **kwargs: Value) -> Value:
    names = [
        value for key, value in sorted(kwargs.items(), reverse=True) if key.lower().endswith("name")
    ]
    return _DynamicFrame(frames.renamed(run, dynamic.frame, *_top_level(run, [*args, *names][:2])))


@method(_DynamicFrame, "filter")
def _filter(run: Evaluator, dynamic: _DynamicFrame, f: Value, *_: Value, **__: Value) -> Value:
    test = columns.unseen(run, run.derived(f"{label_of(f)}()"))
    return _DynamicFrame(frames.rows(run, dynamic.frame, f"WHERE {test.sql}"))


@method(_DynamicFrame, "resolveChoice")
def _resolve(
    run: Evaluator,
    dynamic: _DynamicFrame,
    specs: Value = None,
    choice: Value = "",
    *_: Value,
    **__: Value,
) -> Value:
    frame, actions = dynamic.frame, run.plain(specs or [])
    if not all(
        action.startswith(("cast", "project"))
        for action in [*(a for _, a in actions), choice or "cast"]
    ):
        raise NotFollowedError  # it makes columns that only the data names
    for name, action in actions:
        value = columns.cast(run, columns.named(run, name), action.partition(":")[2])
        frame = frames.with_column(run, frame, _top_level(run, name)[0], value)
    return _DynamicFrame(frame)


@method(_DynamicFrame, "join")
def _join(
    run: Evaluator,
    dynamic: _DynamicFrame,
    paths1: Value,
    paths2: Value,
    frame2: Value,
    *_: Value,
    **__: Value,
) -> Value:
    sides = dynamic.frame, _frame(run, frame2)
    keys = [
        [columns.named(run, name, side) for name in columns.listed(run, [paths])]
        for side, paths in zip(sides, (paths1, paths2), strict=True)
    ]
    tests = [
        columns.operator(run, left, "==", left, right) for left, right in zip(*keys, strict=True)
    ]
    return _DynamicFrame(frames.join(run, *sides, tests))


def _transform(name: str) -> Callable[..., Value]:
    def imitation(run: Evaluator, frame: Value, *args: Value, **kwargs: Value) -> Value:
        return METHODS[_DynamicFrame, name](run, _DynamicFrame(_frame(run, frame)), *args, **kwargs)

    return imitation


CLASSES["DynamicFrame"] = _no_constructor
for _class, _method in _TRANSFORMS.items():
    FUNCTIONS[f"awsglue.transforms.{_class}"] = _no_constructor
    FUNCTIONS[f"awsglue.transforms.{_class}.apply"] = _transform(_method)


@function("awsglue.transforms.Join.apply")
def _join_both(
    run: Evaluator,
    frame1: Value,
    frame2: Value,
    keys1: Value,
    keys2: Value,
    *_: Value,
    **__: Value,
) -> Value:
    return _join(run, _DynamicFrame(_frame(run, frame1)), keys1, keys2, frame2)


def _in_catalog(run: Evaluator, given: Mapping[str, Value]) -> str:
    database = given.get("database", given.get("name_space"))
    return ".".join(
        quoted(spelt(run, run.definite(part))) for part in (database, given["table_name"])
    )


def _options(run: Evaluator, given: Mapping[str, Value]) -> dict[str, Value]:
    """Glue's options, as Spark's readers and writers take them."""
    own = run.plain(given.get("connection_options", {}))
    if not isinstance(own, dict):
        own = {"path": operators.item(run, own, "path")}
    format_ = given.get("format") if given.get("connection_type") in ("s3", None) else "jdbc"
    header = run.plain(given.get("format_options") or {})
    options = {
        **own,
        "path": own.get("path", own.get("paths")),
        ".format": "parquet" if format_ == "glueparquet" else format_,
        ".partitionby": own.get("partitionKeys"),
        "header": isinstance(header, dict) and header.get("withHeader", header.get("writeHeader")),
    }
    return {key: value for key, value in options.items() if value is not None}


@dataclass(eq=False)
class _DataSink:
    options: dict[str, Value] = field(default_factory=dict)


@guess
def _context(
    run: Evaluator, callee: Unknown, args: Sequence[Value], kwargs: Mapping[str, Value]
) -> Value:
    if callee.attribute == "getSink":
        return _DataSink({**dict(zip(["connection_type"], args, strict=False)), **kwargs})
    access = _ACCESS.search(callee.chain)
    if access is None:
        return NotImplemented
    names = (
        ["database", "table_name"]
        if access[3] == "catalog"
        else ["connection_type", "connection_options", "format", "format_options"]
    )
    names = ["frame", *names] if access[1] == "write" else names
    given = {key: run.definite(v) for key, v in (*zip(names, args, strict=False), *kwargs.items())}
    if access[1] == "write":
        frame = _frame(run, given["frame"])
        if access[3] == "catalog":
            saving.insert(run, frame, _in_catalog(run, given), "INSERT INTO", "BY NAME")
        else:
            saving.save(run, frame, _options(run, given), f"{callee.attribute}()")
        return _DynamicFrame(frame)
    if access[3] == "catalog":
        frame = session.table(run, None, _in_catalog(run, given))
        if predicate := given.get("push_down_predicate"):
            frame = frames.rows(run, frame, f"WHERE {columns.expression(run, predicate).sql}")
    else:
        frame = loading.load(run, _options(run, given))
    return _DynamicFrame(frame) if access[2] == "dynamic" else frame


@method(_DataSink, "setCatalogInfo")
def _set_table(
    run: Evaluator,
    sink: _DataSink,
    catalogDatabase: Value,
    catalogTableName: Value,
    *_: Value,
    **__: Value,
) -> None:
    run.state.put(sink.options, "database", catalogDatabase)
    run.state.put(sink.options, "table_name", catalogTableName)


method(_DataSink, "setFormat")(
    lambda run, sink, format, **_: run.state.put(sink.options, "format", format)
)


@method(_DataSink, "writeFrame writeDataFrame write")
def _write(run: Evaluator, sink: _DataSink, dynamic_frame: Value, *_: Value, **__: Value) -> Value:
    """With a table in the catalog, the files are that table's."""
    given, frame = run.plain(sink.options), _frame(run, dynamic_frame)
    options = _options(run, {**given, "connection_options": given})
    if "table_name" in given:
        saving.create(run, frame, _in_catalog(run, given), options)
    else:
        saving.save(run, frame, options, "writeFrame()")
    return _DynamicFrame(frame)
