"""Stores all that is kept outside rooms, and writes both stores and a backend's answers to a fixture.

Run it once for each release that changes how they are stored:

    python -m tests.stored.capture_services tests/stored/services-N.json
"""

import asyncio
import contextlib
import json
import sqlite3
import sys
import tempfile
from pathlib import Path

from astragal.api.tokens import issue
from astragal_client import AsyncBackend
from tests.stored.capture import FOR_GOOD, dump
from tests.support.backend import BACKEND, SECRET
from tests.support.client import Client, play_to_the_end
from tests.support.nodes import Node
from tests.support.redis_servers import RedisServer
from tests.support.waiting import eventually

PLAYERS = ["ann", "bob"]
RATED = {"rated": True, "clock": {"per_move": 600}}
KEPT = {"gear": True, "kept_gear": True}


def flags(database):
    return (*FOR_GOOD, "--secret", SECRET, "--database-url", f"sqlite:///{database}", "--archive-after", 0.2)


async def answers(backend, rooms):
    return {
        "profile": await backend.player("ann"),
        "leaderboard": await backend.leaderboard("ur"),
        "gear": await backend.gear("ann", "ur"),
        "unfinished": (await backend.rooms_of("ann"))["rooms"],
        "finished": (await backend.rooms_of("ann", status="finished"))["rooms"],
        "restrictions": await backend.restrictions("cat"),
        "events": (await backend.events())["events"],
        "record": await backend.record(rooms["archived"]),
        "an old view": await backend.get(rooms["archived"], seat=0, seq=9),
    }


async def capture(database):
    with RedisServer() as redis, Node(*flags(database), redis_url=redis.url) as node:
        async with AsyncBackend(node.http, token=BACKEND) as backend:
            await backend.grant("ann", "ur", money=30, rep=5, key="gift")
            await backend.ban("cat", reason="spam")
            await backend.mute("cat")
            made = {
                "archived": await backend.create(
                    "ur", RATED, seats=PLAYERS, start=True, meta=[7], key="match"
                ),
                "with kits": await backend.create("ur", KEPT, seats=PLAYERS, start=True),
                "tournament": await backend.create("tournament", {"players": 3}, seats=[*PLAYERS, None]),
            }
            rooms = {kind: room["id"] for kind, room in made.items()}
            clients = [await Client.open(node.url) for _ in PLAYERS]
            for client, player in zip(clients, PLAYERS, strict=True):
                await client.hello(player.title(), issue(SECRET, player))
                await client.join(rooms["archived"])
            await play_to_the_end(rooms["archived"], *clients)
            await eventually(lambda: not redis.call("KEYS", f"*:log:{rooms['archived']}"))

            async def is_rated():
                return (await backend.player("ann"))["ratings"]

            await eventually(is_rated)
            stored = {"rooms": rooms, "answers": await answers(backend, rooms)}
        node.kill()
        with contextlib.closing(sqlite3.connect(database)) as archive:
            return stored | {"redis": dump(redis.client()), "archive": list(archive.iterdump())}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        stored = asyncio.run(capture(f"{folder}/archive.db"))
    Path(sys.argv[1]).write_text(json.dumps(stored, indent=1) + "\n")
