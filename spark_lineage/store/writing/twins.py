"""Shows a write that was both read from source and observed as one process.

Two processes are twins if they write the same datasets in the same way, and their jobs or files
have one name. Another producer's job does not say in which way it writes. The declared one keeps
its events, and lends its edges to the observed one.
"""

from __future__ import annotations

import json
import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from spark_lineage.model import Process, digest, process_id
from spark_lineage.model.operations import Operation
from spark_lineage.store import tables as t
from spark_lineage.store.values import Json, chunks, dataset_id, dumps

_n, _h, _s, _f = t.nodes.c, t.shapes.c, t.spans.c, t.flows.c
_IN_FORCE = (
    select(_h.writes, _s.evidence, _h.process, _n.twin, _h.marks)
    .join_from(t.shapes, t.spans, _s.shape == _h.pk)
    .join(t.nodes, _n.pk == _h.process)
    .where(_s.until == t.FOREVER)
)
_OWN_SHAPES = select(_h.pk).where(_h.process == bindparam("owner"))
_DEEPEST_NAME = 8
_CHANGES_ROWS = ("MERGE", "UPDATE", "UPSERT")


class _Candidate(NamedTuple):
    process: int
    twin: int | None
    inputs: str
    #: Digests of its names, and of each way in which they end.
    names: list[str]
    endings: list[str]
    way: str | None

    def may_have_run_as(self, other: _Candidate) -> bool:
        shared = {*self.names} & {*other.endings} or {*other.names} & {*self.endings}
        return bool(shared) and other.way in (self.way, None)


def traits(process: Process) -> Json:
    """A shape's `writes` and `marks`. `etl/load.py` has one name with `load.py` and `load`."""
    if not process.outputs:
        return {"writes": None, "marks": None}
    files = {process.job, (process.origin and process.origin.file) or process.job}
    names = [_without_suffix(name).split("/")[-_DEEPEST_NAME:] for name in sorted(files)]
    kind, way = _kind_and_way(process.operation)
    marks = [
        digest(*sorted(map(dataset_id, process.inputs)))[:12],
        [digest(*parts)[:12] for parts in names],
        [digest(*parts[start:])[:12] for parts in names for start in range(len(parts))],
        way,
    ]
    return {"writes": process_id("", kind, process.outputs), "marks": dumps(marks)}


def _kind_and_way(name: str) -> tuple[str, str | None]:
    operation = Operation.of(name)
    if operation.stores_query:
        return "WRITE", "QUERY"
    if operation == Operation() and name != "UNKNOWN":
        return "WRITE", name if name in _CHANGES_ROWS else None
    return name, name


def _without_suffix(name: str) -> str:
    stem, suffix = posixpath.splitext(name)
    return stem if suffix.lower() in (".py", ".sql", ".hql", ".ipynb", ".sh") else name


def pair(connection: Connection, shapes: Collection[int], processes: Collection[int]) -> set[int]:
    """Pairs anew where these shapes changed. Gives the processes that joined or left a twin.

    `processes` may have new shapes, which must be shown in their twin too.
    """
    writes: set[str] = set()
    for some in chunks(shapes):
        writes.update(connection.scalars(select(_h.writes).where(_h.pk.in_(some))))
    moved: dict[int, int | None] = {}
    for some in chunks(processes):
        query = select(_n.pk, _n.twin).where(_n.pk.in_(some), _n.twin.is_not(None))
        moved.update(connection.execute(query).all())
    touched = {*moved, *moved.values()}
    declared = _candidates(connection, filter(None, writes), "declared")
    observed = _candidates(connection, declared, "observed")
    for key, group in declared.items():
        twins = dict(_pairs(group, observed[key]))
        for each in group:
            if (twin := twins.get(each.process)) != each.twin:
                moved[each.process] = twin
                touched |= {each.process, each.twin, twin}
    _move(connection, moved)
    return {key for key in touched if key is not None}


def _candidates(
    connection: Connection, writes: Iterable[str], evidence: str
) -> dict[str, list[_Candidate]]:
    found = defaultdict(list)
    for some in chunks(writes):
        query = _IN_FORCE.where(_h.writes.in_(some), _s.evidence == evidence)
        for key, _, process, twin, marks in connection.execute(query):
            found[key].append(_Candidate(process, twin, *json.loads(marks)))
    return found


def _pairs(
    declared: Sequence[_Candidate], observed: Sequence[_Candidate]
) -> Iterator[tuple[int, int]]:
    """Those with the same inputs, then those that are left. Where two would fit, none is taken."""
    taken = {d.process for d in declared} & {o.process for o in observed}  # one process already
    alike = [(d, o) for d in declared for o in observed if d.may_have_run_as(o)]
    for fitting in ([(d, o) for d, o in alike if d.inputs == o.inputs], alike):
        pairs = [(d.process, o.process) for d, o in fitting if not taken & {d.process, o.process}]
        counts = Counter(process for both in pairs for process in both)
        for first, second in pairs:
            if counts[first] == counts[second] == 1:
                taken |= {first, second}
                yield first, second


def _move(connection: Connection, twins: dict[int, int | None]) -> None:
    rows = [{"owner": key, "to": twin, "shown": twin or key} for key, twin in twins.items()]
    shown, own = bindparam("shown", type_=_n.pk.type), _f.shape.in_(_OWN_SHAPES)
    statements = (
        update(t.nodes).where(_n.pk == bindparam("owner")).values(twin=bindparam("to")),
        update(t.spans).where(_s.shape.in_(_OWN_SHAPES)).values(process=shown),
        update(t.flows).where(own, _f.kind == "write").values(source=shown),
        update(t.flows).where(own, (_f.kind == "read") | (_f.kind == "view")).values(target=shown),
    )
    for statement in statements if rows else ():
        connection.execute(statement, rows)
