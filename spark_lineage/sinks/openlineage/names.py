"""How OpenLineage spells our datasets, jobs and runs."""

from __future__ import annotations

import hashlib
import re
import uuid
from typing import NamedTuple

from spark_lineage.model import Dataset, Process

_OBJECT_STORES = ("s3://", "gs://", "abfss://", "wasbs://")
_REDSHIFT = re.compile(
    r"\w+://([\w-]+)\.\w+\.([\w-]+)\.redshift(?:-serverless)?\.amazonaws\.com(?:\.cn)?(?::(\d+))?"
)


class Name(NamedTuple):
    namespace: str
    name: str


class Naming(NamedTuple):
    #: The namespace of table names, if the user has named one.
    metastore: str | None = None
    #: Name Redshift tables by cluster and region, as AWS does, and not by host as Spark does.
    aws: bool = False

    def identity(self, dataset: Dataset) -> Name:
        """A table is known by its folder where it has one, and by its name only in a symlink."""
        if dataset.kind == "table":
            location = dataset.location
            return _path(location) if location and location.kind == "path" else self.table(dataset)
        if dataset.kind == "path":
            return _path(dataset)
        if dataset.kind == "hbase":
            return Name(f"hbase://{dataset.namespace}", ":".join(dataset.parts))
        redshift = _redshift(dataset) if self.aws else None
        return redshift or Name(dataset.namespace, ".".join(dataset.parts) or dataset.name)

    def symlinks(self, dataset: Dataset) -> list[tuple[Name, str]]:
        """The dataset's other names, each with its type."""
        if dataset.location is not None and dataset.location.kind == "path":
            return [(self.table(dataset), "TABLE")]
        if dataset.location is not None:
            return [(self.identity(dataset.location), "LOCATION")]
        if redshift := _redshift(dataset):
            by_host = self._replace(aws=False).identity(dataset)
            return [(by_host if self.aws else redshift, "TABLE")]
        return []

    def is_in_metastore(self, table: Dataset) -> bool:
        """Whether parsed SQL may give it the same name, as it cannot under a warehouse folder."""
        return bool(self.metastore) or self.table(table).namespace.startswith(("hive://", "arn:"))

    def table(self, table: Dataset) -> Name:
        metastore = self.metastore or table.metastore or f"hive://{table.namespace}"
        if metastore.startswith("arn:"):
            return Name(metastore, "/".join(("table", *table.parts[-2:])))
        return Name(_catalog_namespace(metastore), ".".join(table.parts) or table.name)


def _catalog_namespace(metastore: str) -> str:
    """From a metastore's URIs, or from a warehouse folder."""
    if metastore.startswith(("thrift://", "hive://")):
        return "hive://" + re.split(r"[,/]", metastore.partition("://")[2])[0]
    local = re.sub(r"^(file:)?/+", "file:/", metastore)
    return re.sub(r"^s3[an]:", "s3:", local).rstrip("/")


def _path(path: Dataset) -> Name:
    name = "/".join(path.parts)
    bare = name and path.namespace.startswith(_OBJECT_STORES)
    return Name(path.namespace, name if bare else f"/{name}")


def _redshift(dataset: Dataset) -> Name | None:
    match = _REDSHIFT.fullmatch(dataset.namespace) if dataset.kind == "jdbc" else None
    if match is None:
        return None
    parts = dataset.parts
    if len(parts) == 2:
        parts = (parts[0], "public", parts[1])
    return Name(f"redshift://{match[1]}.{match[2]}:{match[3] or 5439}", ".".join(parts).lower())


def job_name(process: Process) -> str:
    """One job for each process, since a job has one set of inputs at a time.

    The operation is left out: one write may create its table today and insert into it tomorrow.
    """
    return ".".join([process.job, *(d.name for d in process.outputs[:1]), process.id[:8]])


def run_uuid(started: int, *parts: str) -> str:
    """A UUIDv7 whose random bits come from `parts`, so that a repeat has the same one."""
    noise = hashlib.sha256("\0".join(parts).encode("utf-8", "surrogatepass")).hexdigest()
    time = f"{started % (1 << 48):012x}"
    variant = "89ab"[int(noise[3], 16) % 4]
    return f"{time[:8]}-{time[8:]}-7{noise[:3]}-{variant}{noise[4:7]}-{noise[7:19]}"


def as_uuid(run_id: str, job: str) -> str:
    """A scheduler's run id, which OpenLineage allows only as a UUID."""
    try:
        return str(uuid.UUID(run_id))
    except ValueError:
        return run_uuid(0, job, run_id)
