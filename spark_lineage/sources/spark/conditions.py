"""Whether a statement with IF EXISTS or IF NOT EXISTS did anything. Its plan does not say."""

from __future__ import annotations

from dataclasses import replace

from spark_lineage.model import Gap
from spark_lineage.sources.spark.commands import Action
from spark_lineage.sources.spark.effect import UPKEEP, Effect

_CONDITIONS = ("ifExists", "ifNotExists", "ifPartitionNotExists", "ignoreIfExists", "allowExisting")
#: They look first, and call Spark's own catalog only if there is something to do.
_LOOK_FIRST = (
    "CreateDataSourceTableCommand",
    "CreateViewCommand",
    "DropTableCommand",
)
#: These do too, but in whichever catalog the name belongs to. Only Spark's own posts events.
_IN_ANY_CATALOG = ("CreateTable", "DropTable", "DropNamespace")
_SPARKS_OWN = "V2SessionCatalog"


def as_it_happened(action: Action) -> Action | None:
    """None if it did nothing. If that cannot be told, it has a gap."""
    effect, root = action.effect, action.tracer.snapshot.root
    # A write of a query shows whether it ran.
    if effect.unless_exists or effect.operation == UPKEEP or not any(map(root.get, _CONDITIONS)):
        return action
    if "catalog_events" not in action.event:  # it failed, or an earlier release's tap copied it
        return action._replace(effect=_without_schema(effect))
    done = _was_done(action)
    if done is None:
        return action._replace(effect=_in_doubt(effect))
    return action if done else None


def _was_done(action: Action) -> bool | None:
    events, snapshot = action.event["catalog_events"], action.tracer.snapshot
    if events is None or action.kind not in (*_LOOK_FIRST, *_IN_ANY_CATALOG):
        return None
    verb = "Drop" if action.effect.operation == "DROP" else "Create"
    if action.effect.target is None:
        wanted = ["DropDatabase", *snapshot.root.plan("namespace").get("namespace", ())]
    else:
        wanted = [f"{verb}Table", *action.effect.target.parts]
    if _folded(wanted) in map(_folded, events):
        return True
    # A rule for names may have given the table another, so any event of its kind leaves a doubt.
    if any(event[0] == wanted[0] for event in events):
        return None
    posts_events = action.kind in _LOOK_FIRST or snapshot.record.get("catalog") == _SPARKS_OWN
    return False if posts_events else None


def _folded(words: list[str]) -> list[str]:
    return [word.lower() for word in words if word]


def _without_schema(effect: Effect) -> Effect:
    """A table may have been there already, with other columns."""
    if effect.target is None or effect.operation != "CREATE_TABLE":
        return effect
    table = replace(effect.target, schema=())
    return replace(
        effect, target=table, changes=[c._replace(dataset=table) for c in effect.changes]
    )


def _in_doubt(effect: Effect) -> Effect:
    """A dropped table is gone either way, so that change alone is certain."""
    if effect.target is None:
        return effect
    gap = Gap(
        "unknown_effect",
        "The statement has IF EXISTS or IF NOT EXISTS, and Spark does not say whether it changed "
        f"{effect.target.name}.",
        "Test for it in the job, and run the statement without the condition.",
        subject=effect.target.name,
    )
    changes = [change for change in effect.changes if change.kind == "DROP"]
    return replace(_without_schema(effect), changes=changes, gaps=[*effect.gaps, gap])
