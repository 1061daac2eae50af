"""Everything that a node keeps in Redis, behind one connection manager."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.resources import files

from astragal.config import Settings, SetupError
from astragal.redis.batcher import Batcher
from astragal.redis.discovery import discover, refusal
from astragal.redis.pubsub import Subscriptions
from astragal.redis.script import Script
from astragal.redis.topology import Topology
from astragal.store.codes import CodeStore
from astragal.store.gear import GearStore
from astragal.store.indexes import IndexStore
from astragal.store.keys import NODES, Keys
from astragal.store.news import NewsStore
from astragal.store.nodes import NodeStore
from astragal.store.outbox import OutboxStore
from astragal.store.players import PlayerStore
from astragal.store.ratings import RatingStore
from astragal.store.requests import RequestStore
from astragal.store.reviews import ReviewStore
from astragal.store.rooms import RoomStore
from astragal.store.whole import WholeRoomStore

log = logging.getLogger(__name__)

ARCHIVING = "-archiving"
"""Ends the id of a node that has the archive."""

_COMMON_PARTS = ("prelude", "listing", "rooms")
_OTHER_PARTS = (
    "outbox",
    "effects",
    "removal",
    "indexes",
    "codes",
    "ratings",
    "players",
    "news",
    "whole",
    "reviews",
    "gear",
    "nodes",
    "requests",
)
_LUA = [
    "\n".join((files(__package__) / "lua" / f"{part}.lua").read_text("utf-8") for part in parts)
    for parts in (_COMMON_PARTS, _OTHER_PARTS)
]
_SCRIPT = Script(*_LUA)


class Store:
    def __init__(self, topology: Topology, settings: Settings, format: int) -> None:
        self.node_id = f"{format}-{secrets.token_hex(6)}{ARCHIVING if settings.database_url else ''}"
        self.topology = topology
        self.keys = Keys(settings.prefix)
        self.batcher = Batcher(topology, _SCRIPT, self.node_id, settings.wait_replicas)
        self.subscriptions = Subscriptions(topology)
        self.rooms = RoomStore(self.batcher, self.keys)
        self.whole = WholeRoomStore(self.batcher, self.keys, self.rooms)
        self.indexes = IndexStore(self.batcher, self.keys)
        self.outbox = OutboxStore(self.batcher, self.keys, confirm=settings.wait_replicas > 0)
        self.ratings = RatingStore(self.batcher, self.keys)
        self.codes = CodeStore(self.batcher, self.keys)
        self.reviews = ReviewStore(self.batcher, self.keys)
        self.requests = RequestStore(self.batcher, self.keys)
        self.players = PlayerStore(self.batcher, self.keys, settings)
        self.news = NewsStore(self.batcher, self.keys)
        self.gear = GearStore(self.batcher, self.keys)
        self.nodes = NodeStore(self.batcher, self.keys)

    async def check_commands(self, wait_replicas: int) -> None:
        """Try those that a managed Redis may lack, and whose absence would otherwise be hard to tell."""
        refused, channel = partial(refusal, self.topology, NODES), self.keys.of(NODES, "probe")
        if wait_replicas and (why := await refused("WAIT", 0, 1)):
            raise SetupError(f"--wait-replicas needs the command WAIT, which this Redis refuses: {why}")
        if why := await refused("SSUBSCRIBE", channel) or await refused("SPUBLISH", channel, ""):
            self.subscriptions.working = False
            log.warning("without SSUBSCRIBE and SPUBLISH, other nodes' moves come a second late: %s", why)


@asynccontextmanager
async def open_store(settings: Settings, format: int = 0) -> AsyncIterator[Store]:
    """For a node that stores rooms in this `format`. Raises SetupError if Redis cannot be used."""
    store = Store(await discover(settings.redis_url), settings, format)
    tasks = [asyncio.create_task(store.topology.watch()), asyncio.create_task(store.subscriptions.run())]
    try:
        yield store
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await store.batcher.close()
