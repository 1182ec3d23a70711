"""Fills in what a lock file in format 1 did not know, so that only real changes differ."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from spark_lineage.check.faults import BrokenStatement
from spark_lineage.check.lock import Lock, LockedColumn, LockedDataset, LockedSource
from spark_lineage.check.reading import file_of, last_word
from spark_lineage.check.repository import Repository
from spark_lineage.check.snapshot import short
from spark_lineage.check.upgrades.narrowing import narrowed
from spark_lineage.check.upgrades.new_coverage import NewCoverage, is_symbolic, may_be_an_alias
from spark_lineage.model import Dataset, FieldPath, Gap, Process
from spark_lineage.sources.readers.source_file import OUTSIDE_PROJECT
from spark_lineage.sources.sql.gaps import UNBOUND

_QUERY, _UNKNOWN = "query://", "unknown://"


def troubled_files(lock: Lock) -> list[str]:
    return [name.removeprefix(_UNKNOWN) for name in lock.blocks if name.startswith(_UNKNOWN)]


class Upgrade:
    def __init__(
        self, old: Lock, new: Lock, repository: Repository, new_coverage: NewCoverage
    ) -> None:
        self._old = old
        self._new = new
        self._repository = repository
        self._new_coverage = new_coverage
        # Such a file used to be read, and nothing says what it wrote.
        self._lost_a_file = any(g.reason == OUTSIDE_PROJECT for g in repository.unread_writes)
        #: The datasets of which more is known now. That part of them is not compared.
        self.better_known: list[str] = []
        #: What to compare with.
        self.lock = old.copy()
        for name in sorted(old.blocks.keys() | new.blocks.keys()):
            if old.blocks.get(name) != new.blocks.get(name):
                known = self._known(name)
                if known != old.get(name):
                    self.better_known.append(name)
                    self.lock.put(name, known, new.blocks.get(name))

    def new_faults(self, faults: Iterable[BrokenStatement]) -> list[BrokenStatement]:
        """Format 1 lists no faults, so these are the ones that its datasets prove to be new."""
        shrunk = {
            last_word(name)
            for name in self._old.blocks
            if not is_symbolic(name) and self._has_lost_a_write(name)
        }
        return [
            each
            for each in faults
            if (self._was_sound(each) if each.process else last_word(each.gap.subject) in shrunk)
        ]

    def _has_lost_a_write(self, name: str) -> bool:
        if self._old.blocks[name] == self._new.blocks.get(name):
            return False
        old, new = self._old.get(name), self._new.get(name)
        assert old is not None
        return not old.has_gap and (new is None or len(new.writes) < len(old.writes))

    def _was_sound(self, broken: BrokenStatement) -> bool:
        name, gap = broken.fault.target, broken.gap
        old = self.lock.get(name)
        if old is None:
            return True
        old = self._before_an_edit(name, gap) or old
        touched = (old.columns.get((column,)) for column in gap.columns)
        had_it = gap.reason in old.facts["gap"] or any(c and c.partial for c in touched)
        return not had_it and old != self._new.get(name)

    def _before_an_edit(self, name: str, gap: Gap) -> LockedDataset | None:
        """What the lock file itself holds, if plain statements write it and their logic differs."""
        old, new = self._old.get(name), self._new.get(name)
        writers = self._repository.writers[self._repository.datasets[name]]
        if old is None or new is None or old.writes == new.writes:
            return None
        if any(p.former_rows_digest or self._new_coverage.of_process(p) for p in writers):
            return None
        was_ambiguous = "ambiguous_column" in old.facts["gap"] and may_be_an_alias(gap)
        return None if was_ambiguous or _took_an_alias_for_a_struct(old, writers) else old

    def _known(self, name: str) -> LockedDataset | None:
        """What the lock file would hold if this release had written it, as far as can be told."""
        old, new, new_coverage = self._old.get(name), self._new.get(name), self._new_coverage
        if is_symbolic(name):
            return new
        if new is None:
            return None if self._may_be_misread(name) else old
        dataset = self._repository.datasets[name]
        writers = self._repository.writers.get(dataset, [])
        is_plain = not any(map(new_coverage.of_statement, writers))
        if old is None:
            place = file_of(self._repository.place(dataset.column()))
            return None if is_plain and not new_coverage.of_file(place) else new
        if _operations(old) != _operations(new):
            return old if is_plain and not self._may_be_misread(name) else new
        files = {file_of(process.origin) for process in writers}
        if any(map(new_coverage.is_misread, files)) or _took_an_alias_for_a_struct(old, writers):
            return new
        views = {view for process in writers for view in process.views}
        # What was taken for a table may be a view, which is now looked through.
        if (
            not all(map(self._was_a_view, views & new_coverage.redefined))
            or views & new_coverage.reshaped
        ):
            return new
        has_new_view = not new_coverage.redefined.isdisjoint(views)
        reads_otherwise = _whole(old.facts["read"]) != _whole(new.facts["read"])
        has_new_values = has_new_view or any(map(new_coverage.of_values, files))
        was_hidden = old.has_gap or any(map(is_symbolic, old.facts["read"]))
        is_explained = any(map(new_coverage.of_kind, files)) or (has_new_values and was_hidden)
        if reads_otherwise and (has_new_view or is_explained):
            return new
        if any(map(new_coverage.has_collections, writers)):
            old = narrowed(old, new)
        return self._merged(old, new, dataset, writers, has_new_values=has_new_values)

    def _was_a_view(self, dataset: Dataset) -> bool:
        old = self._old.get(dataset.name)
        return old is not None and old.is_view

    def _may_be_misread(self, name: str) -> bool:
        if name.startswith(_QUERY):
            return self._new_coverage.of_file(name.removeprefix(_QUERY))
        return self._lost_a_file or self._new_coverage.may_have_named(name)

    def _merged(
        self,
        old: LockedDataset,
        new: LockedDataset,
        dataset: Dataset,
        writers: Collection[Process],
        *,
        has_new_values: bool,
    ) -> LockedDataset:
        """The same statements write it. A gap, then or now, hides only what it touches."""
        informed = any(map(self._new_coverage.of_process, writers)) or _may_be_closed(
            old, new, writers
        )
        placed = {(name,) for process in writers for name in process.positions}
        same_gaps = old.facts["gap"] == new.facts["gap"]
        symbolic = any(map(is_symbolic, (*old.facts["read"], *new.facts["read"])))
        # A digest covers the values of variables, and the columns that a `*` stands for.
        unsure = has_new_values or symbolic or (informed and (old.has_gap or new.has_gap))
        listed = not old.facts["gap"] or (same_gaps and not informed)
        listed = listed and dataset not in self._new_coverage.reshaped
        # A partition column that follows a `*` had no name, nor had one named by a variable.
        unnamed = bool(old.facts["gap"]) and not self._repository.schema(dataset)
        unnamed = unnamed or any(is_symbolic(path[-1]) for path in (*old.columns, *new.columns))
        listed = listed and not unnamed
        # One statement's `*` may now add sources to the columns that another names.
        shared = len(old.writes) > 1 and bool(old.facts["gap"]) and not listed
        columns = {}
        for path in _in_order(old, new) if listed else new.columns:
            was, now = old.columns.get(path), new.columns.get(path)
            if now is None:
                columns[path] = old.columns[path]
            elif path in placed or (was is None and not listed):
                columns[path] = now
            elif was is not None:
                hidden = was.partial or (informed and now.partial)
                hidden = hidden or (shared and was.sources < now.sources)
                columns[path] = now if hidden else _column(was, now, logic=not unsure)
        merged = replace(old, columns=columns, facts=dict(old.facts))
        # Columns that are missing may now be put down to a variable.
        blamed = old.has_gap and new.facts["gap"] == {UNBOUND}
        taken = {"gap"} if informed or placed or blamed or old.facts["gap"] else set()
        taken |= {"pairing", "uses"} if placed or unnamed else set()
        writes = self._repository.data_writes(dataset)
        if any(process.former_rows_digest for process in writes):
            taken.add("pairing")
            former = ((p.operation, short(p.former_rows_digest or p.rows_digest)) for p in writes)
            merged.writes = new.writes if sorted(former) == sorted(old.writes) else old.writes
        if unsure:
            taken |= {"pairing", "uses", "location"}
            merged.writes = new.writes
            merged.rows = new.rows if old.has_gap or new.has_gap else _kept(old.rows, new.rows)
        merged.facts.update({key: new.facts[key] for key in taken})
        symbols = new.facts["read"] - _whole(new.facts["read"])
        merged.facts["read"] = _whole(old.facts["read"]) | symbols
        if any(map(is_symbolic, (*old.facts["location"], *new.facts["location"]))):
            merged.facts["location"] = new.facts["location"]
        return merged


def _may_be_closed(old: LockedDataset, new: LockedDataset, writers: Collection[Process]) -> bool:
    """Whether a gap is gone, or an earlier statement may now tell whose column a name is."""
    unknown = (sum(not table.schema for table in process.inputs) for process in writers)
    return bool(old.facts["gap"] - new.facts["gap"]) or (
        old.has_gap and max(unknown, default=0) > 1
    )


def _took_an_alias_for_a_struct(old: LockedDataset, writers: Collection[Process]) -> bool:
    gaps = (gap for process in writers for gap in process.gaps if may_be_an_alias(gap))
    endings = tuple(f".{gap.subject.lower()}" for gap in gaps)
    reads = old.rows.union(*(column.sources for column in old.columns.values()))
    names = (*(read.name for read in reads), *old.facts["uses"])
    return any(name.lower().endswith(endings) for name in names)


def _operations(dataset: LockedDataset) -> list[str]:
    return [operation for operation, _ in dataset.writes]


def _whole(names: Iterable[str]) -> set[str]:
    return {name for name in names if not is_symbolic(name)}


def _in_order(old: LockedDataset, new: LockedDataset) -> list[FieldPath]:
    return list({**old.columns, **new.columns})


def _kept(old: set[LockedSource], new: set[LockedSource]) -> set[LockedSource]:
    """The earlier sources, with those that hold a variable as they are spelt now."""
    return {r for r in old if not is_symbolic(r.name)} | {r for r in new if is_symbolic(r.name)}


def _column(was: LockedColumn, now: LockedColumn, *, logic: bool) -> LockedColumn:
    sources = _kept(was.sources, now.sources)
    return replace(was, sources=sources, logic=was.logic if logic else now.logic)
