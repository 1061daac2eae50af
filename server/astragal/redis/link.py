"""Pipelined commands on one Redis connection."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any

from hiredis import pack_command
from redis.asyncio.connection import Connection
from redis.exceptions import RedisError, ResponseError

Word = bytes | str | int
Command = tuple[Word, ...]
Timeout = AbstractAsyncContextManager[object]
LINK_ERRORS = (RedisError, OSError)
"""A connection's failures, timeouts included. After one, a write may or may not have happened."""


def pack(commands: Sequence[Command]) -> bytes:
    return b"".join(map(pack_command, commands))  # type: ignore[arg-type]  # Its stub is wrong.


async def send(connection: Connection, commands: Sequence[Command]) -> None:
    await connection.send_packed_command(pack(commands), check_health=False)


async def call(connection: Connection, commands: Sequence[Command], timeout: Timeout) -> list[Any]:
    """The reply to each command; an error reply is returned as its exception."""
    replies: list[Any] = []
    try:
        async with timeout:
            await send(connection, commands)
            for _ in commands:
                try:
                    replies.append(await connection.read_response())
                except ResponseError as error:
                    replies.append(error)
    except BaseException:
        # A reply that is still on its way must never be read as the next command's.
        await connection.disconnect(nowait=True)
        raise
    return replies


async def call_once(connection: Connection, command: Command, timeout: float) -> Any:
    """One command on a connection that is then closed. An error reply is raised."""
    (reply,) = await call(connection, [command], asyncio.timeout(timeout))
    await connection.disconnect(nowait=True)
    if isinstance(reply, ResponseError):
        raise reply
    return reply


def is_withheld(error: BaseException) -> bool:
    """Whether Redis lacks the command, or keeps it from this user."""
    return isinstance(error, ResponseError) and error.status_code in ("ERR", "NOPERM")


def explain(error: BaseException) -> str:
    return str(error) or "no answer in time"
