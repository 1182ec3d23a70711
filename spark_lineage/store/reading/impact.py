"""Every column, dataset, job and reader that a change would affect."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy import bindparam, distinct, func, select

from spark_lineage.collector import fewer_collections
from spark_lineage.graph import UNKNOWN, Edge, Graph, Hop, walk
from spark_lineage.graph.impact import Spread, of_change, of_values
from spark_lineage.graph.traversal import HOWS
from spark_lineage.model import Column, Dataset
from spark_lineage.store import tables as t
from spark_lineage.store.reading.cards import cards, deletions
from spark_lineage.store.reading.columns import column_id
from spark_lineage.store.reading.edges import StoredEdges
from spark_lineage.store.reading.lookup import Place, find, with_ids
from spark_lineage.store.reading.neighbours import neighbours
from spark_lineage.store.reading.readers import mentions, query_edges
from spark_lineage.store.reading.schema import top_level_names
from spark_lineage.store.reading.view import View, in_force
from spark_lineage.store.values import Json, dataset_id, iso, path_text

Key = TypeVar("Key")

#: Each list of the answer, and what it counts.
LISTS = {"affected": "columns", "datasets": "datasets", "jobs": "jobs", "readers": "readers"}
_RANKS = {how: rank for rank, how in enumerate(HOWS)}
_READING_THE_UNKNOWN = (
    select(func.count(distinct(t.spans.c.process)))
    .join_from(t.edges, t.spans, in_force(t.edges.c.shape))
    .where(t.edges.c.source == bindparam("source"))
)


@fewer_collections()
def impact(
    view: View,
    name: str,
    *,
    how: Collection[str] = (),
    distance: int | None = None,
    match: str = "",
    limit: int | None = None,
) -> Json:
    """The lists, each with the strongest first and then the nearest. The filters apply to all.

    `limit` cuts each list, and changes no total.
    """
    place, text = find(view, name), match.lower()
    reached = _Reached(view, place)

    def chosen(entries: Iterable[Json]) -> list[Json]:
        kept = (
            entry
            for entry in entries
            if (not how or entry["how"] in how)
            and (distance is None or entry["distance"] <= distance)
            and (not text or text in f"{_title(entry)} {entry.get('origin') or ''}".lower())
        )
        return sorted(kept, key=lambda e: (_RANKS[e["how"]], e["distance"], _title(e), e["id"]))

    jobs, readers = reached.processes()
    columns = chosen(reached.columns(jobs))
    lists = {
        "affected": columns,
        "datasets": _datasets(columns),
        "jobs": chosen(jobs),
        "readers": chosen(readers),
    }
    cuts = [
        f"Only {limit:,} of the {len(entries):,} {LISTS[key]} are listed."
        for key, entries in lists.items()
        if limit is not None and len(entries) > limit
    ]
    counts = Counter(entry["how"] for entry in columns)
    return {
        "root": column_id(*place) if place.path else place.node.id,
        "name": str(place.column) if place.path else place.node.name,
        "total": len(columns),
        "totals": {LISTS[key]: len(entries) for key, entries in lists.items()},
        "by_how": {each: counts[each] for each in HOWS},
        "filtered": bool(how or text or distance is not None),
        "truncated": bool(cuts),
        "notes": [*cuts, *doubts(view)],
        **{key: entries[:limit] for key, entries in lists.items()},
    }


def doubts(view: View) -> list[str]:
    """Why any list may lack something."""
    for node in with_ids(view, [dataset_id(UNKNOWN)]):
        ((count,),) = view.rows(_READING_THE_UNKNOWN, source=t.column_key(node.pk, None))
        if count:
            jobs = "1 job has" if count == 1 else f"{count:,} jobs have"
            return [f"In this store {jobs} an input that is not known, and may be affected too."]
    return []


def _title(entry: Json) -> str:
    """The jobs of one script go by what they write."""
    return " ".join([entry["name"], *entry.get("writes", ())])


def _datasets(columns: Sequence[Json]) -> list[Json]:
    """Each dataset, as its first column stands."""
    counts = Counter(entry["dataset_id"] for entry in columns)
    found: dict[str, Json] = {}
    for entry in columns:
        if (id_ := entry["dataset_id"]) not in found:
            same = {key: entry[key] for key in ("distance", "how", "last_run", "deleted", "path")}
            found[id_] = {"id": id_, "name": entry["dataset"], "columns": counts[id_], **same}
    return list(found.values())


def _standing(hop: Hop) -> tuple[int, int]:
    return _RANKS[hop.how], hop.distance


def _keep_best(best: dict[Key, Hop], key: Key, hop: Hop) -> None:
    known = best.setdefault(key, hop)
    if known is not hop and _standing(hop) < _standing(known):
        best[key] = hop


class _Reached:
    """The best way from one place to each column, whole dataset and process."""

    def __init__(self, view: View, place: Place) -> None:
        self._view, self._place = view, place
        self._columns: dict[Column, Hop] = {}
        self._processes: dict[str, Hop] = {}
        self._writers: dict[Dataset, set[str]] = {}
        self._queries: set[str] = set()
        self._paths: dict[int, list[str]] = {}
        node = place.node
        if node.is_process:
            written = [step.node for step in neighbours(view, [node], "downstream")[node.pk]]
            self._graph = StoredEdges(view, written)
            starts = [output.dataset.column() for output in written]
        else:
            self._graph = StoredEdges(view, [node])
            starts = [place.column]
        if starts:
            self._spread(list(map(of_change, starts)), wholes_only=True)
        if starts and not place.path:
            self._spread(list(map(of_values, starts)), wholes_only=False)

    def _spread(self, spreads: Sequence[Spread], *, wholes_only: bool) -> None:
        follow = spreads[0].follow

        def noting(hop: Hop, edge: Edge) -> bool:
            if not follow(hop, edge):
                return False
            if edge.process:
                _keep_best(self._processes, edge.process, hop.across(edge, edge.target))
                self._writers.setdefault(edge.target.dataset, set()).add(edge.process)
            return True

        graph = self._graph.between_wholes() if wholes_only else self._graph
        starts = [start._replace(distance=int(self._place.node.is_process)) for start, _ in spreads]
        hops = list(walk(graph, starts, "downstream", follow=noting))
        for hop in hops:
            _keep_best(self._columns, hop.column, hop)
        unstored = list(self._unstored(hops))
        read = {edge.source.dataset for edge in unstored}
        near = [hop for hop in hops if hop.column.dataset in read]
        for _ in walk(Graph(unstored), near, "downstream", follow=noting, depth=1):
            pass  # these edges lead to no dataset, and only their processes count

    def _unstored(self, hops: Sequence[Hop]) -> Iterator[Edge]:
        nodes, processes = self._graph.nodes, self._graph.processes
        for node, edges in query_edges(self._view, {nodes[h.column.dataset] for h in hops}).items():
            processes[node.id] = node
            self._queries.add(node.id)
            yield from edges
        roots = {(nodes[d].pk, path[0]): d for d, path in (hop.column for hop in hops) if path}
        settled = {id_ for id_, hop in self._processes.items() if hop.how == "direct"}
        datasets = {key: dataset for (key, _), dataset in roots.items()}
        for node, edge in mentions(self._view, datasets, only=roots, without=settled):
            processes[node.id] = node
            yield edge

    def processes(self) -> tuple[list[Json], list[Json]]:
        """Those that write, and those that only read."""
        nodes = [self._graph.processes[id_] for id_ in self._processes]
        lists: tuple[list[Json], list[Json]] = [], []
        written: dict[str, list[str]] = {}
        for dataset, writers in self._writers.items():
            for id_ in writers - self._queries if dataset != UNKNOWN else ():
                written.setdefault(id_, []).append(dataset.name)
        for card in cards(self._view, [n for n in nodes if n != self._place.node]).values():
            hop = self._processes[card["id"]]
            assert hop.previous is not None
            path = [*self._path(hop.previous), *_nearest_view(hop)]
            way = {"distance": hop.distance, "how": hop.how, "path": path}
            card |= way | {"writes": sorted(written.get(card["id"], ()))}
            lists[card["id"] in self._queries].append(card)
        return lists

    def columns(self, jobs: Iterable[Json]) -> Iterator[Json]:
        place, nodes = self._place, self._graph.nodes
        runs = {job["id"]: job["last_run"] for job in jobs}
        if place.node.is_process:
            runs[place.node.id] = cards(self._view, [place.node])[place.node.pk]["last_run"]
        found = self._named()
        deleted = deletions(self._view, {nodes[column.dataset] for column in found})
        for column, hop in found.items():
            node, path = nodes[column.dataset], self._path(hop)
            if hop.column != column:
                path = [*path[:-1], _name(column)]
            yield {
                "dataset": node.name,
                "column": path_text(column.path) or None,
                "distance": hop.distance,
                "how": hop.how,
                "id": column_id(node, column.path),
                "name": path[-1],
                "dataset_id": node.id,
                "last_run": self._last_run(hop, runs),
                "deleted": iso(deleted[node.pk]) if node.pk in deleted else None,
                "path": path,
            }

    def _named(self) -> dict[Column, Hop]:
        """Each column. A whole dataset stands for all of its own, if any is known."""
        wholes = {c.dataset: hop for c, hop in self._columns.items() if not c.path}
        found = {column: hop for column, hop in self._columns.items() if column.path}
        nodes = self._graph.nodes
        known = top_level_names(self._view, [nodes[dataset] for dataset in wholes])
        for dataset in wholes:
            for name in known[nodes[dataset].pk]:
                found.setdefault(Column(dataset, (name,)), wholes[dataset])
        for column in found:
            if column.dataset in wholes:
                _keep_best(found, column, wholes[column.dataset])
        named = {column.dataset for column in found}
        found |= {hop.column: hop for dataset, hop in wholes.items() if dataset not in named}
        node, path = self._place
        own = None if node.is_process else node.dataset
        return {c: h for c, h in found.items() if c.path[: len(path)] != path or c.dataset != own}

    def _last_run(self, hop: Hop, runs: Json) -> Any:
        """The latest among the affected jobs that write the dataset, under any of its names."""
        while hop.edge and hop.previous and not hop.edge.process:
            hop = hop.previous
        writers = self._writers.get(hop.column.dataset, set())
        ran = [runs.get(id_) for id_ in (writers if hop.edge else {*writers, self._place.node.id})]
        return max(filter(None, ran), key=lambda run: (run["at"], run["status"]), default=None)

    def _path(self, hop: Hop) -> list[str]:
        waiting, step = [], hop
        while id(step) not in self._paths and step.previous is not None:
            waiting.append(step)
            step = step.previous
        path = self._paths.get(id(step)) or [_name(step.column)]
        for step in reversed(waiting):
            path = self._paths[id(step)] = [*path, *_nearest_view(step), _name(step.column)]
        return path


def _nearest_view(hop: Hop) -> list[str]:
    """What the job on a hop's last step names, if it reads the source through views."""
    return [_name(view) for view in hop.edge.via[:1]] if hop.edge else []


def _name(column: Column) -> str:
    return str(column) if column.path else column.dataset.name
