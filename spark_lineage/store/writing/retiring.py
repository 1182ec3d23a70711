"""Declarations that no reading will retire, since it cannot know them for its own."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, exists, select

from spark_lineage.store import tables as t
from spark_lineage.store.values import chunks, name_digest
from spark_lineage.store.writing import claims
from spark_lineage.store.writing.manifests import ReadingManifest
from spark_lineage.store.writing.writer import Writer

_n, _c, _e = t.nodes.c, t.claims.c, t.events.c


class Declaration(NamedTuple):
    #: None for one that came without a manifest, as all did in the first release.
    project: str | None
    file: str
    id: str
    #: The key of its claim.
    claim: int | None = None


def declarations(connection: Connection) -> list[Declaration]:
    """All of our own that stand, by project and file."""
    query = select(_c.project, _c.file, _c.process, _c.pk).join(t.nodes, _n.id == _c.process)
    scoped = sorted(Declaration(*row) for row in connection.execute(query))
    declared = exists().where(_e.process == _n.pk, _e.evidence == "declared")
    unclaimed = select(_n.id).where(declared, ~exists().where(_c.process == _n.id))
    return [*_unscoped(Writer(connection), list(connection.scalars(unclaimed))), *scoped]


def retire(writer: Writer, chosen: Iterable[Declaration], at: int) -> int:
    """How many processes ended. One that another file declares too stays."""
    chosen = list(chosen)
    for some in chunks(each.claim for each in chosen if each.claim is not None):
        writer.connection.execute(delete(t.claims).where(_c.pk.in_(some)))
    writer.at = at
    return writer.retire(claims.unclaimed(writer.connection, {each.id for each in chosen}), at)


def left_behind(writer: Writer, manifest: ReadingManifest, ids: Mapping[str, str]) -> set[str]:
    """The unscoped processes that a file no longer declares, on its first reading in a project.

    A file's name alone may be another repository's, so it must still declare one of their writes.
    """
    connection = writer.connection
    sound = {
        ids[each.id]
        for file in manifest.files.values()
        for each in file.processes
        if not file.doubts and each.id in ids
    }
    adopted = {each.id: each.file for each in _unscoped(writer, sound)}
    writes = exists().where(t.shapes.c.process == _n.pk, t.shapes.c.writes.is_not(None))
    proven = {
        (job, adopted[id_])
        for some in chunks(adopted)
        for id_, job in connection.execute(select(_n.id, _n.name).where(_n.id.in_(some), writes))
    }
    query = select(_n.id, _n.name).join(t.names, t.names.c.node == _n.pk)
    jobs = {
        id_: job
        for some in chunks({name_digest(job) for job, _ in proven})
        for id_, job in connection.execute(query.where(t.names.c.digest.in_(some)))
    }
    others = _unscoped(writer, claims.unclaimed(connection, jobs))
    return {each.id for each in others if (jobs[each.id], each.file) in proven}


def _unscoped(writer: Writer, ids: Iterable[str]) -> list[Declaration]:
    def file_of(event: Any) -> str:
        origin: str = json.loads(event.summary)["origin"] or ""
        file, _, line = origin.rpartition(":")
        return file if line.isdigit() else origin

    events = writer.last_declared(ids).values()
    own = (e for e in events if e.project is None and e.received is None)
    own = (e for e in own if "namespace" not in json.loads(e.summary))
    return sorted((Declaration(None, file_of(e), e.id) for e in own), key=lambda each: each[1:3])
