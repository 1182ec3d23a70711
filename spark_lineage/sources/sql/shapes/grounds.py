"""All of a catalog that one statement's lineage rests on, and the table that it creates."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import fields, replace
from operator import attrgetter
from typing import NamedTuple

from spark_lineage.model import Process
from spark_lineage.sources.sql.catalog import Catalog, Footprint, SessionState, Table

_session_of = attrgetter("symbolic", *[each.name for each in fields(SessionState)])
#: With more views, functions and variables, to compare them would cost more than it saves.
_MOST_IN_SESSION = 200


class Grounds(NamedTuple):
    session: tuple[object, ...]
    footprint: Footprint

    def hold_in(self, catalog: Catalog) -> bool:
        for dataset, (table, seen, was_dropped) in self.footprint.asked.items():
            if (now := catalog.own(dataset)) is not table and not _same(now, table):
                return False
            if now is None and catalog.dropped and (dataset in catalog.dropped) != was_dropped:
                return False
            if (seen or catalog.columns_seen) and catalog.columns_seen.get(dataset, set()) != seen:
                return False
        return _session_of(catalog) == self.session

    def create_in(self, catalog: Catalog, processes: list[Process]) -> None:
        for table in filter(None, self.footprint.defined):
            catalog.define(replace(table, origin=processes[0].origin), even_files=True)


def with_grounds(
    trace: Callable[[], list[Process]], catalog: Catalog
) -> tuple[list[Process], Grounds | None]:
    """A statement has none if it changes the catalog, other than by a plain CREATE TABLE AS."""
    state = _session_of(catalog)
    if sum(len(part) for part in state if isinstance(part, dict)) > _MOST_IN_SESSION:
        return trace(), None
    grounds = Grounds(tuple(map(copy, state)), Footprint({}, []))
    catalog.footprint = grounds.footprint
    try:
        processes = trace()
    finally:
        catalog.footprint = None
    created = [
        Table(process.outputs[0], process.origin)
        for process in processes
        if process.operation == "CREATE_TABLE_AS_SELECT" and process.outputs
    ]
    is_plain = grounds.footprint.defined in ([], created)
    return processes, grounds if processes and is_plain and grounds.hold_in(catalog) else None


def _same(now: Table | None, then: Table | None) -> bool:
    """A table that a shape has created again differs only in its origin."""
    if now is None or then is None:
        return False
    return now.dataset is then.dataset and replace(now, origin=then.origin) == then
