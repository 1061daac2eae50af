"""What never changes about a room, and the ways in which a room is shown without its game."""

from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from astragal.refusal import Refused
from astragal.room import options
from astragal.room.clock import TimeControl
from astragal.room.definition import GameDefinition, Limits
from astragal.room.options import GameOptions
from astragal.room.state import Seating, StoredConfig
from astragal.room.vocabulary import RoomOptions
from astragal.rules import dice
from astragal.rules.gear import Catalogue


class Config(StoredConfig, frozen=True, kw_only=True):
    """The stored config, with what this node's game makes of it."""

    definition: GameDefinition
    limits: Limits
    game_options: GameOptions
    room_options: RoomOptions
    time_control: TimeControl | None
    gear: Catalogue | None

    @classmethod
    def load(cls, stored: StoredConfig, definition: GameDefinition) -> "Config":
        upgraded = options.upgraded(definition, stored)
        stored = replace(stored, options=upgraded, game_format=definition.game.format)
        gear = None if stored.catalogue is None else Catalogue.from_data(stored.catalogue)
        return cls._of(stored, definition, GameOptions(definition, upgraded, stored.shared_options), gear)

    @classmethod
    def without_game(cls, stored: StoredConfig, stand_in: GameDefinition) -> "Config":
        return cls._of(stored, stand_in, GameOptions(stand_in, {}, ()), None)

    @classmethod
    def _of(
        cls, stored: StoredConfig, definition: GameDefinition, own: GameOptions, gear: Catalogue | None
    ) -> "Config":
        shared = options.of_room(stored.options, stored.shared_options)
        return cls(
            **asdict(replace(stored, private=stored.private or definition.limits.private_rooms)),
            definition=definition,
            limits=definition.limits,
            game_options=own,
            room_options=shared,
            time_control=shared.clock,
            gear=gear,
        )

    def stored(self) -> StoredConfig:
        return msgspec.convert(self, StoredConfig, from_attributes=True)


def may_enter(config: StoredConfig, seating: Seating, player: str) -> bool:
    """Whether the player may see the room as it is seated now."""
    if not config.private:
        return True
    return player == seating.leader(config.host) or any(
        seat and seat.player == player for seat in seating.seats
    )


def require_entry(config: StoredConfig, seating: Seating, player: str) -> None:
    if not may_enter(config, seating, player):
        raise Refused(
            "forbidden", "this room is private: it is only for those who have a seat, or take a free one"
        )


def room_section(config: StoredConfig, seating: Seating) -> dict[str, Any]:
    """The `room` section. It needs no game, so any node can show it."""
    return {
        "id": config.id,
        "game": config.game,
        "options": config.options,
        "host": config.host,
        "commitment": dice.commitment(config.seed),
        "fewest": config.fewest,
        "reserve": config.reserve,
        "leader": seating.leader(config.host),
        "status": seating.status,
        "seats": seating.seats,
        "result": seating.result,
        "rematch": seating.rematch,
        "next": seating.next,
        "paused": seating.paused,
        "asking": seating.asking,
        **({"parent": config.parent} if config.parent else {}),
        **({"arranged": True} if config.arranged else {}),
        **({"quickplay": True} if config.quickplay else {}),
    }
