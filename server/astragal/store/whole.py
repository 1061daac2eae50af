"""A room with all its history, taken out of Redis or put into it in one piece."""

import msgspec
from msgspec.structs import replace

from astragal.redis.batcher import Batcher
from astragal.redis.errors import Damaged
from astragal.store.keys import Keys, RoomKeys
from astragal.store.rooms import Entry, RoomStore, new_version

_LAST_SEQ = 2**53


class WholeRoom(msgspec.Struct, frozen=True):
    config: bytes
    state: bytes
    cold: bytes
    history: list[Entry]
    """From the first update on."""

    @property
    def version(self) -> bytes:
        return self.history[-1].version

    def with_new_version(self) -> "WholeRoom":
        return replace(self, history=[*self.history[:-1], self.history[-1]._replace(version=new_version())])

    def __repr__(self) -> str:
        return "<WholeRoom>"  # The seed must not reach a log.


class WholeRoomStore:
    def __init__(self, batcher: Batcher, keys: Keys, rooms: RoomStore) -> None:
        self._run = batcher.run
        self._keys = keys
        self._rooms = rooms

    async def read(self, keys: RoomKeys) -> WholeRoom | None:
        """A page at a time, and all over again if the room changes meanwhile."""
        stored = await self._rooms.peek(keys)
        while stored is not None:
            history: list[Entry] = []
            while not history or history[-1].version != stored.version:
                page = await self._rooms.history(keys, history[-1].seq + 1 if history else 1, _LAST_SEQ)
                if not page:
                    break
                history += page
            before, stored = stored, await self._rooms.peek(keys)
            if stored == before:
                if not history or history[-1][:2] != (len(history), before.version):
                    raise Damaged("the room's history does not lead to its state")
                return WholeRoom(before.config, before.state, before.cold, history)
        return None

    async def rewrite(self, keys: RoomKeys, parent: bytes, room: WholeRoom) -> bool:
        """Replace the room under a new version, if `parent` is still the latest. Its members get a reset.

        This node does not hear of it, as other nodes do.
        """
        arguments = (parent, *_arguments(room.with_new_version()))
        return bool(await self._run("rewrite", keys.shard, (keys.room, keys.log), arguments, "write", True))


def _arguments(room: WholeRoom) -> tuple[bytes, ...]:
    history = b"".join(b"%s %d %s" % (each.version, len(each.update), each.update) for each in room.history)
    return room.version, room.config, room.state, room.cold, history
