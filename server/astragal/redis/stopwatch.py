"""Time spent waiting for Redis, less the stalls of this process, in which no answer could be read."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable

from astragal.tasks import until_round

_TICK = 0.1
_LONGEST_TICK = 0.25
"""Of a tick that takes longer, the rest is a stall."""


class Stopwatch:
    def __init__(self) -> None:
        self.alarms: dict[Callable[[], object], float] = {}
        """From its time on, each is called at every tick until it is removed."""
        self._loop = asyncio.get_running_loop()
        self._counted = 0.0
        self._ticked_at = time.monotonic()
        self._ticker = self._loop.call_later(_TICK, self._tick)

    def now(self) -> float:
        since = time.monotonic() - self._ticked_at
        return self._counted + (since if since < _LONGEST_TICK else _LONGEST_TICK)

    @contextlib.asynccontextmanager
    async def timeout(self, seconds: float) -> AsyncIterator[None]:
        """`asyncio.timeout` by this watch, so never sooner."""

        def expire() -> None:
            if not timeout.expired():
                timeout.reschedule(self._loop.time())

        async with asyncio.timeout(None) as timeout:
            self.alarms[expire] = self.now() + seconds
            try:
                yield
            finally:
                del self.alarms[expire]

    def stop(self) -> None:
        self._ticker.cancel()

    def _tick(self) -> None:
        self._counted, self._ticked_at = self.now(), time.monotonic()
        self._ticker = self._loop.call_later(until_round(_TICK), self._tick)
        for alarm, due in self.alarms.items():
            if due < self._counted:
                alarm()
