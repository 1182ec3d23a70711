"""What an event took out of Spark: a query's rows, an RDD's, a SQL variable or an observation."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath

from spark_lineage.model import CONSTANT, Flow, Origin, Process
from spark_lineage.model.identity import id_within
from spark_lineage.sources.spark import commands, rdds
from spark_lineage.sources.spark.commands import Action
from spark_lineage.sources.spark.driver.fetches import Fetch
from spark_lineage.sources.spark.driver.slots import Slot, slot_of
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.gaps import opaque_code, too_large
from spark_lineage.sources.spark.relation import Relation, Value
from spark_lineage.sources.spark.snapshot import Json, Node, Snapshot
from spark_lineage.sources.spark.tracer import ApplicationContext, Tracer

MOST_READS = 2000
_MOST_EARLIER = 50


class Reads:
    """Notes each fetch of an application. With `selects`, a fetch is also a process."""

    def __init__(self, context: ApplicationContext, selects: bool, state: Iterable[str]) -> None:
        self._context = context
        self._fetches = context.fetches
        self._selects = selects
        self._reported = dict.fromkeys(state)

    def state(self) -> list[str]:
        return list(self._reported)

    def actions_of(self, event: Json, tracer: Tracer) -> list[Action]:
        if event.get("fetch"):
            return self._fetched(event, tracer)
        if "output" in event:
            return [Action(rdds.saved(event, tracer), tracer, "", event, {})]
        if tracer.snapshot.root.kind == "SetVariable":
            relation = tracer.trace(tracer.snapshot.root.children[0])
            columns = [("", value.flow) for value in relation.columns]
            self._fetches.note(_fetch(event, "SET", None, columns, relation, tracer.snapshot))
            return []
        return [self._with_partitions(a) for a in commands.actions_of(event, self._context)]

    def note_observations(self, event: Json, tracer: Tracer) -> None:
        snapshot = tracer.snapshot
        for node in snapshot.nodes:
            if node.kind == "CollectMetrics" and not event.get("failure"):
                scope = tracer.scope(tracer.trace(node.children[0]))
                metrics = node.expressions("metrics")
                columns = [(snapshot.name(m.id).lower(), scope.value(m).flow) for m in metrics]
                self._fetches.note(
                    _fetch(event, "observe", None, columns, scope.relation, snapshot)
                )

    def note_earlier(self, event: Json, tracer: Tracer) -> None:
        """An event of an earlier context in this driver, which has been reported already."""
        self._fetches.client = event.get("client")
        if event.get("fetch"):
            self._fetched(event, tracer)
        self.note_observations(event, tracer)

    def unless_repeated(self, read: Process) -> Process | None:
        """A loop of the same read in one file is reported once."""
        file = PurePath((read.origin and read.origin.file) or "").name
        sources = [*read.influences, *[s for column in read.columns for s in column.sources]]
        views = {*map(str, read.views), *[str(view) for s in sources for view in s.via]}
        read = replace(read, id=id_within(" ".join([file, *sorted(views)]), read.id))
        if read.id in self._reported:
            return None
        self._reported[read.id] = None
        if len(self._reported) > MOST_READS:
            del self._reported[next(iter(self._reported))]
        return read

    def _fetched(self, event: Json, tracer: Tracer) -> list[Action]:
        root = tracer.snapshot.root
        while root.kind in ("GlobalLimit", "LocalLimit"):  # as first() and take() add
            root = root.children[0]
        result = _rdd_result(event, tracer) if "scans" in event else result_of(tracer, root)
        if _is_bookkeeping(tracer) or event.get("scans") == []:
            return []
        if event["fetch"] != "query":  # a SQL server's client is no part of this application
            self._fetches.note(_fetch_of(event, result, tracer))
        return [Action(result, tracer, "", event, {})] if self._selects and tracer.inputs else []

    def _with_partitions(self, action: Action) -> Action:
        """A Hive partition's fixed value is no expression of the plan, so no rule has seen it."""
        if not self._fetches:
            return action
        columns = [
            (
                name,
                Value(action.tracer.carried(Slot("column", name))) if v == Value(CONSTANT) else v,
            )
            for name, v in action.effect.columns
        ]
        return action._replace(effect=replace(action.effect, columns=columns))


def result_of(tracer: Tracer, root: Node | None = None) -> Effect:
    """What a plain query returns."""
    relation = tracer.trace(root or tracer.snapshot.root)
    names = [column[0].lower() for column in tracer.snapshot.record.get("columns", ())]
    return Effect("SELECT", None, list(zip(names, relation.columns, strict=False)), relation)


def _rdd_result(event: Json, tracer: Tracer) -> Effect:
    """The code in an RDD cannot be seen, so any column that was scanned may be in its rows."""
    scanned = rdds.beneath(event["scans"], tracer)
    columns = [
        (name, Value(Flow.merge([flow, scanned.carried]).opaque(scanned.gap), name, name))
        for name, flow in scanned.columns.items()
    ]
    relation = Relation([], {}, Flow.unknown(scanned.gap))
    return Effect("SELECT", None, columns, relation)


def _is_bookkeeping(tracer: Tracer) -> bool:
    """Whether a query reads nothing but a table format's own log."""
    return bool(tracer.inputs) and all("_delta_log" in d.parts for d in tracer.inputs)


def _fetch_of(event: Json, result: Effect, tracer: Tracer) -> Fetch:
    columns = [(name, value.flow) for name, value in result.columns]
    if "scans" in event:  # an RDD's rows have other names, and perhaps no known column
        named = {source.column.dataset for _, flow in columns for source in flow.sources}
        unnamed = [dataset for dataset in tracer.inputs if dataset not in named]
        whole = [Flow.unknown(opaque_code("An RDD", None, unnamed))] if unnamed else []
        columns = [("", Flow.merge([result.relation.rows, *whole, *[f for _, f in columns]]))]
    elif tracer.snapshot.truncated:
        columns = [("", Flow.unknown(too_large()))]
    site = event.get("call_site")
    place = site and Origin(site["file"], site.get("line"))
    return _fetch(event, event["fetch"], place, columns, result.relation, tracer.snapshot)


def _fetch(
    event: Json,
    call: str,
    place: Origin | None,
    named: Iterable[tuple[str, Flow]],
    relation: Relation,
    snapshot: Snapshot,
) -> Fetch:
    columns: dict[str, Flow] = {}
    for name, flow in named:
        columns[name] = Flow.merge([columns.get(name, CONSTANT), flow])
    last_id = max(map(int, snapshot.record.get("names", ())), default=-1)
    earlier = _conditions(snapshot)[:_MOST_EARLIER]
    return Fetch(call, place, event.get("client"), columns, relation.rows, last_id, earlier)


def _conditions(snapshot: Snapshot) -> Sequence[str]:
    found = [(n.kind, expr) for n in snapshot.nodes for expr in n.expressions("condition")]
    return [slot.key for kind, expr in found if (slot := slot_of(expr, kind, snapshot))]
