"""Moving quickplay's waiters into another waiting room.

Their own room commits the `Move`, they `Arrive` in the other, and then their room finishes or opens again.
They can arrive only in the very update that the move names. So whoever takes it up, and however late, finds
the same outcome, and a node that wakes after the room has opened again can seat nobody.
"""

from collections.abc import Collection, Sequence

from astragal.game import Seat
from astragal.refusal import Refused
from astragal.room.commands import Command
from astragal.room.draft import Draft
from astragal.room.errors import Duplicate
from astragal.room.room import Room
from astragal.room.seats import Sit, unseat
from astragal.room.state import Move

_TIME_TO_FOLLOW = 5.0


def waiters(room: Room, present: Collection[str], now: float) -> set[str]:
    """Those who are present, or have just been moved here and are on their way."""
    expected = {player for player, until in room.state.seating.expected.items() if now < until}
    return room.players() & {*present, *expected}


def may_move(room: Room, present: Collection[str], now: float) -> bool:
    """The room ends when its waiters go, so all of them must be there to see it, and willing."""
    seating, everyone = room.state.seating, waiters(room, present, now)
    is_open = seating.status == "waiting" and seating.moving is None
    return is_open and bool(everyone) and everyone <= set(present) & set(seating.followers)


class Depart(Command):
    move: Move
    absent: Collection[str]

    def public(self) -> "Depart":
        """A room's id is its invitation, and they may never get there."""
        return Depart(Move("", 0, (), self.move.due), self.absent)

    def __call__(self, draft: Draft) -> None:
        unseat(draft, self.absent)
        draft.change_seating(moving=self.move)
        draft.tell({"type": "moving"})


class Arrive(Command):
    """For the room that they move to. Raises Duplicate if they have arrived already."""

    move: Move
    source: str
    movers: Sequence[Seat]

    def __call__(self, draft: Draft) -> None:
        seating = draft.state.seating
        if self.source in seating.merged_from:
            raise Duplicate(self.move.seq)
        if draft.state.seq != self.move.seq:
            raise Refused("room_full", "the room has changed since the move began")
        unseat(draft, self.move.absent)
        expected = {player: until for player, until in seating.expected.items() if draft.now < until}
        expected |= {seat.player: draft.now + _TIME_TO_FOLLOW for seat in self.movers}
        draft.change_seating(merged_from=(*seating.merged_from, self.source), expected=expected)
        for seat in self.movers:
            if not draft.seats_of(seat.player):  # One player may have been waiting in both.
                Sit(seat.player, seat.name, follow=True)(draft)


class Merge(Command):
    def __call__(self, draft: Draft) -> None:
        assert draft.state.seating.moving is not None
        draft.change_seating(next=draft.state.seating.moving.to)
        draft.tell({"type": "merged", "room": draft.state.seating.next})
        draft.finish((), "merged")


class Reopen(Command):
    absent: Collection[str] = ()
    """Those who have taken their kept gear to another room meanwhile."""

    def __call__(self, draft: Draft) -> None:
        draft.change_seating(moving=None)
        draft.tell({"type": "reopened"})
        unseat(draft, self.absent)
