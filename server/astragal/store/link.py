"""Pipelined commands on one Redis connection."""

import asyncio
from collections.abc import Sequence
from typing import Any

import msgspec
from redis.asyncio.connection import Connection
from redis.exceptions import RedisError, ResponseError

Command = Sequence[bytes | str | int]
LINK_ERRORS = (RedisError, OSError)
"""A connection's failures, timeouts included. After one, a write may or may not have happened."""
_HEADS_KEPT = 4096


class _Heads(dict[int, bytes]):
    def __missing__(self, length: int) -> bytes:
        head = b"\r\n$%d\r\n" % length
        if length < _HEADS_KEPT:
            self[length] = head
        return head


HEADS = _Heads()
"""By its length, what stands between a word of a command and the one before."""


class Words(msgspec.Struct, frozen=True, gc=False):
    """Part of a command, already in RESP, so that a batch has only to join its parts."""

    count: int
    data: bytes

    @classmethod
    def of(cls, command: Command) -> "Words":
        words = [word if isinstance(word, bytes) else str(word).encode() for word in command]
        return cls(len(words), b"".join([HEADS[len(word)] + word for word in words]))


def pack(*parts: Words) -> bytes:
    head = b"*%d" % sum([part.count for part in parts])
    return b"".join([head, *[part.data for part in parts], b"\r\n"])


async def send(connection: Connection, commands: Sequence[Command]) -> None:
    await connection.send_packed_command([pack(Words.of(each)) for each in commands], check_health=False)


async def call(connection: Connection, commands: Sequence[Command], timeout: float) -> list[Any]:
    """The reply to each command; an error reply is returned as its exception."""
    return await call_packed(connection, [pack(Words.of(each)) for each in commands], timeout)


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
