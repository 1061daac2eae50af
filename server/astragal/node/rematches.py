"""Opening a rematch. The old room names it first, so that an offer which lost a race opens nothing.

The node that commits the name then creates the room. Should it die first, whoever joins finds a note that
leads back to the old room, and creates it from there. So it is with a room that a game opens.
"""

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING

from astragal.node import children
from astragal.node.context import Context
from astragal.refusal import Refused
from astragal.room import asking
from astragal.room.creating import rematch_spec
from astragal.room.room import Room
from astragal.room.state import Child

if TYPE_CHECKING:
    from astragal.node.live_room import LiveRoom


class Rematches:
    def __init__(self, context: Context, open_room: Callable[[str], "LiveRoom"]) -> None:
        self._context = context
        self._open_room = open_room

    async def leave_note(self, room: Room, successor: str) -> None:
        store = self._context.store
        await store.rooms.note_parent(
            store.keys.of_room(successor), room.config.id, room.config.limits.ttls["finished"]
        )

    async def create_now(self, room: Room) -> None:
        with contextlib.suppress(Refused):
            await self._create(room)

    async def create_from_note(self, room_id: str) -> None:
        """If this is a rematch, or a room that a game has opened, that is yet to be created."""
        store = self._context.store
        if parent_id := await store.rooms.parent(store.keys.of_room(room_id)):
            parent = self._open_room(parent_id)
            async with parent.queue:
                room = await parent.cache.refresh()
            if room.state.seating.next == room_id:
                await self._create(room)
            elif (asked := asking.find(room.state, room_id)) and not (asked.opened or asked.reply):
                assert isinstance(asked.errand, Child)
                live = self._open_room(room_id)
                async with live.queue:
                    await children.create(self._context, live, room.config, asked.errand)

    async def _create(self, room: Room) -> None:
        live = self._open_room(room.state.seating.next or "")
        async with live.queue:
            await live.create(rematch_spec(room))
            await self._context.store.rooms.note_parent(live.keys, "", 0)
