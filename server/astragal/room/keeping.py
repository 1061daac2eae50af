"""Which games and options can have kept gear. What a room does with it is in kits.py."""

import msgspec

from astragal.game import Options, Seats
from astragal.refusal import Refused
from astragal.room.declarations import overrides
from astragal.room.definition import GameDefinition
from astragal.room.errors import GAME_ERRORS, GameFault
from astragal.rules.gear import Catalogue


def require_gear(definition: GameDefinition) -> None:
    if not overrides(definition.game, "catalogue"):
        raise _refusal(f"{definition.name} has no gear")
    if "kept_gear" not in definition.room_options:
        raise _refusal(f"{definition.name} has an option of its own by that name")


def check_options(
    definition: GameDefinition, options: Options, seats: Seats, catalogue: Catalogue | None
) -> None:
    require_gear(definition)
    if check := definition.hooks.get("check_kept_gear"):
        try:
            check(options)
        except ValueError as error:
            raise _refusal(str(error)) from None
        except GAME_ERRORS as error:
            raise GameFault.raised(definition.name, "check_kept_gear", error) from error
    if catalogue is None:
        raise _refusal(f"{definition.name} has no gear with these options")
    if seats.names:
        raise _refusal("a player has one kit, and with these options the host has every seat")
    if any(
        other is definition and match.options.get("kept_gear") for other, match in definition.opens(options)
    ):
        raise _refusal("this room would hold the kits that the rooms it opens need")


def catalogue_of(definition: GameDefinition) -> Catalogue | None:
    """The one by which a kit is shown between rooms, if any is known."""
    require_gear(definition)
    if own := definition.hooks.get("kept_catalogue"):
        catalogue: Catalogue | None = definition.call(own)
        return catalogue
    try:
        options = msgspec.convert({}, definition.game.Options)
    except msgspec.ValidationError:  # Some have no default.
        return None
    return definition.call(definition.game.catalogue, options)


def _refusal(why: str) -> Refused:
    return Refused("bad_request", f"`kept_gear`: {why}")
