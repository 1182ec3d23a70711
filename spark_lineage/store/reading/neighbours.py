"""The next nodes upstream or downstream of some nodes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Select, exists, or_, select

from spark_lineage.graph import Direction
from spark_lineage.store import tables as t
from spark_lineage.store.reading.view import KEYS, NODE, SIGHTED, StoredNode, View, in_force

DIRECTIONS: tuple[Direction, Direction] = ("upstream", "downstream")
SIDES: dict[Direction, str] = {"upstream": "inputs", "downstream": "outputs"}
#: Between two names for the same data. One of these never follows another.
SAME_DATA = ("location", "folder")

_f, _n = t.flows.c, t.nodes.c
_LINK = _f.kind.in_(["location", "attached"])
_ENDS = {"upstream": (_f.target, _f.source), "downstream": (_f.source, _f.target)}


class Neighbour(NamedTuple):
    node: StoredNode
    kind: str


Steps = dict[int, list[Neighbour]]


def _flows(direction: Direction, *, links: bool) -> Select:  # type: ignore[type-arg]
    near, far = _ENDS[direction]
    return (
        select(near, _f.kind, *NODE)
        .join_from(t.flows, t.spans, in_force(_f.shape))
        .join(t.nodes, _n.pk == far)
        .where(near.in_(KEYS), _LINK if links else ~_LINK)
        .distinct()
    )


_FLOWS = {direction: _flows(direction, links=False) for direction in DIRECTIONS}
_STORAGE, _TABLES = _flows("upstream", links=True), _flows("downstream", links=True)
_table, _other, _above = t.flows.alias().c, t.flows.alias().c, t.nodes.alias().c
_a_table = select(_table.target).where(_table.source == _n.pk).limit(1).correlate(t.nodes)
_SHARED = select(_n.pk).where(
    _n.pk.in_(KEYS),
    or_(
        exists().where(_other.source == _n.pk, _other.target != _a_table.scalar_subquery()),
        exists().where(_other.target == _n.pk),
        exists().where(t.folders.c.folder == _n.id),
        exists().where(t.folders.c.node == _n.pk, _above.id == t.folders.c.folder),
    ),
)
_STORED_AT = select(_f.target, _f.source, _f.kind).where(_f.target.in_(KEYS), _LINK).distinct()
_LEADS_ON = {
    direction: select(_n.pk).where(
        _n.pk.in_(KEYS), exists().where(_ENDS[direction][0] == _n.pk, ~_LINK, in_force(_f.shape))
    )
    for direction in DIRECTIONS
}
_known = exists().where(t.sightings.c.dataset == _n.pk, SIGHTED)
_ABOVE = select(t.folders.c.node, *NODE).where(
    t.folders.c.node.in_(KEYS), _n.id == t.folders.c.folder, _known
)
_BENEATH = select(t.folders.c.folder, *NODE).where(
    t.folders.c.folder.in_(KEYS), _n.pk == t.folders.c.node, _known
)


def neighbours(view: View, nodes: Collection[StoredNode], direction: Direction) -> Steps:
    """The next nodes, in a stable order: other names for the same data first, then by name."""
    found = _steps(view, _FLOWS[direction], nodes)
    same = same_data(view, [node for node in nodes if not node.is_process], direction)
    return {
        node.pk: [*same.get(node.pk, ()), *_once_each(found.get(node.pk, ()))] for node in nodes
    }


def same_data(view: View, datasets: Collection[StoredNode], direction: Direction) -> Steps:
    """A table's storage, the paths above and beneath that, and the tables over any of them.

    It never goes from a file to its sibling, and leaves out what leads nowhere, such as the
    folder of a managed table.
    """
    storage = _steps(view, _STORAGE, datasets)
    places = {*datasets, *_ends(storage)}
    nested = _nested(view, [node for node in places if node.kind == "path"])
    places.update(_ends(nested))
    tables = _steps(view, _TABLES, [node for node in places if node.kind != "table"])
    if not (storage or nested or tables):
        return {}
    candidates = {node.pk for steps in (storage, nested, tables) for node in _ends(steps)}
    leads_on = {key for (key,) in view.each(_LEADS_ON[direction], candidates)}
    found: Steps = {}
    for dataset in datasets:
        own = storage.get(dataset.pk, [])
        near = [Neighbour(dataset, "location"), *(Neighbour(step.node, "location") for step in own)]
        near += [step for place in near for step in nested.get(place.node.pk, ())]
        over = [
            Neighbour(s.node, place.kind) for place in near for s in tables.get(place.node.pk, ())
        ]
        if direction == "upstream":
            wanted = {step.node.pk for step in own if step.kind == "attached"}
        else:
            wanted = {step.node.pk for step in over}
        found[dataset.pk] = _once_each(
            step
            for step in (*near, *over)
            if step.node != dataset and (step.node.pk in leads_on or step.node.pk in wanted)
        )
    return found


def sharing(view: View, datasets: Collection[StoredNode]) -> set[StoredNode]:
    """Those whose data may go by another name. Most tables have a folder that nothing else uses."""
    links = list(view.each(_STORED_AT, [node.pk for node in datasets]))
    shared = {key for (key,) in view.each(_SHARED, {storage for _, storage, _ in links})}
    tables = {table for table, storage, kind in links if storage in shared or kind == "attached"}
    return {node for node in datasets if node.kind != "table" or node.pk in tables}


def paths_around(view: View, datasets: Collection[StoredNode]) -> set[StoredNode]:
    """The paths that these are or lie on, with those above and beneath them."""
    places = (*datasets, *_ends(_steps(view, _STORAGE, datasets)))
    paths = {node for node in places if node.kind == "path"}
    return paths.union(_ends(_nested(view, paths)))


def tables_over(view: View, paths: Collection[StoredNode]) -> Steps:
    return _steps(view, _TABLES, paths)


def _steps(view: View, query: Select, nodes: Iterable[StoredNode]) -> Steps:  # type: ignore[type-arg]
    found: Steps = defaultdict(list)
    for row in view.each(query, [node.pk for node in nodes]):
        found[row[0]].append(Neighbour(StoredNode(*row[2:]), row[1]))
    return found


def _nested(view: View, paths: Collection[StoredNode]) -> Steps:
    found: Steps = defaultdict(list)
    keys = {node.id: node.pk for node in paths}
    for key, *node in view.each(_ABOVE, keys.values()):
        found[key].append(Neighbour(StoredNode(*node), "folder"))
    for id_, *node in view.each(_BENEATH, keys):
        found[keys[id_]].append(Neighbour(StoredNode(*node), "folder"))
    return found


def _ends(steps: Steps) -> Iterable[StoredNode]:
    return (step.node for some in steps.values() for step in some)


def _once_each(steps: Iterable[Neighbour]) -> list[Neighbour]:
    return list({step.node.pk: step for step in sorted(steps)}.values())
