"""Requests that came with an idempotency key, and their answers, for a day."""

import secrets
from typing import NamedTuple

from astragal.redis.batcher import Batcher
from astragal.store.keys import Keys


class KnownRequest(NamedTuple):
    fingerprint: bytes
    nonce: str
    status: int
    """0 until it has an answer."""
    body: bytes


class RequestStore:
    def __init__(self, batcher: Batcher, keys: Keys) -> None:
        self._run = batcher.run
        self._keys = keys

    async def begin(self, name: str, fingerprint: bytes) -> KnownRequest:
        """The first request of this name, which may be this one."""
        shard, key = self._keys.of_player(name, "request")
        arguments = (fingerprint, secrets.token_hex(16))
        _, (first, nonce, status, body) = await self._run(
            "begin_request", shard, (key,), arguments, "write", True
        )
        return KnownRequest(first, nonce.decode(), int(status or 0), body or b"")

    async def answer(self, name: str, nonce: str, status: int, body: bytes) -> None:
        """The status 400 frees the name instead."""
        shard, key = self._keys.of_player(name, "request")
        await self._run("answer_request", shard, (key,), (nonce, status, body), confirm=True)
