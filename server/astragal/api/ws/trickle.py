"""Writes to a crowd, a few at a time, so that players never wait for all of them.

Nothing is held back while the node has time. When it has none, the updates that a member gets before its
turn comes go in one write, so a crowd costs less the busier the node is.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

_SHORTEST_TURN = 0.0002
_WRITES_A_LOOK = 8
"""Between two looks at the clock."""

T = TypeVar("T")


class Trickle(Generic[T]):
    def __init__(self, write: Callable[[T], None]) -> None:
        self._write = write
        self._sockets: deque[T] = deque()
        self._soon = asyncio.get_running_loop().call_soon
        self._waiting_since: float | None = None

    def add(self, socket: T) -> None:
        self._sockets.append(socket)
        if self._waiting_since is None:
            self._wait_for_turn()

    def _wait_for_turn(self) -> None:
        self._waiting_since = time.monotonic()
        self._soon(self._take_turn)

    def _take_turn(self) -> None:
        """It lasts as long as the wait for it did, which gives crowds half of a node that is flat out."""
        now, sockets = time.monotonic(), self._sockets
        until = now + max(_SHORTEST_TURN, now - (self._waiting_since or now))
        try:
            while sockets and time.monotonic() < until:
                for _ in range(min(len(sockets), _WRITES_A_LOOK)):
                    self._write(sockets.popleft())
        finally:
            self._waiting_since = None
            if sockets:
                self._wait_for_turn()
