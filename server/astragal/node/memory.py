"""How full Redis is. What little room is left is kept for the games in play."""

import asyncio
import logging

from astragal.refusal import Refused
from astragal.shards import SHARDS
from astragal.store.nodes import MasterMemory
from astragal.store.store import Store
from astragal.tasks import until_round

log = logging.getLogger(__name__)

_PAUSE = 1.0
_NEARLY_FULL = 0.9
# Lower, so that a Redis on the brink does not fill the log.
_ROOMY_AGAIN = 0.88


class Memory:
    """On a Cluster the fullest master counts, since a new room may fall on any."""

    def __init__(self, store: Store) -> None:
        self.nearly_full = False
        self.refuses_to_store = False
        self._store = store

    def check_room_to_spare(self) -> None:
        if self.nearly_full:
            raise Refused(
                "unavailable", "Redis is nearly out of memory, so no new room can be opened", "full"
            )

    async def run(self) -> None:
        while True:
            shards = {self._store.topology.address_of(shard): shard for shard in SHARDS}.values()
            replies = await asyncio.gather(*map(self._store.nodes.memory, shards), return_exceptions=True)
            masters = [reply for reply in replies if isinstance(reply, MasterMemory)]
            self.refuses_to_store = not all(master.stores for master in masters)
            if masters:
                self._note(max(master.used for master in masters))
            await asyncio.sleep(until_round(_PAUSE))

    def _note(self, used: float) -> None:
        if used >= _NEARLY_FULL and not self.nearly_full:
            self.nearly_full = True
            log.warning(
                "Redis has used %.0f%% of its maxmemory, so new rooms are refused: "
                "raise it, or shorten --finished-ttl",
                100 * used,
            )
        elif used < _ROOMY_AGAIN and self.nearly_full:
            self.nearly_full = False
            log.info("Redis has memory to spare again, so new rooms are accepted")
