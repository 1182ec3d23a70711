"""The column definitions and the clauses of CREATE TABLE, CREATE VIEW and their like."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from spark_lineage.model import Field, symbols
from spark_lineage.model.secrets import is_secret_option, without_credentials
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.tokens import NUMBER, STRING
from spark_lineage.sources.sql.syntax.types import read_type
from spark_lineage.sources.sql.tracing.dispatch import registrar
from spark_lineage.sources.sql.vocabulary import word_set

#: Their tables keep partition columns where they were declared. All others put them last.
TABLE_FORMATS = ("delta", "iceberg", "hudi", "paimon")

_CONSTRAINTS = (
    ("PRIMARY", "KEY"),
    ("FOREIGN", "KEY"),
    ("UNIQUE", "("),
    ("CHECK", "("),
    ("NON", "UNIQUE"),
)
_NOT_TYPES = frozenset({"", "COMMENT", "ASC", "DESC"})
_COLUMN_OPTIONS = word_set(
    """NOT NULL DEFAULT COMMENT PRIMARY CONSTRAINT UNIQUE CHECK REFERENCES GENERATED ENCODING NON
    COMPRESSION BLOCK_SIZE FIRST AFTER CASCADE RESTRICT ENABLE DISABLE MASK FOREIGN"""
)
#: The words of the clauses that say nothing about lineage.
_LAYOUT = word_set(
    """CLUSTERED CLUSTER SORTED SORT DISTRIBUTED BY INTO BUCKETS SKEWED ON ROW FORMAT DELIMITED
    FIELDS TERMINATED ESCAPED COLLECTION ITEMS MAP KEYS LINES INPUTFORMAT OUTPUTFORMAT
    INPUTDRIVER OUTPUTDRIVER WITH PRIMARY NON UNIQUE KEY PARTITION PARTITIONS HASH RANGE ZORDER
    LEXICAL CACHED UNCACHED IN REPLICATION DISABLE ENABLE REWRITE SCHEMA BINDING COMPENSATION
    TYPE EVOLUTION WRITE LOCALLY ORDERED AUTO NONE NOT ENFORCED METRICS = , ( ' 0"""
)
#: Options whose values name things. All other values are masked.
_NAMING_OPTIONS = word_set(
    "path dbtable hbase.table.name kudu.table_name kafka.topic subscribe topic external"
)


@dataclass
class Clauses:
    format: str | None = None
    handler: str | None = None
    serde: str | None = None
    location: str | None = None
    #: Those with a type are new columns. The others name columns that are defined elsewhere.
    partitions: list[Field] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    #: Those of them that are the SerDe's, and the table's own, which overrule these.
    serde_options: dict[str, str] = field(default_factory=dict)
    table_options: dict[str, str] = field(default_factory=dict)
    #: Its format is no kind of file, so an option `path` need not be one.
    is_connector: bool = False
    #: A view is WITH SCHEMA EVOLUTION.
    evolves: bool = False


_CLAUSES: dict[str, Callable[[Cursor, Clauses], None]] = {}
_clause = registrar(_CLAUSES)


def read_comment(cursor: Cursor) -> str | None:
    """A column's comment, if one stands at the cursor."""
    return symbols.shown(without_credentials(cursor.string())) if cursor.accept("COMMENT") else None


def read_columns(cursor: Cursor) -> list[Field]:
    """The cursor holds a list of definitions. Constraints are passed over."""
    columns = []
    while True:
        is_constraint = any(cursor.at(*words) for words in _CONSTRAINTS) or (
            cursor.word == "CONSTRAINT"
            and cursor.peek(2) in ("PRIMARY", "FOREIGN", "UNIQUE", "CHECK", "EXPECT")
        )
        if is_constraint:
            cursor.take(cursor.find((",",)))
        else:
            columns.append(read_column(cursor, cursor.name()))
        if not cursor.accept(","):
            return columns


def read_column(cursor: Cursor, name: str) -> Field:
    """What follows a column's name, up to the next comma."""
    is_untyped = cursor.word in _NOT_TYPES or cursor.word == ","
    kind = None if is_untyped else read_type(cursor)
    comment = None
    if not cursor.done and cursor.word != ",":
        rest = cursor.take(cursor.find((",",)))
        if rest.word not in _COLUMN_OPTIONS and rest.word not in _NOT_TYPES:
            raise rest.unexpected('"," or ")"')
        rest.index = rest.find(("COMMENT",))
        comment = read_comment(rest)
    return Field(name, kind and kind.text, comment, fields=kind.fields if kind else ())


def read_clauses(cursor: Cursor) -> Clauses:
    """Read up to the query, if there is one, and past its AS."""
    clauses = Clauses()
    while not cursor.done:
        word = cursor.word
        if cursor.accept("AS"):
            if not cursor.at_query() and cursor.word != STRING:  # a metric view's is YAML
                raise cursor.unexpected("a query")
            break
        if word == "FLOW":
            break
        clauses.evolves |= cursor.at("WITH", "SCHEMA", "EVOLUTION")
        if word in _CLAUSES:
            cursor.skip()
            _CLAUSES[word](cursor, clauses)
        elif _at_query(cursor):
            break
        elif word in _LAYOUT:
            cursor.skip()
        else:
            raise cursor.unexpected()
    return clauses


def _at_query(cursor: Cursor) -> bool:
    if cursor.at("WITH", "METRICS"):
        return cursor.peek(2) == "(" or (cursor.peek(2), cursor.peek(3)) == ("AS", "(")
    if cursor.word == "WITH":
        return (
            cursor.peek(2) in ("AS", "(") and cursor.peek() not in _CLAUSES
        ) or cursor.peek() == "RECURSIVE"
    if cursor.word == "(" and cursor.source.words[cursor.index - 1] in (
        "BY",
        "ON",
        "KEY",
        "HASH",
        "RANGE",
    ):
        return False
    return cursor.at_query() and not cursor.at("MAP", "KEYS")


@_clause("COMMENT")
def _comment(cursor: Cursor, clauses: Clauses) -> None:
    cursor.string()


@_clause("LANGUAGE")
def _language(cursor: Cursor, clauses: Clauses) -> None:
    cursor.expect("YAML")


@_clause("SERDE")
def _serde(cursor: Cursor, clauses: Clauses) -> None:
    clauses.serde = cursor.string()


@_clause("NULL")
def _null_text(cursor: Cursor, clauses: Clauses) -> None:
    cursor.expect("DEFINED", "AS")


@_clause("DEFAULT")
def _collation(cursor: Cursor, clauses: Clauses) -> None:
    cursor.expect("COLLATION")
    cursor.name()


@_clause("ORDERED", "CLUSTER")
def _keys(cursor: Cursor, clauses: Clauses) -> None:
    """These may go without parentheses."""
    if cursor.accept("BY") and cursor.word != "(":
        _pass_over(cursor, clauses)


@_clause("SCHEDULE", "TRIGGER", "REFRESH", "FILTER")
def _pass_over(cursor: Cursor, clauses: Clauses) -> None:
    """Skips the clauses on when Databricks refreshes a table, and who may see which rows."""
    cursor.take(cursor.find(("AS", "FLOW", *_CLAUSES.keys() - {"NULL"})))


@_clause("LOCATION")
def _location(cursor: Cursor, clauses: Clauses) -> None:
    clauses.location = cursor.string(keep=True)


@_clause("PRODUCED")
def _data_source(cursor: Cursor, clauses: Clauses) -> None:
    """Impala's PRODUCED BY DATA SOURCE name ('its own argument')."""
    cursor.expect("BY", "DATA", "SOURCE")
    cursor.name()
    if cursor.word == "(":
        cursor.source.secrets.add(cursor.group().offset)


@_clause("USING")
def _provider(cursor: Cursor, clauses: Clauses) -> None:
    clauses.format = cursor.dotted_name()[-1]


@_clause("STORED")
def _storage(cursor: Cursor, clauses: Clauses) -> None:
    if cursor.accept("BY"):
        clauses.handler = (
            cursor.string(keep=True).lower() if cursor.word == STRING else cursor.name()
        )
        clauses.format = "iceberg" if "iceberg" in clauses.handler else None
        clauses.format = "kudu" if clauses.handler == "kudu" else clauses.format
        return
    cursor.expect("AS")
    kind = cursor.name()
    if kind in ("kudu", "iceberg"):
        clauses.handler = kind
    if kind not in ("inputformat", "directories"):
        clauses.format = clauses.format or kind


@_clause("PARTITIONED")
def _partitions(cursor: Cursor, clauses: Clauses) -> None:
    cursor.accept_any(("BY", "ON"))
    if cursor.accept("SPEC"):
        cursor.group()
        return
    inside = cursor.group()
    while True:
        name = inside.name()
        if inside.word in ("(", "."):  # a transform, such as days(ts), or a nested field
            inside.take(inside.find((",",)))
        else:
            clauses.partitions.append(read_column(inside, name)._replace(partition=True))
        if not inside.accept(","):
            return


@_clause("OPTIONS", "TBLPROPERTIES", "SERDEPROPERTIES")
def _options(cursor: Cursor, clauses: Clauses) -> None:
    is_serdes = cursor.source.words[cursor.index - 1] == "SERDEPROPERTIES"
    options = read_options(cursor.group())
    (clauses.serde_options if is_serdes else clauses.table_options).update(options)
    clauses.options |= options


def read_options(cursor: Cursor) -> dict[str, str]:
    options = {}
    source = cursor.source
    for option in cursor.split():
        if option.done:
            continue
        key = (
            option.string(keep=True).lower()
            if option.word == STRING
            else ".".join(option.dotted_name())
        )
        option.accept("=")
        if is_secret_option(key):
            source.secrets.update(source.offset(index) for index in range(option.index, option.end))
        if option.word == STRING:
            is_query = "(" in source.tokens[option.index].text
            options[key] = ""
            while option.word == STRING:  # adjacent strings are one
                options[key] += option.string(keep=key in _NAMING_OPTIONS and not is_query)
        elif option.word == NUMBER or option.at_name():
            options[key] = source.tokens[option.index].text
    return options
