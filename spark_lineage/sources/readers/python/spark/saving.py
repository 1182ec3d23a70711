"""Writes of files, tables and streams."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from spark_lineage.model import symbols
from spark_lineage.sources.readers.python.language.operators import SCALARS, spelt
from spark_lineage.sources.readers.python.language.registry import METHODS, guess, method
from spark_lineage.sources.readers.python.language.values import Unknown, Value, label_of
from spark_lineage.sources.readers.python.spark import frames
from spark_lineage.sources.readers.python.spark.builders import (
    FILE_FORMATS,
    Builder,
    FrameWriter,
    format_of,
    has_names,
    option_text,
    places_in,
    with_options,
)
from spark_lineage.sources.readers.python.spark.columns import expression, listed
from spark_lineage.sources.readers.python.spark.lowering import (
    DataFrame,
    FrameColumn,
    lowering,
    quoted,
    string,
    table_name,
)
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.frames.steps import INPUT

if TYPE_CHECKING:
    from spark_lineage.sources.readers.python.language.evaluator import Evaluator

_NOWHERE = ("noop", "console", "memory")
_ALL = f"SELECT * FROM {INPUT}"


def save(
    run: Evaluator, frame: DataFrame, options: Mapping[str, Value], what: str = "save()"
) -> None:
    format_, places = format_of(run, options), places_in(run, options)
    if format_ == "iceberg" and "/" not in places.get("path", "/"):
        insert(
            run,
            frame,
            places["path"],
            "INSERT OVERWRITE" if _mode(run, options) else "INSERT INTO",
            "BY NAME",
        )
    elif format_ == "memory" and ".queryname" in options:
        METHODS[DataFrame, "createOrReplaceTempView"](run, frame, options[".queryname"])
    elif format_ not in _NOWHERE:
        for key in ("preactions", "postactions"):
            if key in options:
                run.output.unread(gaps.unnamed_target(f"the option {key}", run.origin))
        path = run.definite(options.get("path"))
        if isinstance(path, Unknown) and not path.is_variable:
            del places["path"]
        named = "yes" * ("path" in places and has_names(run, options))
        partitions = _partitions(run, options)
        lowering(run).act(
            "save",
            ["save"],
            [frame],
            partitions,
            format=format_,
            mode=_mode(run, options),
            what=what,
            named=named,
            **places,
        )


def _mode(run: Evaluator, options: Mapping[str, Value]) -> str:
    """Whether a write replaces all that is there, a part of it, or nothing."""
    if option_text(run, options, ".mode") != "overwrite":
        return ""
    is_part = (
        "replacewhere" in options
        or option_text(run, options, "partitionoverwritemode") == "dynamic"
    )
    return "overwrite_part" if is_part else "overwrite"


def _partitions(run: Evaluator, options: Mapping[str, Value]) -> list[str]:
    given = listed(run, [options.get(".partitionby", options.get("partitionby", []))])
    names = [
        each.parts[-1] if isinstance(each, FrameColumn) and each.parts else each for each in given
    ]
    return [name for name in names if isinstance(name, str) and symbols.OPENING not in name]


@method(FrameWriter, "save")
def _save(
    run: Evaluator,
    writer: Builder,
    path: Value = None,
    format: Value = None,
    mode: Value = None,
    partitionBy: Value = None,
    **options: Value,
) -> None:
    assert writer.frame is not None
    given = {"path": path, ".format": format, ".mode": mode, ".partitionby": partitionBy, **options}
    save(run, writer.frame, with_options(writer, given))


def _writing(format_: str) -> Callable[..., None]:
    def imitation(
        run: Evaluator,
        writer: Builder,
        path: Value,
        mode: Value = None,
        *_: Value,
        **options: Value,
    ) -> None:
        _save(run, writer, path, format_, mode, **options)

    return imitation


METHODS.update({(FrameWriter, name): _writing(name) for name in FILE_FORMATS})


@method(FrameWriter, "jdbc")
def _write_jdbc(
    run: Evaluator,
    writer: Builder,
    url: Value,
    table: Value,
    mode: Value = None,
    properties: Value = None,
) -> None:
    _save(run, writer, None, "jdbc", mode, url=url, dbtable=table)


def write(run: Evaluator, frame: DataFrame, table: Value, before: str, after: str) -> None:
    """A statement that fills a table from the frame."""
    table = run.definite(table)
    if isinstance(table, SCALARS) or (isinstance(table, Unknown) and table.is_variable):
        lowering(run).act("write", [f"{before} {table_name(spelt(run, table))} {after}"], [frame])
    else:
        save(run, frame, {}, label_of(table))


def insert(run: Evaluator, frame: DataFrame, table: Value, verb: str, how: str = "") -> None:
    write(run, frame, table, verb, f"{how} {_ALL}")


def create(run: Evaluator, frame: DataFrame, table: Value, options: Mapping[str, Value]) -> None:
    format_, path = format_of(run, options), places_in(run, options).get("path")
    clauses = [f"USING {format_}"] if format_ else []
    if partitions := _partitions(run, options):
        clauses.append(f"PARTITIONED BY ({', '.join(map(quoted, partitions))})")
    clauses += [f"LOCATION {string(path)}"] if path else []
    write(run, frame, table, "CREATE TABLE", f"{' '.join(clauses)} AS {_ALL}")


def _append(
    run: Evaluator, frame: DataFrame, table: Value, options: Mapping[str, Value], verb: str
) -> None:
    evolves = "true" in (
        option_text(run, options, "mergeschema"),
        option_text(run, options, "merge-schema"),
    )
    insert(run, frame, table, f"INSERT {'WITH SCHEMA EVOLUTION ' * evolves}{verb}", "BY NAME")


@method(FrameWriter, "saveAsTable")
def _save_as_table(
    run: Evaluator,
    writer: Builder,
    name: Value,
    format: Value = None,
    mode: Value = None,
    partitionBy: Value = None,
    **more: Value,
) -> None:
    assert writer.frame is not None
    options = with_options(
        writer, {".format": format, ".mode": mode, ".partitionby": partitionBy, **more}
    )
    mode = option_text(run, options, ".mode")
    if mode == "append" or symbols.OPENING in mode:
        _append(run, writer.frame, name, options, "INTO")
    elif _mode(run, options) == "overwrite_part":
        _append(run, writer.frame, name, options, "OVERWRITE")
    else:
        create(run, writer.frame, name, options)


@method(FrameWriter, "insertInto")
def _insert_into(
    run: Evaluator, writer: Builder, tableName: Value, overwrite: Value = None
) -> None:
    assert writer.frame is not None
    overwrites = bool(_mode(run, writer.options)) if overwrite is None else overwrite is True
    insert(run, writer.frame, tableName, "INSERT OVERWRITE" if overwrites else "INSERT INTO")


method(FrameWriter, "create replace createOrReplace")(
    lambda run, w: create(run, w.frame, w.options[".table"], w.options)
)
method(FrameWriter, "append")(
    lambda run, w: _append(run, w.frame, w.options[".table"], w.options, "INTO")
)
method(FrameWriter, "overwritePartitions")(
    lambda run, w: _append(run, w.frame, w.options[".table"], w.options, "OVERWRITE")
)


@method(FrameWriter, "overwrite")
def _overwrite(run: Evaluator, writer: Builder, condition: Value) -> None:
    assert writer.frame is not None
    how = f"BY NAME REPLACE WHERE {expression(run, condition).sql}"
    insert(run, writer.frame, writer.options[".table"], "INSERT INTO", how)


@method(FrameWriter, "start")
def _start(
    run: Evaluator,
    writer: Builder,
    path: Value = None,
    format: Value = None,
    *_: Value,
    **more: Value,
) -> Value:
    assert writer.frame is not None
    options, query = (
        with_options(writer, {"path": path, ".format": format, **more}),
        run.derived("query", run.origin),
    )
    if ".foreachbatch" in options:
        run.is_unused = True
        run.call(
            options[".foreachbatch"],
            writer.frame,
            Unknown(("batch", run.origin), "batch_id", is_number=True),
        )
    else:
        save(run, writer.frame, options, "foreach()" if ".foreach" in options else "start()")
    return query


@method(FrameWriter, "toTable table")
def _to_table(run: Evaluator, writer: Builder, tableName: Value, *_: Value, **more: Value) -> Value:
    assert writer.frame is not None
    _append(run, writer.frame, tableName, with_options(writer, more), "INTO")
    return run.derived("query", run.origin)


@guess
def _files_of_an_rdd(
    run: Evaluator, callee: Unknown, args: Sequence[Value], kwargs: Mapping[str, Value]
) -> Value:
    if callee.owner is None or not args:
        return NotImplemented
    if callee.attribute.startswith("saveAs") and callee.attribute.endswith("File"):
        return save(run, frames.as_frame(run, callee.owner), {"path": args[0], ".format": "text"})
    return NotImplemented
