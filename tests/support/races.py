"""Races whose order the test decides, however fast the machine is."""

import asyncio

import redis

from astragal.store.keys import Keys
from tests.support.play import conflicts
from tests.support.waiting import eventually

COMMIT = "\r\ncommit"


async def race(node, link, held, other, at=COMMIT):
    """`held` gets as far as sending `at` to Redis, and then `other` overtakes it. Returns what each gives.

    `held` must go through `node`, which is behind `link`, and `other` through another node.
    """
    before, trap = await conflicts(node), link.trap(at, again=True)
    holding = asyncio.create_task(held)
    await eventually(lambda: trap.sprung, what=f"the node to send {at!r}")
    node.freeze()  # Its patience with Redis then stands still too.
    try:
        overtaking = await other
    finally:
        trap.release()
        node.thaw()
    overtaken = await holding
    assert at != COMMIT or await conflicts(node) > before, f"its commit did not lose: {overtaken}"
    return overtaken, overtaking


def expire(node, room):
    """Make the room's lifetime run out now. Any node may then remove it."""
    keys = Keys(node.prefix)
    with redis.Redis.from_url(node.redis_url) as store:
        store.hset(keys.of_room(room).room, "expiry", 1)
        store.zadd(keys.of(room[:2], "expiries"), {room: 1})
