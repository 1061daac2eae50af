"""Pipelined commands on one Redis connection."""

import asyncio
from collections.abc import Sequence
from typing import Any

from redis.asyncio.connection import Connection
from redis.exceptions import RedisError, ResponseError

Command = Sequence[bytes | str | int]
LINK_ERRORS = (RedisError, OSError)
"""A connection's failures, timeouts included. After one, a write may or may not have happened."""
_HEADS_KEPT = 4096


class _Heads(dict[int, bytes]):
    """By its length, what stands before a word of a command."""

    def __missing__(self, length: int) -> bytes:
        head = b"\r\n$%d\r\n" % length
        if length < _HEADS_KEPT:
            self[length] = head
        return head


_head = _Heads().__getitem__


def as_words(command: Command) -> tuple[bytes, ...]:
    return tuple([word if isinstance(word, bytes) else str(word).encode() for word in command])


def pack(words: Sequence[bytes]) -> bytes:
    """A command in RESP. For a batch's thousands of words, hiredis takes over twice as long."""
    parts = [b"*%d" % len(words), *words, *words, b"\r\n"]
    parts[1:-1:2] = map(_head, map(len, words))
    parts[2:-1:2] = words
    return b"".join(parts)


async def send(connection: Connection, commands: Sequence[Command]) -> None:
    await connection.send_packed_command([pack(as_words(each)) for each in commands], check_health=False)


async def call(connection: Connection, commands: Sequence[Command], timeout: float) -> list[Any]:
    """The reply to each command; an error reply is returned as its exception."""
    return await call_packed(connection, [pack(as_words(each)) for each in commands], timeout)


async def call_packed(connection: Connection, commands: Sequence[bytes], timeout: float) -> list[Any]:
    replies: list[Any] = []
    try:
        async with asyncio.timeout(timeout):
            await connection.send_packed_command(commands, check_health=False)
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
    (reply,) = await call(connection, [command], timeout)
    await connection.disconnect(nowait=True)
    if isinstance(reply, ResponseError):
        raise reply
    return reply


def explain(error: BaseException) -> str:
    return str(error) or "no answer in time"
