"""What table formats' procedures and commands have in common: they name tables in text."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from spark_lineage.model import Change, Dataset, split_name
from spark_lineage.model.process_parts import ChangeKind
from spark_lineage.sources.spark import gaps
from spark_lineage.sources.spark.effect import UPKEEP, Effect
from spark_lineage.sources.spark.snapshot import Node
from spark_lineage.sources.spark.tracer import Tracer

Rule = Callable[[Node, Tracer], Effect | None]
_IN_FULL = "Give the name with its database, if it has none."


def by_procedure(rules: Mapping[str, Rule]) -> Rule:
    """The rule for CALL. A key has the beginnings of procedures' class names; the first wins."""

    def call(node: Node, tracer: Tracer) -> Effect | None:
        procedure = node.get("procedure", {}).get("@", "a procedure")
        rule = next(
            (r for key, r in rules.items() if procedure.startswith(tuple(key.split()))), None
        )
        if rule is None:
            return Effect("UNKNOWN", None, gaps=[gaps.unknown_command(f"CALL of {procedure}")])
        if rule is not upkeep and "arguments" not in node.fields:
            message = f"The listener saw a call of {procedure}, but not which tables it was given."
            return Effect("UNKNOWN", None, gaps=[gaps.unknown_target(message, "")])
        return rule(node, tracer)

    return call


def upkeep(node: Node, tracer: Tracer) -> Effect:
    """It changes no lineage, whatever it writes on the way."""
    return Effect(UPKEEP, None)


def only_its_writes(node: Node, tracer: Tracer) -> None:
    """It runs ordinary writes, which say more than it does."""


def in_full(parts: Sequence[str], tracer: Tracer, catalog: str | None = None) -> Dataset | None:
    """None for a name without its database: the plan does not say which one was current."""
    if len(parts) < 2:
        return None
    return tracer.datasets.named(parts if catalog in (None, parts[0]) else [catalog, *parts])


def argument(node: Node, tracer: Tracer, *names: str) -> Dataset | None:
    """The table of the procedure's own catalog, or the path, in the first of these arguments."""
    given = node.get("arguments", {})
    name = next((name for name in names if name in given), None)
    if name is None:
        return None
    if name == "path":
        return tracer.datasets.path(given[name])
    return in_full(split_name(given[name]), tracer, node.get("catalog"))


def typed_name(node: Node, tracer: Tracer) -> Dataset | None:
    """The table of a command that keeps its name as it was typed."""
    parts = tracer.snapshot.record.get("resolved") or node.get("table", ())
    return tracer.datasets.named(parts) if len(parts) > 2 else None


def on_table(operation: str, table: Dataset | None, *changes: ChangeKind) -> Effect:
    if table is None:
        message = "The plan does not say in full which table the command is about."
        return Effect(operation, None, gaps=[gaps.unknown_target(message, _IN_FULL)])
    return Effect(operation, table, changes=[Change(kind, table) for kind in changes])


def alters_argument(node: Node, tracer: Tracer) -> Effect:
    return on_table("ALTER_TABLE", argument(node, tracer, "table", "identifier", "path"), "ALTER")


def alters_typed_name(node: Node, tracer: Tracer) -> Effect:
    return on_table("ALTER_TABLE", typed_name(node, tracer), "ALTER")


def loaded(
    table: Dataset | None, source: Dataset | None, tracer: Tracer, *changes: ChangeKind
) -> Effect:
    """The source's files arrive in the table as they are."""
    effect = on_table("LOAD", table, *changes)
    if source is not None:
        tracer.read(source)
        return effect
    message = "The plan does not say in full where the files come from."
    gap = gaps.unknown_source(message, _IN_FULL)
    return Effect("LOAD", table, changes=effect.changes, gaps=[*effect.gaps, gap])
