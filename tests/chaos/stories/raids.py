"""The hostile player comes again and again. The promises that the others check must hold all the same."""

import asyncio
import collections
import time

from tests.chaos import hostile
from tests.chaos.ledger import require
from tests.chaos.stage import PATIENCE

_AWAY = 4
"""Times as long as it stays."""
_LONGEST = PATIENCE / 2
_DELETIONS_AT_ONCE = 16


class Raids:
    name = "the hostile player"

    def __init__(self, stage):
        self._stage = stage
        self._counts = collections.Counter()

    def summary(self):
        counts = self._counts
        return (
            f"{counts['raids']} raids, with {counts['requests']:,} requests, "
            f"{counts['refusals']:,} of them rate-limited, and {counts['rooms']:,} rooms"
        )

    async def play(self):
        stage, seconds = self._stage, min(self._stage.settings.hostile, _LONGEST)
        while seconds and not stage.winding_down:
            self._counts += await hostile.attack([node.port for node in stage.rig.nodes], [], seconds)
            self._counts["raids"] += 1
            await self._delete_its_rooms(await stage.every(stage.backend.list, "rooms", status="playing"))
            back = time.monotonic() + _AWAY * seconds
            while time.monotonic() < back and not stage.winding_down:
                await asyncio.sleep(0.2)

    async def audit(self, rooms):
        """A node that was frozen may have opened some late. They go, and the audit begins again."""
        require(not await self._delete_its_rooms(rooms.values()), "some of its rooms were left")

    async def _delete_its_rooms(self, rooms):
        own = {r["id"] for r in rooms if any(seat and seat["name"] == hostile.NAME for seat in r["seats"])}
        self._counts["rooms"] += len(own)
        left = iter(own)

        async def delete():
            for room in left:
                await self._stage.delete(room)

        await asyncio.gather(*(delete() for _ in range(_DELETIONS_AT_ONCE)))
        return own
