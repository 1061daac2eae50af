"""Quickplay's `follow`: waiters in separate rooms come together, whatever happens on the way."""

import asyncio

import pytest

from astragal.api.tokens import issue
from astragal.verify import verify
from tests.support.http import get
from tests.support.proxy import Proxy
from tests.support.waiting import eventually

SECRET = "secret" * 6
# What a node sends to Redis as it commits the first two steps of a move.
DEPART, ARRIVE = '"type":"moving"', '"merged_from"'


def ur(first_to):
    return {"game": "ur", "options": {"first_to": first_to}, "key": "k"}


async def drop_out(client, node):
    await client.drop()

    async def is_missed():
        return client.room not in (await get(f"{node.http}/api/rooms?status=waiting")).text

    await eventually(is_missed)


async def wait_apart(connect, nodes, asked, follow=False):
    """A waiter on each node, in rooms of rising id: each asked while the others had dropped out."""
    away, back = [], []
    for node in nodes:
        away.append(client := await connect(node))
        client.room = (await client.ask("quickplay", **asked, follow=follow))["room"]
        await drop_out(client, node)
    for node, waiter in zip(nodes, sorted(away, key=lambda waiter: waiter.room), strict=True):
        back.append(client := await connect(node, token=waiter.token))
        client.room = waiter.room
    await asyncio.gather(*(client.join(client.room) for client in back))
    return back


async def record_of(node, room):
    return (await get(f"{node.http}/api/rooms/{room}/record")).json()


async def steps_of(node, room):
    events = [event for update in (await record_of(node, room))["updates"] for event in update["events"]]
    return [event["type"] for event in events if event["type"] in ("moving", "reopened", "merged")]


async def together(node, *waiters):
    """The room in which they come to sit, once each, while their other rooms have finished."""

    async def one_room_left():
        records = [await record_of(node, waiter.room) for waiter in waiters]
        return [record["room"]["next"] for record in records].count(None) == 1 and records

    records = await eventually(one_room_left)
    for record in records:
        verify(record)
        if record["room"]["next"] is None:
            kept = (await record_of(node, record["room"]["id"]))["room"]
        else:
            assert record["room"]["result"] == {"winners": [], "how": "merged"}
    assert sorted(seat["player"] for seat in kept["seats"] if seat) == sorted(w.player for w in waiters)
    return kept


async def test_a_waiter_who_follows_is_moved_to_the_other(start_node, connect):
    nodes = [start_node(env={"ASTRAGAL_SECRET": SECRET}) for _ in range(2)]

    async def pair(asked, who_follows):
        stays, goes = await wait_apart(connect, nodes, asked, follow=who_follows == "both")
        if who_follows == "lower id":
            stays, goes = goes, stays
        if who_follows != "both":
            await goes.ask("quickplay", **asked, follow=True)
        kept = await together(nodes[0], stays, goes)
        assert (kept["id"], kept["status"]) == (stays.room, "playing")
        assert (await goes.wait_event(goes.room, "merged"))["room"] == stays.room
        again = await goes.ask("quickplay", **asked, follow=True)
        assert (again["room"], again["seat"]) == (stays.room, 1)

    await asyncio.gather(pair(ur(1), "lower id"), pair(ur(2), "higher id"), pair(ur(3), "both"))
    results = await get(f"{nodes[0].http}/api/results", token=issue(SECRET, "backend", admin=True))
    assert results.json()["results"] == []
    assert (await get(f"{nodes[0].http}/api/rooms?status=finished")).json()["rooms"] == []


async def test_four_who_wait_apart_for_a_game_of_four_come_to_play_it(start_node, connect):
    nodes = [start_node(), start_node()] * 2
    asked = {"game": "scoreboard", "options": {"players": 4}}
    waiters = await wait_apart(connect, nodes, asked, follow=True)

    async def follow(client, room):
        await client.until(lambda: client.state[room]["room"]["status"] != "waiting")
        if onward := client.state[room]["room"]["next"]:
            await client.join(onward)
            return await follow(client, onward)
        return room

    rooms = await asyncio.gather(*(follow(client, client.room) for client in waiters))
    assert set(rooms) == {(await together(nodes[0], *waiters))["id"]}


async def test_two_waiters_who_are_moved_towards_each_other_meet(run, store, start_node, connect):
    async def is_raced(asked):
        links = run(Proxy(store)), run(Proxy(store))
        nodes = [start_node(redis_url=link.url) for link in links]
        low, high = await wait_apart(connect, nodes, asked)
        departure, arrival = links[0].trap(DEPART), links[1].trap(ARRIVE)
        await low.ask("quickplay", **asked, follow=True)
        await eventually(lambda: departure.sprung)
        await high.ask("quickplay", **asked, follow=True)
        await eventually(lambda: arrival.sprung or high.events(high.room, "started"))
        departure.release()
        await low.until(lambda: low.events(low.room, "moving") or low.events(low.room, "started"))
        arrival.release()
        assert (await together(nodes[0], low, high))["status"] == "playing"
        steps = [await steps_of(nodes[0], client.room) for client in (low, high)]
        return all(each[:2] == ["moving", "reopened"] for each in steps)

    for attempt in range(1, 6):  # On a slow machine a timer may settle one move before the other begins.
        if await is_raced(ur(attempt)):
            return
    pytest.fail("the two rooms were never moving at once")


async def test_a_move_outlives_its_node(store, link, start_node, connect):
    survivor = start_node(redis_url=store.url)
    for number, (step, stored) in enumerate([(DEPART, True), (ARRIVE, False), (ARRIVE, True)], 1):
        doomed = start_node(redis_url=link.url)
        stays, goes = await wait_apart(connect, (survivor, doomed), ur(number))
        trap = link.trap(step, reply=stored)
        await goes.ask("quickplay", **ur(number), follow=True)
        await eventually(lambda trap=trap: trap.sprung)
        doomed.kill()
        trap.cut()
        assert (await together(survivor, stays, goes))["status"] == "playing"
        back = await connect(survivor, token=goes.token)
        assert (await back.ask("quickplay", **ur(number), follow=True))["room"] == stays.room
