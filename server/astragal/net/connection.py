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

from astragal.net.frames import first_frame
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


class Connection(asyncio.Protocol):
    __slots__ = (
        "_address",
        "_answering",
        "_everyone",
        "_fragments",
        "_heard",
        "_input",
        "_last_write",
        "_max_frame",
        "_open",
        "_output",
        "_pinged",
        "_reading_head",
        "_routes",
        "_service",
        "_timer",
        "_transport",
        "_unsent_limit",
        "_websocket",
        "session",
    )

    def __init__(self, service: Service, routes: Routes, everyone: set["Connection"]) -> None:
        self.session: Session | None = None
        self._service = service
        self._routes = routes
        self._everyone = everyone
        self._websocket = ServerProtocol(max_size=service.settings.max_frame, logger=_QUIET)
        self._max_frame = service.settings.max_frame
        self._address: str | None = None
        """Set while it counts against that address."""
        self._open = False
        self._reading_head = True
        self._answering = False
        self._input = b""
        self._output: list[bytes] | None = None
        self._fragments: tuple[Opcode, bytearray] | None = None
        self._heard = time.monotonic()
        self._last_write = 0
        self._unsent_limit = 0
        """Set while more than `max_unsent` waits to be sent."""
        self._pinged = False
        self._timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.Transport", transport)
        self._transport.set_write_buffer_limits(high=self._service.settings.max_unsent)
        self._everyone.add(self)
        self._set_timer(self._service.settings.hello_timeout, self._transport.abort)
        # A proxy's connections count against their clients, who are known once the request is.
        if not self._service.addresses.may_be_proxy(self._peer()):
            self._count_against(self._service.addresses.client(self._peer(), ()))

    def data_received(self, data: bytes) -> None:
        if self.session is None:
            self._receive_head(data)
        else:
            self._input += data
            self._service.reading.add(self._work_through_input)

    def _work_through_input(self) -> None:
        data, session, start = self._input, self.session, 0
        if session is None:
            return
        self._heard = time.monotonic()
        while start < len(data):
            end, text = first_frame(data, start, self._max_frame)
            if end == start:
                break
            if text is not None and self._open and self._fragments is None:
                session.receive(text)
            else:
                self._websocket.receive_data(data[start:end])
                for frame in self._websocket.events_received():
                    self._receive_frame(cast("Frame", frame), session)
                self._flush()
            start = end
        self._input = data[start:]

    def eof_received(self) -> bool:
        """An HTTP client may close its half as soon as it has asked."""
        return self._answering

    def pause_writing(self) -> None:
        # One long message, such as a resume, is no sign of a slow reader: the limit is for what follows it.
        self._unsent_limit = self._last_write + self._service.settings.max_unsent

    def resume_writing(self) -> None:
        self._unsent_limit = 0

    def connection_lost(self, error: Exception | None) -> None:
        self._open, self._output = False, None
        self._everyone.discard(self)
        self._set_timer(None)
        if self._address is not None:
            self._service.addresses.disconnect(self._address)
        if self.session is not None:
            self.session.end()
            self.session = None
        self._websocket.receive_eof()

    def write(self, frame: bytes) -> None:
        if self._output is not None:
            self._output.append(frame)
        elif self._open:
            self._output = [frame]
            self._service.writing.add(self._send_output)

    def _send_output(self) -> None:
        frames, self._output = self._output, None
        if frames is None:
            return
        if self._unsent_limit and self._transport.get_write_buffer_size() > self._unsent_limit:
            self._open = False
            self._transport.abort()  # It can resume from where it got to.
            return
        data = b"".join(frames)
        self._last_write = len(data)
        try:
            self._transport.write(data)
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
        self._input += data
        # A client that does not wait for our answer may already have sent frames after the head.
        blank_line = self._input.find(b"\r\n\r\n", max(0, len(self._input) - len(data) - 3))
        if blank_line < 0 and len(self._input) <= _LARGEST_HEAD:
            return
        self._reading_head = False
        head, self._input = self._input[: blank_line + 4], self._input[blank_line + 4 :]
        self._websocket.receive_data(head)
        if events := self._websocket.events_received():
            self._receive_request(cast("Request", events[0]))
            self._work_through_input()
        else:
            self._respond(refusal_response(_unreadable(self._websocket.handshake_exc)))

    def _receive_request(self, request: Request) -> None:
        if self._address is None:
            forwarded = request.headers.get_all("X-Forwarded-For")
            self._count_against(self._service.addresses.client(self._peer(), forwarded))
        if self._address is None:
            return
        if request.path.partition("?")[0] != "/ws":
            self._set_timer(_HTTP_TIME, self._transport.abort)
            self._answering = True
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
        self._reading_head = self._answering = False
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
        self._send_output()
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


def _unreadable(error: BaseException | None) -> Refused:
    cause = "its head is too long" if error is None else error.__cause__ or error
    return Refused("bad_request", f"this is not a GET or HEAD request that the server can read: {cause}")
