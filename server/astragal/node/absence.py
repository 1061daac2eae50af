"""Telling a room that a player has been away for a while, or is back. Only rooms that care are watched.

Any node that has the room may report an absence, and the command counts once. A room that no node has is
looked at when its timer fires: see `Room.timer_at`.
"""

import asyncio
import contextlib
from collections.abc import Callable

from astragal.node.context import Context
from astragal.node.live_room import LiveRoom
from astragal.refusal import Refused
from astragal.room import absence
from astragal.room.room import Room


class Absences:
    def __init__(self, context: Context, open_room: Callable[[str], LiveRoom]) -> None:
        self._context = context
        self._open_room = open_room
        self._pending: dict[tuple[str, str], asyncio.TimerHandle] = {}
        """By room and player."""
        self._closed = False

    def notice(self, live: LiveRoom) -> None:
        room = live.cache.room
        if self._closed or room is None or not (watched := absence.watched(room.config, room.state)):
            return
        present = live.everyone().players
        for player, taken_for_present in watched.items():
            key, online = (live.keys.id, player), player in present
            if online and key in self._pending:
                self._pending.pop(key).cancel()
            if online and player not in live.members.players:
                continue  # Their own node tells it. Were it to fail here, dropping the room would repeat it.
            if online != taken_for_present and key not in self._pending:
                wait = 0 if online else absence.AWAY_AFTER
                self._pending[key] = asyncio.get_running_loop().call_later(wait, self._tell, *key, online)

    def close(self) -> None:
        """For good: rooms are still dropped afterwards, as their tasks end."""
        self._closed = True
        for handle in self._pending.values():
            handle.cancel()

    def _tell(self, room_id: str, player: str, online: bool) -> None:
        del self._pending[room_id, player]
        self._context.tasks.spawn(self._commit(room_id, player, online))

    async def _commit(self, room_id: str, player: str, online: bool) -> None:
        def choose(room: Room) -> absence.Attend | None:
            is_news = absence.watched(room.config, room.state).get(player) == (not online)
            return (
                absence.Attend(player, online)
                if is_news and (player in live.everyone().players) == online
                else None
            )

        live = self._open_room(room_id)
        with contextlib.suppress(Refused):  # The room's timer brings it up again.
            async with live.queue:
                await live.cache.refresh()
                await live.play(choose)
