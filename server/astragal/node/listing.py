"""Every room, in the lobby or not, for a backend or an operator. It needs no game's code."""

import asyncio
from typing import Any

import orjson

from astragal.node.context import Context
from astragal.node.records import peek
from astragal.redis.errors import Unavailable
from astragal.refusal import Refused
from astragal.room.config import room_section
from astragal.room.state import encode
from astragal.store.scanning import scan_rooms

_PAGE = 50
_MOST_STEPS = 8
"""For one page, however few rooms pass its filters."""


async def page(context: Context, game: str | None, status: str | None, cursor: str | None) -> dict[str, Any]:
    rooms: list[dict[str, Any]] = []
    for _ in range(_MOST_STEPS):
        ids, cursor = await scan_rooms(context.store.topology, context.store.keys, cursor)
        cards = await asyncio.gather(*(_card(context, room_id) for room_id in ids))
        rooms += [
            card
            for card in cards
            if card and game in (None, card["game"]) and status in (None, card["status"])
        ]
        if cursor is None or len(rooms) >= _PAGE:
            break
    return {"rooms": rooms, "cursor": cursor}


async def _card(context: Context, room_id: str) -> dict[str, Any] | None:
    try:
        config, state = await peek(context, room_id)
    except Unavailable:
        raise
    except Refused as refusal:
        if refusal.code == "no_room":
            return None
        return {"id": room_id, "game": "?", "status": "unreadable", "seats": []}
    section = orjson.loads(encode(room_section(config, state.seating)))
    return {**section, "seq": state.seq, "at": state.at, "meta": config.meta}
