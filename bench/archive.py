"""What an archived game of Ur takes, and what a large archive costs: the figures of docs/archive.md.

python -m bench.archive sizes
python -m bench.archive costs
"""

import asyncio
import contextlib
import random
import statistics
import tempfile
import time
from collections import Counter

import click
import orjson
from sqlalchemy import create_engine, func, insert, select, text

from astragal.config import Settings
from astragal.node.node import open_node
from astragal.registry import load_games
from astragal.room.ids import random_id
from astragal.services.archive import open_archive, packing, queries, tables
from astragal.services.players import Players
from astragal.services.players.my_rooms import PAGE
from astragal.store.whole import WholeRoom
from astragal_client import Client
from tests.support.archive import whole_game
from tests.support.nodes import Node
from tests.support.postgres import PostgresServer
from tests.support.redis_servers import RedisServer
from tests.support.waiting import wait_until

ROUNDS, FEW = 60, 100
SIZE = {
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()",
    "postgresql": "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables",
}


class Store:
    """A node in this process, and its database."""

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, redis, url):
        settings = Settings(redis_url=redis.url, database_url=url, prefix=random_id())
        async with open_node(settings, load_games()) as node, open_archive(node):
            await node.context.heartbeat.listen_only()
            with contextlib.ExitStack() as stack:
                store = cls(node, create_engine(url.replace("postgresql:", "postgresql+psycopg:")))
                stack.callback(store.engine.dispose)
                yield store

    def __init__(self, node, engine):
        self.node, self.engine, self.archive = node, engine, node.context.archive

    def size(self):
        with self.engine.connect() as db:
            return db.scalar(text(SIZE[self.engine.name]))

    def fill(self, total, regular=None):
        """Copy the rooms that are there. The first hundred, and a tenth of the rest, are the `regular`'s."""
        with self.engine.begin() as db:
            samples = [row._asdict() for row in db.execute(select(tables.rooms).limit(FEW))]
            for first in range(db.scalar(select(func.count()).select_from(tables.rooms)), total, 1000):
                rooms, players = [], []
                for number in range(first, min(first + 1000, total)):
                    room, at = {**samples[number % len(samples)], "id": random_id()}, 1e9 + number
                    people = [random_id(), random_id()]
                    if regular and (number < FEW or number % 10 == 0):
                        people[0], room["head"] = regular, head_of(room, at)
                    rooms.append(room)
                    players += [
                        {"player": queries.digest(each), "finished_at": at, "room": room["id"]}
                        for each in people
                    ]
                db.execute(insert(tables.rooms), rooms)
                db.execute(insert(tables.players), players)


def head_of(copy, finished_at):
    """With the copy's own id and time, which a list shows."""
    config, state, cold = packing.unpack_head(copy["head"])
    config = orjson.dumps(orjson.loads(config) | {"id": copy["id"]})
    state = orjson.dumps(orjson.loads(state) | {"finished_at": finished_at})
    return packing.pack(WholeRoom(config, state, cold, []))[0]


def in_both_databases(measure, *arguments):
    with RedisServer() as redis, PostgresServer() as postgres, tempfile.TemporaryDirectory() as folder:
        print("SQLite", flush=True)
        asyncio.run(measure(redis, lambda: f"sqlite:///{folder}/{random_id()}.db", *arguments))
        print("PostgreSQL", flush=True)
        asyncio.run(measure(redis, postgres.new_database, *arguments))


async def database_size(redis, new_url, games):
    async with Store.open(redis, new_url()) as store:
        rng, whole = random.Random(1), store.node.context.store.whole
        rooms = [await whole_game(store.node, rng) for _ in range(games)]
        updates = statistics.mean([len((await whole.read(keys)).history) for keys in rooms])
        before = sum(memory(redis, key) for keys in rooms for key in (keys.room, keys.log))
        for keys in rooms:
            await store.archive.take(keys)
        store.fill(500)
        small = store.size()
        store.fill(2500)
        print(f"  a game of {updates:.0f} updates: {before / games:.0f} bytes in Redis before it is archived")
        print(f"  {(store.size() - small) / 2000:.0f} bytes in the database, with its indexes")


def memory(redis, key):
    return redis.call("MEMORY", "USAGE", key, "SAMPLES", 0) or 0


def left_in_redis(games):
    """On a real node. What stays does not depend on a game's length, so these end by resignation."""

    async def play(url, count):
        for _ in range(count):
            async with Client(url) as light, Client(url) as dark:
                room = await dark.join((await light.create("ur")).id)
                await room.act({"type": "resign"})

    def by_kind(redis, url):
        async def in_parallel():
            await asyncio.gather(*(play(url, games // 10) for _ in range(5)))

        asyncio.run(in_parallel())
        wait_until(lambda: not redis.call("KEYS", "*:log:*"), 120)
        found = Counter()
        for key in redis.call("KEYS", "*"):
            found[key.split(":")[2]] += memory(redis, key)
        return found

    with RedisServer() as redis, tempfile.TemporaryDirectory() as folder:
        flags = ("--database-url", f"sqlite:///{folder}/archive.db", "--archive-after", 1)
        with Node(*flags, redis_url=redis.url) as node:
            first = by_kind(redis, node.url)
            growth = by_kind(redis, node.url) - first
        lasting = {key.split(":")[2] for key in redis.call("KEYS", "*") if redis.call("TTL", key) == -1}
    each = {kind: round(size / (games // 10 * 5)) for kind, size in growth.most_common()}
    print(f"Redis\n  {sum(each.values())} bytes stay for a game between two new guests: {each}")
    print(f"  keys that never expire: {', '.join(sorted(lasting))}")


async def costs_of(redis, new_url, many):
    """The two archives take turns, so that both meet the same machine."""
    async with Store.open(redis, new_url()) as small, Store.open(redis, new_url()) as large:
        games, times = [], {name: ([], []) for name in ("archiving", "restoring", "a page of my_rooms")}
        for store, total in ((small, FEW), (large, many)):
            keys = await whole_game(store.node, random.Random(1))
            regular = (await store.node.rooms.show(keys.id))["state"]["room"]["host"]
            await store.archive.take(keys)
            await store.archive.restore(keys)
            await asyncio.to_thread(store.fill, total, regular)
            games.append((store, keys, regular, Players(store.node).rooms))
        for _ in range(ROUNDS):
            for side, (store, keys, regular, lists) in enumerate(games):
                whole = store.node.context.store.whole
                room = await whole.read(keys)
                await whole.rewrite(keys, room.version, room)  # A new version, so that it is written.
                steps = store.archive.take(keys), store.archive.restore(keys)
                for name, step in zip(times, (*steps, lists.page(regular, "finished", None)), strict=True):
                    began, answer = time.perf_counter(), await step
                    times[name][side].append(time.perf_counter() - began)
                assert len(answer["rooms"]) == PAGE
    for name, both in times.items():
        with_few, with_many = (statistics.median(each) * 1000 for each in both)
        print(f"  {name}: {with_few:.1f} ms with {FEW} rooms, {with_many:.1f} ms with {many:,}")


@click.group(help=__doc__)
def main():
    pass


@main.command()
@click.option("--whole-games", default=30, help="Played to the end, for each database.")
@click.option("--games", default=1200, help="Archived by a real node. The second half is measured.")
def sizes(whole_games, games):
    """Bytes in Redis and in the database."""
    left_in_redis(games)
    in_both_databases(database_size, whole_games)


@main.command()
@click.option("--rooms", default=100_000, help="In the large archive.")
def costs(rooms):
    """Milliseconds with a small archive and a large one."""
    in_both_databases(costs_of, rooms)


if __name__ == "__main__":
    main()
