"""Dumps a live catalog as DDL, through a Spark session or through beeline."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from xml.sax.saxutils import unescape

from spark_lineage.errors import LineageError, UsageError
from spark_lineage.model.jdbc import parse_jdbc_url
from spark_lineage.model.secrets import masked, without_credentials, without_query

#: The properties that say where a table's data is. The rest may hold secrets, or change daily.
_KEPT = {
    *("path", "url", "dbtable", "external", "table_type", "storage_handler"),
    *("hbase.table.name", "hbase.columns.mapping", "kudu.table_name", "kudu.master_addresses"),
    *("kafka.topic", "kafka.bootstrap.servers", "hive.sql.jdbc.url", "hive.sql.table"),
}
_STRING = r"""(?:'(?:[^'\\]|\\.)*')+|(?:"(?:[^"\\]|\\.)*")+"""
_PROPERTIES = re.compile(
    rf"`[^`]*`|{_STRING}|\s*\b(?P<clause>TBLPROPERTIES|(?:WITH\s+)?SERDEPROPERTIES|OPTIONS)\s*"
    rf"\((?P<pairs>(?:{_STRING}|[^)'\"])*)\)"
    # Hive 4 adds a table's constraints and defaults, as statements that it cannot read itself.
    r"|(?P<constraints>\nALTER TABLE .*)",
    re.DOTALL,
)
_PAIR = re.compile(rf"({_STRING}|[\w.`]+)\s*=?\s*({_STRING})", re.DOTALL)
_USER_IN_URI = re.compile(r"(?<=://)[^/@\s']*:[^@\s']*@")
_VIEW = re.compile(r"\s*CREATE\s+(?:MATERIALIZED\s+)?VIEW\b", re.IGNORECASE)
_SPLIT = "beeline cannot be given a name that holds a semicolon"
_DIVIDER = "spark_lineage_next"
# beeline's XML is not always well formed, so no parser of XML can be given it.
_RESULT_SET = re.compile(r"<resultset>(.*?)</resultset>", re.DOTALL)
_ROW = re.compile(r"^  <result>(.*?)^  </result>", re.DOTALL | re.MULTILINE)
_CELL = re.compile(r"<([^<>]+)>(.*?)</\1>", re.DOTALL)
_ENTITIES = {"&quot;": '"', "&apos;": "'"}

Rows = list[list[str]]


class LiveDefinition(NamedTuple):
    """A table's DDL. It is None if the catalog would not show it; `note` then says why."""

    database: str
    table: str
    ddl: str | None
    #: The database that a view's unqualified names are in, if it is not the view's own.
    home: str | None = None
    note: str = ""


class LiveCatalog(Protocol):
    def databases(self) -> list[str]: ...

    def definitions(self, databases: Sequence[str]) -> Iterator[LiveDefinition]: ...


def statements(definition: LiveDefinition) -> str:
    """The definition as it goes into a schema file."""
    assert definition.ddl is not None
    ddl = _PROPERTIES.sub(_scrubbed, definition.ddl).strip().rstrip(";")
    ddl = "\n".join(line.rstrip() for line in _USER_IN_URI.sub("", ddl).split("\n"))
    end = "\n;" if "--" in ddl.rpartition("\n")[2] else ";"
    return f"USE {_quoted(definition.home or definition.database)};\n{ddl}{end}\n"


def _scrubbed(found: re.Match[str]) -> str:
    if not found["clause"]:
        return "" if found["constraints"] else found[0]
    kept = []
    for key, value in _PAIR.findall(found["pairs"]):
        name = key.strip("'\"`").lower()
        if name in ("url", "hive.sql.jdbc.url"):
            server = parse_jdbc_url(value[1:-1])
            value = f"'jdbc:{server.namespace}/{server.database or ''}'"
        if name in _KEPT and not (name == "dbtable" and "(" in value):
            kept.append(f"{key} = {value}")
    return f"\n{found['clause']} ({', '.join(kept)})" if kept else ""


def _quoted(name: str) -> str:
    """A dot divides a catalog from its database."""
    return ".".join(map(_identifier, name.split(".")))


def _identifier(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _type(kind: Any) -> str:
    """As Spark's `simpleString`, which leaves a field's name unquoted."""
    if hasattr(kind, "fields"):
        return f"struct<{','.join(f'{_identifier(f.name)}:{_type(f.dataType)}' for f in kind)}>"
    if hasattr(kind, "keyType"):
        return f"map<{_type(kind.keyType)},{_type(kind.valueType)}>"
    return (
        f"array<{_type(kind.elementType)}>"
        if hasattr(kind, "elementType")
        else str(kind.simpleString())
    )


def first_line(error: Exception) -> str:
    return str(getattr(error, "java_exception", error)).strip().partition("\n")[0]


class SparkCatalog:
    """Whatever a session can see: a Hive metastore, Glue, Iceberg or Delta."""

    def __init__(self, spark: Any) -> None:
        self._spark = spark

    def _rows(self, statement: str) -> list[Any]:
        try:
            return list(self._spark.sql(statement).collect())
        except Exception as error:  # pyspark's and py4j's have no common base
            raise LineageError(f"{statement} failed: {first_line(error)}") from None

    def databases(self) -> list[str]:
        return sorted(row[0].strip("`") for row in self._rows("SHOW DATABASES"))

    def definitions(self, databases: Sequence[str]) -> Iterator[LiveDefinition]:
        for database in databases:
            rows = self._rows(f"SHOW TABLES IN {_quoted(database)}")
            for table in sorted(row[1] for row in rows if not row[2]):
                try:
                    yield self._definition(database, table)
                except LineageError as error:
                    yield LiveDefinition(database, table, None, note=str(error))

    def files(self, format_: str, path: str) -> str:
        """The statement that gives the columns of a path. A CSV file's first line names them."""
        try:
            schema = self._spark.read.load(path, format_, header=True).schema
        except Exception as error:  # pyspark's and py4j's have no common base
            raise LineageError(masked(f"cannot read {path}: {first_line(error)}")) from None
        columns = ",\n".join(
            f"  {_identifier(each.name)} {_type(each.dataType)}" for each in schema
        )
        name = f"{format_}.{_identifier(without_credentials(without_query(path)))}"
        return f"CREATE TABLE {name} (\n{columns}\n);\n"

    def _definition(self, database: str, table: str) -> LiveDefinition:
        name = f"{_quoted(database)}.{_identifier(table)}"
        try:
            ddl = self._rows(f"SHOW CREATE TABLE {name}")[0][0]
        except LineageError:
            # A Hive table that Spark's own syntax cannot describe.
            ddl = self._rows(f"SHOW CREATE TABLE {name} AS SERDE")[0][0]
        if not _VIEW.match(ddl):
            return LiveDefinition(database, table, ddl)
        details = {row[0]: row[1] for row in self._rows(f"DESCRIBE EXTENDED {name}")}
        home = details.get("View Catalog and Namespace", "").removeprefix("spark_catalog.")
        return LiveDefinition(database, table, ddl, home.replace("`", "") or None)


class BeelineCatalog:
    """A HiveServer2. beeline finds its own credentials, so none pass through here."""

    def __init__(self, url: str) -> None:
        if not url.startswith("jdbc:"):
            raise UsageError("--beeline takes a JDBC URL, such as jdbc:hive2://host:10000")
        if masked(url) != url:
            raise UsageError("keep the password out of the URL: use beeline-hs2-connection.xml")
        self._command = [
            "beeline",
            "-u",
            url,
            "--silent=true",
            "--showHeader=false",
            "--force=true",
        ]

    def databases(self) -> list[str]:
        return sorted(row[0] for row in self._listings(["SHOW DATABASES"])[0])

    def definitions(self, databases: Sequence[str]) -> Iterator[LiveDefinition]:
        listings = self._listings([f"SHOW TABLES IN {_quoted(database)}" for database in databases])
        tables = [
            (database, table)
            for database, listing in zip(databases, listings, strict=True)
            # Hive prints the name alone; Spark's server puts the database in front of it.
            for table in sorted(row[:2][-1] for row in listing)
        ]
        shown = [f"SHOW CREATE TABLE {_quoted(db)}.{_identifier(table)}" for db, table in tables]
        for (database, table), rows in zip(tables, self._answers(shown), strict=True):
            ddl = "\n".join(row[0] for row in rows or ())
            note = _SPLIT if ";" in table else "SHOW CREATE TABLE was refused"
            yield LiveDefinition(database, table, ddl or None, note=note)

    def _listings(self, queries: Sequence[str]) -> list[Rows]:
        answers = self._answers(queries)
        if None in answers:
            raise LineageError(f"the server refused {queries[answers.index(None)]}")
        return [rows or [] for rows in answers]

    def _answers(self, queries: Sequence[str]) -> list[Rows | None]:
        """Each query's rows, from one connection; None for one that failed."""
        divider = f"SELECT '{_DIVIDER}';\n"
        with tempfile.TemporaryDirectory() as folder:
            script = Path(folder, "queries.sql")
            # beeline splits at a semicolon inside backticks, and would run the rest of the name.
            lines = ["" if ";" in query else f"{query};\n" for query in queries]
            script.write_text(divider + "".join(line + divider for line in lines), "utf-8")
            # The separated formats lose the line breaks in a value, and mix with the prompts.
            command = [*self._command, "--outputformat=xmlelements", "-f", str(script)]
            try:
                done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
            except OSError as error:
                raise UsageError(f"cannot run {command[0]}: {error.strerror}") from None
        answers: list[Rows | None] = []
        for result in _RESULT_SET.findall(done.stdout.decode("utf-8", "replace")):
            rows = [
                [unescape(cell, _ENTITIES) for _, cell in _CELL.findall(row)]
                for row in _ROW.findall(result)
            ]
            if rows == [[_DIVIDER]]:
                answers.append(None)
            elif answers:
                answers[-1] = rows
        if len(answers) != len(queries) + 1:
            errors = done.stderr.decode("utf-8", "replace")
            cause = re.search(r"^Error: .*", errors, re.MULTILINE)
            raise LineageError(f"beeline failed: {cause[0] if cause else errors.strip()[-300:]}")
        return answers[:-1]
