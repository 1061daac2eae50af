"""What one node costs at scale: the figures of docs/performance.md. Linux only; all on loopback.

python -m bench.scale                 # everything, in about a quarter of an hour
python -m bench.scale crowd storage   # some of it
"""

import asyncio
import contextlib
import json
import os
import random
import resource
import statistics
import subprocess
import time
from pathlib import Path

import click

from astragal_client import Client as SdkClient
from tests.support.client import Client, play_move, start_ur
from tests.support.http import fetch
from tests.support.nodes import ASTRAGAL, Node
from tests.support.redis_servers import RedisServer
from tests.support.waiting import wait_until

EVERYSEC = ("--appendonly", "yes", "--appendfsync", "everysec")
SCENARIOS = {}


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def report(what, **figures):
    print(
        f"{what}: " + ", ".join(f"{name} {round(value, 2):g}" for name, value in figures.items()), flush=True
    )


@contextlib.contextmanager
def servers(*flags, nodes=1, durable=False):
    """A Redis and its nodes, all on the first core. The load has the others."""
    with contextlib.ExitStack() as stack:
        redis = stack.enter_context(RedisServer(durable=True) if durable else RedisServer(*EVERYSEC))
        started = [stack.enter_context(Node(*flags, redis_url=redis.url)) for _ in range(nodes)]
        for process in (redis, *started):
            os.sched_setaffinity(process.pid, {0})
        yield redis, *started


def cpu_seconds(*processes):
    fields = [Path(f"/proc/{each.pid}/stat").read_text().rsplit(")", 1)[1].split() for each in processes]
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def resident_kib(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * resource.getpagesize() / 1024


def metric(node, name):
    lines = fetch(f"{node.http}/metrics").text.splitlines()
    return next((float(line.split()[-1]) for line in lines if line.startswith(f"astragal_{name} ")), 0)


def answered(*nodes):
    return sum(metric(node, 'commands_total{outcome="ok"}') for node in nodes)


@contextlib.contextmanager
def load(nodes, *arguments, **flags):
    """`astragal loadtest` in the background. The dict has its report once the block ends."""
    command = [*ASTRAGAL, "loadtest", *(node.url for node in nodes), *arguments, "--json"]
    command += [word for name, value in flags.items() for word in (f"--{name}", str(value))]
    result = {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as generator:
        os.sched_setaffinity(generator.pid, set(range(1, os.cpu_count())))
        yield result
        result |= json.loads(generator.communicate()[0])
    for remark in result["warnings"] + [check for check in result["checks"] if not check["passed"]]:
        print(f"  note: {remark}")


def cost_of_a_move(redis, *nodes):
    """CPU microseconds a move, Redis included, with 200 rooms playing flat out."""
    before = answered(*nodes)
    with load(nodes, rooms=200, duration=7) as result:
        wait_until(lambda: answered(*nodes) > before + 5000)
        cpu, moves = cpu_seconds(redis, *nodes), answered(*nodes)
        time.sleep(4)
        cpu, moves = cpu_seconds(redis, *nodes) - cpu, answered(*nodes) - moves
    return {"cpu_us_a_move": cpu / moves * 1e6, "moves_a_second": result["moves_per_second"]}


def latency(result, to="mover"):
    return {f"{name}_ms": result["latency_ms"][to][name] for name in ("p50", "p99", "max")}


@scenario
def crowd():
    """10,000 connections in 5,000 rooms, at a rising pace until p99 passes 50 ms."""
    for think in (5, 2, 1, 0.8, 0.6, 0.5, 0.4):
        with servers() as (_, node):
            empty = resident_kib(node)
            with load([node], rooms=5000, think=think, duration=30 if think == 5 else 15) as result:
                wait_until(lambda: answered(node) > 30_000, 120)
                kib = (resident_kib(node) - empty) / 10_000
        figures = {"moves_a_second": result["moves_per_second"], "joined_in_s": result["join"]["seconds"]}
        report(f"a move every {think} s", **figures, **latency(result), kib_a_connection=kib)
        if latency(result)["p99_ms"] > 50:
            break


@scenario
def reconnection():
    """The node of those 10,000 is killed, and started again."""
    with servers() as (_, node), load([node], rooms=5000, think=5, duration=45) as result:
        wait_until(lambda: answered(node) > 25_000, 120)
        os.sched_setaffinity(node.restart().pid, {0})
    print(f"reconnection: {result['reconnections']}, updates {result['updates']}")


@scenario
def idle():
    """Those 10,000 stay connected and do nothing, for long enough to meet every periodic duty."""

    async def sit_still(redis, node):
        clients = []
        for _ in range(5000):
            pair = [await Client.open(node.url) for _ in range(2)]
            for client in pair:
                await client.hello()
            await start_ur(*pair)
            clients += pair
        await asyncio.sleep(30)
        before = cpu_seconds(node), cpu_seconds(redis)
        await asyncio.sleep(60)
        node_cpu, redis_cpu = cpu_seconds(node) - before[0], cpu_seconds(redis) - before[1]
        still_open = sum(not client.closed for client in clients)
        report("idle", connections=still_open, node_percent=node_cpu / 0.6, redis_percent=redis_cpu / 0.6)

    with servers() as (redis, node):
        asyncio.run(sit_still(redis, node))


@scenario
def spectators():
    with servers() as (_, node), load([node], rooms=1, spectators=2000, think=1, duration=15) as result:
        pass
    report("2,000 spectators", joined_in_s=result["join"]["seconds"], **latency(result, "spectators"))


@scenario
def setups():
    """A move on one node, with its players on two nodes, and with a sync to disk for each batch."""
    for name, options in {"one node": {}, "two nodes": {"nodes": 2}, "always": {"durable": True}}.items():
        with servers(**options) as (redis, *nodes):
            busy = cost_of_a_move(redis, *nodes)
            with load(nodes, rooms=1, think=0.02, duration=5) as lone:
                pass
        report(name, **busy, lone_move_p50_ms=latency(lone)["p50_ms"])


@scenario
def history():
    """Young rooms against rooms that have had 20,000 updates, and the bytes of Redis that those took."""

    async def pair(node, redis):
        light, dark = await Client.open(node.url), await Client.open(node.url)
        await light.hello(), await dark.hello()

        async def cost(rooms, moves):
            before = cpu_seconds(node, redis)
            for number in range(moves):
                await play_move(rooms[number % len(rooms)], light, dark)
            return (cpu_seconds(node, redis) - before) / moves * 1e6

        old = await start_ur(light, dark, first_to=99, rules={"route": "long"})
        await cost([old], 20_000)
        young = [await start_ur(light, dark, first_to=99, rules={"route": "long"}) for _ in range(60)]
        turns = [(await cost(young, 600), await cost([old], 600)) for _ in range(4)]
        report(
            "lone moves, CPU us",
            young_room=sum(t[0] for t in turns) / 4,
            old_room=sum(t[1] for t in turns) / 4,
        )

    async def with_the_sdk(node, redis):
        async with SdkClient(node.url) as light, SdkClient(node.url) as dark:
            rooms = [await light.create("ur", {"first_to": 99})]
            rooms.append(await dark.join(rooms[0].id))
            before = redis.call("INFO", "memory")["used_memory"]
            latest = rooms[1]
            for _ in range(10_000):
                game = latest.state["game"]
                latest = rooms[game["turn"]]
                await latest.act({"type": "move", "from": random.choice(game["moves"])["from"]})
            report("Redis", bytes_an_update=(redis.call("INFO", "memory")["used_memory"] - before) / 10_000)

    with servers() as (redis, node):
        asyncio.run(pair(node, redis))
        asyncio.run(with_the_sdk(node, redis))


@scenario
def storage():
    """A move and a page of the lobby, with 100 listed rooms stored and with 100,000, by turns."""

    async def store_rooms(node, count):
        client = await Client.open(node.url)
        await client.hello()
        options = {"listed": True, "players": ["Ann", "Bob"]}
        for _ in range(count // 50):
            rooms = await asyncio.gather(*(client.create("scoreboard", options) for _ in range(50)))
            await asyncio.gather(*(client.ask("leave", room=room) for room in rooms))
            client.frames.clear(), client.state.clear()
        await client.close()

    def costs(redis, node):
        before = cpu_seconds(node, redis)
        for _ in range(200):
            fetch(f"{node.http}/api/rooms")
        return {"lobby_page_cpu_ms": (cpu_seconds(node, redis) - before) * 5, **cost_of_a_move(redis, node)}

    with servers() as few, servers() as many:
        asyncio.run(store_rooms(few[1], 100))
        asyncio.run(store_rooms(many[1], 100_000))
        report("Redis", bytes_a_new_room=many[0].call("INFO", "memory")["used_memory"] / 100_000)
        turns = [(costs(*few), costs(*many)) for _ in range(3)]
    for side, name in enumerate(("100 rooms", "100,000 rooms")):
        report(name, **{figure: statistics.median(t[side][figure] for t in turns) for figure in turns[0][0]})


@scenario
def bots():
    """Other rooms' latency while 50 games against `hard` go as fast as the bot can think."""

    async def against_the_bot(node, until, moves):
        async with SdkClient(node.url) as client:
            room = await client.create("ur", {"bot": "hard", "first_to": 99})
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(until):
                    async for state in room.states():
                        if state["game"]["turn"] == room.seat:
                            await room.act(
                                {"type": "move", "from": random.choice(state["game"]["moves"])["from"]}
                            )
                            moves.append(room.id)

    async def fifty(node):
        until, moves = asyncio.get_running_loop().time() + 24, []
        await asyncio.gather(*(against_the_bot(node, until, moves) for _ in range(50)))
        return len(moves) / 24

    with servers() as (_, node), load([node], rooms=100, think=0.5, duration=20) as result:
        pace = asyncio.run(fifty(node))
    report("beside 50 bot games", **latency(result), moves_a_second_against_bots=pace)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(SCENARIOS)))
def main(names):
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    for name in names or SCENARIOS:
        SCENARIOS[name]()


if __name__ == "__main__":
    main()
