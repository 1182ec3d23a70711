"""What was set aside for one destination, and what has overtaken it since.

    refused/NNN.json    a record, with the reason
    refused/NNN.after   a later removal of something that it names, to be sent again behind it
    superseded/         removals that were not resent, because the dataset was in use again

Whoever changes these holds the queue's lock.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from spark_lineage.errors import FormatError, UsageError
from spark_lineage.sinks.encoding import exact_json
from spark_lineage.sinks.spool import files, records
from spark_lineage.sinks.spool.footprint import Touched
from spark_lineage.sinks.spool.records import FORMAT

_FILE = re.compile(r"[0-9]+\.(?:json|after)")


class Refusal(NamedTuple):
    file: Path
    reason: str
    #: The record, unless the file is damaged or is from a newer release.
    line: bytes | None
    #: A dataset that it removes, and that later lineage has named.
    superseded: str | None = None

    @property
    def follows(self) -> bool:
        """Whether it was delivered, and is only kept to be sent again behind an earlier one."""
        return self.file.suffix == ".after"

    def __str__(self) -> str:
        try:
            process = records.decode(self.line or b"").process
        except (FormatError, UsageError):
            return f"{self.file}: {self.reason}"
        targets = ", ".join(dataset.name for dataset in process.outputs[:3])
        return f"{process.operation} {targets}: {self.reason}"


class Refusals:
    def __init__(self, queue_folder: Path) -> None:
        self._folder = queue_folder / "refused"
        # The names of the files that name, and that remove, each dataset.
        self._naming: dict[str, set[str]] = defaultdict(set)
        self._removing: dict[str, set[str]] = defaultdict(set)
        self._indexed: set[str] = set()

    def add(self, line: bytes, reason: str) -> None:
        files.keep(self._folder, "json", _content(line, reason))

    def files(self, *, followers: bool = False) -> list[Path]:
        names = self._names()
        return [self._folder / name for name in names if followers or name.endswith(".json")]

    def read(self, paths: Iterable[Path] | None = None) -> Iterator[Refusal]:
        for path in self.files() if paths is None else paths:
            try:
                kept = json.loads(path.read_bytes())
                records.check_format(kept["format"], FORMAT)
                line = exact_json(kept["record"]) + b"\n"
                yield Refusal(path, str(kept["reason"]), line, kept.get("superseded"))
            except FileNotFoundError:
                continue
            except UsageError as error:
                yield Refusal(path, str(error), None)
            except (ValueError, KeyError, TypeError, RecursionError):
                yield Refusal(path, "the file is damaged", None)

    def retire(self, refusal: Refusal) -> Path:
        """Keep a superseded record where it is neither counted nor sent."""
        folder = self._folder.with_name("superseded")
        files.make_folder(folder, files.is_shared(folder.parent))
        return refusal.file.rename(folder / refusal.file.name)

    def refresh(self) -> bool:
        """Whether anything is set aside. Call it before `overtake`, since taking the lock."""
        names = set(self._names())
        if not names:
            self._naming.clear()
            self._removing.clear()
        self._indexed &= names
        for refusal in self.read(self._folder / name for name in names - self._indexed):
            known = None if refusal.superseded else Touched.of_line(refusal.line or b"")
            self._index(refusal.file, known or Touched(set(), set()))
        return bool(names)

    def overtake(self, line: bytes, later: Touched) -> None:
        """This record reaches the destination before all that is set aside."""
        for dataset in sorted(later.named & self._removing.keys()):
            names = self._removing.pop(dataset) & self._indexed
            for refusal in self.read(self._folder / name for name in names):
                if refusal.follows:
                    refusal.file.unlink()
                    self._indexed.discard(refusal.file.name)
                elif refusal.line and not refusal.superseded:
                    content = _content(refusal.line, refusal.reason, superseded=dataset)
                    files.replace_file(refusal.file, content)
        if any(self._naming.get(dataset, set()) & self._indexed for dataset in later.removed):
            self._index(files.keep(self._folder, "after", _content(line, "")), later)

    def _index(self, file: Path, footprint: Touched) -> None:
        self._indexed.add(file.name)
        for dataset in footprint.named:
            self._naming[dataset].add(file.name)
        for dataset in footprint.removed:
            self._removing[dataset].add(file.name)

    def _names(self) -> list[str]:
        return sorted(filter(_FILE.fullmatch, files.names_in(self._folder)))


def _content(line: bytes, reason: str, **more: str) -> bytes:
    kept = {"format": FORMAT, "reason": reason, **more, "record": json.loads(line)}
    return exact_json(kept) + b"\n"
