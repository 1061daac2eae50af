"""Finished rooms' reviews, each a JSON object in the shard of its room."""

from astragal.redis.batcher import Batcher
from astragal.store.keys import Keys, RoomKeys


class ReviewStore:
    def __init__(self, batcher: Batcher, keys: Keys) -> None:
        self._run = batcher.run
        self._key = keys.of

    async def claim(self, room: RoomKeys, claim: bytes, seconds: float) -> bytes:
        """The review if there is one, or else the claim of whoever is to write it, which may be this one."""
        _, held = await self._run(
            "claim_review", room.shard, self._keys(room), (claim, round(seconds * 1000))
        )
        return bytes(held)

    async def keep(self, room: RoomKeys, review: bytes, seconds: float) -> None:
        await self._run("keep_review", room.shard, self._keys(room), (review, round(seconds * 1000)))

    async def give_up(self, room: RoomKeys, claim: bytes) -> None:
        await self._run("give_up_review", room.shard, self._keys(room), (claim,))

    def _keys(self, room: RoomKeys) -> tuple[bytes]:
        return (self._key(room.shard, f"review:{room.id}"),)
