"""Work of one kind, put off until the end of this pass of the event loop and then done together.

A short stretch of code that runs for 200 moves in a row stays in the processor's caches, where the whole
way of a move, with its system calls, does not.
"""

import asyncio
import logging
from collections.abc import Callable
from typing import Generic, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")
Work = Callable[[], None]


class Agenda:
    """Runs the phases that have work, each straight after the last, so that a batch stays whole."""

    def __init__(self) -> None:
        self._batches: list[Work] = []
        self._soon = asyncio.get_running_loop().call_soon

    def add(self, batch: Work) -> None:
        if not self._batches:
            self._soon(self._run)
        self._batches.append(batch)

    def _run(self) -> None:
        for batch in self._batches:  # It grows meanwhile.
            batch()
        self._batches = []


class Phase(Generic[T]):
    def __init__(self, agenda: Agenda, step: Callable[[T], None]) -> None:
        self._waiting: list[T] = []
        self._agenda = agenda
        self._step = step

    def add(self, item: T) -> None:
        if not self._waiting:
            self._agenda.add(self._run)
        self._waiting.append(item)

    def _run(self) -> None:
        waiting, self._waiting, step = self._waiting, [], self._step
        for item in waiting:
            try:
                step(item)
            except Exception:
                log.exception("a step failed; the others of its batch go on")
