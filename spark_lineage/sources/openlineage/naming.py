"""From OpenLineage's namespace and name to the dataset that our own sources would name."""

from __future__ import annotations

import re
from dataclasses import replace

from spark_lineage.model import Dataset, Resolver, split_name

_FILE_SYSTEMS = {
    *("file", "dbfs", "hdfs", "viewfs", "webhdfs", "ofs", "o3fs", "maprfs", "alluxio"),
    *("s3", "s3a", "s3n", "gs", "oss", "abfs", "abfss", "wasb", "wasbs", "adl"),
}
_DATABASES = {
    *("postgres", "postgresql", "mysql", "mariadb", "mssql", "sqlserver", "oracle", "teradata"),
    *("db2", "trino", "clickhouse", "crate", "oceanbase", "cassandra", "redshift", "snowflake"),
}
_METASTORES = {
    *("hive", "impala", "spark", "gcp_lakehouse"),
    *("databricks", "unity-catalog", "unitycatalog", "awsathena"),
}
#: What Databricks and Athena call the catalog that Spark has as its own.
_SESSION_CATALOGS = ("hive_metastore", "awsdatacatalog")
_GLUE = "arn:aws:glue:"
_GLUE_TABLE = re.compile(r"(arn:aws:glue:[^:]*:[^:]*)[:/](table/.+)")
_IDENTIFIER = re.compile(r"([\w+.-]+://[^/]*|[\w+.-]+)/(.+)", re.DOTALL)
_USER = re.compile(r"(?<=://)[^/@]*:[^/]*@")


def dataset_named(
    resolver: Resolver, namespace: str, name: str, catalog: str | None = None
) -> Dataset:
    """
    >>> dataset_named(Resolver(), "s3a://lake", "raw/fx/day=1").name
    's3://lake/raw/fx'
    >>> dataset_named(Resolver(), "hive://metastore:9083", "Sales.Orders").name
    'sales.orders'
    """
    namespace = _USER.sub("", namespace).partition("?")[0]
    scheme, _, place = namespace.partition(":")
    scheme, place = scheme.lower(), place.removeprefix("//")
    if scheme in _METASTORES or namespace.startswith(_GLUE):
        return table_named(resolver, namespace, name, catalog)
    if scheme in _FILE_SYSTEMS:
        return resolver.path(name if "://" in name else f"{scheme}://{place}/{name}")
    if scheme == "kafka" and place:
        return resolver.topic(place, name)
    if scheme == "hbase":
        return resolver.hbase(name)
    if scheme in _DATABASES and place:
        return resolver.jdbc(_jdbc_url(scheme, place), split_name(name))
    return resolver.external(scheme, name, namespace)


def table_named(
    resolver: Resolver, namespace: str, name: str, catalog: str | None = None
) -> Dataset:
    """`catalog` is the one that holds the table, which the name may or may not begin with."""
    glue = namespace.startswith(_GLUE) and name.startswith("table/")
    parts = name.split("/")[1:] if glue else list(split_name(name))
    if catalog and len(parts) > 1 and (len(parts) == 2 or parts[0].lower() != catalog.lower()):
        parts.insert(0, catalog)
    first = parts[0].lower()
    if len(parts) == 3 and first in _SESSION_CATALOGS and not _is_aliased(resolver, first):
        del parts[0]
    return replace(resolver.table(parts), metastore=_USER.sub("", namespace))


def _is_aliased(resolver: Resolver, catalog: str) -> bool:
    return catalog in map(str.lower, resolver.rules.catalog_aliases)


def _jdbc_url(scheme: str, place: str) -> str:
    if scheme == "oracle":
        return f"jdbc:oracle:thin:@//{place}"
    if scheme in ("mssql", "sqlserver"):
        address, _, instance = place.partition("/")
        host, colon, port = address.partition(":")
        return f"jdbc:sqlserver://{host}" + (f"\\{instance}" if instance else "") + colon + port
    return f"jdbc:{scheme}://{place}"


def identified(resolver: Resolver, identifier: str) -> Dataset | None:
    """The dataset that one of DataZone's `sourceIdentifier` forms stands for.

    >>> identified(Resolver(), "arn:aws:glue:eu-west-1:123456789012:table/sales/orders").name
    'sales.orders'
    """
    match = _GLUE_TABLE.fullmatch(identifier) or _IDENTIFIER.fullmatch(identifier)
    return dataset_named(resolver, match[1], match[2]) if match else None
