"""What a returning member has missed. It is read outside the room's queue, so play goes on meanwhile."""

import asyncio

from astragal.node.decoding import read_updates
from astragal.node.live_room import LiveRoom
from astragal.node.messages import RESET, Missed
from astragal.redis.errors import Damaged
from astragal.room.ids import no_room
from astragal.store.rooms import PAGE, RoomStore, fills_a_page


async def missed(live: LiveRoom, store: RoomStore, since: int, version: str | None) -> Missed:
    """What followed the update `since`, up to the room's copy as it is on return."""
    while True:
        room, latest = live.cache.room, live.cache.version
        if room is None:
            raise no_room(live.keys.id)
        seq = room.state.seq
        if since >= seq:
            same = since == seq and (version is None or version.encode() == latest)
            return Missed([]) if same else RESET

        with live.members.recording() as meanwhile:
            start, entries = await asyncio.gather(
                store.history(live.keys, since, since), store.latest_history(live.keys, since + 1, seq)
            )
        if None in meanwhile:
            continue
        if not entries or entries[-1].version != latest:
            await _reload(live, store, latest)
            continue
        if since and version is not None and [entry.version for entry in start] != [version.encode()]:
            return RESET
        first = entries[0].seq if fills_a_page(entries) else since + 1
        updates = [*read_updates(entries, first), *filter(None, meanwhile)][-PAGE:]
        return Missed(updates, truncated=updates[0].seq > since + 1)


async def _reload(live: LiveRoom, store: RoomStore, version: bytes) -> None:
    """The stored history did not lead to this version, so the state is another too, or has been archived."""
    async with live.queue:
        seq = (await live.cache.refresh()).state.seq
        if live.cache.version != version:
            return
        if [entry.version for entry in await store.history(live.keys, seq, seq)] != [version]:
            raise Damaged("the room's history does not lead to its state")
