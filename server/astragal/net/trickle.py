"""Writes to a crowd, a few at a time, so that players never wait for all of them.

Nothing is held back while the node has time. When it has none, the updates that a member gets before its
turn comes go in one write, so a crowd costs less the busier the node is.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable

_SHORTEST_TURN = 0.001


class Trickle:
    def __init__(self) -> None:
        self._writes: deque[Callable[[], None]] = deque()
        self._soon = asyncio.get_running_loop().call_soon
        self._waiting_since: float | None = None

    def add(self, write: Callable[[], None]) -> None:
        self._writes.append(write)
        if self._waiting_since is None:
            self._wait_for_turn()

    def _wait_for_turn(self) -> None:
        self._waiting_since = time.monotonic()
        self._soon(self._take_turn)

    def _take_turn(self) -> None:
        """It lasts as long as the wait for it did, which gives crowds half of a node that is flat out."""
        now, writes = time.monotonic(), self._writes
        until = now + max(_SHORTEST_TURN, now - (self._waiting_since or now))
        try:
            while writes and time.monotonic() < until:
                writes.popleft()()
        finally:
            self._waiting_since = None
            if writes:
                self._wait_for_turn()
