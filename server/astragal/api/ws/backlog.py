"""Sockets that have sent more than their share of a pass of the event loop. They take turns."""

import asyncio
from collections import deque
from collections.abc import Callable

FRAMES_A_SOCKET = 16
_FRAMES_A_PASS = 128


class Backlog:
    def __init__(self) -> None:
        self._turns: deque[Callable[[], int]] = deque()
        self._soon = asyncio.get_running_loop().call_soon
        self._scheduled = False

    def add(self, take_frames: Callable[[], int]) -> None:
        """It is called once, in its turn, and says how many frames it took."""
        self._turns.append(take_frames)
        self._schedule()

    def _schedule(self) -> None:
        if self._turns and not self._scheduled:
            self._scheduled = True
            self._soon(self._give_turns)

    def _give_turns(self) -> None:
        frames = 0
        try:
            for _ in range(len(self._turns)):
                frames += self._turns.popleft()() or 1
                if frames >= _FRAMES_A_PASS:
                    break
        finally:
            self._scheduled = False
            self._schedule()
