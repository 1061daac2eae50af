"""The web client's files."""

import hashlib
from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable

from websockets.http11 import Response

from astragal.net.responses import response
from astragal.refusal import Refused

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


class StaticFiles:
    def __init__(self) -> None:
        # Listed once, so a request can only ever name one of these.
        self._files = dict(_walk(files("astragal_client") / "web", ""))

    def respond(self, name: str, known_tags: str) -> Response:
        if name not in self._files:
            raise Refused("not_found", "there is no such file")
        body = self._files[name].read_bytes()
        tag = f'"{hashlib.sha256(body).hexdigest()[:20]}"'
        reply = response(304 if tag in known_tags else 200, body, _TYPES[name.rpartition(".")[2]], "no-cache")
        if reply.status_code == 304:
            reply.body = b""
        reply.headers["ETag"] = tag
        reply.headers["Content-Security-Policy"] = _POLICY
        reply.headers["Referrer-Policy"] = "no-referrer"  # A room's link is its invitation.
        return reply


def _walk(folder: Traversable, path: str) -> Iterator[tuple[str, Traversable]]:
    for item in folder.iterdir():
        if item.is_dir():
            yield from _walk(item, f"{path}{item.name}/")
        elif item.name.rpartition(".")[2] in _TYPES:
            yield path + item.name, item
