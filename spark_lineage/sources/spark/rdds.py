"""What is known of an RDD: the scans beneath it, and where a job saved it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from spark_lineage.model import CONSTANT, Dataset, Dependency, Flow, Gap
from spark_lineage.sources.spark import gaps
from spark_lineage.sources.spark.driver.slots import Slot
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.relation import Relation, Value
from spark_lineage.sources.spark.snapshot import Json
from spark_lineage.sources.spark.tracer import Tracer

#: Hadoop lists paths with commas, which a glob's braces and a backslash protect.
_PATH = re.compile(r"(?:\{[^{}]*\}|\\.|[^,])+")


class Scanned(NamedTuple):
    #: By name, over all the scans.
    columns: dict[str, Flow]
    datasets: Sequence[Dataset]
    #: What the driver may have put into its rows or its code.
    carried: Flow
    gap: Gap

    @property
    def possible(self) -> Flow:
        return Flow.merge([*self.columns.values(), self.carried]).opaque(self.gap)

    @property
    def rows(self) -> Relation:
        """The code may drop or repeat rows by anything that it sees."""
        deciding = Value(Flow(mixed=self.possible.sources))
        return Relation.of({}).decided_by(Dependency.FILTER, [deciding])


def beneath(scans: Sequence[Json], tracer: Tracer, what: str | None = None) -> Scanned:
    """Notes the scans as read. `what` is the RDD, where a DataFrame was made of it."""
    columns: dict[str, Flow] = {}
    datasets: list[Dataset] = []
    for scan in scans:
        found, flows = _checkpoint(scan, tracer) if "checkpoint" in scan else _scan(scan, tracer)
        datasets += found
        for name, flow in flows:
            columns[name] = Flow.merge([columns.get(name, CONSTANT), flow])
    for dataset in datasets:
        tracer.read(dataset)
    gap = gaps.rdd_rows(what) if what else gaps.rdd_code()
    carried = tracer.carried(Slot("any" if scans else "rows"))
    return Scanned(columns, list(dict.fromkeys(datasets)), carried, gap)


def _scan(scan: Json, tracer: Tracer) -> tuple[Sequence[Dataset], list[tuple[str, Flow]]]:
    datasets = tracer.datasets
    if "table" in scan:
        found = [datasets.of_scan_label(scan["table"])]
    elif "files" in scan:
        found = [datasets.of_data_file(file) for file in scan["files"]]
    elif "paths" in scan:
        paths = [path.replace("\\,", ",") for path in _PATH.findall(scan["paths"])]
        found = [datasets.path(path, globs=True) for path in paths]
    else:
        found = datasets.of_connector({}, scan.get("options", {}))
    found = list(dict.fromkeys(found))
    names = [name.lower() for name in scan.get("columns", ())]
    return found, [(name, Flow.of(dataset.column(name))) for dataset in found for name in names]


def _checkpoint(scan: Json, tracer: Tracer) -> tuple[Sequence[Dataset], list[tuple[str, Flow]]]:
    remembered = tracer.context.remembered
    ids = next((r["ids"] for r in remembered.state() if r["rdd"] == scan["checkpoint"]), None)
    plan = ids and remembered.find(scan["checkpoint"], ids)
    if not plan:
        return (), []
    flows = [*(value.flow for value in plan.relation.columns), plan.relation.rows]
    sources = Flow.merge(flows).sources
    return plan.inputs, [(s.column.path[0], Flow(frozenset([s]))) for s in sources if s.column.path]


def saved(event: Json, tracer: Tracer) -> Effect:
    """What `saveAsTextFile` and its like did."""
    scanned = beneath(event["scans"], tracer)
    output = dict(event["output"])
    path = output.pop("path", None)
    # A format that writes to another store may be given a scratch folder too.
    found = tracer.datasets.of_connector({}, output) or (
        [tracer.datasets.path(path)] if path else []
    )
    message = "An RDD was saved, and its output format does not say where."
    unknown = [] if found else [gaps.unknown_target(message, "Write it as a DataFrame.")]
    relation = replace(scanned.rows, unseen=scanned.possible.gaps)
    return Effect("INSERT", next(iter(found), None), relation=relation, gaps=unknown)
