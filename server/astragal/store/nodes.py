"""What the nodes share: the time, their leases, a secret, and the record of when any was serving."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from astragal.redis.batcher import Batcher
from astragal.redis.errors import Unavailable
from astragal.shards import SHARDS
from astragal.store.keys import NODES, Keys


class Beat(NamedTuple):
    now: float
    lease_kept: bool
    live_nodes: frozenset[str]
    secret: str
    last_served: float
    outage_end: float


class MasterMemory(NamedTuple):
    used: float
    """As a fraction of its `maxmemory`."""
    stores: bool


class NodeStore:
    def __init__(self, batcher: Batcher, keys: Keys) -> None:
        self._batcher = batcher
        self._run = batcher.run
        self._replicated = batcher.replicated
        self._keys = keys
        self._noting = False
        self._loads = keys.of(NODES, "loads")
        self._leases, self._serving, self._secret = (
            keys.of(NODES, key) for key in ("leases", "serving", "secret")
        )

    def keep_time_by(self, now: Callable[[], float]) -> None:
        """Every operation, on any server, goes by this clock and not by Redis's."""
        self._batcher.now = now

    async def beat(self, secret: str, just_started: bool) -> Beat:
        """Renew this node's lease. `secret` becomes the shared one if Redis has none."""
        keys = (self._leases, self._serving, self._secret)
        reply = await self._run("beat", NODES, keys, (secret, int(just_started)))
        _, now, kept, live, shared, last, outage_end = reply
        nodes = frozenset(node.decode() for node in live)
        return Beat(
            int(now) / 1000, bool(kept), nodes, shared.decode(), int(last) / 1000, int(outage_end) / 1000
        )

    async def share_secret(self, secret: str) -> tuple[float, str]:
        """The time and the shared secret, for a process that takes no lease."""
        _, now, shared = await self._run("share_secret", NODES, (self._serving, self._secret), (secret,))
        return int(now) / 1000, shared.decode()

    async def note_serving(self) -> None:
        """Unavailable unless moves could be confirmed: Redis has room, and its replicas answer."""
        if self._noting:
            return
        self._noting = True
        try:
            await asyncio.gather(*map(self._probe_replicas, self._replicated(SHARDS)))
            await self._run("note_serving", NODES, (self._serving, self._leases), kind="write")
        finally:
            self._noting = False

    async def memory(self, shard: str) -> MasterMemory:
        """That of this shard's master."""
        keys = (self._keys.of(shard, "probe"),)  # So that a Cluster says if the shard has moved.
        try:
            return MasterMemory(await self._run("memory", shard, keys, kind="write") / 1000, stores=True)
        except Unavailable:
            return MasterMemory(await self._run("memory", shard, keys) / 1000, stores=False)

    async def report_load(self, load: bytes) -> None:
        await self._run("report_load", NODES, (self._loads, self._leases), (load,))

    async def loads(self) -> dict[str, bytes]:
        """What each node that has a lease last reported, as JSON."""
        _, found = await self._run("loads", NODES, (self._loads, self._leases))
        return {node.decode(): load for node, load in found}

    async def retire(self) -> None:
        await self._run("retire", NODES, (self._leases,))

    async def _probe_replicas(self, shard: str) -> None:
        await self._run("probe", shard, (self._keys.of(shard, "probe"),), confirm=True)
