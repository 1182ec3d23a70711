"""Attaches the listener to a session that is running already, as in a notebook."""

from __future__ import annotations

import functools
import logging
import os
import sys
from collections.abc import Mapping
from typing import Any

from spark_lineage.errors import LineageError, UsageError
from spark_lineage.listener.harvest import remote_spool
from spark_lineage.listener.jar import LISTENER_CLASS, SESSION_LISTENERS
from spark_lineage.listener.jvm_classes import call_static, spark_context
from spark_lineage.listener.properties import as_properties
from spark_lineage.settings import load_settings
from spark_lineage.settings.general import TO
from spark_lineage.settings.listener import PYTHON
from spark_lineage.sinks.registry import destinations

_QUEUE = "lineage"
_PREFIXES = ("spark.lineage.", "spark.openlineage.")
_INTERACTIVE_VARIABLE = "_SPARK_LINEAGE_INTERACTIVE"

log = logging.getLogger(__name__)


def attach(spark: Any, **settings: Any) -> None:
    """Record the lineage of every write from now on, also in the sessions that follow a `stop()`.

    Keywords are settings, as in `attach(spark, to="lineage.jsonl")`, and win over the session's
    `spark.lineage.*` properties. If the listener is attached already, it goes on as it was set up;
    but the first call on a later session may give it other settings.
    """
    context = spark_context(spark)
    if context is _later.followed:
        _later.change(settings, _session_properties(spark))
    elif attach_once(spark, settings):
        _later.follow(type(context), settings, _session_properties(spark))


def attach_once(spark: Any, settings: Mapping[str, Any]) -> bool:
    """Attach to this session's context alone. Returns whether the listener was off until now."""
    context = spark_context(spark)
    # The session's state is lazy, and building it starts a listener that was configured.
    spark._jsparkSession.sessionState()
    if _is_attached(context):
        return False
    _start(context, _properties(settings, _session_properties(spark)))
    return True


class _LaterContexts:
    """Attaches to each later context. Spark cannot: the jar is not on its class path."""

    def __init__(self) -> None:
        #: The context that it attached to, until `attach` is called on that one.
        self.followed: Any = None
        self._in_force: dict[str, str] = {}
        self._settings: Mapping[str, Any] | None = None
        self._given: Mapping[str, str] = {}

    def follow(self, contexts: Any, settings: Mapping[str, Any], given: Mapping[str, str]) -> None:
        if self._settings is None:
            create = contexts.__init__

            @functools.wraps(create)
            def create_attached(context: Any, *arguments: Any, **options: Any) -> None:
                create(context, *arguments, **options)
                try:
                    self._attach(context)
                except Exception as error:
                    log.warning("spark-lineage: this session has no lineage: %s", error)

            contexts.__init__ = create_attached
        self._settings, self._given = settings, given

    def change(self, settings: Mapping[str, Any], given: Mapping[str, str]) -> None:
        context = self.followed
        properties = _properties(settings, given) if settings else self._in_force
        self.followed = None
        if properties != self._in_force:
            call_static(context, LISTENER_CLASS, "detach")
            _start(context, properties)
            self._settings, self._given = settings, given

    def _attach(self, context: Any) -> None:
        own = dict(context.getConf().getAll())
        if _is_attached(context) or LISTENER_CLASS in own.get(SESSION_LISTENERS, ""):
            return
        given = {key: value for key, value in own.items() if key.startswith(_PREFIXES)}
        self._in_force = _properties(self._settings or {}, {**self._given, **given})
        _start(context, self._in_force)
        self.followed = context


_later = _LaterContexts()


def _is_attached(context: Any) -> bool:
    return bool(context._jsc.sc().listenerBus().activeQueues().contains(_QUEUE))


def _properties(settings: Mapping[str, Any], given: Mapping[str, str]) -> dict[str, str]:
    in_force = load_settings(settings, spark_conf=given)
    urls = destinations(in_force)
    if not urls and not remote_spool(in_force):
        raise UsageError('name a destination, as in attach(spark, to="lineage.jsonl")')
    values = {PYTHON.name: sys.executable, **in_force.given(), TO.name: urls}
    return {**given, **as_properties(values)}


def _start(context: Any, properties: Mapping[str, str]) -> None:
    environment = dict(os.environ)
    if hasattr(sys, "ps1"):  # Python's own prompt and IPython's kernels have one
        environment[_INTERACTIVE_VARIABLE] = "true"
    maps = [context._jvm.java.util.HashMap(values) for values in (properties, environment)]
    if why_off := call_static(context, LISTENER_CLASS, "attach", *maps):
        raise LineageError(f"the listener could not be attached: {why_off}")


def _session_properties(spark: Any) -> dict[str, str]:
    converter = spark._jvm.scala.collection.JavaConverters
    everything = converter.mapAsJavaMap(spark._jsparkSession.conf().getAll())
    return {key: everything[key] for key in everything if key.startswith(_PREFIXES)}
