"""A player is told of their turn though they were in the room, or seemed to be, when it began."""

import asyncio

import redis

from astragal_client import AsyncBackend
from tests.services.test_events import BACKEND, KEY
from tests.support.client import play_move, start_ur
from tests.support.waiting import eventually


async def test_one_who_leaves_or_whose_node_dies_is_told_once(start_node, connect, run, redis_url):
    node, doomed = await asyncio.gather(*(asyncio.to_thread(start_node, "--secret", KEY) for _ in "12"))
    ann, bob, cy = await connect(node), await connect(node), await connect(doomed)
    store = run(redis.Redis.from_url(redis_url))

    async def hand_over(room, giver, taker):
        """Until the taker has a turn that is new."""
        for client in (taker, giver):
            while client.state[room]["turn"] == [client.seat(room)]:
                await play_move(room, giver, taker)

    async def look_now(room):
        """Spares the test the wait that follows a change of presence."""
        expiries, now = f"{node.prefix}:{{{room[:2]}}}:expiries", store.time()[0]
        await eventually(lambda: store.zscore(expiries, room) < (now + 45) * 1000)
        store.zadd(expiries, {room: 0})
        await eventually(lambda: store.zscore(expiries, room) > (now + 45) * 1000)

    async def told(room):
        async with AsyncBackend(node.url, token=BACKEND) as backend:
            events = (await backend.events())["events"]
        return [event["player"] for event in events if (event["room"], event["type"]) == (room, "turn")]

    lost = await start_ur(ann, cy)
    while ann.state[lost]["turn"] != [0]:
        await play_move(lost, ann, cy)
    doomed.kill()
    while ann.state[lost]["turn"] == [0]:
        await play_move(lost, ann)
    await ann.ask("leave", room=lost)

    room = await start_ur(ann, bob)
    await hand_over(room, ann, bob)
    for _ in range(2):
        await bob.ask("leave", room=room)
        await look_now(room)
        assert await told(room) == [bob.player]
        await ann.act(room, {"type": "chat", "text": "your move"})
        await bob.join(room)
        await look_now(room)

    await hand_over(room, ann, bob)
    await bob.ask("leave", room=room)
    await look_now(room)
    assert await told(room) == [bob.player] * 2

    assert await eventually(lambda: told(lost), timeout=90) == [cy.player]
