"""Background work: keeping its tasks, and timing its rounds."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_BEGAN = time.monotonic()
_SHORTEST_PAUSE = 0.01
"""A timer may fire early, and must not then be set for the same round again."""


class Tasks(set[asyncio.Task[Any]]):
    """Those that nobody awaits. The event loop alone would not keep them alive."""

    def spawn(self, work: Coroutine[Any, Any, _Result]) -> asyncio.Task[_Result]:
        task = asyncio.create_task(work)
        self.add(task)
        task.add_done_callback(self.discard)
        return task

    def cancel(self) -> None:
        for task in self:
            task.cancel()


def until_round(period: float) -> float:
    """Seconds to the next multiple of `period`. Duties that wake together share their calls to Redis."""
    return _SHORTEST_PAUSE + (_BEGAN - time.monotonic() - _SHORTEST_PAUSE) % period


async def wait_until(condition: Callable[[], bool], seconds: float) -> None:
    """Or until the time is up."""
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.01)
