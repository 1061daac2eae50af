"""The HTTP routes."""

import functools
import hmac
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from astragal.api.http import (
    admin,
    events,
    gear,
    leaderboards,
    openapi,
    players,
    reading,
    reviews,
    room_pages,
    rooms,
    static,
)
from astragal.api.http.middleware import bearer, gateway_of, path_of
from astragal.api.http.responses import refusal_response, response
from astragal.api.http.route import Call, Routes
from astragal.api.http.routing import paths
from astragal.refusal import Refused

API = Routes(
    [
        *reading.routes,
        *rooms.routes,
        *admin.routes,
        *events.routes,
        *leaderboards.routes,
        *players.routes,
        *gear.routes,
        *reviews.routes,
    ]
)


@API.add("GET", "/api/openapi.json", "anyone")
async def describe(call: Call) -> dict[str, Any]:
    """This document."""
    return _document()


@functools.cache
def _document() -> dict[str, Any]:
    return openapi.document(API)


async def health(request: Request) -> Response:
    return response(b"ok\n")


async def readiness(request: Request) -> Response:
    gateway = gateway_of(request)
    if gateway.draining:
        raise Refused("unavailable", "this node is shutting down")
    if not gateway.node.context.heartbeat.redis_answers():
        raise Refused("unavailable", "Redis is not answering")
    if gateway.node.memory.refuses_to_store:
        raise Refused("unavailable", "Redis refuses to store")
    return response(b"ready\n")


async def metrics(request: Request) -> Response:
    gateway = gateway_of(request)
    wanted = gateway.settings.metrics_token
    if wanted and not hmac.compare_digest(bearer(request).encode("latin-1"), wanted.encode()):
        raise Refused("unauthorized", "the bearer token is not the one for /metrics")
    return response(*gateway.metrics.render())


async def not_a_handshake(request: Request) -> Response:
    return response(b"This address takes a websocket.\n", status=426, headers={"Upgrade": "websocket"})


ROUTES = [
    Route("/", static.page),
    Route("/r/{room}", room_pages.link),
    Route("/r/{room}/{name:path}", room_pages.file),
    Route("/admin", static.console),
    Route("/admin/", static.console),
    Route("/astragal.js", static.sdk),
    Route("/web/{name:path}", static.file),
    Route("/healthz", health),
    Route("/readyz", readiness),
    Route("/metrics", metrics),
    *paths(API),
    Route("/ws", not_a_handshake),
]


async def no_route(request: Request, error: Exception) -> Response:
    """The router's own refusals, in the shape of ours."""
    if isinstance(error, HTTPException) and error.headers and "Allow" in error.headers:
        methods = ", ".join(sorted(error.headers["Allow"].split(", ")))
        reply = refusal_response(Refused("method_not_allowed", f"this route takes {methods}"))
        reply.headers["Allow"] = methods
        return reply
    kind = "route" if path_of(request).startswith("/api/") else "page"
    if kind == "page" and "text/html" in request.headers.get("Accept", ""):
        return static.no_page(request)
    return refusal_response(Refused("not_found", f"there is no such {kind}"))
