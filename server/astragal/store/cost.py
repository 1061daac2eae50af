"""What a request has had Redis do, so that whoever sent it can be charged."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(slots=True)
class Cost:
    handled: int = 0
    """Bytes that were read or sent."""
    stored: int = 0
    """Bytes that stay in Redis."""


_current: ContextVar[Cost | None] = ContextVar("cost", default=None)
current_cost = _current.get


@contextlib.contextmanager
def measuring() -> Iterator[Cost]:
    """The cost of all that this task does meanwhile."""
    token = _current.set(cost := Cost())
    try:
        yield cost
    finally:
        _current.reset(token)


def note_read(*parts: bytes | None) -> None:
    if cost := _current.get():
        cost.handled += sum(map(len, filter(None, parts)))
