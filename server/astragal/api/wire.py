"""A TCP connection, and the time that it has left."""

import asyncio
import contextlib
from collections.abc import Callable

CLOSE_TIME = 3.0
_MOST_DISCARDED = 4 * 1024 * 1024


class Wire:
    __slots__ = ("_discarded", "_ended", "_timer", "transport")

    def __init__(self, transport: asyncio.Transport) -> None:
        self.transport = transport
        self._timer: asyncio.TimerHandle | None = None
        self._ended = False
        self._discarded = 0

    def peer(self) -> str:
        peer = self.transport.get_extra_info("peername")
        return str(peer[0]) if peer else ""

    def after(self, seconds: float, action: Callable[[], None]) -> None:
        """Set the one timer, in place of any earlier."""
        self.cancel_timer()
        self._timer = asyncio.get_running_loop().call_later(seconds, action)

    def abort_after(self, seconds: float) -> None:
        self.after(seconds, self.transport.abort)

    def cancel_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def write(self, data: bytes) -> None:
        if not self.is_closing():
            self.transport.write(data)

    def discard(self, data: bytes) -> None:
        """Input that is read only to hear the peer close. One that goes on and on is left to the timer."""
        self._discarded += len(data)
        if self._discarded > _MOST_DISCARDED:
            self.transport.pause_reading()

    def is_closing(self) -> bool:
        return self._ended or self.transport.is_closing()

    def close(self) -> None:
        """End our half, and give the peer a moment to end its own.

        Closing with input unread would reset the connection, and the peer could lose our last words.
        """
        if not self.is_closing():
            self._ended = True
            with contextlib.suppress(OSError):
                self.transport.write_eof()
            self.abort_after(CLOSE_TIME)
