"""The options that a reader or a writer gathers, and what they say of the data's place."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from spark_lineage.model.resolver import CONNECTOR_NAMES
from spark_lineage.sources.readers.python.language.calls import MORE
from spark_lineage.sources.readers.python.language.operators import spelt
from spark_lineage.sources.readers.python.language.registry import METHODS, attribute, method
from spark_lineage.sources.readers.python.language.values import Taint, Value
from spark_lineage.sources.readers.python.spark.columns import listed
from spark_lineage.sources.readers.python.spark.lowering import (
    DataFrame,
)
from spark_lineage.sources.readers.python.spark.session import SparkSession

if TYPE_CHECKING:
    from spark_lineage.sources.readers.python.language.evaluator import Evaluator

#: The options that say where data is. No other leaves the reader, as it may be a secret.
_PLACES = (
    *("basepath", "url", "query", "preparequery", "topic", "subscribe", "kafka.bootstrap.servers"),
    *(key for keys in CONNECTOR_NAMES for key in keys),
)
#: Their files say what their columns are called.
_SELF_DESCRIBING = ("parquet", "orc", "delta", "avro", "iceberg", "hudi")
#: Each has a method of its own on readers and writers.
FILE_FORMATS = ("csv", "json", "orc", "parquet", "text", "xml")
_OF_PACKAGES = ("spark", "sql", "defaultsource", "datasource", "connector", "v2")


@dataclass(eq=False)
class Builder:
    """A reader, or a writer of `frame`. Like Spark's, it is changed in place."""

    frame: DataFrame | None = None
    is_stream: bool = False
    #: By their names in lower case. What the builder's own methods set begins with a dot.
    options: dict[str, Value] = field(default_factory=dict)


class FrameReader(Builder):
    """`spark.read` or `spark.readStream`."""


class FrameWriter(Builder):
    """`df.write`, `df.writeStream` or `df.writeTo`."""


attribute(SparkSession, "read")(lambda run, _: FrameReader())
attribute(SparkSession, "readStream")(lambda run, _: FrameReader(is_stream=True))
attribute(DataFrame, "write")(lambda run, frame: FrameWriter(frame))
attribute(DataFrame, "writeStream")(lambda run, frame: FrameWriter(frame, is_stream=True))
method(DataFrame, "writeTo")(
    lambda run, frame, table: FrameWriter(frame, options={".table": table})
)
method(FrameWriter, "__taints__")(lambda run, writer: [Taint("rows", writer.frame)])
# What has a method `write` is a file, and no DataFrame.
method(FrameWriter, "__call__")(lambda run, writer, *args: run.derived("write()", args))


@method(FrameReader, "options")
@method(FrameWriter, "options")
def _options(run: Evaluator, builder: Builder, /, **options: Value) -> Builder:
    for key, value in options.items():
        if value is not None:
            run.state.put(builder.options, key.lower(), value)
    return builder


@method(FrameReader, "option")
@method(FrameWriter, "option")
def _option(run: Evaluator, builder: Builder, key: Value, value: Value) -> Builder:
    return _options(run, builder, **{key if isinstance(key, str) else MORE: value})


def _setter(key: str) -> Callable[..., Builder]:
    return lambda run, builder, *args, **kwargs: _option(
        run, builder, key, [*args, *kwargs.values()][0]
    )


METHODS.update({(FrameReader, name): _setter(f".{name}") for name in ("format", "schema")})
METHODS.update(
    {
        (FrameWriter, n): _setter(f".{n.lower()}")
        for n in ("format", "mode", "foreachBatch", "foreach", "queryName")
    }
)
METHODS[FrameWriter, "using"] = _setter(".format")
method(FrameWriter, "bucketBy sortBy clusterBy tableProperty trigger outputMode")(
    lambda run, writer, *_, **__: writer
)
method(FrameWriter, "partitionBy partitionedBy")(
    lambda run, writer, *cols: _option(run, writer, ".partitionby", listed(run, cols))
)


def option_text(run: Evaluator, options: Mapping[str, Value], key: str, default: str = "") -> str:
    """An option's value in lower case, or with a mark if it is not known."""
    return str(spelt(run, run.definite(options.get(key, default)))).lower()


def places_in(run: Evaluator, options: Mapping[str, Value]) -> dict[str, str]:
    found = {key: str(spelt(run, run.definite(options[key]))) for key in _PLACES if key in options}
    if MORE in options and ("dbtable" in found or "query" in found):
        found.setdefault(
            "url", str(spelt(run, run.named("url", run.derived("url", options[MORE]))))
        )
    # A path in the project is the same wherever the project is checked out.
    root = f"{run.file.tree.files.root}/" if run.file.tree else "\0"
    if (path := found.get("path", "").removeprefix("file://")).startswith(root):
        found["path"] = f"file:{path.removeprefix(root)}"
    return found


def format_of(run: Evaluator, options: Mapping[str, Value]) -> str:
    """Empty if it is not known, or is left to the cluster."""
    name = option_text(run, options, ".format")
    name = option_text(run, options, "cloudfiles.format") if name == "cloudfiles" else name
    words = [word for word in name.split(".") if word not in _OF_PACKAGES]
    return words[-1] if words and words[-1].isidentifier() else ""


def has_names(run: Evaluator, options: Mapping[str, Value]) -> bool:
    format_ = format_of(run, options)
    is_default = ".format" not in options
    return (
        is_default
        or format_ in (*_SELF_DESCRIBING, "json")
        or option_text(run, options, "header") == "true"
    )


def with_options(builder: Builder, given: Mapping[str, Value]) -> dict[str, Value]:
    return builder.options | {
        key.lower(): value for key, value in given.items() if value is not None
    }
