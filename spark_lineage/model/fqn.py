"""OpenMetadata's fully qualified names (FQNs), to and from our datasets."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from spark_lineage.model.dataset import Dataset, split_name
from spark_lineage.model.resolver import Resolver, in_metastore

#: Each kind of entity that lineage can join, with its collection in the REST API.
ENTITY_KINDS = {
    "table": "tables",
    "container": "containers",
    "topic": "topics",
    "dashboard": "dashboards",
    "dashboardDataModel": "dashboard/datamodels",
    "pipeline": "pipelines",
    "searchIndex": "searchIndexes",
    "mlmodel": "mlmodels",
    "storedProcedure": "storedProcedures",
    "apiEndpoint": "apiEndpoints",
}
_ENTITY_OF = {"table": "table", "jdbc": "table", "path": "container", "topic": "topic"}
_DEFAULT_SERVICE = "hive"
_DEFAULT_DATABASE = "default"
_RESERVED = {
    "::": "colon",
    ">": "arrow",
    '"': "quote",
    "\n": "newline",
    "\r": "carriage_return",
    "\t": "tab",
}


def split_fqn(fqn: str) -> tuple[str, ...]:
    """
    >>> split_fqn('s3.lake."fx.csv"')
    ('s3', 'lake', 'fx.csv')
    """
    return tuple(quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^.]+)', fqn))


def join_fqn(names: Iterable[str]) -> str:
    return ".".join(f'"{name}"' if "." in name else name for name in map(entity_name, names))


def entity_name(name: str) -> str:
    """A name as OpenMetadata's own clients store it."""
    for text, word in _RESERVED.items():
        name = name.replace(text, f"__reserved__{word}__")
    return name


class FqnMapping:
    """Translates between FQNs and datasets.

    `prefixes` pairs the start of an FQN with the start of our name for the same things.
    """

    def __init__(self, prefixes: Mapping[str, str], resolver: Resolver) -> None:
        self._prefixes = [(split_fqn(prefix), ours) for prefix, ours in prefixes.items()]
        self._resolver = resolver

    def dataset(self, entity: str, fqn: str) -> Dataset:
        if "://" in fqn and entity in ("container", "topic"):
            return self._resolver.named(fqn)
        names = split_fqn(fqn)
        for prefix, ours in sorted(self._prefixes, key=lambda pair: -len(pair[0])):
            rest = names[len(prefix) :]
            if names[: len(prefix)] == prefix and (found := self._under(entity, ours, rest)):
                return replace(found, spelling=fqn) if found.kind == "table" else found
        if entity != "table" or not names:
            return self._resolver.external(entity, fqn)
        if len(names) < 4:
            return self._resolver.table(names)
        table = self._resolver.table(names[2:] if names[1] == _DEFAULT_DATABASE else names[1:])
        return replace(table, spelling=fqn)

    def entity(self, dataset: Dataset) -> tuple[str, list[str]] | None:
        """The entity's kind and the FQNs that it may have, likeliest first. None if unmapped."""
        if dataset.kind == "external" and dataset.category in ENTITY_KINDS:
            return dataset.category, [dataset.parts[-1]]
        entity = _ENTITY_OF.get(dataset.kind)
        if entity is None:
            return None
        listed = in_metastore(dataset)
        if dataset.kind == "table" and dataset.spelling and listed is dataset:
            return entity, [dataset.spelling]
        parts = dataset.parts
        found = []
        for start in range(len(parts), -1, -1):  # the most specific prefix first
            rest = parts[start:]
            for prefix, ours in self._prefixes:
                if (start or listed is dataset) and self._under(entity, ours, rest) == dataset:
                    found.append((*prefix, *rest))
                    if entity == "container" and len(rest) > 1:
                        # The S3 connector makes one container of a whole structured path.
                        found.append((*prefix, "/".join(rest)))
        if not found and listed is not dataset:  # no pair names its catalog
            return self.entity(listed)
        if not found and dataset.kind == "table":
            database = (_DEFAULT_DATABASE,) if len(parts) == 2 else ()
            found.append((_DEFAULT_SERVICE, *database, *parts))
        return (entity, list(map(join_fqn, found))) if found else None

    def _under(self, entity: str, ours: str, rest: Sequence[str]) -> Dataset | None:
        """The dataset that `rest` names beneath one of our prefixes, if it can be of that kind."""
        scheme, is_uri, place = ours.partition("://")
        if scheme == "kafka" and is_uri:
            is_topic = entity == "topic" and len(rest) == 1
            return self._resolver.topic(place.rstrip("/"), rest[0]) if is_topic else None
        if entity == "container" and (is_uri or ours.startswith("/")):
            return self._resolver.path("/".join([ours, *rest]), globs=False)
        if entity != "table" or not rest:
            return None
        if is_uri:
            url = f"oracle:thin:@//{place}" if scheme == "oracle" else ours
            return self._resolver.jdbc(url, rest)
        parts = (*(split_name(ours) if ours else ()), *rest)
        return self._resolver.table(parts) if len(parts) > 1 else None
