"""The network between a node and Redis is cut, silent or slow."""

import asyncio
import random
import time

import pytest

from astragal.config import Settings
from astragal.store.store import open_store
from tests.support.client import play_move, start_ur
from tests.support.play import (
    STEP,
    act_once,
    assert_told_only,
    catch_up,
    conflicts,
    gauge_reaches,
    history,
    persist,
    scores,
    start_scoreboard,
)
from tests.support.waiting import CLOCK_DEADLINE, eventually

# A commit that gets no answer is sent again until its node times out: at most this often.
SENDINGS = 3


async def subscribed(store, link):
    """Wait until the node behind the link follows the one room that there is."""
    await eventually(lambda: link.links(subscribers_only=True) and store.call("PUBSUB", "SHARDCHANNELS"))


@pytest.mark.parametrize("trouble", ["silent", "silent for good", "cut"])
async def test_members_get_every_update_though_the_subscriber_link_fails(
    start_node, connect, store, link, trouble
):
    deaf, other = start_node(redis_url=link.url), start_node(redis_url=store.url)
    listener, player = await connect(deaf), await connect(other)
    room = await start_scoreboard(listener, player)
    await subscribed(store, link)

    for _ in range(2):
        await eventually(lambda: link.links(subscribers_only=True))
        if trouble == "silent":
            for each in link.links(subscribers_only=True):
                each.silent = True
        elif trouble == "cut":
            link.cut(subscribers_only=True)
        else:
            link.silence(subscribers_only=True)
        for _ in range(20):
            await act_once(player, room)
        await catch_up(room, listener, player)

    assert scores(listener, room) == [0, 40]
    assert_told_only(await history(other, room), listener, room)


@pytest.mark.parametrize("then", ["cut", "silent", "cut and away"])
async def test_a_reply_is_lost_after_redis_has_committed(start_node, connect, link, then):
    node = start_node(redis_url=link.url)
    light, dark = await connect(node), await connect(node)
    # Four steps from the hand is a rosette, which pays; so find a room whose first throw is a four.
    while True:
        room = await start_ur(light, dark, gear=True, first="light")
        game = light.state[room]["game"]
        if (game["turn"], game["roll"]) == (0, 4):
            break
        for client in (light, dark):
            await client.ask("leave", room=room)

    trap = link.trap("\r\ncommit", reply=True)
    move = {"room": room, "action": {"type": "move", "from": "hand"}, "key": "once"}
    asking = asyncio.create_task(light.request("act", **move))
    await eventually(lambda: trap.sprung)
    if then == "cut and away":
        link.refusing = True
        link.cut()
        assert (await asking)["code"] == "unavailable"
        link.heal()
    else:
        if then == "cut":
            trap.cut()
        assert (await asking).get("code") in (None, "unavailable")
    await dark.wait_seq(room, 3)
    repeat = await persist(light, "act", **move)
    assert (repeat["duplicate"], repeat["seq"]) == (True, 3)

    stored = await history(node, room)
    assert list(stored) == [1, 2, 3]
    kinds = [event["type"] for event in stored[3]]
    assert (kinds.count("moved"), kinds.count("earned")) == (1, 1)
    assert kinds.count("rolled") == 1 + kinds.count("passed")
    for client in (light, dark):
        assert_told_only(stored, client, room)


async def test_members_hear_of_a_timeout_whose_reply_was_lost(start_node, connect, link):
    node = start_node(redis_url=link.url)
    players = [await connect(node), await connect(node)]
    room = await start_ur(*players, clock={"per_move": 1})
    traps = [link.trap('"how":"timeout"', reply=True) for _ in range(SENDINGS)]
    await play_move(room, *players)
    for player in players:
        await player.wait_event(room, "finished", CLOCK_DEADLINE, how="timeout")
    await eventually(lambda: traps[0].sprung)


async def test_a_commit_that_arrives_after_its_node_gave_up_is_heard_or_void(start_node, connect, link):
    node = start_node(redis_url=link.url)
    mover, waiter = await connect(node), await connect(node)
    room = await start_scoreboard(mover, waiter)

    traps = [link.trap("\r\ncommit") for _ in range(SENDINGS)]
    assert (await mover.act(room, STEP, key="late"))["code"] == "unavailable"
    await persist(waiter, "join", room=room)  # The node has looked, and found nothing new.
    links = [trap.link for trap in traps if trap.sprung]
    for trap in traps:
        trap.release()
    await eventually(lambda: not set(links) & set(link.links()))

    await waiter.wait_seq(room, len(await history(node, room)))


async def test_redis_is_slow_while_a_thousand_clients_act_and_some_drop(start_node, connect, store, link):
    node, rng = start_node(redis_url=link.url), random.Random(1)

    async def sit(number):
        client = await connect(node)
        joined = await persist(client, "create", game="scoreboard", options={"players": 1}, key="board")
        return number, client, joined["room"]

    players = []
    for first in range(1, 1001, 100):
        players += await asyncio.gather(*map(sit, range(first, first + 100)))
    droppers = {number for number, _, _ in rng.sample(players, 200)}

    async def play(number, client, room):
        for turn in range(1, 3):
            add = {"type": "add", "values": [number]}
            asking = asyncio.create_task(act_once(client, room, add, f"{number} {turn}"))
            if number in droppers:
                await asyncio.sleep(rng.random())
                asking.cancel()
                return await client.drop()
            await client.wait_seq(room, (await asking)["seq"], 60)
            assert scores(client, room) == [number * turn]
        assert {frame.get("room", room) for frame in client.frames} == {room}
        return assert_replies_are_its_own(client, number)

    link.delay = 0.3
    playing = asyncio.gather(*(play(*player) for player in players))
    store.freeze()
    await eventually(lambda: any(client.received("error") for _, client, _ in players))
    store.thaw()
    await playing

    assert link.most_links <= 16
    link.heal()
    await gauge_reaches(node, "astragal_rooms", 800)
    await gauge_reaches(node, "astragal_connections", 800)


def assert_replies_are_its_own(client, number):
    replies = [frame["id"] for frame in client.frames if "id" in frame]
    assert replies == list(range(1, len(replies) + 1))
    assert [event["value"] for event in client.events(None, "entropy")] == [f"{number} 1", f"{number} 2"]
    assert {error["code"] for error in client.received("error")} <= {"unavailable"}


async def test_a_far_node_is_not_starved_by_chat_on_a_near_one(start_node, connect, store, link):
    far_node, near_node = start_node(redis_url=link.url), start_node(redis_url=store.url)
    far, near = await connect(far_node), await connect(near_node)
    room = await start_scoreboard(far, near)
    link.delay = 0.02

    async def chat():
        while True:
            await near.ask("act", room=room, action={"type": "chat", "text": "hurry"})
            await asyncio.sleep(1 / 60)

    chatting = asyncio.create_task(chat())
    moves = 15
    for _ in range(moves):
        await near.wait_seq(room, near.seq[room] + 2)
        await far.ask("act", room=room, action=STEP)
    chatting.cancel()

    assert scores(far, room) == [moves, 0]
    # After two lost races a node has the next commit to itself. bench/recovery.py times it.
    assert 0 < await conflicts(far_node) <= 3 * moves


async def test_a_large_batch_that_is_never_answered_holds_up_no_other(link, prefix, monkeypatch):
    monkeypatch.setattr("astragal.redis.batcher._ANSWER_TIMEOUT", 600)
    async with open_store(Settings(redis_url=link.url, prefix=prefix)) as store:

        def sync(room):
            asking = store.rooms.sync(store.keys.of_room(room), b"", 0, "", [], confirm=True)
            return asyncio.create_task(asking)

        assert await sync("first") is None
        trap = link.trap("stuck")
        stuck = [sync(f"stuck{number}") for number in range(100)]
        await eventually(lambda: trap.sprung)
        lone = sync("lone")
        await eventually(lone.done)
        assert lone.result() is None
        assert not any(each.done() for each in stuck)
        trap.release()
        assert await asyncio.gather(*stuck) == [None] * 100


async def test_a_stall_of_the_node_is_not_blamed_on_redis(link, prefix, caplog):
    async with open_store(Settings(redis_url=link.url, prefix=prefix)) as store:
        await store.nodes.share_secret("first")
        trap = link.trap("share_secret", reply=True)
        in_flight = asyncio.create_task(store.nodes.share_secret("second"))
        await eventually(lambda: trap.sprung)
        queued = asyncio.create_task(store.nodes.share_secret("third"))
        await asyncio.sleep(0)
        trap.release()
        time.sleep(3.5)
        assert [secret for _, secret in await asyncio.gather(in_flight, queued)] == ["first", "first"]
    assert not caplog.records
