"""A graph in memory. Most walks see little of a large one, so edges are made when they are met."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from spark_lineage.graph.edges import (
    UNKNOWN,
    Direction,
    Edge,
    column_edges,
    edges_of,
    folder_edges,
    links_of,
    nested_paths,
    other_edges,
)
from spark_lineage.model import Column, Dataset, OutputColumn, Process


class Graph:
    def __init__(self, edges: Iterable[Edge] = (), processes: Iterable[Process] = ()) -> None:
        self._edges = list(edges)
        self._processes = [p for p in processes if p.outputs and not p.failed]
        self._sides: dict[Direction, _Side] = {}

    @staticmethod
    def of(processes: Iterable[Process], edges: Iterable[Edge] = ()) -> Graph:
        """A graph of the processes' edges, the given `edges`, and those between nested paths."""
        processes, edges = list(processes), list(edges)
        datasets = [end.dataset for edge in edges for end in edge[:2]]
        for process in processes:
            datasets += (*process.inputs, *process.outputs, *_linked(process))
        edges += [edge for pair in nested_paths(datasets) for edge in folder_edges(*pair)]
        return Graph(edges, processes)

    def __iter__(self) -> Iterator[Edge]:
        return chain(self._edges, *map(edges_of, self._processes))

    def edges(self, columns: Sequence[Column], direction: Direction) -> Iterable[Edge]:
        return dict.fromkeys(edge for column in columns for edge in self.at(column, direction))

    def at(self, column: Column, direction: Direction) -> list[Edge]:
        if direction not in self._sides:
            self._sides[direction] = _Side(self._edges, self._processes, direction)
        ends = self._sides[direction].ends(column.dataset)
        roots = (column.path[0], None) if column.path else ends.roots()
        return [edge for root in roots for edge in ends.edges(root)]


def _linked(process: Process) -> Sequence[Dataset]:
    return [dataset for link in links_of(process) for dataset in link]


class _Side:
    """The graph as seen in one direction."""

    def __init__(self, edges: list[Edge], processes: list[Process], direction: Direction) -> None:
        self._near = 0 if direction == "downstream" else 1
        self._ends: dict[Dataset, _Ends] = {}
        self._given: dict[Dataset, list[Edge]] = {}
        self._touching: dict[Dataset, dict[int, Process]] = {}
        self._others: dict[int, list[Edge]] = {}
        self._through_views: dict[int, dict[Dataset, list[Edge]]] = {}
        for edge in edges:
            self._given.setdefault(edge[:2][self._near].dataset, []).append(edge)
        for number, process in enumerate(processes):
            near = process.outputs if self._near else (*process.inputs, *process.views)
            if process.gaps and not self._near:
                near = (*near, UNKNOWN, *(d for gap in process.gaps for d in gap.datasets))
            for dataset in (*near, *_linked(process)):
                self._touching.setdefault(dataset, {})[number] = process

    def ends(self, dataset: Dataset) -> _Ends:
        ends = self._ends.get(dataset)
        if ends is None:
            ends = self._ends[dataset] = _Ends(dataset, self._near)
            ends.add(self._given.get(dataset, ()))
            for number, process in self._touching.get(dataset, {}).items():
                if number not in self._others:
                    self._others[number] = list(other_edges(process))
                ends.add(self._others[number])
                if process.views and not self._near:
                    ends.add(self._by_source(number, process).get(dataset, ()))
                else:
                    ends.defer(process)
        return ends

    def _by_source(self, number: int, process: Process) -> dict[Dataset, list[Edge]]:
        """Made once, and not for each of the many views that the process may pass."""
        if number not in self._through_views:
            found = self._through_views[number] = {}
            for column in process.columns:
                for edge in column_edges(process, column):
                    found.setdefault(edge.source.dataset, []).append(edge)
        return self._through_views[number]


class _Ends:
    """The edges that have their near end in one dataset, by its top-level column."""

    def __init__(self, dataset: Dataset, near: int) -> None:
        self._dataset = dataset
        self._near = near
        self._made: dict[str | None, list[Edge]] = {}
        self._deferred: dict[str | None, list[tuple[Process, OutputColumn]]] = {}

    def add(self, edges: Iterable[Edge]) -> None:
        name = self._dataset.name
        for edge in edges:
            dataset, path = edge[:2][self._near]
            if dataset.name == name and (dataset is self._dataset or dataset == self._dataset):
                self._made.setdefault(path[0] if path else None, []).append(edge)

    def defer(self, process: Process) -> None:
        name, deferred = self._dataset.name, self._deferred
        for column in process.columns:
            if self._near:
                deferred.setdefault(column.path[0], []).append((process, column))
            elif column.fields:
                self.add(column_edges(process, column))
            else:
                for source in column.sources:
                    dataset, path = source[0]
                    if dataset.name == name:
                        deferred.setdefault(path[0] if path else None, []).append((process, column))

    def roots(self) -> list[str | None]:
        """The top-level columns, in an order that does not depend on which were asked for."""
        return sorted({*self._deferred, *self._made}, key=lambda root: (root is None, root))

    def edges(self, root: str | None) -> Sequence[Edge]:
        if waiting := self._deferred.pop(root, None):
            wanted = () if root is None else (root,)
            once = {id(column): (process, column) for process, column in waiting}.values()
            made = chain.from_iterable(column_edges(*pair) for pair in once)
            self.add(edge for edge in made if edge[:2][self._near].path[:1] == wanted)
        return self._made.get(root, ())
