"""A room runs one job at a time, in the order of arrival."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Generator
from typing import Any, TypeVar, cast

from astragal.node.phase import Phase
from astragal.refusal import Refused
from astragal.room.errors import GameFault
from astragal.store.batcher import PATIENCE
from astragal.store.errors import Damaged, Unavailable

log = logging.getLogger(__name__)

_LONGEST_QUEUE = 10_000

T = TypeVar("T")
Work = Coroutine[Any, None, object]
Fail = Callable[[Refused], None]


class _Pause:
    # As a generator that yields None once, but at a fraction of the cost.
    __await__ = cast("Callable[[_Pause], Generator[None]]", (None,).__iter__)


NEXT_STEP = _Pause()
"""A job awaits this to let the other rooms' jobs catch up, so that all take the next step together."""


class Jobs:
    __slots__ = (
        "_fail",
        "_on_idle",
        "_room_id",
        "_running",
        "_stepping",
        "_waiting",
        "arrivals",
        "arrived",
        "number",
    )

    def __init__(self, room_id: str, stepping: "Phase[Jobs]", on_idle: Callable[[], None]) -> None:
        self.arrivals = 0
        self.number = 0
        """Which of the arrivals is running."""
        self.arrived = 0.0
        """When that one arrived, by the monotonic clock."""
        self._room_id = room_id
        self._stepping = stepping
        self._on_idle = on_idle
        self._waiting: list[tuple[Work, Fail, float]] = []
        self._running: Work | None = None
        self._fail: Fail = _no_job

    @property
    def busy(self) -> bool:
        return self._running is not None

    def add(self, work: Work, fail: Fail) -> None:
        if self._running is None:
            self.number = self.arrivals = self.arrivals + 1
            self._running, self._fail, self.arrived = work, fail, time.monotonic()
            self._stepping.add(self)
        elif len(self._waiting) < _LONGEST_QUEUE:
            self.arrivals += 1
            self._waiting.append((work, fail, time.monotonic()))
        else:
            work.close()
            fail(Unavailable("the room is too busy"))

    def ask(self, work: Callable[[], Awaitable[T]]) -> "asyncio.Future[T]":
        """Add a job whose outcome someone waits for."""
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        async def run() -> None:
            result = await work()
            if not outcome.done():
                outcome.set_result(result)

        self.add(run(), lambda refusal: None if outcome.done() else outcome.set_exception(refusal))
        return outcome

    def advance(self, _finished: object = None) -> None:
        """Run jobs until one waits. This does the work of a task, which would cost a tenth of a move.

        So a job may await futures, but nothing that needs a current task, such as `asyncio.timeout`.
        """
        while self._running is not None:
            try:
                awaited = self._running.send(None)
                if awaited is None:
                    self._stepping.add(self)
                else:
                    awaited.add_done_callback(self.advance)
                return
            except StopIteration:
                pass
            except (Exception, asyncio.CancelledError) as error:
                self._fail(as_refusal(error, f"room {self._room_id}"))
            self._running, self._fail = None, _no_job
            if self._waiting:
                self._take_next()
        self._on_idle()

    def _take_next(self) -> None:
        self._running, self._fail, self.arrived = self._waiting.pop(0)
        self.number += 1
        if time.monotonic() > self.arrived + PATIENCE:
            self._running.close()
            self._running = _give_up()


async def _give_up() -> None:
    raise Unavailable("the request waited too long for Redis")


def _no_job(refusal: Refused) -> None:
    pass


def as_refusal(error: BaseException, where: str) -> Refused:
    """What to tell the client of an error. One that is not the client's doing is logged."""
    if isinstance(error, GameFault | Damaged):
        log.error("%s: %s", where, error.message, exc_info=error.__cause__)
    if isinstance(error, Refused):
        return error
    log.error("%s: a request failed", where, exc_info=error)
    return Refused("internal", "the server failed; its log has the cause")
