"""Tells the lineage that format 1's releases knew too from what only later ones can see."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Iterable
from functools import cached_property

from spark_lineage.check.reading import FilesRead, file_of, last_word
from spark_lineage.check.repository import Repository
from spark_lineage.check.upgrades import misread
from spark_lineage.model import Dataset, Gap, Operation, Origin, Process
from spark_lineage.sources import readers
from spark_lineage.sources.sql import limits
from spark_lineage.sources.sql.script.placeholders import placeholders

# Jinja beyond plain values, and names that are put together.
_NEWER_SYNTAX = re.compile(r"\{%|\{\{[^{}]{0,1000}[(|~]|\bIDENTIFIER\s*\(", re.IGNORECASE)
_SET = re.compile(r"\bset\s+(?:\w+:)?([\w.]+)\s*=", re.IGNORECASE)
# Each part of what these build or take apart came from all their arguments.
_COLLECTIONS = re.compile(
    r"\b(?:stack|array|arrays_zip|map|map_\w+|inline\w*|\w+_tuple|transform\w*|zip_with)\s*\("
    # So did the fields of a struct that share a name.
    r"|struct\s*\([^()]{0,300}(?:\*\s*[,)]|\b(\w+)\s*,[^()]{0,300}\b\1\s*[,)])",
    re.IGNORECASE,
)
# Callers and widgets now give these their values.
_VARIABLE = re.compile(r"\$\{|\{\{|\bgetArgument\b", re.IGNORECASE)
_LAST_PART = re.compile(r"[.#]?[^.#]*\Z")
_COMMENT = re.compile(r"^\s*--.*", re.MULTILINE)


def is_symbolic(name: str) -> bool:
    """Whether it holds a variable, or stood for what one hid."""
    return "$" in name or "{" in name or name.startswith("unknown://")


def _shapes(definitions: Iterable[Process]) -> set[Hashable]:
    tables = (table for process in definitions for table in process.outputs)
    return {(table.schema, table.location, table.format, table.category) for table in tables}


def _agree(definitions: Collection[Process]) -> bool:
    is_plain_ddl = all(process.operation == "CREATE_TABLE" for process in definitions)
    return is_plain_ddl and len(_shapes(definitions)) == 1


def may_be_an_alias(gap: Gap) -> bool:
    """Whether the gap is of an `x.y` whose `x` was once taken for a struct of an unknown table."""
    is_open = not all(dataset.schema for dataset in gap.datasets)
    return gap.reason == "unknown_column" and "." in gap.subject and is_open


def _shows_more(process: Process) -> bool:
    if any(map(may_be_an_alias, process.gaps)):
        return True
    # The gap of a target without DDL used to stand for all the gaps and flows of its values.
    targets = {output.name for output in process.outputs}
    if not any(gap.subject in targets for gap in process.gaps):
        return False
    return len(process.gaps) > 1 or not set(process.inputs).isdisjoint(process.outputs)


class NewCoverage:
    """The code that format 1's releases did not read, or read in another way.

    `troubled` are the files in which the earlier release is known to have missed something.
    """

    def __init__(self, repository: Repository, files: FilesRead, troubled: Collection[str]) -> None:
        self._repository = repository
        self.files = files
        self._troubled = troubled
        self._bare: dict[str, bool] = {}
        self._misread: dict[str, bool] = {}
        self._patterns: dict[str, set[re.Pattern[str]]] = {}

    def of_kind(self, name: str) -> bool:
        """Whether a file is no plain script, or runs as a part of one that is not."""
        files = self.files
        return any(files.kind(each) != readers.SQL for each in files.with_entries(name))

    def of_text(self, name: str) -> bool:
        """Whether a file may give other statements than it did."""
        return self.of_kind(name) or self.of_values(name) or self.is_misread(name)

    def of_values(self, name: str) -> bool:
        """Whether its statements may now hold values where they held variables."""
        found = self._found_in(name)
        if _NEWER_SYNTAX in found or (_VARIABLE in found and self.of_kind(name)):
            return True
        if name not in self._bare:
            self._bare[name] = bool(name) and self._has_bare_variable(name)
        return self._bare[name]

    def _has_bare_variable(self, name: str) -> bool:
        """Whether a file has one such as `$db`, once taken for text. In a string it may be."""
        text = self.files.text(name)
        given = (*self.files.found.file(name).options.variables, *_SET.findall(text))
        valued = {variable.rpartition(":")[2].lower() for variable in given}
        return len(text) > limits.MAX_CHARACTERS or any(
            each.certain or each.name.lower() in valued or self.of_kind(name)
            for each in placeholders(text)
        )

    def is_misread(self, name: str) -> bool:
        if name not in self._misread:
            processes = (process for _, process in self._by_file.get(name, ()))
            text = self.files.text(name) if name else ""
            found = any(misread.is_misread(process, text) for process in processes)
            self._misread[name] = found or misread.TEXT in self._found_in(name)
        return self._misread[name]

    def has_collections(self, process: Process) -> bool:
        """Whether its file, or that of a view that it reads, builds or unpacks arrays or maps."""
        views = (p for view in process.views for p in self._repository.writers.get(view, ()))
        return any(_COLLECTIONS in self._found_in(file_of(p.origin)) for p in (process, *views))

    def around(self, field: str) -> list[str]:
        """The column and fields that hold a field, if collections are used to write them."""
        repository = self._repository
        found: list[str] = []
        while field := _LAST_PART.sub("", field):
            if dataset := repository.datasets.get(field):
                writers = repository.writers.get(dataset, ())
                return found if any(map(self.has_collections, writers)) else []
            found.append(field)
        return []

    def _found_in(self, name: str) -> set[re.Pattern[str]]:
        if name not in self._patterns:
            text = _COMMENT.sub("", self.files.text(name)) if name else ""
            self._patterns[name] = {
                p for p in (_NEWER_SYNTAX, misread.TEXT, _VARIABLE, _COLLECTIONS) if p.search(text)
            }
        return self._patterns[name]

    def of_file(self, name: str) -> bool:
        return name in self._troubled or self.of_text(name) or name in self.files.dbt_support

    def of_statement(self, process: Process) -> bool:
        """Whether the statement itself may have been missed, or read in another way."""
        is_observed = process.evidence != "declared"
        if process.operation == "SELECT" and (is_observed or self._is_unread(process.origin)):
            return True  # only a recording's writes used to count
        if is_observed:
            return False
        names = (dataset.name for dataset in process.datasets)
        return self.of_file(file_of(process.origin)) or any(map(is_symbolic, names))

    def _is_unread(self, origin: Origin | None) -> bool:
        names = self.files.with_entries(file_of(origin))
        return self.files.found.kinds.keys().isdisjoint(names)

    def of_process(self, process: Process) -> bool:
        """Whether its statement is newly covered, or more may be known of its tables."""
        return self.of_statement(process) or not self.redefined.isdisjoint(process.datasets)

    def at(self, origin: Origin | None) -> bool:
        """Whether a place, which may be a line within a statement, is newly covered."""
        name, line = file_of(origin), (origin and origin.line) or 0
        begun = [pair for pair in self._by_file.get(name, ()) if pair[0] <= line]
        start = max((first for first, _ in begun), default=0)
        if not begun:
            return name in self.files.found.kinds and self.of_file(name)
        return any(self.of_process(p) or _shows_more(p) for first, p in begun if first == start)

    def may_have_named(self, name: str) -> bool:
        """Whether a file that is now read in another way may have given a dataset this name."""
        return last_word(name) in self._words

    @cached_property
    def anything(self) -> bool:
        processes = self._repository.processes
        is_new = (process.positions or self.of_process(process) for process in processes)
        return bool(self._repository.unreadable) or any(is_new)

    @cached_property
    def redefined(self) -> set[Dataset]:
        """The tables whose columns the earlier release may not have known, or knew otherwise."""
        tables = self._repository.writers
        newly_covered = (
            table for table in tables if any(map(self.of_statement, self._defining(table)))
        )
        return self.reshaped | self._with_derived(newly_covered)

    @cached_property
    def reshaped(self) -> set[Dataset]:
        """Those of them that may have other columns than it saw, although it had no gap."""
        return self._with_derived(filter(self._has_rival_shapes, self._repository.writers))

    def _has_rival_shapes(self, table: Dataset) -> bool:
        defining = self._defining(table)
        # Several files' definitions were a conflict, which their order may now settle.
        if len({process.job for process in defining}) > 1 and not _agree(defining):
            return True
        if len(defining) > 1 and any(map(self.of_statement, defining)):
            return True
        return any(self.is_misread(file_of(p.origin)) for p in self._repository.writers[table])

    def _with_derived(self, tables: Iterable[Dataset]) -> set[Dataset]:
        found = set(tables)
        pending = list(found)
        while pending:
            for process in self._repository.readers.get(pending.pop(), ()):
                if Operation.of(process.operation).defines:
                    pending += (output for output in process.outputs if output not in found)
                    found.update(process.outputs)
        return found

    def _defining(self, dataset: Dataset) -> list[Process]:
        """A table's DDL, without an ALTER that changes no shape, such as a new partition."""
        found = [p for p in self._repository.writers[dataset] if Operation.of(p.operation).defines]
        created = _shapes(p for p in found if p.operation != "ALTER_TABLE")
        return [p for p in found if p.operation != "ALTER_TABLE" or not _shapes([p]) <= created]

    @cached_property
    def _by_file(self) -> dict[str, list[tuple[int, Process]]]:
        found: dict[str, list[tuple[int, Process]]] = {}
        for process in self._repository.processes:
            if process.origin is not None:
                line = process.origin.line or 0
                found.setdefault(file_of(process.origin), []).append((line, process))
        return found

    @cached_property
    def _words(self) -> frozenset[str]:
        names = (*filter(self.of_text, self.files.names), *self.files.dbt_support)
        return frozenset().union(*map(self.files.words, names))
