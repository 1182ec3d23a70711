"""Reads the columnLineage facet, and the newer lineage facet that overrides it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from spark_lineage.model import Dataset, Dependency, OutputColumn, Source, listed
from spark_lineage.sources.openlineage.datasets import ReceivedDatasets
from spark_lineage.sources.openlineage.parts import Part

_DECIDE_ROWS = (Dependency.JOIN, Dependency.FILTER, Dependency.GROUP_BY, Dependency.SORT)


class FacetLineage(NamedTuple):
    """What a facet says of one output."""

    columns: list[OutputColumn]
    influences: set[Source]
    #: Sources that it names without a column.
    datasets: list[Dataset]


def column_lineage(
    newer: Part, older: Part, output: Dataset, datasets: ReceivedDatasets
) -> FacetLineage:
    facet, of_rows, of_field = (
        (newer, "inputs", "inputs") if newer else (older, "dataset", "inputFields")
    )
    whole: list[Dataset] = []

    def read(inputs: Part, unstated: Dependency) -> Iterator[Source]:
        for item in inputs.items():
            if newer and item.get("type").value == "JOB":
                continue
            if newer and not item.get("field"):
                whole.append(datasets.named(item))
                continue
            column = datasets.column(datasets.named(item), item.get("field").text())
            stated = [_dependency(step) for step in item.get("transformations").items()]
            yield from (Source(column, dependency) for dependency in stated or [unstated])

    influences = set(read(facet.get(of_rows), Dependency.FILTER))
    positions = {field.name: position for position, field in enumerate(output.schema)}
    columns = []
    for name, field in facet.get("fields").members():
        unchanged = field.get("transformationType").optional_text() == "IDENTITY"
        unstated = Dependency.IDENTITY if unchanged else Dependency.TRANSFORMATION
        before = len(whole)
        sources = set(read(field.get(of_field), unstated))
        # The facet's older form repeats these under every column.
        repeated = {source for source in sources if source.dependency in _DECIDE_ROWS}
        influences |= repeated
        path = datasets.column(output, name).path
        expression = field.get("transformationDescription").optional_text()
        columns.append(
            OutputColumn(
                output,
                path,
                listed(sources - repeated),
                positions.get(path[0]),
                incomplete=len(whole) > before,
                expression=expression,
            )
        )
    columns.sort(key=lambda column: (column.position or 0, column.path))
    return FacetLineage(columns, influences, whole)


def _dependency(step: Part) -> Dependency:
    """The spec lets a producer use words of its own."""
    direct = step.get("type").text().upper() != "INDIRECT"
    known = Dependency.__members__.get((step.get("subtype").optional_text() or "").upper())
    if known is not None and known.direct == direct:
        return known
    return Dependency.TRANSFORMATION if direct else Dependency.CONDITIONAL
