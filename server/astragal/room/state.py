"""What is stored of a room. Released data must keep opening: change a shape only with a new FORMAT."""

from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from astragal.game import Seat
from astragal.room.errors import Unsupported
from astragal.rules.dice import FIRST_MIX

FORMAT = 3
BOT_PREFIX = "bot:"
NOTHING = msgspec.Raw(b"null")

Status = Literal["waiting", "playing", "finished"]
SavedKit = dict[str, Any]
"""`Gear.save()` with `money`, `rep` and `pack`. Whatever is missing is as in a new kit."""


class StoredConfig(msgspec.Struct, frozen=True, kw_only=True):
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
    origin: str = ""
    """Stands for the address that it was made from, which its bots' thinking counts against."""
    opened_at: float = 0.0
    private: bool = False
    """The room's option, as opposed to a game's own of that name."""
    arranged: bool = False
    """Whether somebody else set it up for its players."""
    invites: bool = False
    """Whether that was a backend or a game, whose reserved seats count among their players' rooms."""
    shared_options: tuple[str, ...] = ("listed", "clock")
    """Which of `options` are the room's. The game's code may later take up such a name, or give it up."""
    game_format: int = 1
    """The game's `format` that `options` are in."""
    open_moves: bool = False
    """Whether its record shows commands as they are played."""
    by_backend: bool = False
    """Whether a backend opened it, or its parent."""
    ladder: str | None = None
    rating: int | None = None
    """In rated quickplay, that of its first waiter."""
    meta: Any = None
    seat_data: tuple[Any, ...] = ()
    """What a backend gave, for the game's eyes and its own."""
    parent: str | None = None
    """The room whose game opened this one."""

    def __repr__(self) -> str:
        return f"<Config of {self.id}>"  # The seed must not reach a log.


class Result(msgspec.Struct, frozen=True, omit_defaults=True):
    winners: tuple[int, ...]
    how: str
    ranks: tuple[int, ...] | None = None
    data: Any = None


class Move(msgspec.Struct, frozen=True):
    """Quickplay's intention to seat a room's waiters in another: see merging.py."""

    to: str
    seq: int
    """The update of that room in which they sit down, if they ever do."""
    absent: tuple[str, ...]
    """Who must give up a seat there first."""
    due: float
    """When any node may take it up."""


class Call(msgspec.Struct, frozen=True, tag="call"):
    function: str
    arguments: list[Any]
    timeout: float


class Child(msgspec.Struct, frozen=True, tag="room"):
    game: str
    options: dict[str, Any]
    seats: tuple[Seat, ...]


class Reply(msgspec.Struct, frozen=True, omit_defaults=True):
    value: Any = None
    error: str | None = None


class Request(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something that the game has asked of the world: see asking.py."""

    id: str
    """A call's key, or a room's id."""
    errand: Call | Child
    due: float
    """When any node may take it up."""
    payer: str | None = None
    """The person whose share of the room a call's answer counts against."""
    tries: int = 0
    opened: bool = False
    ending: Result | None = None
    """How the game wants its room to end."""
    reply: Reply | None = None
    """One that has come, but that the game has yet to take."""


class Loan(msgspec.Struct, frozen=True, omit_defaults=True):
    """A player's kept gear while a room has it: see kits.py."""

    kit: SavedKit
    id: str = ""
    """Only with this can it be given back. It stays out of the history."""


class Seating(msgspec.Struct, frozen=True, omit_defaults=True):
    """Who sits where, and what they have agreed. Most of it is in the `room` section."""

    status: Status
    seats: tuple[Seat | None, ...]
    result: Result | None = None
    rematch: tuple[int, ...] = ()
    next: str | None = None
    lapsing: tuple[str, ...] = ()
    """The players whose offer of a rematch stands only while they stay."""
    seniority: tuple[str, ...] | None = None
    """The host, until they give up a seat, and the seated in the order in which they came."""
    kicked: tuple[str, ...] = ()
    quit: tuple[int, ...] = ()
    """The seats whose players have quit a game that went on."""
    away: tuple[str, ...] = ()
    """The players who the game has been told are away."""
    paused: bool = False
    asking: tuple[int, ...] = ()
    """The seats that have asked to pause or, in a pause, to resume."""
    followers: tuple[str, ...] = ()
    """Quickplay's waiters who are willing to be moved."""
    moving: Move | None = None
    merged_from: tuple[str, ...] = ()
    """The rooms whose waiters were moved here."""
    expected: dict[str, float] = {}
    """Until when each of those counts as present without being so."""
    loans: dict[str, Loan] = {}
    """By player, with each kit as it was brought."""

    def people(self) -> list[int]:
        """The seats in which a person plays."""
        return [n for n, seat in enumerate(self.seats) if seat and not seat.bot and n not in self.quit]

    def has_stand_in(self, number: int) -> bool:
        seat = self.seats[number]
        return seat is not None and seat.bot is not None and not seat.player.startswith(BOT_PREFIX)

    def by_seniority(self, host: str) -> tuple[str, ...]:
        if self.seniority is not None:
            return self.seniority
        return tuple(dict.fromkeys((host, *(seat.player for seat in self.seats if seat and not seat.bot))))

    def leader(self, host: str) -> str | None:
        out = {seat.player for seat in self.seats if seat}
        out -= {seat.player for n in self.people() if (seat := self.seats[n])}
        return next((player for player in self.by_seniority(host) if player not in out), None)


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


class ColdState(msgspec.Struct, omit_defaults=True, gc=False):
    """The fields of the state that most moves leave alone, so they are stored apart."""

    seating: Seating = msgspec.field(name="lineup")
    scores: tuple[Score, ...] | None = None
    gear: msgspec.Raw = NOTHING


_APART = Seating("waiting", ())


class State(msgspec.Struct, omit_defaults=True, gc=False):
    """What changes. Its values are replaced and never edited, so a shallow copy is a working copy."""

    format: int
    seq: int
    at: float
    seating: Seating = msgspec.field(default=_APART, name="lineup")
    keys: dict[str, str] = {}
    """By player; see keys.py."""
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
    due: dict[str, float] = {}
    """The room's own timers; see timing.py."""
    unmoved: dict[int, float] = {}
    """For each seat that has never moved, since when it has been due, or 0."""
    reclaimed: tuple[int, ...] = ()
    """The seats that were taken back from a bot on their turn, and have not moved since."""
    bot_due: float | None = None
    requests: dict[str, Request] = {}
    """By the game's names for them."""
    used: dict[str, tuple[int, int]] = {}
    """Updates and bytes by player; see shares.py."""
    forfeit: int | None = None
    """A seat that the game waits for, though its player has used up their share."""
    new_names: dict[int, str] = {}
    """By seat, for the rematch."""
    had_secrets: bool = False
    revealed: bool = False
    """Whether its end has shown the seed."""
    finished_at: float = 0.0
    """0 until then, and in a room that finished in format 1 or 2."""

    def seats_to_act(self) -> tuple[int, ...]:
        seating = self.seating
        if seating.status != "playing" or seating.paused:
            return ()
        return tuple(range(len(seating.seats))) if self.turn is None else self.turn

    def is_merged(self) -> bool:
        """Whether its waiters went to `next`, which after a game would be the rematch."""
        return self.seating.next is not None and self.game == NOTHING


class _AnyFormat(msgspec.Struct):
    format: int


encode = msgspec.json.Encoder().encode
_decode_state = msgspec.json.Decoder(State).decode
_decode_cold = msgspec.json.Decoder(ColdState).decode


def key_mark(key: str) -> str:
    """A key as it stands among a player's others."""
    return f" #{key.replace('%', '%25').replace(' ', '%20')} "


def encode_state(state: State, before: State | None) -> tuple[bytes, bytes]:
    """The state in two parts. The cold one is empty if it is stored already with the state `before`."""
    hot = encode(replace(state, seating=_APART, scores=None, gear=NOTHING))
    if (
        before is not None
        and state.seating is before.seating
        and state.scores is before.scores
        and state.gear is before.gear
        and before.format == FORMAT
    ):
        return hot, b""
    return hot, encode(ColdState(state.seating, state.scores, state.gear))


def decode_state(hot: bytes, cold: bytes, before: State | None = None) -> State:
    """The reverse of `encode_state`."""
    try:
        state = _decode_state(hot)
    except msgspec.ValidationError:
        if _format_of(hot) > 1:
            raise
        state = _decode_state(_from_format_1(hot))
    _require_known(state.format)
    if state.seating is _APART:
        source = before if before is not None and not cold else _decode_cold(cold)
        state.seating, state.scores, state.gear = source.seating, source.scores, source.gear
    return state


def decode_config(data: bytes) -> StoredConfig:
    format = _format_of(data)  # A newer config may not even fit these fields.
    config = msgspec.json.decode(data, type=StoredConfig)
    if format < 3 and config.reserve and not {None, config.host} & {*config.reserve}:
        return replace(config, arranged=True)  # It was not stored then, but no seat was open to the host.
    return config


def _format_of(data: bytes) -> int:
    format = msgspec.json.decode(data, type=_AnyFormat).format
    _require_known(format)
    return format


def _from_format_1(data: bytes) -> bytes:
    """It held a player's keys as lists, and the cold state with the rest."""
    fields: dict[str, Any] = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    lists = msgspec.json.decode(fields.get("keys", b"{}"), type=dict[str, tuple[list[str], list[int], int]])
    fields["keys"] = {
        player: str(forgotten)
        + "".join(f"{key_mark(key)}{seq}" for key, seq in zip(keys, seqs, strict=False))
        for player, (keys, seqs, forgotten) in lists.items()
    }
    return encode(fields)


def _require_known(format: int) -> None:
    if format > FORMAT:
        raise Unsupported(f"the room is stored in format {format}; this node reads up to format {FORMAT}")
