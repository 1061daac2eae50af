"""A backend's requests act once, though their node is killed among them."""

import asyncio

import redis

from astragal_client import AsyncBackend
from tests.support.backend import BACKEND, managed_node

GIFT = {"type": "gift", "seat": 0, "coins": 1}
CALLERS, ROUNDS = 12, 4


async def test_each_request_acts_once_when_its_node_is_killed(run, redis_url, prefix):
    doomed, other = [run(managed_node(redis_url, prefix)) for _ in range(2)]
    made, seqs = [], []

    async def caller():
        for _ in range(ROUNDS):
            made.append((await backend.create("quest", seats=["ann", "bob"], start=True))["id"])
            if len(made) == 2 * CALLERS:
                doomed.kill()
            seqs.append((await backend.act(made[0], GIFT))["seq"])

    async with AsyncBackend([doomed.http, other.http], token=BACKEND) as backend:
        await asyncio.gather(*(caller() for _ in range(CALLERS)))
        assert sorted(seqs) == list(range(2, 2 + CALLERS * ROUNDS))
        assert (await backend.get(made[0]))["state"]["game"]["coins"] == [CALLERS * ROUNDS, 0]
    with redis.Redis.from_url(redis_url) as client:
        stored = {key.decode().rpartition(":")[2] for key in client.scan_iter(f"{prefix}:*:room:*", 1000)}
    assert stored == set(made) and len(stored) == CALLERS * ROUNDS
