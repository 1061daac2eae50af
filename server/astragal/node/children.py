"""The rooms that games open with `table.open_room`."""

from typing import TYPE_CHECKING

import msgspec

from astragal.node.context import Context
from astragal.refusal import Refused
from astragal.room.answering import EndForParent
from astragal.room.config import Config
from astragal.room.creating import child_spec
from astragal.room.state import Child, Reply, Request, Result

if TYPE_CHECKING:
    from astragal.node.live_room import LiveRoom


async def create(context: Context, live: "LiveRoom", parent: Config, child: Child) -> None:
    """In the room's turn. It counts against the address from which its parent was made."""
    allowance = context.new_rooms if parent.origin else None
    if allowance is not None:
        try:
            allowance.check(parent.origin)
        except Refused:
            if not await context.store.rooms.peek(live.keys):  # One that exists has been counted.
                raise
    if await live.create(child_spec(context.definition(child.game), parent, child)) and allowance:
        allowance.charge(parent.origin, 1)
    await context.store.rooms.note_parent(live.keys, "", 0)


async def see_to(context: Context, live: "LiveRoom", parent: Config, request: Request) -> Reply | None:
    """Create the room and end it, as far as the request still asks. Returns its answer, if it has one."""
    assert isinstance(request.errand, Child)
    ending = EndForParent(request.ending) if request.ending else None
    async with live.queue:
        try:
            if not request.opened:
                await create(context, live, parent, request.errand)
            await live.play(lambda room: None if room.status == "finished" else ending)
        except Refused as refusal:
            if refusal.code == "no_room":
                return reply_of(None)
            raise
        result = None if live.cache.room is None else live.cache.room.state.seating.result
    return reply_of(result) if result else None


def reply_of(result: Result | None) -> Reply:
    """A room's answer to its parent, from the result that it has ended with or without."""
    if result is None:
        return Reply(error="the room has expired, or was deleted")
    return Reply(msgspec.json.decode(msgspec.json.encode(result)))
