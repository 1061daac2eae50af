"""A room with all its history, taken out of Redis or put into it in one piece."""

import asyncio
import math
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from astragal.redis.batcher import Batcher
from astragal.redis.errors import Damaged
from astragal.store.keys import NODES, Keys, RoomKeys
from astragal.store.rooms import Entry, RoomStore, new_version

_LAST_SEQ = 2**53


class WholeRoom(msgspec.Struct, frozen=True):
    config: bytes
    state: bytes
    cold: bytes
    history: list[Entry]
    """From the first update on."""
    expiry: float = math.inf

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
        self._swept = keys.of(NODES, "swept")

    async def read(self, keys: RoomKeys) -> WholeRoom | None:
        """A page at a time, and all over again if the room changes meanwhile."""
        stored, suspect = await self._rooms.peek(keys), None
        while stored is not None:
            history: list[Entry] = []
            while not history or history[-1].version != stored.version:
                page = await self._rooms.history(keys, history[-1].seq + 1 if history else 1, _LAST_SEQ)
                if not page:
                    break
                history += page
            before, stored = stored, await self._rooms.peek(keys)
            if stored == before:
                if history and history[-1][:2] == (len(history), before.version):
                    return WholeRoom(before.config, before.state, before.cold, history, before.expiry)
                if suspect == before:
                    raise Damaged("the room's history does not lead to its state")
                suspect = before  # It may have gone to the archive and come back meanwhile.
        return None

    async def rewrite(self, keys: RoomKeys, parent: bytes, room: WholeRoom) -> bool:
        """Replace the room under a new version, if `parent` is still the latest. Its members get a reset."""
        arguments = (parent, *_arguments(room.with_new_version()))
        return bool(await self._run("rewrite", keys.shard, (keys.room, keys.log), arguments, "write", True))

    async def tombstone(self, keys: RoomKeys) -> str:
        """Why the room has left Redis, if that is known."""
        _, tomb = await self._run("tombstone", keys.shard, (keys.room,))
        return (tomb or b"").decode(errors="replace")

    async def permit(self, keys: RoomKeys, tomb: str, version: str) -> bytes | None:
        """For `restore`. It is empty if the room is in Redis, and None if the room has ended.

        Where Redis knows nothing of the room, it first gets this tombstone.
        """
        arguments = (tomb, version, new_version())
        _, permit = await self._run("permit", keys.shard, (keys.room, keys.log), arguments)
        return None if permit is None else bytes(permit)

    async def restore(self, keys: RoomKeys, permit: bytes, room: WholeRoom, look_at: float) -> None:
        """Unless the room has been back, or has ended, since the permit was given."""
        times = (round(room.expiry * 1000), round(look_at * 1000))
        named = (keys.room, keys.log, self._keys.of(keys.shard, "expiries"))
        await self._run("restore", keys.shard, named, (keys.id, permit, *times, *_arguments(room)), "write")

    async def end_archived(
        self, keys: RoomKeys, version: bytes, events: Sequence[tuple[str, str]], tombstone: str
    ) -> bool:
        """As `RoomStore.remove`, for a room that has left Redis. False if it is back."""
        named = (keys.room, self._keys.of(keys.shard, "outbox"), self._keys.of(keys.shard, "relay"))
        arguments = (version, msgspec.json.encode(events), tombstone)
        return bool(await self._run("end_archived", keys.shard, named, arguments, confirm=True))

    async def look_at_finished(self, rooms: list[RoomKeys]) -> None:
        """Have a node look at those of these rooms that have finished."""
        await asyncio.gather(
            *(
                self._run(
                    "look_at_finished",
                    each.shard,
                    (each.room, self._keys.of(each.shard, "expiries")),
                    (each.id,),
                )
                for each in rooms
            )
        )

    async def note_swept(self, ttl: float) -> None:
        """With no time to live, it drops the note."""
        await self._run("note", NODES, (self._swept,), ("1" if ttl else "", round(ttl * 1000)))

    async def swept(self) -> bool:
        _, note = await self._run("read_note", NODES, (self._swept,))
        return note is not None


def _arguments(room: WholeRoom) -> tuple[bytes, ...]:
    history = b"".join(b"%s %d %s" % (each.version, len(each.update), each.update) for each in room.history)
    return room.version, room.config, room.state, room.cold, history
