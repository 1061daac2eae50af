"""The websocket of `astragal serve`: the handshake, frames in and out, pings, and closing.

It drives the sans-I/O protocol of `websockets` directly, so it has no task, and reads and writes at once.
"""

import asyncio
import functools
import logging
import time
from typing import Any, cast

from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import State
from websockets.server import ServerProtocol

from astragal.api.gateway import Gateway
from astragal.api.http.responses import last_words
from astragal.api.wire import Wire
from astragal.api.ws.backlog import FRAMES_A_SOCKET, Backlog
from astragal.api.ws.frames import first_frame, text_frame
from astragal.api.ws.session import POLICY_VIOLATION, Session
from astragal.api.ws.trickle import Trickle
from astragal.refusal import Refused

IDLE_BEFORE_PING = 25.0
_PONG_TIME = 25.0

_QUIET = logging.getLogger(__name__)
_QUIET.setLevel(logging.WARNING)  # Below that `websockets` logs frames, which hold tokens.

# A crowd is sent one message, member after member, so it is framed once and they share the frame.
_frame_for_crowd = functools.lru_cache(maxsize=1)(text_frame)


def new_trickle() -> Trickle["WebSocket"]:
    return Trickle(WebSocket.send_held)


class WebSocket(asyncio.Protocol):
    """uvicorn builds one for each upgrade, gives it the transport, and feeds it the request's head."""

    __slots__ = (
        "_address",
        "_backlog",
        "_fragments",
        "_gateway",
        "_heard",
        "_held",
        "_input",
        "_last_write",
        "_open",
        "_pinged",
        "_protocol",
        "_session",
        "_transport",
        "_trickle",
        "_unsent_limit",
        "_wire",
    )

    def __init__(self, app_state: dict[str, Any], **_: object) -> None:
        self._gateway: Gateway = app_state["gateway"]
        self._trickle: Trickle[WebSocket] = app_state["trickle"]
        self._backlog: Backlog = app_state["backlog"]
        self._protocol = ServerProtocol(max_size=self._gateway.settings.max_frame, logger=_QUIET)
        self._address: str | None = None
        """Set while it counts against that address."""
        self._session: Session | None = None
        self._open = False
        self._input = b""
        self._held: list[bytes] | None = None
        """Frames that wait for this socket's turn among a crowd."""
        self._fragments: tuple[Opcode, bytearray] | None = None
        self._heard = time.monotonic()
        self._pinged = False
        self._last_write = 0
        self._unsent_limit = 0
        """Set while more than `max_unsent` waits to be sent."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.Transport", transport)
        self._transport.set_write_buffer_limits(high=self._gateway.settings.max_unsent)
        self._wire = Wire(self._transport)

    def data_received(self, data: bytes) -> None:
        if not self._open:
            if self._session is None and not self._wire.is_closing():
                self._shake_hands(data)
            else:
                self._wire.discard(data)
            return
        self._heard = time.monotonic()
        self._input += data
        shares = self._gateway.shares
        if shares is None:
            self._take_frames()
        elif shares.frames.wait(self._address):
            self._wait_for_turn()
        else:
            shares.frames.charge(self._address, self._take_frames())

    def pause_writing(self) -> None:
        # One long message, such as a resume, is no sign of a slow reader: the limit is for what follows it.
        self._unsent_limit = self._last_write + self._gateway.settings.max_unsent

    def resume_writing(self) -> None:
        self._unsent_limit = 0

    def connection_lost(self, error: Exception | None) -> None:
        session, self._session, self._open = self._session, None, False
        self._wire.cancel_timer()
        self._protocol.receive_eof()
        self._gateway.sockets.discard(self)
        if self._address is not None:
            self._gateway.addresses.disconnect(self._address)
        if session is not None:
            session.end()

    def send(self, message: bytes) -> None:
        if self._held is None:
            self._write(text_frame(message))
        else:
            self._held.append(text_frame(message))
            self.send_held()

    def send_later(self, message: bytes) -> None:
        if self._held is None:
            self._held = []
            self._trickle.add(self)
        self._held.append(_frame_for_crowd(message))

    def send_held(self) -> None:
        frames, self._held = self._held, None
        if frames is not None:
            self._write(b"".join(frames))

    def close(self, code: int, reason: str) -> None:
        if self._open:
            self._protocol.fail(code, reason)  # `send_close` would read on, in search of an answer.
            self._flush()

    def abort(self) -> None:
        self._open = False
        self._transport.abort()

    def keep_alive(self, now: float) -> None:
        """Ping a quiet peer, which also keeps proxies from cutting it, and drop one that stays silent."""
        quiet = now - self._heard
        if quiet < IDLE_BEFORE_PING or not self._open:
            self._pinged = False
        elif not self._pinged:
            self._pinged = True
            self._heard = now - IDLE_BEFORE_PING
            self._protocol.send_ping(b"")
            self._flush()
        elif quiet > IDLE_BEFORE_PING + _PONG_TIME:
            self.abort()

    def _shake_hands(self, head: bytes) -> None:
        try:
            request = self._read_request(head)
            self._address = self._gateway.admit_websocket(self._wire.peer(), request.headers.get_all)
        except Refused as refusal:
            self._wire.write(last_words(refusal))
            self._wire.close()
            return
        self._protocol.send_response(self._protocol.accept(request))
        self._flush()
        if self._protocol.state is State.OPEN:
            self._open = True
            self._session = Session(self._gateway, self, self._address)
            self._gateway.sockets.add(self)
            self._wire.after(self._gateway.settings.hello_timeout, self._require_hello)

    def _read_request(self, head: bytes) -> Request:
        self._protocol.receive_data(head)
        if events := self._protocol.events_received():
            return cast("Request", events[0])
        error = self._protocol.handshake_exc
        cause = (error and error.__cause__) or error
        raise Refused("bad_request", f"this is not a handshake that the server can read: {cause}")

    def _take_frames(self) -> int:
        """This socket's share of a pass. Returns how many that was."""
        session, data, start, taken = self._session, self._input, 0, 0
        while start < len(data) and self._open and session is not None:
            if taken == FRAMES_A_SOCKET:
                self._wait_for_turn()
                break
            end, text = first_frame(data, start, self._gateway.settings.max_frame)
            if end == start:
                break
            if text is not None and self._fragments is None:
                self._receive_text(text, session)
            else:
                self._protocol.receive_data(data[start:end])
                for frame in self._protocol.events_received():
                    self._receive_frame(cast("Frame", frame), session)
                self._flush()
            start, taken = end, taken + 1
        self._input = data[start:]
        return taken

    def _wait_for_turn(self) -> None:
        self._transport.pause_reading()
        self._backlog.add(self._take_turn)

    def _take_turn(self) -> int:
        if not self._transport.is_closing():
            self._transport.resume_reading()
        return self._take_frames()

    def _receive_text(self, text: bytes, session: Session) -> None:
        try:
            text.decode()
        except UnicodeDecodeError:
            self.close(CloseCode.INVALID_DATA, "a text frame must be UTF-8")
        else:
            session.receive(text)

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
            self._receive_text(bytes(data), session)
        elif opcode is Opcode.BINARY:
            session.receive(None)

    def _write(self, data: bytes) -> None:
        if not self._open:
            return
        if self._unsent_limit and self._transport.get_write_buffer_size() > self._unsent_limit:
            self.abort()  # It can resume from where it got to.
            return
        self._last_write = len(data)
        try:
            self._transport.write(data)
        except RuntimeError:  # uvloop, between a socket's failure and the news of it.
            self._open = False

    def _flush(self) -> None:
        """Send what the protocol has to say of its own: the handshake, pongs and closes."""
        self.send_held()
        for data in self._protocol.data_to_send():
            if not data:
                self._wire.close()
            elif self._open:
                self._write(data)  # Pongs too can pile up for a peer that does not read.
            else:
                self._wire.write(data)
        if self._open and self._protocol.state is not State.OPEN:
            self._open = False
            if self._session is not None:
                asyncio.get_running_loop().call_soon(self._session.end)

    def _require_hello(self) -> None:
        self._wire.cancel_timer()
        if self._session is not None and not self._session.caller.player:
            self.close(POLICY_VIOLATION, f"no hello in {self._gateway.settings.hello_timeout:g} s")
