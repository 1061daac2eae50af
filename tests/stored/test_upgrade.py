"""A live deployment of the released code is upgraded node by node, under play."""

import asyncio
import contextlib
import json
import random

import pytest

from astragal.room.state import FORMAT
from astragal_client import Client
from tests.support.client import play_move, start_ur
from tests.support.nodes import run_astragal
from tests.support.play import history, resume
from tests.support.redis_servers import RedisServer
from tests.support.tools import need_release
from tests.support.waiting import eventually

RELEASE = "de95d4dc7fb65ec9ecbbfbbbd452da5daef4e5cd"
OPTIONS = [{}, {"clock": {"per_move": 600}}, {"gear": True}, {"bot": "easy"}] * 2


@pytest.fixture
def redis(run):
    return run(RedisServer())


@pytest.fixture
def nodes(start_node, redis, tmp_path):
    env = need_release(RELEASE, tmp_path)
    return [start_node(redis_url=redis.url, env=env) for _ in range(2)]


async def upgrade(node):
    assert await asyncio.to_thread(node.terminate) == 0
    del node.env["PYTHONPATH"]
    await asyncio.to_thread(node.restart)


def formats(redis):
    return {json.loads(redis.call("HGET", key, "state"))["format"] for key in redis.call("KEYS", "*:room:*")}


async def test_no_confirmed_move_is_lost_or_repeated_and_nobody_sees_an_error(nodes, redis):
    confirmed, urls, stop = {}, [node.url for node in nodes], asyncio.Event()

    async def play(room):
        while True:
            await room.until(lambda: stop.is_set() or (room.state["game"] or {}).get("turn", -1) == room.seat)
            if stop.is_set():
                return
            move = {"type": "move", "from": random.choice(room.state["game"]["moves"])["from"]}
            confirmed[room.id].append((await room.act(move)).seq)
            await asyncio.sleep(0.05)

    async def every_room_moves_on():
        before = {room: len(moves) for room, moves in confirmed.items()}
        await eventually(lambda: all(len(confirmed[room]) >= before[room] + 3 for room in before), 60)

    async with contextlib.AsyncExitStack() as clients, asyncio.TaskGroup() as group:
        rooms, hosts = [], {}
        for options in OPTIONS:
            light, dark = [
                await clients.enter_async_context(Client(each, timeout=60)) for each in (urls, urls[::-1])
            ]
            rooms.append(await light.create("ur", {"first_to": 99, **options}))
            confirmed[rooms[-1].id], hosts[rooms[-1].id] = [], light.token
            rooms.append(await dark.join(rooms[-1].id))
        players = [group.create_task(play(room)) for room in rooms]
        await every_room_moves_on()
        assert formats(redis) == {2}

        await upgrade(nodes[0])
        for room in rooms[::2]:  # Their players are all on the old node by now, so bring some to the new.
            newcomer = await clients.enter_async_context(Client(urls, token=hosts[room.id]))
            await (await newcomer.join(room.id)).chat("hello from the new node")
        assert formats(redis) == {FORMAT}
        await upgrade(nodes[1])
        await every_room_moves_on()

        stop.set()
        for room in rooms[::2]:
            await room.chat("time")  # Wakes the player who is waiting.
        await asyncio.gather(*players)
        for room in rooms[::2]:
            await room.resign()

    for (room, moves), options in zip(confirmed.items(), OPTIONS, strict=True):
        stored = await history(nodes[0], room)
        people = (0,) if "bot" in options else (0, 1)
        played = [seq for seq in stored for e in stored[seq] if e["type"] == "moved" and e["seat"] in people]
        assert played == sorted(moves)
    for room in list(confirmed)[:4]:
        assert run_astragal("verify", f"{nodes[1].http}/r/{room}").returncode == 0
    assert not any("Traceback" in node.log() for node in nodes)


async def test_a_player_who_is_stuck_on_an_old_node_does_not_lose_on_time(nodes, connect):
    await upgrade(nodes[0])
    new, old = await connect(nodes[0]), await connect(nodes[1])
    room = await start_ur(
        old, await connect(nodes[1], token=new.token), clock={"per_move": 1}, first="dark", rules="masters"
    )
    await new.join(room)
    while new.state[room]["turn"] == [1]:
        await play_move(room, new)
    await new.wait_event(room, "clock_extended", seat=0)
    assert (await old.act(room, {"type": "chat", "text": "hello?"}))["code"] == "unavailable"

    await upgrade(nodes[1])
    back = await connect(nodes[1], token=old.token)
    assert (await resume(back, room, old))["updates"]
    await play_move(room, back, new)
