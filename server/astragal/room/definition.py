"""A game class made ready for use: checked once, with its options and actions parsed by their types."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import msgspec

from astragal.config import Settings
from astragal.game import Action, Game, Options, Seats
from astragal.refusal import Refused
from astragal.room.declarations import action_name, check_declarations
from astragal.room.errors import GAME_ERRORS, GameFault, Unsupported
from astragal.room.explaining import explain
from astragal.room.state import Status, encode
from astragal.room.vocabulary import ROOM_ACTIONS, RoomOptions

MOST_SEATS = 64

T = TypeVar("T")


class Limits(msgspec.Struct, frozen=True):
    """The operator's settings that a room needs."""

    max_updates: int
    max_chat: int
    bot_delay: float
    ttls: dict[Status, float]
    results_ttl: float

    @classmethod
    def of(cls, settings: Settings) -> "Limits":
        ttls: dict[Status, float] = {
            "waiting": settings.waiting_ttl,
            "playing": settings.playing_ttl,
            "finished": settings.finished_ttl,
        }
        return cls(settings.max_updates, settings.max_chat, settings.bot_delay, ttls, settings.results_ttl)


class GameDefinition:
    def __init__(self, game: type[Game], limits: Limits) -> None:
        """Raises TypeError, naming the mistake, for a class that cannot be played."""
        check_declarations(game)
        self.game = game
        self.name = game.name
        self.limits = limits
        self.has_secrets = game.secrets is not Game.secrets
        self.actions: dict[str, type[Action]] = {
            action_name(action): action for action in [*game.actions, *ROOM_ACTIONS]
        }
        self._option_names = set(game.Options.__struct_encode_fields__)
        try:
            self.decode_game = msgspec.json.Decoder(game).decode
        except (TypeError, NameError) as error:
            raise TypeError(f"the fields of {game.__name__} cannot be stored as JSON: {error}") from error

    def call(self, method: Callable[..., T], *arguments: Any) -> T:
        """Call into the game where it has no right to refuse."""
        try:
            return method(*arguments)
        except GAME_ERRORS as error:
            raise GameFault.raised(self.name, method.__name__, error) from error

    def canonical_options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A request's options, checked, with the defaults filled in."""
        shared = {name: given[name] for name in RoomOptions.__struct_fields__ if name in given}
        own = {name: value for name, value in given.items() if name not in shared}
        options = (
            self._convert(own, self.game.Options, "options"),
            self._convert(shared, RoomOptions, "options"),
        )
        try:
            stored = [msgspec.json.decode(encode(part)) for part in options]
            msgspec.convert(stored[0], self.game.Options)
        except GAME_ERRORS as error:
            raise GameFault(self.name, "its options would not load again once stored") from error
        return {**stored[0], **stored[1]}

    def stored_options(self, stored: Mapping[str, Any]) -> tuple[Options, RoomOptions]:
        """A room's options as types. One that the game has since dropped is left out."""
        own = {name: value for name, value in stored.items() if name in self._option_names}
        shared = {name: stored[name] for name in RoomOptions.__struct_fields__}
        try:
            return msgspec.convert(own, self.game.Options), msgspec.convert(shared, RoomOptions)
        except GAME_ERRORS as error:
            raise GameFault(self.name, "it no longer accepts this room's options") from error

    def parse_action(self, action: Mapping[str, Any]) -> Action:
        try:
            shape = self.actions[action["type"]]
        except (KeyError, TypeError):
            why = f"action `type` must be one of {', '.join(self.actions)}; not {action.get('type')!r}"
            raise Refused("bad_request", why) from None
        return self._convert(action, shape, "action")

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
        if seats.bots and inspect.getattr_static(self.game, "bot") is vars(Game)["bot"]:
            raise GameFault(self.name, "seats() seats a bot, so it must define bot()")
        return msgspec.structs.replace(seats, fewest=fewest)

    def store(self, game: Game) -> tuple[msgspec.Raw, Game]:
        """The game as JSON, and the equal one that comes back from that."""
        try:
            data = encode(game)
            copy = self.decode_game(data)
        except GAME_ERRORS as error:
            raise self._not_json(game) from error
        if copy != game:
            raise self._not_json(game)
        return msgspec.Raw(data), copy

    def upgrade(self, data: bytes, format: int) -> bytes:
        """A game that older code stored, as this code would store it."""
        if format > self.game.format:
            raise Unsupported(
                f"the room holds {self.name!r} in format {format}; this node has format {self.game.format}"
            )
        fields = msgspec.json.decode(data)
        for older in range(format, self.game.format):
            fields = self.call(self.game.upgrade, fields, older)
        return self.call(encode, fields)

    def _not_json(self, game: Game) -> GameFault:
        if type(game) is not self.game:
            return GameFault(self.name, f"setup() must return a {self.game.__name__}")
        fields = [field.name for field in msgspec.structs.fields(game) if not _survives(game, field)]
        where = f"its field `{fields[0]}`" if fields else "its state"
        return GameFault(
            self.name, f"{where} would not come back from JSON as it is, under its declared type"
        )

    def _convert(self, data: Mapping[str, Any], shape: type[T], what: str) -> T:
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
