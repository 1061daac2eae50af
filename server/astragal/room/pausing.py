"""What players may do to the clocks: stop them together, and give each other time."""

from msgspec.structs import replace

from astragal.config import DAY
from astragal.refusal import illegal
from astragal.room import clock as clocks
from astragal.room import no_shows
from astragal.room.declarations import overrides
from astragal.room.draft import Draft


def give_time(draft: Draft, player: str, seat: int, seconds: float) -> None:
    clock = draft.state.clock
    if clock is None:
        raise illegal("no_clock", "this room has no clock")
    if not 0 <= seat < len(draft.seats) or draft.seats[seat].player == player:
        raise illegal("no_seat", f"no other player sits in seat {seat}")
    left = tuple(clocks.rounded(own + seconds * (number == seat)) for number, own in enumerate(clock.left))
    draft.state.clock = replace(clock, left=left)
    draft.tell({"type": "time_given", "seat": seat, "by": draft.seats_of(player)[0], "seconds": seconds})


def ask(draft: Draft, player: str, pause: bool) -> None:
    """Ask to pause, or to resume."""
    seating, word = draft.state.seating, "pause" if pause else "resume"
    own = draft.seats_of(player)
    if overrides(draft.config.definition.game, "on_timer"):
        raise illegal("has_timers", "a game with timers of its own cannot be paused")
    if seating.paused == pause:
        raise (
            illegal("paused", "the game is paused")
            if pause
            else illegal("not_paused", "the game is not paused")
        )
    if own[0] not in seating.people():
        raise illegal("not_in_play", "you are out of this game, or a bot has your seat")
    if own[0] in seating.asking:
        raise illegal("already_asked", f"you have already asked to {word}")
    if not pause and "resume" not in draft.state.due:
        draft.set_due("resume", DAY)
    draft.change_seating(asking=tuple(sorted((*seating.asking, *own))))
    draft.tell({"type": f"{word}_asked", "seat": own[0]})


def settle(draft: Draft) -> None:
    """After a command in play: the last person may have asked, or have left the game."""
    seating = draft.state.seating
    people = seating.people()
    if set(people) <= set(seating.asking):
        if seating.paused:
            resume(draft)
        elif people:
            _pause(draft)


def resume(draft: Draft) -> None:
    draft.change_seating(paused=False, asking=())
    draft.set_due("resume", None)
    no_shows.expect_first_moves(draft)
    draft.tell({"type": "resumed"})


def _pause(draft: Draft) -> None:
    draft.change_seating(paused=True, asking=())
    draft.set_due("no_show", None)
    if draft.state.clock is not None:
        draft.state.clock = clocks.stop(draft.state.clock, draft.now)
    draft.tell({"type": "paused"})
