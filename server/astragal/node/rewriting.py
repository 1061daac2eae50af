"""Changing a finished room's past, in Redis and in the archive."""

import asyncio
from collections.abc import Callable

from astragal.node.context import Context
from astragal.node.reading import archive_of
from astragal.store.whole import WholeRoom


async def rewrite(context: Context, room_id: str, edit: Callable[[WholeRoom], WholeRoom | None]) -> None:
    """`edit` runs in a thread, may be called again, and gives None if there is nothing to change.

    An archived room goes by way of Redis, so the archive only ever gets what Redis has had.
    """
    store, keys, restored = context.store.whole, context.store.keys.of_room(room_id), False
    while True:
        if room := await store.read(keys):
            edited = await asyncio.to_thread(edit, room)
            if edited is None or await store.rewrite(keys, room.version, edited):
                break
        else:
            archive = await archive_of(context, keys)
            if not (archive and (room := await archive.read(keys))):
                return
            if not (await asyncio.to_thread(edit, room) and await archive.restore(keys)):
                return
            restored = True
    # Even with nothing to change: an earlier attempt may have ended here.
    if context.archive:
        await (context.archive.take if restored else context.archive.copy)(keys)
