"""What a reading of a repository says of itself, checked as it comes in.

`sources.repository.manifest` writes this JSON.
"""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from spark_lineage.errors import UsageError
from spark_lineage.model import Process
from spark_lineage.model.identity import file_digest
from spark_lineage.sources.files import covers, is_walked
from spark_lineage.sources.openlineage.parts import Part
from spark_lineage.store.values import Json, now, storable

_LONGEST_KEY = 200


class Reading(NamedTuple):
    """One `parse`."""

    id: str
    project: str
    #: The same for readings of the same paths, of which only the latest matters.
    series: str
    made: int


class Listed(NamedTuple):
    """A process that a file declares."""

    id: str
    #: The same for a job's like writes to one dataset, whose ids go by their order.
    target: str
    #: The file that holds its text.
    source: str


class ReadFile(NamedTuple):
    processes: tuple[Listed, ...]
    #: A digest of each part that was not read or was held back, and so may hide a process.
    doubts: frozenset[str]
    #: It ran only as a part of other files.
    called: bool


class DecidedFiles(NamedTuple):
    """The files on which a reading has the last word. It holds no file's name."""

    #: Files are named from here.
    folder: str
    read: frozenset[str]
    #: With --sync: the folders that were listed, each with its glob, and what else they held.
    synced: tuple[tuple[str, str], ...]
    present: frozenset[str]

    def is_gone(self, name: str) -> bool:
        if not self.synced or (key := file_digest(name)) in self.read or key in self.present:
            return False
        return any(
            is_walked(posixpath.join(self.folder, folder), posixpath.join(self.folder, name))
            and covers(glob, name)
            for folder, glob in self.synced
        )

    def decides(self, name: str) -> bool:
        return file_digest(name) in self.read or self.is_gone(name)

    def to_dict(self) -> Json:
        return {**self._asdict(), "read": sorted(self.read), "present": sorted(self.present)}

    @staticmethod
    def of(part: Part) -> DecidedFiles:
        synced = tuple((_text(each, 0), _text(each, 1)) for each in part.get("synced").items())
        try:
            for _, glob in synced:
                covers(glob, "")
        except UsageError:
            raise part.get("synced").wrong("must hold valid globs") from None
        folder = storable(part.get("folder").text())
        return DecidedFiles(folder, _keys(part.get("read")), synced, _keys(part.get("present")))


@dataclass(frozen=True)
class ReadingManifest:
    #: "repository" if a repository or a settings file marks the project's root, else "folder".
    anchor: str
    #: Whether the user named the project.
    named: bool
    machine: str
    decided: DecidedFiles
    #: Those of the files that declare something, or may.
    files: Mapping[str, ReadFile]
    #: The ids of the processes that came from no file.
    unscoped: frozenset[str]


class Parcel(NamedTuple):
    """What one record of a reading holds: a process at its place, the manifest, or both."""

    reading: Reading
    place: int | None
    process: Process | None
    manifest: ReadingManifest | None


def parcel_of(scope: Any, process: Process | None) -> Parcel:
    """Raises `MalformedEvent`."""
    root = Part(scope, "scope").required()
    said = root.get("reading").required()
    # A clock that runs ahead must not silence every other machine.
    made = min(_count(said.get("made")), now())
    reading = Reading(
        _key(said.get("id")), _key(said.get("project")), _key(said.get("series")), made
    )
    place = _count(root.get("place")) if root.get("place") and process else None
    if place is not None and process and (process.run or process.evidence != "declared"):
        raise Part(None, "process.evidence").wrong("must be declared, and have no run")
    manifest = _manifest(root.get("manifest")) if root.get("manifest") else None
    return Parcel(reading, place, None if place is None else process, manifest)


def _manifest(part: Part) -> ReadingManifest:
    files = {storable(name): _file(name, each) for name, each in part.get("files").members()}
    decided = DecidedFiles.of(part)
    return ReadingManifest(
        anchor=_key(part.get("anchor")),
        named=part.get("named").value is True,
        machine=_key(part.get("machine")),
        decided=decided._replace(read=decided.read.union(map(file_digest, files))),
        files=files,
        unscoped=_keys(part.get("unscoped")),
    )


def _file(name: str, part: Part) -> ReadFile:
    if not name:
        raise part.wrong("must have a name")
    listed = (
        Listed(
            _key(each.get("id")),
            _key(each.get("target")),
            storable(each.get("source").optional_text() or name),
        )
        for each in part.get("processes").items()
    )
    return ReadFile(tuple(listed), _keys(part.get("doubts")), part.get("called").value is True)


def _text(pair: Part, index: int) -> str:
    items = list(pair.items())
    if len(items) != 2:
        raise pair.wrong("must be a folder and a glob")
    return storable(items[index].text())


def _key(part: Part) -> str:
    if len(text := storable(part.text())) > _LONGEST_KEY:
        raise part.wrong(f"must be at most {_LONGEST_KEY} characters")
    return text


def _keys(part: Part) -> frozenset[str]:
    return frozenset(map(_key, part.items()))


def _count(part: Part) -> int:
    if not 0 <= (number := part.required().number() or 0) < 1 << 62:
        raise part.wrong("is out of range")
    return number
