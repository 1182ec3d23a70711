"""Lineage that was recorded while tests ran, made the same on every run and machine."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from spark_lineage.errors import UsageError
from spark_lineage.model import Dataset, Process, ProcessIds, Resolver
from spark_lineage.model.decoding import decode_dataset
from spark_lineage.model.encoding import encode_dataset
from spark_lineage.model.process import restored
from spark_lineage.settings import Settings, naming
from spark_lineage.settings.check import FOLDERS

# Group 1 is the part of the folder's name that is the same on every run.
_NUMBERED = r"(?:/popen-gw\d+)?/([^/]+?)\d*"
_TEMPORARY = (
    rf"file://.*/pytest-of-[^/]+/pytest-\d+{_NUMBERED}",
    r"file://.*/(tmp)(?:[a-z0-9_]{8}|\.[A-Za-z0-9]{10})",
    r"file://.*/(spark|junit)-?(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{6,})",
)
_END = r"(?=/|\Z)"
_VOLATILE = ("run", "steps", "sql")


def read_recording(text: str, name: str) -> Iterator[Process]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            yield Process.from_dict(json.loads(line))
        except json.JSONDecodeError as error:
            raise UsageError(
                f"{name}:{number}: not JSON ({error.msg}); a recording has one process a line"
            ) from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{name}:{number}: {error}") from None


class StableNames:
    """A temporary folder becomes `tmp://NAME`, and a path in the project becomes relative."""

    def __init__(self, settings: Settings, temporary_root: Path | None = None) -> None:
        self._resolver = naming.resolver(settings)
        self._plain = Resolver()
        own = [re.escape(f"file://{temporary_root}") + _NUMBERED] if temporary_root else []
        self._temporary = [re.compile(pattern + _END) for pattern in (*own, *_TEMPORARY)]
        self._root = self._plain.path(str(settings.root), globs=False, folded=False).name + "/"
        self._folders = [
            (re.compile(self._expression(pattern) + _END), uri.rstrip("/"))
            for pattern, uri in sorted(settings[FOLDERS].items(), key=lambda item: -len(item[0]))
        ]

    def _expression(self, pattern: str) -> str:
        name = self._plain.path(pattern, globs=False, folded=False).name
        return "[^/]*".join(map(re.escape, name.split("*")))

    def rename(self, dataset: Dataset) -> Dataset:
        if dataset.kind == "table":
            # A test's warehouse says nothing of where the table is stored in production.
            stored = dataset.location if dataset.category != "managed" else None
            location = stored and self.rename(stored)
            namespace = self._resolver.rules.namespace
            return replace(dataset, namespace=namespace, location=location, metastore=None)
        if dataset.kind != "path":
            return dataset
        local = self._local(dataset.name)
        for pattern, uri in self._folders:
            for name in (local, dataset.name):
                if found := pattern.match(name):
                    path = self._resolver.path(uri + name[found.end() :], globs=False)
                    return replace(path, format=dataset.format, schema=dataset.schema)
        if local == dataset.name:
            return dataset
        path = self._plain.path(local, globs=False)
        return replace(path, format=dataset.format, schema=dataset.schema)

    def _local(self, name: str) -> str:
        # The project may lie in a temporary folder, or hold one: the innermost counts.
        inside = len(self._root) if name.startswith(self._root) else 0
        found = [match for pattern in self._temporary if (match := pattern.match(name))]
        innermost = max(found, key=lambda match: match.end(), default=None)
        if innermost and innermost.end() >= inside:
            return f"tmp://{innermost[1]}{name[innermost.end() :]}"
        return f"file:{name[inside:]}" if inside else name


def stabilised(processes: Iterable[Process], names: StableNames) -> list[Process]:
    """Each write and read once, in an order that does not depend on the order of the tests."""
    rename = cache(lambda text: encode_dataset(names.rename(decode_dataset(json.loads(text)))))
    distinct: dict[tuple[str, str], dict[str, Any]] = {}
    for process in processes:
        if process.failed or not (process.outputs or process.operation == "SELECT"):
            continue
        record = process.to_dict()
        for volatile in _VOLATILE:
            record.pop(volatile, None)
        described = (*record["inputs"], *record["outputs"], *record.get("views", ()))
        new_names = {d["name"]: rename(json.dumps(d))["name"] for d in described}
        code = record.pop("code", {})
        record = {**_renamed(record, new_names, rename), "code": code}
        record["job"] = record["origin"]["file"] or record["job"]
        name = record["outputs"][0]["name"] if process.outputs else record["job"]
        key = name, json.dumps(_logic(record), sort_keys=True)
        known = distinct.get(key)
        if known is not None:  # two tests may have come to it through different files
            known["code"] = record["code"] = dict(sorted((known["code"] | code).items()))
        if known is None or json.dumps({**record, "id": ""}) < json.dumps({**known, "id": ""}):
            distinct[key] = record
    ids: dict[str, ProcessIds] = {}
    stable = []
    for key in sorted(distinct):
        process = restored(distinct[key])
        # Two test runs number their writes alike, so the ids that they gave may collide.
        numbering = ids.setdefault(process.job, ProcessIds(process.job))
        stable.append(
            replace(
                process,
                id=numbering.assign(process.operation, process.outputs, key),
                inputs=tuple(sorted(set(process.inputs))),
            )
        )
    return stable


def _renamed(value: Any, names: Mapping[str, str], rename: Any, key: str = "") -> Any:
    if isinstance(value, list):
        return [_renamed(item, names, rename, key) for item in value]
    if isinstance(value, dict):
        if "namespace" in value:
            return rename(json.dumps(value))
        return {name: _renamed(item, names, rename, name) for name, item in value.items()}
    if key == "message":
        for old in sorted(names, key=len, reverse=True):
            value = value.replace(old, names[old])
    return names.get(value, value) if key in ("dataset", "datasets", "table", "via") else value


def _logic(value: Any) -> Any:
    """A record without what differs when two tests run the same write."""
    if isinstance(value, list):
        return [_logic(item) for item in value]
    if isinstance(value, dict):
        incidental = ("id", "job", "origin", "changes", "message", "expression", "code")
        if "namespace" in value:
            return value["name"]
        return {key: _logic(item) for key, item in value.items() if key not in incidental}
    return value
