"""Looking at every shard again and again, in as few calls as Redis allows."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from astragal.redis.batcher import Batcher
from astragal.refusal import Refused
from astragal.shards import SHARDS
from astragal.tasks import until_round


async def poll_shards(batcher: Batcher, pause: float, poll: Callable[[list[str]], Awaitable[None]]) -> None:
    """Until cancelled. A server that hangs delays only its own shards."""
    polling: set[str] = set()

    async def once(shards: list[str]) -> None:
        with contextlib.suppress(Refused):
            await poll(shards)
        polling.difference_update(shards)

    async with asyncio.TaskGroup() as polls:
        while True:
            for shards in filter(polling.isdisjoint, batcher.together(SHARDS)):
                polling.update(shards)
                polls.create_task(once(shards))
            await asyncio.sleep(until_round(pause))
