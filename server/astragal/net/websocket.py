"""A connection after its handshake: frames in and out, pings, and closing.

It drives the sans-I/O protocol of `websockets` directly, so it has no task and no queue.
"""

import asyncio
import time
from typing import cast

from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.server import ServerProtocol

from astragal.net.frames import first_frame
from astragal.net.service import Service
from astragal.net.session import POLICY_VIOLATION, Session
from astragal.net.trickle import Trickle
from astragal.net.wire import CLOSE_TIME, Wire
from astragal.node.phase import Agenda, Phase

IDLE_BEFORE_PING = 25.0
_PONG_TIME = 25.0


class Turns:
    """The queues in which a node's websockets wait to be read and written."""

    def __init__(self, agenda: Agenda) -> None:
        self.reading = Phase(agenda, WebSocket.work_through_input)
        self.writing = Phase(agenda, WebSocket.send_output)
        self.trickle = Trickle(WebSocket.send_output)


class WebSocket(asyncio.Protocol):
    __slots__ = (
        "_connection",
        "_fragments",
        "_heard",
        "_input",
        "_last_write",
        "_open",
        "_output",
        "_pinged",
        "_protocol",
        "_service",
        "_session",
        "_transport",
        "_turns",
        "_unsent_limit",
        "_wire",
    )

    def __init__(
        self,
        service: Service,
        turns: Turns,
        wire: Wire,
        protocol: ServerProtocol,
        address: str,
        connection: asyncio.Protocol,
    ) -> None:
        """Take the transport over from `connection`, which is still told when it is lost."""
        self._service = service
        self._turns = turns
        self._wire = wire
        self._transport = wire.transport
        self._protocol = protocol
        self._connection = connection
        self._session: Session | None = Session(service, self, address)
        self._open = True
        self._input = b""
        self._output: list[bytes] | None = None
        self._fragments: tuple[Opcode, bytearray] | None = None
        self._heard = time.monotonic()
        self._pinged = False
        self._last_write = 0
        self._unsent_limit = 0
        """Set while more than `max_unsent` waits to be sent."""
        self._transport.set_protocol(self)
        self._transport.set_write_buffer_limits(high=service.settings.max_unsent)
        wire.after(service.settings.hello_timeout, self._require_hello)
        self._flush()

    def data_received(self, data: bytes) -> None:
        self._input += data
        self._turns.reading.add(self)

    def pause_writing(self) -> None:
        # One long message, such as a resume, is no sign of a slow reader: the limit is for what follows it.
        self._unsent_limit = self._last_write + self._service.settings.max_unsent

    def resume_writing(self) -> None:
        self._unsent_limit = 0

    def connection_lost(self, error: Exception | None) -> None:
        session, self._session, self._open = self._session, None, False
        self._connection.connection_lost(error)
        if session is not None:
            session.end()

    def write(self, frame: bytes) -> None:
        if self._output is None:
            self._output = [frame]
        else:
            self._output.append(frame)
        self._turns.writing.add(self)

    def write_in_turn(self, frame: bytes) -> None:
        if self._output is None:
            self._output = [frame]
            self._turns.trickle.add(self)
        else:
            self._output.append(frame)

    def close(self, code: int, reason: str) -> None:
        if self._open and self._protocol.state is State.OPEN:
            self._protocol.send_close(code, reason)
            self._flush()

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
            self._transport.abort()

    def work_through_input(self) -> None:
        data, session, start = self._input, self._session, 0
        if session is None:
            return
        self._heard = time.monotonic()
        while start < len(data):
            end, text = first_frame(data, start, self._service.settings.max_frame)
            if end == start:
                break
            if text is not None and self._open and self._fragments is None:
                session.receive(text)
            else:
                self._protocol.receive_data(data[start:end])
                for frame in self._protocol.events_received():
                    self._receive_frame(cast("Frame", frame), session)
                self._flush()
            start = end
        self._input = data[start:]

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

    def send_output(self) -> None:
        frames, self._output = self._output, None
        if frames is None or not self._open:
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

    def _flush(self) -> None:
        """Send what the protocol has to say of its own: the handshake, pongs and closes."""
        self.send_output()
        for data in self._protocol.data_to_send():
            if self._transport.is_closing():
                break
            if data:
                self._transport.write(data)
            else:
                self._wire.end_writing()
        if self._open and self._protocol.state is not State.OPEN:
            self._open = False
            self._wire.abort_after(CLOSE_TIME)
            if self._session is not None:
                asyncio.get_running_loop().call_soon(self._session.end)

    def _require_hello(self) -> None:
        self._wire.cancel_timer()
        if self._session is not None and not self._session.player:
            self.close(POLICY_VIOLATION, f"no hello in {self._service.settings.hello_timeout:g} s")
