"""Finds the rule for a class of Spark's, among our own and those that other packages add."""

from __future__ import annotations

import importlib
import logging
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Generic, TypeVar

from spark_lineage.model import Flow
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.relation import Relation
from spark_lineage.sources.spark.snapshot import Expr, Node

ENTRY_POINT = "spark_lineage.plan_rules"
_OWN_MODULES = ("functions", "leaves", "operators", "opaque", "writes", "row_level", "lifecycle")
FORMATS = ("delta", "iceberg")

Rule = TypeVar("Rule")
log = logging.getLogger(__name__)


class Rules(Generic[Rule]):
    """One kind of rule. Use it as a decorator, with the short names of the rule's classes."""

    def __init__(self) -> None:
        self._rules: dict[str, Rule] = {}

    def __call__(self, *kinds: str) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            self._rules.update(dict.fromkeys(kinds, rule))
            return rule

        return register

    def find(self, kind: str) -> Rule | None:
        _load()
        return self._rules.get(kind)

    def kinds(self) -> list[str]:
        _load()
        return sorted(self._rules)


#: Given the node, its children's relations and the tracer, returns the node's.
operator: Rules[Callable[[Node, Sequence[Relation], Any], Relation]] = Rules()
#: Given the expression, its arguments' flows and the scope, returns the expression's.
function: Rules[Callable[[Expr, Sequence[Flow], Any], Flow]] = Rules()
#: Given the node and the tracer, returns what the command did, or None if it changed no dataset.
command: Rules[Callable[[Node, Any], Effect | None]] = Rules()


@cache
def _load() -> None:
    from importlib.metadata import entry_points

    for module in (*_OWN_MODULES, *(f"formats.{name}" for name in FORMATS)):
        importlib.import_module(f"{__package__}.{module}")
    for entry in entry_points(group=ENTRY_POINT):
        try:
            entry.load()
        except Exception as error:
            log.warning("the plan rules in %s could not be loaded: %r", entry.value, error)
