"""The lock file. Blocks are compared as text, and only those that differ are read closely."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from spark_lineage.check.faults import Fault
from spark_lineage.check.files import read_text, write_text
from spark_lineage.check.kinds import ONLY_SQL
from spark_lineage.errors import UsageError
from spark_lineage.model import Column, FieldPath, Operation, Origin, split_name

FORMAT = 2
_HEADING = "# Lineage, as `spark-lineage snapshot` wrote it. Run that again to accept a change."
_VERSION = re.compile(r"(?:[ \t]*(?:#.*)?\n)*format (\d+)[ \t]*(?:\n|\Z)")
_WORD = re.compile(r'"(?:\\.|[^"\\])*"|\S+')
_CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)
_FACTS = ("read", "uses", "gap", "location", "pairing", "renamed")
_REMEDY = "run spark-lineage snapshot to write it again"


class LockedSource(NamedTuple):
    """A source, as the lock file has it."""

    name: str
    how: str
    #: The view that the statement names, and then in sorted order those behind it.
    via: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.name} (via {', '.join(self.via)})" if self.via else self.name


@dataclass
class LockedColumn:
    type: str | None = None
    sources: set[LockedSource] = field(default_factory=set)
    logic: set[str] = field(default_factory=set)
    partial: bool = False


@dataclass
class LockedDataset:
    columns: dict[FieldPath, LockedColumn] = field(default_factory=dict)
    #: Each operation, with the digest of the logic that decides its rows.
    writes: list[tuple[str, str]] = field(default_factory=list)
    rows: set[LockedSource] = field(default_factory=set)
    #: The values of its lines that hold one word, by key.
    facts: dict[str, set[str]] = field(default_factory=lambda: {key: set() for key in _FACTS})

    @property
    def has_gap(self) -> bool:
        return bool(self.facts["gap"]) or any(column.partial for column in self.columns.values())

    @property
    def is_view(self) -> bool:
        return any(Operation.of(operation).defines_view for operation, _ in self.writes)

    def reads(self, target: Column, source: Column) -> bool:
        """Whether one of its columns reads the source; or, for the whole of it, its rows do."""
        name, column = str(source), self.columns.get(target.path)
        if not target.path and name in self.facts["uses"]:
            return True
        reads = column.sources if column else () if target.path else self.rows
        return any(name == read.name or name in read.via for read in reads)


class Lock:
    def __init__(self, blocks: Mapping[str, str], file: str = "", text: str = "") -> None:
        self.blocks = dict(blocks)
        self.format = FORMAT
        #: The kinds of file that were read for it.
        self.kinds = ONLY_SQL
        #: A digest of each file that was not understood, which shows when one changes.
        self.not_understood: dict[str, str] = {}
        self.faults: list[Fault] = []
        self._file = file
        self._text = text
        self._read: dict[str, LockedDataset] = {}

    @property
    def is_format_1(self) -> bool:
        return self.format < 2

    def text(self) -> str:
        lines: list[tuple[str, ...]] = [("kinds", *sorted(self.kinds))]
        lines += [("unread", *pair) for pair in sorted(self.not_understood.items())]
        lines += [("fault", *fault) for fault in sorted(self.faults)]
        head = [_HEADING, f"format {FORMAT}", *(" ".join(map(word, line)) for line in lines)]
        return "\n\n".join(["\n".join(head), *self.blocks.values()]) + "\n"

    def copy(self) -> Lock:
        other = copy.copy(self)
        other.blocks, other._read = dict(self.blocks), dict(self._read)
        return other

    def put(self, name: str, dataset: LockedDataset | None, block: str | None) -> None:
        """Replaces what it knows of a dataset. `block` stands in where it has no text of it."""
        if dataset is None:
            del self.blocks[name]
            self._read.pop(name, None)
        else:
            self.blocks.setdefault(name, block or "")
            self._read[name] = dataset

    def get(self, name: str) -> LockedDataset | None:
        if name not in self._read and name in self.blocks:
            self._read[name] = self._parse(name)
        return self._read.get(name)

    def place(self, name: str, offset: int = 0) -> Origin | None:
        if not self._file:
            return None
        start = self._text.index(f"\n{self.blocks[name]}")
        return Origin(self._file, self._text.count("\n", 0, start) + 2 + offset)

    def _parse(self, name: str) -> LockedDataset:
        dataset = LockedDataset()
        column = None
        for offset, line in enumerate(self.blocks[name].split("\n")[1:], 1):
            try:
                column = _read_line(_words(line), dataset, column)
            except ValueError:
                place = self.place(name, offset)
                raise UsageError(f"{place}: not a line of a lock file; {_REMEDY}") from None
        dataset.rows = _each_once(dataset.rows)
        for column in dataset.columns.values():
            column.sources = _each_once(column.sources)
        return dataset


def _each_once(sources: set[LockedSource]) -> set[LockedSource]:
    """Earlier releases wrote a line for each way through the views behind a view."""
    behind: dict[LockedSource, set[str]] = {}
    for name, how, via in sources:
        behind.setdefault(LockedSource(name, how, via[:1]), set()).update(via[1:])
    return {near._replace(via=(*near.via, *sorted(far))) for near, far in behind.items()}


def word(text: str) -> str:
    """One word of a line, quoted only if it has to be."""
    if " " not in text and '"' not in text and text.isprintable() and text:
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _words(line: str) -> list[str]:
    if '"' not in line:
        return line.split()
    return [json.loads(word) if word[0] == '"' else word for word in _WORD.findall(line)]


def _read_line(
    words: list[str], dataset: LockedDataset, column: LockedColumn | None
) -> LockedColumn | None:
    """Returns the column that the next line belongs to."""
    match words:
        case ["from", name, how, *via] if column:
            column.sources.add(LockedSource(name, how, tuple(via[1:])))
        case ["logic", logic] if column:
            column.logic.add(logic)
        case ["column", name, *kind] if len(kind) < 2:
            column = dataset.columns[split_name(name)] = LockedColumn(kind[0] if kind else None)
        case ["partial"] if column:
            column.partial = True
        case ["write", operation, logic]:
            dataset.writes.append((operation, logic))
        case ["rows", name, how, *via]:
            dataset.rows.add(LockedSource(name, how, tuple(via[1:])))
        case [key, value] if key in dataset.facts:
            dataset.facts[key].add(value)
        case [first, *_] if not first.startswith("#"):
            raise ValueError(first)
    return column


def _body(text: str, name: str) -> tuple[int, str]:
    """The version, which is checked, and what follows it."""
    version = _VERSION.match(text)
    if version is None:
        raise UsageError(f"{name} is not a lock file: it does not begin with a format line")
    if int(version[1]) > FORMAT:
        raise UsageError(
            f"{name} is in format {version[1]}, and this release reads up to {FORMAT}: "
            "upgrade spark-lineage"
        )
    return int(version[1]), text[version.end() :]


def _read_head(words: list[str], lock: Lock) -> None:
    match words:
        case ["kinds", *kinds]:
            lock.kinds = frozenset(kinds)
        case ["unread", file, digest]:
            lock.not_understood[file] = digest
        case ["fault", file, reason, subject, target]:
            lock.faults.append(Fault(file, reason, subject, target))
        case [first, *_] if not first.startswith("#"):
            raise ValueError(first)


def _blocks(pieces: list[str], name: str) -> Iterator[tuple[str, str]]:
    for piece in pieces:
        try:
            (dataset,) = _words(piece.partition("\n")[0])
        except ValueError:
            raise UsageError(f"{name}: a dataset line is damaged; {_REMEDY}") from None
        yield dataset, "dataset " + piece.rstrip("\n")


def read_lock(file: Path, name: str) -> Lock:
    text = read_text(file)
    if "\n<<<<<<< " in text and (conflict := _CONFLICT.search(text)):
        line = text.count("\n", 0, conflict.start()) + 1
        raise UsageError(f"{name}:{line}: a merge conflict; {_REMEDY}")
    version, body = _body(text, name)
    head, *pieces = f"\n{body}".split("\ndataset ")
    lock = Lock(dict(_blocks(pieces, name)), name, text)
    lock.format = version
    try:
        for words in map(_words, head.split("\n")):
            _read_head(words, lock)
    except ValueError:
        raise UsageError(f"{name}: a line before the first dataset is damaged; {_REMEDY}") from None
    return lock


def write_lock(lock: Lock, file: Path) -> bool:
    """Whether it changed. A file of a newer release, or of another kind, is never replaced."""
    text = lock.text()
    if file.is_file() and (present := read_text(file)).strip():
        _body(present, str(file))
        if present == text:
            return False
    write_text(file, text)
    return True
