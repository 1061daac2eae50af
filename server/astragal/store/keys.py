"""Where everything is in Redis. The braces put all the keys of a shard in one Cluster slot."""

import sys

import msgspec

NODES = "nodes"
"""The shard of what belongs to no room."""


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

    def of_room(self, room_id: str) -> RoomKeys:
        shard = sys.intern(room_id[:2])
        room, log = self.of(shard, f"room:{room_id}"), self.of(shard, f"log:{room_id}")
        return RoomKeys(room_id, shard, room, log)

    def of(self, shard: str, name: str) -> bytes:
        return f"{self._prefix}:{{{shard}}}:{name}".encode()
