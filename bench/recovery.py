"""How long recovery from each fault takes, on real processes: python -m bench.recovery [--rounds N]."""

import argparse
import asyncio
import contextlib
import random
import statistics
import time

from astragal_client.records import fetch_record
from tests.support.client import Client, play_move, start_ur
from tests.support.nodes import Node
from tests.support.play import STEP, act_once, start_scoreboard
from tests.support.proxy import Proxy
from tests.support.redis_servers import Cluster, RedisServer, SentinelGroup
from tests.support.waiting import eventually


class Scene:
    """Two nodes on a durable Redis, or on `store`, with a client on each. `far` is behind `link`."""

    def __init__(self, stack, store=None):
        self.store = stack.enter_context(store or RedisServer(durable=True))
        self.link = None if store else stack.enter_context(Proxy(self.store))
        self.near_node = stack.enter_context(Node(redis_url=self.store.url))
        self.far_node = stack.enter_context(Node(redis_url=(self.link or self.store).url))

    async def seat(self):
        self.near, self.far = await visit(self.near_node), await visit(self.far_node)
        self.room = await start_scoreboard(self.near, self.far)
        await self.near.wait_frame("presence", online=[True, True])
        await asyncio.sleep(1 + random.random())  # So that the fault falls anywhere in the nodes' rounds.
        return self


async def visit(node):
    client = await Client.open(node.url)
    await client.hello()
    return client


async def timed(awaitable):
    began = time.monotonic()
    await awaitable
    return time.monotonic() - began


async def silent_feed(stack):
    """An update reaches a node whose subscriber link is silent"""
    scene = await Scene(stack).seat()
    scene.link.silence(subscribers_only=True)
    waits = []
    for _ in range(4):
        update = await act_once(scene.near, scene.room)
        waits.append(await timed(scene.far.wait_seq(scene.room, update["seq"])))
    return waits


async def far_move(stack):
    """A move lands from 40 ms away, against chat at 30 lines a second"""
    scene = await Scene(stack).seat()
    scene.link.delay = 0.02

    async def chat():
        while True:
            line = scene.near.act(scene.room, {"type": "chat", "text": "hurry"})
            await asyncio.gather(line, asyncio.sleep(1 / 30))

    chatting = asyncio.create_task(chat())
    stack.callback(chatting.cancel)
    waits = []
    for _ in range(20):
        await asyncio.sleep(random.uniform(0.05, 0.15))
        waits.append(await timed(act_once(scene.far, scene.room)))
    return waits


async def clock_lateness(stack):
    """A clock ends its game late by this, once its players and their node are gone"""
    scene = await Scene(stack).seat()
    players, deadlines = [scene.far, await visit(scene.far_node)], {}
    for _ in range(20):
        seconds = round(random.uniform(2, 3), 3)
        room = await start_ur(*players, clock={"per_move": seconds})
        await play_move(room, *players)
        deadlines[room] = scene.far.state[room]["clock"]["at"] + seconds
    scene.far_node.kill()
    await asyncio.sleep(4)
    lateness = []
    for room, deadline in deadlines.items():
        record = fetch_record(scene.near_node.url, room)
        assert record["room"]["result"]["how"] == "timeout"
        lateness.append(record["updates"][-1]["at"] - deadline)
    return lateness


async def shown_away(scene):
    away = scene.near.wait_frame("presence", after=len(scene.near.frames), online=[True, False])
    return [await timed(away)]


async def presence_after_drop(stack):
    """A player is shown as away once their socket closes"""
    scene = await Scene(stack).seat()
    scene.far.socket.transport.abort()
    return await shown_away(scene)


async def presence_after_death(stack):
    """A player is shown as away once their node is killed"""
    scene = await Scene(stack).seat()
    scene.far_node.kill()
    return await shown_away(scene)


async def refusal(stack):
    """A request is answered `unavailable` while Redis is frozen"""
    scene = await Scene(stack).seat()
    scene.store.freeze()
    return [await timed(scene.near.act(scene.room, STEP)) for _ in range(2)]


async def redis_return(stack):
    """A move lands once a killed Redis is back"""
    scene = await Scene(stack).seat()
    scene.store.kill()
    await eventually(lambda: "is unavailable" in scene.near_node.log())
    scene.store.restart()
    return [await timed(act_once(scene.near, scene.room))]


async def sentinel_failover(stack):
    """A move lands once Sentinel's master is killed (down-after 2 s)"""
    scene = await Scene(stack, SentinelGroup(sentinels=3, down_after=2)).seat()
    scene.store.primary.kill()
    return [await timed(act_once(scene.near, scene.room))]


async def cluster_failover(stack):
    """A move lands once its Cluster master is killed (node timeout 3 s)"""
    scene = await Scene(stack, Cluster(replicas=True, node_timeout=3)).seat()
    scene.store.owner_of(scene.room[:2]).kill()
    return [await timed(act_once(scene.near, scene.room))]


TARGETS = {
    silent_feed: 5,
    far_move: 1,
    clock_lateness: None,
    presence_after_drop: 2,
    presence_after_death: 15,
    refusal: None,
    redis_return: None,
    sentinel_failover: None,
    cluster_failover: None,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="times that each fault is caused")
    rounds = max(1, parser.parse_args().rounds)
    print("| seconds | samples | median | worst | target |\n|---|---|---|---|---|")
    for fault, target in TARGETS.items():
        samples = [seconds for _ in range(rounds) for seconds in asyncio.run(measure(fault))]
        verdict = "" if target is None else f"{target}{', MISSED' if max(samples) > target else ''}"
        figures = f"{len(samples)} | {statistics.median(samples):.2f} | {max(samples):.2f}"
        print(f"| {fault.__doc__} | {figures} | {verdict} |", flush=True)


async def measure(fault):
    with contextlib.ExitStack() as stack:
        return await fault(stack)


if __name__ == "__main__":
    main()
