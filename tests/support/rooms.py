"""The pure room, for tests that need its limits, its time or its stored form."""

import json

from astragal.config import Settings
from astragal.game import Seat
from astragal.room.acting import Act
from astragal.room.config import Config
from astragal.room.creating import RoomSpec
from astragal.room.definition import GameDefinition, Limits
from astragal.room.room import Room
from astragal.room.seats import Sit
from astragal.room.state import decode_config, decode_state, encode, encode_state

START = 1000


def definition_of(game, **settings):
    return GameDefinition(game, Limits.of(Settings(redis_url="", **settings)))


def open_room(game, options=None, players=1, **settings):
    """With the players "p0", "p1" and so on seated."""
    spec = RoomSpec(definition=definition_of(game, **settings), options=options or {}, host=Seat("p0", "p0"))
    room = spec.create("room", bytes(32), START)[0]
    for number in range(1, players):
        room = room.apply(Sit(f"p{number}", f"p{number}"), START)[0]
    return room


def act(room, player, type, at=None, **fields):
    """The room after an action, and after whatever is then due."""
    at = at or room.state.at
    return run_due(room.apply(Act(player, {"type": type, **fields}), at)[0], at)


def run_due(room, at):
    while room.needs_tick(at, 0):
        room = room.tick(at, 0)[0]
    return room


def reopened(room, game):
    """The room as a node with this code finds it in Redis."""
    config = Config.load(decode_config(encode(room.config.stored())), definition_of(game))
    return Room.load(config, decode_state(*encode_state(room.state, None)))


def shown(room, seat=None):
    return json.loads(room.views.whole(seat))
