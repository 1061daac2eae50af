"""What is read without joining: a room's record, and every result. Neither needs the game's code."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import orjson
from msgspec.structs import replace

from astragal.node import cursors, reading
from astragal.node.context import Context
from astragal.node.decoding import read_stored, read_updates
from astragal.room.commands import decode_command
from astragal.room.config import require_entry, room_section
from astragal.room.ids import clean_id, no_room
from astragal.room.state import State, StoredConfig, encode
from astragal.room.update import Update
from astragal.shards import SHARDS
from astragal.store.rooms import PAGE_BYTES, fills_a_page

_RECORD_FORMAT = 1
_RESULTS_A_SHARD = 16

Reader = Callable[[], Awaitable[str | None]]
"""Asked only for a private room: gives a player, or None for a backend, or refuses."""


async def peek(context: Context, room_id: str) -> tuple[StoredConfig, State]:
    stored = await reading.peek(context, context.store.keys.of_room(clean_id(room_id)))
    if stored is None:
        raise no_room(room_id)
    config, state = read_stored(stored)
    return replace(config, private=config.private or context.settings.private_rooms), state


async def record(context: Context, room_id: str, since: int, reader: Reader | None) -> dict[str, Any]:
    config, state = await peek(context, room_id)
    if config.private and reader and (player := await reader()) is not None:
        require_entry(config, state.seating, player)
    entries = await reading.history(context, context.store.keys.of_room(config.id), since + 1, state.seq)
    updates, with_commands = read_updates(entries, since + 1), config.open_moves or state.revealed
    return {
        "format": _RECORD_FORMAT,
        "room": orjson.Fragment(encode(room_section(config, state.seating))),
        **({} if config.catalogue is None else {"catalogue": config.catalogue}),
        "updates": [_as_recorded(update, with_commands) for update in updates],
        "next": entries[-1].seq if fills_a_page(entries) and entries[-1].seq < state.seq else None,
    }


def _as_recorded(update: Update, with_command: bool) -> dict[str, Any]:
    shown = {"seq": update.seq, "at": update.at, "events": orjson.Fragment(update.public)}
    if with_command and update.command and (command := decode_command(update.command).public()):
        shown["command"] = orjson.Fragment(encode(command))
    return shown


async def events(context: Context, room_id: str, seq: int, seat: int | None) -> list[dict[str, Any]]:
    """Those of one update, as that seat was sent them."""
    entries = await reading.history(context, context.store.keys.of_room(room_id), seq, seq)
    return [event for update in read_updates(entries, seq) for event in orjson.loads(update.events_for(seat))]


async def results(context: Context, cursor: str | None) -> dict[str, Any]:
    places = cursors.unpack(cursor, "/api/results", range(len(SHARDS) + 1)) if cursor else []
    places += [cursors.START] * (len(SHARDS) - len(places))
    ttl, indexes = context.settings.results_ttl, context.store.indexes
    pages = await asyncio.gather(
        *(
            indexes.results(shard, place, ttl, _RESULTS_A_SHARD, PAGE_BYTES // len(SHARDS))
            for shard, place in zip(SHARDS, places, strict=False)
        )
    )
    for number, page in enumerate(pages):
        if page:
            places[number] = page[-1][0]
    found = sorted(
        (orjson.loads(result) for page in pages for _, result in page), key=lambda result: result["at"]
    )
    return {"results": found, "cursor": cursors.pack(places)}
