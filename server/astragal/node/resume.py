"""What a returning member has missed. It is read outside the room's queue, so play goes on meanwhile."""

import asyncio

from astragal.node import reading
from astragal.node.context import Context
from astragal.node.decoding import read_updates
from astragal.node.live_room import LiveRoom
from astragal.node.messages import RESET, Missed
from astragal.redis.errors import Damaged
from astragal.room.ids import no_room
from astragal.store.rooms import PAGE, fills_a_page

# A room that is brought back may be archived again before it is read.
_MOST_MISSES = 8


async def missed(context: Context, live: LiveRoom, since: int, version: str | None) -> Missed:
    """What followed the update `since`, up to the room's copy as it is on return."""
    misses = 0
    while True:
        room, latest = live.cache.room, live.cache.version
        if room is None:
            raise no_room(live.keys.id)
        seq = room.state.seq
        if since >= seq:
            same = since == seq and (version is None or version.encode() == latest)
            return Missed([]) if same else RESET

        with live.members.recording() as meanwhile:
            is_known, entries = await asyncio.gather(
                _is_stored(context, live, since, version),
                context.store.rooms.latest_history(live.keys, since + 1, seq),
            )
        if None in meanwhile:
            continue
        if not entries or entries[-1].version != latest:
            async with live.queue:  # The stored state is another too, or the room has been archived.
                await live.cache.refresh()
                misses += live.cache.version == latest
                if misses > _MOST_MISSES:
                    raise Damaged("the room's history does not lead to its state")
            continue
        if not is_known:
            return RESET
        first = entries[0].seq if fills_a_page(entries) else since + 1
        updates = [*read_updates(entries, first), *filter(None, meanwhile)][-PAGE:]
        return Missed(updates, truncated=updates[0].seq > since + 1)


async def _is_stored(context: Context, live: LiveRoom, seq: int, version: str | None) -> bool:
    """Whether that update has that version, as far as both are given. The room may be archived by now."""
    if not seq or version is None:
        return True
    entries = await reading.history(context, live.keys, seq, seq)
    return [entry.version for entry in entries] == [version.encode()]
