"""Two bots play many games of Ur, sides alternating. Put a strategy of your own in place of either.

astragal serve --rate-limit 0
python examples/compare_bots.py [--url URL] [--games 1000]
"""

import argparse
import asyncio
import math
import random
from collections import Counter
from collections.abc import Callable
from typing import Any

from astragal_client import Client, Room

Move = dict[str, Any]
Strategy = Callable[[list[Move]], Move]

GAMES_AT_ONCE = 20


def greedy(moves: list[Move]) -> Move:
    """Capture, else take a rosette, else move the foremost piece, which the server lists last."""
    return max(reversed(moves), key=lambda move: (move["captures"], move["rosette"]))


def aimless(moves: list[Move]) -> Move:
    return random.choice(moves)


async def play(room: Room, strategy: Strategy) -> None:
    async for state in room.states():
        if room.status == "playing" and state["game"]["turn"] == room.seat:
            await room.act({"type": "move", "from": strategy(state["game"]["moves"])["from"]})
    await room.leave()


async def one_game(light: tuple[Client, Strategy], dark: tuple[Client, Strategy]) -> str:
    """The winner's name."""
    room = await light[0].create("ur", {"first": "light"})
    await asyncio.gather(play(room, light[1]), play(await dark[0].join(room.id), dark[1]))
    winners = room.result["winners"] if room.result else []
    return (light, dark)[winners[0]][0].name if winners else "nobody"


async def main(url: str, games: int) -> None:
    wins: Counter[str] = Counter()
    numbers = iter(range(games))
    async with Client(url, name="greedy") as one, Client(url, name="aimless") as other:
        bots = [(one, greedy), (other, aimless)]

        async def table() -> None:
            for number in numbers:
                winner = await one_game(bots[number % 2], bots[1 - number % 2])
                wins[winner] += 1

        await asyncio.gather(*(table() for _ in range(GAMES_AT_ONCE)))
    for name, count in wins.most_common():
        share = count / games
        margin = 1.96 * math.sqrt(share * (1 - share) / games)
        print(f"{name} won {count} of {games}: {share:.1%} ± {margin:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Two bots play many games of Ur, sides alternating.")
    parser.add_argument("--url", default="127.0.0.1:8000")
    parser.add_argument("--games", type=int, default=1000)
    arguments = parser.parse_args()
    asyncio.run(main(arguments.url, arguments.games))
