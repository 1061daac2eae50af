"""Where everything is in Redis. The braces put all the keys of a shard in one Cluster slot."""

import hashlib
import sys
from functools import lru_cache

import msgspec

from astragal.shards import SHARDS

NODES = "nodes"
"""The shard of what belongs to no room."""
_PLAYER_SHARDS = SHARDS[:64]
"""Shards may be added for rooms, but a player's must stay the same."""


class RoomKeys(msgspec.Struct, frozen=True, gc=False):
    id: str
    shard: str
    room: bytes
    """A hash (see rooms.lua), and also the name of the room's channel."""
    log: bytes
    """A stream with an entry for each update."""


class Keys:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self.indexes = lru_cache(maxsize=2048)(self._indexes)  # Polls ask for hundreds, again and again.

    def of_room(self, room_id: str) -> RoomKeys:
        shard = sys.intern(room_id[:2])
        room, log = self.of(shard, f"room:{room_id}"), self.of(shard, f"log:{room_id}")
        return RoomKeys(room_id, shard, room, log)

    def of_player(self, player: str, name: str) -> tuple[str, bytes]:
        """The shard of a player (or of a ladder or a request), and a key there. Users' text is hashed."""
        digest = hashlib.sha256(player.encode()).digest()
        shard = _PLAYER_SHARDS[digest[0] % len(_PLAYER_SHARDS)]
        return shard, self.of(shard, f"{name}:{digest[:12].hex()}")

    def receipt(self, room: RoomKeys, receipt: str) -> bytes:
        return self.of(room.shard, f"receipt:{receipt}")

    def _indexes(self, names: tuple[str, ...], *shards: str) -> tuple[bytes, ...]:
        return tuple(self.of(shard, name) for shard in shards for name in names)

    def of(self, shard: str, name: str) -> bytes:
        return f"{self._prefix}:{{{shard}}}:{name}".encode()
