"""Rules for the nodes that bring data into a plan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from spark_lineage.model import CONSTANT, Dataset, Dependency, Flow, Gap
from spark_lineage.model.jdbc import prepared
from spark_lineage.sources.spark import gaps, rdds
from spark_lineage.sources.spark.datasets import is_metadata, jdbc_query, options_of
from spark_lineage.sources.spark.driver.slots import Slot
from spark_lineage.sources.spark.registry import operator
from spark_lineage.sources.spark.relation import Relation, Value, stored_logic
from spark_lineage.sources.spark.snapshot import Json, Node
from spark_lineage.sources.spark.tracer import Tracer

if TYPE_CHECKING:
    from spark_lineage.sources.sql.pushdown import Pushdown

Inputs = Sequence[Relation]
_MAKE_THEIR_OWN_ROWS = ("RateStream", "RatePerMicroBatch")


def _all(node: Node, flow: Flow) -> Relation:
    name = node.snapshot.name
    return Relation.of({a: Value(flow, name(a), name(a)) for a in node.get("out", ())})


def _unknown(node: Node, gap: Gap) -> Relation:
    return _hidden(node, Flow.unknown(gap))


def _hidden(node: Node, flow: Flow) -> Relation:
    """Rows from somewhere that cannot be seen. Even a count of them must not look complete."""
    return replace(_all(node, flow), unseen=flow.gaps)


@operator("LogicalRelation", "HiveTableRelation")
@operator("DataSourceV2Relation", "DataSourceV2ScanRelation")
@operator("StreamingRelation", "StreamingRelationV2", "StreamingExecutionRelation")
@operator("StreamingDataSourceV2Relation", "StreamingDataSourceV2ScanRelation")
def _stored(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    datasets = tracer.datasets.of_node(node)
    if not datasets:
        return _unnamed(node, tracer)
    values = {}
    for attribute, column in zip(node.get("out", ()), node.get("columns", ()), strict=True):
        name = column[0].lower()
        if is_metadata(column):
            values[attribute] = Value(CONSTANT, name, name)
        else:
            flow = Flow.merge([Flow.of(dataset.column(name)) for dataset in datasets])
            values[attribute] = Value(flow, name, stored_logic(datasets[0], name))
    relation = Relation(node.get("out", ()), values, _predicates(node, tracer))
    return _read(relation, datasets, tracer)


def _predicates(node: Node, tracer: Tracer) -> Flow:
    """What decides the rows of a JDBC table that is read in parts, each with its condition."""
    holder = node.get("relation", {})
    if "predicates" not in holder:
        return CONSTANT
    options = options_of(holder)
    query = f"SELECT 1 FROM {options['dbtable']} WHERE {holder['predicates']}"
    return _trace_query(query, options["url"], tracer).influences


def _trace_query(query: str, url: str, tracer: Tracer) -> Pushdown:
    from spark_lineage.sources.sql.pushdown import trace_pushdown  # sqlglot is slow to load

    resolver = tracer.datasets.resolver
    return trace_pushdown(query, url.split(":")[1].lower(), lambda parts: resolver.jdbc(url, parts))


def _read(relation: Relation, datasets: Sequence[Dataset], tracer: Tracer) -> Relation:
    steps: tuple[int, ...] = ()
    for dataset in datasets:
        tracer.read(dataset)
        steps += tracer.step("read", dataset.name, relation, dataset).steps
    return replace(relation, steps=steps)


def _unnamed(node: Node, tracer: Tracer) -> Relation:
    described = node.plan("relation") if "plan" in node.get("relation", ()) else node
    holders = [described.get(key) for key in ("relation", "table", "stream", "scan", "dataSource")]
    options = options_of(described.fields, *holders)
    if jdbc_query(options) and "url" in options:
        return _pushdown(node, options, tracer)
    kind = next((holder["@"] for holder in holders if holder), node.kind)
    if kind.startswith(_MAKE_THEIR_OWN_ROWS) or node.get("sourceName") == "rate":
        return _all(node, CONSTANT)
    if pattern := options.get("subscribepattern"):
        message = f"The plan does not say which Kafka topics match {pattern}."
        return _unknown(node, gaps.unknown_source(message, "Subscribe to the topics by name."))
    return _unknown(node, gaps.unknown_source(f"It is not known which dataset {kind} reads."))


def _pushdown(node: Node, options: Json, tracer: Tracer) -> Relation:
    query = jdbc_query(options) or ""
    if predicates := node.get("relation", {}).get("predicates"):
        query = f"SELECT * FROM {query} WHERE {predicates}"
    query = prepared(query, options)
    result = _trace_query(query, options["url"], tracer)
    names = [column[0] for column in node.get("columns", ())]
    flows = zip(node.get("out", ()), names, result.columns(names), strict=True)
    relation = Relation.of({a: Value(flow, name, f"{query}#{name}") for a, name, flow in flows})
    carried = tracer.carried(Slot("query") if "?" in query else None)
    rows = Flow.merge([result.influences, carried.through(Dependency.FILTER)])
    return _read(replace(relation, rows=rows), result.inputs, tracer)


@operator("Range", "OneRowRelation", "ResolvedInlineTable", "EmptyRelation")
def _made_by_the_query(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    first = next(iter(node.get("out", ())), None)
    slot = None if first is None else Slot("rows", id=first)
    return _all(node, tracer.carried(slot))


@operator("LocalRelation")
def _local(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    # The stand-in for a stream that has nothing new in this micro-batch.
    if node.get("isStreaming") or not node.get("out"):
        return _all(node, CONSTANT)
    if node.get("inline"):  # VALUES
        return _made_by_the_query(node, inputs, tracer)
    message = "The rows come from the driver's memory (a list or a pandas frame): source unknown."
    carried = tracer.carried(Slot("rows"))
    return _hidden(node, Flow.merge([Flow.unknown(gaps.unknown_source(message)), carried]))


@operator("Transpose", "CommandResult", "MemoryPlan")
def _collected(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    message = f"Spark's {node.kind} holds rows that were collected earlier: source unknown."
    return _unknown(node, gaps.unknown_source(message))


@operator("LogicalRDD", "ExternalRDD")
def _rdd(node: Node, inputs: Inputs, tracer: Tracer) -> Relation:
    rdd = node["rdd"]
    if earlier := tracer.context.remembered.find(rdd["id"], node.get("out", ())):
        tracer.views.update({view: view for view in earlier.views})
        relation = earlier.relation.returning(node["out"], earlier.relation.columns)
        return _read(relation, earlier.inputs, tracer)
    what = "a checkpoint that the listener has no record of" if rdd.get("checkpoint") else "an RDD"
    scanned = rdds.beneath(rdd["scans"], tracer, what)
    rows = scanned.rows
    relation = replace(_hidden(node, scanned.possible), rows=rows.rows, rows_logic=rows.rows_logic)
    return _read(relation, scanned.datasets, tracer)
