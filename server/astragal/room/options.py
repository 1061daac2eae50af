"""A room's options: checked as they are asked for, and forgiven once they are stored."""

import copy
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import msgspec

from astragal.game import Options
from astragal.room import leniency
from astragal.room.definition import GameDefinition
from astragal.room.errors import GAME_ERRORS, GameFault
from astragal.room.state import StoredConfig, encode
from astragal.room.vocabulary import RESERVED_OPTIONS, RoomOptions


class GameOptions:
    """The options that a game is given. What it changes in them does not last."""

    __slots__ = ("_given", "_original", "_read")

    def __init__(
        self, definition: GameDefinition, stored: Mapping[str, Any], shared: Collection[str]
    ) -> None:
        self._read = partial(of_game, definition, stored, shared)
        self._original, self._given = self._read(), self._read()

    def get(self) -> Options:
        if self._given != self._original:
            self._given = self._read()
        return self._given


def checked(definition: GameDefinition, given: Mapping[str, Any]) -> dict[str, Any]:
    """A request's options as they are stored. Defaults are filled in, but for the room's later options."""
    own, shared = _split(given, definition.room_options)
    options = (
        definition.convert(own, definition.game.Options, "options"),
        definition.convert(shared, RoomOptions, "options"),
    )
    try:
        stored = [msgspec.json.decode(encode(part)) for part in options]
        msgspec.convert(stored[0], definition.game.Options)
    except GAME_ERRORS as error:
        raise GameFault(definition.name, "its options would not load again once stored") from error
    if shared.get("fill") is not None:
        definition.require_level(stored[1]["fill"]["level"], options[0])
    return {
        **stored[0],
        **{name: value for name, value in stored[1].items() if value or name in RESERVED_OPTIONS},
    }


def upgraded(definition: GameDefinition, config: StoredConfig) -> dict[str, Any]:
    """A room's options as the game's present code has them."""
    stored, format = config.options, config.game_format
    definition.require_format(format)
    upgrade = definition.hooks.get("upgrade_options")
    if upgrade is None or format == definition.game.format:
        return stored
    own, shared = _split(copy.deepcopy(stored), config.shared_options)
    for older in range(format, definition.game.format):
        own = definition.call(upgrade, own, older)
    try:
        return {**msgspec.json.decode(encode(own)), **shared}
    except GAME_ERRORS as error:
        raise GameFault(definition.name, "upgrade_options() must return a dict that JSON can hold") from error


def of_game(definition: GameDefinition, stored: Mapping[str, Any], shared: Collection[str] = ()) -> Options:
    """`shared` names those that are the room's, if the options were not checked just now."""
    shape = definition.game.Options
    own = msgspec.json.decode(encode(_split(stored, shared or definition.room_options)[0]))
    for name in own.keys() - set(shape.__struct_encode_fields__):
        del own[name]
        definition.warn(
            f"rooms have the option `{name}`, which it lacks; if that was renamed, see upgrade_options()"
        )
    try:
        return msgspec.convert(own, shape)
    except GAME_ERRORS as error:
        definition.warn(f"rooms play on with options that it would now refuse: {error}")
        options: Options = leniency.convert(own, shape)
        return options


def of_room(stored: Mapping[str, Any], shared: Collection[str]) -> RoomOptions:
    return msgspec.convert(_split(stored, shared)[1], RoomOptions)


def _split(options: Mapping[str, Any], names: Collection[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The game's, and those that every room has."""
    shared = {name: options[name] for name in names if name in options}
    return {name: value for name, value in options.items() if name not in shared}, shared
