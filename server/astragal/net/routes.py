"""The HTTP routes, and which sites' pages may use the server."""

import hmac
import re
from urllib.parse import parse_qsl, unquote

from websockets.http11 import Request, Response

from astragal.net.metrics import Metrics
from astragal.net.responses import json_response, refusal_response, response
from astragal.net.service import Service
from astragal.net.static import StaticFiles
from astragal.node import records
from astragal.node.jobs import as_refusal
from astragal.refusal import Refused

_RECORD = re.compile(r"/api/rooms/([^/]+)/record")
_ROOM_LINK = re.compile(r"/r/[^/]+/?")
_SEQ = re.compile(r"[0-9]{1,15}")
_TEXT = "text/plain; charset=utf-8"


class Routes:
    def __init__(self, service: Service, metrics: Metrics) -> None:
        self._service = service
        self._metrics = metrics
        self._static = StaticFiles()
        origins = service.settings.allow_origins
        self._any_origin = not origins or "*" in origins

    def refuse_websocket(self, request: Request) -> Response | None:
        if self._service.draining:
            return refusal_response(Refused("unavailable", "this node is shutting down"))
        origin = _header(request, "Origin")
        if origin and not self._allows(origin) and origin.partition("://")[2] != _header(request, "Host"):
            return refusal_response(
                Refused("forbidden", "pages of this origin may not connect: see --allow-origin")
            )
        return None

    async def respond(self, request: Request, address: str) -> Response:
        path, _, query = request.path.partition("?")
        shared = path.startswith("/api/") or path == "/astragal.js"
        try:
            if request.method == "OPTIONS" and shared:
                reply = response(200, b"", _TEXT)
                reply.headers["Access-Control-Allow-Headers"] = "Authorization"
                reply.headers["Access-Control-Allow-Methods"] = "GET, HEAD"
            elif request.method not in ("GET", "HEAD"):
                raise Refused("method_not_allowed", "this server takes GET and HEAD requests")
            elif path.startswith("/api/"):
                self._service.addresses.api_request(address)
                reply = json_response(await self._api(request, path, dict(parse_qsl(query))))
            else:
                reply = self._page(request, path)
        except Exception as error:
            reply = refusal_response(as_refusal(error, "an HTTP request"))
        if shared:
            self._share(reply, _header(request, "Origin"))
        if request.method == "HEAD":
            reply.body = b""
        return reply

    def _page(self, request: Request, path: str) -> Response:
        if path == "/healthz":
            return response(200, b"ok\n", _TEXT)
        if path == "/readyz":
            if self._service.draining:
                raise Refused("unavailable", "this node is shutting down")
            if not self._service.node.context.heartbeat.redis_answers():
                raise Refused("unavailable", "Redis is not answering")
            return response(200, b"ready\n", _TEXT)
        if path == "/metrics":
            wanted = self._service.settings.metrics_token
            if wanted and not hmac.compare_digest(_bearer(request).encode(errors="replace"), wanted.encode()):
                raise Refused("unauthorized", "the bearer token is not the one for /metrics")
            return response(200, *self._metrics.render())
        if path == "/" or _ROOM_LINK.fullmatch(path):
            name = "index.html"
        elif path == "/astragal.js" or path.startswith("/web/"):
            name = path.removeprefix("/web").removeprefix("/")
        else:
            raise Refused("not_found", "there is no such page")
        return self._static.respond(
            name, path, _header(request, "If-None-Match"), _header(request, "Accept-Encoding")
        )

    async def _api(self, request: Request, path: str, query: dict[str, str]) -> object:
        node = self._service.node
        if path == "/api/rooms":
            return await node.lobby.page(query.get("game"), query.get("status"), query.get("cursor"))
        if path == "/api/results":
            if self._service.tokens.verify(_bearer(request)).get("admin") is not True:
                raise Refused("forbidden", "results need a token with `admin: true`")
            return await records.results(node.context, query.get("cursor"))
        if wanted := _RECORD.fullmatch(path):
            since = query.get("since", "0")
            if not _SEQ.fullmatch(since):
                raise Refused("bad_request", "`since` must be a whole number, 0 or more")
            return await records.record(node.context, unquote(wanted[1]), int(since))
        raise Refused("not_found", "there is no such route")

    def _allows(self, origin: str) -> bool:
        return self._any_origin or origin.lower() in self._service.settings.allow_origins

    def _share(self, reply: Response, origin: str) -> None:
        if self._any_origin:
            reply.headers["Access-Control-Allow-Origin"] = "*"
            return
        reply.headers["Vary"] = "Origin"
        if self._allows(origin):
            reply.headers["Access-Control-Allow-Origin"] = origin.lower()


def _header(request: Request, name: str) -> str:
    return ", ".join(request.headers.get_all(name))


def _bearer(request: Request) -> str:
    scheme, _, token = _header(request, "Authorization").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Refused("unauthorized", "this route needs the header `Authorization: Bearer TOKEN`")
    return token.strip()
