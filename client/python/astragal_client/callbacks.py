"""Running other people's callbacks, and our own background work, without harm to the connection."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

log = logging.getLogger("astragal_client")

T = TypeVar("T")

_running: set[asyncio.Future[Any]] = set()  # the loop holds tasks only weakly


def call(callback: Callable[[T], object], value: T) -> None:
    """Call it now; if it is async, let it run beside us. What it raises is logged."""
    try:
        outcome = callback(value)
    except Exception:
        log.exception("a callback raised")
    else:
        if inspect.isawaitable(outcome):
            spawn(outcome)


def spawn(work: Awaitable[T]) -> asyncio.Future[T]:
    task = asyncio.ensure_future(work)
    _running.add(task)
    task.add_done_callback(_collect)
    return task


def _collect(task: asyncio.Future[Any]) -> None:
    _running.discard(task)
    if not task.cancelled() and task.exception():
        log.error("a callback raised", exc_info=task.exception())
