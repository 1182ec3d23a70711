"""The tables that a project's files define for each other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from spark_lineage.model import Dataset, digest
from spark_lineage.sources.repository.analysis.answers import Answer, agreed, fingerprint
from spark_lineage.sources.repository.order import RunOrder
from spark_lineage.sources.repository.schema.tables import Schema
from spark_lineage.sources.sql.catalog import Table

#: A definition that changes this often is part of a circle of views, and would never settle.
_MOST_CHANGES = 25
#: Where a table has many definitions, comparing each with every other would take too long.
_MOST_COMPARED = 16


class Export(NamedTuple):
    """A table as one file leaves it."""

    table: Table
    fingerprint: str
    #: The file altered it, and did not create it.
    altered: bool
    #: The file creates it only IF NOT EXISTS.
    provided: bool


class TableLookup(NamedTuple):
    answer: Answer
    fingerprint: str


class SharedTables:
    """Each table's definitions, by file.

    Files win over the schema. A file sees a table as the last one that runs before it left it.

    Files with no order among them must agree. If they alter it, they do so by their names.
    """

    def __init__(self, schema: Schema, order: RunOrder) -> None:
        self._schema = schema
        self._order = order
        self._by_file: dict[str, Mapping[Dataset, Export]] = {}
        self._by_table: dict[Dataset, dict[str, Export]] = {}
        self._changes: Counter[tuple[str, Dataset]] = Counter()
        #: By the files that count. None stands for all, as seen by a file with no order to any.
        self._told: dict[Dataset, dict[tuple[str, ...] | None, TableLookup | None]] = {}
        self._ties: dict[Dataset, set[Hashable]] = {}
        self._from_schema: dict[Dataset, str] = {}

    def __iter__(self) -> Iterator[Dataset]:
        return iter(self._by_table)

    def publish(self, file: str, exports: Mapping[Dataset, Export]) -> list[Dataset]:
        """Replace a file's definitions, and say which tables that changed."""
        before, self._by_file[file] = self._by_file.get(file, {}), exports
        changed = []
        for dataset in {**before, **exports}:
            old, new = before.get(dataset), exports.get(dataset)
            if (old and old[1:]) == (new and new[1:]) or self._withdrawn(file, dataset):
                continue
            self._changes[file, dataset] += 1
            definitions = self._by_table.setdefault(dataset, {})
            if new is None or self._withdrawn(file, dataset):
                definitions.pop(file, None)
            else:
                definitions[file] = new
            self._told.pop(dataset, None)
            changed.append(dataset)
        return changed

    def _withdrawn(self, file: str, dataset: Dataset) -> bool:
        return self._changes[file, dataset] >= _MOST_CHANGES

    def ask(
        self, dataset: Dataset, file: str | None = None, *, alters: bool = False
    ) -> TableLookup | None:
        """What the other files say of a table, if anything."""
        definitions = self._by_table.get(dataset)
        if not definitions:
            return None
        if dataset not in self._told:
            self._told[dataset] = {}
            self._ties[dataset] = set().union(*map(self._order.ties, definitions))
        known = self._told[dataset]
        is_apart = file is None or self._ties[dataset].isdisjoint(self._order.ties(file))
        if is_apart and not alters and file not in definitions:
            if None not in known:
                known[None] = self._last(definitions, list(definitions))
            return known[None]
        names = list(definitions)
        if file is not None:
            # It never sees its own changes, nor those of a later step while there are others.
            key = self._order.key
            names = [name for name in names if name != file]
            if alters or file in definitions:
                names = [
                    name
                    for name in names
                    if not definitions[name].altered or (alters and key(name) < key(file))
                ]
            earlier = [name for name in names if not self._order.before(file, name)]
            names = earlier if earlier or self._schema.lookup(dataset) else names
        if file in definitions:
            return self._last(definitions, names)
        if (chosen := tuple(names)) not in known:
            known[chosen] = self._last(definitions, names)
        return known[chosen]

    def _last(self, definitions: Mapping[str, Export], names: list[str]) -> TableLookup | None:
        """What stands once these files have run."""
        exports: list[Export] = []
        rebuilders: list[str] = []
        for name in sorted(names, key=self._order.key, reverse=True):
            if not any(self._order.before(name, later) for later in rebuilders[-_MOST_COMPARED:]):
                exports.append(export := definitions[name])
                rebuilders += [] if export.provided or export.altered else [name]
        exports = [export for export in exports if export.altered][:1] or exports[::-1]
        if not exports:
            return None
        answer = agreed([export.table for export in exports])
        return TableLookup(answer, digest(*(export.fingerprint for export in exports)))

    def fingerprint(self, dataset: Dataset, file: str, *, alters: bool) -> str:
        """A digest of the answer that a file would get now, from the other files or the schema."""
        if lookup := self.ask(dataset, file, alters=alters):
            return lookup.fingerprint
        if dataset not in self._from_schema:
            self._from_schema[dataset] = fingerprint(self._schema.lookup(dataset))
        return self._from_schema[dataset]
