"""Compares the parser with Hive's own lineage, allowing for the faults of Hive's and no more.

Hive must say no less than the parser does after the losses, and no more than after the blurs.
"""

import contextlib
import functools
import itertools
import re

from spark_lineage import parse_sql
from tests.sources.hive.faults import (
    ANYTHING,
    BLURS,
    LOSSES,
    ROW_LOSSES,
    SECOND_OPINIONS,
    without_copies,
)
from tests.sources.hive.statements import SCHEMA
from tests.support.hive import RefusedError

_ANY = f"{ANYTHING}.x"
_SCHEMA = ";\n".join([*SCHEMA, f"CREATE TABLE {ANYTHING} (x int)"])
#: Where Hive's edges to a set of rows go, beside those to each column.
_ROWS = "rows"


def logged(record):
    """Hive's edges, as pairs of a target and a source."""
    names = {v["id"]: v["vertexId"] for v in record["vertices"] if v["vertexType"] == "COLUMN"}
    found = set()
    for edge in record["edges"]:
        for target in map(names.get, edge["targets"]):
            table, _, column = target.rpartition(".")
            table = table if "." in table else ""  # a query's column may have its source's alias
            found.add(((table, column), None))
            place = table, column if edge["edgeType"] == "PROJECTION" else _ROWS
            found |= {(place, names[source]) for source in edge["sources"] if source in names}
    # A window's input may hold virtual columns, such as ROW__ID. They are no source to us.
    return {(place, source) for place, source in found if "__" not in (source or "")}


@functools.lru_cache(maxsize=64)
def parsed(sql, *, proven=False):
    """The parser's edges, likewise. Hive has none for the keys of a grouping or a sort.

    Nor does it say that a table function or a script decides the rows: `proven` leaves those out.
    """
    tests = {"FILTER"} if proven and "LATERAL VIEW" in sql else {"FILTER", "JOIN"}
    found = set()
    for process in parse_sql(sql, dialect="hive", schema=_SCHEMA):
        assert {gap.reason for gap in process.gaps} <= {"opaque_code"}, (sql, process.gaps)
        table = process.outputs[0].name if process.outputs else ""
        rows = [s for s in process.influences if s.dependency.value in tests]
        places = [(_ROWS, [s for s in rows if not (proven and s.opaque)])]
        for column in process.columns:
            if not re.search(rf"{table} PARTITION \([^)]*\b{column.path[0]} = ", sql):
                found.add(((table, column.path[0]), None))
            places.append((column.path[0], column.sources))
        read = {f"{d.name}.{field.name}" for d in process.inputs for field in d.schema}
        for name, sources in places:
            roots = {str(source.column.root) for source in sources}
            found |= {((table, name), root) for root in (read if _ANY in roots else roots)}
    return frozenset(found)


def _of_rows(edges):
    return {edge for edge in edges if edge[0][1] == _ROWS}


def _fewest(faults, sql, is_enough):
    """The fewest faults whose changes are enough, or None."""
    present = [name for name, change in faults.items() if change(sql) != sql]
    for count in range(len(present) + 1):
        for names in itertools.combinations(present, count):
            changed = sql
            for name in names:
                changed = faults[name](changed)
            if is_enough(changed):
                return set(names)
    return None


def _blurs(sql, hives):
    return _fewest(BLURS, sql, lambda changed: hives <= parsed(changed) | parsed(sql))


def _losses(sql, hives):
    def has_rows(changed):
        return _of_rows(parsed(changed, proven=True) & parsed(sql, proven=True)) <= hives

    values = _fewest(
        LOSSES, sql, lambda changed: parsed(changed) - _of_rows(parsed(changed)) <= hives
    )
    rows = _fewest(LOSSES | ROW_LOSSES, sql, has_rows)
    return None if values is None or rows is None else values | rows


def judge(hive, sql):
    """The faults of Hive's that a statement meets, and the differences that none explains."""
    hives, ours, faults, differences = logged(hive.compile(sql)), parsed(sql), set(), []
    blurs = _blurs(sql, hives)
    if blurs is None and re.search("UNION|INTERSECT|EXCEPT", sql):
        faults.add("copies in a union")
        with contextlib.suppress(RefusedError):
            blurs = _blurs(sql, logged(hive.compile(without_copies(sql))))
    if blurs is None:
        differences += [f"Hive only: {edge}" for edge in hives - ours]
    losses = _losses(sql, hives)
    for fault, change, settings in SECOND_OPINIONS:
        if losses is None and (settings or change(sql) != sql):
            with contextlib.suppress(RefusedError):
                more = logged(hive.compile(change(sql), settings))
                faults |= {fault} if (more - hives) & ours else set()
                hives |= more
                losses = _losses(sql, hives)
    if losses is None:
        differences += [f"parser only: {edge}" for edge in parsed(sql, proven=True) - hives]
    return faults | (blurs or set()) | (losses or set()), sorted(differences)
