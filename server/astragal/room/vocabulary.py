"""The options, actions and events that every room has, whatever its game."""

from typing import Annotated

import msgspec

from astragal.game import Action, Options
from astragal.room.clock import TimeControl

_Wait = Annotated[float, msgspec.Meta(ge=0, le=365 * 86_400)]


class Fill(msgspec.Struct, forbid_unknown_fields=True):
    """Bots of this `level` take the empty, unreserved seats `after` seconds from when the room opened."""

    level: str
    after: _Wait


class RoomOptions(Options):
    listed: bool = False
    clock: TimeControl | None = None
    private: bool = False
    start_within: Annotated[float, msgspec.Meta(ge=0.1, le=365 * 86_400)] | None = None
    fill: Fill | None = None
    kept_gear: bool = False
    rated: bool = False


RESERVED_OPTIONS = ("listed", "clock")
"""A game may be older than the others, and then keeps its own of that name. So it is with actions."""


class Start(Action):
    """Start with the seats that are taken, or with bots of the level `fill` in the rest. For the leader."""

    fill: str | None = None


class Resign(Action):
    """Give up."""


class Chat(Action):
    """Say something to the room."""

    text: str


class Rematch(Action):
    """Offer to play the same people again. With `lapses`, only for as long as you stay."""

    lapses: bool = False


class WithdrawRematch(Action):
    """Take back your offer of a rematch."""


class Kick(Action):
    """Free a seat of a waiting room, and keep its player from sitting again. For the leader."""

    seat: int


class Abort(Action):
    """End a game, with no winner, in which another player has never moved."""


class GiveTime(Action):
    """Add to another player's clock."""

    seat: int
    seconds: Annotated[float, msgspec.Meta(ge=0.001, le=3600)]


class Pause(Action):
    """Ask to stop the clocks and the game."""


class Resume(Action):
    """Ask to play on."""


class Reclaim(Action):
    """Take your seat back from the bot that stood in for you."""


RESERVED_ACTIONS: tuple[type[Action], ...] = (Start, Resign, Chat, Rematch)
ROOM_ACTIONS: tuple[type[Action], ...] = (
    *RESERVED_ACTIONS,
    WithdrawRematch,
    Kick,
    Abort,
    GiveTime,
    Pause,
    Resume,
    Reclaim,
)

RESERVED_EVENTS = frozenset(
    {
        "seated",
        "unseated",
        "started",
        "chat",
        "entropy",
        "clock_extended",
        "rematch_asked",
        "rematch",
        "victory",
        "defeat",
        "finished",
    }
)
