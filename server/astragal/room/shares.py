"""Each player's share of a room's updates and bytes, so that nobody can void a result by using them up."""

from astragal.refusal import Refused
from astragal.room import quitting
from astragal.room.commands import Command
from astragal.room.config import Config
from astragal.room.draft import Draft
from astragal.room.state import State

HALF = 0.5
"""Of a share, what may go on anything but playing. So chat alone costs nobody the game."""
SPARE = 1.1
"""What may go on offers of a rematch, which even one who has forfeited may make."""

_THE_ROOM = ""
"""Whose account has the timers, the bots, and everything before play."""
_UNUSED = (0, 0)
_BYTES_AN_UPDATE = 64
"""What Redis takes besides the events."""
# People can sit down and leave without end while a room waits.
_PLAYERS_KEPT = 128


def has_used(config: Config, state: State, player: str, part: float = 1) -> bool:
    """Whether the player has used this part of their share."""
    updates, size = state.used.get(player, _UNUSED)
    limits, seats = config.limits, state.seating.seats
    used = max(updates / limits.max_updates, size / limits.max_room_bytes) / part
    if used * len(seats) < 1:  # Every share is at least a seat's.
        return False
    held = (
        len(seats)
        if player == _THE_ROOM
        else sum(seat is not None and seat.player == player for seat in seats)
    )
    return used * len(seats) >= max(held, 1)


def require(draft: Draft, player: str, part: float = 1) -> None:
    if has_used(draft.config, draft.state, player, part):
        kept = "" if part >= 1 else ", but for what is kept for playing"
        raise Refused("too_many", f"you have used up your share of this room's updates or bytes{kept}")


def charge(draft: Draft, growth: int) -> None:
    """Add this update, and the `growth` of the state and the history besides, to its sender's account."""
    state, sender, size = draft.state, draft.sender, draft.size()
    if size > (most := draft.config.limits.max_update_bytes) and sender is not None:
        raise Refused("too_many", f"that would make {size} bytes of events, and an update may have {most}")
    size += _BYTES_AN_UPDATE + growth
    state.used = used = state.used.copy()
    if sender is not None:
        _add(used, sender, size)
        if len(used) > _PLAYERS_KEPT:
            del used[min(used.keys() - _seated(draft) - {_THE_ROOM, sender}, key=used.__getitem__)]
    if sender is None or draft.game is None:
        _add(used, _THE_ROOM, size)
        if has_used(draft.config, draft.state, _THE_ROOM):
            draft.finish((), "limit")
    state.forfeit = None if draft.finished or draft.game is None else _awaited_in_vain(draft)


def begin_play(draft: Draft) -> None:
    """What others have used counts no more."""
    seated = _seated(draft)
    draft.state.used = {player: used for player, used in draft.state.used.items() if player in seated}


class Forfeit(Command):
    """For a seat that is awaited in vain. The game decides what follows, unless this is `regardless`."""

    seat: int
    regardless: bool = False

    def __call__(self, draft: Draft) -> None:
        seat = self.seat
        if len(_seated(draft)) == 1:
            draft.finish((), "limit")  # There is nobody to lose to.
            return
        if not self.regardless:
            quitting.quit(draft, seat, "limit")
            if seat not in (draft.state.turn or ()) or draft.turn_set or draft.seats[seat].bot:
                return
        quitting.concede(draft, seat, "limit")


def _awaited_in_vain(draft: Draft) -> int | None:
    """A seat that the game waits for, but whose player may send nothing more."""
    turn = () if draft.state.seating.paused else draft.state.turn
    if turn is None:  # Then it waits for everyone, and is told of each once.
        turn = tuple(number for number, seat in enumerate(draft.seats) if seat.player == draft.sender)
    for seat in turn:
        if not draft.seats[seat].bot and has_used(draft.config, draft.state, draft.seats[seat].player):
            return seat
    return None


def _add(used: dict[str, tuple[int, int]], account: str, size: int) -> None:
    updates, so_far = used.get(account, _UNUSED)
    used[account] = (updates + 1, so_far + size)


def _seated(draft: Draft) -> set[str]:
    return {seat.player for seat in draft.state.seating.seats if seat is not None}
