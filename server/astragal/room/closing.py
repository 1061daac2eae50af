"""The operator's way to end a room. It runs none of the game's code, whatever is wrong with that."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from astragal.game import Game, Table
from astragal.refusal import Refused
from astragal.room.commands import Command
from astragal.room.config import Config
from astragal.room.definition import GameDefinition, Limits
from astragal.room.draft import Draft
from astragal.room.room import Room
from astragal.room.state import NOTHING, State, StoredConfig
from astragal.room.update import Update


class _NoGame(Game):
    name = "none"
    actions = ()

    def act(self, table: Table, seat: int, action: Any) -> None: ...

    def view(self, table: Table) -> Mapping[str, Any]:
        return {}


class Close(Command):
    def __call__(self, draft: Draft) -> None:
        if draft.finished:
            raise Refused("not_playing", "the room has already finished")
        draft.finish((), "closed")


def close_stored(
    stored: StoredConfig, state: State, known: GameDefinition | None, limits: Limits, now: float
) -> tuple[Room, Room, Update]:
    """The room before and after, which are fit to store but not to show, and the update."""
    stand_in = GameDefinition(_NoGame, limits)
    stand_in.reveal_seed = False if known is None else known.reveal_seed  # An unknown game may have secrets.
    config = Config.without_game(stored, stand_in)
    before = Room.load(config, replace(state, game=NOTHING, gear=NOTHING))
    after, update = before.apply(Close(), now)
    after.state.game, after.state.gear = state.game, state.gear
    return before, after, replace(update, checksum=b"")
