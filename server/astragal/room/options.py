"""A room's options: checked as they are asked for, and forgiven once they are stored."""

import copy
from collections.abc import Mapping
from typing import Any

import msgspec

from astragal.game import Options
from astragal.room import leniency
from astragal.room.definition import GameDefinition
from astragal.room.errors import GAME_ERRORS, GameFault
from astragal.room.state import encode
from astragal.room.vocabulary import RESERVED_OPTIONS, RoomOptions


class GameOptions:
    """The options that a game is given. What it changes in them does not last."""

    __slots__ = ("_definition", "_given", "_original", "_stored")

    def __init__(self, definition: GameDefinition, stored: Mapping[str, Any]) -> None:
        self._definition, self._stored = definition, stored
        self._original, self._given = of_game(definition, stored), of_game(definition, stored)

    def get(self) -> Options:
        if self._given != self._original:
            self._given = of_game(self._definition, self._stored)
        return self._given


def checked(definition: GameDefinition, given: Mapping[str, Any]) -> dict[str, Any]:
    """A request's options as they are stored. Defaults are filled in, but for the room's later options."""
    own, shared = _split(definition, given)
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
        definition.require_level(stored[1]["fill"]["level"])
    return {
        **stored[0],
        **{name: value for name, value in stored[1].items() if value or name in RESERVED_OPTIONS},
    }


def upgraded(definition: GameDefinition, stored: dict[str, Any], format: int) -> dict[str, Any]:
    """Options that were stored under this `format` of the game, as its present code has them."""
    definition.require_format(format)
    upgrade = definition.hooks.get("upgrade_options")
    if upgrade is None or format == definition.game.format:
        return stored
    own, shared = _split(definition, copy.deepcopy(stored))
    for older in range(format, definition.game.format):
        own = definition.call(upgrade, own, older)
    try:
        return {**msgspec.json.decode(encode(own)), **shared}
    except GAME_ERRORS as error:
        raise GameFault(definition.name, "upgrade_options() must return a dict that JSON can hold") from error


def of_game(definition: GameDefinition, stored: Mapping[str, Any]) -> Options:
    shape, own = definition.game.Options, msgspec.json.decode(encode(_split(definition, stored)[0]))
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


def of_room(definition: GameDefinition, stored: Mapping[str, Any]) -> RoomOptions:
    return msgspec.convert(_split(definition, stored)[1], RoomOptions)


def _split(definition: GameDefinition, options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The game's, and those that every room has."""
    shared = {name: options[name] for name in definition.room_options if name in options}
    return {name: value for name, value in options.items() if name not in shared}, shared
