"""One operation of the script, from when it is asked for until it has its outcome."""

import asyncio
from collections.abc import Callable, Generator
from typing import Any

import msgspec
from msgspec.structs import replace

from astragal.store.link import Words

_PENDING = object()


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
    outcome: Any = _PENDING
    resume: Callable[[], None] | None = None

    def __await__(self) -> Generator["Operation", None, Any]:
        yield self
        if isinstance(self.outcome, Exception):
            raise self.outcome
        return self.outcome

    def add_done_callback(self, resume: Callable[[], None]) -> None:
        self.resume = resume

    def afresh(self) -> "Operation":
        return replace(self, asking=False, outcome=_PENDING, resume=None)

    def is_wanted(self) -> bool:
        return self.outcome is _PENDING and not (self.future is not None and self.future.cancelled())

    def finish(self, outcome: object) -> None:
        """With the reply, or an exception. Only the first outcome counts."""
        if self.outcome is not _PENDING:
            return
        self.outcome = outcome
        if self.resume is not None:
            self.resume()
        elif self.future is not None and not self.future.cancelled():
            if isinstance(outcome, Exception):
                self.future.set_exception(outcome)
            else:
                self.future.set_result(outcome)
