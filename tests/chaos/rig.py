"""Three nodes with their Redis, their archive and a webhook's receiver, and what is done to them."""

import asyncio
import collections
import contextlib
import random
from typing import NamedTuple

from tests.chaos.ledger import Broken
from tests.chaos.stores import DATABASES, Redis
from tests.support import backend, webhooks
from tests.support.nodes import Node
from tests.support.proxy import Proxy

NODES = 3
NODE_FAULTS = ("kill_node", "drain_node", "freeze_node")
LINK_FAULTS = ("cut_link", "silence_link", "silence_feed", "lose_reply")
STORE_FAULTS = ("flush_scripts", "stall_redis", "kill_redis", "block_database")
SINGLE_FAULTS = (*NODE_FAULTS, *LINK_FAULTS, *STORE_FAULTS)
# Sentinel and a Cluster tell the nodes their servers' own addresses, so no proxy stays in between.
REPLICATED_FAULTS = (*NODE_FAULTS, *STORE_FAULTS, "fail_over")
ARCHIVE_AFTER = 0.5
LIMITED = {"ASTRAGAL_RATE_LIMIT": "", "ASTRAGAL_TRUSTED_PROXY": "1"}
"""The default limits. The nodes believe X-Forwarded-For, which gives each client an address."""
_WEBHOOK_FAILURES = 0.05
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


def schedule(rng, kinds, count):
    """Every kind comes once before any comes again."""
    faults = []
    while len(faults) < count:
        for kind in rng.sample(kinds, len(kinds)):
            node = rng.randrange(NODES) if kind in NODE_FAULTS + LINK_FAULTS else None
            faults.append(Fault(kind, node, *rng.choices(_SECONDS, _WEIGHTS)))
    return faults[:count]


def check_logs(nodes):
    for number, node in enumerate(nodes):
        log = node.log()
        if (place := log.find("Traceback")) >= 0:
            raise Broken(f"node {number} logged an exception:\n{log[max(0, place - 300) : place + 3000]}")


def _webhook_status(event):
    return 503 if random.random() < _WEBHOOK_FAILURES else 204


class Rig:
    def __init__(self, stack, settings, env):
        self.redis = Redis(stack, settings.redis, durable=settings.flaw != "disk")
        self.database = DATABASES[settings.database](stack)
        self.webhook = stack.enter_context(webhooks.Receiver(_webhook_status))
        flags = ["--database-url", self.database.url, "--archive-after", ARCHIVE_AFTER]
        flags += [
            "--webhook",
            self.webhook.url,
            "--webhook-secret",
            webhooks.SECRET,
            "--secret",
            backend.SECRET,
        ]
        if self.redis.replicated:
            self.kinds_of_fault, self.links = REPLICATED_FAULTS, [self.redis.group] * NODES
            flags += ["--wait-replicas", 1]
        else:
            self.kinds_of_fault = SINGLE_FAULTS
            self.links = [stack.enter_context(Proxy(self.redis.group)) for _ in range(NODES)]
        self.nodes = [stack.enter_context(Node(*flags, redis_url=link.url, env=env)) for link in self.links]
        self.urls = [node.url for node in self.nodes]
        self._in_use = collections.defaultdict(asyncio.Lock)
        if settings.logs:
            stack.callback(self._save_logs, settings.logs)

    async def suffer(self, fault):
        """Returns once it is mended. Faults overlap, unless they strike the same node or the same store."""
        if fault.node is None:
            store = self.database if fault.kind == "block_database" else self.redis
            async with self._in_use[store]:
                await getattr(store, fault.kind)(fault.seconds)
            return
        node = self.nodes[fault.node]
        async with self._in_use[node]:
            if not node.running:
                raise Broken(f"node {fault.node} stopped by itself:\n{node.log(latest=True)}")
            await getattr(self, fault.kind)(node, self.links[fault.node], fault.seconds)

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

    def _save_logs(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        for kind, processes in (("node", self.nodes), ("redis", self.redis.servers)):
            for number, process in enumerate(processes):
                (folder / f"{kind}-{number}.log").write_text(process.log(), "utf-8")

    async def _start(self, node):
        # A node does not start while Redis is away, so try again as a supervisor would.
        for _ in range(_STARTS):
            with contextlib.suppress(AssertionError):
                return await asyncio.to_thread(node.start)
        raise Broken(f"a node will not start:\n{node.log(latest=True)}")
