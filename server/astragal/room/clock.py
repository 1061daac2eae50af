"""Clocks are stored values: nothing ticks."""

from typing import Annotated

import msgspec

from astragal.room.state import Clock

GRACE_AFTER_OUTAGE = 30.0
# The first node back takes the outage to end a moment before the record does. That must not extend twice.
_SLACK = 1.0
_LEAST_AFTER_TIMEOUT = 1.0
_A_YEAR = 365 * 86_400

_Allowance = Annotated[float, msgspec.Meta(ge=0.1, le=_A_YEAR)]


class TimeControl(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Seconds for the whole game (`initial`, plus `increment` a move), or for each move (`per_move`)."""

    initial: _Allowance | None = None
    increment: Annotated[float, msgspec.Meta(ge=0, le=_A_YEAR)] | None = None
    per_move: _Allowance | None = None

    def __post_init__(self) -> None:
        if (self.initial is None) == (self.per_move is None):
            raise ValueError("a clock takes either `initial` or `per_move`")
        if self.per_move is not None and self.increment is not None:
            raise ValueError("`increment` goes with `initial`, not with `per_move`")
        if self.initial is not None and self.increment is None:
            self.increment = 0.0

    def new_clock(self, seats: int, now: float) -> Clock:
        return Clock((self.per_move or self.initial or 0.0,) * seats, (), now)

    def after_move(self, clock: Clock, now: float, mover: int) -> Clock:
        """The mover's clock stops, so one command cannot earn twice."""
        if mover not in clock.running:
            return clock
        left = left_at(clock, now)
        left[mover] = self.per_move or rounded(left[mover] + (self.increment or 0))
        return Clock(tuple(left), _without(clock.running, mover), now)

    def switch(self, clock: Clock, now: float, running: tuple[int, ...], actor: int | None) -> Clock:
        """The clock once `running` are to act, after an action by `actor` if there was one."""
        left = left_at(clock, now)
        if self.per_move is not None:
            for seat in clock.running:
                # Or a seat could renew its time by handing the turn away with something that is no move.
                if seat not in running and seat != actor:
                    left[seat] = self.per_move
        return Clock(tuple(left), running, now)

    def after_timeout(self, clock: Clock, now: float, seat: int) -> Clock:
        """Where the game plays on, a seat with no time at all would time out without end."""
        left = left_at(clock, now)
        left[seat] = self.per_move or max(self.increment or 0, _LEAST_AFTER_TIMEOUT)
        return Clock(tuple(left), clock.running, now)


def rounded(seconds: float) -> float:
    """To the millisecond, as every time in a room is."""
    return round(seconds * 1000) / 1000


def stop(clock: Clock, now: float) -> Clock:
    return Clock(tuple(left_at(clock, now)), (), now)


def start_seat(clock: Clock, now: float, seat: int, spent: float) -> Clock:
    """The seat's clock runs, as if it had started `spent` seconds ago. One that runs already is left be."""
    if seat in clock.running:
        return clock
    left = left_at(clock, now)
    left[seat] = max(0.0, rounded(left[seat] - spent))
    return Clock(tuple(left), tuple(sorted((*clock.running, seat))), now)


def stop_seat(clock: Clock, now: float, seat: int) -> Clock:
    return Clock(tuple(left_at(clock, now)), _without(clock.running, seat), now)


def fallen(clock: Clock, now: float) -> list[int]:
    """The seats that have run out of time, the earliest first."""
    seats = sorted(clock.running, key=clock.left.__getitem__)
    return [seat for seat in seats if rounded(clock.at + clock.left[seat]) <= now]


def next_fall(clock: Clock) -> float | None:
    return rounded(clock.at + min(map(clock.left.__getitem__, clock.running))) if clock.running else None


def short_after_outage(clock: Clock, outage_end: float) -> list[int]:
    """The seats whose clock ran during the outage, and would fall within the grace after it."""
    if clock.at >= outage_end:
        return []
    return [seat for seat in clock.running if clock.at + clock.left[seat] < outage_end + GRACE_AFTER_OUTAGE]


def extend(clock: Clock, now: float, seats: list[int], outage_end: float) -> Clock:
    left = left_at(clock, now)
    for seat in seats:
        left[seat] = max(left[seat], rounded(outage_end + GRACE_AFTER_OUTAGE + _SLACK - now))
    return Clock(tuple(left), clock.running, now)


def left_at(clock: Clock, now: float) -> list[float]:
    left = list(clock.left)
    for seat in clock.running:
        left[seat] = max(0.0, rounded(left[seat] - (now - clock.at)))
    return left


def _without(seats: tuple[int, ...], seat: int) -> tuple[int, ...]:
    place = seats.index(seat)
    return seats[:place] + seats[place + 1 :]
