"""The web client's files."""

import gzip
import hashlib
from functools import lru_cache

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from astragal.api.http.middleware import path_of
from astragal.api.http.responses import response
from astragal_web import PAGE, SDK

_TYPES = {
    "html": "text/html; charset=utf-8",
    "js": "text/javascript; charset=utf-8",
    "css": "text/css; charset=utf-8",
    "svg": "image/svg+xml",
    "png": "image/png",
    "webmanifest": "application/manifest+json",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# Listed once, so a request can only ever name one of these.
_FILES = {path.relative_to(PAGE).as_posix(): path for path in PAGE.rglob("*") if path.suffix[1:] in _TYPES}
_FILES["astragal.js"] = SDK
_compress = lru_cache(maxsize=128)(gzip.compress)


async def page(request: Request) -> Response:
    return _respond(request, _html(request, "index.html"), "html")


async def console(request: Request) -> Response:
    """For anyone: it holds nothing, and asks for a token."""
    return _respond(request, _html(request, "admin/index.html"), "html")


def no_page(request: Request) -> Response:
    """For a browser. The page sees that its address names nothing, and says so."""
    return response(_html(request, "index.html"), _TYPES["html"], 404, {"Content-Security-Policy": _POLICY})


def _html(request: Request, name: str) -> bytes:
    # Its links are relative, so that they hold under any prefix.
    to_the_top = b"../" * (path_of(request).count("/") - 1)
    return _FILES[name].read_bytes().replace(b'"./', b'"./' + to_the_top)


async def sdk(request: Request) -> Response:
    return _respond(request, SDK.read_bytes(), "js")


async def file(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _FILES:
        raise HTTPException(404)
    kind = name.rpartition(".")[2]
    return _respond(request, _html(request, name) if kind == "html" else _FILES[name].read_bytes(), kind)


def _respond(request: Request, body: bytes, kind: str) -> Response:
    headers = {
        "Cache-Control": "no-cache",
        "Vary": "Accept-Encoding",
        "ETag": f'W/"{hashlib.sha256(body).hexdigest()[:20]}"',
        "Content-Security-Policy": _POLICY,
        "Referrer-Policy": "no-referrer",  # A room's link is its invitation.
    }
    if headers["ETag"] in ",".join(request.headers.getlist("If-None-Match")):
        return response(b"", _TYPES[kind], 304, headers)
    encodings = ",".join(request.headers.getlist("Accept-Encoding")).replace(" ", "")
    if "gzip" in encodings and "gzip;q=0," not in encodings + ",":
        body, headers["Content-Encoding"] = _compress(body), "gzip"
    return response(body, _TYPES[kind], 200, headers)
