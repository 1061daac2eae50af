"""HTTP responses."""

import email.utils
import math
from collections.abc import Mapping
from http import HTTPStatus

import msgspec
import orjson
from starlette.responses import Response

from astragal.refusal import Refused

_STATUS_OF_CODE = {
    "bad_request": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "no_room": 404,
    "unknown_game": 404,
    "method_not_allowed": 405,
    "gone": 410,
    "too_large": 413,
    "key_reused": 422,
    "rate_limited": 429,
    "too_many": 429,
    "internal": 500,
    "unavailable": 503,
}
_CONFLICT = 409
"""Every other refusal is of something that the room's state does not allow."""


def response(
    body: bytes,
    content_type: str = "text/plain; charset=utf-8",
    status: int = 200,
    headers: Mapping[str, str] | None = None,
) -> Response:
    usual = {"Content-Type": content_type, "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return Response(body, status, {**usual, **(headers or {})})


def json_response(value: object, status: int = 200) -> Response:
    body = orjson.dumps(value, default=lambda struct: orjson.Fragment(msgspec.json.encode(struct)))
    return response(body, "application/json", status)


def refusal_response(refusal: Refused) -> Response:
    reply = json_response(refusal.fields(), _STATUS_OF_CODE.get(refusal.code, _CONFLICT))
    if refusal.retry_after is not None:
        reply.headers["Retry-After"] = str(math.ceil(refusal.retry_after))
    if refusal.code == "unauthorized":
        reply.headers["WWW-Authenticate"] = "Bearer"
    if refusal.code == "too_large":
        reply.headers["Connection"] = "close"  # Or the rest of the body would have to be read.
    return reply


def last_words(refusal: Refused) -> bytes:
    """A refusal as it travels, for a connection that ends before it reaches the application."""
    reply = refusal_response(refusal)
    reply.headers.update({"Date": email.utils.formatdate(usegmt=True), "Connection": "close"})
    lines = [f"HTTP/1.1 {reply.status_code} {HTTPStatus(reply.status_code).phrase}"]
    lines += [f"{name}: {value}" for name, value in reply.headers.items()]
    return "\r\n".join([*lines, "", ""]).encode() + reply.body
