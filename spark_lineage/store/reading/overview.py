"""The whole store at a glance: its databases, and the jobs that carry data between them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import product

from sqlalchemy import select

from spark_lineage.graph import Tag
from spark_lineage.model import digest, join_name, split_name
from spark_lineage.store import tables as t
from spark_lineage.store.reading.cards import deletions
from spark_lineage.store.reading.nodes import NAMED
from spark_lineage.store.reading.view import NODE, NotFound, StoredNode, View, in_force
from spark_lineage.store.values import Json, iso

_f = t.flows.c
_DATASETS = select(*NODE).where(t.nodes.c.kind != "process", NAMED)
_FLOWS = (
    select(_f.source, _f.target, _f.kind)
    .join_from(t.flows, t.spans, in_force(_f.shape))
    .where(_f.kind.in_(["read", "view", "write"]))
)


def _database_of(node: StoredNode) -> tuple[str, str, str]:
    """Its kind, namespace and name. For what is no table, a bucket, broker or server stands in."""
    if node.kind == "table":
        return node.kind, node.namespace, join_name(split_name(node.name)[:-1])
    return node.kind, node.namespace, node.namespace


class Overview:
    """`only` keeps the nodes with those keys."""

    def __init__(self, view: View, only: Container[int] | None = None) -> None:
        groups: dict[tuple[str, str, str], list[StoredNode]] = defaultdict(list)
        for node in map(StoredNode._make, view.rows(_DATASETS)):
            if only is None or node.pk in only:
                groups[_database_of(node)].append(node)
        #: By id, the largest first.
        self.databases = {
            digest("database", *key): (key, nodes)
            for key, nodes in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0]))
        }
        homes = {node.pk: id_ for id_, (_, nodes) in self.databases.items() for node in nodes}
        self._readers: Counter[int] = Counter()
        self._writers: Counter[int] = Counter()
        jobs: dict[int, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
        for source, target, writes in {(a, b, kind == "write") for a, b, kind in view.rows(_FLOWS)}:
            job, dataset = (source, target) if writes else (target, source)
            if dataset in homes and (only is None or job in only):
                jobs[job][writes].add(homes[dataset])
                (self._writers if writes else self._readers)[dataset] += 1
        self._jobs = len(jobs)
        self._flows = Counter(pair for ends in jobs.values() for pair in product(*ends))

    def summary(self, tags: Sequence[Tag] = ()) -> Json:
        """A flow counts the jobs that read one database and write another, or the same."""
        return {
            "databases": [
                {"id": id_, "kind": kind, "namespace": namespace, "name": name, "size": len(nodes)}
                for id_, ((kind, namespace, name), nodes) in self.databases.items()
            ],
            "flows": [
                {"source": source, "target": target, "jobs": count}
                for (source, target), count in sorted(self._flows.items())
            ],
            "jobs": self._jobs,
            "tags": [tag.name for tag in tags],
        }

    def members(self, view: View, database: str) -> Json:
        """Those that most jobs read come first."""
        if database not in self.databases:
            raise NotFound(f"the store has no database with the id {database}")
        nodes = sorted(self.databases[database][1], key=lambda n: (-self._readers[n.pk], n))
        deleted = deletions(view, nodes)
        return {
            "datasets": [
                {
                    "id": node.id,
                    "type": "dataset",
                    "kind": node.kind,
                    "name": node.name,
                    "readers": self._readers[node.pk],
                    "writers": self._writers[node.pk],
                    "deleted": iso(deleted[node.pk]) if node.pk in deleted else None,
                }
                for node in nodes
            ]
        }
