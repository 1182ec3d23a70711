"""Reads Impala's logs, which hold nothing but records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.sources.impala_log.records import Translator
from spark_lineage.sources.lineage_log.reading import json_texts, logged_processes


def read_logs(paths: Sequence[str], settings: Settings) -> Iterator[Process]:
    """One process for each record in these files, folders or globs."""
    return logged_processes(paths, settings, Translator, json_texts)
