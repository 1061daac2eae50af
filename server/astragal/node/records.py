"""What is read without joining: a room's record, and every room's result. Neither needs the game's code."""

import asyncio
import base64
import binascii
import re
import zlib
from typing import Any

import orjson

from astragal.node.context import Context
from astragal.node.reading import read_charter, read_state, read_update
from astragal.node.replica import PAGE
from astragal.refusal import Refused
from astragal.room.ids import clean_id, no_room
from astragal.room.state import Charter, State, encode
from astragal.room.terms import room_section
from astragal.shards import SHARDS

_RECORD_FORMAT = 1
_RESULTS_A_SHARD = 16
_PLACE = re.compile(r"\d{1,15}-\d{1,15}", re.ASCII)
_START = "0-0"


async def peek(context: Context, room_id: str) -> tuple[Charter, State]:
    stored = await context.store.rooms.peek(context.store.keys.of_room(clean_id(room_id)))
    if stored is None:
        raise no_room(room_id)
    charter, state, standing = stored
    return read_charter(charter), read_state(state, standing)


async def record(context: Context, room_id: str, since: int) -> dict[str, Any]:
    charter, state = await peek(context, room_id)
    last = min(state.seq, since + PAGE)
    entries = await context.store.rooms.history(context.store.keys.of_room(charter.id), since + 1, last)
    updates = [read_update(entry.seq, entry.update) for entry in entries]
    return {
        "format": _RECORD_FORMAT,
        "room": orjson.Fragment(encode(room_section(charter, state.lineup))),
        **({} if charter.catalogue is None else {"catalogue": charter.catalogue}),
        "updates": [{"seq": u.seq, "at": u.at, "events": orjson.Fragment(u.public)} for u in updates],
        "next": last if last < state.seq else None,
    }


async def results(context: Context, cursor: str | None) -> dict[str, Any]:
    """The cursor holds a place in every shard's stream, so no clock decides what a reader has had."""
    places = _read_cursor(cursor) if cursor else []
    places += [_START] * (len(SHARDS) - len(places))
    ttl, indexes = context.settings.results_ttl, context.store.indexes
    pages = await asyncio.gather(
        *(
            indexes.results(shard, place, ttl, _RESULTS_A_SHARD)
            for shard, place in zip(SHARDS, places, strict=False)
        )
    )
    for number, page in enumerate(pages):
        if page:
            places[number] = page[-1][0]
    found = sorted(
        (orjson.loads(result) for page in pages for _, result in page), key=lambda result: result["at"]
    )
    packed = base64.urlsafe_b64encode(zlib.compress(" ".join(places).encode()))
    return {"results": found, "cursor": packed.decode().rstrip("=")}


def _read_cursor(cursor: str) -> list[str]:
    try:
        unpacker = zlib.decompressobj()
        places = unpacker.decompress(base64.urlsafe_b64decode(cursor + "=="), 64 * 1024).decode().split(" ")
        if unpacker.eof and all(map(_PLACE.fullmatch, places)):
            return places
    except (binascii.Error, zlib.error, ValueError):
        pass
    raise Refused("bad_request", "`cursor` is not one that /api/results gave")
