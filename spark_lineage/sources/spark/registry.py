"""Finds the rule for a class of Spark's, among our own and those that other packages add."""

from __future__ import annotations

import importlib
import logging
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import Any, Generic, TypeVar, cast

from spark_lineage.model import Flow
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.relation import Relation
from spark_lineage.sources.spark.snapshot import Expr, Node
from spark_lineage.sources.spark.table_format import TableFormat

ENTRY_POINT = "spark_lineage.plan_rules"
_OWN_MODULES = (
    "functions",
    "leaves",
    "operators",
    "opaque",
    "writes",
    "row_level",
    "lifecycle",
    "added_columns",
)
FORMATS = ("delta", "iceberg", "hudi", "paimon")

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

    def around(self, *kinds: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
        """Registers a rule whose first argument is the earlier rule for the class."""

        def register(rule: Callable[..., Any]) -> Callable[..., Any]:
            for kind in kinds:
                if kind in self._rules:
                    self._rules[kind] = cast(Rule, partial(rule, self._rules[kind]))
            return rule

        return register

    def find(self, kind: str) -> Rule | None:
        _load()
        return self._rules.get(kind)

    def kinds(self) -> list[str]:
        _load()
        return sorted(self._rules)


#: Given the node, its children's relations and the tracer, returns the node's.
Operator = Callable[[Node, Sequence[Relation], Any], Relation]
operator: Rules[Operator] = Rules()
#: Given the expression, its arguments' flows and the scope, returns the expression's.
function: Rules[Callable[[Expr, Sequence[Flow], Any], Flow]] = Rules()
#: Given the node and the tracer, returns what the command did, or None if it changed no dataset.
command: Rules[Callable[[Node, Any], Effect | None]] = Rules()
#: By its name.
table_format: Rules[TableFormat] = Rules()


def table_formats() -> list[TableFormat]:
    return list(filter(None, map(table_format.find, table_format.kinds())))


@lru_cache(maxsize=256)
def table_format_in(name: str | None) -> TableFormat | None:
    """The table format that a class's or a provider's name belongs to."""
    return next((each for each in table_formats() if each.classes.search(name or "")), None)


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
