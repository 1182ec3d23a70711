"""What our settings and an `atlas-application.properties` say about the entities."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from spark_lineage.errors import UsageError
from spark_lineage.model import Dataset
from spark_lineage.settings import Settings, atlas
from spark_lineage.settings.naming import NAMESPACE
from spark_lineage.sinks.security.properties import read_properties, split_list

FILE_NAME = "atlas-application.properties"

Patterns = tuple[re.Pattern[str], ...]


@dataclass(frozen=True)
class AtlasOptions:
    #: What follows the "@" in qualified names.
    namespace: str
    #: What the model calls the same cluster.
    cluster: str
    whole_tables: bool
    metastore_catalogs: frozenset[str]
    #: Whether the user has said which they are, even that there are none.
    knows_catalogs: bool
    #: It has no GCS types, and its hooks end an ADLS folder's name with a slash.
    is_2_1: bool
    steps: bool
    own_types: bool
    classifications: tuple[str, ...]
    lowercase_paths: bool
    s3_v2: bool
    ignored_entities: Patterns
    ignored_tables: Patterns
    pruned_tables: Patterns
    #: The whole file, passwords included.
    properties: Mapping[str, str] = field(repr=False)

    def namespace_of(self, dataset: Dataset) -> str:
        """The metadata namespace of a table, which may belong to another cluster."""
        return self.namespace if dataset.namespace == self.cluster else dataset.namespace


@lru_cache(maxsize=8)
def cached_options(settings: Settings) -> AtlasOptions:
    return read_options(settings)


def read_options(settings: Settings) -> AtlasOptions:
    properties = _read_file(settings[atlas.PROPERTIES])
    named = properties.get("atlas.metadata.namespace") or properties.get("atlas.cluster.name", "")
    cluster = settings[NAMESPACE]
    s3_model = properties.get("atlas.hook.hive.aws_s3.atlas.model.version", "v2")
    return AtlasOptions(
        namespace=cluster if NAMESPACE in settings else [cluster, *split_list(named)][-1],
        cluster=cluster,
        whole_tables=settings[atlas.WHOLE_TABLES],
        metastore_catalogs=frozenset(name.lower() for name in settings[atlas.METASTORE_CATALOGS]),
        knows_catalogs=atlas.METASTORE_CATALOGS in settings,
        is_2_1=settings[atlas.VERSION] == (2, 1),
        steps=settings[atlas.STEPS],
        own_types=settings[atlas.OWN_TYPES],
        classifications=settings[atlas.CLASSIFICATIONS],
        lowercase_paths=is_on(properties, "atlas.hook.hive.hdfs_path.convert_to_lowercase"),
        s3_v2=s3_model.strip().lower() == "v2",
        ignored_entities=_patterns(properties, "atlas.hook.entity.ignore.pattern"),
        ignored_tables=_patterns(properties, "atlas.hook.hive.hive_table.ignore.pattern"),
        pruned_tables=_patterns(properties, "atlas.hook.hive.hive_table.prune.pattern"),
        properties=properties,
    )


def matches(patterns: Patterns, qualified_name: str) -> bool:
    return bool(patterns) and any(pattern.fullmatch(qualified_name) for pattern in patterns)


def is_on(properties: Mapping[str, str], key: str, *, default: bool = False) -> bool:
    word = properties.get(key, "").strip().lower()
    if word not in ("", "true", "yes", "on", "false", "no", "off"):
        raise UsageError(f"{FILE_NAME}: {key} must be true or false")
    return word in ("true", "yes", "on") if word else default


def number(properties: Mapping[str, str], key: str, default: int, *, least: int = 0) -> int:
    value = properties.get(key, "").strip()
    if value and not (value.isdecimal() and int(value) >= least):
        raise UsageError(f"{FILE_NAME}: {key} must be a whole number, {least} or more")
    return int(value) if value else default


def _read_file(place: str | None) -> Mapping[str, str]:
    if place is None:
        return {}
    path = Path(place)
    return read_properties(path / FILE_NAME if path.is_dir() else path)


def _patterns(properties: Mapping[str, str], key: str) -> Patterns:
    return tuple(_java_pattern(text, key) for text in split_list(properties.get(key, "")))


def _java_pattern(text: str, key: str) -> re.Pattern[str]:
    """Java's quotes and named groups are spelt differently here. The rest that both know agrees."""
    python = re.sub(r"\\Q(.*?)(?:\\E|$)", lambda quoted: re.escape(quoted[1]), text)
    python = re.sub(r"(?<!\\)\(\?<(?=[A-Za-z])", "(?P<", python)
    try:
        if re.search(r"\[[^\]]*&&", python):
            raise re.error("intersections of character classes are not supported")
        return re.compile(python, re.ASCII)
    except re.error as error:
        raise UsageError(f"{FILE_NAME}: {key}: cannot use the pattern {text}: {error}") from None
