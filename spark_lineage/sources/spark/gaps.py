"""The ways in which a plan can hide lineage, each with its remedy."""

from __future__ import annotations

from collections.abc import Iterable

from spark_lineage.model import Dataset, Gap, Origin

_ADD_A_RULE = "Add a rule for it through the spark_lineage.plan_rules entry point."
_DECLARE = "Declare the columns' sources in the setting plans.outputs."


def unknown_node(kind: str) -> Gap:
    return Gap("unknown_node", f"There is no rule for Spark's {kind}.", _ADD_A_RULE, subject=kind)


def unknown_command(kind: str) -> Gap:
    message = f"There is no rule for the command {kind}, so what it writes is not known."
    return Gap("unknown_node", message, _ADD_A_RULE, subject=kind)


def unknown_source(message: str, remedy: str = _DECLARE) -> Gap:
    return Gap("unknown_source", message, remedy)


def unknown_target(message: str, remedy: str = _ADD_A_RULE) -> Gap:
    return Gap("unknown_target", message, remedy)


def opaque_code(what: str, function: str | None, datasets: Iterable[Dataset]) -> Gap:
    named = function and not function.startswith("<")
    return Gap(
        "opaque_code",
        f"{what}{f' ({function})' if named else ''} runs code that cannot be seen, so each of "
        "its inputs is a possible source.",
        f"Declare what {function} reads in the setting plans.udfs." if named else _DECLARE,
        datasets=tuple(sorted(set(datasets))),
        subject=function if function and named else what,
    )


def rdd_rows(what: str) -> Gap:
    return unknown_source(
        f"The rows come from {what}, or from the driver's memory: source unknown. "
        "Any columns that are listed are possible sources, and there may be others."
    )


def rdd_code() -> Gap:
    return unknown_source(
        "An RDD has no plan, so all that was scanned beneath it is a possible source. There may "
        "be others, such as the small side of a broadcast join.",
        "Keep the data in a DataFrame.",
    )


def driver_value(call: str, place: Origin | None, datasets: Iterable[Dataset]) -> Gap:
    found = tuple(sorted(set(datasets)))
    names = ", ".join(dataset.name for dataset in found[:5]) + ", ..." * (len(found) > 5)
    how = f"SQL's {call}" if call.isupper() else f"{call}()"
    return Gap(
        "driver_value",
        f"{how}{f' at {place}' if place else ''} took values of {names or 'an unknown source'} to "
        "the driver, and they may have come back as a literal, in rows or in code.",
        "Keep the values in Spark, with a join or a subquery, or declare the columns' sources in "
        "the setting plans.outputs.",
        datasets=found,
        subject=names,
    )


def forgotten_fetch() -> Gap:
    return unknown_source(
        "The job took data to the driver in more places than are remembered, and a literal may "
        "hold some of it: source unknown."
    )


def wrong_declaration(function: str, item: str) -> Gap:
    message = f"The setting plans.udfs says that {function} reads {item}, which it is not given."
    return Gap("unknown_column", message, "Correct the declaration.", subject=item)


def too_large() -> Gap:
    return Gap(
        "too_large",
        "The plan outgrew the bound on a snapshot's size, so no column was traced, and inputs "
        "may be missing.",
        "Raise the listener's bound on a snapshot's size.",
    )


def internal_error(what: str, cause: str) -> Gap:
    return Gap(
        "internal_error",
        f"spark-lineage could not read {what}: {cause}.",
        "Report this, with the versions of Spark and spark-lineage.",
        subject=what,
    )
