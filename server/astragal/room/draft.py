"""The working copy of a room during one command, which is also its game's `Table`."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from astragal.game import Game, Illegal, Seat, Table
from astragal.refusal import Refused
from astragal.room import asking
from astragal.room.clock import left_at, rounded, stop_seat
from astragal.room.config import Config
from astragal.room.declarations import overrides
from astragal.room.errors import GAME_ERRORS, GameFault
from astragal.room.results import result_of
from astragal.room.scores import announce_winners, stored_score
from astragal.room.state import Call, Child, Clock, State, encode
from astragal.room.update import Hidden, Update
from astragal.room.vocabulary import RESERVED_EVENTS
from astragal.rules import dice
from astragal.rules.gear import Kit
from astragal.rules.score import Outcome, Player

# A timer set for "now" from its own callback would otherwise hold up the room's other commands.
_SHORTEST_TIMER = 0.01


class Draft(Table):
    """Only the names of `Table` are for games. The rest serve the room's own commands."""

    __slots__ = (
        "_announce_result",
        "_kits",
        "_players",
        "actor",
        "config",
        "events",
        "finished",
        "game",
        "hidden",
        "mover",
        "options",
        "read_only",
        "seats",
        "sender",
        "state",
        "turn_set",
    )

    def __init__(self, config: Config, state: State, game: Game | None) -> None:
        self.config = config
        self.state = state
        self.game = game
        self.options = config.game_options.get()
        self.seats = state.seating.seats  # type: ignore[assignment]  # None only before a game can look.
        self.finished = state.seating.status == "finished"
        self.events: list[bytes] = []
        self.hidden: tuple[Hidden, ...] = ()
        self.turn_set = self.read_only = self._announce_result = False
        self.actor: int | None = None
        """The seat that played one of the game's actions."""
        self.mover: int | None = None
        """The same, unless that was one for any time."""
        self.sender: str | None = None
        """The person whose request this is."""
        self._players: list[Player] | None = None
        self._kits: list[Kit] | None = None

    @property
    def host(self) -> str:
        return self.config.host

    @property
    def leader(self) -> str | None:
        return self.state.seating.leader(self.config.host)

    @property
    def rated(self) -> bool:
        return self.config.room_options.rated

    @property
    def kept_gear(self) -> bool:
        return self.config.room_options.kept_gear

    @property
    def meta(self) -> Any:
        return copy.deepcopy(self.config.meta)

    def seat_data(self, seat: int) -> Any:
        (seat,), given, reserve = (
            self._seat_numbers([seat], "seat"),
            self.config.seat_data,
            self.config.reserve,
        )
        if reserve:  # Seats move up if play starts with some empty, so go by the player.
            return copy.deepcopy(dict(zip(reserve, given, strict=False)).get(self.seats[seat].player))
        return copy.deepcopy(dict(enumerate(given)).get(seat))

    @property
    def now(self) -> float:
        return self.state.at

    @property
    def turn(self) -> Sequence[int]:
        turn = self.state.turn
        return tuple(range(len(self.seats))) if turn is None else turn

    @turn.setter
    def turn(self, seats: Iterable[int]) -> None:
        if self.read_only:
            raise _read_only("set the turn")
        state, control = self.state, self.config.time_control
        state.turn = self._seat_numbers(seats, "turn")
        self.turn_set = True
        if control is not None and state.clock is not None and self.mover is not None:
            state.clock = control.after_move(state.clock, state.at, self.mover)

    @property
    def clocks(self) -> Sequence[float]:
        clock = self.state.clock
        return () if clock is None else tuple(left_at(clock, self.state.at))

    @clocks.setter
    def clocks(self, seconds: Sequence[float]) -> None:
        if self.read_only:
            raise _read_only("set the clocks")
        if len(seconds) != len(self.clocks) or not all(0 <= each < math.inf for each in seconds):
            raise ValueError("`clocks` takes what it gave: seconds for each seat, or none without a clock")
        if seconds:  # Stopped until the command ends, so that it adds no increment to them.
            self.state.clock = Clock(tuple(map(rounded, seconds)), (), self.now)

    @property
    def scores(self) -> Sequence[Player]:
        if self._players is None:
            rules = self.config.definition.game.scoring(self.options)
            if rules is None:
                raise TypeError("table.scores needs a rule set: return one from scoring()")
            stored = self.state.scores
            starts = [(s.name, s.score) for s in stored] if stored else [(s.name, None) for s in self.seats]
            self._players = [
                Player(rules, name, score, listener=partial(self._hear_score, seat))
                for seat, (name, score) in enumerate(starts)
            ]
        return self._players

    @property
    def gear(self) -> Sequence[Kit]:
        if self._kits is None:
            catalogue = self.config.gear
            if catalogue is None:
                raise TypeError("table.gear needs definitions: return them from catalogue()")
            stored = msgspec.json.decode(self.state.gear) or [None] * len(self.seats)
            self._kits = [Kit(catalogue, data) for data in stored]
        return self._kits

    @property
    def draws(self) -> int:
        return self.state.draws

    def draw(self, below: int) -> int:
        if self.read_only:
            raise _read_only("draw")
        state = self.state
        drawn = dice.draw(self.config.seed, state.mix, state.draws, below)
        state.draws += 1
        return drawn

    def emit(self, event: Mapping[str, Any], only: Iterable[int] | None = None) -> None:
        try:
            name = event["type"]
        except (KeyError, TypeError):
            name = None
        if type(name) is not str:
            raise TypeError('an event is a dict with a `type`, such as {"type": "placed"}')
        if name in RESERVED_EVENTS:
            raise ValueError(f"a game may not emit `{name}`: every room has that event")
        self.tell(event)
        if only is not None:
            told = msgspec.Raw(self.events.pop())
            self.hidden += ((len(self.events), self._seat_numbers(only, "only"), told),)
            self.state.had_secrets = True

    def timer(self, name: str, seconds: float | None) -> None:
        if self.read_only:
            raise _read_only("set a timer")
        if type(name) is not str or not (seconds is None or 0 <= seconds < math.inf):
            raise ValueError("a timer takes a name, and seconds from 0 up or None")
        timers = {other: due for other, due in self.state.timers.items() if other != name}
        if seconds is not None:
            timers[name] = round(self.now + max(seconds, _SHORTEST_TIMER), 3)
        self.state.timers = timers

    def finish(
        self,
        winners: Iterable[int],
        how: str,
        *,
        announce: bool = True,
        ranks: Sequence[int] | None = None,
        data: Any = None,
    ) -> None:
        if self.read_only:
            raise _read_only("finish")
        if not self.finished:
            result = result_of(self.state.seating, self._seat_numbers(winners, "winners"), how, ranks, data)
            self.change_seating(status="finished", result=result)
            self._announce_result = announce

    def hand_to_bot(self, seat: int, level: str) -> None:
        if self.read_only:
            raise _read_only("hand a seat to a bot")
        definition, (seat,) = self.config.definition, self._seat_numbers([seat], "seat")
        if type(level) is not str or not (
            level in definition.bot_levels or overrides(definition.game, "bot")
        ):
            raise ValueError(f"there is no bot of the level {level!r}: define legal_actions() or bot()")
        if not self.seats[seat].bot:
            self.change_seat(seat, replace(self.seats[seat], bot=level))
            if self.state.clock is not None and seat in self.state.clock.running:  # See bots.py.
                self.state.clock = stop_seat(self.state.clock, self.now, seat)
            self.tell({"type": "handed_to_bot", "seat": seat, "level": level})

    def call(self, name: str, function: Callable[..., Any], *arguments: Any, timeout: float = 30) -> None:
        self._ask(name, asking.call(function, arguments, timeout))

    def open_room(self, name: str, game: str, options: Mapping[str, Any], seats: Iterable[int]) -> str:
        self._seat_numbers(numbers := tuple(seats), "seats")
        room_id = self._ask(name, asking.child(game, options, [self.seats[seat] for seat in numbers]))
        self.set_due("no_show", None)  # The first move is made there.
        return room_id

    def close_room(self, name: str, winners: Iterable[int], how: str) -> None:
        if self.read_only:
            raise _read_only("close a room")
        asking.end(self.state, name, tuple(winners), how)

    def rename(self, seat: int, name: str) -> None:
        if self.read_only:
            raise _read_only("rename")
        if type(name) is not str:
            raise TypeError(f"a name is text, not {name!r}")
        self.state.new_names = {**self.state.new_names, self._seat_numbers([seat], "seat")[0]: name}

    def tell(self, event: Mapping[str, Any]) -> None:
        """Add an event. It is encoded now, as the game may go on to change what it refers to."""
        if self.read_only:
            raise _read_only("emit")
        if self._kits is not None:
            self._tell_gear_facts()
        self.events.append(encode(event))

    def change_seating(self, **changes: Any) -> None:
        self.state.seating = replace(self.state.seating, **changes)
        self.seats = self.state.seating.seats  # type: ignore[assignment]
        self.finished = self.state.seating.status == "finished"

    def change_seat(self, number: int, seat: Seat | None) -> None:
        seats = self.state.seating.seats
        self.change_seating(seats=(*seats[:number], seat, *seats[number + 1 :]))

    def seats_of(self, player: str) -> list[int]:
        return [n for n, seat in enumerate(self.state.seating.seats) if seat and seat.player == player]

    def set_due(self, name: str, seconds: float | None) -> None:
        """Set or cancel one of the room's own timers."""
        due = {other: at for other, at in self.state.due.items() if other != name}
        self.state.due = due if seconds is None else {**due, name: rounded(self.now + max(seconds, 0))}

    def call_game(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """Call one of the game's methods that take this table, and that may refuse."""
        try:
            return method(self, *arguments)
        except Illegal as refusal:
            reason = None if refusal.reason is None else str(refusal.reason)
            raise Refused("illegal_action", str(refusal), reason) from refusal
        except GAME_ERRORS as error:
            raise GameFault.raised(self.config.game, method.__name__, error) from error

    def size(self) -> int:
        """The bytes of the events so far."""
        size = sum(map(len, self.events))
        for _, _, event in self.hidden:
            size += len(event)
        return size

    def update(self, command: bytes, checksum: bytes) -> Update:
        self._players = None  # They refer back to this draft, which would then wait for the collector.
        hidden = encode(self.hidden) if self.hidden else b""
        return Update(
            self.state.seq, self.state.at, b"[%b]" % b",".join(self.events), hidden, command, checksum
        )

    def store_scores_and_gear(self) -> None:
        """Store the scores and gear that the game has touched, and announce the result if there is one."""
        if self._kits is not None:
            self._tell_gear_facts()
            self.state.gear = msgspec.Raw(encode([kit.dump() for kit in self._kits]))
            self._kits = None  # Read back for the views, which proves that it loads.
        if self._players is not None:
            self.state.scores = tuple(map(stored_score, self._players))
        result = self.state.seating.result
        if self._announce_result and result is not None and result.winners:
            for event in announce_winners(self.state, result.winners):
                self.tell(event)

    def _ask(self, name: str, errand: Call | Child) -> str:
        if self.read_only:
            raise _read_only("make a call or open a room")
        if "on_result" not in self.config.definition.hooks:
            raise TypeError(
                "a game that makes calls or opens rooms defines on_result(table, name, value, error)"
            )
        return asking.ask(self.state, self.config.seed, name, errand, self.sender)

    def _hear_score(self, seat: int, outcome: Outcome) -> None:
        if outcome in ("victory", "defeat"):
            player = self.scores[seat]
            self.tell({"type": outcome, "seat": seat, "name": player.name(), "score": player.score()})
        if self.game is not None:
            self.game.on_score(self, seat, outcome)

    def _tell_gear_facts(self) -> None:
        for seat, kit in enumerate(self._kits or ()):
            facts = kit.facts()
            while facts:
                fact = facts.popleft()
                fields = ("kind", "level", "cost") if fact.what == "bought" else ("charge", "item")
                details = {field: getattr(fact, field) for field in fields}
                self.events.append(encode({"type": f"gear_{fact.what}", "seat": seat, **details}))

    def _seat_numbers(self, seats: Iterable[int], what: str) -> tuple[int, ...]:
        try:
            numbers = tuple(seats)
        except TypeError:
            raise TypeError(f"`{what}` takes a list of seats, such as [0], not {seats!r}") from None
        for seat in numbers:
            if type(seat) is not int or not 0 <= seat < len(self.seats):
                raise ValueError(f"`{what}` holds {seat!r}, but the seats are 0 to {len(self.seats) - 1}")
        return numbers if len(numbers) < 2 else tuple(sorted(set(numbers)))


def _read_only(deed: str) -> RuntimeError:
    return RuntimeError(f"view(), secrets() and legal_actions() only read the table, so they cannot {deed}")
