"""Running a game's `outside` functions. Whatever one does, it comes to a reply in time."""

import asyncio
import contextlib
import contextvars
import inspect
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from copy import deepcopy
from functools import partial
from typing import Any

from astragal.game import _CALL_KEY, _OUTSIDE
from astragal.room.asking import as_json
from astragal.room.state import Call, Reply

log = logging.getLogger(__name__)

_MOST_THREADS = 32
_LONGEST_ERROR = 1000

_ANYWHERE = contextlib.nullcontext()


class Calls:
    def __init__(self) -> None:
        self._threads = asyncio.Semaphore(_MOST_THREADS)

    async def run(
        self, call: Call, key: str, place: contextlib.AbstractAsyncContextManager[None] = _ANYWHERE
    ) -> Reply:
        """The wait for a `place` counts against the call's timeout."""
        task = asyncio.create_task(self._reply(call, key, place))
        try:
            # Not `asyncio.timeout`, which would wait for a function that ignores its cancellation.
            await asyncio.wait([task], timeout=call.timeout)
            if task.done():
                return task.result()
        finally:
            task.cancel()
        log.warning("the call of %s gave no answer in %g s", call.function, call.timeout)
        return Reply(error=f"timeout: no answer in {call.timeout:g} s")

    async def _reply(
        self, call: Call, key: str, place: contextlib.AbstractAsyncContextManager[None]
    ) -> Reply:
        _CALL_KEY.set(key)
        function = _OUTSIDE[call.function]
        run = partial(function, *deepcopy(call.arguments))
        try:
            async with place:
                value = run() if inspect.iscoroutinefunction(function) else await self._in_a_thread(run)
                return Reply(as_json(await value if inspect.isawaitable(value) else value, "a call's answer"))
        except BaseException as error:  # Even `sys.exit` is only this call's failure.
            task = asyncio.current_task()
            if task is not None and task.cancelling():
                raise
            log.warning("the call of %s failed", call.function, exc_info=error)
            text = f"{type(error).__name__}: {error}"[:_LONGEST_ERROR]
            return Reply(error=text.encode(errors="replace").decode())

    async def _in_a_thread(self, run: Callable[[], Any]) -> Any:
        """A thread cannot be stopped. So it counts until it returns, and does not keep the process alive."""
        await self._threads.acquire()
        loop, outcome = asyncio.get_running_loop(), Future[Any]()
        outcome.set_running_or_notify_cancel()

        def work() -> None:
            try:
                outcome.set_result(run())
            except BaseException as error:
                outcome.set_exception(error)
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._threads.release)

        threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
        return await asyncio.wrap_future(outcome)
