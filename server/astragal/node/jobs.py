"""A room runs one job at a time, in the order of arrival."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import TypeVar

from astragal.refusal import Refused
from astragal.room.errors import GameFault
from astragal.store.batcher import PATIENCE
from astragal.store.errors import Damaged, Unavailable

log = logging.getLogger(__name__)

_LONGEST_QUEUE = 10_000

T = TypeVar("T")
Work = Callable[[], Awaitable[object]]
Fail = Callable[[Refused], None]


class Jobs:
    __slots__ = ("_on_idle", "_room_id", "_task", "_waiting", "arrivals", "arrived", "number")

    def __init__(self, room_id: str, on_idle: Callable[[], None]) -> None:
        self.arrivals = 0
        self.number = 0
        """Which of the arrivals is running."""
        self.arrived = 0.0
        """When that one arrived, by the monotonic clock."""
        self._room_id = room_id
        self._on_idle = on_idle
        self._waiting: deque[tuple[Work, Fail, float]] | None = None
        self._task: asyncio.Task[None] | None = None

    @property
    def busy(self) -> bool:
        return self._waiting is not None

    def add(self, work: Work, fail: Fail) -> None:
        if self._waiting is None:
            self._waiting = deque()
            self._task = asyncio.create_task(self._run(self._waiting))
        elif len(self._waiting) >= _LONGEST_QUEUE:
            return fail(Unavailable("the room is too busy"))
        self.arrivals += 1
        self._waiting.append((work, fail, time.monotonic()))
        return None

    def ask(self, work: Callable[[], Awaitable[T]]) -> "asyncio.Future[T]":
        """Add a job whose outcome someone waits for."""
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        async def run() -> None:
            result = await work()
            if not outcome.done():
                outcome.set_result(result)

        self.add(run, lambda refusal: None if outcome.done() else outcome.set_exception(refusal))
        return outcome

    async def _run(self, waiting: deque[tuple[Work, Fail, float]]) -> None:
        while waiting:
            work, fail, self.arrived = waiting.popleft()
            self.number += 1
            try:
                if time.monotonic() > self.arrived + PATIENCE:
                    raise Unavailable("the request waited too long for Redis")
                await work()
            except Exception as error:
                fail(as_refusal(error, f"room {self._room_id}"))
        self._waiting = self._task = None
        self._on_idle()


def as_refusal(error: Exception, where: str) -> Refused:
    """What to tell the client of an error. One that is not the client's doing is logged."""
    if isinstance(error, GameFault | Damaged):
        log.error("%s: %s", where, error.message, exc_info=error.__cause__)
    if isinstance(error, Refused):
        return error
    log.error("%s: a request failed", where, exc_info=error)
    return Refused("internal", "the server failed; its log has the cause")
