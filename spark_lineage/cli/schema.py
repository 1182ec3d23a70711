"""`spark-lineage schema`."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from spark_lineage.cli.options import pairs
from spark_lineage.errors import LineageError, UsageError, require
from spark_lineage.sinks.terminal import printable
from spark_lineage.sources.repository.schema import live
from spark_lineage.sources.sql.tracing.tables import FILE_FORMATS, is_path


@click.command()
@click.option(
    "--database",
    "databases",
    multiple=True,
    metavar="DB",
    help="A database, or CATALOG.DB. May be repeated. By default all of them.",
)
@click.option(
    "--path",
    "paths",
    multiple=True,
    metavar="[FORMAT=]PATH",
    help="A file or a folder whose columns Spark is to read: Parquet, unless a format such as "
    "json= comes first. May be repeated. Without --database, no table is dumped.",
)
@click.option(
    "--conf",
    multiple=True,
    metavar="NAME=VALUE",
    help="A Spark property, such as spark.hadoop.hive.metastore.uris or spark.remote.",
)
@click.option("--beeline", metavar="JDBC_URL", help="Ask a HiveServer2 instead of Spark.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Where to write. By default standard output.",
)
def command(
    databases: tuple[str, ...],
    paths: tuple[str, ...],
    conf: tuple[str, ...],
    beeline: str | None,
    output: Path | None,
) -> None:
    """Dump the tables and views of a live Spark or Hive catalog as DDL, for --schema.

    Exits with 1 if a table could not be read; the others are still written.
    """
    if beeline and (conf or paths):
        option = "--conf" if conf else "--path"
        raise UsageError(f"{option} is for Spark, and cannot be given with --beeline")
    files = list(map(_with_format, paths))
    if output and not output.absolute().parent.is_dir():
        raise UsageError(f"cannot write {output}: its folder does not exist")
    with _catalog(beeline, pairs(conf, "--conf")) as catalog:
        existing = catalog.databases() if databases or not paths else []
        for database in databases:
            if "." not in database and database.lower() not in existing:
                raise UsageError(f"the catalog has no database named {database}")
        definitions = list(catalog.definitions(sorted(set(databases)) or existing))
        texts = (
            [catalog.files(*each) for each in files]
            if isinstance(catalog, live.SparkCatalog)
            else []
        )
    if not definitions and not texts:
        raise LineageError("the catalog has no tables; is this the right metastore?")
    refused = [definition for definition in definitions if definition.ddl is None]
    for database, table, *_, note in refused:
        click.echo(printable(f"error: {database}.{table}: {note}"), err=True)
    texts += [live.statements(each) for each in definitions if each.ddl is not None]
    _write("\n".join(texts), output)
    sys.exit(1 if refused else 0)


def _with_format(given: str) -> tuple[str, str]:
    format_, _, path = given.partition("=")
    format_, path = (format_.lower(), path) if path and format_.isalpha() else ("parquet", given)
    if format_ not in FILE_FORMATS:
        raise UsageError(f"--path: {format_} is not one of {', '.join(sorted(FILE_FORMATS))}")
    return format_, path if is_path((format_, path)) else f"./{path}"


@contextlib.contextmanager
def _catalog(beeline: str | None, conf: dict[str, str]) -> Iterator[live.LiveCatalog]:
    if beeline:
        yield live.BeelineCatalog(beeline)
        return
    sessions = require("pyspark.sql", "spark").SparkSession
    running = sessions.getActiveSession()
    builder = sessions.builder.appName("spark-lineage schema")
    usual = {"spark.sql.catalogImplementation": "hive", "spark.ui.enabled": "false"}
    remote = "spark.remote" in conf or "SPARK_REMOTE" in os.environ
    for name, value in (conf if remote else usual | conf).items():
        builder = builder.config(name, value)
    try:
        spark = running or builder.getOrCreate()
    except Exception as error:  # pyspark's and py4j's have no common base
        raise UsageError(f"cannot start Spark: {live.first_line(error)}") from None
    try:
        yield live.SparkCatalog(spark)
    finally:
        if running is None:
            spark.stop()


def _write(text: str, output: Path | None) -> None:
    if output is None:
        click.echo(text.encode(), nl=False)
        return
    try:
        with click.open_file(output, "wb", atomic=True) as stream:
            stream.write(text.encode())
    except OSError as error:
        raise UsageError(f"cannot write {output}: {error.strerror}") from None
