"""The HTTP API."""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from spark_lineage.collector import fewer_collections
from spark_lineage.errors import UsageError
from spark_lineage.graph import Direction, Tag
from spark_lineage.graph.traversal import How
from spark_lineage.store import drawing
from spark_lineage.store.impact_formats import formatted
from spark_lineage.store.reading import columns, details, history, lineage, nodes, overview, search
from spark_lineage.store.reading.impact import impact
from spark_lineage.store.reading.lookup import find, with_ids
from spark_lineage.store.reading.neighbours import DIRECTIONS, SIDES
from spark_lineage.store.reading.view import CAP
from spark_lineage.store.store import Store
from spark_lineage.store.values import Json, iso, read_time
from spark_lineage.web.access import RequestError

Count = Annotated[int, Query(ge=0, le=CAP)]
Positive = Annotated[int, Query(ge=1, le=CAP)]
Offset = Annotated[int, Query(ge=0, le=1 << 31)]
Amount = Annotated[int | None, Query(ge=0)]
Many = Annotated[tuple[str, ...], Query(max_length=500)]
Form = Annotated[Literal["json", "text", "mermaid", "dot"], Query(alias="format")]

_LONGEST_TRACE = 50_000
_EXPANSION = re.compile(r"(\w+):(inputs|outputs):(\d{1,6})")


def as_json(answer: Any, status: int = 200) -> Response:
    # Plain dumps is several times faster than FastAPI's encoder, and copes with any text.
    return Response(
        json.dumps(answer, separators=(",", ":")), status, media_type="application/json"
    )


def _drawn(answer: Json, form: str, direction: Direction) -> Response:
    if form == "json":
        return as_json(answer)
    text = drawing.draw(answer, form, direction).encode(errors="backslashreplace")
    return Response(text, media_type="text/plain")


def _limits(expansions: Sequence[str]) -> nodes.Limits:
    directions = {side: direction for direction, side in SIDES.items()}
    matches = [_EXPANSION.fullmatch(text) for text in expansions]
    if not all(matches):
        raise RequestError(400, "expand must be ID:inputs:N or ID:outputs:N", "expand")
    return {(match[1], directions[match[2]]): int(match[3]) for match in matches if match}


def routes(store: Store, tags: Sequence[Tag]) -> APIRouter:
    router = APIRouter(prefix="/api/v1")
    # An overview reads the whole graph, so the latest is kept until the store changes.
    overviews: dict[tuple[str, int | None], overview.Overview] = {}

    def viewing(at: str | None) -> Any:
        try:
            return store.view(read_time(at) if at else None)
        except UsageError as error:
            raise RequestError(400, str(error), "at") from None

    @router.get("/graph")
    def graph(
        node: str | None = None,
        depth: Count = 3,
        limit: Count = 3,
        expand: Many = (),
        direct: bool = False,
        cap: Positive = CAP,
        hidden: bool = False,
        shortcuts: bool = True,
        at: str | None = None,
    ) -> Response:
        """Both sides of a node, on demand. Without a node, everything."""
        with viewing(at) as view:
            if node is None:
                return as_json(nodes.everything(view, cap, shortcuts=shortcuts))
            answer = lineage.lineage(
                view,
                node,
                DIRECTIONS,
                depth=depth,
                limit=limit,
                limits=_limits(expand),
                direct=direct,
                tags=tags,
                cap=cap,
                hidden=hidden,
                shortcuts=shortcuts,
            )
        return as_json(answer)

    @router.get("/trace")
    def trace(node: str, at: str | None = None) -> Response:
        """A column's whole path both ways, without tags. The page chooses what to draw of it."""
        with viewing(at) as view, fewer_collections():
            return as_json(columns.traced(view, find(view, node), DIRECTIONS, cap=_LONGEST_TRACE))

    @router.get("/overview")
    def databases(database: str | None = None, at: str | None = None) -> Response:
        """The databases and the flows between them, or the datasets of one database."""
        with viewing(at) as view:
            key = history.revision(view), view.at
            found = overviews.get(key) or overview.Overview(view)
            overviews.clear()
            overviews[key] = found
            return as_json(found.members(view, database) if database else found.summary(tags))

    def add_walk(direction: Direction) -> None:
        @router.get(f"/{direction}", name=direction, description=f"All that is {direction}.")
        def walk(
            node: str,
            depth: Count = CAP,
            limit: Count = CAP,
            direct: bool = False,
            form: Form = "json",
            at: str | None = None,
        ) -> Response:
            with viewing(at) as view:
                answer = lineage.lineage(
                    view, node, [direction], depth=depth, limit=limit, direct=direct, tags=tags
                )
            return _drawn(answer, form, direction)

    for direction in DIRECTIONS:
        add_walk(direction)

    @router.get("/impact")
    def affected(
        node: str,
        how: Annotated[tuple[How, ...], Query()] = (),
        distance: Amount = None,
        match: str = "",
        limit: Amount = None,
        form: Annotated[Literal["json", "text", "csv", "markdown"], Query(alias="format")] = "json",
        at: str | None = None,
    ) -> Response:
        """Every column, dataset, job and reader that a change would affect. It has no cap."""
        with viewing(at) as view:
            answer = impact(view, node, how=how, distance=distance, match=match, limit=limit)
        kind = {"json": "application/json", "text": "text/plain"}.get(form, f"text/{form}")
        return Response(formatted(answer, form), media_type=kind)

    @router.get("/path")
    def path(source: str, target: str, form: Form = "json", at: str | None = None) -> Response:
        """How one column reaches another. It has no nodes if it does not."""
        with viewing(at) as view:
            return _drawn(lineage.path(view, source, target, tags), form, "downstream")

    @router.get("/nodes")
    def several(ids: Annotated[Many, Query(alias="id")] = (), at: str | None = None) -> Response:
        """The details of the nodes with these ids."""
        with viewing(at) as view:
            return as_json({"nodes": details.details(view, with_ids(view, ids), tags)})

    @router.get("/nodes/{name:path}")
    def one(name: str, at: str | None = None) -> Response:
        """The details of a node, by id, name or DataZone source identifier."""
        with viewing(at) as view:
            return as_json(details.details(view, [find(view, name).node], tags)[0])

    @router.get("/history")
    def versions(node: str, limit: Positive = 50, at: str | None = None) -> Response:
        with viewing(at) as view:
            return as_json(history.history(view, find(view, node).node, limit))

    @router.get("/compare")
    def compare(node: str, first: int, second: int) -> Response:
        """Two versions, by their numbers."""
        with viewing(None) as view:
            return as_json(history.compare(view, find(view, node).node, first, second))

    @router.get("/runs")
    def runs(
        node: str, limit: Positive = 50, offset: Offset = 0, at: str | None = None
    ) -> Response:
        """A page of the runs of a process, or of those that wrote a dataset, newest first."""
        with viewing(at) as view:
            return as_json(history.runs(view, find(view, node).node, limit=limit, offset=offset))

    @router.get("/search")
    def matching(
        q: str = "",
        deleted: bool = False,
        limit: Positive = 50,
        offset: Offset = 0,
        kind: search.Kind | None = None,
        at: str | None = None,
    ) -> Response:
        """Datasets, columns and processes by a part of their name, and columns by `#tag`."""
        with viewing(at) as view:
            found = search.search(
                view, q, deleted=deleted, limit=limit, offset=offset, kind=kind, tags=tags
            )
            lineage.name_outputs(view, found["results"])
        return as_json(found)

    @router.get("/revision")
    def revision() -> Response:
        """A text that differs once anything in the store has changed."""
        with viewing(None) as view:
            return as_json({"revision": history.revision(view)})

    @router.get("/events/{event_id}")
    def event(event_id: str) -> Response:
        with viewing(None) as view:
            return as_json(details.event(view, event_id))

    @router.get("/moments")
    def moments() -> Response:
        """The latest times at which the graph changed, and before which runs were pruned."""
        with viewing(None) as view:
            return as_json(
                {"moments": list(map(iso, history.moments(view))), **history.pruned(view)}
            )

    return router
