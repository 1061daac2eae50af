"""Stores a room of every kind, and writes all of Redis to a fixture.

Run it once for each new format, and never again for one that was released:

    python -m tests.stored.capture tests/stored/format-N.json
"""

import asyncio
import json
import sys
import time
from pathlib import Path

from tests.support.client import Client, play_move, play_to_the_end, start_ur
from tests.support.nodes import Node
from tests.support.redis_servers import RedisServer

A_CENTURY = 100 * 365 * 86_400
LIARS_DICE = f"{Path(__file__).parents[2]}/examples/liars_dice.py:LiarsDice"
# Nodes expire what they find overdue, and a fixture is opened for years.
FOR_GOOD = [
    f"--{what}-ttl={10 * 365 * 86_400}" for what in ("waiting", "playing", "finished", "results", "events")
]


async def rooms_of_every_kind(ann, bob):
    rooms = {
        "ur waiting": await ann.create("ur", {"listed": True}, reserve=[None, bob.player], key="invitation"),
        "ur in play": await start_ur(ann, bob, rules="masters", first_to=2, listed=True),
        "ur on the clock": await start_ur(ann, bob, clock={"initial": 600, "increment": 5}),
        "ur with gear": await start_ur(ann, bob, gear={"money": 200, "rep": 50}),
        "ur against a bot": await ann.create("ur", {"bot": "easy"}),
        "ur finished": await start_ur(ann, bob, rules={"pieces": 2}),
        "quickplay waiting": (await ann.ask("quickplay", game="ur", key="quick"))["room"],
        "scoreboard in play": await ann.create(
            "scoreboard", {"preset": "darts_301", "players": ["Zoë", "Max"]}
        ),
        "scoreboard decided": await ann.create(
            "scoreboard", {"preset": "first_to_20", "players": ["A", "B"]}
        ),
        "scoreboard finished": await ann.create(
            "scoreboard", {"preset": "first_to_20", "players": ["A", "B"]}
        ),
        "secrets in play": await ann.create("liars_dice"),
    }
    for kind in ("ur in play", "ur on the clock", "ur with gear"):
        for _ in range(6):
            await play_move(rooms[kind], ann, bob)

    async def act(client, kind, /, key=None, **action):
        await client.ask("act", room=rooms[kind], action=action, key=key, entropy="noise")

    await act(ann, "ur in play", key="greeting", type="chat", text="¡hola!")
    await act(ann, "ur in play", type="takeback")
    shopper = (ann, bob)[ann.state[rooms["ur with gear"]]["game"]["turn"]]
    await act(shopper, "ur with gear", type="buy", kind="torch")
    await act(shopper, "ur with gear", type="hold", item="torch")
    await act(shopper, "ur with gear", type="run", charge="torch", on=True)
    await ann.until(lambda: ann.state[rooms["ur against a bot"]]["game"]["turn"] == 0)
    await play_to_the_end(rooms["ur finished"], ann, bob)
    await act(ann, "ur finished", type="rematch")
    await act(ann, "scoreboard in play", type="subtract", values=[60], seat=1)
    for kind in ("scoreboard decided", "scoreboard finished"):
        await act(ann, kind, type="add", values=[20], seat=0)
    await act(ann, "scoreboard finished", type="finish")
    await bob.join(rooms["secrets in play"])
    await act(ann, "secrets in play", type="start")

    rooms["ur paused"] = await start_ur(ann, bob, clock={"per_move": 60}, private=True)
    await play_move(rooms["ur paused"], ann, bob)
    for player in (ann, bob):
        await act(player, "ur paused", type="pause")
    rooms["ur after a kick"] = await ann.create("ur", as_="spectator")
    await bob.join(rooms["ur after a kick"])
    await act(ann, "ur after a kick", type="kick", seat=0)
    return rooms


def dump(redis):
    readers = {
        "string": redis.get,
        "hash": redis.hgetall,
        "zset": lambda key: dict(redis.zrange(key, 0, -1, withscores=True)),
        "stream": redis.xrange,
    }
    return {key: [redis.type(key), readers[redis.type(key)](key)] for key in sorted(redis.keys())}


def load(redis, dumped):
    for key, (kind, value) in dumped.items():
        if kind == "string":
            redis.set(key, value)
        elif kind == "hash":
            redis.hset(key, mapping=value)
        elif kind == "stream":
            for entry_id, fields in value:
                redis.xadd(key, fields, entry_id)
        elif key.endswith("lobby-expiry"):  # The rooms are loaded without their expiry too.
            redis.zadd(key, dict.fromkeys(value, (time.time() + A_CENTURY) * 1000))
        else:
            redis.zadd(key, value)


async def capture():
    with RedisServer() as redis, Node("--game", LIARS_DICE, *FOR_GOOD, redis_url=redis.url) as node:
        ann, bob = await Client.open(node.url), await Client.open(node.url)
        players = [await ann.hello("Ann"), await bob.hello("Bob")]
        rooms = await rooms_of_every_kind(ann, bob)
        joined = {kind: await ann.join(room, since=0) for kind, room in rooms.items()}
        node.kill()
        return {"players": players, "joined": joined, "redis": dump(redis.client())}


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(asyncio.run(capture()), indent=1) + "\n")
