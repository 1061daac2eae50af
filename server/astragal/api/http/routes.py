"""The HTTP routes."""

import functools
import hmac
import re
from collections.abc import Awaitable, Callable

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from astragal.api.http import static
from astragal.api.http.middleware import address_of, gateway_of, path_of
from astragal.api.http.responses import json_response, refusal_response, response
from astragal.api.shares import Client
from astragal.refusal import Refused

_SEQ = re.compile(r"[0-9]{1,15}")

_Handler = Callable[[Request], Awaitable[Response]]


def _charged(handler: _Handler) -> _Handler:
    """Sending the answer is left outside, so that a slow reader holds up nobody else at its address."""

    @functools.wraps(handler)
    async def charged(request: Request) -> Response:
        shares, address = gateway_of(request).shares, address_of(request)
        if shares is None:
            return await handler(request)
        async with shares.charging(Client(address), "other", line=(address, "other")) as cost:
            reply = await handler(request)
            cost.handled += len(reply.body)
        return reply

    return charged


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
    if wanted and not hmac.compare_digest(_bearer(request).encode("latin-1"), wanted.encode()):
        raise Refused("unauthorized", "the bearer token is not the one for /metrics")
    return response(*gateway.metrics.render())


@_charged
async def lobby(request: Request) -> Response:
    rooms, query = gateway_of(request).rooms, _query(request)
    return json_response(await rooms.lobby(query.get("game"), query.get("status"), query.get("cursor")))


@_charged
async def record(request: Request) -> Response:
    since = _query(request).get("since", "0")
    if not _SEQ.fullmatch(since):
        raise Refused("bad_request", "`since` must be a whole number, 0 or more")
    gateway = gateway_of(request)

    def reader() -> str | None:
        claims = gateway.tokens.verify(_bearer(request))
        return None if claims.get("manage") is True else str(claims["sub"])

    return json_response(await gateway.rooms.record(request.path_params["room"], int(since), reader))


@_charged
async def results(request: Request) -> Response:
    gateway = gateway_of(request)
    if gateway.tokens.verify(_bearer(request)).get("admin") is not True:
        raise Refused("forbidden", "results need a token with `admin: true`")
    return json_response(await gateway.rooms.results(_query(request).get("cursor")))


async def not_a_handshake(request: Request) -> Response:
    return response(b"This address takes a websocket.\n", status=426, headers={"Upgrade": "websocket"})


ROUTES = [
    Route("/", static.page),
    Route("/r/{room}", static.page),
    Route("/r/{room}/", static.page),
    Route("/astragal.js", static.sdk),
    Route("/web/{name:path}", static.file),
    Route("/healthz", health),
    Route("/readyz", readiness),
    Route("/metrics", metrics),
    Route("/api/rooms", lobby),
    Route("/api/rooms/{room:path}/record", record),
    Route("/api/results", results),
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
    return refusal_response(Refused("not_found", f"there is no such {kind}"))


def _query(request: Request) -> dict[str, str]:
    """A parameter that is left empty counts as not given."""
    return {name: value for name, value in request.query_params.multi_items() if value}


def _bearer(request: Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Refused("unauthorized", "this route needs the header `Authorization: Bearer TOKEN`")
    return token.strip()
