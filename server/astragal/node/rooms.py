"""The rooms that a node has in use, and their upkeep."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable

from astragal.node.absence import Absences
from astragal.node.context import Context
from astragal.node.live_room import LiveRoom
from astragal.node.presence import NO_OTHERS
from astragal.node.rematches import Rematches
from astragal.room.ids import clean_id
from astragal.room.room import Room
from astragal.tasks import until_round

_ROUND_PAUSE = 0.2
_ROUNDS_A_SURVEY = 5


class LiveRooms(dict[str, LiveRoom]):
    def __init__(self, context: Context, on_check: Callable[[LiveRoom, Room], Awaitable[None]]) -> None:
        self.context = context
        self.changed_presence: set[LiveRoom] = set()
        self.rematches = Rematches(context, self.open)
        self.absences = Absences(context, self.open)
        self.on_check = on_check
        """Called in a room's turn, whenever its copy has been checked against Redis."""
        context.heartbeat.on_lapse = self._mark_all_stale

    def open(self, room_id: str) -> LiveRoom:
        """The room of this id as a person typed it. Join its queue at once: an idle room is dropped."""
        if room_id not in self and (room_id := clean_id(room_id)) not in self:
            self[room_id] = LiveRoom(self, room_id)
        return self[room_id]

    def mark_stale(self, room_id: str) -> None:
        """After changing a room outside its queue: a node does not hear what it publishes itself."""
        if room_id in self:
            self[room_id].mark_stale()

    def evict(self, live: LiveRoom) -> None:
        if self.get(live.keys.id) is live:
            del self[live.keys.id]
            self.absences.notice(live)
            self.context.store.subscriptions.remove(live.keys.room)
        self.changed_presence.discard(live)

    async def keep_up(self) -> None:
        """Until cancelled: check the copies that may be stale, and tell members who is present."""
        for round_number in itertools.count():
            await asyncio.sleep(until_round(_ROUND_PAUSE))
            if round_number % _ROUNDS_A_SURVEY == 0:
                self._survey()
            changed, self.changed_presence = self.changed_presence, set()
            for live in changed:
                self.absences.notice(live)
                if live.cache.presence() != live.cache.announced:
                    live.mark_stale()
                if live.members.players and not live.members.send_presence(live.presence_message()):
                    self.changed_presence.add(live)

    def _survey(self) -> None:
        now, heartbeat = time.monotonic(), self.context.heartbeat
        for listener in self.context.store.subscriptions.unconfirmed():
            listener.mark_stale()
        for live in self.values():
            others = live.cache.others
            if others is not NO_OTHERS and others.lapsed(heartbeat):
                live.mark_stale()
            elif now >= live.check_at:
                live.check_unless_moving()

    def _mark_all_stale(self) -> None:
        for live in self.values():
            live.mark_stale()
