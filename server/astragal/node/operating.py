"""Ending a room. It works on what is stored, without its game, and when Redis is full."""

import asyncio

from astragal.node import reading
from astragal.node.context import Context
from astragal.node.decoding import read_stored
from astragal.room.closing import close_stored
from astragal.room.effects import effects
from astragal.room.ids import no_room
from astragal.room.state import encode_state
from astragal.store.keys import RoomKeys
from astragal.store.rooms import STORED, Commit, new_version

_RACE_PAUSE = 0.01


async def close(context: Context, keys: RoomKeys) -> None:
    rooms = context.store.rooms
    while stored := await reading.peek(context, keys):
        config, state = read_stored(stored)
        known, now = context.games.get(config.game), context.heartbeat.now()
        before, after, update = close_stored(config, state, known, context.limits, now)
        commit = Commit(
            stored.version, new_version(), update.seq, update.encode(), *encode_state(after.state, None)
        )
        if await rooms.commit(keys, commit, effects(before, after), "", True, "upkeep") == STORED:
            return
        await asyncio.sleep(_RACE_PAUSE)
    raise no_room(keys.id)
