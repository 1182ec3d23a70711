"""Which file declares each process, and what a manifest changes in that.

A claim ties a process to a project's file. A process that loses its last claim is retired. A file
gives up a claim when it is read without the process, unless it has a doubt that it did not have
when it last declared it: the process may be the very part that can no longer be read.
"""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, delete, false, insert, select

from spark_lineage.model.identity import id_within
from spark_lineage.store import tables as t
from spark_lineage.store.values import chunks
from spark_lineage.store.writing.manifests import ReadFile, Reading, ReadingManifest

_c = t.claims.c
_DECLARES_NOTHING = ReadFile((), frozenset(), called=False)


@dataclass
class Claims:
    """What a manifest did to the claims."""

    #: For each declared id that is to be written, the id that the process has in the store.
    ids: dict[str, str] = field(default_factory=dict)
    #: The stored ids that the files now claim, and those that lost their last claim.
    held: set[str] = field(default_factory=set)
    released: set[str] = field(default_factory=set)
    #: The files that keep processes only because they could not be read whole, with how many.
    kept: dict[str, int] = field(default_factory=dict)
    #: How many of its files a later reading has decided already.
    outdated: int = 0


def reconcile(
    connection: Connection,
    reading: Reading,
    manifest: ReadingManifest,
    is_outdated: Callable[[str], bool],
) -> Claims:
    files = {name: file for name, file in manifest.files.items() if not is_outdated(name)}
    listed = {name: {each.id for each in file.processes} for name, file in files.items()}
    declared = set().union(*listed.values())
    dropped, kept = [], defaultdict(list)
    for claim in _within_reach(connection, reading, manifest):
        name, source = (_name_here(claim, n, reading, manifest) for n in (claim.file, claim.source))
        if source is not None and manifest.decided.is_gone(source) and not is_outdated(source):
            dropped.append(claim)
        elif name is not None and not is_outdated(name):
            file = files.get(name, _DECLARES_NOTHING)
            is_accounted_for = claim.declared in (declared if file.called else listed.get(name, ()))
            if is_accounted_for or file.doubts.issubset(claim.doubts.split()):
                dropped.append(claim)
            else:
                kept[name].append(claim)
    for some in chunks(claim.pk for claim in dropped):
        connection.execute(delete(t.claims).where(_c.pk.in_(some)))

    had = {claim.process for claim in dropped}
    ids = _stored_ids(connection, reading.project, declared, had)
    # Like writes are numbered in order, so one that cannot be read gives its id to the next.
    in_doubt = {(name, claim.target) for name, claims in kept.items() for claim in claims}
    unsure = {
        each.id
        for name, file in files.items()
        for each in file.processes
        if (name, each.target) in in_doubt and ids[each.id] in had
    }
    same = {"project": reading.project, "made": reading.made, "folder": manifest.decided.folder}
    same |= {"anchor": manifest.anchor, "named": manifest.named, "machine": manifest.machine}
    rows = [
        {
            **same,
            "file": name,
            "source": each.source,
            "declared": each.id,
            "process": ids[each.id],
            "target": each.target,
            "doubts": doubts,
            "reading": "" if each.id in unsure else reading.id,
            "place": place,
        }
        for name, file in files.items()
        for doubts in [" ".join(sorted(file.doubts))]
        for place, each in enumerate(file.processes)
    ]
    if rows:
        connection.execute(insert(t.claims), rows)
    return Claims(
        ids={key: stored for key, stored in ids.items() if key not in unsure},
        held=set(ids.values()),
        released=unclaimed(connection, had.difference(ids.values())),
        kept={name: len(claims) for name, claims in kept.items()},
        outdated=len(manifest.files) - len(files),
    )


def unclaimed(connection: Connection, ids: Collection[str]) -> set[str]:
    return set(ids) - _claimants(connection, ids).keys()


def _claimants(connection: Connection, ids: Iterable[str]) -> Mapping[str, set[str]]:
    found = defaultdict(set)
    for some in chunks(ids):
        query = select(_c.process, _c.project).where(_c.process.in_(some))
        for process, project in connection.execute(query):
            found[process].add(project)
    return found


def _stored_ids(
    connection: Connection, project: str, declared: Collection[str], had: Collection[str]
) -> dict[str, str]:
    """Two projects may have one file's name and write one table. The second gets other ids."""
    apart = {key: id_within(project, key) for key in declared}
    claimants = _claimants(connection, [*apart, *apart.values()])

    def is_taken(key: str) -> bool:
        has_own = apart[key] in had or apart[key] in claimants
        return has_own or bool(claimants.get(key, set()) - {project})

    return {key: apart[key] if is_taken(key) else key for key in declared}


def _within_reach(connection: Connection, reading: Reading, manifest: ReadingManifest) -> list[Any]:
    """The project's claims, and those of the same files read from another working folder.

    Where nothing marks a project's root, the working folder names it, and so proves nothing.
    """
    reach = _c.project == reading.project
    if not manifest.named:
        here = (_c.machine == manifest.machine) & (_c.named == false())
        reach |= here if manifest.anchor == "folder" else here & (_c.anchor == "folder")
    return list(connection.execute(select(t.claims).where(reach)))


def _name_here(claim: Any, name: str, reading: Reading, manifest: ReadingManifest) -> str | None:
    """What the manifest calls a claim's file, if it decides that file."""
    names, folder = [name], manifest.decided.folder
    if claim.folder != folder and claim.machine == manifest.machine:
        moved = posixpath.relpath(posixpath.join(claim.folder, name), folder)
        first, second = sorted((f"{each.rstrip('/')}/" for each in (claim.folder, folder)), key=len)
        if "folder" in (claim.anchor, manifest.anchor):
            is_another_copy = claim.project == reading.project and not second.startswith(first)
            names = [moved, name] if is_another_copy else [moved]
    return next(filter(manifest.decided.decides, names), None)
