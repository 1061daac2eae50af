"""Finished rooms for the archive, made on a node in this process."""

import secrets

from astragal.game import Seat
from astragal.room.acting import Act
from astragal.room.creating import RoomSpec


class Member:
    def __init__(self, player):
        self.player = self.name = player
        self.closed = False
        self.rooms = {}

    def send(self, message):
        pass

    send_later = send


async def start_game(node, light="ann", dark="bob"):
    """The keys of a game of Ur, whose players stay connected."""
    spec = RoomSpec(definition=node.context.definition("ur"), options={}, host=Seat(light, light))
    room_id = (await node.rooms.create(spec, member=Member(light))).room.config.id
    await node.rooms.join(room_id, Member(dark))
    return node.context.store.keys.of_room(room_id)


async def resigned_game(node, light="ann", dark="bob"):
    keys = await start_game(node, light, dark)
    await node.rooms.act(keys.id, Act(dark, {"type": "resign"}))
    return keys


async def whole_game(node, rng):
    """Played at random, with a key and an entropy for each move, as the page sends them."""
    keys = await start_game(node, *(f"guest:{secrets.token_hex(8)}" for _ in "12"))
    while (state := (await node.rooms.show(keys.id))["state"])["room"]["status"] != "finished":
        player = state["room"]["seats"][state["game"]["turn"]]["player"]
        move = {"type": "move", "from": rng.choice(state["game"]["moves"])["from"]}
        await node.rooms.act(
            keys.id, Act(player, move, key=secrets.token_hex(12), entropy=secrets.token_hex(12))
        )
    return keys
