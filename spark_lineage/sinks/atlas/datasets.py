"""The entities of datasets and of their columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from spark_lineage.model import Dataset, Field, FieldPath, Process
from spark_lineage.model.resolver import in_metastore
from spark_lineage.sinks.atlas.entity import Claim, Entity, Parent
from spark_lineage.sinks.atlas.options import AtlasOptions, matches
from spark_lineage.sinks.atlas.paths import path_entity
from spark_lineage.sinks.base import Refused

UNKNOWN_TYPE = "unknown"
_UNDESCRIBED = Field("")
_STATED = Claim.SHARED, Claim.OWN
_TABLE_TYPES = {
    "managed": "MANAGED_TABLE",
    "external": "EXTERNAL_TABLE",
    "view": "VIRTUAL_VIEW",
    "materialized_view": "MATERIALIZED_VIEW",
}


def hook_reports(dataset: Dataset, options: AtlasOptions) -> bool:
    """Whether a Hive hook keeps this dataset up to date. It sees only the metastore."""
    if dataset.kind != "table" or options.whole_tables:
        return False
    return len(in_metastore(dataset, options.metastore_catalogs).parts) <= 2


def maybe_in_metastore(process: Process, options: AtlasOptions) -> list[Dataset]:
    """The tables of catalogs whose kind we do not know. Source code does not say it."""
    if process.evidence != "declared" or options.knows_catalogs:
        return []
    return [d for d in process.datasets if d.kind == "table" and len(in_metastore(d).parts) == 3]


def is_ignored(entity: Entity, options: AtlasOptions) -> bool:
    if entity.type == "hive_table" and matches(options.ignored_tables, entity.qualified_name):
        return True
    if not (patterns := options.ignored_entities):
        return False
    return any(matches(patterns, each.qualified_name) for each in entity.ancestry())


class _Columns(dict[str, Entity | None]):
    """The entities of one dataset's columns, by name. Each is made when it is first asked for."""

    def __init__(self, dataset: Dataset, options: AtlasOptions) -> None:
        owner = _KINDS[dataset.kind](dataset, options)
        self.dataset = dataset
        self.owner = None if is_ignored(owner, options) else owner
        self._options = options
        self._positions = {field.name: position for position, field in enumerate(dataset.schema)}
        self._parent = Parent("table", f"{owner.type}_columns", owner)
        namespaces = {"table": options.namespace_of(dataset), "jdbc": dataset.namespace}
        self._suffix = f"@{namespaces.get(dataset.kind, options.namespace)}"
        self._stem = owner.qualified_name.removesuffix(self._suffix)
        is_pruned = dataset.kind == "table" and matches(options.pruned_tables, owner.qualified_name)
        self._has_columns = self.owner is not None and not is_pruned
        #: On a column whose type is unknown, and on one whose type is known.
        self._claims = (owner.claim,) * 2 if owner.claim is Claim.REFERENCE else _STATED

    def __missing__(self, name: str) -> Entity | None:
        entity = self._column(name) if self._has_columns else None
        if self._options.ignored_entities and entity and is_ignored(entity, self._options):
            entity = None
        self[name] = entity
        return entity

    def _column(self, name: str) -> Entity:
        kind, parent = self.dataset.kind, self._parent
        if kind not in ("table", "jdbc"):
            # Atlas has no type for these columns, but any DataSet can be a node of lineage.
            return Entity("DataSet", f"{self._stem}#{name}{self._suffix}", name)
        qualified = f"{self._stem}.{name}{self._suffix}"
        if kind == "jdbc":
            return Entity("rdbms_column", qualified, name, {}, parent)
        position = self._positions.get(name)
        field = _UNDESCRIBED if position is None else self.dataset.schema[position]
        known = {"type": field.type or UNKNOWN_TYPE, "position": position, "comment": field.comment}
        claim = self._claims[bool(field.type)]
        return Entity("hive_column", qualified, name, known, parent, claim)


class DatasetEntities:
    """The entities of one process's datasets. None stands for what the user has Atlas ignore."""

    def __init__(self, described: Iterable[Dataset], options: AtlasOptions) -> None:
        self._options = options
        self._known = {(d.namespace, d.name): _Columns(d, options) for d in described}

    def entity(self, dataset: Dataset) -> Entity | None:
        return self._columns(dataset).owner

    def entities(self, datasets: Iterable[Dataset]) -> list[Entity]:
        return [entity for dataset in datasets if (entity := self.entity(dataset))]

    def column(self, column: tuple[Dataset, FieldPath]) -> Entity | None:
        """Atlas has no nested columns, so a field counts as its top-level column."""
        dataset, path = column
        columns = self._known.get((dataset.namespace, dataset.name)) or self._columns(dataset)
        return columns[path[0]] if path else columns.owner

    def whole(self, dataset: Dataset) -> Iterator[Entity]:
        """All that we have to say about a dataset, whether or not any lineage leads to it."""
        columns = self._columns(dataset)
        if columns.owner is None or columns.owner.claim is Claim.REFERENCE:
            return
        yield columns.owner
        if dataset.kind == "table":
            yield from filter(None, (columns[field.name] for field in columns.dataset.schema))

    def _columns(self, dataset: Dataset) -> _Columns:
        key = dataset.namespace, dataset.name
        if (columns := self._known.get(key)) is None:
            columns = self._known[key] = _Columns(dataset, self._options)
        return columns


def _table(dataset: Dataset, options: AtlasOptions) -> Entity:
    namespace = options.namespace_of(dataset)
    parts = in_metastore(dataset, options.metastore_catalogs).parts
    if len(parts) < 2:
        raise Refused(f"Atlas needs a database for the table {dataset.name}")
    *container, name = parts
    database = container[0] if len(container) == 1 else f"{container[0]}:{'.'.join(container[1:])}"
    hooked = hook_reports(dataset, options)
    owner = Entity("hive_db", f"{database}@{namespace}", database, {"clusterName": namespace})
    table = Entity("hive_table", f"{'.'.join(parts)}@{namespace}", name)
    table.parent = Parent("db", "hive_table_db", owner)
    if hooked:
        table.claim = owner.claim = Claim.REFERENCE
    elif dataset.category or dataset.location:
        table.claim = Claim.OWN
        table.attributes["tableType"] = _TABLE_TYPES.get(dataset.category or "")
        if dataset.location:
            table.attributes["parameters"] = {"location": dataset.location.name}
    return table


def _jdbc(dataset: Dataset, options: AtlasOptions) -> Entity:
    server = dataset.namespace
    parts = [part.lower() for part in dataset.parts]
    database, *rest = parts if len(parts) > 1 else ["default", *parts]
    instance = Entity("rdbms_instance", server, server, {"rdbms_type": server.partition(":")[0]})
    parent = Parent("instance", "rdbms_instance_databases", instance)
    owner = Entity("rdbms_db", f"{database}@{server}", name=database, attributes={}, parent=parent)
    name = ".".join(rest)
    parent = Parent("db", "rdbms_db_tables", owner)
    return Entity(
        "rdbms_table", f"{database}.{name}@{server}", name=name, attributes={}, parent=parent
    )


def _topic(dataset: Dataset, options: AtlasOptions) -> Entity:
    (topic,) = dataset.parts
    qualified = f"{topic.lower()}@{options.namespace}"
    return Entity("kafka_topic", qualified, topic, {"topic": topic, "uri": topic})


def _hbase(dataset: Dataset, options: AtlasOptions) -> Entity:
    space, name = dataset.parts
    namespace = options.namespace_of(dataset)
    owner = Entity("hbase_namespace", f"{space}@{namespace}", space, {"clusterName": namespace})
    parent = Parent("namespace", "hbase_table_namespace", owner)
    return Entity(
        "hbase_table",
        f"{space}:{name}@{namespace}",
        name=name,
        attributes={"uri": name},
        parent=parent,
    )


def _external(dataset: Dataset, options: AtlasOptions) -> Entity:
    kind = dataset.category or dataset.namespace
    name = dataset.parts[-1] if dataset.parts else dataset.name
    qualified = f"{dataset.name}@{options.namespace}"
    return Entity("DataSet", qualified, f"{name} ({kind})")


_KINDS: dict[str, Callable[[Dataset, AtlasOptions], Entity]] = {
    "table": _table,
    "path": path_entity,
    "jdbc": _jdbc,
    "topic": _topic,
    "hbase": _hbase,
    "external": _external,
}
