"""Every room, in the lobby or not, for a backend or an operator. It needs no game's code."""

import asyncio
import re
from typing import Any

import orjson

from astragal.node.context import Context
from astragal.node.reading import in_redis
from astragal.redis.errors import Unavailable
from astragal.refusal import Refused
from astragal.room.config import room_section
from astragal.room.state import State, StoredConfig, encode
from astragal.store.scanning import scan_rooms

_PAGE = 50
_MOST_STEPS = 8
"""For one page, however few rooms pass its filters."""
_ARCHIVE = "archive-"
_ARCHIVE_CURSOR = re.compile(_ARCHIVE + "[0-9a-z]{0,32}")


async def page(context: Context, game: str | None, status: str | None, cursor: str | None) -> dict[str, Any]:
    """Redis first, so that a room that is archived meanwhile is not missed. One may come twice."""
    rooms: dict[str, dict[str, Any]] = {}
    for _ in range(_MOST_STEPS):
        if context.archive and cursor and _ARCHIVE_CURSOR.fullmatch(cursor):
            archived = await context.archive.rooms_after(cursor.removeprefix(_ARCHIVE))
            cards = [_card(*room) if room else _unreadable(room_id) for room_id, room in archived]
            cursor = _ARCHIVE + cards[-1]["id"] if cards else None
        else:
            ids, cursor = await scan_rooms(context.store.topology, context.store.keys, cursor)
            cards = list(filter(None, await asyncio.gather(*(_card_in_redis(context, each) for each in ids))))
            if cursor is None and context.archive and status in (None, "finished"):
                cursor = _ARCHIVE
        for card in cards:
            if game in (None, card["game"]) and status in (None, card["status"]):
                rooms.setdefault(card["id"], card)
        if cursor is None or len(rooms) >= _PAGE:
            break
    return {"rooms": list(rooms.values()), "cursor": cursor}


async def _card_in_redis(context: Context, room_id: str) -> dict[str, Any] | None:
    try:
        room = await in_redis(context, room_id)
        return None if room is None else _card(*room)
    except Unavailable:
        raise
    except Refused:
        return _unreadable(room_id)


def _unreadable(room_id: str) -> dict[str, Any]:
    return {"id": room_id, "game": "?", "status": "unreadable", "seats": []}


def _card(config: StoredConfig, state: State) -> dict[str, Any]:
    section = orjson.loads(encode(room_section(config, state.seating)))
    return {**section, "seq": state.seq, "at": state.at, "meta": config.meta}
