"""Which rooms may be rated, and which results count."""

import re

from msgspec.structs import fields

from astragal.game import Options, Seats
from astragal.refusal import Refused
from astragal.room.definition import GameDefinition
from astragal.room.errors import GameFault
from astragal.room.state import NOTHING, State, StoredConfig
from astragal.room.vocabulary import RoomOptions

LADDER = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_NOT_PLAYED_OUT = ("aborted", "closed", "no_show")
_FIRST_REACH, _REACH_A_SECOND = 100, 15


def ladder_of(definition: GameDefinition, own: Options, shared: RoomOptions, seats: Seats) -> str | None:
    """None unless the options ask for `rated`. Raises Refused if they cannot have it."""
    if not shared.rated:
        return None
    if "ladder" not in definition.hooks:
        raise unratable(f"{definition.name} has no ladder")
    ladder = definition.call(definition.hooks["ladder"], own)
    if ladder is None:
        chosen = ", ".join(f"`{one.name}`" for one in fields(own) if getattr(own, one.name) != one.default)
        raise unratable(f"{definition.name} has no ladder for this choice of {chosen or 'options'}")
    if not (type(ladder) is str and LADDER.fullmatch(ladder)):
        raise GameFault(
            definition.name, "ladder() must return None, or 1 to 64 letters, digits, '_', '.' or '-'"
        )
    if shared.clock is None:
        raise unratable("it needs a `clock`")
    if seats.bots or seats.names or shared.fill or seats.most < 2:
        raise unratable("it needs a different person in each of two or more seats, and so no bots")
    return ladder


def unratable(why: str) -> Refused:
    return Refused("bad_request", f"this room cannot be `rated`: {why}")


def counts(state: State) -> bool:
    result = state.seating.result
    if result is None or state.game == NOTHING or len(state.seating.seats) < 2:
        return False
    return result.how not in _NOT_PLAYED_OUT and (result.how != "limit" or bool(result.winners))


def reach(waited: float) -> int:
    """How far from a waiter's rating an opponent's may be, after so many seconds."""
    return round(_FIRST_REACH + _REACH_A_SECOND * max(waited, 0))


def in_reach(one: StoredConfig, other: StoredConfig, now: float) -> bool:
    """Whether the waiters of two rooms of one queue may be paired by now."""
    return abs((one.rating or 0) - (other.rating or 0)) <= reach(now - min(one.opened_at, other.opened_at))
