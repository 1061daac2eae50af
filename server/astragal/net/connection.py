"""One TCP connection: an HTTP request that is answered, or that becomes a websocket."""

import asyncio
import logging
from typing import cast

from websockets.http11 import Request, Response
from websockets.server import ServerProtocol

from astragal.net.responses import refusal_response
from astragal.net.routes import Routes
from astragal.net.service import Service
from astragal.net.websocket import Turns, WebSocket
from astragal.net.wire import CLOSE_TIME, Wire
from astragal.refusal import Refused

_QUIET = logging.getLogger("astragal.net.websockets")
_QUIET.setLevel(logging.WARNING)  # Below that it logs frames, which hold tokens.

_HTTP_TIME = 30.0
_LARGEST_HEAD = 32 * 1024


class Connection(asyncio.Protocol):
    __slots__ = (
        "_address",
        "_answering",
        "_everyone",
        "_input",
        "_protocol",
        "_reading_head",
        "_routes",
        "_service",
        "_turns",
        "_wire",
        "websocket",
    )

    def __init__(self, service: Service, routes: Routes, turns: Turns, everyone: set["Connection"]) -> None:
        self.websocket: WebSocket | None = None
        self._service = service
        self._routes = routes
        self._turns = turns
        self._everyone = everyone
        self._protocol = ServerProtocol(max_size=service.settings.max_frame, logger=_QUIET)
        self._address: str | None = None
        """Set while it counts against that address."""
        self._reading_head = True
        self._answering = False
        self._input = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._wire = wire = Wire(cast("asyncio.Transport", transport))
        self._everyone.add(self)
        wire.abort_after(self._service.settings.hello_timeout)
        # A proxy's connections count against their clients, who are known once the request is.
        if not self._service.addresses.may_be_proxy(wire.peer()):
            self._count_against(self._service.addresses.client(wire.peer(), ()))

    def data_received(self, data: bytes) -> None:
        if not self._reading_head:
            return
        self._input += data
        blank_line = self._input.find(b"\r\n\r\n", max(0, len(self._input) - len(data) - 3))
        if blank_line < 0 and len(self._input) <= _LARGEST_HEAD:
            return
        self._reading_head = False
        head, rest, self._input = self._input[: blank_line + 4], self._input[blank_line + 4 :], b""
        self._protocol.receive_data(head)
        if events := self._protocol.events_received():
            self._receive_request(cast("Request", events[0]))
        else:
            self._respond(refusal_response(_unreadable(self._protocol.handshake_exc)))
        if rest and self.websocket is not None:  # Frames of a client that did not wait for our answer.
            self.websocket.data_received(rest)

    def eof_received(self) -> bool:
        """An HTTP client may close its half as soon as it has asked."""
        return self._answering

    def connection_lost(self, error: Exception | None) -> None:
        self.websocket = None
        self._everyone.discard(self)
        self._wire.cancel_timer()
        if self._address is not None:
            self._service.addresses.disconnect(self._address)
        self._protocol.receive_eof()

    def close(self, code: int, reason: str) -> None:
        if self.websocket is None:
            self._wire.transport.close()
        else:
            self.websocket.close(code, reason)

    def abort(self) -> None:
        self._wire.transport.abort()

    def _receive_request(self, request: Request) -> None:
        if self._address is None:
            forwarded = request.headers.get_all("X-Forwarded-For")
            self._count_against(self._service.addresses.client(self._wire.peer(), forwarded))
        if self._address is None:
            return
        if request.path.partition("?")[0] != "/ws":
            self._wire.abort_after(_HTTP_TIME)
            self._answering = True
            self._service.tasks.spawn(self._serve_http(request, self._address))
            return
        response = self._routes.refuse_websocket(request) or self._protocol.accept(request)
        if response.status_code == 101:
            self._protocol.send_response(response)
            self.websocket = WebSocket(
                self._service, self._turns, self._wire, self._protocol, self._address, self
            )
        else:
            self._respond(response)

    async def _serve_http(self, request: Request, address: str) -> None:
        self._respond(await self._routes.respond(request, address))

    def _respond(self, response: Response) -> None:
        self._reading_head = self._answering = False
        if not self._wire.transport.is_closing():
            self._wire.transport.write(response.serialize())
            self._wire.end_writing(_HTTP_TIME if len(response.body) > _LARGEST_HEAD else CLOSE_TIME)

    def _count_against(self, address: str) -> None:
        try:
            self._service.addresses.connect(address)
        except Refused as refusal:
            self._respond(refusal_response(refusal))
        else:
            self._address = address


def _unreadable(error: BaseException | None) -> Refused:
    cause = "its head is too long" if error is None else error.__cause__ or error
    return Refused("bad_request", f"this is not a GET or HEAD request that the server can read: {cause}")
