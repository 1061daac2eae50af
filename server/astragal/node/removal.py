"""Rooms that expire or are deleted. Neither needs the game's code, and both work when Redis is full."""

import asyncio
import contextlib
from collections.abc import Callable
from functools import partial

from astragal.node.context import Context
from astragal.node.decoding import read_config, read_state
from astragal.node.polling import poll_shards
from astragal.redis.errors import Damaged
from astragal.refusal import Refused
from astragal.room.effects import as_stored
from astragal.room.errors import Unsupported
from astragal.room.events import Event, of_removal
from astragal.room.ids import no_room
from astragal.store.keys import RoomKeys
from astragal.store.rooms import ANY_VERSION

_POLL_PAUSE = 0.25
_A_SHARD = 8


async def expire_rooms(context: Context, on_change: Callable[[str], None]) -> None:
    """Until cancelled. `on_change` is told of each, since a node does not hear what it publishes itself."""

    async def review(room_id: str) -> None:
        with contextlib.suppress(Refused):  # It comes up again.
            await _review(context, context.store.keys.of_room(room_id))
            on_change(room_id)

    async def poll(shards: list[str]) -> None:
        await asyncio.gather(*map(review, await context.store.indexes.claim_expiries(shards, _A_SHARD)))

    await poll_shards(context.store.batcher, _POLL_PAUSE, poll)


async def _review(context: Context, keys: RoomKeys) -> None:
    store, now = context.store, context.heartbeat.now()
    stored = await store.rooms.peek(keys)
    if stored is None:
        await store.indexes.review_at(keys, b"", 0)
    elif stored.expiry > now:
        await store.indexes.review_at(keys, stored.version, stored.expiry)
    else:
        event = of_removal("expired", read_config(stored.config), read_state(stored.state, stored.cold), now)
        tombstone = "deleted" if event.parent else ""  # Its parent may not have heard that it ever existed.
        await store.rooms.remove(keys, stored.version, as_stored([event]), tombstone)


async def delete(context: Context, keys: RoomKeys) -> None:
    rooms, now = context.store.rooms, context.heartbeat.now()
    remove = partial(rooms.remove, keys, tombstone="deleted")
    with contextlib.suppress(Damaged, Unsupported):
        while stored := await rooms.peek(keys):
            event = of_removal(
                "deleted", read_config(stored.config), read_state(stored.state, stored.cold), now
            )
            if await remove(stored.version, as_stored([event])):
                return
    if not await remove(ANY_VERSION, as_stored([Event(type="deleted", room=keys.id, game="", at=now)])):
        raise no_room(keys.id)
