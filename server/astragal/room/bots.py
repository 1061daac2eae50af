"""A bot's turn. It may have to wait to think, so its clock stands still and is charged afterwards.

The clock runs as a person's does only from a thought that failed until one that succeeds.
"""

import math
from collections.abc import Mapping
from typing import Any

from astragal.room import clock as clocks
from astragal.room.acting import Act
from astragal.room.commands import Command
from astragal.room.draft import Draft
from astragal.room.state import State


def time_for_thought(state: State, seat: int) -> float:
    return state.clock.left[seat] if state.clock and state.clock_started and state.turn else math.inf


class BotMove(Command):
    seat: int
    action: Mapping[str, Any]
    seconds: float

    def __call__(self, draft: Draft) -> None:
        state, seat = draft.state, self.seat
        if state.clock and state.clock_started and state.turn:
            state.clock = clocks.start_seat(state.clock, draft.now, seat, self.seconds)
        Act(draft.seats[seat].player, self.action, seat=seat)(draft)
        if state.clock and seat in state.clock.running:
            state.clock = clocks.stop_seat(state.clock, draft.now, seat)


class StartClock(Command):
    """After a thought that failed or took all the bot's time."""

    seat: int
    seconds: float

    def is_needed(self, state: State) -> bool:
        return state.clock is not None and bool(state.turn) and self.seat not in state.clock.running

    def __call__(self, draft: Draft) -> None:
        state = draft.state
        assert state.clock is not None
        state.clock_started = True
        state.clock = clocks.start_seat(state.clock, draft.now, self.seat, self.seconds)
