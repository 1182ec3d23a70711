"""The store's tables. A change here needs a migration.

All that can be asked is a function of the set of events, never of the order they came in.
"""

from __future__ import annotations

import zlib

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    false,
)

#: Times are milliseconds since the epoch. This is the end of what has not ended.
FOREVER = 1 << 62
#: The `version` of an event that says only that its process is no longer declared.
RETIRED = "retired"
#: The `event` of a sighting that holds the description which a project's files agree on.
DEFINED = 0
#: Taken off the weight of a project's own sightings, so that only that description counts.
OUTRANKED = 10
_COLUMN_BITS = 31

metadata = MetaData()


def _key() -> Column[int]:
    return Column("pk", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _number(name: str, *, index: bool = False, nullable: bool = False) -> Column[int]:
    return Column(name, BigInteger, nullable=nullable, index=index)


def _text(name: str, *, index: bool = False, nullable: bool = False) -> Column[str]:
    return Column(name, Text, nullable=nullable, index=index)


#: Datasets and processes. A process's `kind` is "process", and its `name` is its job.
nodes = Table(
    "lineage_nodes",
    metadata,
    _key(),
    Column("id", Text, nullable=False, unique=True),
    _text("kind"),
    _text("namespace"),
    _text("name"),
    _text("lowered"),
    #: Of a declared process: the observed one that is the same job's, and is shown in its place.
    _number("twin", index=True, nullable=True),
)

#: Digests of the names that a node is looked up by. A name may be too long for an index.
names = Table(
    "lineage_names",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("node", BigInteger, primary_key=True, index=True),
)

#: The id of each folder above a path, whether or not that folder is a node.
folders = Table(
    "lineage_folders",
    metadata,
    Column("folder", Text, primary_key=True),
    Column("node", BigInteger, primary_key=True, index=True),
)

#: One report of a process: a run, a declaration, or the end of one.
events = Table(
    "lineage_events",
    metadata,
    _key(),
    Column("id", Text, nullable=False, unique=True),
    _number("process"),
    _number("at"),
    _text("evidence"),
    _text("status", nullable=True),
    _number("shape", nullable=True),
    _text("version"),
    _text("document"),
    _text("summary"),
    _text("run", nullable=True),
    _text("received", index=True, nullable=True),
    #: Of a declaration that came with a manifest, and of a retirement.
    _text("project", nullable=True),
    Index("ix_lineage_events_process", "process", "at", "id"),
)

#: Processes without their run, as zipped JSON. Runs that do the same share one.
documents = Table(
    "lineage_documents",
    metadata,
    Column("digest", Text, primary_key=True),
    _number("process", index=True),
    Column("body", LargeBinary, nullable=False),
)

#: OpenLineage events as they came, zipped. Those of one `run` add up to one of `events`.
received = Table(
    "lineage_received",
    metadata,
    Column("run", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
    #: Later ones say all that it does, so the run is put together without it.
    Column("superseded", Boolean, nullable=False, server_default=false()),
    Index("ix_lineage_received_superseded", "run", "superseded"),
)

#: Each different set of edges that a process has had.
shapes = Table(
    "lineage_shapes",
    metadata,
    _key(),
    Column("digest", Text, nullable=False, unique=True),
    _number("process", index=True),
    #: What a twin must share, and what tells twins apart: see `writing.twins`.
    _text("writes", index=True, nullable=True),
    _text("marks", nullable=True),
)

#: When each shape was in force, and the process that it is shown in. Derived from `events`.
spans = Table(
    "lineage_spans",
    metadata,
    Column("shape", BigInteger, primary_key=True),
    Column("evidence", Text, primary_key=True),
    Column("since", BigInteger, primary_key=True),
    _number("until"),
    _number("process", index=True),
)

#: Edges between nodes: a process's "read", "view" and "write", and from storage to its table
#: "location", or "attached" when a statement put the table over data that was there before.
flows = Table(
    "lineage_flows",
    metadata,
    _number("shape", index=True),
    _number("source", index=True),
    _number("target", index=True),
    _text("kind"),
    #: A JSON list of the dataset's columns that the process names.
    _text("named"),
)

#: Edges between columns, whose ends are found by `column_key`.
edges = Table(
    "lineage_edges",
    metadata,
    _number("shape", index=True),
    _number("source", index=True),
    _text("source_column"),
    _number("target", index=True),
    _text("target_column"),
    _text("kind"),
    _text("dependency"),
    Column("by_name", Boolean, nullable=False),
    Column("possible", Boolean, nullable=False),
    #: JSON, with the functions and views on the way.
    _text("route", nullable=True),
)

#: What an event says of a dataset. Once the event is pruned, `event` is minus the dataset.
sightings = Table(
    "lineage_sightings",
    metadata,
    _number("dataset"),
    _number("event", index=True),
    _number("at"),
    #: "read", "write", "failed", or "storage" when it is only a table's location.
    _text("role"),
    _text("change", nullable=True),
    #: The other name of a rename.
    _number("other", nullable=True),
    #: 1 if it shows that the dataset existed, -1 that it was gone, and 0 neither.
    Column("life", SmallInteger, nullable=False),
    #: How far its description is to be preferred.
    Column("weight", SmallInteger, nullable=False),
    #: Orders the declarations that arrived together.
    _number("sequence"),
    _text("description"),
    Column("commented", Boolean, nullable=False),
    #: When a project's declaration was replaced or retired.
    Column("until", BigInteger, nullable=False, server_default=str(FOREVER)),
    Index("ix_lineage_sightings_life", "dataset", "life", "at"),
    Index("ix_lineage_sightings_weight", "dataset", "weight", "at", "sequence", "description"),
    Index("ix_lineage_sightings_commented", "dataset", "commented", "at", "sequence"),
)

#: Datasets as JSON. `named` is a JSON list of their columns, for search.
descriptions = Table(
    "lineage_descriptions",
    metadata,
    Column("digest", Text, primary_key=True),
    _number("dataset", index=True),
    _text("body"),
    _text("named"),
)

#: Digests of the ids and names that were purged, so that an old event does not bring them back.
purged = Table("lineage_purged", metadata, Column("id", Text, primary_key=True), _number("at"))

#: When runs were pruned, and up to what time.
prunings = Table("lineage_prunings", metadata, _key(), _number("before"))

#: The processes of readings whose manifest has not come yet. Nothing shows them.
parts = Table(
    "lineage_parts",
    metadata,
    Column("reading", Text, primary_key=True),
    Column("place", BigInteger, primary_key=True),
    _text("series", index=True),
    _number("made"),
    _text("process"),
    _text("document"),
    Column("body", LargeBinary, nullable=False),
)

#: The latest reading of each series, with the files that it decided, as zipped digests.
readings = Table(
    "lineage_readings",
    metadata,
    Column("id", Text, primary_key=True),
    _text("project", index=True),
    _text("series"),
    _number("made"),
    _number("at", index=True),
    Column("body", LargeBinary, nullable=False),
)

#: Which file of which project declares each process now. `declared` is the id that the file gave
#: it, and `process` the id that it has here. The other columns are those of a manifest.
claims = Table(
    "lineage_claims",
    metadata,
    _key(),
    _text("project", index=True),
    _text("anchor"),
    Column("named", Boolean, nullable=False),
    _text("machine", index=True),
    _text("folder"),
    _text("file"),
    _text("source"),
    _text("declared", index=True),
    _text("process", index=True),
    _text("target"),
    _text("doubts"),
    _text("reading"),
    _number("made"),
    _number("place"),
)

#: For search: the datasets and processes as they are now, the shortest names first. SQLite scans
#: them, and PostgreSQL has an index of `lineage_trigrams(lowered)`.
entries = Table(
    "lineage_entries",
    metadata,
    #: "dataset" or "process".
    Column("kind", Text, primary_key=True),
    Column("size", Integer, primary_key=True),
    Column("lowered", Text, primary_key=True),
    Column("node", BigInteger, primary_key=True, index=True),
    #: Deleted or retired.
    Column("hidden", Boolean, nullable=False),
    #: The name's last bytes, backwards.
    _number("ending", index=True),
    #: A checksum of its schema's names, or 0 if it has none.
    _number("fields"),
    sqlite_with_rowid=False,
)

#: For search: every name that a column or a field has, by a hash of it.
words = Table(
    "lineage_words",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    _text("name"),
    _text("lowered"),
    sqlite_with_rowid=False,
)

#: For search: the datasets that now have a column of each name.
columns = Table(
    "lineage_columns",
    metadata,
    Column("word", BigInteger, primary_key=True),
    Column("hidden", Boolean, primary_key=True),
    Column("dataset", BigInteger, primary_key=True, index=True),
    sqlite_with_rowid=False,
)


def column_key(dataset: int, root: str | None) -> int:
    """A number for a top-level column, or for the whole dataset. Columns may share one."""
    code = 0 if root is None else zlib.crc32(root.encode("utf-8", "surrogatepass")) >> 1
    return dataset << _COLUMN_BITS | code


def dataset_of(key: int) -> int:
    return key >> _COLUMN_BITS


def key_range(dataset: int) -> tuple[int, int]:
    """The first and the last key of a dataset's columns."""
    return dataset << _COLUMN_BITS, ((dataset + 1) << _COLUMN_BITS) - 1
