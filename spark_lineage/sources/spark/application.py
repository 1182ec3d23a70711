"""Turns one Spark application's events, in their order, into processes."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from spark_lineage.errors import FormatError
from spark_lineage.model import Process
from spark_lineage.model.identity import SavedProcessIds
from spark_lineage.settings import naming
from spark_lineage.settings.atlas import STEPS
from spark_lineage.settings.delivery import SELECTS
from spark_lineage.settings.general import JOB
from spark_lineage.settings.values import Settings
from spark_lineage.sources.spark import commands, gaps, runs
from spark_lineage.sources.spark.catalogs import metastore_catalogs
from spark_lineage.sources.spark.commands import Action
from spark_lineage.sources.spark.conditions import as_it_happened
from spark_lineage.sources.spark.datasets import Datasets
from spark_lineage.sources.spark.declarations import Declarations
from spark_lineage.sources.spark.driver.fetches import Fetches
from spark_lineage.sources.spark.driver.reads import Reads, result_of
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.places import origin_of
from spark_lineage.sources.spark.processes import failed, process_of
from spark_lineage.sources.spark.remembered_plans import RememberedPlans
from spark_lineage.sources.spark.saved_models import SavedModels
from spark_lineage.sources.spark.saved_plan import RememberedPlan
from spark_lineage.sources.spark.snapshot import Json, Snapshot, check_format
from spark_lineage.sources.spark.streams import Streams
from spark_lineage.sources.spark.tracer import ApplicationContext, Tracer

STATE_FORMAT = 1
MOST_WAITING = 500

log = logging.getLogger(__name__)
_NO_PLAN: Json = {"root": 0, "nodes": [{"@": "", "children": []}], "functions": {}}


class ApplicationReader:
    """Reads one application's events.

    `header` is the listener's first event. Given its own `state()`, it goes on from there.
    """

    def __init__(self, header: Json, settings: Settings, state: Json | None = None) -> None:
        state = state or {}
        if state.get("format", STATE_FORMAT) > STATE_FORMAT:
            raise FormatError("the listener's state is from a newer release: upgrade spark-lineage")
        self._header = header
        self.job = runs.job_of(header, {}, settings[JOB])
        self._root = str(settings.root)
        hadoop = {"fs.defaultFS": header.get("default_fs") or "file:///"}
        resolver = naming.resolver(settings, hadoop | dict(header.get("hadoop") or {}))
        metastore = (header.get("metastore") or "").split(",")[0].replace("thrift://", "hive://")
        self._context = ApplicationContext(
            Datasets(resolver, metastore or header.get("warehouse"), header.get("directory")),
            Declarations(settings, resolver),
            RememberedPlans(state.get("checkpoints", ())),
            settings[STEPS],
            Fetches(header, self._root, state.get("driver")),
        )
        self._reads = Reads(self._context, settings[SELECTS], state.get("reads", ()))
        self._ordinals = SavedProcessIds(state.get("ordinals"))
        self._streams = Streams(state.get("streams"))
        self._models = SavedModels(state.get("models", ()))
        #: Nested executions end before their root, which decides what they mean.
        self._waiting: list[Json] = list(state.get("waiting", ()))

    def state(self) -> dict[str, Any]:
        """All that it remembers, as JSON. Each part has a fixed bound."""
        return {
            "format": STATE_FORMAT,
            "ordinals": self._ordinals.state(),
            "checkpoints": self._context.remembered.state(),
            "streams": self._streams.state(),
            "models": self._models.state(),
            "waiting": list(self._waiting),
            "driver": self._context.fetches.state(),
            "reads": self._reads.state(),
        }

    def feed(self, event: Json) -> list[Process]:
        if event.get("event") == "stream_end":
            self._streams.forget(event["query_id"])
        if event.get("event") == "earlier_fetch" and (earlier := event.get("of")):
            self._reads.note_earlier(earlier, self._tracer(earlier))
        elif event.get("event") == "earlier_fetch":
            self._context.fetches.forgot = True
        if event.get("event") not in ("execution", "rdd_job"):
            return []
        check_format(event.get("plan") or {})
        root = event.get("root", event["id"])
        if root is None or root == event["id"]:
            return self._settle(event["id"], event)
        self._waiting.append(event)
        if len(self._waiting) > MOST_WAITING:
            return self._settle(self._waiting[0]["root"], None)
        return []

    def finish(self) -> list[Process]:
        """The processes of executions whose root never ended."""
        roots = dict.fromkeys(event["root"] for event in self._waiting)
        return [process for root in roots for process in self._settle(root, None)]

    def query(self, plan: Json) -> Process:
        """The lineage of a plan that is not run, as of a plain SELECT."""
        tracer = Tracer(Snapshot(plan), self._context)
        process = replace(self._placed(result_of(tracer), tracer, {}), evidence="declared")
        return replace(process, id=self._ordinals.assign(process))

    def _settle(self, root_id: int, root: Json | None) -> list[Process]:
        nested = [event for event in self._waiting if event["root"] == root_id]
        self._waiting = [event for event in self._waiting if event["root"] != root_id]
        plan = (root and root.get("plan")) or {}
        query = plan.get("stream")
        actions: list[Action] = []
        first = root or nested[0]
        self._context.fetches.client = first.get("client")
        self._context.datasets.metastore_catalogs = metastore_catalogs(
            first.get("catalogs") or {}, self._header.get("metastore")
        )
        if plan and not query:  # a command's own checkpoints are of no use after it
            nested = [event for event in nested if not (event.get("plan") or {}).get("checkpoint")]
        with ExitStack() as batch:
            if query and nested:
                with suppress(Exception):  # the batch's writes then have a gap for a source
                    batch.enter_context(
                        self._context.remembered.micro_batch(self._remembered_plan(plan))
                    )
            for event in [*nested, root] if root else nested:
                # A command's inner write has the same observations as the command.
                for action in self._actions(event, observes=event is root or bool(query)):
                    actions = self._absorbing(action, actions, is_root=event is root)
        self._context.last_query.clear()
        processes = [self._process(action, query, str(n)) for n, action in enumerate(actions)]
        return [process for process in processes if process]

    def _absorbing(self, outer: Action, earlier: Sequence[Action], is_root: bool) -> list[Action]:
        if outer.event.get("fetch") or outer.event["event"] == "rdd_job":
            return [*earlier, outer]
        writes = [a for a in earlier if not a.event.get("fetch")]
        parts = [a for a in writes if commands.absorbs(outer, a, is_root=is_root)]
        others = [a for a in earlier if not any(a is part for part in parts)]
        whole = commands.completed(outer, parts)
        return [*others, whole] if whole else others

    def _actions(self, event: Json, *, observes: bool) -> list[Action]:
        plan, cause = event.get("plan"), event.get("problem")
        try:
            if plan and plan.get("checkpoint"):
                self._context.remembered.remember(self._remembered_plan(plan), event.get("rdd"))
            elif plan or event["event"] == "rdd_job":
                tracer = self._tracer(event)
                found = self._reads.actions_of(event, tracer)
                if observes:
                    self._reads.note_observations(event, tracer)
                return list(filter(None, map(as_it_happened, found)))
        except Exception as error:
            log.debug("a plan could not be read", exc_info=True)
            cause = type(error).__name__
        if not cause:
            return []
        effect = Effect("UNKNOWN", None, gaps=[gaps.internal_error("a plan", cause)])
        return [Action(effect, self._tracer({}), "", event, {})]

    def _tracer(self, event: Json) -> Tracer:
        return Tracer(Snapshot(event.get("plan") or _NO_PLAN), self._context)

    def _remembered_plan(self, plan: Json) -> RememberedPlan:
        tracer = Tracer(Snapshot(plan), replace(self._context, with_steps=False))
        root = tracer.snapshot.root
        relation = tracer.trace(root.plan("query") if root.get("command") else root)
        return RememberedPlan(relation, list(tracer.inputs.values()), list(tracer.views.values()))

    def _process(self, action: Action, query: str | None, key: str) -> Process | None:
        event = action.event
        # The writes of one stream, or of one model, add up to one process.
        series = query
        if model := self._models.part(action):
            action, series = model.action, query or f"model {model.folder}/"
            if model.is_first and not query:
                self._streams.forget(f"model {model.folder}/ ")
        run = runs.run_of(self._header, event, action.metrics, key, streaming=bool(query))
        process = replace(self._placed(action.effect, action.tracer, event), run=run)
        if event.get("fetch") and action.effect.operation == "SELECT":
            return self._reads.unless_repeated(replace(process, id=self._ordinals.assign(process)))
        if not series:
            if self._header.get("interactive"):
                self._ordinals.start_again_after(process)
            process = replace(process, id=self._ordinals.assign(process))
        elif news := self._streams.news(series, process, self._ordinals.assign):
            process = news
        else:
            return None
        return failed(process) if process.failed else process

    def _placed(self, effect: Effect, tracer: Tracer, event: Json) -> Process:
        site = event.get("call_site")
        script = origin_of(self._header.get("script"), self._root)
        return replace(
            process_of(effect, tracer, self._root),
            job=runs.job_of(self._header, event, self.job),
            origin=origin_of(f"{site['file']}:{site['line']}", self._root) if site else script,
        )
