"""Finds the hook's records among all else that Hive logs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.sources.hive_log.records import HiveTranslator
from spark_lineage.sources.lineage_log.reading import logged_processes

# Hive logs the text of statements too. A record inside a string of theirs has a quote before it.
_RECORD = re.compile(
    r"""[^'"{]*?\bLineageLogger: *(?=\{|$)"""
    r"""|[^'"]*?(?=\{ *"version": *"[\d.]+", *"(?:user|engine)":)"""
)
#: In a layout that is itself JSON, the record is a string.
_ESCAPED = re.compile(r'"\{\\"version\\":\\"[\d.]+\\",\\"user\\":(?:[^"\\]|\\.)*"?')


def read_logs(paths: Sequence[str], settings: Settings) -> Iterator[Process]:
    """A process for each target of each record in these files, folders or globs."""
    return logged_processes(paths, settings, HiveTranslator, _records)


def _records(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, start=1):
        if "LineageLogger" not in line and "version" not in line:
            continue
        if found := _RECORD.match(line):
            # A layout may put more after the message. The blanks keep an error's column true.
            end = line.rfind("]}") + 2 if "]}" in line else None
            yield number, " " * found.end() + line[found.end() : end]
        elif line.startswith("{") and (found := _ESCAPED.search(line)):
            yield number, re.sub(r'\\(["\\/])', r"\1", found[0][1:].removesuffix('"'))
