"""The routes that `dev` adds to a node's, and the rules for all of them."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from astragal.api.http.responses import refusal_response
from astragal.dev.news import News
from astragal.dev.playground import Asked, Playground, trouble_of
from astragal.refusal import Refused
from astragal_web import PAGE, PLAYGROUND, SDK

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_POLICY = {"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'"}
_SCRIPT = b'<script type="module" src="/dev/playground/reloading.js?%b"></script>'


def new_app(news: News, node: ASGIApp | None = None, playground: Playground | None = None) -> ASGIApp:
    """Without a node, every page is a blank one that shows the news."""
    questions = ("games", "show", "choose", "call", "save") if playground else ()
    return Starlette(
        routes=[
            Route("/playground", FileResponse(PLAYGROUND / "index.html", headers=_POLICY)),
            WebSocketRoute("/dev/news", news.follow),
            *(
                Route(f"/dev/{name}", partial(_answer, getattr(playground, name)), methods=["POST"])
                for name in questions
            ),
            # Laid out as in the package, so that the playground's imports hold with or without a node.
            Mount("/dev/playground", StaticFiles(directory=PLAYGROUND)),
            Mount("/dev/page", StaticFiles(directory=PAGE)),
            Route("/dev/astragal.js", FileResponse(SDK)),
            Mount("", node or _not_loaded),
        ],
        middleware=[
            Middleware(_OwnPageOnly),
            Middleware(BaseHTTPMiddleware, dispatch=partial(_with_reloading, news.save)),
        ],
    )


async def _answer(method: Callable[[Asked], Awaitable[Any]], request: Request) -> Response:
    try:
        asked = msgspec.json.decode(await request.body(), type=Asked)
    except msgspec.DecodeError as error:
        return refusal_response(Refused("bad_request", str(error)))
    try:
        answer = await method(asked)
    except BaseException as error:  # The author's code may raise anything.
        answer = {"trouble": trouble_of(error)}
    return Response(msgspec.json.encode(answer), media_type="application/json")


async def _not_loaded(scope: Scope, receive: Receive, send: Send) -> None:
    reply: ASGIApp = refusal_response(Refused("unavailable", "the game did not load: mend it, and save"))
    if scope["type"] == "websocket":
        reply = WebSocketClose()
    elif "text/html" in Headers(scope=scope).get("Accept", ""):
        reply = Response("<!doctype html><title>Astragal</title>", 503, _POLICY, "text/html")
    await reply(scope, receive, send)


async def _with_reloading(save: str, request: Request, serve: RequestResponseEndpoint) -> Response:
    """Add our script to every page, the game's own too, which must therefore come whole and plain."""
    is_page = "text/html" in request.headers.get("Accept", "")
    if is_page:
        unwanted = (b"accept-encoding", b"if-none-match", b"if-modified-since", b"range")
        request.scope["headers"] = [each for each in request.scope["headers"] if each[0] not in unwanted]
    reply: Any = await serve(request)
    reply.headers.setdefault("Cache-Control", "no-cache")
    if is_page and request.method == "GET" and reply.headers.get("Content-Type", "").startswith("text/html"):
        page = b"".join([part async for part in reply.body_iterator]) + _SCRIPT % save.encode()
        return Response(page, reply.status_code, {**reply.headers, "content-length": str(len(page))})
    return reply  # type: ignore[no-any-return]


class _OwnPageOnly:
    """The playground writes files and runs code, and any site that the author visits can call loopback."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if not _is_own(Headers(scope=scope)):
            why = "`astragal dev` answers only its own pages, at 127.0.0.1 or localhost: see `astragal serve`"
            app = refusal_response(Refused("forbidden", why)) if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send)


def _is_own(headers: Headers) -> bool:
    """Another site may point its name at this machine, so the host counts as well as the origin."""
    host = ",".join(headers.getlist("Host"))
    # An image or a script comes with no origin. A link from elsewhere is only the author arriving.
    is_borrowed = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    return (
        bool(_LOOPBACK.fullmatch(host))
        and headers.getlist("Origin") in ([], [f"http://{host}"])
        and (not is_borrowed or headers.get("Sec-Fetch-Dest") == "document")
    )
