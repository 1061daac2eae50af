"""One TCP connection: an HTTP request that is answered, or that becomes a websocket.

It drives the sans-I/O protocol of `websockets` directly, so a connection has no task and no queue.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from typing import cast

from websockets.frames import Frame, Opcode
from websockets.http11 import Request, Response
from websockets.protocol import State
from websockets.server import ServerProtocol

from astragal.net.responses import refusal_response
from astragal.net.routes import Routes
from astragal.net.service import Service
from astragal.net.session import POLICY_VIOLATION, Session
from astragal.refusal import Refused

_QUIET = logging.getLogger("astragal.net.websockets")
_QUIET.setLevel(logging.WARNING)  # Below that it logs frames, which hold tokens.

_IDLE_BEFORE_PING = 25.0
_PONG_TIME = 25.0
_CLOSE_TIME = 3.0
_HTTP_TIME = 30.0
_LARGEST_HEAD = 32 * 1024
_NOT_HTTP = Refused("bad_request", "this server takes GET and HEAD requests, with no body")


class Connection(asyncio.Protocol):
    __slots__ = (
        "_address",
        "_everyone",
        "_fragments",
        "_head_size",
        "_heard",
        "_max_unsent",
        "_open",
        "_pinged",
        "_reading_head",
        "_routes",
        "_service",
        "_timer",
        "_transport",
        "_websocket",
        "session",
    )

    def __init__(self, service: Service, routes: Routes, everyone: set["Connection"]) -> None:
        self.session: Session | None = None
        self._service = service
        self._routes = routes
        self._everyone = everyone
        self._websocket = ServerProtocol(max_size=service.settings.max_frame, logger=_QUIET)
        self._max_unsent = service.settings.max_unsent
        self._address: str | None = None
        """Set while it counts against that address."""
        self._open = False
        self._reading_head = True
        self._head_size = 0
        self._fragments: tuple[Opcode, bytearray] | None = None
        self._heard = time.monotonic()
        self._pinged = False
        self._timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.Transport", transport)
        self._transport.set_write_buffer_limits(high=self._max_unsent)
        self._everyone.add(self)
        self._set_timer(self._service.settings.hello_timeout, self._transport.abort)
        # A proxy's connections count against their clients, who are known once the request is.
        if not self._service.addresses.may_be_proxy(self._peer()):
            self._count_against(self._service.addresses.client(self._peer(), ()))

    def data_received(self, data: bytes) -> None:
        self._heard = time.monotonic()
        if self.session is None:
            self._receive_head(data)
            return
        self._websocket.receive_data(data)
        for frame in cast("list[Frame]", self._websocket.events_received()):
            self._receive_frame(frame, self.session)
        self._flush()

    def pause_writing(self) -> None:
        """The reader is more than `max_unsent` behind. It can resume from where it got to."""
        if self.session is not None:
            self._open = False
            self._transport.abort()

    def connection_lost(self, error: Exception | None) -> None:
        self._open = False
        self._everyone.discard(self)
        self._set_timer(None)
        if self._address is not None:
            self._service.addresses.disconnect(self._address)
        if self.session is not None:
            self.session.end()
            self.session = None
        self._websocket.receive_eof()

    def write(self, frame: bytes) -> None:
        if self._open:
            try:
                self._transport.write(frame)
            except RuntimeError:  # uvloop, between a socket's failure and the news of it.
                self._open = False

    def close(self, code: int, reason: str) -> None:
        if self._open and self._websocket.state is State.OPEN:
            self._websocket.send_close(code, reason)
            self._flush()
        elif self.session is None:
            self._transport.close()

    def abort(self) -> None:
        self._transport.abort()

    def keep_alive(self, now: float) -> None:
        """Ping a quiet peer, which also keeps proxies from cutting it, and drop one that stays silent."""
        quiet = now - self._heard
        if quiet < _IDLE_BEFORE_PING or not self._open:
            self._pinged = False
        elif not self._pinged:
            self._pinged = True
            self._heard = now - _IDLE_BEFORE_PING
            self._websocket.send_ping(b"")
            self._flush()
        elif quiet > _IDLE_BEFORE_PING + _PONG_TIME:
            self._transport.abort()

    def _receive_head(self, data: bytes) -> None:
        if not self._reading_head:
            return
        self._websocket.receive_data(data)
        self._head_size += len(data)
        if events := self._websocket.events_received():
            self._reading_head = False
            self._receive_request(cast("Request", events[0]))
        elif self._websocket.handshake_exc is not None or self._head_size > _LARGEST_HEAD:
            self._respond(refusal_response(_NOT_HTTP))

    def _receive_request(self, request: Request) -> None:
        if self._address is None:
            forwarded = request.headers.get_all("X-Forwarded-For")
            self._count_against(self._service.addresses.client(self._peer(), forwarded))
        if self._address is None:
            return
        if request.path.partition("?")[0] != "/ws":
            self._set_timer(_HTTP_TIME, self._transport.abort)
            self._service.spawn(self._serve_http(request, self._address))
            return
        response = self._routes.refuse_websocket(request) or self._websocket.accept(request)
        if response.status_code != 101:
            self._respond(response)
            return
        self._websocket.send_response(response)
        self.session, self._open = Session(self._service, self, self._address), True
        self._set_timer(self._service.settings.hello_timeout, self._require_hello)
        self._flush()

    async def _serve_http(self, request: Request, address: str) -> None:
        self._respond(await self._routes.respond(request, address))

    def _respond(self, response: Response) -> None:
        self._reading_head = False
        if not self._transport.is_closing():
            self._transport.write(response.serialize())
            self._end_writing(_HTTP_TIME if len(response.body) > _LARGEST_HEAD else _CLOSE_TIME)

    def _receive_frame(self, frame: Frame, session: Session) -> None:
        opcode, data = frame.opcode, frame.data
        # These are no requests, but a stream of them costs as much.
        overhead = opcode is Opcode.PING or opcode is Opcode.PONG or not frame.fin
        if not self._open or (overhead and session.is_flooding()):
            return
        if opcode is Opcode.CONT and self._fragments is not None:
            self._fragments[1].extend(data)
            if not frame.fin:
                return
            (opcode, data), self._fragments = self._fragments, None
        elif not frame.fin:
            self._fragments = (opcode, bytearray(data))
            return
        if opcode is Opcode.TEXT:
            session.receive(bytes(data))
        elif opcode is Opcode.BINARY:
            session.receive(None)

    def _flush(self) -> None:
        """Send what the protocol has to say of its own: the handshake, pongs and closes."""
        for data in self._websocket.data_to_send():
            if self._transport.is_closing():
                break
            if data:
                self._transport.write(data)
            else:
                self._end_writing(_CLOSE_TIME)
        if self._open and self._websocket.state is not State.OPEN:
            self._open = False
            self._set_timer(_CLOSE_TIME, self._transport.abort)
            if self.session is not None:
                asyncio.get_running_loop().call_soon(self.session.end)

    def _end_writing(self, patience: float) -> None:
        # Closing with input unread would reset the connection, and the peer could lose our last words.
        with contextlib.suppress(OSError, RuntimeError):
            self._transport.write_eof()
        self._set_timer(patience, self._transport.abort)

    def _require_hello(self) -> None:
        self._timer = None
        if self.session is not None and not self.session.player:
            self.close(POLICY_VIOLATION, f"no hello in {self._service.settings.hello_timeout:g} s")

    def _count_against(self, address: str) -> None:
        try:
            self._service.addresses.connect(address)
        except Refused as refusal:
            self._respond(refusal_response(refusal))
        else:
            self._address = address

    def _peer(self) -> str:
        peer = self._transport.get_extra_info("peername")
        return str(peer[0]) if peer else ""

    def _set_timer(self, seconds: float | None, action: Callable[[], None] | None = None) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = None
        if seconds is not None and action is not None:
            self._timer = asyncio.get_running_loop().call_later(seconds, action)
