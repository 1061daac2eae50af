"""Takes in the rooms that finished on nodes without the archive, which did not set a time for it."""

import asyncio
import contextlib

from astragal.node.context import Context
from astragal.refusal import Refused
from astragal.store.scanning import all_rooms
from astragal.store.store import ARCHIVING

_PAUSE = 0.5
_NOTE_TTL = 3.0


async def sweep(context: Context) -> None:
    """Until cancelled. A note spares the nodes another scan of Redis, for as long as they all archive."""
    store = context.store
    while True:
        with contextlib.suppress(Refused):
            if not all(node.endswith(ARCHIVING) for node in context.heartbeat.live_nodes):
                await store.whole.note_swept(0)
            else:
                if not await store.whole.swept():
                    await _scan(context)
                await store.whole.note_swept(_NOTE_TTL)
        await asyncio.sleep(_PAUSE)


async def _scan(context: Context) -> None:
    store = context.store
    async for room_ids in all_rooms(store.topology, store.keys):
        await store.whole.look_at_finished([store.keys.of_room(room_id) for room_id in room_ids])
