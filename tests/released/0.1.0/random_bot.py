"""Plays one game of Ur, at random, with whoever asks for quickplay: random_bot.py [URL]"""

import asyncio
import random
import sys

from astragal_client import Client


async def main(url: str = "127.0.0.1:8000") -> None:
    async with Client(url, name="Random") as client:
        room = await client.quickplay("ur")
        async for state in room.states():
            if room.status == "playing" and state["game"]["turn"] == room.seat:
                await room.act({"type": "move", "from": random.choice(state["game"]["moves"])["from"]})
        print(room.result, await room.check_dice())


asyncio.run(main(*sys.argv[1:]))
