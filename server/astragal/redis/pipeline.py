"""A connection whose replies go straight from hiredis to the call that waits for them.

redis-py opens it, logs in and makes the first call. Its streams are slow for a lone move, so the socket is
then taken from them. tests/redis/test_pipeline.py holds the two ways to the same results.
"""

import asyncio
from collections.abc import Sequence
from typing import Any, cast

import hiredis
from redis.asyncio.connection import Connection, DefaultParser
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import InvalidResponse, RedisError, ResponseError

from astragal.redis import link
from astragal.redis.stopwatch import Stopwatch


class Pipeline:
    """It takes one call at a time."""

    def __init__(self, connection: Connection, stopwatch: Stopwatch) -> None:
        self._connection = connection
        self._stopwatch = stopwatch
        self._socket: _Socket | None = None

    @property
    def is_connected(self) -> bool:
        return self._socket is not None

    async def call(self, commands: Sequence[link.Command], seconds: float) -> list[Any]:
        """As `link.call`, within so many seconds by the stopwatch."""
        socket = self._socket
        if socket is None or socket.transport.is_closing():
            return await self._open_with(commands, seconds)
        self._stopwatch.alarms[socket.time_out] = self._stopwatch.now() + seconds
        try:
            return await socket.ask(commands)
        except BaseException:
            await self.close()  # A reply that is still on its way must never be read as the next call's.
            raise
        finally:
            del self._stopwatch.alarms[socket.time_out]

    async def close(self) -> None:
        self._socket = None
        await self._connection.disconnect(nowait=True)

    async def _open_with(self, commands: Sequence[link.Command], seconds: float) -> list[Any]:
        await self.close()
        replies = await link.call(self._connection, commands, self._stopwatch.timeout(seconds))
        reader, writer = self._connection._reader, self._connection._writer
        if reader and writer and not reader.at_eof():
            self._socket = _Socket(cast("asyncio.Transport", writer.transport))
        return replies


class _Socket(asyncio.Protocol):
    def __init__(self, transport: asyncio.Transport) -> None:
        self.transport = transport
        self._reader = hiredis.Reader(InvalidResponse, DefaultParser.parse_error)
        self._new_future = asyncio.get_running_loop().create_future
        self._answer: asyncio.Future[list[Any]] | None = None
        self._replies: list[Any] = []
        self._expected = 0
        transport.set_protocol(self)

    def ask(self, commands: Sequence[link.Command]) -> "asyncio.Future[list[Any]]":
        self.transport.write(link.pack(commands))
        self._replies, self._expected, self._answer = [], len(commands), self._new_future()
        return self._answer

    def time_out(self) -> None:
        self._fail(TimeoutError())

    def data_received(self, data: bytes) -> None:
        try:
            self._reader.feed(data)
            while (reply := self._reader.gets()) is not False:
                if isinstance(reply, RedisError) and not isinstance(reply, ResponseError):
                    raise reply  # Such as LOADING, which is about the connection and not the command.
                self._replies.append(reply)
        except RedisError as error:
            self._fail(error)
        if len(self._replies) == self._expected and self._answer and not self._answer.done():
            self._answer.set_result(self._replies)

    def connection_lost(self, error: Exception | None) -> None:
        self._fail(error or RedisConnectionError("Redis has closed the connection"))

    def _fail(self, error: Exception) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_exception(error)
