"""The shapes of what the server sends. docs/protocol.md says what each field means."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NotRequired, TypedDict

Message = dict[str, Any]
Role = Literal["player", "spectator"]
RoomStatus = Literal["waiting", "playing", "finished"]


class Seat(TypedDict):
    player: str
    name: str
    bot: NotRequired[str]


class Result(TypedDict):
    winners: list[int]
    how: str
    ranks: NotRequired[list[int]]
    data: NotRequired[Any]


class RoomSummary(TypedDict):
    id: str
    game: str
    status: RoomStatus
    seats: list[Seat | None]
    options: dict[str, Any]


class RoomSection(RoomSummary):
    host: str
    leader: str | None
    fewest: int
    reserve: list[str | None] | None
    commitment: str
    result: Result | None
    rematch: list[int]
    next: str | None
    paused: bool
    asking: list[int]
    parent: NotRequired[str]


class Score(TypedDict):
    name: str
    score: float
    has_won: bool
    has_lost: bool


class Clock(TypedDict):
    left: list[float]
    running: list[int]
    at: float


class State(TypedDict):
    room: RoomSection
    game: Any
    turn: list[int]
    scores: NotRequired[list[Score]]
    gear: NotRequired[list[dict[str, Any]]]
    catalogue: NotRequired[dict[str, Any]]
    clock: NotRequired[Clock]


class MyRoom(TypedDict):
    id: str
    game: str
    status: RoomStatus
    seats: list[Seat | None]
    seat: int
    turn: list[int]
    clock: Clock | None
    result: Result | None
    at: float


class Notice(TypedDict):
    kind: Literal["invited", "started", "turn", "finished"]
    room: str
    game: str


ReviewedMove = TypedDict(
    "ReviewedMove",
    {
        "seq": int,
        "seat": int,
        "roll": int,
        "from": str,
        "best": str,
        "chance": float,
        "loss": float,
        "taken_back": NotRequired[bool],
    },
)


class ReviewedSeat(TypedDict):
    loss: float
    luck: float


class ReviewedGame(TypedDict):
    seq: int
    opening: float
    closing: float


class Review(TypedDict):
    moves: list[ReviewedMove]
    seats: list[ReviewedSeat]
    games: list[ReviewedGame]


class GameInfo(TypedDict):
    name: str
    options: dict[str, Any]
    actions: dict[str, Any]
    bot_levels: list[str]


class Event(dict[str, Any]):
    """An event's fields, as a dict. `seq` is its update's, or None for a notice such as `room:reset`."""

    __slots__ = ("seq",)

    def __init__(self, fields: Mapping[str, Any], seq: int | None = None) -> None:
        super().__init__(fields)
        self.seq = seq

    @property
    def type(self) -> str:
        return str(self["type"])


@dataclass(frozen=True)
class Update:
    """What an accepted action brought about."""

    seq: int
    events: list[Event]
