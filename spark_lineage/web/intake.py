"""Takes OpenLineage events, one at a time or in batches."""

import json

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from spark_lineage.errors import FormatError
from spark_lineage.settings.store import MAX_BODY
from spark_lineage.sources.openlineage.parts import MalformedEvent
from spark_lineage.store.store import Store
from spark_lineage.store.values import Json
from spark_lineage.store.writing.receiving import Incoming
from spark_lineage.web.access import RequestError
from spark_lineage.web.bodies import read_body
from spark_lineage.web.routes import as_json

_LARGEST_BATCH = 10_000


def intake(store: Store) -> APIRouter:
    router = APIRouter(prefix="/api/v1")

    @router.post("/lineage", status_code=201)
    async def receive(request: Request) -> Response:
        """Take one OpenLineage event. It is in the store when the answer comes."""
        body = await read_body(request, store.settings[MAX_BODY])
        new = await run_in_threadpool(lambda: store.receive([_understood(store, body)]))
        return as_json({"new": bool(new)}, 201)

    @router.post("/lineage/batch")
    async def receive_batch(request: Request) -> Response:
        """Take a list of events. The sound ones are stored, and the answer names the others."""
        body = await read_body(request, store.settings[MAX_BODY])
        return as_json(await run_in_threadpool(_take_batch, store, body))

    return router


def _understood(store: Store, body: bytes) -> Incoming | None:
    try:
        return store.understood(body)
    except MalformedEvent:
        raise
    except FormatError as error:
        raise MalformedEvent("", f"cannot be read: {error}") from None


def _take_batch(store: Store, body: bytes) -> Json:
    sound, failed = [], []
    for index, event in enumerate(_members(body)):
        try:
            sound.append(_understood(store, event))
        except MalformedEvent as error:
            failed.append({"index": index, "reason": str(error), "retriable": False})
    store.receive(sound)
    return {
        "status": "partial_success" if failed else "success",
        "summary": {
            "received": len(sound) + len(failed),
            "successful": len(sound),
            "failed": len(failed),
            "retriable": 0,
            "non_retriable": len(failed),
        },
        "failed_events": failed,
    }


def _members(body: bytes) -> list[bytes]:
    try:
        events = json.loads(body)
        if not isinstance(events, list):
            raise RequestError(400, "a batch must be a list of events", "")
        if len(events) > _LARGEST_BATCH:
            raise RequestError(413, f"a batch may hold {_LARGEST_BATCH:,} events")
        return [json.dumps(event).encode() for event in events]
    except ValueError as error:
        raise RequestError(400, f"the batch is not JSON: {error}", "") from None
    except RecursionError:
        raise RequestError(400, "the batch is nested too deeply", "") from None
