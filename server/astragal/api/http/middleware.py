"""What holds for every HTTP request: the limits, the shape of an error, and which sites may read it."""

import contextlib

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from astragal.api.gateway import Gateway
from astragal.api.http.responses import refusal_response, response
from astragal.api.limits import allows_origin
from astragal.config import Settings
from astragal.refusal import Refused, as_refusal

LARGEST_BODY = 64 * 1024
ALREADY_COUNTED = "astragal.counted"
"""In a request's state: its connection already counts against its address."""
UNCOUNT = "astragal.uncount"
"""In a request's state: a function after which its connection no longer does."""

LOCAL = "astragal.local"
"""In a request's scope: it comes from code in this process."""

_HEALTH_ROUTES = ("/healthz", "/readyz")
_IS_BACKEND = "astragal.is_backend"
_PREFLIGHT = {
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Idempotency-Key",
    "Access-Control-Allow-Methods": "GET, HEAD, POST, PUT, DELETE",
}


def gateway_of(request: HTTPConnection) -> Gateway:
    gateway: Gateway | None = request.app.state.gateway
    if gateway is None:
        raise Refused("unavailable", "this server is not running: it runs inside `async with server`")
    return gateway


def peer_of(request: HTTPConnection) -> str:
    return request.client.host if request.client else ""


def address_of(request: HTTPConnection) -> str:
    return gateway_of(request).addresses.client(peer_of(request), request.headers.getlist("X-Forwarded-For"))


def bearer(request: Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Refused("unauthorized", "this route needs the header `Authorization: Bearer TOKEN`")
    return token.strip()


def is_local(request: Request) -> bool:
    return LOCAL in request.scope


def is_backend(request: Request) -> bool:
    """A backend is trusted, and one address of it speaks for every player, so no limit holds it back."""
    if is_local(request):
        return True
    if _IS_BACKEND not in request.scope:
        try:
            claims = gateway_of(request).tokens.verify(bearer(request))
        except Refused:
            claims = {}
        request.scope[_IS_BACKEND] = claims.get("manage") is True
    return bool(request.scope[_IS_BACKEND])


def path_of(request: Request) -> str:
    """Without the prefix under which the application is mounted."""
    path: str = request.scope["path"]
    return path.removeprefix(request.scope.get("root_path", ""))


class CommonRules:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope, receive)
        is_shared = path_of(request).startswith("/api/") or path_of(request) == "/astragal.js"
        if is_shared:
            send = self._with_cors(send, request.headers.get("Origin", ""))
        try:
            if is_shared and request.method == "OPTIONS":
                await response(b"", headers=_PREFLIGHT)(scope, receive, send)
            else:
                await self._answer_within_limits(request, send)
        except ClientDisconnect:
            pass
        except Exception as error:
            await refusal_response(as_refusal(error, "an HTTP request"))(scope, receive, send)

    async def _answer_within_limits(self, request: Request, send: Send) -> None:
        gateway = gateway_of(request)
        shares = None if path_of(request) in _HEALTH_ROUTES or is_backend(request) else gateway.shares
        state = request.scope.get("state", {})
        if UNCOUNT in state and is_backend(request):
            state[UNCOUNT]()
        with contextlib.ExitStack() as stack:
            if shares:
                address = address_of(request)
                if not state.get(ALREADY_COUNTED):
                    gateway.addresses.connect(address)
                    stack.callback(gateway.addresses.disconnect, address)
                await shares.pace_http(address)
            receive = await _read_body(request)
            gateway.http_requests += 1
            try:
                await self._app(request.scope, receive, send)
            finally:
                gateway.http_requests -= 1

    def _with_cors(self, send: Send, origin: str) -> Send:
        async def send_with_cors(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if allows_origin(self._settings, "*"):
                    headers["Access-Control-Allow-Origin"] = "*"
                else:
                    headers.add_vary_header("Origin")
                    if allows_origin(self._settings, origin):
                        headers["Access-Control-Allow-Origin"] = origin.lower()
            await send(message)

        return send_with_cors


async def _read_body(request: Request) -> Receive:
    """Read it all now, and return a `receive` that hands it to the route.

    Starlette's own limit is not used because it answers in plain text.
    """
    too_large = Refused("too_large", f"a request's body may have at most {LARGEST_BODY} bytes")
    if int(request.headers.get("Content-Length") or 0) > LARGEST_BODY:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise too_large
    unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    return receive
