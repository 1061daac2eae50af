"""What an archived game of Ur takes, and what a large archive costs: python -m bench.archive."""

import argparse
import asyncio
import contextlib
import random
import statistics
import tempfile
import time

from sqlalchemy import create_engine, func, insert, select, text

from astragal.config import Settings
from astragal.node.node import open_node
from astragal.registry import load_games
from astragal.room.ids import random_id
from astragal.services.archive import open_archive, queries, tables
from tests.support.archive import whole_game
from tests.support.postgres import PostgresServer
from tests.support.redis_servers import RedisServer

PLAYER, PAGE, ROUNDS = "the regular", 50, 60
SIZE = {
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()",
    "postgresql": "SELECT pg_total_relation_size('astragal_rooms') + pg_total_relation_size('astragal_players')",
}


@contextlib.asynccontextmanager
async def archiving_node(redis, url, prefix):
    settings = Settings(redis_url=redis.url, database_url=url, prefix=prefix)
    async with open_node(settings, load_games()) as node, open_archive(node):
        await node.context.heartbeat.listen_only()
        yield node


def bytes_in(redis, keys):
    return sum(redis.call("MEMORY", "USAGE", key, "SAMPLES", 0) or 0 for key in keys)


def ask(engine, query):
    with engine.connect() as db:
        return db.scalar(query)


def fill(engine, total):
    """Copy the rooms that are there under new ids. A tenth are PLAYER's, and at least two pages."""
    with engine.begin() as db:
        samples = [row._asdict() for row in db.execute(select(tables.rooms).limit(100))]
        count = db.scalar(select(func.count()).select_from(tables.rooms))
        for first in range(count, total, 1000):
            rooms, players = [], []
            for number in range(first, min(first + 1000, total)):
                room = {**samples[number % len(samples)], "id": random_id()}
                rooms.append(room)
                regular = number % 10 == 0 or number < count + 2 * PAGE
                for player in (PLAYER if regular else random_id(), random_id()):
                    players.append(
                        {"player": queries._digest(player), "finished_at": 1e9 + number, "room": room["id"]}
                    )
            db.execute(insert(tables.rooms), rooms)
            db.execute(insert(tables.players), players)


async def sizes(redis, node, engine, games):
    rng, context = random.Random(1), node.context
    rooms = [await whole_game(node, rng) for _ in range(games)]
    updates = statistics.mean([len((await context.store.whole.read(keys)).history) for keys in rooms])
    own = [key for keys in rooms for key in (keys.room, keys.log)]
    before = bytes_in(redis, own)
    for keys in rooms:
        await context.archive.take(keys)
    everything = redis.call("KEYS", f"{context.settings.prefix}:*")
    lasting = {key.partition("}:")[2] for key in everything if redis.call("TTL", key) < 0}
    streams = [key for key in everything if key.endswith((":outbox", ":results"))]
    told = sum(
        len(field)
        for key in streams
        for _, entry in redis.call("XRANGE", key, "-", "+")
        for field in entry.values()
    )
    fill(engine, 500)
    small = ask(engine, text(SIZE[engine.name]))
    fill(engine, 2500)
    print(f"  {games} games of {updates:.0f} updates on average. Bytes for each:")
    print(
        f"  in Redis before {before / games:.0f}; its tombstone {bytes_in(redis, own) / games:.0f}; its events and result {told / games:.0f}"
    )
    print(f"  in the database, with indexes {(ask(engine, text(SIZE[engine.name])) - small) / 2000:.0f}")
    print(f"  keys that never expire: {', '.join(sorted(lasting))}")


async def costs(nodes, engines, large):
    """The two archives take turns, so that both meet the same machine."""
    games, times = [], {name: ([], []) for name in ("archive", "restore", "my_rooms")}
    for node, engine, total in zip(nodes, engines, (100, large), strict=True):
        games.append(keys := await whole_game(node, random.Random(1)))
        await node.context.archive.take(keys)
        await node.context.archive.restore(keys)
        fill(engine, total)
    for _ in range(ROUNDS):
        for side, (node, keys) in enumerate(zip(nodes, games, strict=True)):
            archive, whole = node.context.archive, node.context.store.whole
            room = await whole.read(keys)
            await whole.rewrite(keys, room.version, room)  # A new version, so that it is written.
            for name, work in (
                ("archive", archive.take(keys)),
                ("restore", archive.restore(keys)),
                ("my_rooms", archive.rooms_of(PLAYER, None, PAGE)),
            ):
                began = time.perf_counter()
                await work
                times[name][side].append(time.perf_counter() - began)
    for name, both in times.items():
        few, many = map(statistics.median, both)
        print(
            f"  {name}: {few * 1000:.1f} ms with 100 rooms, {many * 1000:.1f} ms with {large:,}: ratio {many / few:.2f}"
        )


async def main(options):
    with RedisServer() as redis, PostgresServer() as postgres, tempfile.TemporaryDirectory() as folder:
        kinds = {
            "SQLite": lambda: f"sqlite:///{folder}/{random_id()}.db",
            "PostgreSQL": postgres.new_database,
        }
        for kind, new_url in kinds.items():
            print(kind, flush=True)
            async with contextlib.AsyncExitStack() as stack:
                nodes, engines = [], []
                for url in [new_url() for _ in range(1 if options.sizes_only else 3)]:
                    nodes.append(await stack.enter_async_context(archiving_node(redis, url, random_id())))
                    engines.append(create_engine(url.replace("postgresql:", "postgresql+psycopg:")))
                    stack.callback(engines[-1].dispose)
                await sizes(redis, nodes[0], engines[0], options.games)
                if not options.sizes_only:
                    await costs(nodes[1:], engines[1:], options.rooms)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes-only", action="store_true")
    parser.add_argument("--games", type=int, default=20, help="played for the sizes")
    parser.add_argument("--rooms", type=int, default=100_000, help="in the large archive")
    asyncio.run(main(parser.parse_args()))
