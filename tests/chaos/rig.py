"""Three nodes, each with a breakable link to a Redis that syncs every write, and what is done to them."""

import asyncio
import collections
import contextlib
from typing import NamedTuple

import redis

from tests.chaos.ledger import Broken
from tests.support.nodes import Node
from tests.support.proxy import Proxy
from tests.support.redis_servers import RedisServer

NODES = 3
NODE_FAULTS = (
    "kill_node",
    "drain_node",
    "freeze_node",
    "cut_link",
    "silence_link",
    "silence_feed",
    "lose_reply",
)
REDIS_FAULTS = ("flush_scripts", "stall_redis", "kill_redis")
# Either side of a node's timeout for Redis; and now and then past its lease.
_SECONDS = (0.2, 0.5, 1, 2.5, 4, 12)
_WEIGHTS = (6, 6, 5, 4, 3, 1)
_STARTS = 5


class Fault(NamedTuple):
    kind: str
    node: int | None
    seconds: float

    def __str__(self):
        return self.kind.replace("_", " ") + ("" if self.node is None else f" ({self.node})")


def schedule(rng, count):
    """Every kind comes once before any comes again."""
    kinds, faults = NODE_FAULTS + REDIS_FAULTS, []
    while len(faults) < count:
        for kind in rng.sample(kinds, len(kinds)):
            node = rng.randrange(NODES) if kind in NODE_FAULTS else None
            faults.append(Fault(kind, node, *rng.choices(_SECONDS, _WEIGHTS)))
    return faults[:count]


def check_logs(nodes):
    for number, node in enumerate(nodes):
        log = node.log()
        if (place := log.find("Traceback")) >= 0:
            raise Broken(f"node {number} logged an exception:\n{log[max(0, place - 300) : place + 3000]}")


class Rig:
    def __init__(self, stack, env, durable=True):
        self.redis = stack.enter_context(RedisServer(durable=durable))
        self.links = [stack.enter_context(Proxy(self.redis)) for _ in range(NODES)]
        self.nodes = [stack.enter_context(Node(redis_url=link.url, env=env)) for link in self.links]
        self.urls = [node.url for node in self.nodes]
        self.redis_kills = 0
        self._in_use = collections.defaultdict(asyncio.Lock)

    async def suffer(self, fault):
        """Returns once it is mended. Faults overlap, unless they strike the same node, or both Redis."""
        async with self._in_use[fault.node]:
            if fault.node is None:
                await getattr(self, fault.kind)(fault.seconds)
                return
            node = self.nodes[fault.node]
            if not node.running:
                raise Broken(f"node {fault.node} stopped by itself:\n{node.log(latest=True)}")
            await getattr(self, fault.kind)(node, self.links[fault.node], fault.seconds)

    async def ask_redis(self, *command):
        while True:
            with contextlib.suppress(redis.ConnectionError, redis.TimeoutError):
                return await asyncio.to_thread(self.redis.call, *command)
            await asyncio.sleep(0.2)

    async def kill_node(self, node, link, seconds):
        node.kill()
        await self._start(node)

    async def drain_node(self, node, link, seconds):
        if status := await asyncio.to_thread(node.terminate):
            raise Broken(f"a node that was drained exited with {status}:\n{node.log(latest=True)}")
        await self._start(node)

    async def freeze_node(self, node, link, seconds):
        node.freeze()
        await asyncio.sleep(seconds)
        node.thaw()

    async def cut_link(self, node, link, seconds):
        link.refusing = True
        link.cut()
        await asyncio.sleep(seconds)
        link.heal()

    async def silence_link(self, node, link, seconds, subscribers_only=False):
        link.silence(subscribers_only)
        await asyncio.sleep(seconds)
        link.heal()

    async def silence_feed(self, node, link, seconds):
        await self.silence_link(node, link, seconds, subscribers_only=True)

    async def lose_reply(self, node, link, seconds):
        trap = link.trap("\r\ncommit", reply=True)
        await asyncio.sleep(seconds)
        trap.release()
        if trap.sprung:
            trap.cut()

    async def flush_scripts(self, seconds):
        await self.ask_redis("SCRIPT", "FLUSH")

    async def stall_redis(self, seconds):
        self.redis.freeze()
        await asyncio.sleep(seconds)
        self.redis.thaw()

    async def kill_redis(self, seconds):
        await asyncio.to_thread(self.redis.restart)
        self.redis_kills += 1

    async def _start(self, node):
        # A node does not start while Redis is away, so try again as a supervisor would.
        for _ in range(_STARTS):
            with contextlib.suppress(AssertionError):
                return await asyncio.to_thread(node.start)
        raise Broken(f"a node will not start:\n{node.log(latest=True)}")
