"""Ending a room whose players do not come, or never move."""

from astragal.refusal import illegal
from astragal.room.clock import GRACE_AFTER_OUTAGE
from astragal.room.draft import Draft

ABORT_AFTER = 30.0


def expect_seats(draft: Draft) -> None:
    draft.set_due("no_show", draft.config.room_options.start_within)


def expect_first_moves(draft: Draft) -> None:
    """As play starts, or goes on after a pause."""
    state = draft.state
    state.unmoved = dict.fromkeys(state.unmoved, 0.0)
    if len(state.unmoved) == len(draft.seats):
        draft.set_due("no_show", draft.config.room_options.start_within)


def follow_turn(draft: Draft) -> None:
    """After a command in play: note since when each seat that has never moved has been due."""
    state, due = draft.state, draft.state.seats_to_act()
    if draft.mover is not None:
        draft.set_due("no_show", None)
    unmoved = ((seat, since) for seat, since in state.unmoved.items() if seat != draft.mover)
    state.unmoved = {seat: (since or draft.now) if seat in due else 0.0 for seat, since in unmoved}


def abort(draft: Draft, player: str) -> None:
    out = draft.state.seating.quit
    if draft.seats_of(player)[0] in out:
        raise illegal("not_in_play", "you are out of this game")
    waits = [
        draft.now - since
        for seat, since in draft.state.unmoved.items()
        if since and draft.seats[seat].player != player and seat not in out
    ]
    others = (seat for seat in range(len(draft.seats)) if draft.seats[seat].player != player)
    # A game without turns waits for nobody, and may be nearly won while one seat only looks on.
    under_way = draft.state.turn is None and any(seat not in draft.state.unmoved for seat in others)
    if under_way or not waits:
        raise illegal("nobody_absent", "the game waits for nobody else who has yet to make a first move")
    if max(waits) < ABORT_AFTER:
        raise illegal("too_soon", f"they have {ABORT_AFTER - max(waits):.0f} s more for their first move")
    draft.finish((), "aborted")


def no_show(draft: Draft) -> None:
    """The option `start_within` has come due."""
    seats, reserve = draft.state.seating.seats, draft.config.reserve or ()
    if draft.game is not None:
        out = {*draft.turn, *draft.state.seating.quit}
        winners = [number for number in range(len(seats)) if number not in out]
    elif any(player is not None and seat is None for player, seat in zip(reserve, seats, strict=False)):
        entered = draft.config.parent is not None  # Then a bot is a contestant, and not a filler.
        winners = [number for number, seat in enumerate(seats) if seat and (entered or not seat.bot)]
    else:
        winners = []
    draft.finish(winners, "no_show")


def allow_for_outage(draft: Draft, due: float, outage_end: float) -> bool:
    """Give more time if nobody could come just before it ran out."""
    began = due - (draft.config.room_options.start_within or 0)
    if not began < outage_end or due >= outage_end + GRACE_AFTER_OUTAGE:
        return False
    draft.set_due("no_show", outage_end + GRACE_AFTER_OUTAGE + 1 - draft.now)
    draft.tell({"type": "start_extended"})
    return True
