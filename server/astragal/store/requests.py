"""Requests that came with an idempotency key, and their answers, for a day."""

import secrets
from typing import NamedTuple

import msgspec

from astragal.redis.batcher import Batcher
from astragal.refusal import Refused
from astragal.store.keys import Keys, RoomKeys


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

    async def spend_receipt(self, room: RoomKeys, receipt: str, refusal: Refused) -> int:
        """The update that was stored with this receipt. If none was, none will be, and the refusal stands."""
        key, fields = self._keys.receipt(room, receipt), msgspec.json.encode(refusal.fields())
        _, outcome = await self._run("spend_receipt", room.shard, (key,), (fields,), confirm=True)
        if outcome.startswith(b"{"):
            raise Refused(**msgspec.json.decode(outcome))
        return int(outcome.split()[0])
