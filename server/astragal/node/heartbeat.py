"""A node's link to the others: the time, who is alive, the shared secret, and when nobody was serving."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable

from astragal.refusal import Refused
from astragal.store.nodes import NodeStore
from astragal.tasks import until_round

_PAUSE = 0.4
_SHORTEST_OUTAGE = 2.0
_READY_FOR = 2.5


class Heartbeat:
    def __init__(self, store: NodeStore) -> None:
        self.secret = secrets.token_hex(32)
        self.live_nodes: frozenset[str] = frozenset()
        self.heard_at = 0.0
        """When `live_nodes` was true."""
        self.on_lapse: Callable[[], None] = lambda: None
        """Called on finding that this node's lease had run out, so others may have written it off."""
        self._offset = time.time() - time.monotonic()
        self._knows_the_time = False
        self._store = store
        self._last_served = 0.0
        self._outage_end = 0.0
        store.keep_time_by(self.now)

    def now(self) -> float:
        return self.at(time.monotonic())

    def at(self, monotonic: float) -> float:
        """A moment of the monotonic clock in the nodes' time, to the millisecond."""
        return (monotonic + self._offset) * 1000 // 1 / 1000

    def redis_answers(self) -> bool:
        return self.now() - self.heard_at < _READY_FOR

    def never_served(self) -> bool:
        """Whether the record of serving is yet to begin. Until it does, no gap in it can be seen."""
        return not self._last_served

    async def outage_end(self) -> float:
        """When the latest gap in the nodes' serving ended; now, if it has not."""
        if self.now() - self._last_served > _SHORTEST_OUTAGE:
            await self.beat()
            if self._last_served and self.heard_at - self._last_served > _SHORTEST_OUTAGE:
                return self.heard_at
        return self._outage_end

    async def beat(self) -> None:
        beat = await self._store.beat(self.secret, just_started=not self._knows_the_time)
        self._catch_up(beat.now)
        self.secret, self.live_nodes, self.heard_at = beat.secret, beat.live_nodes, beat.now
        self._last_served, self._outage_end = beat.last_served, beat.outage_end
        if not beat.lease_kept:
            self.on_lapse()

    async def listen_only(self) -> None:
        """Learn the time and the secret without counting as a node."""
        now, self.secret = await self._store.share_secret(self.secret)
        self._catch_up(now)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(until_round(_PAUSE))
            with contextlib.suppress(Refused):
                await self.beat()

    def _catch_up(self, agreed: float) -> None:
        """Never back: the answer took a while to come, and the others catch up with a node that is ahead."""
        offset = agreed - time.monotonic()
        self._offset = max(self._offset, offset) if self._knows_the_time else offset
        self._knows_the_time = True
