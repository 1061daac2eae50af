"""A backend's requests act once, though their node is killed among them."""

import asyncio

import redis

from astragal_client import AsyncBackend
from tests.support.backend import BACKEND, managed_node, post
from tests.support.waiting import eventually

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


async def test_a_request_that_was_refused_is_not_carried_out_by_an_earlier_attempt(run, store, link, connect):
    slow, other = run(managed_node(link.url, "astragal")), run(managed_node(store.url, "astragal"))

    async def overtake(step, path, body, obstruct, clear):
        """The first attempt is frozen at that step, while the repeat meets an obstacle that then goes."""
        trap = link.trap(step)
        first = asyncio.create_task(post(slow, path, body, key=step))
        await eventually(lambda: trap.sprung)
        slow.freeze()
        obstacle = await obstruct()
        refusal = await post(other, path, body, key=step)
        await clear(obstacle)
        trap.release()
        slow.thaw()
        assert refusal.status == 409
        assert (await first).status in (409, 503)
        assert (await post(other, path, body, key=step)).body == refusal.body

    async with AsyncBackend(other.http, token=BACKEND) as backend:
        ann, room = await connect(other), (await backend.create("quest"))["id"]
        await ann.join(room)
        leave, come_back = lambda: ann.ask("leave", room=room), lambda _: ann.join(room)
        await overtake("commit_once", f"rooms/{room}/kick", {"seat": 0}, leave, come_back)
        assert (await backend.get(room))["state"]["room"]["seats"][0]

        seats = [{"player": "bob"}, {"player": "cy"}]
        match = {"game": "ur", "options": {"gear": True, "kept_gear": True}, "seats": seats, "start": True}
        borrow, give_back = lambda: backend.create(**match), lambda rival: backend.finish(rival["id"])
        await overtake("read_gear", "rooms", match, borrow, give_back)
        assert (await backend.list(status="playing"))["rooms"] == []
