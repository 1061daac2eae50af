"""Operations on their way to one server. A lone one goes at once, and what comes meanwhile goes together."""

import asyncio
from collections.abc import Awaitable, Callable

from astragal.redis.pipeline import Pipeline
from astragal.redis.script import Operation
from astragal.tasks import Tasks

_LARGEST_BATCH = 1000
_MOST_SENDERS = 3
_LONGEST_WAIT = 0.02
"""Behind a call that is slow to be answered. Another connection then takes what has gathered."""


class Queue:
    def __init__(
        self,
        connect: Callable[[], Pipeline],
        send: Callable[[Pipeline, list[Operation]], Awaitable[None]],
    ) -> None:
        self._connect = connect
        self._send = send
        self._waiting: list[Operation] = []
        self._has_work = asyncio.Event()
        self._overdue: asyncio.TimerHandle | None = None
        self._idle: list[Pipeline] = []
        self._senders = Tasks()
        self._senders.spawn(self._keep_sending())

    def put(self, operation: Operation) -> None:
        if not self._waiting:
            if self._has_work.is_set():
                self._overdue = asyncio.get_running_loop().call_later(_LONGEST_WAIT, self._add_sender)
            self._has_work.set()
        self._waiting.append(operation)

    async def close(self) -> None:
        self._waiting.clear()
        self._senders.cancel()
        await asyncio.gather(*self._senders, return_exceptions=True)
        for connection in self._idle:
            await connection.close()

    async def _keep_sending(self) -> None:
        while await self._has_work.wait():
            await self._send_all()
            self._has_work.clear()

    def _add_sender(self) -> None:
        if self._waiting and len(self._senders) < _MOST_SENDERS:
            self._senders.spawn(self._send_all())

    async def _send_all(self) -> None:
        connection = self._idle.pop() if self._idle else self._connect()
        try:
            while self._waiting:
                if self._overdue is not None:
                    self._overdue.cancel()
                batch, self._waiting = self._waiting[:_LARGEST_BATCH], self._waiting[_LARGEST_BATCH:]
                await self._send(connection, batch)
        finally:
            self._idle.append(connection)
