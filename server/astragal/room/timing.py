"""What happens to a room because time passes."""

from collections.abc import Callable
from functools import partial

from astragal.room import asking, leading, no_shows, pausing, quitting
from astragal.room import clock as clocks
from astragal.room.commands import Command
from astragal.room.draft import Draft
from astragal.room.legal import due_bots
from astragal.room.results import fallen_together
from astragal.room.state import State

# A bot pauses only for people's sake, and those who chose a fast game want less of it.
_BOT_PAUSE_SHARE = 0.02


_OWN_TIMERS: dict[str, Callable[[Draft], None]] = {
    "no_show": no_shows.no_show,
    "fill": leading.fill,
    "resume": pausing.resume,
}
"""What each of `State.due` does. They also run while a room waits."""


def deadline(state: State) -> float | None:
    """When the first clock falls or the first timer fires."""
    if state.forfeit is not None:
        return state.at
    falls = None if state.clock is None else clocks.next_fall(state.clock)
    if not (state.timers or state.due):
        return falls
    first = min((*state.timers.values(), *state.due.values()))
    return min(first, falls) if falls else first


def alarms(state: State) -> tuple[float | None, float | None]:
    """The deadline, and the earliest of that, a bot's turn and a request. A move holds up all else."""
    if state.seating.moving is not None:
        return None, state.seating.moving.due
    due, requests = deadline(state), asking.due(state).values() if state.requests else ()
    return due, min(filter(None, (due, state.bot_due, *requests)), default=None)


def has_fallen(state: State, now: float) -> bool:
    return state.clock is not None and bool(clocks.fallen(state.clock, now))


class Tick(Command):
    """Settle the one thing that is due first: the grace after an outage, a clock or a timer."""

    outage_end: float
    past_timers: bool = False
    """Go straight to the clock, because an earlier timer keeps failing."""

    def __call__(self, draft: Draft) -> None:
        state, game, control = draft.state, draft.game, draft.config.time_control
        if state.clock is not None and control is not None:
            if short := clocks.short_after_outage(state.clock, self.outage_end):
                state.clock = clocks.extend(state.clock, draft.now, short, self.outage_end)
                for seat in short:
                    draft.tell({"type": "clock_extended", "seat": seat})
                return
            falls = clocks.next_fall(state.clock)
            if falls and (self.past_timers or falls == deadline(state)):
                _time_out(draft, partial(quitting.quit, draft))
                return
        for name, due in sorted(state.due.items()):  # So `fill` comes before a `no_show` of the same moment.
            if due == deadline(state):
                if not (name == "no_show" and no_shows.allow_for_outage(draft, due, self.outage_end)):
                    draft.set_due(name, None)
                    _OWN_TIMERS[name](draft)
                return
        assert game is not None
        name = min(state.timers, key=state.timers.__getitem__)
        draft.timer(name, None)
        draft.call_game(game.on_timer, name)


class TimeOutRegardless(Command):
    """A game may refuse a resignation, but a timeout that it refuses ends the room in the usual way."""

    def __call__(self, draft: Draft) -> None:
        _time_out(draft, partial(quitting.concede, draft))


def _time_out(draft: Draft, on_quit: Callable[[int, str], None]) -> None:
    """Tell the game of the first seat to have run out. It has yet to hear of the others, who must not win."""
    state, control = draft.state, draft.config.time_control
    assert state.clock is not None and control is not None
    first, *others = clocks.fallen(state.clock, draft.now)
    on_quit(first, "timeout")
    if (result := state.seating.result) is not None:
        draft.change_seating(result=fallen_together(result, first, others))
    else:
        state.clock = control.after_timeout(state.clock, draft.now, first)


def follow_turn(draft: Draft) -> None:
    """After a command in play, bring the clock and the bots' timer into line with whose turn it is."""
    state, control = draft.state, draft.config.time_control
    if state.seating.asking or state.seating.paused:
        pausing.settle(draft)
    if state.unmoved:
        no_shows.follow_turn(draft)
    if state.seating.paused:
        state.bot_due = None
        return
    _follow_bots(draft)
    if (clock := state.clock) is not None and control is not None:
        state.clock_started |= draft.mover is not None
        if state.reclaimed:
            state.reclaimed = tuple(seat for seat in state.reclaimed if seat != draft.mover)
        running = (state.turn or ()) if state.clock_started else ()
        if state.bot_due is not None:  # The turn does not start a bot's clock: see bots.py.
            running = tuple(seat for seat in running if seat in clock.running or not draft.seats[seat].bot)
        if running != clock.running:
            state.clock = control.switch(clock, draft.now, running, draft.actor)


def _follow_bots(draft: Draft) -> None:
    state, seats = draft.state, draft.seats
    due = due_bots(draft)
    if not due:
        state.bot_due = None
    elif state.bot_due is None or draft.turn_set or (draft.mover is not None and seats[draft.mover].bot):
        delay = draft.config.limits.bot_delay
        if state.clock is not None:
            delay = min(delay, state.clock.left[due[0]] * _BOT_PAUSE_SHARE)
        state.bot_due = round(draft.now + delay, 3)


def stop_everything(draft: Draft) -> None:
    state = draft.state
    state.timers, state.due, state.bot_due = {}, {}, None
    state.requests = asking.left_at_the_end(state)
    if state.seating.paused or state.seating.asking or state.seating.moving:
        draft.change_seating(paused=False, asking=(), moving=None)
    if state.clock is not None:
        state.clock = clocks.stop(state.clock, draft.now)
