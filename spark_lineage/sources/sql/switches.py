"""The engines' settings that change what a statement means."""

from __future__ import annotations

import re
from itertools import islice, takewhile
from typing import Any

from spark_lineage.sources.sql import heads
from spark_lineage.sources.sql.dialects import DIALECTS, HIVE, Dialect

#: For each, the dialect's field, and the values that turn it on.
_SWITCHES = {
    ("impala", "expand_complex_types"): ("star_lists_complex", ("true", "1")),
    ("hive", "hive.support.quoted.identifiers"): ("double_quoted_names", ("standard",)),
    ("spark", "spark.sql.ansi.doublequotedidentifiers"): ("double_quoted_names", ("true",)),
    ("spark", "spark.sql.legacy.setopsprecedence.enabled"): ("flat_set_operations", ("true",)),
    ("spark", "spark.sql.legacy.cteprecedencepolicy"): ("outer_ctes_win", ("legacy",)),
    ("spark", "spark.databricks.delta.schema.automerge.enabled"): ("schemas_evolve", ("true",)),
}
_MOST_WORDS = 24
_SETTING = re.compile(r"\w[\w.]*")


def is_switch(engine: str, setting: str) -> bool:
    return (engine, setting.lower()) in _SWITCHES


def configured(dialect: Dialect, statement: str) -> Dialect:
    """The dialect after an upkeep statement, which may be a SET, a RESET or an UNSET."""
    words = heads.words(statement, dialect)
    verb = next(words).upper()
    if verb in ("RESET", "UNSET"):
        return _reset(dialect, settings_reset(statement))
    if verb != "SET":
        return dialect
    name, equals, value = (
        "".join(takewhile(bool, islice(words, _MOST_WORDS))).lower().partition("=")
    )
    switch = _SWITCHES.get((dialect.name, name.strip("`").removeprefix("hiveconf:")))
    if switch is None or not equals:
        return dialect
    change: dict[str, Any] = {switch[0]: value.strip("'\"`") in switch[1]}
    return dialect._replace(**change)


def settings_reset(statement: str) -> list[str]:
    """Those that a RESET or an UNSET names. With none, it is for all.

    >>> settings_reset("RESET -d hiveconf:a.b `c` -- and no more")
    ['a.b', 'c']
    """
    text = " ".join(takewhile(bool, islice(heads.words(statement, HIVE), 1, _MOST_WORDS**2)))
    names = _SETTING.findall(re.sub(r"- d\b|hiveconf :", "", text).replace(" . ", "."))
    return [name for name in names if name.lower() != "all"]


def _reset(dialect: Dialect, settings: list[str]) -> Dialect:
    names = {name.lower() for name in settings}
    change = {
        field: getattr(DIALECTS[engine], field)
        for (engine, name), (field, _) in _SWITCHES.items()
        if engine == dialect.name and (name in names or not names)
    }
    return dialect._replace(**change)
