"""Repositories on disk, and what a store says of them now."""

import json

from spark_lineage.store import Store
from spark_lineage.store.reading import columns, details, lookup, nodes
from spark_lineage.store.reading.search import search
from tests.sources.repository.helpers import run

PATIENT = ("--set", "delivery.patience=30s")


def copying(target, source="raw.a", column="x", verb="INSERT INTO"):
    return f"{verb} {target} ({column}) SELECT {column} FROM {source};\n"


def sync(url, *paths, flag="--sync", status=0):
    ran = run("parse", *(paths or ["."]), "--to", url, *PATIENT, *filter(None, [flag]))
    assert status is None or ran.status == status, ran.stderr
    return ran


def written(url, at=None):
    """One entry for each process in the graph: the datasets that it writes."""
    with Store(url) as store, store.view(at) as view:
        graph = nodes.everything(view)
    names = {node["id"]: node["name"] for node in graph["nodes"]}
    return sorted(names[edge["target"]] for edge in graph["edges"] if edge["kind"] == "write")


def current(url, tags=()):
    """All that a store says of the present, less the ids of its events."""
    with Store(url) as store, store.view() as view:
        graph = nodes.everything(view)
        found = lookup.with_ids(view, [node["id"] for node in graph["nodes"]])
        known = [{**each, "event": None} for each in details.details(view, found, tags)]
        datasets = [lookup.Place(node) for node in found if not node.is_process]
        edges = [columns.traced(view, place, ["upstream"]) for place in datasets]
        texts = ("", "c", *(f"#{tag.name}" for tag in tags))
        results = [search(view, text, limit=5000, tags=tags)["results"] for text in texts]
    listed = [sorted(map(json.dumps, each)) for each in results]
    return {"graph": graph, "details": known, "edges": edges, "listed": listed}
