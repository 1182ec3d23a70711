"""All that is known of one node, and the events behind it."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence

from sqlalchemy import select

from spark_lineage.graph import Tag
from spark_lineage.store import tables as t
from spark_lineage.store.reading.agreement import agreements
from spark_lineage.store.reading.cards import cards, current_events, descriptions
from spark_lineage.store.reading.edges import StoredEdges
from spark_lineage.store.reading.neighbours import neighbours
from spark_lineage.store.reading.schema import columns_of_all
from spark_lineage.store.reading.tags import tags_on
from spark_lineage.store.reading.view import NotFound, StoredNode, View
from spark_lineage.store.values import Json, iso, storable, text_path, unzipped


def details(view: View, nodes: Collection[StoredNode], tags: Sequence[Tag] = ()) -> list[Json]:
    found = cards(view, nodes)
    datasets = [node for node in nodes if node.pk in found and not node.is_process]
    processes = current_events(view, [node.pk for node in nodes if node.is_process])
    for key, (current, _) in processes.items():
        found[key]["event"] = current.id
        found[key]["process"] = process_of(view, current.id)
    for key, agreement in agreements(view, processes).items():
        found[key]["agreement"] = agreement
    described = descriptions(view, [node.pk for node in datasets])
    gaps, known = _gaps(view, datasets), columns_of_all(view, datasets)
    for node in datasets:
        dataset = described[node.pk]
        found[node.pk] |= {
            "location": dataset.location and dataset.location.name,
            "metastore": dataset.metastore,
            "columns": known[node.pk],
            "has_schema": bool(dataset.schema),
            "gaps": gaps[node.pk],
        }
    columns = {
        node.dataset.column(*text_path(column["name"])): column
        for node in datasets
        for column in found[node.pk]["columns"]
    }
    tagged, truncated = tags_on(view, StoredEdges(view, datasets), list(columns), tags)
    for column, entry in columns.items():
        entry["tags"] = tagged.get(column, [])
    for node in datasets:
        found[node.pk]["tags_truncated"] = truncated
    return list(found.values())


def _gaps(view: View, datasets: Collection[StoredNode]) -> dict[int, list[Json]]:
    """Those of the processes that write each dataset."""
    writers = neighbours(view, datasets, "upstream")
    keys = {step.node.pk for steps in writers.values() for step in steps if step.kind == "write"}
    gaps = {
        key: process_of(view, current.id)["gaps"]
        for key, (current, _) in current_events(view, keys).items()
        if json.loads(current.summary)["gaps"]
    }
    return {
        key: [{**gap, "process": node.id} for node, _ in steps for gap in gaps.get(node.pk, ())]
        for key, steps in writers.items()
    }


def process_of(view: View, event_id: str) -> Json:
    """An event's process, in the JSON of `--format json`."""
    query = select(t.documents.c.body, t.events.c.run).where(
        t.events.c.id == storable(event_id), t.documents.c.digest == t.events.c.document
    )
    for body, run in view.rows(query):
        return {**unzipped(body), **({"run": json.loads(run)} if run else {})}
    raise NotFound(f"the store has no event {event_id}")


def event(view: View, event_id: str) -> Json:
    """One event, with the OpenLineage events that it was put together from, if any."""
    process = process_of(view, event_id)
    at, run = view.rows(
        select(t.events.c.at, t.events.c.received).where(t.events.c.id == event_id)
    )[0]
    query = select(t.received.c.body).where(t.received.c.run == run).order_by(t.received.c.digest)
    received = sorted(
        (unzipped(body) for (body,) in view.rows(query)), key=lambda e: e["eventTime"]
    )
    return {"id": event_id, "at": iso(at), "process": process, "openlineage": received}
