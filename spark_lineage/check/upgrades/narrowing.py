"""In format 1, each part of a map, a zip or a `stack` came from all its arguments."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from spark_lineage.check.lock import LockedDataset, LockedSource


def narrowed(old: LockedDataset, new: LockedDataset) -> LockedDataset:
    """`old`, with the fewer sources that the very same logic is now known to have."""
    same = {
        path[0]
        for path, was in old.columns.items()
        if (now := new.columns.get(path)) and was.logic and was.logic == now.logic
        if _within(now.sources, was.sources)
    }
    columns = {
        path: replace(was, sources=new.columns[path].sources)
        if path[0] in same and path in new.columns
        else was
        for path, was in old.columns.items()
    }
    # The fields of a zip's elements had no lines of their own.
    columns |= {p: now for p, now in new.columns.items() if p[0] in same and p not in columns}
    result = replace(old, columns=columns, facts=dict(old.facts))
    if old.writes == new.writes and _within(new.rows, old.rows):
        result.rows = new.rows
        # What no longer reaches an output is still named by the statement.
        before = {source.name for source in _sources(old)}
        result.facts["uses"] = old.facts["uses"] | (new.facts["uses"] & before)
    return result


def _sources(dataset: LockedDataset) -> set[LockedSource]:
    return dataset.rows.union(*(column.sources for column in dataset.columns.values()))


def _within(sources: Iterable[LockedSource], earlier: Iterable[LockedSource]) -> bool:
    """Whether each is one of the earlier ones, or a field of one."""
    names = tuple(f"{source.name}." for source in earlier)
    return all(f"{source.name}.".startswith(names) for source in sources)
