"""Reading a stored room, be it in Redis or in the archive. A room is never missing from both."""

from astragal.node.archive import Archive, needs_the_archive
from astragal.node.context import Context
from astragal.node.decoding import read_stored
from astragal.room.state import State, StoredConfig
from astragal.store.keys import RoomKeys
from astragal.store.rooms import TOMBSTONE_TTL, Entry, Stored, fills_a_page


async def peek(context: Context, keys: RoomKeys) -> Stored | None:
    stored = await context.store.rooms.peek(keys)
    if stored is None and (archive := await archive_of(context, keys)):
        return await archive.peek(keys)
    return stored


async def in_redis(context: Context, room_id: str) -> tuple[StoredConfig, State] | None:
    """Without looking in the archive."""
    stored = await context.store.rooms.peek(context.store.keys.of_room(room_id))
    return None if stored is None else read_stored(stored)


async def history(context: Context, keys: RoomKeys, first: int, last: int) -> list[Entry]:
    """The first page of these updates."""
    if (page := await context.store.rooms.history(keys, first, last)) or first > last:
        return page
    archive = await archive_of(context, keys)
    if not (archive and (room := await archive.read(keys))):
        return []
    page = room.history[first - 1 : last]
    # A long history is unpacked once, and then read from Redis.
    if page and fills_a_page(room.history) and await archive.restore(keys):
        return await context.store.rooms.history(keys, first, last) or page
    return page


async def archive_of(context: Context, keys: RoomKeys) -> Archive | None:
    """The archive, if it may have a room that was not found in Redis."""
    tomb = await context.store.whole.tombstone(keys)
    if tomb == "archived" and context.archive is None:
        raise needs_the_archive()
    return context.archive if tomb in ("", "archived") else None


async def recall_old_room(context: Context, room_id: str) -> None:
    """Before using an id of any age. Where rooms outlive their tombstones, the archive must answer."""
    if context.archive and context.settings.finished_ttl > TOMBSTONE_TTL:
        keys = context.store.keys.of_room(room_id)
        if await context.store.rooms.peek(keys) is None:
            await context.archive.recall(keys)
