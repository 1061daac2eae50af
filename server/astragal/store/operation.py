"""One operation of the script, from when it is asked for until it has its outcome."""

import asyncio
from collections.abc import Callable, Generator
from typing import Any

import msgspec

from astragal.store.link import Words


class Operation(msgspec.Struct):
    """A room's job awaits it directly, which is much cheaper than a future. A task needs `future`."""

    shard: str
    keys: Words
    arguments: Words
    deadline: float
    grows: bool
    confirm: bool
    """Whether it succeeds only once the replicas have it."""
    future: "asyncio.Future[Any] | None" = None
    asking: bool = False
    finished: bool = False
    outcome: Any = None
    resume: Callable[[], None] | None = None

    def __await__(self) -> Generator["Operation", None, Any]:
        yield self
        if isinstance(self.outcome, Exception):
            raise self.outcome
        return self.outcome

    def add_done_callback(self, resume: Callable[[], None]) -> None:
        self.resume = resume

    def is_wanted(self) -> bool:
        return not (self.finished or (self.future is not None and self.future.cancelled()))

    def finish(self, outcome: object) -> None:
        """With the reply, or an exception. Only the first outcome counts."""
        if self.finished:
            return
        self.finished = True
        if self.resume is not None:
            self.outcome = outcome
            self.resume()
        elif self.future is not None and not self.future.cancelled():
            if isinstance(outcome, Exception):
                self.future.set_exception(outcome)
            else:
                self.future.set_result(outcome)
