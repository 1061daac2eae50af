"""Moves finished rooms between Redis and the database. docs/archive.md says why each step is safe."""

import asyncio
import contextlib
import math
from functools import partial

from astragal.config import DAY
from astragal.node.archive import Archived
from astragal.node.context import Context
from astragal.node.decoding import read_config, read_state, read_stored
from astragal.node.reading import in_redis
from astragal.node.relay import Consumer
from astragal.redis.errors import Damaged
from astragal.refusal import Refused, log_if_fault
from astragal.room.effects import as_stored
from astragal.room.errors import Unsupported
from astragal.room.events import Event, of_removal, players_of
from astragal.room.state import State, StoredConfig
from astragal.services.archive import packing, queries
from astragal.services.archive.database import Database
from astragal.services.archive.queries import DELETED, Copy, Stamp
from astragal.services.archive.sweep import sweep
from astragal.store.cost import note_read
from astragal.store.keys import RoomKeys
from astragal.store.rooms import Stored
from astragal.store.whole import WholeRoom

_COPIES_AT_ONCE = 2
_PAGE = 100
_EXPIRY_PAUSE = 1.0


class DatabaseArchive:
    """The `Archive` of node/archive.py, which describes its methods."""

    def __init__(self, context: Context, database: Database) -> None:
        self.consumer = Consumer("archive", {"deleted"}, lambda event: self.delete(event.room))
        self._context = context
        self._whole = context.store.whole
        self._run = database.run
        self._copying = asyncio.Semaphore(_COPIES_AT_ONCE)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as duties:
            duties.create_task(sweep(self._context))
            duties.create_task(self._expire_rooms())

    # To the database

    async def copy(self, keys: RoomKeys) -> bytes | None:
        async with self._copying:
            while True:
                # In this order, so that what is read from Redis is never the older.
                seen = await self._run(partial(queries.stamp, room_id=keys.id))
                if (seen and seen.version == DELETED) or not (room := await self._whole.read(keys)):
                    return None
                config, state = read_stored(room)
                if state.seating.status != "finished":
                    return None
                is_there = seen is not None and seen.version == room.version.decode()
                if is_there or await self._save(room, config, state, seen):
                    return room.version

    async def take(self, keys: RoomKeys) -> None:
        # To an older node, an archived room would be gone, and its id free.
        if not self._context.upgrade_under_way() and (version := await self.copy(keys)):
            await self._unlist(keys)
            await self._context.store.rooms.remove(keys, version, [], tombstone="archived")

    async def delete(self, room_id: str) -> None:
        until = self._context.heartbeat.now() + max(DAY, self._context.settings.finished_ttl)
        await self._run(partial(queries.mark_deleted, room_id=room_id, expires_at=until))

    async def _save(self, room: WholeRoom, config: StoredConfig, state: State, seen: Stamp | None) -> bool:
        expiry = room.expiry if room.expiry < math.inf else state.at + self._context.settings.finished_ttl
        copy = Copy(config.id, room.version.decode(), expiry, *await asyncio.to_thread(packing.pack, room))
        finished_at, people = state.finished_at or state.at, players_of(config, state)
        return await self._run(lambda db: queries.save(db, copy, seen, finished_at, people))

    async def _unlist(self, keys: RoomKeys) -> None:
        """From now on its players find it through the database."""
        if room := await in_redis(self._context, keys.id):
            config, state = room
            for player in players_of(config, state):
                with contextlib.suppress(Damaged):
                    await self._context.store.players.place(player, keys.id, "gone", state.at, "")

    # Back to Redis

    async def recall(self, keys: RoomKeys) -> bool:
        return await self._permit(keys) is not None

    async def restore(self, keys: RoomKeys) -> bool:
        permit = await self._permit(keys)
        if not permit or not (room := await self.read(keys)):
            return permit == b""
        look_at = self._context.heartbeat.now() + self._context.settings.archive_after
        await self._whole.restore(keys, permit, room, min(look_at, room.expiry))
        return True

    async def _permit(self, keys: RoomKeys) -> bytes | None:
        stamp = await self._run(partial(queries.stamp, room_id=keys.id))
        if stamp is None or stamp.expires_at <= self._context.heartbeat.now():
            return None
        tomb = "deleted" if stamp.version == DELETED else "archived"
        return await self._whole.permit(keys, tomb, stamp.version)

    # Reading

    async def peek(self, keys: RoomKeys) -> Stored | None:
        copy = await self._load(keys.id, with_history=False)
        if copy is None or copy.head is None:
            return None
        return Stored(copy.version.encode(), *packing.unpack_head(copy.head), copy.expires_at)

    async def read(self, keys: RoomKeys) -> WholeRoom | None:
        copy = await self._load(keys.id, with_history=True)
        if copy is None or copy.head is None or copy.history is None:
            return None
        room = await asyncio.to_thread(packing.unpack, copy.head, copy.history, copy.expires_at)
        note_read(room.config, room.state, *(entry.update for entry in room.history))
        return room

    async def rooms_of(
        self, player: str, before: tuple[float, str] | None, limit: int
    ) -> list[tuple[float, Archived]]:
        heads = await self._run(partial(queries.heads_of, player=player, before=before, limit=limit))
        return [(at, Archived(room_id, _decoded(room_id, head))) for at, room_id, head in heads]

    async def rooms_after(self, room_id: str) -> list[Archived]:
        heads = await self._run(partial(queries.heads_after, room_id=room_id, limit=_PAGE))
        return [Archived(each, _decoded(each, head)) for each, head in heads]

    async def _load(self, room_id: str, with_history: bool) -> Copy | None:
        copy = await self._run(partial(queries.load, room_id=room_id, with_history=with_history))
        return copy if copy and copy.expires_at > self._context.heartbeat.now() else None

    # Expiry

    async def _expire_rooms(self) -> None:
        while True:
            await asyncio.sleep(_EXPIRY_PAUSE)
            with contextlib.suppress(Refused):
                now = self._context.heartbeat.now()
                for copy in await self._run(partial(queries.expired, now=now, limit=_PAGE)):
                    await self._expire(copy, now)

    async def _expire(self, copy: Copy, now: float) -> None:
        """The event comes first, so that a node's death cannot lose it. A room in Redis expires there."""
        if copy.head is not None:
            if room := _decoded(copy.id, copy.head):
                event = of_removal("expired", *room, now)
            else:
                event = Event(type="expired", room=copy.id, game="", at=now)
            keys = self._context.store.keys.of_room(copy.id)
            if not await self._whole.end_archived(keys, copy.version.encode(), as_stored([event]), "expired"):
                return
        await self._run(partial(queries.drop, copy=copy))


def _decoded(room_id: str, head: bytes) -> tuple[StoredConfig, State] | None:
    try:
        config, state, cold = packing.unpack_head(head)
        return read_config(config), read_state(state, cold)
    except (Damaged, Unsupported) as error:
        log_if_fault(error, f"room {room_id}")
        return None
