"""Sets a record's edges beside its text, which shows where they say too much or too little.

A source that only Hive names is marked as possible, and one that only the text names is a gap.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from spark_lineage.model import (
    Column,
    Dataset,
    Dependency,
    Gap,
    Origin,
    OutputColumn,
    Process,
    Source,
    listed,
)
from spark_lineage.sources.hive_log.graph import LoggedTarget
from spark_lineage.sources.lineage_log.records import typed


def not_logged(message: str, origin: Origin, datasets: Iterable[Dataset] = ()) -> Gap:
    named = tuple(datasets)
    remedy = "Parse the statement's text too, with the schemas of its tables."
    subject = named[0].name if named else ""
    return Gap("unknown_source", message, remedy, origin, named, subject=subject)


def output_columns(
    output: Dataset | None,
    logged: LoggedTarget,
    parsed: Process,
    absent: Collection[Dataset],
    origin: Origin,
) -> tuple[list[OutputColumn], list[Gap]]:
    """`absent` are the tables that the text reads and the record lacks."""
    # Only a view brings in tables that the text does not name.
    is_view = len(absent) == 1 and bool(logged.tables.difference(parsed.inputs))
    unseen = not_logged(
        f"Hive logs no column of {', '.join(map(str, absent))}: it leaves out temporary tables, "
        "views, and tables that only decide the rows",
        origin,
        absent,
    )
    lacking = not_logged("the text gives these columns sources that Hive does not log", origin)
    gaps: dict[Gap, list[str]] = {unseen: []} if absent and not is_view else {}
    is_table = output is not None and output.kind == "table"
    columns = []
    for place, (label, sources) in enumerate(logged.values.items()):
        twin = _twin(label, place, logged, parsed)
        told = twin.sources if twin else ()
        own = [gap for gap in parsed.gaps if twin and twin.path[0] in gap.columns]
        touching = [
            gap._replace(origin=origin, datasets=(), columns=())
            for gap in own
            if gap.reason == "opaque_code"
        ]
        missed = {column.dataset for column in _roots(told) - sources}
        if missed - set(absent) or any(gap.reason == "unknown_column" for gap in own):
            touching.append(lacking)
        is_whole = bool(twin and not twin.incomplete and not missed)
        if unseen in gaps and not is_whole:
            touching.append(unseen)
        name = label if is_table else twin.path[0] if twin else _result_name(label, place)
        for gap in touching:
            gaps.setdefault(gap, []).append(name)
        found = list(map(Source, sources))
        if label in logged.computed:
            found = _computed(sources, told, absent, is_whole)
        position = place if logged.is_in_order and not is_table else None
        columns.append(
            OutputColumn(output, (name,), listed(found), position, incomplete=bool(touching))
        )
    return columns, [gap._replace(columns=tuple(names)) for gap, names in gaps.items()]


def _result_name(label: str, place: int) -> str:
    """Hive can be set to name a column after its call, literals and all, and then numbers it."""
    return f"_c{place}" if re.search(r"_\d+$", label) else label.rpartition(".")[2]


def _computed(
    sources: set[Column], told: Collection[Source], absent: Collection[Dataset], is_whole: bool
) -> list[Source]:
    """Hive's sources, with what the text has `told` of them. It `is_whole` if it tells of all."""
    through_views = {source.dependency for source in told if source.column.dataset in absent}
    is_aggregated = through_views == {Dependency.AGGREGATION}
    usual = Dependency.AGGREGATION if is_aggregated else Dependency.TRANSFORMATION
    proven = _roots(source for source in told if not source.opaque)
    doubted = (sources if is_whole else _roots(told)) - proven
    return [s._replace(opaque=s.column in doubted) for s in typed(sources, told, usual)]


def _twin(label: str, place: int, logged: LoggedTarget, parsed: Process) -> OutputColumn | None:
    """The column of the text that an edge is for, if that can be told."""
    is_inserted = parsed.operation.startswith("INSERT") and parsed.outputs[0].kind == "table"
    if is_inserted and not logged.is_in_order:
        alike = [c for c in parsed.columns if _roots(c.sources) == logged.values[label]]
        return alike[0] if len({column.sources for column in alike}) == 1 else None
    named = [column for column in parsed.columns if column.path == (label.rpartition(".")[2],)]
    if len(named) == 1:
        return named[0]
    is_placed = logged.is_in_order and len(parsed.columns) == len(logged.values)
    return parsed.columns[place] if is_placed else None


def _roots(sources: Iterable[Source]) -> set[Column]:
    return {source.column.root for source in sources}
