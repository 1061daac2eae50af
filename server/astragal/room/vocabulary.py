"""The options, actions and events that every room has, whatever its game."""

from astragal.game import Action, Options
from astragal.room.clock import TimeControl


class RoomOptions(Options):
    listed: bool = False
    clock: TimeControl | None = None


class Start(Action):
    """Start with the seats that are taken. For the host."""


class Resign(Action):
    """Give up."""


class Chat(Action):
    """Say something to the room."""

    text: str


class Rematch(Action):
    """Offer to play the same people again."""


ROOM_ACTIONS: tuple[type[Action], ...] = (Start, Resign, Chat, Rematch)

ROOM_EVENTS = frozenset(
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
