"""Sends one reading of a repository so that a store can apply it whole.

Each process travels alone, as any other does, and says which reading it is a part of. The last
one also carries the manifest, which lists what each file declares.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.settings.general import TO
from spark_lineage.sinks import registry

Json = dict[str, Any]

#: Carries the manifest of a reading that has no process. It makes no event for a catalog.
_NOTHING = Process(id="0", job="", engine="spark", operation="DROP", evidence="declared")


@dataclass(frozen=True, slots=True, kw_only=True)
class ScopedProcess(Process):
    """A part of a reading. Its JSON form is that of the process alone."""

    #: "reading", its "place" in that unless it is no real process, and in the last "manifest".
    scope: Mapping[str, Any] = field(compare=False, repr=False)


def scoped(process: Process, scope: Mapping[str, Any]) -> ScopedProcess:
    values = {each.name: getattr(process, each.name) for each in fields(Process)}
    return ScopedProcess(**values, scope=scope)


def may_mirror(url: str) -> bool:
    """Whether it is a store, or may be a store's server."""
    is_server = registry.scheme_of(url).startswith("openlineage+http")
    return is_server or registry.is_store(url)


def in_scope(
    chunks: Iterable[list[Process]],
    settings: Settings,
    reading: Json,
    manifest: Callable[[], Json],
) -> Iterator[tuple[list[Process], Settings]]:
    """A route for `deliver`. The manifest is asked for once the chunks have ended."""
    urls = registry.destinations(settings)
    mirrors = {url: settings.updated({TO.name: [url]}) for url in urls if may_mirror(url)}
    others = settings.updated({TO.name: [url for url in urls if url not in mirrors]})
    places = itertools.count()
    last: dict[str, list[ScopedProcess]] = {url: [] for url in mirrors}
    for chunk in chunks:
        yield chunk, others
        parts = [scoped(each, {"reading": reading, "place": next(places)}) for each in chunk]
        for url, only in mirrors.items():
            taken = [*last[url], *(p for p in parts if registry.as_taken(url, p, settings))]
            last[url] = taken[-1:]
            yield list(taken[:-1]), only
    listed = manifest()
    for url, only in mirrors.items():
        [end] = last[url] or [scoped(_NOTHING, {"reading": reading})]
        yield [replace(end, scope={**end.scope, "manifest": listed})], only
