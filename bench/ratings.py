"""How soon ratings find players' order, and what a leaderboard costs as its ladder grows.

python bench/ratings.py [order] [cost]
"""

import asyncio
import math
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
    dice, (_, entries), (_, order) = (
        Random(0),
        keys.of_player(ladder, "ratings"),
        keys.of_player(ladder, "ladder"),
    )
    with redis.Redis.from_url(url) as store:
        for first in range(0, count, 1000):
            skills = {
                f"p{n}": Skill(dice.gauss(25, 7), dice.uniform(2, 3)) for n in range(first, first + 1000)
            }
            store.hset(entries, mapping={_field(p): encode(Entry(p, p, s, 20)) for p, s in skills.items()})
            store.zadd(order, {_field(player): skill.rating for player, skill in skills.items()})
        return sum(store.memory_usage(key) for key in (entries, order)) / count


async def leaderboards(url):
    async with open_node(Settings(redis_url=url), {}) as node:
        ratings, sizes = Services(node).ratings, (1000, 1_000_000)
        each = [fill(url, node.context.store.keys, str(size), size) for size in sizes]
        print(f"a rated player takes {each[-1]:.0f} bytes")
        for name, where in (("the top", lambda n: (None, 0)), ("around a player", lambda n: (f"p{n}", 0))):
            times = {size: [] for size in sizes}
            for turn in range(1000):
                for size in sizes:
                    began = time.perf_counter()
                    await ratings.leaderboard(str(size), *where(math.floor(turn * size / 1000)))
                    times[size].append(time.perf_counter() - began)
            few, many = (statistics.median(times[size]) * 1000 for size in sizes)
            print(
                f"{name}: {few:.2f} ms of 1,000 players, {many:.2f} ms of a million: {many / few:.2f} times"
            )


if __name__ == "__main__":
    asked = sys.argv[1:] or ["order", "cost"]
    if "order" in asked:
        recovery()
    if "cost" in asked:
        with RedisServer() as server:
            asyncio.run(leaderboards(server.url))
