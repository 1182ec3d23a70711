"""Databricks' table functions that read files or a topic."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from spark_lineage.model import Field, Flow, symbols
from spark_lineage.sources.sql.syntax.rewriter import internal
from spark_lineage.sources.sql.syntax.types import parse_type
from spark_lineage.sources.sql.tracing.context import StatementContext
from spark_lineage.sources.sql.tracing.functions import called
from spark_lineage.sources.sql.tracing.values import Named, Rows, SqlRelation, Unlisted

#: None is for a value that is no text.
Options = dict[str, str | None]
KAFKA_COLUMNS = """key BINARY, value BINARY, topic STRING, partition INT, offset BIGINT,
timestamp TIMESTAMP, timestampType INT"""


def read_by(name: str, args: Sequence[exp.Expr], context: StatementContext) -> SqlRelation | None:
    """What a table function reads. None unless it is one of these, and the text says."""
    if name not in ("read_files", "cloud_files", "read_kafka"):
        return None
    options = _options(args)
    path = (_text(args[0]) if args else None) or options.get("path")
    texts = filter(None, [path, *options.values()])
    context.catalog.symbolic |= symbols.OPENING in "".join(texts)
    if name == "read_kafka":
        return _topics(options, context)
    if not path or not path.strip():
        return None
    return with_columns(context.read(context.path(path)), _file_columns(options))


def _topics(options: Options, context: StatementContext) -> SqlRelation | None:
    servers, names = options.get("bootstrapservers"), _listed(options.get("subscribe") or "")
    if not servers or not names:
        return None
    topics = [context.read(context.catalog.resolver.topic(servers, name)) for name in names]
    columns = () if "includeheaders" in options else parse_type(KAFKA_COLUMNS).fields
    if len(topics) == 1:
        return with_columns(topics[0], columns)
    rows = Rows()
    for topic in topics:
        rows.include(topic.rows)
        rows.add(topic.rows.logic)
    wholes = [topic.unlisted[0] for topic in topics]
    either = Unlisted(Flow.merge([each.whole for each in wholes]), rows.logic, wholes[0].gap)
    return with_columns(SqlRelation([either], rows), columns)


def _file_columns(options: Options) -> list[Field]:
    """Empty unless the options give them all."""
    schema = options.get("schema") or ""
    partitions = options.get("partitioncolumns", options.get("cloudfiles.partitioncolumns", ""))
    if partitions is None or symbols.OPENING in schema + partitions:
        return []
    columns = list(parse_type(schema).fields)
    if not columns:
        return []
    declared = {column.name for column in columns}
    columns += [Field(name) for name in _listed(partitions.lower()) if name not in declared]
    rescued = options.get("rescueddatacolumn")
    return [*columns, Field(rescued.lower(), "string")] if rescued else columns


def _listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def with_columns(files: SqlRelation, columns: Sequence[Field]) -> SqlRelation:
    """Files, as a reader that declares their columns sees them."""
    if not columns or not files.unlisted:
        return files
    return SqlRelation([Named(c.name, files.unlisted[0].typed(c)) for c in columns], files.rows)


def _options(args: Sequence[exp.Expr]) -> Options:
    """From `key => 'value'` and `map('key', 'value')`."""
    options = {}
    for arg in args:
        if called(arg) in (internal("named"), "map"):
            for key, value in zip(arg.expressions[::2], arg.expressions[1::2], strict=False):
                options[key.name.lower()] = _text(value)
    return options


def _text(node: exp.Expr) -> str | None:
    """A string, or strings that are joined."""
    if node.is_string:  # so is a parameter without a value
        if node.name.startswith(":") and node.name[1:].isidentifier():
            return symbols.mark(node.name[1:])
        return None if node.name == "?" else node.name
    if isinstance(node, exp.DPipe):
        parts = [_text(part) for part in node.flatten()]
    else:
        parts = [_text(part) for part in node.expressions] if called(node) == "concat" else [None]
    return None if None in parts else "".join(filter(None, parts))
