"""A player's rooms. Their sets only say where to look: each row is read from the room itself."""

import asyncio
import contextlib
import re
from typing import Any, NamedTuple

import msgspec

from astragal.node.context import Context
from astragal.node.reading import in_redis
from astragal.redis.errors import Damaged
from astragal.refusal import Refused
from astragal.room.errors import Unsupported
from astragal.room.seats import seat_of
from astragal.room.state import NOTHING, State, Status, StoredConfig
from astragal.services.players.erasure import Erasure
from astragal.services.players.scrubbing import NAME
from astragal.store.players import FIRST, Listed, Place

PAGE = 50
_CURSOR = re.compile(r"(\d{1,15})-([0-9a-z]{3,32})", re.ASCII)


class StoredRoom(NamedTuple):
    config: StoredConfig
    state: State

    def seat_for(self, player: str) -> int | None:
        """The one that they sit in or, if play never started, the one that they were invited to."""
        config, seating = self.config, self.state.seating
        seat, reserve = seat_of(seating, player), config.reserve or ()
        invited = config.invites and player in reserve and player not in seating.kicked
        return reserve.index(player) if seat is None and invited and self.state.game == NOTHING else seat

    def place_for(self, player: str) -> Place:
        if self.seat_for(player) is None or self.state.is_merged():
            return "left"
        return "finished" if self.state.seating.status == "finished" else "still_seated"

    def has_erased(self, player: str) -> bool:
        return any(seat and (seat.player, seat.name) == (player, NAME) for seat in self.state.seating.seats)

    def at(self) -> float:
        """When it finished, or else last changed."""
        return self.state.finished_at or self.state.at

    def row_for(self, player: str) -> dict[str, Any]:
        seating = self.state.seating
        return {
            "id": self.config.id,
            "game": self.config.game,
            "status": seating.status,
            "seats": seating.seats,
            "seat": self.seat_for(player),
            "turn": self.state.seats_to_act(),
            "clock": self.state.clock,
            "result": seating.result,
            "at": self.at(),
        }


class MyRooms:
    def __init__(self, context: Context, erasure: Erasure) -> None:
        self._context = context
        self._store = context.store.players
        self._erasure = erasure

    async def page(self, player: str, status: Status | None, cursor: str | None) -> dict[str, Any]:
        """The latest first. A page is short where rooms have gone, so only its cursor tells the end."""
        after = _read_cursor(cursor) if cursor else FIRST
        rooms = await (self._finished if status == "finished" else self._unfinished)(player, after)
        order = sorted(rooms, reverse=True)
        shown = (room for listed in order[:PAGE] if (room := rooms[listed]))
        rows = [room.row_for(player) for room in shown if status in (None, room.state.seating.status)]
        last = order[PAGE - 1] if len(order) > PAGE else None
        return {"rooms": msgspec.to_builtins(rows), "cursor": last and f"{last.at}-{last.room}"}

    async def place(self, player: str, room_id: str, place: Place, at: float, name: str = "") -> None:
        """Note where a room stood for a player at that time. If they have been erased, see to that room."""
        erased = await self._store.place(player, room_id, place, at, name)
        if erased and place in ("finished", "left"):
            await self._erasure.erase_from(room_id, player)

    async def _unfinished(self, player: str, after: Listed) -> dict[Listed, StoredRoom | None]:
        listed = await self._store.rooms(player, "unfinished", after, PAGE + 1)
        rooms = await asyncio.gather(*(self._read(player, each, "still_seated") for each in listed))
        return dict(zip(listed, rooms, strict=True))

    async def _finished(self, player: str, after: Listed) -> dict[Listed, StoredRoom | None]:
        """Redis is read first. A room that leaves it meanwhile is in the archive by then, and stays there."""
        listed = await self._store.rooms(player, "finished", after, PAGE + 1)
        found = await asyncio.gather(*(self._read(player, each, "finished") for each in listed))
        rooms = dict(zip(listed, found, strict=True))
        if archive := self._context.archive:
            before = None if after is FIRST else (after.at / 1000, after.room)
            archived = await archive.rooms_of(player, before, PAGE + 1)
            erased_at = await self._store.erased_at(player) or 0
            for at, (room_id, stored) in archived:
                if at <= erased_at:
                    break
                key = Listed(round(at * 1000), room_id)
                rooms.setdefault(key, None)
                if stored and (room := StoredRoom(*stored)).place_for(player) == "finished":
                    rooms[key] = rooms[key] or (None if erased_at and room.has_erased(player) else room)
        return rooms

    async def _read(self, player: str, listed: Listed, expected: Place) -> StoredRoom | None:
        """The room, if it is where the player's set has it. If not, the set is put right."""
        with contextlib.suppress(Damaged, Unsupported):
            if (stored := await in_redis(self._context, listed.room)) is None:
                await self.place(player, listed.room, "gone", listed.at / 1000)
                return None
            room = StoredRoom(*stored)
            if (place := room.place_for(player)) == expected:
                return room
            await self.place(player, listed.room, place, room.at())
        return None


def _read_cursor(cursor: str) -> Listed:
    if not (match := _CURSOR.fullmatch(cursor)):
        raise Refused("bad_request", "`cursor` is not one that a page of rooms gave")
    return Listed(int(match[1]), match[2])
