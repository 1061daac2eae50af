"""A room does one thing at a time, in the order of arrival."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator

from astragal.redis.batcher import TIMEOUT
from astragal.redis.errors import Unavailable
from astragal.redis.stopwatch import Stopwatch
from astragal.refusal import Fault, as_refusal

_LONGEST_QUEUE = 10_000


class RoomQueue:
    """`async with queue:` waits for the task's turn.

    The next turn cannot begin until that task next awaits, so what it sends straight after its turn still
    goes out ahead of the room's later updates.
    """

    __slots__ = ("_lock", "_on_idle", "_room_id", "_stopwatch", "_users", "arrived")

    def __init__(self, room_id: str, stopwatch: Stopwatch, on_idle: Callable[[], None]) -> None:
        self.arrived = 0.0
        """When the task whose turn it is joined the queue, by the monotonic clock."""
        self._room_id = room_id
        self._stopwatch = stopwatch
        self._on_idle = on_idle
        self._lock = asyncio.Lock()
        self._users = 0

    @property
    def busy(self) -> bool:
        return self._users > 0

    async def __aenter__(self) -> None:
        if self._users >= _LONGEST_QUEUE:
            raise Unavailable("the room is too busy")
        arrived, deadline = time.monotonic(), self._stopwatch.now() + TIMEOUT if self._users else None
        self._users += 1
        try:
            await self._lock.acquire()
            if deadline is not None and self._stopwatch.now() > deadline:
                self._lock.release()
                raise Unavailable("the request waited too long for Redis")
        except BaseException:
            self._leave()
            raise
        self.arrived = arrived

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._lock.release()
        self._leave()
        if isinstance(error, Fault):
            raise as_refusal(error, f"room {self._room_id}") from None

    @contextlib.contextmanager
    def kept_open(self) -> Iterator[None]:
        """Keep the room from going idle, without holding anyone up."""
        self._users += 1
        try:
            yield
        finally:
            self._leave()

    def _leave(self) -> None:
        self._users -= 1
        if not self._users:
            self._on_idle()
