"""A room's charter, read by its game."""

from typing import Any

import msgspec

from astragal.room.rulebook import Rulebook
from astragal.room.state import Charter, Lineup, encode
from astragal.rules import dice
from astragal.rules.gear import Catalogue


class Terms:
    __slots__ = ("book", "catalogue", "charter", "dice", "listed", "options", "time_control")

    def __init__(self, book: Rulebook, charter: Charter) -> None:
        self.book = book
        self.charter = charter
        self.dice = dice.Dice(charter.seed)
        self.options, shared = book.stored_options(charter.options)
        self.listed = shared.listed
        self.time_control = shared.clock
        self.catalogue = None if charter.catalogue is None else Catalogue.from_data(charter.catalogue)


def room_section(charter: Charter, lineup: Lineup) -> dict[str, Any]:
    """The `room` section. It needs no game, so any node can show it."""
    return {
        "id": charter.id,
        "game": charter.game,
        "options": charter.options,
        "host": charter.host,
        "commitment": dice.commitment(charter.seed),
        "fewest": charter.fewest,
        "reserve": charter.reserve,
        **msgspec.structs.asdict(lineup),
    }


def lobby_card(charter: Charter, lineup: Lineup) -> bytes:
    section = room_section(charter, lineup)
    return encode({name: section[name] for name in ("id", "game", "status", "seats", "options", "reserve")})


def result_card(charter: Charter, lineup: Lineup, at: float) -> bytes:
    section = room_section(charter, lineup)
    shown = {name: section[name] for name in ("game", "options", "host", "seats", "result")}
    return encode({"room": charter.id, **shown, "at": at})
