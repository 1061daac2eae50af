"""A game's options and actions as JSON Schema, the room's own included."""

import contextlib
from collections.abc import Sequence
from typing import Any

import msgspec

from astragal.refusal import Refused
from astragal.room import keeping
from astragal.room.declarations import overrides
from astragal.room.definition import GameDefinition
from astragal.room.errors import GameFault
from astragal.room.pages import page_of
from astragal.room.vocabulary import RoomOptions
from astragal.rules.gear import Catalogue


def describe(definition: GameDefinition) -> dict[str, Any]:
    """The game's entry in `games`. Raises TypeError for a declared type that JSON cannot carry."""
    (own, shared), option_types = _schemas([definition.game.Options, RoomOptions])
    actions, action_types = _schemas(list(definition.actions.values()))
    shared = {name: shared["properties"][name] for name in definition.room_options}
    options = {**own, "properties": own["properties"] | shared, **option_types}
    return {
        "name": definition.name,
        "options": options,
        "actions": {"anyOf": actions, **action_types},
        "bot_levels": definition.bot_levels,
        "timers": overrides(definition.game, "on_timer"),
        "page": page_of(definition.game) is not None,
        "ladder": _usual_ladder(definition),
        "kept_catalogue": _kept_catalogue(definition),
    }


def _usual_ladder(definition: GameDefinition) -> str | None:
    """Where the game is rated under its default options, if it has defaults for all of them."""
    if "ladder" in definition.hooks and "rated" in definition.room_options:
        with contextlib.suppress(Refused, GameFault):
            options = definition.convert({}, definition.game.Options, "options")
            ladder = definition.call(definition.hooks["ladder"], options)
            return ladder if isinstance(ladder, str) else None
    return None


def _kept_catalogue(definition: GameDefinition) -> dict[str, Any] | None:
    """By which a kit is shown between rooms, if the game's gear can be kept."""
    with contextlib.suppress(Refused, GameFault):
        catalogue = keeping.catalogue_of(definition)
        return (catalogue if isinstance(catalogue, Catalogue) else Catalogue()).to_data()
    return None


def _schemas(shapes: Sequence[type]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Each shape's schema written out, and the `$defs` of the types nested in them."""
    references, named = msgspec.json.schema_components(shapes)
    schemas = [named[reference["$ref"].rpartition("/")[2]] for reference in references]
    everything = msgspec.json.encode(named).decode()
    nested = {name: schema for name, schema in named.items() if f'"#/$defs/{name}"' in everything}
    return schemas, {"$defs": nested} if nested else {}
