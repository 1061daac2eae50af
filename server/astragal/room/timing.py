"""What happens to a room because time passes."""

from dataclasses import dataclass

from astragal.game import Game
from astragal.room import clock as clocks
from astragal.room.draft import Draft
from astragal.room.state import State

# A bot pauses only for people's sake, so that must not lose it the game on time.
_BOT_PAUSE_SHARE = 0.02


def deadline(state: State) -> float | None:
    """When the first clock falls or the first of the game's timers fires."""
    falls = None if state.clock is None else clocks.first_to_fall(state.clock)
    if not state.timers:
        return falls[0] if falls else None
    first = min(state.timers.values())
    return min(first, falls[0]) if falls else first


def alarms(state: State) -> tuple[float | None, float | None]:
    """The deadline, and the earlier of that and a bot's turn."""
    due, bot_due = deadline(state), state.bot_due
    return due, min(due, bot_due) if due and bot_due else due or bot_due


def has_fallen(state: State, now: float) -> bool:
    falls = None if state.clock is None else clocks.first_to_fall(state.clock)
    return falls is not None and falls[0] <= now


@dataclass(slots=True)
class Tick:
    """Settle the one thing that is due first: the grace after an outage, a clock or a timer."""

    outage_end: float
    past_timers: bool = False
    """Go straight to the clock, because an earlier timer keeps failing."""

    def __call__(self, draft: Draft) -> None:
        state, game, control = draft.state, draft.game, draft.config.time_control
        assert game is not None
        if state.clock is not None and control is not None:
            if short := clocks.short_after_outage(state.clock, self.outage_end):
                state.clock = clocks.extend(state.clock, draft.now, short, self.outage_end)
                for seat in short:
                    draft.tell({"type": "clock_extended", "seat": seat})
                return
            falls = clocks.first_to_fall(state.clock)
            if falls and (self.past_timers or falls[0] == deadline(state)):
                draft.call_game(game.on_quit, falls[1], "timeout")
                if not draft.finished:
                    state.clock = control.after_timeout(state.clock, draft.now, falls[1])
                return
        name = min(state.timers, key=state.timers.__getitem__)
        draft.timer(name, None)
        draft.call_game(game.on_timer, name)


def forfeit(draft: Draft) -> None:
    """A game may refuse a resignation, but a timeout that it refuses ends the room in the usual way."""
    falls = draft.state.clock and clocks.first_to_fall(draft.state.clock)
    assert draft.game is not None and falls
    Game.on_quit(draft.game, draft, falls[1], "timeout")


def follow_turn(draft: Draft) -> None:
    """After a command in play, bring the clock and the bots' timer into line with whose turn it is."""
    state, control = draft.state, draft.config.time_control
    if state.clock is not None and control is not None:
        state.clock_started |= draft.mover is not None
        running = (state.turn or ()) if state.clock_started else ()
        moved = draft.mover if draft.turn_set else None
        if moved is not None or running != state.clock.running:
            state.clock = control.switch(state.clock, draft.now, running, moved)
    seats = draft.seats
    for seat in state.turn or draft.turn:
        if seats[seat].bot:
            if (
                state.bot_due is None
                or draft.turn_set
                or (draft.mover is not None and seats[draft.mover].bot)
            ):
                delay = draft.config.limits.bot_delay
                if state.clock is not None:
                    delay = min(delay, state.clock.left[seat] * _BOT_PAUSE_SHARE)
                state.bot_due = round(draft.now + delay, 3)
            return
    state.bot_due = None


def stop_everything(draft: Draft) -> None:
    state = draft.state
    state.timers, state.bot_due = {}, None
    if state.clock is not None:
        state.clock = clocks.stop(state.clock, draft.now)
