"""A room's link: our page, or the folder that its game names."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from astragal.api.http import static
from astragal.api.http.middleware import gateway_of
from astragal.api.http.responses import response
from astragal.node import records
from astragal.refusal import Refused
from astragal.room.pages import page_of

_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


async def link(request: Request) -> Response:
    if (own := await _own_page(request)) is None:
        return await static.page(request)
    # Below the slash, the page's relative links lead into its folder, under any prefix.
    query = f"?{request.url.query}" if request.url.query else ""
    return response(b"", status=307, headers={"Location": f"./{own[0]}/{query}"})


async def file(request: Request) -> Response:
    name, own = request.path_params["name"], await _own_page(request)
    if own is None and not name:
        return await static.page(request)
    if own is None or any(part.startswith(".") for part in name.split("/")):
        raise HTTPException(404)
    # It refuses whatever leads out of the folder, by a link too.
    reply = await StaticFiles(directory=own[1]).get_response(name or "index.html", request.scope)
    reply.headers.update(_HEADERS)
    return reply


async def _own_page(request: Request) -> tuple[str, Path] | None:
    """The room's id and its game's folder. If the room cannot be read, our page says why."""
    context = gateway_of(request).node.context
    folders = {name: folder for name, known in context.games.items() if (folder := page_of(known.game))}
    if not folders:
        return None
    try:
        config, _ = await records.peek(context, request.path_params["room"])
    except Refused:
        return None
    return (config.id, folders[config.game]) if config.game in folders else None
