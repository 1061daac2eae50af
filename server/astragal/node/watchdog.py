"""Notices a game whose code holds up the event loop. It only looks on, so it costs a move nothing."""

import contextlib
import gc
import logging
import signal
import sys
import threading
import time
from collections.abc import Iterator
from types import FrameType

log = logging.getLogger(__name__)

_PAUSE = 0.2
_SLOW = 1.0
_ROOM = "astragal.room."


class GameTimeout(BaseException):
    """Not an `Exception`, so that a game's own `except` lets it through."""


class Watchdog:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._interrupts = False
        self._overdue: FrameType | None = None

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """The calling thread."""
        stop = threading.Event()
        thread = threading.Thread(target=self._watch, args=(threading.get_ident(), stop), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def start_interrupting(self) -> None:
        """It takes a signal, so it is only for a process of our own, with its loop in the main thread."""
        signal.signal(signal.SIGVTALRM, self._raise_if_overdue)
        self._interrupts = True

    def _raise_if_overdue(self, _signal: int, frame: FrameType | None) -> None:
        if self._overdue is not None and _games_call(frame) is self._overdue:
            raise GameTimeout(f"it ran for over {self._timeout:g} s: see --game-timeout")

    def _watch(self, thread: int, stop: threading.Event) -> None:
        watched, since, warned = None, 0.0, False
        while not stop.wait(_PAUSE):
            with _no_collection():
                call, now = _games_call(sys._current_frames().get(thread)), time.monotonic()
            if call is None or call is not watched:
                watched, since, warned, self._overdue = call, now, False, None
                continue
            if not warned and now - since >= min(_SLOW, self._timeout):
                warned = True
                log.warning("%s is slow, and holds up every room of this node", _describe(call))
            if now - since >= self._timeout and self._interrupts:
                self._overdue = call
                signal.pthread_kill(thread, signal.SIGVTALRM)


@contextlib.contextmanager
def _no_collection() -> Iterator[None]:
    """Python 3.11 may collect while it makes a frame object, and corrupts memory if that thread then runs."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _games_call(frame: FrameType | None) -> FrameType | None:
    """The outermost call that a room has made to code other than its own."""
    found = None
    while frame is not None and (caller := frame.f_back) is not None:
        if _is_the_rooms(caller) and not _is_the_rooms(frame):
            found = frame
        frame = caller
    return found


def _is_the_rooms(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(_ROOM)


def _describe(call: FrameType) -> str:
    owner = call.f_locals.get("self", call.f_locals.get("cls"))
    game = getattr(owner, "name", None) or call.f_globals.get("__name__")
    return f"{call.f_code.co_name}() of the game {game!r}"
