"""The interface that every game is written on. docs/your-own-game.md walks through it."""

from __future__ import annotations

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, MutableSequence, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import msgspec

from astragal.names import clean_name

if TYPE_CHECKING:
    from astragal.rules.gear import Catalogue, Kit
    from astragal.rules.score import Outcome, Player, Rules

__all__ = [
    "Action",
    "Game",
    "Illegal",
    "Match",
    "Options",
    "Seat",
    "Seats",
    "Table",
    "call_key",
    "clean_name",
    "outside",
]

_LATER_HOOKS = (
    "check_kept_gear",
    "kept_catalogue",
    "ladder",
    "on_result",
    "opens",
    "on_server",
    "legal_actions",
    "on_presence",
    "upgrade_options",
)
_LATER_NAMES = (
    *_LATER_HOOKS,
    "server_actions",
    "bot_levels",
    "perfect_information",
    "page",
    "rotate_on_rematch",
)
"""A game may be older than these members of `Game`, and have a meaning of its own for their names."""


class Illegal(Exception):
    """Raise it to refuse an action. The player reads the message; `reason` is a word for programs."""

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.reason = reason


def _snake_case(class_name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", class_name.rpartition(".")[2]).lower()


class Action(msgspec.Struct, tag=_snake_case, forbid_unknown_fields=True):
    """Something a player does. `class PlayCard(Action): card: int` is `{"type": "play_card", "card": 3}`."""

    anytime: ClassVar[bool] = False
    """Whether it may be sent out of turn. Such an action never counts as a move on the clock."""


class Options(msgspec.Struct, forbid_unknown_fields=True):
    """What a room's creator may choose. A `ValueError` from `__post_init__` refuses the choice.

    Quickplay pairs equal options, so `__post_init__` is also where two spellings become one.
    """


class Seat(msgspec.Struct, frozen=True, omit_defaults=True):
    """Who sits in a seat. `bot` is the level of a computer player."""

    player: str
    name: str
    bot: str | None = None


class Seats(msgspec.Struct, frozen=True):
    """A room's seats, where a plain number does not say enough."""

    most: int
    fewest: int | None = None
    """The host may `start` once this many are taken. By default all must be."""
    bots: Mapping[int, str] = {}
    """The seats that the computer takes, with its level in each."""
    names: Sequence[str] = ()
    """If given, the host holds every seat under these names, and play starts at once. The host acts for
    the seat whose turn it is, and sees what seat 0 sees."""


class Match(msgspec.Struct, frozen=True):
    """A kind of room that a game opens, for this many `players`."""

    game: str
    options: Mapping[str, Any]
    players: int


_Function = TypeVar("_Function", bound=Callable[..., Any])
_OUTSIDE: dict[str, Callable[..., Any]] = {}
_CALL_KEY: ContextVar[str] = ContextVar("call_key")


def outside(function: _Function) -> _Function:
    """Mark a function for `Table.call`. It may be slow and do I/O, and it may be run twice."""
    if "<lambda>" in (name := _name_of(function)):
        raise TypeError("other nodes find an outside function by its name, so write it with `def`")
    _OUTSIDE[name] = function
    return function


def call_key() -> str:
    """Within an outside function: a key that is the same for each run of one call, and for no other call."""
    try:
        return _CALL_KEY.get()
    except LookupError:
        raise RuntimeError("call_key() is for a function that `table.call` is running") from None


def _name_of(function: object) -> str:
    return f"{getattr(function, '__module__', '')}:{getattr(function, '__qualname__', '<lambda>')}"


class Table(ABC):
    """The room, lent to a game for one command. Do not keep it."""

    __slots__ = ()

    options: Any
    """An instance of the game's `Options`. It is read-only."""
    seats: Sequence[Seat]
    finished: bool

    @property
    @abstractmethod
    def host(self) -> str:
        """The player id of the room's creator."""

    @property
    @abstractmethod
    def now(self) -> float:
        """The command's Unix time. It never goes back."""

    @property
    @abstractmethod
    def turn(self) -> Sequence[int]:
        """The seats that may act. Clocks and bots follow it.

        Until the game first sets it, all may act and no clock runs. Setting it ends the acting seat's
        move on the clock, even if that seat moves again.
        """

    @turn.setter
    @abstractmethod
    def turn(self, seats: Iterable[int]) -> None: ...

    @property
    def kept_gear(self) -> bool:
        """Whether people have brought their own kits, which `setup` then finds in `gear`, and will keep."""
        return False

    @property
    def clocks(self) -> Sequence[float]:
        """The seconds that each seat has now; empty in a room with no clock.

        For a takeback, keep them just after setting `turn`, which adds the increment, and assign them back.
        """
        return ()

    @clocks.setter
    def clocks(self, seconds: Sequence[float]) -> None:
        return

    @property
    @abstractmethod
    def scores(self) -> Sequence[Player]:
        """Each seat's score under `Game.scoring`. Its callbacks are broadcast as `victory` and `defeat`."""

    @property
    @abstractmethod
    def gear(self) -> Sequence[Kit]:
        """Each seat's purse, pack and gear under `Game.catalogue`. Its facts are broadcast as events."""

    @property
    @abstractmethod
    def draws(self) -> int:
        """The number that the next draw will have."""

    @abstractmethod
    def draw(self, below: int) -> int:
        """A random whole number from 0 to `below` - 1, from the room's checkable dice."""

    def shuffle(self, items: MutableSequence[Any]) -> None:
        """Shuffle in place: for each i from the last down to 1, swap items i and `draw(i + 1)`."""
        for i in range(len(items) - 1, 0, -1):
            j = self.draw(i + 1)
            items[i], items[j] = items[j], items[i]

    @abstractmethod
    def emit(self, event: Mapping[str, Any], only: Iterable[int] | None = None) -> None:
        """Tell every member, or `only` these seats, what happened. An event has a `type`."""

    @abstractmethod
    def timer(self, name: str, seconds: float | None) -> None:
        """Have `Game.on_timer` called after `seconds`, in place of any timer of that name. None cancels."""

    @abstractmethod
    def finish(
        self,
        winners: Iterable[int],
        how: str,
        *,
        announce: bool = True,
        ranks: Sequence[int] | None = None,
        data: Any = None,
    ) -> None:
        """End the room with this command. No winners is a draw. Only the first call counts.

        With `announce`, each winner gets a `victory` and each other seat a `defeat`, unless its score
        has already brought one. `ranks` is by seat, as in 1, 1, 3, and `data` is any JSON; both go into the
        result.
        """

    @property
    def leader(self) -> str | None:
        """The host or, once the host has given up a seat, the person seated longest."""
        return self.host

    @property
    def rated(self) -> bool:
        """Whether the result counts on a ladder. Such a room should allow no takebacks."""
        return False

    @property
    def meta(self) -> Any:
        """The `meta` that a backend gave the room, or None. Players see only what the game shows of it."""
        return None

    def seat_data(self, seat: int) -> Any:
        """Likewise, the `data` that it gave for this seat's player."""
        return None

    def hand_to_bot(self, seat: int, level: str) -> None:
        """Have a bot play a person's seat until they `reclaim` it. One who quit and never did cannot win."""
        raise NotImplementedError

    def call(self, name: str, function: Callable[..., Any], *arguments: Any, timeout: float = 30) -> None:
        """Have an `outside` function run after this command, and `Game.on_result` told its answer.

        Arguments and answer are JSON. It takes the place of any call or room of that name.
        """
        raise NotImplementedError

    def open_room(self, name: str, game: str, options: Mapping[str, Any], seats: Iterable[int]) -> str:
        """Open a room for the players in these seats, in this order, and return its id.

        `Game.on_result` is told its result. It takes the place of any call or room of that name.
        """
        raise NotImplementedError

    def close_room(self, name: str, winners: Iterable[int], how: str) -> None:
        """End the room opened under that name, unless it has ended. `winners` are in that room's seats."""
        raise NotImplementedError

    def rename(self, seat: int, name: str) -> None:
        """Give a seat the name that it will have in a rematch."""
        raise NotImplementedError


class Game(msgspec.Struct):
    """A game is its own state: the fields of a subclass are stored after every command.

    They must come back from JSON as they were, so annotate them with their real types.
    """

    name: ClassVar[str]
    actions: ClassVar[Sequence[type[Action]]]
    Options: ClassVar[type[Options]] = Options
    format: ClassVar[int] = 1
    """Raise it when the fields change, and convert older rooms in `upgrade`."""
    rotate_on_rematch: ClassVar[bool] = False
    """Whether each player moves one seat along in a rematch."""
    reveal_seed: ClassVar[bool | None] = None
    """Whether `finished` shows the seed, and so every draw. By default only if nothing was secret."""
    perfect_information: ClassVar[bool] = False
    """Whether nothing in its fields is hidden. With `legal_actions`, that gives it the bot level `search`."""
    page: ClassVar[str | Path | None] = None
    """A folder with an index.html, beside the file that names it, which is served for the game's rooms."""
    bot_levels: ClassVar[Sequence[str]] = ()
    """The levels that its own `bot` plays."""
    server_actions: ClassVar[Sequence[type[Action]]] = ()
    """What only a backend may send. They go to `on_server`, and are in no record."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A mixin that is listed after Game keeps the names that it may have had before Game did.
        mixins = cls.__mro__[cls.__mro__.index(Game) + 1 :]
        for name in _LATER_NAMES:
            own = [vars(mixin)[name] for mixin in mixins if name in vars(mixin)]
            if own and inspect.getattr_static(cls, name) is vars(Game)[name]:
                setattr(cls, name, own[0])

    @classmethod
    def setup(cls, table: Table) -> Self:
        """Return the game as play starts."""
        return cls()

    def act(self, table: Table, seat: int, action: Any) -> None:
        """Play one of `actions`, or raise `Illegal`, which discards whatever was changed."""
        raise NotImplementedError(f"{type(self).__name__} must define act()")

    def view(self, table: Table) -> Mapping[str, Any]:
        """What every member sees, spectators too."""
        raise NotImplementedError(f"{type(self).__name__} must define view()")

    def secrets(self, table: Table, seat: int) -> Mapping[str, Any]:
        """What this seat alone sees, merged over the view."""
        return {}

    def legal_actions(self, table: Table, seat: int) -> Iterable[Action]:
        """What this seat may play, which gives the game the bot level `random`. It only reads the table.

        It is asked out of turn too, and then only the actions for `anytime` count.
        """
        raise NotImplementedError(f"{type(self).__name__} does not list its legal actions")

    def is_stale(self, action: Any) -> bool:
        """Whether the action was meant for an earlier moment. It is then refused as `stale`."""
        return False

    def on_timer(self, table: Table, name: str) -> None:
        """A timer set with `table.timer` has come due."""
        raise NotImplementedError(f"{type(self).__name__} must define on_timer() to set timers")

    def on_result(self, table: Table, name: str, value: Any, error: str | None) -> None:
        """The answer to a `table.call`, or the result of a room that it opened; or else an `error`."""

    def on_score(self, table: Table, seat: int, outcome: Outcome) -> None:
        """A seat's score has `"changed"` or was `"refused"`, or has brought `"victory"` or `"defeat"`."""

    def on_presence(self, table: Table, seat: int, online: bool) -> None:
        """A seat's player has been away for 10 s, or is back."""

    def on_server(self, table: Table, action: Any) -> None:
        """Play one of `server_actions`, or raise `Illegal`."""
        raise NotImplementedError(f"{type(self).__name__} must define on_server()")

    def on_quit(self, table: Table, seat: int, how: str) -> None:
        """A seat has `"resigned"`, had a `"timeout"` or reached its `"limit"`: play for it, drop it, or end.

        `Illegal` refuses a resignation. For the other two it gives the others the game.
        """
        table.finish([other for other in range(len(table.seats)) if other != seat], how)

    @classmethod
    def seats(cls, options: Any) -> int | Seats:
        """How many play."""
        return 2

    @classmethod
    def opens(cls, options: Any) -> Iterable[Match]:
        """The rooms that it will open. `create` is refused unless they could be, and their bots may enter."""
        return ()

    @classmethod
    def ladder(cls, options: Any) -> str | None:
        """The name of the ladder on which a `rated` room counts, or None if these options cannot be rated."""
        return None

    @classmethod
    def scoring(cls, options: Any) -> Rules | None:
        """The rule set of `table.scores`, if the game keeps scores."""
        return None

    @classmethod
    def catalogue(cls, options: Any) -> Catalogue | None:
        """The definitions behind `table.gear`, if the game has gear. A room keeps the ones it began with."""
        return None

    @classmethod
    def check_kept_gear(cls, options: Any) -> None:
        """Raise `ValueError` for options that must not go with `kept_gear`, such as any that mint money."""

    @classmethod
    def kept_catalogue(cls) -> Catalogue | None:
        """The definitions by which a kit is shown between rooms; by default, the default options'."""
        return None

    @classmethod
    def upgrade(cls, data: dict[str, Any], format: int) -> dict[str, Any]:
        """Turn the fields that were stored under `format` into those of `format` + 1."""
        raise NotImplementedError(f"{cls.__name__} must define upgrade() to open rooms of format {format}")

    @classmethod
    def upgrade_options(cls, options: dict[str, Any], format: int) -> dict[str, Any]:
        """Turn the options of a room that was opened under `format` into those of `format` + 1."""
        return options

    @classmethod
    def bot(cls, state: Mapping[str, Any], seat: int, level: str) -> Action:
        """Choose for a computer player whose turn it is, in another process.

        `state` is what a client in that seat has: the sections `room`, `game`, `scores` and so on.
        """
        raise NotImplementedError(f"{cls.__name__} must define bot() to seat a computer player")
