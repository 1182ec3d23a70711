"""Settings of the Apache Atlas destinations."""

from __future__ import annotations

import re
from typing import Any

from spark_lineage.settings.base import Setting, file_path, flag, text, texts


def _type_names(value: Any) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(texts(value)))
    for name in names:
        if not re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_ .]*", name):
            raise ValueError(
                f"Atlas would refuse {name!r}: a name starts with a letter, "
                "and holds only letters, digits, spaces, dots and underscores"
            )
    return names


def _version(value: Any) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,3})\.([0-9]{1,3})(?:[.-].*)?", text(value).strip())
    if not found or (version := (int(found[1]), int(found[2]))) < (2, 1):
        raise ValueError("expected a version of Atlas, 2.1 or later")
    return version


PROPERTIES: Setting[str | None] = Setting(
    "atlas.properties",
    file_path,
    None,
    "An existing `atlas-application.properties`, or its folder.",
)
WHOLE_TABLES = Setting(
    "atlas.whole_tables",
    flag,
    False,
    "No Hive hook runs, so send Atlas whole tables, and all observed drops and renames.",
)
METASTORE_CATALOGS: Setting[tuple[str, ...]] = Setting(
    "atlas.metastore_catalogs",
    texts,
    (),
    "Spark catalogs whose tables are in the Hive metastore, such as Iceberg's of `type=hive`. "
    "The listener finds them by itself.",
)
VERSION: Setting[tuple[int, int] | None] = Setting(
    "atlas.version",
    _version,
    None,
    "Atlas's version: 2.1 names cloud paths differently. By default REST asks the server, "
    "and Kafka takes it to be later.",
)
CLASSIFICATIONS: Setting[tuple[str, ...]] = Setting(
    "atlas.classifications", _type_names, (), "Classifications for each entity that we create."
)
STEPS = Setting("atlas.steps", flag, False, "Also send Atlas each job with its steps.")
OWN_TYPES = Setting(
    "atlas.own_types",
    flag,
    False,
    "Use what `spark-lineage atlas-types` installed: the HDFS folder tree and the steps' tags.",
)
USER: Setting[str | None] = Setting("atlas.user", text, None, "The user of Atlas's REST API.")
PASSWORD: Setting[str | None] = Setting(
    "atlas.password", text, None, "That user's password.", secret=True
)
KERBEROS = Setting("atlas.kerberos", flag, False, "Log in to Atlas's REST API with Kerberos.")
