"""What is stored of a room. Released data must keep opening: change a shape only with a new FORMAT."""

from typing import Any, Literal, TypeVar

import msgspec

from astragal.game import Seat
from astragal.room.errors import Unsupported
from astragal.rules.dice import FIRST_MIX

FORMAT = 1
NOTHING = msgspec.Raw(b"null")

Status = Literal["waiting", "playing", "finished"]


class Charter(msgspec.Struct, frozen=True):
    """What never changes, stored once."""

    format: int
    id: str
    game: str
    options: dict[str, Any]
    host: str
    seed: bytes
    fewest: int
    reserve: tuple[str | None, ...] | None
    catalogue: dict[str, Any] | None
    quickplay: bool

    def __repr__(self) -> str:
        return f"<Charter of {self.id}>"  # The seed must not reach a log.


class Result(msgspec.Struct, frozen=True):
    winners: tuple[int, ...]
    how: str


class Lineup(msgspec.Struct, frozen=True):
    """The part of the `room` section that changes."""

    status: Status
    seats: tuple[Seat | None, ...]
    result: Result | None = None
    rematch: tuple[int, ...] = ()
    next: str | None = None


class Score(msgspec.Struct, frozen=True):
    name: str
    score: int | float
    has_won: bool
    has_lost: bool


class Clock(msgspec.Struct, frozen=True):
    """Each seat's seconds as they stood at `at`; those of the `running` seats have been falling since."""

    left: tuple[float, ...]
    running: tuple[int, ...]
    at: float


class Keys(msgspec.Struct, array_like=True, gc=False):
    """One player's latest keys, the seq of each, and the seq of the newest that was dropped."""

    keys: list[str] = []
    seqs: list[int] = []
    forgotten: int = 0


class State(msgspec.Struct, omit_defaults=True, gc=False):
    """What changes. Its values are replaced and never edited, so a shallow copy is a working copy."""

    format: int
    seq: int
    at: float
    lineup: Lineup
    keys: dict[str, Keys] = {}
    mix: bytes = FIRST_MIX
    draws: int = 0
    game: msgspec.Raw = NOTHING
    game_format: int = 0
    turn: tuple[int, ...] | None = None
    scores: tuple[Score, ...] | None = None
    gear: msgspec.Raw = NOTHING
    clock: Clock | None = None
    clock_started: bool = False
    timers: dict[str, float] = {}
    bot_due: float | None = None
    chats: int = 0
    had_secrets: bool = False


class _AnyFormat(msgspec.Struct):
    format: int


Stored = TypeVar("Stored", Charter, State)
encode = msgspec.json.Encoder().encode


def decode(data: bytes, shape: type[Stored]) -> Stored:
    try:
        value = msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError:
        _require_known(msgspec.json.decode(data, type=_AnyFormat).format)
        raise
    _require_known(value.format)
    return value


def _require_known(format: int) -> None:
    if format > FORMAT:
        raise Unsupported(f"the room is stored in format {format}; this node reads up to format {FORMAT}")
