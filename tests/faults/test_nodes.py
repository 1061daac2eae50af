"""Nodes that race one another, die, and wake late."""

import asyncio
import collections
import hashlib
import json

import pytest

from astragal_client.records import check_dice, fetch_record
from tests.support.client import play_move, play_to_the_end, start_ur
from tests.support.play import (
    STEP,
    act_once,
    assert_told_only,
    catch_up,
    gauge_reaches,
    history,
    legal_move,
    persist,
    raced_rounds,
    resume,
    scores,
    start_scoreboard,
)
from tests.support.races import expire, race
from tests.support.waiting import CLOCK_DEADLINE, eventually


async def test_twenty_clients_ask_for_the_last_seat_through_two_nodes(start_node, connect):
    nodes = [start_node(), start_node()]
    host = await connect(nodes[0])
    rivals = [await connect(nodes[number % 2]) for number in range(20)]
    async for _ in raced_rounds(nodes, 10):
        room = await host.create()
        replies = await asyncio.gather(*(rival.request("join", room=room, as_="player") for rival in rivals))
        assert collections.Counter(reply.get("code") for reply in replies) == {None: 1, "room_full": 19}
        (winner,) = (rival for rival, reply in zip(rivals, replies, strict=True) if reply.get("seat") == 1)
        await host.wait_seq(room, 2)
        assert [seat["player"] for seat in host.state[room]["room"]["seats"]] == [host.player, winner.player]


async def test_no_two_rooms_share_a_seed_across_nodes_restarts_and_rematches(start_node, connect):
    nodes, seeds = [start_node("--workers", "2"), start_node()], []

    async def four_games():
        light, dark = await connect(nodes[0]), await connect(nodes[1])
        room = await (light if len(seeds) % 8 else dark).create("ur", key="the same key every time")
        for _ in range(4):
            for player in (light, dark):
                await player.join(room)
            ending = (await light.act(room, "resign"))["events"][-1]
            seeds.append(bytes.fromhex(ending["seed"]))
            assert hashlib.sha256(seeds[-1]).hexdigest() == light.state[room]["room"]["commitment"]
            await light.act(room, "rematch")
            room = (await dark.act(room, "rematch"))["state"]["room"]["next"]

    for restarted in (None, *nodes):
        if restarted:
            restarted.restart()
        for _ in range(10):
            await four_games()
    assert len(set(seeds)) == len(seeds) == 120


async def test_throws_are_untouched_by_refusals_and_retries(start_node, connect):
    nodes = [start_node(), start_node()]
    players = [await connect(node) for node in nodes]
    elsewhere = [await connect(nodes[1 - seat], token=players[seat].token) for seat in (0, 1)]
    room = await start_ur(*players)
    keys = [f"move {number}" for number in range(12)]
    for key in keys:
        seat = players[0].state[room]["game"]["turn"]
        move = legal_move(players[seat], room)
        assert (await players[1 - seat].act(room, move, entropy="a"))["code"] == "not_your_turn"
        assert (await players[seat].act(room, move | {"from": "home"}, entropy="b"))["type"] == "error"
        played = await act_once(players[seat], room, move, key)
        for client in (players[seat], elsewhere[seat]):
            assert (await client.act(room, move, key=key, entropy="c"))["seq"] == played["seq"]
        await catch_up(room, *players)
    await players[0].act(room, "resign")

    record = fetch_record(nodes[0].url, room)
    events = [event for update in record["updates"] for event in update["events"]]
    assert [event["value"] for event in events if event["type"] == "entropy"] == keys
    assert check_dice(record).throws > len(keys)


async def test_another_node_ends_a_game_whose_players_and_node_are_gone(start_node, connect):
    doomed, *survivors = start_node(), start_node(), start_node()
    players = [await connect(doomed), await connect(doomed)]
    room = await start_ur(*players, clock={"per_move": 2})
    await play_move(room, *players)
    clock = players[0].state[room]["clock"]
    for player in players:
        await player.drop()
    doomed.kill()

    async def ended():
        record = await asyncio.to_thread(fetch_record, survivors[0].url, room)
        return record["room"]["result"] and record

    record = await eventually(ended, CLOCK_DEADLINE)
    assert record["room"]["result"] == {"winners": [1 - clock["running"][0]], "how": "timeout"}
    (ending,) = (u for u in record["updates"] for event in u["events"] if event["type"] == "finished")
    assert ending["at"] >= round(clock["at"] + 2, 3)


async def test_the_players_of_a_dead_node_are_shown_as_away(start_node, connect):
    doomed, survivor = start_node(), start_node()
    staying, leaving = await connect(survivor), await connect(doomed)
    room = await start_ur(staying, leaving)
    await staying.wait_frame("presence", online=[True, True])
    before = len(staying.frames)
    doomed.kill()
    await staying.wait_frame("presence", after=before, online=[True, False])

    await (await connect(survivor, token=leaving.token)).join(room)
    await staying.wait_frame("presence", after=before, online=[True, True])


@pytest.mark.parametrize("how", ["terminate", "kill"])
async def test_every_node_is_replaced_in_mid_game(start_node, connect, how):
    nodes = [start_node(), start_node()]
    clients = [await connect(nodes[place % 2]) for place in range(3)]
    room = await start_ur(*clients[:2])
    await clients[2].join(room)
    everyone = list(clients)

    for doomed in (0, 1, 0, 1):
        for _ in range(3):
            await play_move(room, *clients)
        seat = clients[0].state[room]["game"]["turn"]
        key = f"after update {clients[seat].seq[room]}"
        in_flight = {"room": room, "action": legal_move(clients[seat], room), "key": key, "entropy": key}
        await clients[seat].socket.send(json.dumps({"type": "act", **in_flight}))
        await asyncio.to_thread(getattr(nodes[doomed], how))
        nodes[doomed] = start_node()
        for place in range(doomed, 3, 2):
            assert await clients[place].wait_closed() == (1012 if how == "terminate" else 1006)
            everyone.append(await connect(nodes[doomed], token=clients[place].token))
            await resume(everyone[-1], room, clients[place])
            clients[place] = everyone[-1]
        await clients[seat].wait_seq(room, (await persist(clients[seat], "act", **in_flight))["seq"])
        await catch_up(room, *clients)
    await play_to_the_end(room, *clients)

    stored = await history(nodes[0], room)
    for client in everyone:
        assert_told_only(stored, client, room)
    keys = [events[0]["value"] for events in stored.values() if events[0]["type"] == "entropy"]
    assert len(keys) == len(set(keys)) == 4


def of_rooms(keys):
    """The nodes' own keys, events and players' names outlive a room."""
    return [
        key for key in keys if "{nodes}" not in key and key.split(":")[2] not in ("outbox", "relay", "name")
    ]


async def test_a_join_and_an_expiry_each_overtake_the_other(start_node, connect, store, link, prefix):
    slow, fast = start_node(redis_url=link.url), start_node(redis_url=store.url)
    ann, bob = await connect(slow), await connect(fast)
    options = {"listed": True, "clock": {"per_move": 600}}

    async def run_out(room, member):
        expire(fast, room)
        await member.wait_frame("gone", room=room)

    room = await bob.create("ur", options)
    refusal, _ = await race(slow, link, ann.request("join", room=room), run_out(room, bob))
    assert refusal["code"] == "no_room"
    assert (await bob.ask("rooms"))["rooms"] == []

    room = await bob.create("ur", options)
    page, _ = await race(slow, link, ann.ask("rooms"), run_out(room, bob), at="\r\ncard\r\n")
    assert page["rooms"] == []  # It had read the room's listing, and not yet its card.

    fast.freeze()  # So it is the other that finds the room expired.
    room, spare = await ann.create("ur", options), await ann.create()

    async def join():
        store.call("ZREM", f"{prefix}:{{{room[:2]}}}:expiries", room)  # Or this node might look too.
        fast.thaw()
        await bob.join(room)

    await race(slow, link, asyncio.to_thread(expire, fast, room), join(), at="\r\nremove\r\n")
    fast.freeze()
    await run_out(spare, ann)  # A node finishes one round of removals before it begins the next.
    fast.thaw()
    await catch_up(room, ann, bob)
    await play_move(room, ann, bob)  # A timer is stored.
    assert [card["id"] for card in (await bob.ask("rooms"))["rooms"]] == [room]

    await run_out(room, ann)
    await bob.wait_frame("gone", room=room)
    assert (await bob.ask("rooms"))["rooms"] == []
    await eventually(lambda: not of_rooms(store.call("KEYS", "*")))
    for node in (slow, fast):
        await gauge_reaches(node, "astragal_rooms", 0)


async def test_a_room_that_expires_before_its_commit_arrives_leaves_nothing(start_node, connect, store, link):
    client = await connect(start_node("--waiting-ttl", "0.1", redis_url=link.url))
    link.delay = 0.15
    room = await client.create("ur", {"listed": True})
    await client.wait_frame("gone", room=room)
    await eventually(lambda: not of_rooms(store.call("KEYS", "*")))


@pytest.mark.parametrize(
    "moment", ["before it reads", "while its commit is on the way", "once it has committed"]
)
async def test_a_node_is_frozen_during_requests_that_are_then_retried_elsewhere(
    start_node, connect, store, link, prefix, moment
):
    sleeper, other = start_node(redis_url=link.url), start_node(redis_url=store.url)
    asleep, rival = await connect(sleeper), await connect(other)
    board = await start_scoreboard(asleep, rival)
    awake = await connect(other, token=asleep.token)
    await awake.join(board)

    requests = {
        "create": {"game": "ur", "key": "c"},
        "quickplay": {"game": "ur", "key": "q"},
        "act": {"room": board, "action": STEP, "key": "a", "seen": asleep.seq[board]},
    }
    for type, fields in requests.items():
        trap = None
        if moment == "before it reads":
            sleeper.freeze()
        else:
            trap = link.trap("\r\ncommit", reply=moment == "once it has committed")
        first_try = asyncio.create_task(asleep.request(type, **fields))
        if trap:
            await eventually(lambda trap=trap: trap.sprung)
            sleeper.freeze()

        retried = await awake.ask(type, **fields)
        if type == "act":
            for _ in range(20):  # More than the keys that a room remembers.
                await act_once(awake, board)
        else:
            partner = {"room": retried["room"]} if type == "create" else {"game": "ur"}
            await rival.ask("join" if type == "create" else "quickplay", **partner)
            await play_to_the_end(retried["room"], rival, awake)

        if trap:
            trap.release()
        sleeper.thaw()
        late = await first_try
        if late["type"] == "error":
            assert late["code"] in ("unavailable", "stale")
            late = await asleep.request(type, **fields)
        if type == "act":
            assert late.get("code") == "stale" or late["seq"] == retried["seq"]
        else:
            assert (late["room"], late["seat"]) == (retried["room"], 0)

    await act_once(rival, board)
    await catch_up(board, asleep, awake, rival)
    assert scores(asleep, board) == scores(rival, board) == [21, 1]
    assert len(store.call("KEYS", f"{prefix}:*:room:*")) == 3
    assert_told_only(await history(other, board), asleep, board)
