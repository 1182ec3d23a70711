"""Variables, as Hive, Spark, impala-shell and notebooks substitute them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from spark_lineage.model.secrets import may_be_secret, withheld
from spark_lineage.model.symbols import mark
from spark_lineage.sources.sql.script.placeholders import (
    Placeholder,
    Quotes,
    placeholders,
    without_comments,
)

#: Hive's own limit, `hive.variable.substitute.depth`.
_DEEPEST = 40
_MOST_GROWTH = 16 << 20
#: Each value within a value is searched again, so that even a short one counts as growth.
_COST_OF_A_VALUE = 256

_REFERENCE = re.compile(r"\$\{[^\S\n]*([^\s${}'\";]+)[^\S\n]*\}")
_NAMESPACES = ("hivevar", "var", "hiveconf", "sparkconf", "spark", "system", "env")

#: The setting by which each engine stops replacing `${name}`.
_SUBSTITUTE = {"hive": "hive.variable.substitute", "spark": "spark.sql.variable.substitute"}

Name = tuple[str, str]


def in_url(url: str) -> list[str]:
    """The pairs in HiveServer2's JDBC URL: settings after `?`, and variables after `#`.

    >>> in_url("jdbc:hive2://host/db;ssl=true?a=1;b=2#c=3")
    ['hiveconf:a=1', 'hiveconf:b=2', 'c=3']
    """
    before, _, variables = url.partition("#")
    settings = [pair for pair in before.partition("?")[2].split(";") if "=" in pair]
    named = [pair if ":" in pair.partition("=")[0] else f"hiveconf:{pair}" for pair in settings]
    return [*named, *[pair for pair in variables.split(";") if "=" in pair]]


class RunawayVariablesError(ValueError):
    """Variables that refer to each other grew without bound."""

    def __init__(self, variable: str) -> None:
        super().__init__(f"${{{variable}}} expands to more than {_MOST_GROWTH >> 20} MB")
        self.variable = variable


def quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _on_one_line(value: str, *, is_sql: bool) -> str:
    """Later lines keep their numbers, and a comment in the value hides nothing after it."""
    return (without_comments(value) if is_sql and "--" in value else value).replace("\n", " ")


class Variables:
    """A session's variables. What it sets wins over what was given, and that over a default."""

    def __init__(self, dialect: str) -> None:
        self._dialect = dialect
        self._given: dict[Name, str] = {}
        self._set: dict[Name, str] = {}
        self._unset: set[Name] = set()
        self._defaults: dict[Name, str] = {}
        self._room = _MOST_GROWTH
        self.read_environment = False

    def give(self, values: Mapping[str, str]) -> None:
        """Replace the values that come from the caller and the settings."""
        given = ((self._name(name), value) for name, value in values.items())
        self._given = {name: value for name, value in given if name not in self._unset}

    def default(self, name: str, value: str) -> None:
        """Sets a default. As with a widget, the first stays. An empty one only asks for a value."""
        if value:
            self._defaults.setdefault(self._name(name), value)

    def remove_default(self, name: str) -> None:
        self._defaults.pop(self._name(name), None)

    def set(self, name: str, value: str) -> None:
        namespace, bare = self._name(self.expand(name))
        self._set[namespace or "hiveconf", bare] = self.expand(value)

    def unset(self, name: str) -> None:
        self._set.pop(self._name(name), None)
        self._given.pop(self._name(name), None)
        self._unset.add(self._name(name))

    def reset(self, names: Sequence[str]) -> None:
        """RESET, of all settings if none is named. Hive's restores only its own settings."""
        is_hives = self._dialect == "hive"
        for space, bare in list(self._set):
            is_setting = bare.startswith("hive.") and space == "hiveconf" if is_hives else True
            if is_setting and self._dialect != "impala" and (bare in names or not names):
                del self._set[space, bare]

    def substitute(self, text: str) -> str:
        """The text with each variable replaced by its value, or by a mark if it has none."""
        self._room = _MOST_GROWTH
        return self._substituted(text, ())

    def expand(self, text: str) -> str:
        """The text with each `${name}` that has a value replaced."""
        self._room = _MOST_GROWTH
        return self._expanded(text)

    def _substituted(self, text: str, within: tuple[str, ...], quote: str = "") -> str:
        """The text with its variables' values.

        `within` are the variables whose value the text is. `quote` is open around it.
        """
        if "$" in text and "${" in text:  # one character is found far sooner than two
            text = self._expanded(text)
            for _ in range(_DEEPEST):
                text, count = _REFERENCE.subn(lambda found: mark(self._to_give(found[1])), text)
                if not count:
                    break
        text, pieces, position = quote + text, [], len(quote)
        for found in placeholders(text):
            if found.start >= position and (new := self._filled(found, within)) is not None:
                pieces += [text[position : found.start], new]
                position = found.end
        return "".join([*pieces, text[position:]])

    def _filled(self, found: Placeholder, within: tuple[str, ...]) -> str | None:
        name = found.name
        is_circular = name in within or len(within) >= _DEEPEST
        value = None if is_circular else self._value(self._name(name))
        if value is None and found.default is not None:
            value = withheld(name, found.default)
        if value is None or (found.quote and (found.quote in value or "\\" in value)):
            if not found.certain:
                return None
            value = mark(name)
        else:
            self._spend(name, len(value) + _COST_OF_A_VALUE * len(within))
            value = _on_one_line(value, is_sql=not (found.quote or found.is_literal))
            value = self._substituted(value, (*within, name), found.quote)
        return quoted(value) if found.is_literal else value

    def _expanded(self, text: str) -> str:
        switch = (
            self._value(("hiveconf", _SUBSTITUTE.get(self._dialect, ""))) if "${" in text else ""
        )
        if switch and switch.strip("'\"`").lower() == "false":
            return text

        def replacement(found: re.Match[str]) -> str:
            value = self._value(self._name(found[1]))
            if value is None:
                return found[0]
            self._spend(found[1], len(value) + _COST_OF_A_VALUE * depth)
            is_sql = "--" in value and quotes.opening(found.start()) is None
            return _on_one_line(value, is_sql=is_sql)

        for depth in range(_DEEPEST):  # noqa: B007 (the replacement reads it)
            quotes = Quotes(text)
            text, before = _REFERENCE.sub(replacement, text), text
            if text == before:
                break
        return text

    def _spend(self, name: str, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise RunawayVariablesError(name)

    def _name(self, written: str) -> Name:
        namespace, colon, bare = written.partition(":")
        namespace = namespace.lower()
        if not colon or namespace not in _NAMESPACES:
            namespace, bare = "", written
        if self._dialect == "impala" and namespace != "env":
            bare = bare.lower()
        same = {"var": "hivevar", "sparkconf": "hiveconf", "spark": "hiveconf"}
        return same.get(namespace, namespace), bare

    def _value(self, name: Name) -> str | None:
        namespace, bare = name
        # Hive keeps variables and configuration apart; for Spark they are one.
        shared = not namespace or (self._dialect == "spark" and namespace.startswith("hive"))
        spaces = (namespace, "hivevar", "hiveconf") if shared else (namespace,)
        places = [(self._set, space) for space in spaces]
        places += [(self._given, space) for space in (*spaces, "")]
        if not namespace and self._dialect != "spark":
            # A given variable is not hidden by a configuration property of the same name.
            places.sort(key=lambda place: place[1] == "hiveconf")
        for values, space in (*places, (self._defaults, "")):
            if (space, bare) in values:
                return withheld(bare, values[space, bare])
        if namespace == "env" and not may_be_secret(bare):
            self.read_environment = True
            return os.environ.get(bare)
        return None

    @staticmethod
    def _to_give(written: str) -> str:
        namespace, colon, bare = written.partition(":")
        return bare if colon and namespace.lower() in _NAMESPACES else written
