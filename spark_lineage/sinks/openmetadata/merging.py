"""Joins what a process says to a stored edge, and takes back what it no longer says."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from spark_lineage.sinks.openmetadata import marks
from spark_lineage.sinks.openmetadata.edges import Json
from spark_lineage.sinks.openmetadata.marks import Claims, fingerprint


class EdgeClaim(NamedTuple):
    """What one process says of one edge today."""

    process_id: str
    #: Empty if it does not have this edge.
    details: Json
    #: The columns whose sources it knows in full. None if it has no gap at all.
    settled: Collection[str] | None = None


def merged(stored: Json, statement: EdgeClaim) -> Json:
    """The details that the edge should have: none, if it should not exist.

    A PUT replaces all of an edge, so they bring back whatever others wrote there.
    """
    me, ours = marks.claimant(statement.process_id), statement.details
    claims = marks.read_description(stored.get("description") or "", stored.get("sqlQuery") or "")
    adopts = marks.UNMARKED in claims.get(me, ())
    result = dict(stored)
    columns = _mappings(stored.get("columnsLineage") or [], statement, adopts=adopts)
    if columns or stored.get("columnsLineage"):
        result["columnsLineage"] = columns
    is_anothers = bool(stored) and not claims
    may_leave = me in claims and statement.settled is None and not adopts
    if is_anothers or not (ours or may_leave):
        return result
    written = claims.pop(me, set()) - _claimed(claims)
    held = {mark for key in ("sqlQuery", "pipeline") if (mark := _set(result, ours, key, written))}
    if ours:
        claims[me] = held
        result.setdefault("source", ours["source"])
    if claims:
        return result | {"description": marks.description(claims)}
    del result["description"]
    return result if columns or result.get("sqlQuery") or result.get("pipeline") else {}


def _set(details: Json, ours: Json, key: str, written: set[str]) -> str | None:
    """Gives a detail our value, unless it has another's. Returns its fingerprint, if it is ours."""
    stored, wanted = (
        value and fingerprint(value["id"] if key == "pipeline" else value)
        for value in (details.get(key), ours.get(key))
    )
    if stored == wanted:
        return wanted or None
    if stored and stored not in written:
        return None
    details.pop(key, None)
    if wanted:
        details[key] = ours[key]
    return wanted or None


def _claimed(claims: Claims) -> set[str]:
    return set().union(*claims.values())


class _Mapping:
    """One entry of `columnsLineage`, as one process changes it."""

    def __init__(self, stored: Json, me: str) -> None:
        self.target = stored.get("toColumn")
        self.sources: list[str] = list(stored.get("fromColumns") or [])
        self._stored, self._me = stored, me
        self._function, self._others = marks.read_function(stored.get("function") or "")
        self._before = self._others.pop(me, set())
        self._mine = set(self._before)

    @property
    def takes_more(self) -> bool:
        """Another's function would not describe our sources."""
        return bool(self._before or self._mine or self._others) or not self._function

    def adopt(self) -> None:
        if not self._others:
            self._mine = set(map(fingerprint, self.sources))

    def keep_only(self, sources: Sequence[str]) -> None:
        dropped = self._mine - set(map(fingerprint, sources))
        self._mine -= dropped
        dropped -= _claimed(self._others)
        self.sources = [source for source in self.sources if fingerprint(source) not in dropped]

    def add(self, source: str) -> None:
        """A source that a person or another tool put here first stays theirs."""
        mark = fingerprint(source)
        if source not in self.sources:
            self.sources.append(source)
            self._mine.add(mark)
        elif mark in _claimed(self._others):
            self._mine.add(mark)

    def entry(self, ours: Json | None) -> Json | None:
        if not (self._before or self._mine):
            return self._stored
        if not self.sources:
            return None
        function = self._function if self._mine == self._before else ""
        if ours and not self._others and self._mine == set(map(fingerprint, self.sources)):
            function = ours.get("function", "")
        claims = self._others | ({self._me: self._mine} if self._mine else {})
        entry = self._stored | {"fromColumns": self.sources}
        entry["function"] = marks.marked_function(function, claims)
        return {key: value for key, value in entry.items() if value}


def _mappings(stored: list[Json], statement: EdgeClaim, *, adopts: bool) -> list[Json]:
    me = marks.claimant(statement.process_id)
    wanted = {entry["toColumn"]: entry for entry in statement.details.get("columnsLineage", [])}
    mappings = [_Mapping(entry, me) for entry in stored]
    by_target: dict[str | None, list[_Mapping]] = {}
    for mapping in mappings:
        by_target.setdefault(mapping.target, []).append(mapping)
        sources = wanted.get(mapping.target, {}).get("fromColumns", [])
        if adopts and set(mapping.sources) <= set(sources):
            mapping.adopt()
        if statement.settled is None or mapping.target in statement.settled:
            mapping.keep_only(sources)
    for target, entry in wanted.items():
        known = by_target.setdefault(target, [])
        for source in entry["fromColumns"]:
            places = [m for m in known if source in m.sources] or [m for m in known if m.takes_more]
            if not places:
                places = [_Mapping({"toColumn": target}, me)]
                known += places
                mappings += places
            places[0].add(source)
    return [entry for m in mappings if (entry := m.entry(wanted.get(m.target))) is not None]
