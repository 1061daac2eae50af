"""The seats' scores as a room stores them, and the victories and defeats that come with a result."""

from typing import Any

from msgspec.structs import replace

from astragal.room.state import Score, State
from astragal.rules.score import Player

_LARGEST_EXACT_SCORE = 2**53 - 1


def stored_score(player: Player) -> Score:
    name, score = player.name(), player.score()
    if type(name) is not str or type(score) not in (int, float) or abs(score) > _LARGEST_EXACT_SCORE:
        raise ValueError("a score must have a name, and be a number that JSON carries exactly")
    return Score(name, score, player.has_won(), player.has_lost())


def announce_winners(state: State, winners: tuple[int, ...]) -> list[dict[str, Any]]:
    """Mark who has won and lost, and return the events that their scores have not already brought."""
    seats, scores = list(filter(None, state.seating.seats)), list(state.scores or ())
    events = []
    for seat in (*winners, *(seat for seat in range(len(seats)) if seat not in winners)):
        verdict, flag = ("victory", "has_won") if seat in winners else ("defeat", "has_lost")
        name, score, told = seats[seat].name, None, False
        if scores:
            name, score, told = scores[seat].name, scores[seat].score, getattr(scores[seat], flag)
            scores[seat] = replace(scores[seat], **{flag: True})
        if not told:
            events.append({"type": verdict, "seat": seat, "name": name, "score": score})
    state.scores = tuple(scores) or None
    return events
