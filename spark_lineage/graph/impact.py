"""What a change reaches. The check and the store both go by these rules."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from spark_lineage.graph.edges import Edge
from spark_lineage.graph.traversal import Hop
from spark_lineage.model import Column, Operation, OutputColumn, Process, Resolver

#: The category of the dataset that stands for a write's unknown target.
UNNAMED = "unknown"
_PLAIN_NAME = re.compile(r"[\w ]+")


class Spread(NamedTuple):
    """Where a walk downstream starts, and which edges it follows."""

    start: Hop
    follow: Callable[[Hop, Edge], bool]


def of_change(column: Column) -> Spread:
    """All that a change reaches. A change to a whole dataset is one to its rows."""
    return Spread(Hop(column, indirect=not column.path), _adds_something)


def of_values(column: Column) -> Spread:
    """Only the columns that are proven to be made from it."""
    return Spread(Hop(column), _carries_value)


def _adds_something(hop: Hop, edge: Edge) -> bool:
    """A whole dataset affects the whole of each reader, which leaves no column to add."""
    return bool(hop.column.path) or edge.kind in ("dataset", "location", "folder")


def _carries_value(_: Hop, edge: Edge) -> bool:
    return edge.dependency.direct and not edge.possible and edge.kind != "dataset"


def with_output(process: Process) -> Process:
    """A query is a reader like any other, so its file stands in for the table that it lacks.

    So it does for a write whose target is not known.
    """
    if process.outputs or not Operation.of(process.operation).moves_data:
        return process
    category = "query" if process.operation == "SELECT" else UNNAMED
    output = Resolver().external(category, (process.origin and process.origin.file) or process.job)

    def placed(column: OutputColumn, root: str) -> OutputColumn:
        fields = tuple(placed(field, root) for field in column.fields)
        return column._replace(dataset=output, path=(root, *column.path[1:]), fields=fields)

    # An expression without a name is called by its text, which holds the aliases of tables.
    names = {
        c.path[0]: c.path[0] if _PLAIN_NAME.fullmatch(c.path[0]) else f"_c{c.position}"
        for c in process.columns
    }
    return replace(
        process,
        outputs=(output,),
        columns=tuple(placed(column, names[column.path[0]]) for column in process.columns),
        gaps=tuple(
            gap._replace(columns=tuple(names.get(name, name) for name in gap.columns))
            for gap in process.gaps
        ),
    )
