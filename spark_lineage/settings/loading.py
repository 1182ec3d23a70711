"""Gathers settings from their four places: file, environment, Spark properties and flags."""

from __future__ import annotations

import logging
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from spark_lineage.errors import UsageError
from spark_lineage.settings.base import variable_name
from spark_lineage.settings.values import Settings, anchored, declared, unknown_setting
from spark_lineage.text import NotTextError, unicode_text

FILE_NAME = "spark-lineage.toml"
FILE_VARIABLE = "SPARK_LINEAGE_SETTINGS"
SPARK_PREFIX = "spark.lineage."
_DEEPEST = 30
_PART = r"""(?:[\w-]+|"[^"\n]*"|'[^'\n]*')"""
_NESTING = re.compile(
    rf"""(?P<dots>(?<![\w-])(?:{_PART}[ \t]*\.[ \t]*){{{_DEEPEST}}})
      | ^[ \t]*(?P<key>[\w.-]{{1,60}})[ \t]*= | [][{{}}] | \#.*
      | "{{3}}(?s:.*?)"{{3}} | '{{3}}(?s:.*?)'{{3}} | "(?:\\.|[^"\\\n])*" | '[^'\n]*'""",
    re.MULTILINE | re.VERBOSE,
)

log = logging.getLogger("spark_lineage")


def load_settings(
    flags: Mapping[str, Any] | None = None,
    *,
    spark_conf: Mapping[str, str] | None = None,
    file: Path | None = None,
    start: Path | None = None,
    environ: Mapping[str, str] | None = None,
) -> Settings:
    """The settings file is `file`, else the nearest one at or above `start`."""
    environ = os.environ if environ is None else environ
    start = (start or Path.cwd()).absolute()
    if file is None and environ.get(FILE_VARIABLE):
        file = Path(environ[FILE_VARIABLE])
    # A file named outright may lie anywhere, so it says nothing of where the project is.
    root, nearest = find_project(start)
    settings = Settings(root=root)
    if file := file or nearest:
        settings = settings.updated(_read_file(file), str(file))
    for setting in declared().values():
        if not setting.secret and environ.get(setting.variable):
            settings = settings.updated({setting.name: environ[setting.variable]}, setting.variable)
    _warn_of_misspelt_variables(environ)
    settings = settings.updated(_from_spark(spark_conf or {}), "Spark properties")
    return settings.updated(flags or {}, "command line")


def _warn_of_misspelt_variables(environ: Mapping[str, str]) -> None:
    """Warns of near misses only: Kubernetes gives a service named spark-lineage this prefix too."""
    known = {FILE_VARIABLE, *(setting.variable for setting in declared().values())}
    prefix = variable_name("")
    for variable in sorted(name for name in environ if name.startswith(prefix)):
        if variable not in known:
            import difflib

            names = [name.removeprefix(prefix) for name in known]
            for close in difflib.get_close_matches(variable.removeprefix(prefix), names, 1, 0.88):
                log.warning("%s is not a setting; did you mean %s%s?", variable, prefix, close)


def _has_our_table(pyproject: Path) -> bool:
    readable = pyproject.is_file() and os.access(pyproject, os.R_OK)
    data = pyproject.read_bytes() if readable else b""
    if b"lineage" not in data:
        return False
    try:
        tools = read_toml(pyproject).get("tool")
    except UsageError:  # its fault is ours to report only if it seems meant for us
        return re.search(rb"tool\W+spark-lineage", data) is not None
    names = tools if isinstance(tools, dict) else ()
    if "spark_lineage" in names:
        log.warning("%s: [tool.spark_lineage] is ignored; write [tool.spark-lineage]", pyproject)
    return "spark-lineage" in names


def find_project(start: Path) -> tuple[Path, Path | None]:
    for folder in (start, *start.parents):
        if (folder / FILE_NAME).is_file():
            return folder, folder / FILE_NAME
        pyproject = folder / "pyproject.toml"
        if _has_our_table(pyproject):
            return folder, pyproject
        if (folder / ".git").exists():
            return folder, None
    return start, None


def parse_toml(text: str) -> dict[str, Any]:
    """TOML's content, or ValueError. Python 3.10's parser is a package, which the bundle holds."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    _check_nesting(text)
    return tomllib.loads(text)


def _check_nesting(text: str) -> None:
    """The parser, and all that reads its result, would run out of stack."""
    depth, key = 0, None
    for found in _NESTING.finditer(text):
        key = found if found["key"] and not depth else key
        depth += (found[0] in "[{") - (found[0] in "]}")
        if depth > _DEEPEST or found["dots"]:
            line = text.count("\n", 0, found.start()) + 1
            name = key["key"] if key and not found["dots"] else "a key"
            raise ValueError(f"{name} has more than {_DEEPEST} levels (at line {line})")


def toml_text(file: Path) -> str:
    """The text of a TOML file, as any editor may have saved it."""
    try:
        return unicode_text(file.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    except NotTextError as error:
        raise UsageError(f"{file}: {error}; save it as UTF-8") from None


def read_toml(file: Path, text: str | None = None) -> dict[str, Any]:
    """A TOML file's content. `text` is its text, if that is at hand."""
    text = toml_text(file) if text is None else text
    try:
        return parse_toml(text)
    except ValueError as error:
        raise UsageError(f"{file}: not valid TOML: {error}") from None


def settings_table(file: Path, text: str | None = None) -> Mapping[str, Any]:
    content = read_toml(file, text)
    if file.name == "pyproject.toml":
        content = content.get("tool", {}).get("spark-lineage", {})
    if not isinstance(content, dict):
        raise UsageError(f"{file}: tool.spark-lineage must be a table")
    return content


def _read_file(file: Path) -> dict[str, Any]:
    values = dict(flattened(settings_table(file)))
    Settings().updated(values, str(file))  # so that a wrong value is blamed on the file
    return {name: anchored(name, value, file.absolute().parent) for name, value in values.items()}


def flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting in a file's nested tables, under its dotted name."""
    for key, value in table.items():
        name = prefix + key.replace("-", "_")
        if isinstance(value, dict) and name not in declared():
            yield from flattened(value, f"{name}.")
        else:
            yield name, value


def _from_spark(conf: Mapping[str, str]) -> dict[str, str]:
    values = {}
    for key, value in conf.items():
        name = key.removeprefix(SPARK_PREFIX)
        if name == key:
            continue
        if name in declared() and not declared()[name].secret:
            values[name] = value
        elif name in declared():
            log.warning("%s is a secret and is ignored: set %s", key, declared()[name].variable)
        else:
            # Other products use this prefix too, and a misspelling must not cost a job its lineage.
            log.warning("%s", unknown_setting(name, key))
    return values
