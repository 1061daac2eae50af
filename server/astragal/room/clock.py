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

    def switch(self, clock: Clock, now: float, running: tuple[int, ...], mover: int | None) -> Clock:
        """The clock once `running` are to act, after a move by `mover` if there was one."""
        left = _left_at(clock, now)
        for seat in clock.running:
            if self.per_move is not None:
                if seat == mover or seat not in running:
                    left[seat] = self.per_move
            elif seat == mover:
                left[seat] = rounded(left[seat] + (self.increment or 0))
        return Clock(tuple(left), running, now)

    def after_timeout(self, clock: Clock, now: float, seat: int) -> Clock:
        """Where the game plays on, a seat with no time at all would time out without end."""
        left = _left_at(clock, now)
        left[seat] = self.per_move or max(self.increment or 0, _LEAST_AFTER_TIMEOUT)
        return Clock(tuple(left), clock.running, now)


def rounded(seconds: float) -> float:
    """To the millisecond, as every time in a room is."""
    return round(seconds * 1000) / 1000


def stop(clock: Clock, now: float) -> Clock:
    return Clock(tuple(_left_at(clock, now)), (), now)


def first_to_fall(clock: Clock) -> tuple[float, int] | None:
    """The earliest deadline, and whose it is."""
    if not clock.running:
        return None
    seat = min(clock.running, key=clock.left.__getitem__)
    return rounded(clock.at + clock.left[seat]), seat


def short_after_outage(clock: Clock, outage_end: float) -> list[int]:
    """The seats whose clock ran during the outage, and would fall within the grace after it."""
    if clock.at >= outage_end:
        return []
    return [seat for seat in clock.running if clock.at + clock.left[seat] < outage_end + GRACE_AFTER_OUTAGE]


def extend(clock: Clock, now: float, seats: list[int], outage_end: float) -> Clock:
    left = _left_at(clock, now)
    for seat in seats:
        left[seat] = max(0.0, rounded(outage_end + GRACE_AFTER_OUTAGE + _SLACK - now))
    return Clock(tuple(left), clock.running, now)


def _left_at(clock: Clock, now: float) -> list[float]:
    left = list(clock.left)
    for seat in clock.running:
        left[seat] = max(0.0, rounded(left[seat] - (now - clock.at)))
    return left
