"""The web client's files."""

import gzip
import hashlib
from functools import lru_cache

from websockets.http11 import Response

from astragal.net.responses import response
from astragal.refusal import Refused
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
_compress = lru_cache(maxsize=128)(gzip.compress)


class StaticFiles:
    def __init__(self) -> None:
        # Listed once, so a request can only ever name one of these.
        self._files = {
            path.relative_to(PAGE).as_posix(): path for path in PAGE.rglob("*") if path.suffix[1:] in _TYPES
        } | {"astragal.js": SDK}

    def respond(self, name: str, path: str, known_tags: str, encodings: str) -> Response:
        if name not in self._files:
            raise Refused("not_found", "there is no such file")
        body = self._files[name].read_bytes()
        if name == "index.html":  # Its links are relative, so that they hold under any prefix.
            body = body.replace(b'"./', b'"./' + b"../" * (path.count("/") - 1))
        tag = f'W/"{hashlib.sha256(body).hexdigest()[:20]}"'
        compressed = "gzip" in encodings and "gzip;q=0," not in encodings.replace(" ", "") + ","
        body = _compress(body) if compressed else body
        reply = response(304 if tag in known_tags else 200, body, _TYPES[name.rpartition(".")[2]], "no-cache")
        if reply.status_code == 304:
            reply.body = b""
        if compressed:
            reply.headers["Content-Encoding"] = "gzip"
        reply.headers["Vary"] = "Accept-Encoding"
        reply.headers["ETag"] = tag
        reply.headers["Content-Security-Policy"] = _POLICY
        reply.headers["Referrer-Policy"] = "no-referrer"  # A room's link is its invitation.
        return reply
