"""Bringing together quickplay's waiters who have come to wait in separate rooms. See room/merging.py."""

import contextlib
import random
from collections.abc import Callable, Collection

from astragal.node.context import Context
from astragal.node.live_room import LiveRoom
from astragal.refusal import Refused
from astragal.room import merging, rating
from astragal.room.commands import Command
from astragal.room.errors import Duplicate, GearInUse
from astragal.room.room import Room
from astragal.room.state import Move

# After this long any node takes up a move, in case the one that began it has died.
_TAKE_OVER_AFTER = 1.0
_ROOMS_A_SEARCH = 8


class Merger:
    def __init__(self, context: Context, open_room: Callable[[str], LiveRoom]) -> None:
        self._context = context
        self._open_room = open_room
        self._searching: set[str] = set()

    def search(self, room: Room, present: Collection[str], queue: str) -> None:
        """Move these waiters to another room of their queue, if one will have them."""
        if room.config.id not in self._searching:
            self._searching.add(room.config.id)
            self._context.tasks.spawn(self._search(room, present, queue))

    async def _search(self, room: Room, present: Collection[str], queue: str) -> None:
        try:
            with contextlib.suppress(Refused):  # The room's next check, or else its timer, tries again.
                others = [*await self._context.store.indexes.offers(queue) - {room.config.id}]
                for other in random.sample(others, min(len(others), _ROOMS_A_SEARCH)):
                    if move := await self._plan(room, present, other):
                        return await self._depart(room, present, move)
        finally:
            self._searching.discard(room.config.id)

    async def _plan(self, room: Room, present: Collection[str], other: str) -> Move | None:
        live = self._open_room(other)
        with contextlib.suppress(Refused, Duplicate):
            async with live.queue:
                target, now = await live.cache.refresh(), live.now()
                there = live.everyone().players
            waiters = merging.waiters(target, there, now)
            if not rating.in_reach(room.config, target.config, now):
                return None
            # Where either could go, the one with the higher id does.
            if waiters and not (other > room.config.id and merging.may_move(target, there, now)):
                absent = tuple(target.players() - waiters)
                move = Move(other, target.state.seq + 1, absent, round(now + _TAKE_OVER_AFTER, 3))
                target.apply(_arrive(room, present, move), now)  # Only to see that they all fit.
                return move
        return None

    async def _depart(self, room: Room, present: Collection[str], move: Move) -> None:
        def choose(latest: Room) -> Command | None:
            is_same = latest.state.seq == room.state.seq and set(live.everyone().players) == set(present)
            return merging.Depart(move, room.players() - set(present)) if is_same else None

        live = self._open_room(room.config.id)
        async with live.queue:
            change = await live.play(choose)
        if change is not None:
            await settle(self._open_room, change.room)


async def settle(open_room: Callable[[str], LiveRoom], room: Room) -> None:
    """Carry out the room's move. It holds one room's turn at a time, as two may be moving to each other."""
    move = room.state.seating.moving
    assert move is not None
    ending: merging.Merge | merging.Reopen = merging.Merge()
    target = open_room(move.to)
    try:
        with contextlib.suppress(Duplicate):
            async with target.queue:
                await target.play(lambda _: _arrive(room, room.players(), move))
    except Refused as refusal:
        if refusal.code == "unavailable":
            raise
        ending = merging.Reopen()
    source = open_room(room.config.id)
    async with source.queue:
        await _end_move(source, move, ending)


async def _end_move(source: LiveRoom, move: Move, ending: merging.Merge | merging.Reopen) -> None:
    try:
        await source.play(lambda latest: ending if latest.state.seating.moving == move else None)
    except GearInUse as busy:
        assert isinstance(ending, merging.Reopen)
        await _end_move(source, move, merging.Reopen((*ending.absent, busy.player)))


def _arrive(room: Room, players: Collection[str], move: Move) -> merging.Arrive:
    movers = [seat for seat in room.state.seating.seats if seat and seat.player in players]
    return merging.Arrive(move, room.config.id, movers)
