"""Traces the columns that a table format adds to what is read: they are not the table's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from spark_lineage.model import Dataset, Dependency, Flow
from spark_lineage.sources.spark import gaps, leaves  # noqa: F401 (its rules must come first)
from spark_lineage.sources.spark.connectors import added_columns
from spark_lineage.sources.spark.registry import Operator, operator
from spark_lineage.sources.spark.relation import Relation, Value
from spark_lineage.sources.spark.snapshot import Node
from spark_lineage.sources.spark.table_format import Added
from spark_lineage.sources.spark.tracer import Tracer


@operator.around(
    "LogicalRelation", "DataSourceV2Relation", "StreamingRelation", "StreamingRelationV2"
)
@operator.around("StreamingDataSourceV2Relation", "StreamingDataSourceV2ScanRelation")
def _stored(rule: Operator, node: Node, inputs: Sequence[Relation], tracer: Tracer) -> Relation:
    relation = rule(node, inputs, tracer)
    added = added_columns(node)
    if not added or not (tables := tracer.datasets.of_node(node)):
        return relation
    values = dict(relation.values)
    for attribute, (name, *_) in zip(node["out"], node["columns"], strict=True):
        if (name := name.lower()) in added:
            values[attribute] = Value(_flow(name, added[name], tables[0]), name, name)
    return replace(relation, values=values)


def _flow(name: str, added: Added, table: Dataset) -> Flow:
    if added.made_of is None:
        message = f"The column {name} may hold values of any column of {table}."
        return Flow.unknown(gaps.unknown_source(message)._replace(datasets=(table,), subject=name))
    parts = Flow.merge(Flow.of(table.column(part.lower())) for part in added.made_of)
    return parts.through(Dependency.TRANSFORMATION)
