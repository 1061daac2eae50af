"""The SDK when replies are lost, nodes fall silent and Redis forgets."""

import asyncio

from astragal_client.connection import LONGEST_DELAY, backoff
from tests.support.redis_servers import RedisServer
from tests.support.sdk import ADD_ONE, COUNTER, listen, score
from tests.support.waiting import DEADLINE, eventually


def lose_once(relay, type):
    """Cut the link in place of the next reply of this type."""

    def on_frame(frame):
        if frame["type"] != type or "id" not in frame:
            return frame
        relay.on_frame = lambda frame: frame
        return relay.cut()

    relay.on_frame = on_frame


def without_id(request):
    return {field: value for field, value in request.items() if field != "id"}


def test_backoff_grows_is_jittered_and_is_capped():
    first, late = [backoff(0) for _ in range(200)], [backoff(10_000) for _ in range(200)]
    assert max(first) < 1 < max(late) <= LONGEST_DELAY
    assert len(set(first)) == 200


async def test_an_action_whose_reply_is_lost_is_repeated_unchanged_and_played_once(relay, sdk):
    client = await sdk(relay)
    statuses = []
    client.on_status(statuses.append)
    room = await client.create("scoreboard", COUNTER)
    heard, seen = listen(room), room.seq
    lose_once(relay, "update")
    update = await room.act(ADD_ONE)

    first, second = relay.sent("act")
    assert without_id(first) == without_id(second)
    assert first["seen"] == seen
    assert (score(room), update.seq) == (1, seen + 1)
    assert heard == update.events
    assert heard[0] == {"type": "entropy", "seat": 0, "value": first["entropy"]}
    assert statuses == ["reconnecting", "online"]


async def test_a_create_whose_reply_is_lost_makes_one_room(relay, sdk):
    client = await sdk(relay)
    lose_once(relay, "joined")
    room = await client.create("ur", {"listed": True})
    assert len(relay.sent("create")) == 2
    mine = [each["id"] async for each in client.lobby() if client.player in str(each["seats"])]
    assert mine == [room.id]
    assert (await room.check_dice()).entropies == 1


async def test_a_room_has_one_action_in_flight(relay, sdk):
    room = await (await sdk(relay)).create("scoreboard", COUNTER)
    first = room.seq
    await asyncio.gather(*(room.act(ADD_ONE) for _ in range(12)))
    assert [request["seen"] for request in relay.sent("act")] == list(range(first, first + 12))
    assert len({request["entropy"] for request in relay.sent("act")}) == 12


async def test_a_watcher_resumes_with_what_it_missed_and_takes_no_seat(server, relay, sdk):
    host = await (await sdk(server)).create("ur")
    room = await (await sdk(relay)).join(host.id, role="spectator")
    heard, seq = listen(room), room.seq
    relay.cut(stay_shut=True)
    for text in "abc":
        await host.chat(text)
    relay.is_open = True
    await room.until(lambda: room.seq == host.seq)
    assert [(event.seq, event["text"]) for event in heard] == [(seq + 1, "a"), (seq + 2, "b"), (seq + 3, "c")]
    assert relay.sent("join")[-1].keys() >= {"since", "version"}
    assert room.seat is None


async def test_a_gap_or_a_repeat_in_the_updates_is_mended(server, relay, sdk):
    host = await (await sdk(server)).create("scoreboard", COUNTER)
    room = await (await sdk(relay)).join(host.id)
    heard = listen(room)
    lost = room.seq + 2
    relay.on_frame = lambda frame: [frame] * (1 if frame["type"] != "update" else 2 * (frame["seq"] != lost))
    for _ in range(4):
        await host.act(ADD_ONE)
    await room.until(lambda: score(room) == 4)
    assert [event["score"] for event in heard if event.type == "scored"] == [1, 2, 3, 4]


async def test_a_long_absence_is_truncated_and_a_long_record_is_paged(server, relay, sdk):
    host = await (await sdk(server)).create("scoreboard", COUNTER)
    room = await (await sdk(relay)).join(host.id)
    heard = listen(room)
    relay.cut(stay_shut=True)
    for _ in range(1005):
        await host.act(ADD_ONE)
    relay.is_open = True
    await room.until(lambda: score(room) == 1005)
    assert heard[0].type == "room:truncated"
    assert [event["score"] for event in heard if event.type == "scored"] == list(range(6, 1006))
    assert [update["seq"] for update in (await room.record())["updates"]] == list(range(1, room.seq + 1))
    assert (await host.check_dice()).entropies == 1006


async def test_a_history_that_redis_lost_is_a_reset(run, start_node, sdk):
    redis = run(RedisServer())
    room = await (await sdk(start_node(redis_url=redis.url))).create("scoreboard", COUNTER)
    await room.act(ADD_ONE)
    redis.call("SAVE")
    await room.act({"type": "add", "values": [100]})
    heard = listen(room)
    await asyncio.to_thread(redis.restart)
    await room.until(lambda: heard)
    assert (heard[0].type, score(room)) == ("room:reset", 1)
    await room.act(ADD_ONE)
    assert score(room) == 2
    assert (await room.check_dice()).entropies == 3


async def test_an_outage_of_redis_is_waited_out(run, start_node, sdk):
    redis = run(RedisServer(durable=True))
    client = await sdk(start_node(redis_url=redis.url))
    room = await client.create("scoreboard", COUNTER)
    redis.kill()
    acting = asyncio.create_task(room.act(ADD_ONE))
    await eventually(lambda: client.trouble)
    await asyncio.to_thread(redis.start)
    await acting
    assert (score(room), client.trouble) == (1, None)


async def test_a_node_that_cannot_serve_the_room_is_left_for_one_that_can(start_node, sdk):
    lacking, having = start_node(), start_node("--game", "examples/tictactoe.py:TicTacToe")
    room = await (await sdk(having)).create("tictactoe")
    client = await sdk(lacking, having)
    assert (await client.join(room.id)).seat == 1
    assert client.url == having.url


async def test_a_rate_limit_only_slows_the_client(start_node, sdk):
    client = await sdk(start_node("--rate-limit", "10"))
    rooms = await asyncio.gather(*(client.create("scoreboard", COUNTER) for _ in range(16)))
    await asyncio.gather(*(room.act(ADD_ONE) for room in rooms))
    assert [score(room) for room in rooms] == [1] * 16


async def test_a_frozen_node_is_left_by_a_player_and_by_an_idle_watcher(start_node, sdk):
    frozen, healthy = start_node(), start_node()
    healthy.freeze()  # Or a stall might send them there too soon.
    player, watcher = [await sdk(frozen, healthy, timeout=3, patience=DEADLINE) for _ in range(2)]
    room = await player.create("scoreboard", COUNTER)
    watched = await watcher.join(room.id)
    frozen.freeze()
    healthy.thaw()
    await room.act(ADD_ONE)
    await watched.until(lambda: score(watched) == 1)
    await eventually(lambda: player.url == watcher.url == healthy.url)
    frozen.thaw()
    latecomer = await (await sdk(frozen)).join(room.id)
    assert score(latecomer) == 1


async def test_more_rooms_than_may_be_entered_at_once_all_resume(start_node, sdk):
    node = start_node("--max-rooms", "3")
    client = await sdk(node)
    for _ in range(6):
        await (await client.create("ur", {"bot": "easy"})).resign()
    rooms = [await client.create("scoreboard", COUNTER) for _ in range(3)]
    await asyncio.to_thread(node.restart)
    await asyncio.gather(*(room.act(ADD_ONE) for room in rooms))
    assert [score(room) for room in rooms] == [1, 1, 1]


async def test_a_room_that_is_left_while_it_resumes_stays_left(server, relay, sdk):
    host = await (await sdk(server)).create("scoreboard", COUNTER)
    client = await sdk(relay)
    room = await client.join(host.id)

    def skip_ahead_of_the_reply(frame):
        if frame["type"] != "ok" or "at" in frame:
            return frame
        relay.on_frame = lambda frame: frame
        return [{"type": "update", "room": room.id, "seq": 99, "events": [], "state": {}}, frame]

    relay.on_frame = skip_ahead_of_the_reply
    await room.leave()
    await client.ping()
    assert [request["type"] for request in relay.requests[-2:]] == ["leave", "ping"]
