"""A node: the room service, and the duties that every node shares."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Mapping

from astragal.config import Settings
from astragal.game import Game
from astragal.node.bots import BotPool
from astragal.node.context import Context
from astragal.node.errands import Errands
from astragal.node.memory import Memory
from astragal.node.relay import Consumer, Relay
from astragal.node.removal import expire_rooms
from astragal.node.service import RoomService
from astragal.node.timers import Timers
from astragal.room.state import FORMAT
from astragal.shards import SHARDS
from astragal.store.store import open_store
from astragal.tasks import until_round

_SWEEP_PAUSE = 0.4
_SHARDS_A_SWEEP = 4


class Node:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.rooms = RoomService(context)
        self.relay = Relay(context)
        self.memory = Memory(context.store)
        self._errands = Errands(context, self.rooms.live.open)
        self.relay.add(Consumer("parents", ("finished", "expired", "deleted"), self._errands.tell_parent))

    async def run(self, bots: BotPool) -> None:
        """Until cancelled: keep the lease, fire timers, relay events, and look after presence and expiry."""
        context, live = self.context, self.rooms.live
        timers = Timers(context, live, bots, self._errands)
        context.on_timer = timers.expect
        async with asyncio.TaskGroup() as duties:  # If one fails, the lease must end too.
            for duty in (context.heartbeat, timers, self.relay, self.memory):
                duties.create_task(duty.run())
            duties.create_task(live.keep_up())
            duties.create_task(expire_rooms(context, live.mark_stale))
            duties.create_task(self._sweep())
            if context.archive:
                duties.create_task(context.archive.run())

    def busy(self) -> bool:
        return any(live.queue.busy for live in self.rooms.live.values())

    async def _sweep(self) -> None:
        shards, indexes = itertools.cycle(SHARDS), self.context.store.indexes
        while True:
            await asyncio.sleep(until_round(_SWEEP_PAUSE))
            some = list(itertools.islice(shards, _SHARDS_A_SWEEP))
            sweeps = (indexes.sweep(shard, self.context.settings.results_ttl) for shard in some)
            await asyncio.gather(*sweeps, *map(self.relay.trim, some), return_exceptions=True)


@contextlib.asynccontextmanager
async def open_node(settings: Settings, games: Mapping[str, type[Game]]) -> AsyncIterator[Node]:
    """Until it is `run`, it takes no lease and fires no timers, which suits an operator's command."""
    async with open_store(settings, FORMAT) as store:
        node = Node(Context(settings, store, games))
        try:
            yield node
        finally:
            node.rooms.live.absences.close()
            node.context.tasks.cancel()
