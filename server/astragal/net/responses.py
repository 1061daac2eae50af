"""HTTP responses."""

import email.utils
import math
from http import HTTPStatus

import orjson
from websockets.datastructures import Headers
from websockets.http11 import Response

from astragal.refusal import Refused

_STATUS_OF_CODE = {
    "bad_request": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "no_room": 404,
    "unknown_game": 404,
    "method_not_allowed": 405,
    "rate_limited": 429,
    "too_many": 429,
    "unavailable": 503,
}


def response(status: int, body: bytes, content_type: str, cache: str = "no-store") -> Response:
    headers = Headers()
    headers["Date"] = email.utils.formatdate(usegmt=True)
    headers["Connection"] = "close"
    headers["Content-Type"] = content_type
    headers["Content-Length"] = str(len(body))
    headers["Cache-Control"] = cache
    headers["X-Content-Type-Options"] = "nosniff"
    return Response(status, HTTPStatus(status).phrase, headers, body)


def json_response(value: object, status: int = 200) -> Response:
    return response(status, orjson.dumps(value), "application/json")


def refusal_response(refusal: Refused) -> Response:
    reply = json_response(refusal.fields(), _STATUS_OF_CODE.get(refusal.code, 500))
    if refusal.retry_after is not None:
        reply.headers["Retry-After"] = str(math.ceil(refusal.retry_after))
    if reply.status_code == HTTPStatus.UNAUTHORIZED:
        reply.headers["WWW-Authenticate"] = "Bearer"
    if reply.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        reply.headers["Allow"] = "GET, HEAD"
    return reply
