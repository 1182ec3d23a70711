"""Reads of files, tables and streams."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING

from spark_lineage.sources.readers.python.language.operators import spelt
from spark_lineage.sources.readers.python.language.registry import METHODS, guess, method
from spark_lineage.sources.readers.python.language.values import Unknown, Value
from spark_lineage.sources.readers.python.spark import driver, frames, session
from spark_lineage.sources.readers.python.spark.builders import (
    FILE_FORMATS,
    Builder,
    FrameReader,
    format_of,
    has_names,
    option_text,
    places_in,
    with_options,
)
from spark_lineage.sources.readers.python.spark.columns import listed
from spark_lineage.sources.readers.python.spark.lowering import (
    DataFrame,
    lowering,
    string,
)
from spark_lineage.sources.readers.python.spark.types import type_text
from spark_lineage.sources.sql.tracing.readers import KAFKA_COLUMNS

if TYPE_CHECKING:
    from spark_lineage.sources.readers.python.language.evaluator import Evaluator

_READS_OF_AN_RDD = ("textFile", "wholeTextFiles", "binaryFiles", "sequenceFile", "pickleFile")
_FIXED_COLUMNS = {
    "kafka": KAFKA_COLUMNS,
    "text": "value STRING",
    "binaryfile": "path STRING, modificationTime TIMESTAMP, length BIGINT, content BINARY",
}


def load(run: Evaluator, options: Mapping[str, Value], *, is_stream: bool = False) -> DataFrame:
    format_, low = format_of(run, options), lowering(run)
    for key, separator in (("path", None), ("subscribe", ",")):
        value = run.definite(options.get(key))
        several = (
            value.split(separator) if separator and isinstance(value, str) else listed(run, [value])
        )
        if len(several) > 1 or (isinstance(value, list | tuple) and several):
            each = [load(run, {**options, key: one}, is_stream=is_stream) for one in several]
            return reduce(lambda one, other: frames.union_by_name(run, one, other), each)
    places = places_in(run, options)
    if format_ == "iceberg" and "/" not in places.get("path", "/"):
        frame = session.table(run, None, places["path"])
    elif format_.startswith("rate"):
        frame = low.frame("query", ["SELECT current_timestamp() AS `timestamp`, 0 AS `value`"])
    else:
        schema = type_text(run, options.get(".schema")) or _FIXED_COLUMNS.get(format_, "")
        named = "yes" * ("path" in places and ".schema" not in options and has_names(run, options))
        own = {"format": format_, "schema": schema, "named": named, **places}
        frame = low.send(low.frame("load", ["load"], (), (), "", **own))
    frame.is_stream = is_stream
    return frame


@method(FrameReader, "load")
def _load(
    run: Evaluator,
    reader: Builder,
    path: Value = None,
    format: Value = None,
    schema: Value = None,
    **options: Value,
) -> DataFrame:
    given = {"path": path, ".format": format, ".schema": schema, **options}
    return load(run, with_options(reader, given), is_stream=reader.is_stream)


def _reading(format_: str) -> Callable[..., DataFrame]:
    def imitation(run: Evaluator, reader: Builder, /, *args: Value, **options: Value) -> DataFrame:
        paths = list(args) if format_ == "parquet" else list(args[:1])
        options |= {"schema": args[1]} if args[1:] and format_ in ("csv", "json") else {}
        path = options.pop(
            "path", options.pop("paths", paths if paths[1:] else next(iter(paths), None))
        )
        if isinstance(path, Unknown) and any(taint.kind == "rows" for taint in path.taints):
            return frames.as_frame(
                run, path, options.get("schema", reader.options.get(".schema", ""))
            )
        return _load(run, reader, path, format_, **options)

    return imitation


METHODS.update({(FrameReader, name): _reading(name) for name in FILE_FORMATS})


@method(FrameReader, "table")
def _read_table(run: Evaluator, reader: Builder, tableName: Value) -> DataFrame:
    if option_text(run, reader.options, "readchangefeed") == "true":
        changes = f"SELECT * FROM table_changes({string(spelt(run, tableName))}, 0)"
        frame = lowering(run).send(lowering(run).frame("query", [changes]))
    else:
        frame = session.table(run, None, tableName)
    frame.is_stream = reader.is_stream
    return frame


@method(FrameReader, "jdbc")
def _read_jdbc(
    run: Evaluator,
    reader: Builder,
    url: Value,
    table: Value,
    column: Value = None,
    *_: Value,
    predicates: Value = None,
    **__: Value,
) -> DataFrame:
    tests = [] if predicates is None else [spelt(run, each) for each in listed(run, [predicates])]
    place = (
        {"query": f"SELECT * FROM {spelt(run, table)} WHERE ({') OR ('.join(tests)})"}
        if tests
        else {"dbtable": table}
    )
    return _load(run, reader, None, "jdbc", url=url, **place)


@guess
def _files_of_an_rdd(
    run: Evaluator, callee: Unknown, args: Sequence[Value], kwargs: Mapping[str, Value]
) -> Value:
    if callee.owner is not None and args and callee.attribute in _READS_OF_AN_RDD:
        return driver.as_rdd(run, load(run, {"path": args[0], ".format": "text"}))
    return NotImplemented
