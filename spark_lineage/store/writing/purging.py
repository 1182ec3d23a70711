"""Removes a dataset or a process, with its history, for good."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select, update

from spark_lineage.model.decoding import decode_dataset
from spark_lineage.model.process import restored
from spark_lineage.store import tables as t
from spark_lineage.store.database import insert_missing
from spark_lineage.store.reading.view import NODE, StoredNode
from spark_lineage.store.values import chunks, now, unzipped
from spark_lineage.store.writing.mentions import Mentions, mention_id, words_of
from spark_lineage.store.writing.records import UNFINISHED, ProcessRecord, description
from spark_lineage.store.writing.stripping import without_purged
from spark_lineage.store.writing.sweeping import sweep
from spark_lineage.store.writing.writer import Writer

_e, _s, _n, _d = t.events.c, t.sightings.c, t.nodes.c, t.descriptions.c
_SEQUENCE = select(func.max(_s.sequence)).where(_s.event == _e.pk).scalar_subquery()
_RECORDS = select(t.events, t.documents.c.body, _SEQUENCE.label("sequence")).join_from(
    t.events, t.documents, t.documents.c.digest == _e.document
)
_EVENTS_AT_ONCE = 500


class Purged(NamedTuple):
    #: How many events named it.
    events: int
    #: What else went, since nothing was known of it but from those events.
    others: list[StoredNode]


def purge(writer: Writer, id_: str) -> Purged:
    """Events that name other things too are kept, without it."""
    connection = writer.connection
    row = connection.execute(select(*NODE).where(_n.id == id_)).first()
    if row is None:
        _remember(connection, [id_], now())
        return Purged(0, [])
    node = StoredNode(*row)
    count, touched = (_purge_process if node.is_process else _purge_dataset)(writer, node)

    touched |= writer.touched | writer.undefined
    real = t.events.alias().c
    for some in chunks(touched):
        others = exists().where(real.process == _e.process, real.version != t.RETIRED)
        connection.execute(delete(t.events).where(_e.process.in_(some), ~others))
        said = t.sightings.alias().c
        is_said = exists().where(
            said.dataset == _s.dataset, said.description == _s.description, said.event != t.DEFINED
        )
        is_defined = _s.dataset.in_(some), _s.event + 0 == t.DEFINED
        connection.execute(delete(t.sightings).where(*is_defined, ~is_said))
    writer.touched |= touched
    writer.settle()
    gone = sweep(connection, touched)
    connection.execute(delete(t.words).where(~exists().where(t.columns.c.word == t.words.c.key)))
    return Purged(count, sorted(other for other in gone if other != node))


def _purge_process(writer: Writer, node: StoredNode) -> tuple[int, set[int]]:
    connection = writer.connection
    query = select(_n.pk, _n.id).where((_n.pk == node.pk) | (_n.twin == node.pk))
    twins = dict(connection.execute(query).all())
    events = _events(connection, _e.process.in_(twins))
    _remember(connection, twins.values(), max([now(), *events.values()]))
    _retract(writer, list(events))
    return len(events), set(twins)


def _purge_dataset(writer: Writer, node: StoredNode) -> tuple[int, set[int]]:
    connection, search = writer.connection, _Search(writer.connection, node)
    sighted = select(_s.event).where(_s.dataset == node.pk)
    events = _events(connection, _e.pk.in_(sighted)) | search.events()
    raw: dict[int, int] = {}
    for some in chunks({row.run for row in search.zipped(t.received)}):
        raw |= _events(connection, _e.received.in_(some))
    events |= raw
    _remember(connection, [node.id, mention_id(node.name)], max([now(), *events.values()]))

    count = 0
    for keys in chunks(sorted(events, key=events.__getitem__), _EVENTS_AT_ONCE):
        records = _records(connection, keys)
        stripped = without_purged(connection, list(records.values()))
        same = {*map(id, stripped)} & {id(r) for key, r in records.items() if key not in raw}
        _retract(writer, changed := [key for key, r in records.items() if id(r) not in same])
        writer.write(record for record in stripped if id(record) not in same)
        count += len(changed)
    for part in list(search.zipped(t.parts)):
        p = t.parts.c
        connection.execute(delete(t.parts).where(p.reading == part.reading, p.place == part.place))
    connection.execute(delete(t.sightings).where(_s.dataset == node.pk))
    connection.execute(update(t.sightings).where(_s.other == node.pk).values(other=None))
    return count, {node.pk, *search.redescribe()}


class _Search:
    """Looks through all the text in the store for a dataset's name."""

    def __init__(self, connection: Connection, node: StoredNode) -> None:
        self._connection, self._node = connection, node
        self._mentions = Mentions([mention_id(node.name)])
        #: Whatever names it holds this, in any case, so most rows need not be parsed.
        self._word = max(filter(str.isascii, words_of(node.name)), key=len, default="")

    def zipped(self, table: Any) -> Iterator[Any]:
        with self._connection.execute(select(table), execution_options={"yield_per": 500}) as rows:
            for row in rows:
                text = zlib.decompress(row.body).decode()
                if self._word in text.lower() and self._mentions.anywhere_in(json.loads(text)):
                    yield row

    def events(self) -> dict[int, int]:
        found: dict[int, int] = {}
        for row in list(self.zipped(t.documents)):
            is_its = (_e.process == row.process) & (_e.document == row.digest)
            found |= _events(self._connection, is_its)
        runs = self._connection.execute(select(_e.pk, _e.at, _e.run).where(self._holds(_e.run)))
        named = (row for row in runs if self._mentions.anywhere_in(json.loads(row.run)))
        return found | {row.pk: row.at for row in named}

    def redescribe(self) -> Iterator[int]:
        """The descriptions that no event gives any more. Yields the datasets of those it mends."""
        run = self._connection.execute
        for row in run(select(t.descriptions).where(self._holds(_d.body))).all():
            dataset = decode_dataset(self._mentions.scrubbed(json.loads(row.body)))
            if dataset.location == self._node.dataset:
                dataset = replace(dataset, location=None)
            key, body, named = description(dataset)
            if key != row.digest:
                new = {"digest": key, "dataset": row.dataset, "body": body, "named": named}
                run(insert_missing(t.descriptions, self._connection), new)
                old = _s.dataset == row.dataset, _s.description == row.digest
                run(update(t.sightings).where(*old).values(description=key))
                yield row.dataset

    def _holds(self, column: ColumnElement[str]) -> ColumnElement[bool]:
        return func.lower(column).contains(self._word, autoescape=True)


def _events(connection: Connection, condition: ColumnElement[bool]) -> dict[int, int]:
    """The time of each, by its key."""
    return dict(connection.execute(select(_e.pk, _e.at).where(condition)).all())


def _remember(connection: Connection, ids: Iterable[str], at: int) -> None:
    for id_ in ids:
        is_its = t.purged.c.id == id_
        before = connection.scalar(select(t.purged.c.at).where(is_its))
        connection.execute(delete(t.purged).where(is_its))
        connection.execute(insert(t.purged).values(id=id_, at=max(at, before or 0)))


def _retract(writer: Writer, events: list[int]) -> None:
    for some in chunks(events):
        runs = select(_e.received).where(_e.pk.in_(some))
        writer.connection.execute(delete(t.received).where(t.received.c.run.in_(runs)))
    writer.retract(events)


def _records(connection: Connection, events: list[int]) -> dict[int, ProcessRecord]:
    return {
        row.pk: ProcessRecord(
            restored({**unzipped(row.body), "run": row.run and json.loads(row.run)}),
            row.at,
            sequence=row.sequence or 0,
            unfinished=row.evidence == UNFINISHED,
            project=row.project,
            namespace=json.loads(row.summary).get("namespace"),
        )
        for row in connection.execute(_RECORDS.where(_e.pk.in_(events)).order_by(_e.at))
    }
