"""Takes a reading of a repository from `parse`, a part at a time."""

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from spark_lineage.settings.store import MAX_BODY
from spark_lineage.sinks.declarations import OFFER, ROUTE, TAKEN_UP
from spark_lineage.store.store import Store
from spark_lineage.store.writing.receiving import understood_parcel
from spark_lineage.web.bodies import read_body
from spark_lineage.web.routes import as_json

_EVENTS = "/api/v1/lineage"


def declarations(store: Store) -> APIRouter:
    router = APIRouter()

    @router.post(_EVENTS + ROUTE, status_code=201)
    async def declare(request: Request) -> Response:
        """Take a process of one reading, or the manifest, with which they all take effect."""
        body = await read_body(request, store.settings[MAX_BODY])
        notes = await run_in_threadpool(lambda: store.declare([understood_parcel(body)]))
        return as_json({"notes": notes}, 201)

    return router


def offer_taken_up(request: Request) -> Response | None:
    """The answer to a sender that could give its scope. It needs no token, and stores nothing."""
    if OFFER not in request.headers or request.scope["path"] != _EVENTS:
        return None
    return as_json({"error": f"send this with its scope to {_EVENTS}{ROUTE}"}, TAKEN_UP)
