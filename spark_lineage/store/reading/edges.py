"""The stored edges between columns, for the walks of `spark_lineage.graph`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any

from sqlalchemy import Select, bindparam, select

from spark_lineage.graph import Direction, Edge
from spark_lineage.graph.positions import position_edges
from spark_lineage.model import Column, Dataset, Dependency
from spark_lineage.store import tables as t
from spark_lineage.store.reading.neighbours import paths_around, same_data, sharing
from spark_lineage.store.reading.positions import StoredPathUsage
from spark_lineage.store.reading.view import KEYS, StoredNode, View, in_force
from spark_lineage.store.values import storable, text_path

_e = t.edges.c
_EDGES: Select = (  # type: ignore[type-arg]
    select(t.spans.c.process, *(column for column in _e if column is not _e.shape))
).join_from(t.edges, t.spans, in_force(_e.shape))
_NEAR = {"upstream": _e.target, "downstream": _e.source}
_OF_COLUMNS = {side: _EDGES.where(near.in_(KEYS)) for side, near in _NEAR.items()}
_OF_DATASET = {
    side: _EDGES.where(near.between(bindparam("first"), bindparam("last")))
    for side, near in _NEAR.items()
}
_DEPENDENCIES = {dependency.value: dependency for dependency in Dependency}


class StoredEdges:
    """The store's edges, from the nodes that it was given and those that they lead to."""

    def __init__(self, view: View, nodes: Iterable[StoredNode]) -> None:
        self._view = view
        self.nodes: dict[Dataset, StoredNode] = {node.dataset: node for node in nodes}
        self.processes: dict[str, StoredNode] = {}
        self._by_position: dict[frozenset[StoredNode], list[Edge]] = {}
        self._datasets = {node.pk: dataset for dataset, node in self.nodes.items()}
        self._opens_wholes = True

    def between_wholes(self) -> StoredEdges:
        """The same, for a walk that goes from a whole dataset only to whole datasets."""
        other = copy(self)
        other._opens_wholes = False
        return other

    def edges(self, columns: Sequence[Column], direction: Direction) -> list[Edge]:
        whole = {self.nodes[d].pk for d, path in columns if not path and self._opens_wholes}
        keys = {
            t.column_key(self.nodes[dataset].pk, root)
            for dataset, path in columns
            if self.nodes[dataset].pk not in whole
            for root in (*map(storable, path[:1]), None)
        }
        rows = list(self._view.each(_OF_COLUMNS[direction], keys))
        for first, last in map(t.key_range, whole):
            rows += self._view.rows(_OF_DATASET[direction], first=first, last=last)
        near = {self.nodes[column.dataset] for column in columns}
        built, shared = self._built(rows), sharing(self._view, near)
        loaded = {self.nodes[edge.source.dataset] for edge in built if edge.kind == "copy"}
        by_position = self._positions(near, shared | loaded, direction)
        return [*self._aliases(shared, direction), *built, *by_position]

    def _positions(
        self, near: set[StoredNode], stored: set[StoredNode], direction: Direction
    ) -> list[Edge]:
        """Edges by position, which are not stored: their processes know nothing of each other."""
        paths = frozenset(paths_around(self._view, stored))
        if not paths:
            return []
        if paths not in self._by_position:
            usage = StoredPathUsage(self._view, paths)
            self.nodes.update(usage.nodes)
            edges = position_edges(usage, [path.dataset for path in sorted(paths)])
            self._by_position[paths] = list(dict.fromkeys(edges))
        datasets, end = {node.dataset for node in near}, direction == "upstream"
        return [e for e in self._by_position[paths] if e[:2][end].dataset in datasets]

    def _aliases(self, datasets: set[StoredNode], direction: Direction) -> Iterable[Edge]:
        same = same_data(self._view, datasets, direction)
        for node in sorted(datasets):
            for other, _ in same.get(node.pk, ()):
                self.nodes[other.dataset] = other
                ends = node.dataset.column(), other.dataset.column()
                source, target = ends if direction == "downstream" else ends[::-1]
                # Each stands for a whole chain, and no walk crosses two "folder" edges in a row.
                yield Edge(
                    source,
                    target,
                    kind="folder",
                    dependency=Dependency.IDENTITY,
                    process="",
                    by_name=True,
                )

    def _built(self, rows: Sequence[Any]) -> list[Edge]:
        rows = list(set(map(tuple, rows)))
        routes = {route: json.loads(route) for *_, route in rows if route}
        keys = {t.dataset_of(key) for row in rows for key in (row[1], row[3])}
        keys.update(view for _, via in routes.values() for view, _ in via)
        nodes, datasets = self._view.nodes(keys), self._datasets
        for key in keys.difference(datasets):  # one object each, since those compare quickly
            datasets[key] = nodes[key].dataset
            self.nodes[datasets[key]] = nodes[key]
        processes = self._view.nodes(row[0] for row in rows)
        self.processes.update((node.id, node) for node in processes.values())

        def order(row: tuple[Any, ...]) -> tuple[Any, ...]:
            source, target = nodes[t.dataset_of(row[1])], nodes[t.dataset_of(row[3])]
            return source, row[2], target, row[4], processes[row[0]], *row[5:9], row[9] or ""

        edges = []
        for row in sorted(rows, key=order):
            process, source, source_name, target, target_name, kind, dependency, *flags, route = row
            functions, via = routes[route] if route else ((), ())
            edges.append(
                Edge(
                    Column(datasets[t.dataset_of(source)], text_path(source_name)),
                    Column(datasets[t.dataset_of(target)], text_path(target_name)),
                    kind=kind,
                    dependency=_DEPENDENCIES[dependency],
                    process=processes[process].id,
                    origin=None,
                    by_name=flags[0],
                    possible=flags[1],
                    functions=tuple(functions),
                    via=tuple([Column(datasets[view], text_path(name)) for view, name in via]),
                )
            )
        return edges
