"""Players who quit a game that may go on without them, and those who take their seat back from a bot."""

from msgspec.structs import replace

from astragal.refusal import Refused, illegal
from astragal.room.draft import Draft


def quit(draft: Draft, seat: int, how: str) -> None:
    """Tell the game. One who only ran out of time stays in it, unless a bot is given their seat."""
    assert draft.game is not None
    before = draft.state.seating.quit
    if seat not in before:
        draft.change_seating(quit=(*before, seat))
    draft.call_game(draft.game.on_quit, seat, how)
    if (draft.finished or how == "timeout") and not draft.state.seating.has_stand_in(seat):
        draft.change_seating(quit=before)


def concede(draft: Draft, seat: int, how: str) -> None:
    """Without asking the game, which has refused: the others win, but for those who quit before."""
    out = {seat, *draft.state.seating.quit}
    draft.finish([other for other in range(len(draft.seats)) if other not in out], how)


def reclaim(draft: Draft, seat: int) -> None:
    state, seating = draft.state, draft.state.seating
    if not seating.has_stand_in(seat):
        raise illegal("no_stand_in", "no bot has your seat")
    if draft.seats[seat].player in seating.kicked:
        raise Refused("forbidden", "you were kicked from this room, and may not take your seat back")
    if state.clock is not None and seat in state.seats_to_act():
        # A hand-over stops the clock, and a timeout renews it, so doing both in turn would be time for free.
        if seat in state.reclaimed:
            raise illegal("bot_to_move", "you have taken your seat back once for this move: let the bot play")
        state.reclaimed += (seat,)
    draft.change_seat(seat, replace(draft.seats[seat], bot=None))
    draft.change_seating(quit=tuple(other for other in seating.quit if other != seat))
    draft.tell({"type": "reclaimed", "seat": seat})
