"""Redis is away, full, or holds something that Astragal did not store."""

import asyncio

import pytest

from astragal.store.keys import Keys
from tests.support.client import play_move, start_ur
from tests.support.http import get
from tests.support.play import (
    STEP,
    Traffic,
    act_once,
    assert_told_only,
    catch_up,
    history,
    persist,
    readiness_becomes,
    scores,
    start_scoreboard,
)
from tests.support.redis_servers import RedisServer
from tests.support.waiting import eventually


@pytest.mark.parametrize(("leave", "come_back"), [("kill", "restart"), ("freeze", "thaw")])
async def test_redis_is_away_and_play_resumes_by_itself(run, binary, start_node, connect, leave, come_back):
    server = run(RedisServer(durable=True, binary=binary))
    nodes = [start_node(redis_url=server.url), start_node(redis_url=server.url)]
    async with Traffic.on(nodes, connect) as traffic:
        room = next(iter(traffic.tables))
        getattr(server, leave)()

        newcomer = await connect(nodes[0])
        replies = await asyncio.gather(
            newcomer.request("create", game="ur"),
            newcomer.request("quickplay", game="ur"),
            newcomer.request("join", room=room),
            newcomer.request("rooms"),
            newcomer.act(room, STEP),
        )
        assert [reply["code"] for reply in replies] == ["unavailable"] * 5
        await newcomer.ask("ping")
        for node in nodes:
            await readiness_becomes(node, 503)
            assert (await get(f"{node.http}/healthz")).status == 200

        await asyncio.to_thread(getattr(server, come_back))
        for node in nodes:
            await readiness_becomes(node, 200)
    await traffic.assert_nothing_lost()
    for node in nodes:
        await eventually(lambda node=node: "is back" in node.log())
        assert "is unavailable" in node.log()
        assert "Traceback" not in node.log()


@pytest.mark.parametrize("outage", ["Redis is killed", "Redis is frozen", "Redis is full", "no node runs"])
async def test_an_outage_costs_nobody_the_game(run, start_node, connect, outage):
    server = run(RedisServer(durable=True))
    node = start_node(redis_url=server.url)
    players = [await connect(node), await connect(node)]
    room = await start_ur(*players, clock={"per_move": 3})
    await eventually(lambda: server.call("KEYS", "*:serving"))
    await play_move(room, *players)
    begin, end = {
        "Redis is killed": (server.kill, server.restart),
        "Redis is frozen": (server.freeze, server.thaw),
        "Redis is full": (lambda: limit_memory(server, 1), lambda: limit_memory(server, 0)),
        "no node runs": (node.kill, node.restart),
    }[outage]
    begin()
    await asyncio.sleep(3.5)  # The outage itself, which outlasts the clock.
    end()

    players = [await connect(node, token=player.token) for player in players]
    for player in players:
        await persist(player, "join", room=room)
    await play_move(room, *players)
    events = [event["type"] for update in (await history(node, room)).values() for event in update]
    assert "clock_extended" in events
    assert events.count("moved") == 2


def limit_memory(server, size):
    server.call("CONFIG", "SET", "maxmemory", size)


async def test_redis_is_full_and_then_has_room_again(run, binary, start_node, connect, prefix):
    server = run(RedisServer(binary=binary))
    nodes = [start_node(redis_url=server.url), start_node(redis_url=server.url)]
    players = [await connect(node) for node in nodes]
    room = await start_scoreboard(*players)
    server.call("SETRANGE", "ballast", 4_000_000, "x")
    limit_memory(server, server.call("INFO", "memory")["used_memory"] + 200_000)

    chat, lines = {"type": "chat", "text": "x" * 500}, 0
    while (reply := await players[lines % 2].act(room, chat))["type"] == "update":
        lines += 1
    assert reply["code"] == "unavailable"
    assert "memory" in reply["message"]

    limit_memory(server, 3_000_000)  # What Redis has in use wavers, so put it well past the limit.
    before = contents(server, prefix)
    for type, fields in [
        ("act", {"room": room, "action": STEP, "key": "refused"}),
        ("act", {"room": room, "action": {"type": "resign"}}),
        ("create", {"game": "ur", "options": {"listed": True}}),
        ("quickplay", {"game": "ur"}),
    ]:
        assert (await players[0].request(type, **fields))["code"] == "unavailable"
    assert contents(server, prefix) == before
    assert len(await history(nodes[0], room)) == 2 + lines

    limit_memory(server, server.call("INFO", "memory")["used_memory"] - 100_000)
    server.call("DEL", "ballast")
    assert (await act_once(players[0], room, key="refused"))["seq"] == 3 + lines
    await catch_up(room, *players)
    for player in players:
        assert scores(player, room) == [1, 0]
        assert_told_only(await history(nodes[0], room), player, room)


def contents(server, prefix):
    """The rooms' keys, and for each stream or room how far it has got."""
    found = {}
    for key in server.call("KEYS", f"{prefix}:{{??}}:*"):
        if ":room:" in key:
            found[key] = server.call("HMGET", key, "v", "state", "standing")
        else:
            found[key] = server.call("XLEN", key) if ":log:" in key else None
    return found


DAMAGE = {
    "the room is a string": lambda room, log: [("SET", room, "junk")],
    "the history is a list": lambda room, log: [("DEL", log), ("RPUSH", log, "junk")],
    "the history is gone": lambda room, log: [("DEL", log)],
    "the history runs ahead": lambda room, log: [("XADD", log, "99-0", "junk", "junk")],
    "the state is junk": lambda room, log: [("HSET", room, "state", "{junk", "v", "other")],
    "the state is another's": lambda room, log: [("HSET", room, "state", '{"format":1}', "v", "other")],
    "the state is gone": lambda room, log: [("HDEL", room, "state"), ("HSET", room, "v", "other")],
    "the cold state is junk": lambda room, log: [("HSET", room, "standing", "[]", "v", "other")],
    "the cold state is gone": lambda room, log: [("HDEL", room, "standing"), ("HSET", room, "v", "other")],
    "the config is junk": lambda room, log: [("HSET", room, "charter", b"\xff\x00", "v", "other")],
    "the presence is junk": lambda room, log: [("HSET", room, "presence", "junk", "v", "other")],
    "the hold is junk": lambda room, log: [("HSET", room, "hold", "junk")],
    "the version is junk": lambda room, log: [("HSET", room, "v", 'a"b c')],
}


async def test_a_corrupt_room_alone_fails_and_its_batch_is_whole(start_node, connect, store, prefix):
    node = start_node(redis_url=store.url)
    client = await connect(node)
    sound, damaged = [], {}
    for name, commands in DAMAGE.items():
        sound.append(await start_scoreboard(client, listed=True))
        damaged[name] = room = await start_scoreboard(client, listed=True)
        keys = Keys(prefix).of_room(room)
        for command in commands(keys.room, keys.log):
            store.call(*command)

    rooms = [room for pair in zip(sound, damaged.values(), strict=True) for room in pair]
    for _ in range(3):
        node.freeze()  # It then reads all the requests in one pass, and so commits them in one batch.
        asking = asyncio.gather(*(client.act(room, STEP) for room in rooms))
        await asyncio.sleep(0.05)
        node.thaw()
        replies = dict(zip(rooms, await asking, strict=True))
        assert {name: replies[room].get("code") for name, room in damaged.items()} == dict.fromkeys(
            DAMAGE, "internal"
        )
        assert all("damaged" in replies[room]["message"] for room in damaged.values())

    fresh = await connect(start_node(redis_url=store.url))
    assert {card["id"] for card in (await fresh.ask("rooms"))["rooms"]} >= set(sound)
    for name, room in damaged.items():
        if name.startswith(("the state", "the config")):
            assert (await fresh.request("join", room=room))["code"] == "internal"
    for room in sound:
        await fresh.join(room)
        assert scores(fresh, room) == [3]
        assert_told_only(await history(node, room), client, room)


async def test_a_corrupt_index_fails_a_commit_before_it_writes(start_node, connect, store, prefix):
    node = start_node(redis_url=store.url)
    players = [await connect(node), await connect(node)]
    room = await start_ur(*players)
    results = Keys(prefix).of(room[:2], "results")
    store.call("SET", results, "junk")
    assert (await players[0].act(room, "resign"))["code"] == "internal"
    assert len(await history(node, room)) == 2

    store.call("DEL", results)
    assert (await players[0].act(room, "resign"))["seq"] == 3
    assert store.call("XLEN", results) == 1


async def test_redis_comes_back_empty(start_node, connect, store):
    node = start_node(redis_url=store.url)
    player = await connect(node)
    room = await start_scoreboard(player)
    store.restart()
    await player.wait_frame("gone", room=room)

    again = await connect(node, token=player.token)
    assert again.player == player.player
    assert (await persist(again, "create", game="ur"))["seq"] == 1
