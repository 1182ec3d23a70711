"""Which of a session's catalogs are only another way into its Hive metastore."""

from __future__ import annotations

from collections.abc import Mapping

_ICEBERG = "org.apache.iceberg.spark.SparkCatalog"
_ICEBERG_ON_HIVE = "org.apache.iceberg.hive.HiveCatalog"
_PAIMON = "org.apache.paimon.spark.SparkCatalog"


def metastore_catalogs(settings: Mapping[str, str], metastore: str | None) -> frozenset[str]:
    """`settings` are those under "spark.sql.catalog.", and `metastore` is the session's URIs.

    >>> metastore_catalogs({"Ice": _ICEBERG, "lake": _ICEBERG, "lake.type": "rest"}, None)
    frozenset({'ice'})
    """
    return frozenset(
        name.lower()
        for name in settings
        if _is_on_hive(name, settings) and not _is_elsewhere(name, settings, metastore)
    )


def _is_on_hive(name: str, settings: Mapping[str, str]) -> bool:
    if settings[name] == _PAIMON:
        return settings.get(f"{name}.metastore", "").lower() == "hive"
    if settings[name] != _ICEBERG:
        return False
    if implementation := settings.get(f"{name}.catalog-impl"):
        return implementation == _ICEBERG_ON_HIVE
    return settings.get(f"{name}.type", "hive").lower() == "hive"


def _is_elsewhere(name: str, settings: Mapping[str, str], metastore: str | None) -> bool:
    """A second metastore may have other tables of the same names."""
    own = settings.get(f"{name}.uri") or settings.get(f"{name}.hadoop.hive.metastore.uris")
    return bool(own and metastore and _addresses(own).isdisjoint(_addresses(metastore)))


def _addresses(uris: str) -> set[str]:
    return {uri.strip().rstrip("/").lower() for uri in uris.split(",")}
