"""A room as it was after an earlier update. It is read outside the room's queue."""

import asyncio

from astragal.node import reading, records
from astragal.node.context import Context
from astragal.node.decoding import load_config, read_updates
from astragal.refusal import Refused
from astragal.room.ids import no_room
from astragal.room.replay import Replay


async def replay(context: Context, room_id: str, seq: int) -> Replay:
    """Up to the update `seq`, or as far as today's code gets."""
    config, state = await records.peek(context, room_id)
    if not 1 <= seq <= state.seq:
        raise Refused("bad_request", f"`seq` must be from 1 to {state.seq}, the room's latest")
    played, keys = Replay(load_config(config, context.games)), context.store.keys.of_room(config.id)
    while (first := played.room.state.seq + 1) <= seq:
        updates = read_updates(await reading.history(context, keys, first, seq), first)
        if not updates:
            raise no_room(room_id)
        for update in updates:
            if not played.follow(update):
                return played
            await asyncio.sleep(0)  # A long history must not hold up other rooms.
    return played
