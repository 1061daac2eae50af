"""How soon ratings find players' `order`, and the `cost` of a leaderboard as its ladder grows."""

import argparse
import asyncio
import statistics
import sys
import time
from pathlib import Path
from random import Random

import redis

sys.path.insert(0, str(Path(__file__).parents[1]))

from astragal.config import Settings
from astragal.node.node import open_node
from astragal.room.state import Result, encode
from astragal.services.ratings import Entry
from astragal.services.services import Services
from astragal.services.skill import Skill, after_match
from astragal.store.ratings import _field
from tests.support.redis_servers import RedisServer

PLAYERS, SEASONS, ROUNDS = 200, 10, (5, 10, 20, 50, 100, 200, 500)


def season(spread, dice):
    """After each round, the rank correlation of rating and strength, which is normal on chess's scale."""
    strengths = sorted(dice.gauss(0, spread) for _ in range(PLAYERS))
    skills = [Skill()] * PLAYERS
    while True:
        order = sorted(range(PLAYERS), key=lambda player: skills[player].rating + dice.uniform(-100, 100))
        for one, other in zip(order[::2], order[1::2], strict=True):
            wins = dice.random() < 1 / (1 + 10 ** ((strengths[other] - strengths[one]) / 400))
            skills[one], skills[other] = after_match(
                [skills[one], skills[other]], Result((int(not wins),), "")
            )
        found = sorted(range(PLAYERS), key=lambda player: (skills[player].rating, dice.random()))
        yield statistics.correlation(range(PLAYERS), found)


def recovery():
    for spread in (300, 50):
        seasons = [season(spread, Random(seed)) for seed in range(SEASONS)]
        means = [statistics.mean(map(next, seasons)) for _ in range(max(ROUNDS))]
        print(f"spread {spread}:", ", ".join(f"{games} games {means[games - 1]:.2f}" for games in ROUNDS))


def fill(url, keys, ladder, count):
    dice = Random(0)
    entries, order = (keys.of_player(ladder, name)[1] for name in ("ratings", "ladder"))
    with redis.Redis.from_url(url) as store:
        for first in range(0, count, 1000):
            skills = {
                f"p{n}": Skill(dice.gauss(25, 7), dice.uniform(2, 3)) for n in range(first, first + 1000)
            }
            store.hset(entries, mapping={_field(p): encode(Entry(p, p, s, 20)) for p, s in skills.items()})
            store.zadd(order, {_field(player): skill.rating for player, skill in skills.items()})
        return sum(store.memory_usage(key) for key in (entries, order)) / count


async def leaderboards(url, sizes):
    """The median of 1,000 pages, read from the two ladders in turn."""
    async with open_node(Settings(redis_url=url), {}) as node:
        ratings = Services(node).ratings
        each = [fill(url, node.context.store.keys, str(size), size) for size in sizes]
        print(f"a rated player takes {each[-1]:.0f} bytes")
        for name, from_the_top in (("the top", True), ("around a player", False)):
            times = {size: [] for size in sizes}
            for turn in range(1000):
                for size in sizes:
                    around = None if from_the_top else f"p{turn * size // 1000}"
                    began = time.perf_counter()
                    await ratings.leaderboard(str(size), around, 0)
                    times[size].append(time.perf_counter() - began)
            medians = (f"{statistics.median(times[size]) * 1000:.2f} ms of {size:,}" for size in sizes)
            print(f"{name}: {', '.join(medians)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["order", "cost"])
    parser.add_argument("--thousands", type=int, default=1000, help="of players on the larger ladder")
    asked = parser.parse_args()
    if asked.measure == "order":
        recovery()
    else:
        with RedisServer() as server:
            asyncio.run(leaderboards(server.url, (1000, 1000 * asked.thousands)))
