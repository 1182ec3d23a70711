"""The vertices and edges of one of Hive's records, by the table that they fill."""

from __future__ import annotations

from dataclasses import dataclass, field

from spark_lineage.model import Column, Dataset, Resolver
from spark_lineage.sources.lineage_log.records import Json

#: What a query without FROM reads.
_NO_TABLE = "_dummy_database._dummy_table"


@dataclass
class LoggedTarget:
    """What a record says of one table that is filled, or of a query's result."""

    #: Each column's label, with its sources.
    values: dict[str, set[Column]] = field(default_factory=dict)
    #: The labels of the columns that are more than a copy.
    computed: set[str] = field(default_factory=set)
    predicates: set[Column] = field(default_factory=set)
    #: Also those whose rows are only counted.
    tables: set[Dataset] = field(default_factory=set)
    #: Columns of one expression share an edge, which hides their places.
    is_in_order: bool = True


def logged_targets(
    record: Json, resolver: Resolver, *, writes: bool
) -> dict[Dataset | None, LoggedTarget]:
    vertices = {vertex["id"]: vertex for vertex in record["vertices"]}
    targets: dict[Dataset | None, LoggedTarget] = {}
    for edge in record["edges"]:
        tables, columns = _sources([vertices[each] for each in edge["sources"]], resolver)
        filled: dict[Dataset | None, list[str]] = {}
        for label in (vertices[each]["vertexId"].lower() for each in edge["targets"]):
            *owner, name = label.split(".")
            table = resolver.table(owner) if writes and len(owner) == 2 else None
            filled.setdefault(table, []).append(name if table else label)
        for table, labels in filled.items():
            target = targets.setdefault(table, LoggedTarget())
            target.tables |= tables
            if edge["edgeType"] != "PROJECTION":
                target.predicates |= columns
                target.values = {label: set() for label in labels} | target.values
                target.is_in_order |= len(labels) == len(target.values)
                continue
            target.is_in_order &= len(labels) == 1 and len(filled) == 1
            target.computed.update(labels if edge.get("expression") else ())
            for label in labels:
                target.values.setdefault(label, set()).update(columns)
    return targets


def _sources(vertices: list[Json], resolver: Resolver) -> tuple[set[Dataset], set[Column]]:
    tables, columns = set(), set()
    for vertex in vertices:
        database, name, *column = vertex["vertexId"].split(".", 2)
        if f"{database}.{name}" == _NO_TABLE:
            continue
        table = resolver.table([database.lower(), name.lower()])
        tables.add(table)
        # Real names are in lower case, and virtual ones such as INPUT__FILE__NAME are not.
        if column and not (column[0].isupper() and "__" in column[0]):
            columns.add(table.column(column[0].lower()))
    return tables, columns
