"""How rooms leave Redis. It needs no game's code, and works when Redis is full."""

import asyncio
import contextlib
from collections.abc import Callable

from astragal.node import reading
from astragal.node.context import Context
from astragal.node.decoding import read_stored
from astragal.node.polling import poll_shards
from astragal.node.reminders import remind
from astragal.redis.errors import Damaged, Unavailable
from astragal.refusal import Refused
from astragal.room.effects import as_stored
from astragal.room.errors import Unsupported
from astragal.room.events import Event, of_removal
from astragal.room.ids import no_room
from astragal.store.keys import RoomKeys
from astragal.store.rooms import ANY_VERSION

_POLL_PAUSE = 0.4
_A_SHARD = 12


async def expire_rooms(context: Context, on_change: Callable[[str], None]) -> None:
    """Until cancelled. `on_change` is told of each, since a node does not hear what it publishes itself."""

    async def look(room_id: str) -> None:
        with contextlib.suppress(Refused):  # It comes up again.
            await _look_at(context, context.store.keys.of_room(room_id))
            on_change(room_id)

    async def poll(shards: list[str]) -> None:
        await asyncio.gather(*map(look, await context.store.indexes.claim_expiries(shards, _A_SHARD)))

    await poll_shards(context.store.batcher, _POLL_PAUSE, poll)


async def _look_at(context: Context, keys: RoomKeys) -> None:
    store, archive, now = context.store, context.archive, context.heartbeat.now()
    if (stored := await store.rooms.peek(keys)) is None:
        await store.indexes.look_at(keys, b"", 0)
        return
    config, state = read_stored(stored)
    if state.seating.status != "finished":
        archive = None
    if stored.expiry <= now:
        events = as_stored([of_removal("expired", config, state, now)])
        # A parent may not have heard that its room ever existed, and would open it again.
        tombstone = "deleted" if config.parent else "expired" if archive else ""
        await store.rooms.remove(keys, stored.version, events, tombstone)
    elif state.seating.status == "playing":
        await remind(context, keys, stored, config, state)
    elif archive is None:
        await store.indexes.look_at(keys, stored.version, stored.expiry)
    elif (idle_at := state.at + context.settings.archive_after) > now:
        await store.indexes.look_at(keys, stored.version, min(idle_at, stored.expiry))
    else:
        await archive.take(keys)


async def delete(context: Context, keys: RoomKeys) -> None:
    store, now = context.store, context.heartbeat.now()

    async def remove(version: bytes, event: Event) -> bool:
        events = as_stored([event])
        return await store.rooms.remove(keys, version, events, "deleted") or (
            await reading.archive_of(context, keys) is not None
            and await store.whole.end_archived(keys, ANY_VERSION, events, "deleted")
        )

    unknown = Event(type="deleted", room=keys.id, game="", at=now)
    try:
        while stored := await reading.peek(context, keys):
            config, state = read_stored(stored)
            if await remove(stored.version, of_removal("deleted", config, state, now)):
                break
        else:  # Parts of it may be left.
            if not await store.rooms.remove(keys, ANY_VERSION, as_stored([unknown]), "deleted"):
                raise no_room(keys.id)
    except (Damaged, Unsupported):
        await remove(ANY_VERSION, unknown)
    if context.archive:
        with contextlib.suppress(Unavailable):  # Then the event sees to it.
            await context.archive.delete(keys.id)
