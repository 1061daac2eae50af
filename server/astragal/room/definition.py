"""A game class made ready for use: checked once, with its options and actions parsed by their types."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import msgspec

from astragal.config import Settings
from astragal.game import Action, Game, Match, Options, Seats
from astragal.refusal import Refused
from astragal.room.declarations import (
    actions_of,
    check_declarations,
    is_set,
    later_hooks,
    our_levels,
    overrides,
    own_levels,
    server_actions_of,
)
from astragal.room.errors import GAME_ERRORS, GameFault, Unsupported
from astragal.room.explaining import explain
from astragal.room.state import Status, encode
from astragal.room.vocabulary import RoomOptions

log = logging.getLogger(__name__)

MOST_SEATS = 64
_MOST_WARNINGS = 100

T = TypeVar("T")


class Limits(msgspec.Struct, frozen=True):
    """The operator's settings that a room needs."""

    max_updates: int
    max_room_bytes: int
    max_update_bytes: int
    max_chat: int
    bot_delay: float
    ttls: dict[Status, float]
    results_ttl: float
    archive_after: float | None
    """None without an archive."""
    private_rooms: bool

    @classmethod
    def of(cls, settings: Settings) -> "Limits":
        ttls: dict[Status, float] = {
            "waiting": settings.waiting_ttl,
            "playing": settings.playing_ttl,
            "finished": settings.finished_ttl,
        }
        archive_after = settings.archive_after if settings.database_url else None
        derived: dict[str, Any] = {"ttls": ttls, "archive_after": archive_after}
        return cls(
            *(derived[name] if name in derived else getattr(settings, name) for name in cls.__struct_fields__)
        )


Peers = Callable[[str], "GameDefinition"]
"""Finds another game that the node serves, or raises Refused."""


class GameDefinition:
    def __init__(self, game: type[Game], limits: Limits, peers: Peers | None = None) -> None:
        """Raises TypeError, naming the mistake, for a class that cannot be played."""
        check_declarations(game)
        self.game = game
        self.name = game.name
        self.limits = limits
        self._peers = peers
        self.has_secrets = game.secrets is not Game.secrets
        self.reveal_seed = False if self.has_secrets and game.reveal_seed is None else game.reveal_seed
        """None where it depends on whether the room has had a secret event."""
        self.hooks = later_hooks(game)
        self._our_levels = our_levels(game)
        self.bot_levels = (*own_levels(game), *self._our_levels)
        self.rotates = is_set(game, "rotate_on_rematch")
        self.actions = actions_of(game)
        self._server_actions = server_actions_of(game)
        own_options = game.Options.__struct_encode_fields__
        self.room_options = tuple(name for name in RoomOptions.__struct_fields__ if name not in own_options)
        self._warned: set[str] = set()
        try:
            self._decode = msgspec.json.Decoder(game).decode
        except (TypeError, NameError) as error:
            raise TypeError(f"the fields of {game.__name__} cannot be stored as JSON: {error}") from error

    def call(self, method: Callable[..., T], *arguments: Any) -> T:
        """Call into the game where it has no right to refuse."""
        try:
            return method(*arguments)
        except GAME_ERRORS as error:
            raise GameFault.raised(self.name, method.__name__, error) from error

    def warn(self, what: str) -> None:
        """Tell the author, once."""
        if what not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(what)
            log.warning("the game %r: %s", self.name, what)

    def is_our_level(self, level: str, options: Options) -> bool:
        """A game that does not declare its levels keeps any that its `seats` gives to its `bot`."""
        if level not in self._our_levels:
            return False
        is_undeclared = overrides(self.game, "bot") and not own_levels(self.game)
        return not (is_undeclared and level in self.seats(options).bots.values())

    def opens(self, options: Options) -> list[tuple["GameDefinition", Match]]:
        """The rooms that it says it will open, each with its game. Away from a node, none is known."""
        if "opens" not in self.hooks or self._peers is None:
            return []
        matches = self.call(lambda: list(self.hooks["opens"](options)))
        if not all(isinstance(match, Match) for match in matches):
            raise GameFault(self.name, "opens() must give instances of Match")
        return [(self._peers(match.game), match) for match in matches]

    def require_level(self, level: str, options: Options) -> None:
        if "opens" in self.hooks and not self.bot_levels:  # Its bots play in the rooms that it opens.
            for other, _ in self.opens(options):
                other._require_own_level(level)
        else:
            self._require_own_level(level)

    def _require_own_level(self, level: str) -> None:
        if level not in self.bot_levels:
            known = f"its levels are {', '.join(self.bot_levels)}" if self.bot_levels else "it has no bots"
            raise Refused("bad_request", f"`fill`: {self.name} has no bot level {level!r}; {known}")

    def parse_action(self, action: Mapping[str, Any]) -> Action:
        return self._parse(action, self.actions)

    def parse_server_action(self, action: Mapping[str, Any]) -> Action:
        if not self._server_actions:
            why = f"{self.name} takes no `action` from a backend: that needs `server_actions` and on_server()"
            raise Refused("bad_request", why)
        return self._parse(action, self._server_actions)

    def _parse(self, action: Mapping[str, Any], shapes: Mapping[str, type[Action]]) -> Action:
        try:
            shape = shapes[action["type"]]
        except (KeyError, TypeError):
            why = f"action `type` must be one of {', '.join(shapes)}; not {action.get('type')!r}"
            raise Refused("bad_request", why) from None
        return self.convert(action, shape, "action")

    def seats(self, options: Options) -> Seats:
        seats = self.call(self.game.seats, options)
        if type(seats) is int:
            seats = Seats(seats)
        if not isinstance(seats, Seats):
            raise GameFault(self.name, "seats() must return a number or Seats")
        fewest = seats.most if seats.fewest is None else seats.fewest
        if not 1 <= fewest <= seats.most <= MOST_SEATS:
            raise GameFault(self.name, f"seats() must give from 1 to {MOST_SEATS} seats, the fewest first")
        if len(seats.names) not in (0, seats.most) or not set(seats.bots) <= set(range(seats.most)):
            raise GameFault(self.name, "the names or bots of seats() do not fit its number of seats")
        if not set(seats.bots.values()) <= set(self._our_levels) and not overrides(self.game, "bot"):
            raise GameFault(self.name, "seats() seats a bot, so it must define bot()")
        return msgspec.structs.replace(seats, fewest=fewest)

    def store(self, game: Game) -> tuple[msgspec.Raw, Game]:
        """The game as JSON, and the equal one that comes back from that."""
        try:
            data = encode(game)
            copy = self._decode(data)
        except GAME_ERRORS as error:
            raise self._not_json(game) from error
        if copy != game:
            raise self._not_json(game)
        return msgspec.Raw(data), copy

    def load(self, data: msgspec.Raw | bytes) -> Game:
        try:
            return self._decode(data)
        except GAME_ERRORS as error:
            # In a deploy, newer code has stored it and will serve it. The cause may quote hidden state.
            self.warn(f"a room does not fit its fields, so raise `format` and define upgrade(): {error}")
            raise Unsupported(f"this node's code for {self.name!r} cannot read the room") from None

    def upgrade(self, data: msgspec.Raw, format: int) -> msgspec.Raw:
        """A game that older code stored, as this code would store it."""
        self.require_format(format)
        if "upgrade_options" in self.hooks and not overrides(self.game, "upgrade"):
            return data
        fields = msgspec.json.decode(data)
        for older in range(format, self.game.format):
            fields = self.call(self.game.upgrade, fields, older)
        return self.store(self.load(self.call(encode, fields)))[0]

    def require_format(self, format: int) -> None:
        if format > self.game.format:
            raise Unsupported(
                f"the room holds {self.name!r} in format {format}; this node has format {self.game.format}"
            )

    def _not_json(self, game: Game) -> GameFault:
        if type(game) is not self.game:
            return GameFault(self.name, f"setup() must return a {self.game.__name__}")
        fields = [field.name for field in msgspec.structs.fields(game) if not _survives(game, field)]
        where = f"its field `{fields[0]}`" if fields else "its state"
        return GameFault(
            self.name, f"{where} would not come back from JSON as it is, under its declared type"
        )

    def convert(self, data: Mapping[str, Any], shape: type[T], what: str) -> T:
        try:
            return msgspec.convert(data, shape)
        except msgspec.ValidationError as error:
            raise Refused("bad_request", f"{what}: {explain(error, shape)}") from None
        except GAME_ERRORS as error:
            raise GameFault.raised(self.name, f"{shape.__name__}.__post_init__", error) from error


def _survives(game: Game, field: msgspec.structs.FieldInfo) -> bool:
    try:
        value = getattr(game, field.name)
        return bool(msgspec.json.decode(encode(value), type=field.type) == value)
    except GAME_ERRORS:
        return False
