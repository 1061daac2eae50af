"""A few places that many want. Whoever has lately had the least time in one goes first."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

_HALF_LIFE = 10.0
_FORGOTTEN = 0.001

_User = tuple[str, ...]


class FairQueue:
    def __init__(self, places: int) -> None:
        self._free = places
        self._waiting: dict[asyncio.Future[None], tuple[_User, _User]] = {}
        self._used: dict[_User, float] = {}
        self._faded_at = time.monotonic()

    @contextlib.asynccontextmanager
    async def place(self, address: str, player: str) -> AsyncIterator[None]:
        """Time is shared between addresses, and an address's time between its players."""
        users, called = ((address,), (address, player)), asyncio.get_running_loop().create_future()
        self._waiting[called] = users
        self._call_next()
        try:
            await asyncio.shield(called)
            began = time.monotonic()
            try:
                yield
            finally:
                self._charge(users, time.monotonic() - began)
        finally:
            if self._waiting.pop(called, None) is None:
                self._free += 1
                self._call_next()

    def _call_next(self) -> None:
        if self._free and self._waiting:
            waiting, used = self._waiting, self._used
            called = min(waiting, key=lambda each: [used.get(user, 0) for user in waiting[each]])
            del waiting[called]
            self._free -= 1
            called.set_result(None)

    def _charge(self, users: tuple[_User, _User], seconds: float) -> None:
        if (age := time.monotonic() - self._faded_at) > _HALF_LIFE:
            kept = 0.5 ** (age / _HALF_LIFE)
            self._used = {user: used * kept for user, used in self._used.items() if used * kept > _FORGOTTEN}
            self._faded_at += age
        for user in users:
            self._used[user] = self._used.get(user, 0) + seconds
