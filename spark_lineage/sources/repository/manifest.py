"""What a store is told of the files that were read, so that it can retire what they dropped."""

from __future__ import annotations

import contextlib
import json
import os
import posixpath
import socket
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from spark_lineage.model import Gap, Process, digest, process_id
from spark_lineage.model.identity import file_digest
from spark_lineage.sources.files import folder_of_glob
from spark_lineage.sources.readers import python
from spark_lineage.sources.readers.dbt.layout import PROJECT_FILE
from spark_lineage.sources.readers.source_file import SourceFile, UnreadableFileError
from spark_lineage.sources.repository.coverage import grade
from spark_lineage.sources.repository.failures import unreadable
from spark_lineage.sources.repository.home import home_of
from spark_lineage.sources.repository.project import Project

Json = dict[str, Any]

#: Code that is passed over for these reasons was understood, and is known to declare nothing.
_DELIBERATE = ("not_built", "code_not_read", "other_database")
#: After these the rest of a file is unseen, and that may be more than it was the last time.
_CUT_SHORT = ("too_large", "internal_error")
_MOST_DOUBTS = 50


class ManifestBuilder:
    """Notes each entry file's processes as they pass. `is_held_back` says which no store gets."""

    def __init__(
        self,
        project: Project,
        paths: Sequence[str],
        is_held_back: Callable[[Process], bool],
        *,
        sync: bool = False,
    ) -> None:
        self._project, self._is_held_back = project, is_held_back
        self._disk = disk = project.found.tree.files
        names = [disk.name(path) for path in paths if path != "-"]
        #: Each folder that was listed, with the glob that chose from it.
        self._listed = [(name, ".") for name in names if disk.is_folder(name)]
        self._listed += [(folder_of_glob(n) or ".", n) for n in names if not disk.exists(n)]
        folders = [disk.path(folder) for folder, _ in self._listed]
        folders += [disk.path(name).parent for name in names if disk.is_file(name)]
        self._home = home = home_of(folders, project.found.tree.settings)
        self._sync = sync
        self._listings: dict[str, dict[str, Json]] = defaultdict(dict)
        self._doubts: dict[str, list[str]] = defaultdict(list)
        self._names: dict[str, str | None] = {}
        self._machine = digest(socket.gethostname())
        place = () if home.anchored else (self._machine, str(home.folder))
        self.reading = {
            "id": uuid.uuid4().hex,
            "project": home.project,
            "series": digest(home.project, str(sync), *place, *sorted(map(self._named, names))),
            "made": time.time_ns() // 1_000_000,
        }

    def noted(self, entry: str, processes: Iterable[Process]) -> Iterator[Process]:
        for process in processes:
            self._note(entry, process)
            yield process

    def build(self) -> Json:
        """Once the analysis has ended."""
        found, entries = self._project.found, self._project.entries
        sent = {id_ for listing in self._listings.values() for id_ in listing}
        callers = defaultdict(list)
        for name, entry in entries.items():
            for process in entry.repeated:
                if process.id in sent or self._is_held_back(process):
                    self._note(name, process)
            self._doubts[name] += filter(None, map(self._doubt, entry.passed_over))
            for called in entry.called:
                callers[called].append(name)
        files = {
            file: {
                "processes": list(self._listings[name].values()),
                "doubts": _folded(
                    self._doubts[name]
                    if name in entries
                    else [doubt for caller in callers[name] for doubt in self._doubts[caller]]
                ),
                "called": name not in entries,
            }
            for name in found.kinds
            if (file := self._file(name))
        }
        empty = [name for name in found.unclaimed if _is_sound(found.file(name))]
        synced = self._listed if self._sync else []
        present = {name for folder, _ in synced for name in self._disk.walk(folder)}
        return {
            "anchor": "repository" if self._home.anchored else "folder",
            "named": self._home.named,
            "machine": self._machine,
            "folder": self._home.folder.as_posix(),
            "files": files,
            "read": self._digests(empty),
            "synced": [[self._named(at), g if g == "." else self._named(g)] for at, g in synced],
            "present": self._digests(present.difference(found.kinds, empty)),
            "unscoped": [i for n, ids in self._listings.items() if not self._file(n) for i in ids],
        }

    def _note(self, entry: str, process: Process) -> None:
        is_unread = process.operation == "UNKNOWN" or grade(process) == "unread"
        gaps = process.gaps if is_unread else unreadable(process)
        self._doubts[entry] += (digest(gap.reason, gap.subject, gap.message) for gap in gaps)
        if self._is_held_back(process):
            self._doubts[entry].append(process.id)
            return
        target = (
            process.id if is_unread else process_id(process.job, process.operation, process.outputs)
        )
        listed = {"id": process.id, "target": target[:12]}
        source = process.origin and process.origin.file
        if source and source != entry and (file := self._file(source)):
            listed["source"] = file
        self._listings[entry].pop(process.id, None)  # its last place is the one that counts
        self._listings[entry][process.id] = listed

    def _doubt(self, gap: Gap) -> str | None:
        if gap.reason in _CUT_SHORT:
            return str(self.reading["id"])
        return None if gap.reason in _DELIBERATE else digest(gap.reason, gap.subject, gap.message)

    def _named(self, name: str) -> str:
        return os.path.relpath(self._disk.path(name), self._home.folder).replace(os.sep, "/")

    def _file(self, name: str) -> str | None:
        """Its name in the project. Standard input and pipes have none."""
        if name not in self._names:
            is_pipe = name in self._project.found.named and not self._disk.is_file(name)
            is_real = self._disk.is_file(name) or name in self._project.found.kinds
            self._names[name] = self._named(name) if is_real and not is_pipe else None
        return self._names[name]

    def _digests(self, names: Iterable[str]) -> list[str]:
        return sorted(file_digest(self._named(name)) for name in names)


def _folded(doubts: Iterable[str]) -> list[str]:
    """Short digests, in which a second doubt like the first is a doubt of its own."""
    counts = Counter(doubts).items()
    found = sorted(digest(doubt, str(n))[:8] for doubt, count in counts for n in range(count))
    return found if len(found) <= _MOST_DOUBTS else [digest(*found)[:8]]


def _is_sound(file: SourceFile) -> bool:
    """Whether a file that no reader takes is whole. If not, damage may be why none takes it."""
    check = _CHECKS.get(file.suffix)
    if posixpath.basename(file.name or "") == PROJECT_FILE:
        check = _check_dbt_project
    with contextlib.suppress(UnreadableFileError, ValueError, RecursionError):
        if check is not None:
            check(file)
            return True
    return False


def _check_xml(file: SourceFile) -> None:
    from spark_lineage.sources.readers.oozie.elements import root_of

    root_of(file)


def _check_dbt_project(file: SourceFile) -> None:
    from spark_lineage.sources.readers.dbt.documents import load

    assert file.tree is not None
    if gap := load(file.tree, file.name or "").gap:
        raise UnreadableFileError(gap)


_CHECKS: dict[str, Callable[[SourceFile], object]] = {
    "py": python.check_syntax,
    "xml": _check_xml,
    "json": lambda file: json.loads(file.text().text),
    "": SourceFile.text,
}
