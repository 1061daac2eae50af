"""Helpers for tests that play through the Python SDK."""

import random

SHORT_UR = {"rules": {"pieces": 2}}
COUNTER = {"players": ["Ada"], "ends": False}
ADD_ONE = {"type": "add", "values": [1]}


async def play_ur(room, stop=None):
    """Move at random to the end, or resign once the event `stop` is set. Returns each move's `Update`."""
    updates = []
    async for state in room.states():
        if room.status == "playing" and state["game"]["turn"] == room.seat:
            if stop and stop.is_set():
                await room.resign()
                continue
            move = random.choice(state["game"]["moves"])
            updates.append(await room.act({"type": "move", "from": move["from"]}))
    return updates


def listen(room):
    """A list that fills with the room's events, presence aside."""
    heard = []
    room.on("*", lambda event: event.type == "room:presence" or heard.append(event))
    return heard


def score(room):
    return room.state["scores"][0]["score"]
