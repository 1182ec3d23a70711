"""Serves a store: the page, the queries, and a door for OpenLineage events."""

from __future__ import annotations

import contextlib
import socket
import sys
import webbrowser
from collections.abc import Awaitable, Callable

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from spark_lineage import __version__
from spark_lineage.errors import LineageError, UsageError
from spark_lineage.graph.policy_file import load_tags
from spark_lineage.settings import Settings
from spark_lineage.sinks.base import Unavailable
from spark_lineage.sources.openlineage.parts import MalformedEvent
from spark_lineage.store.reading.view import NotFound
from spark_lineage.store.store import Store
from spark_lineage.web.access import Access, RequestError
from spark_lineage.web.declarations import declarations, offer_taken_up
from spark_lineage.web.intake import intake
from spark_lineage.web.page import assemble
from spark_lineage.web.routes import as_json, routes

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def make_app(
    store: Store, settings: Settings, *, host: str = "127.0.0.1", tour: bool = False
) -> FastAPI:
    access = Access.of(settings, host)
    # FastAPI's documentation pages load scripts from the internet.
    app = FastAPI(
        title="spark-lineage",
        version=__version__,
        openapi_url="/api/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
    )
    app.include_router(intake(store))
    app.include_router(declarations(store))
    app.include_router(routes(store, load_tags(settings)))
    page = assemble({"tour": tour})

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    def index() -> Response:
        return HTMLResponse(page)

    @app.middleware("http")
    async def guard(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        try:
            if (response := offer_taken_up(request)) is None:
                access.admit(request.method, request.scope["path"], request.headers)
                response = await proceed(request)
        except RequestError as error:
            response = _failure(request, error)
        response.headers.update(_HEADERS)
        return response

    app.add_exception_handler(LineageError, _failure)
    app.add_exception_handler(RequestValidationError, _failure)
    app.add_exception_handler(HTTPException, _failure)
    return app


def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        asked = f"{request.method} {request.scope['path']}"
        message = f"there is no {asked}: /api/v1/openapi.json lists what there is"
        response = as_json({"error": message}, error.status_code)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        field = str(problem["loc"][1])
        return as_json({"error": f"{field}: {problem['msg']}", "field": field}, 400)
    if isinstance(error, MalformedEvent | RequestError) and error.field is not None:
        return as_json({"error": str(error), "field": error.field}, 400)
    statuses = (s for kind, s in ((NotFound, 404), (Unavailable, 503)) if isinstance(error, kind))
    status = error.status if isinstance(error, RequestError) else next(statuses, 400)
    response = as_json({"error": str(error)}, status)
    response.headers.update(
        {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}.get(status, {})
    )
    return response


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise UsageError(f"cannot listen on {host}:{port}: {cause}; try another --port") from None
    # Each answer would otherwise wait 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_of(app: FastAPI) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=10)
    )


def serve(
    store: Store,
    settings: Settings,
    *,
    host: str = "127.0.0.1",
    port: int = 8765,
    open_browser: bool = False,
    tour: bool = False,
) -> None:
    """Until it is interrupted. Port 0 is any free port."""
    app = make_app(store, settings, host=host, tour=tour)
    with listen(host, port) as listener, contextlib.suppress(KeyboardInterrupt):
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        print(f"Serving {store.url} at {url} (Ctrl-C to stop)", file=sys.stderr, flush=True)
        if warning := Access.of(settings, host).warning:
            print(f"warning: {warning}", file=sys.stderr, flush=True)
        if open_browser:
            webbrowser.open(url)
        server_of(app).run([listener])
