"""A job's settings, rebuilt from what the tap recorded of each place that gives them."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.settings.loading import SPARK_PREFIX, flattened, settings_table
from spark_lineage.settings.openlineage import OPENLINEAGE_NAMESPACE
from spark_lineage.settings.values import anchored, declared

log = logging.getLogger(__name__)


def job_settings(header: Mapping[str, Any], *, warn: bool = False) -> Settings:
    """A wrong setting is left out: by now the job has run, and its lineage is worth more."""
    recorded = header["settings"]
    settings = Settings(root=Path(header["root"]))
    for where, folder, name, value in _given(recorded, Path(header["directory"])):
        try:
            # The tap blanks what looks like a secret. Any text makes Settings say where one goes.
            secret = name in declared() and declared()[name].secret
            settings.updated({name: "" if secret else value}, where)
            if value is not None:
                settings = settings.updated({name: anchored(name, value, folder)})
        except UsageError as error:
            if warn:
                log.warning("%s (ignored)", error)
    namespace = header.get("parent", {}).get("spark.openlineage.namespace")
    if namespace and OPENLINEAGE_NAMESPACE not in settings:
        settings = settings.updated({OPENLINEAGE_NAMESPACE.name: namespace})
    return settings


def _given(recorded: Mapping[str, Any], directory: Path) -> Iterator[tuple[str, Path, str, Any]]:
    if file := recorded["file"]:
        values = recorded["values"]
        if recorded.get("text"):  # the driver had no Python to parse it
            try:
                values = settings_table(Path(file), recorded["text"])
            except UsageError as error:
                log.warning("%s (only its plain lines are used)", error)
        for name, value in flattened(values):
            if isinstance(value, dict):  # the tap has emptied a variable that is named as a secret
                value = {key: item for key, item in value.items() if item is not None}
            yield file, Path(file).parent, name, value
    for setting in declared().values():
        if not setting.secret and (value := recorded["environment"].get(setting.variable)):
            yield setting.variable, directory, setting.name, value
    for key, value in recorded["properties"].items():
        yield key, directory, key.removeprefix(SPARK_PREFIX), value
