"""The datasets of one event, with what their facets say."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from spark_lineage.model import Change, Column, Dataset, Field, Resolver, join_name, split_name
from spark_lineage.model.process_parts import ChangeKind
from spark_lineage.sources.openlineage.naming import dataset_named, table_named
from spark_lineage.sources.openlineage.parts import Part

_COLLECTIONS = {"array": ["_element"], "map": ["key", "value"]}
_DEEPEST_FIELD = 40


def identity(part: Part) -> tuple[str, str]:
    return part.get("namespace").text(), part.get("name").text()


class ReceivedDatasets:
    """One event's datasets.

    Column lineage names a table by its location, so each name is looked up here first.
    """

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._known: dict[tuple[str, str], Dataset] = {}
        self._schemas: dict[Dataset, dict[str, Field]] = {}

    def add(self, part: Part) -> Dataset:
        catalog = _catalog(part)
        dataset = own = self.named(part)
        if catalog and own.kind == "table" and own.location is None:
            dataset = dataset_named(self._resolver, *identity(part), catalog)
        for link in part.facet("symlinks").get("identifiers").items():
            kind = (link.get("type").optional_text() or "").upper()
            if kind == "TABLE" and dataset.kind == "path":
                table = table_named(self._resolver, *identity(link), catalog)
                dataset = replace(table, location=own)
            elif dataset.kind == "table" and dataset.location is None and _is_location(link, kind):
                dataset = replace(dataset, location=dataset_named(self._resolver, *identity(link)))
        if catalog and len(dataset.parts) == 3 and dataset.kind == "table" and _is_hive(part):
            dataset = replace(dataset, spelling=join_name(dataset.parts[1:]))
        schema = part.facet("schema")
        is_whole = not schema.get("sparkLineage_partial").value
        dataset = replace(
            dataset,
            schema=(is_whole and _fields(schema.get("fields"))) or dataset.schema,
            format=part.facet("storage").get("fileFormat").optional_text() or dataset.format,
        )
        if (part.facet("datasetType").get("datasetType").optional_text() or "").upper() == "VIEW":
            dataset = replace(dataset, category="view")
        if part.facet("datasetType").get("subType").optional_text() == "TEMPORARY":
            dataset = replace(dataset, temporary=True)
        self._known[identity(part)] = dataset
        if dataset.schema:
            self._schemas[dataset] = {field.name: field for field in dataset.schema}
        return dataset

    def named(self, part: Part) -> Dataset:
        key = identity(part)
        if key not in self._known:
            self._known[key] = dataset_named(self._resolver, *key)
        return self._known[key]

    def changes(self, part: Part, dataset: Dataset) -> Iterator[Change]:
        facet = part.facet("lifecycleStateChange")
        word = facet.get("lifecycleStateChange").optional_text()
        previous = facet.get("previousIdentifier")
        for kind in get_args(ChangeKind):
            if kind == word:
                renamed = kind == "RENAME" and previous
                yield Change(kind, dataset, self._former(previous, part) if renamed else None)

    def _former(self, previous: Part, renamed: Part) -> Dataset:
        """A table that is renamed stays in its catalog."""
        known = self._known.get(identity(previous))
        return known or dataset_named(self._resolver, *identity(previous), _catalog(renamed))

    def column(self, dataset: Dataset, name: str) -> Column:
        """The spec has no syntax for a nested field, so a dot nests only where a schema says so."""
        name = name.lower()
        fields = self._schemas.get(dataset, {})
        if name not in fields and (root := fields.get(split_name(name)[0])) and root.fields:
            return Column(dataset, split_name(name))
        return Column(dataset, (name,))


def _is_location(link: Part, kind: str) -> bool:
    """Airflow's Athena operator gives a table's folder the type TABLE."""
    return kind == "LOCATION" or (kind == "TABLE" and identity(link)[1].startswith("/"))


def _catalog(dataset: Part) -> str | None:
    """The framework hive is Spark's own catalog, which the facet calls default."""
    facet = dataset.facet("catalog")
    is_own = (facet.get("framework").optional_text() or "").lower() == "hive"
    return None if is_own else facet.get("name").optional_text()


def _is_hive(dataset: Part) -> bool:
    return (dataset.facet("catalog").get("type").optional_text() or "").lower() == "hive"


def _fields(part: Part, depth: int = 0) -> tuple[Field, ...]:
    if depth > _DEEPEST_FIELD:
        raise part.wrong("is nested too deeply")
    return tuple(_field(item, depth) for item in part.items())


def _field(part: Part, depth: int) -> Field:
    kind = part.get("type").optional_text()
    fields = _fields(part.get("fields"), depth + 1)
    if fields and [field.name for field in fields] == _COLLECTIONS.get(kind or ""):
        fields = fields[-1].fields
    comment = part.get("description").optional_text()
    return Field(part.get("name").text().lower(), kind, comment, fields=fields)
