"""How a JSON route is declared. Its guard, validation, charge and OpenAPI entry all follow from that.

A handler takes a `Call`; then, by name, its path's parameters as text, and `query` and `body` as the
structs that they are annotated with. The first line of its docstring is its summary.
"""

import codecs
import typing
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import msgspec
import orjson
from starlette.requests import Request
from starlette.responses import Response

from astragal.api.gateway import Gateway
from astragal.api.http.idempotency import once
from astragal.api.http.middleware import address_of, bearer, gateway_of, is_backend, is_local
from astragal.api.http.responses import json_response
from astragal.api.nesting import check_nesting
from astragal.api.shares import Client
from astragal.refusal import Refused
from astragal.room.explaining import explain
from astragal.room.state import BOT_PREFIX

Who = Literal["anyone", "player", "admin", "backend"]
"""`player` is the one that the path's `{player}` names. A backend may call every route."""

_LOCAL_SENDER = f"{BOT_PREFIX}server"
"""No token can name it."""

_Handler = TypeVar("_Handler", bound=Callable[..., Awaitable[Any]])


class Body(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt field is refused, not ignored."""


@dataclass
class Call:
    request: Request
    gateway: Gateway
    key: str | None = None
    """The same for every repeat of a POST with an `Idempotency-Key`, and for no other request.

    A repeat reaches the handler if no answer was stored, so the effect must record this in its own step.
    """

    async def claims(self) -> dict[str, Any]:
        claims = await self.gateway.tokens.claims(bearer(self.request))
        await self.gateway.services.players.restrictions.refuse_if(claims["sub"], "ban")
        return claims

    def sender(self) -> str:
        """A backend's `sub`. The ban of a player who has the same id does not concern it."""
        if is_local(self.request):
            return _LOCAL_SENDER
        return str(self.gateway.tokens.verify(bearer(self.request))["sub"])

    async def reader(self) -> str | None:
        """The token's player, or None for a backend."""
        return None if is_backend(self.request) else str((await self.claims())["sub"])


@dataclass
class Route:
    method: str
    path: str
    who: Who
    handler: Callable[..., Awaitable[Any]]
    status: int
    query: type | None
    body: type | None
    answer: Any

    async def respond(self, request: Request, parameters: dict[str, str]) -> Response:
        """Sending the answer is left outside, so that a slow reader holds up nobody else at its address."""
        call = Call(request, gateway_of(request))
        if is_backend(request):
            return await self._run(call, parameters)
        shares, address = call.gateway.shares, address_of(request)
        await self._guard(call, parameters)
        if shares is None:
            return await self._run(call, parameters)
        async with shares.charging(Client(address), "other", line=(address, "other")) as cost:
            reply = await self._run(call, parameters)
            cost.handled += len(reply.body)
        return reply

    async def _guard(self, call: Call, parameters: dict[str, str]) -> None:
        if self.who == "anyone":
            return
        claims, needed = await call.claims(), "a backend's token, with `manage: true`"
        if self.who == "player" and claims["sub"] != parameters["player"]:
            raise Refused("forbidden", f"this route needs that player's token, or {needed}")
        if self.who == "admin" and claims.get("admin") is not True:
            raise Refused("forbidden", f"this route needs a token with `admin: true`, or {needed}")
        if self.who == "backend":
            raise Refused("forbidden", f"this route needs {needed}")

    async def _run(self, call: Call, parameters: dict[str, str]) -> Response:
        arguments: dict[str, Any] = dict(parameters)
        if self.query:
            # A parameter that is left empty counts as not given.
            query = {name: value for name, value in call.request.query_params.multi_items() if value}
            arguments["query"] = _convert(query, self.query, strict=False)
        given = None
        if self.body:
            given = _read_object(await call.request.body(), call.gateway.settings.max_depth)
            arguments["body"] = _convert(given, self.body, strict=True)

        async def run(nonce: str | None) -> Response:
            call.key = nonce
            answer = await self.handler(call, **arguments)
            return json_response({} if answer is None else answer, self.status)

        key = call.request.headers.get("Idempotency-Key")
        if self.method != "POST" or key is None:
            return await run(None)
        store = call.gateway.node.context.store.requests
        return await once(store, call.sender(), key, [self.path, parameters, given], run)


class Routes(list[Route]):
    """Those of one subject."""

    def add(
        self, method: str, path: str, who: Who, *, status: int = 200, answer: Any = None
    ) -> Callable[[_Handler], _Handler]:
        """`answer` describes what the handler returns, where its annotation does not. None goes as `{}`."""

        def declare(handler: _Handler) -> _Handler:
            hints = typing.get_type_hints(handler)
            query, body, shape = hints.get("query"), hints.get("body"), answer or hints["return"]
            self.append(Route(method, path, who, handler, status, query, body, shape))
            return handler

        return declare


def _read_object(body: bytes, max_depth: int) -> dict[str, Any]:
    try:
        given = orjson.loads(body.removeprefix(codecs.BOM_UTF8).strip() or b"{}")
    except orjson.JSONDecodeError as error:
        raise Refused("bad_request", f"the body is not valid JSON: {error}") from None
    if type(given) is not dict:
        raise Refused("bad_request", "the body must be a JSON object")
    check_nesting(given, body, max_depth)
    return given


def _convert(given: dict[str, Any], shape: type, strict: bool) -> Any:
    try:
        return msgspec.convert(given, shape, strict=strict)
    except msgspec.ValidationError as error:
        raise Refused("bad_request", explain(error, shape)) from None
