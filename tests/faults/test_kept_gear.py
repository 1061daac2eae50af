"""No coin is made or lost, wherever a node is frozen or killed."""

import asyncio
import contextlib
import random

import pytest
from websockets.exceptions import ConnectionClosed

from tests.faults.test_merging import steps_of, wait_apart
from tests.faults.test_redis_urls import add_documented_user
from tests.support.backend import BACKEND, post
from tests.support.gear import KEPT, buy, do, gear, grant, path, purse, shop_node, stored_for, token_of
from tests.support.http import get
from tests.support.redis_servers import Cluster
from tests.support.waiting import eventually


@pytest.fixture
def sound(run, store, prefix):
    return run(shop_node(store.url, prefix))


@pytest.fixture
def doomed(run, link, prefix):
    return run(shop_node(link.url, prefix))


async def test_a_node_that_is_frozen_between_the_loan_and_the_seat_seats_nobody(link, sound, doomed, connect):
    async def freeze(player, *request, **fields):
        await grant(sound, player, money=2)
        late, prompt = (
            await connect(doomed, token=token_of(player)),
            await connect(sound, token=token_of(player)),
        )
        trap = link.trap("swap_gear", reply=True)
        sitting = asyncio.create_task(late.request(*request, **fields))
        await eventually(lambda: trap.sprung)
        await eventually(lambda: stored_for(link.server.client(), sound.prefix, player).get("lent"))
        doomed.freeze()
        room = await prompt.create("shop", KEPT | {"players": 1})
        await do(prompt, room, buy("pick"))
        trap.release()
        doomed.thaw()
        assert (await sitting)["code"] == "unavailable"
        assert (await late.request(*request, **fields))["reason"] == "gear_in_use"
        await do(prompt, room, "resign")
        joined = await late.ask(*request, **fields)
        kit = joined["state"]["gear"][joined["seat"]]
        assert (kit["money"], kit["levels"]["pick"]) == (0, 1)

    await freeze("joins", "join", room=await (await connect(sound)).create("shop", KEPT))
    await freeze("creates", "create", game="shop", options=KEPT | {"players": 1}, key="k")


async def test_a_node_is_killed_at_each_step(store, link, sound, doomed, connect):
    async def kill(marker, stored, request):
        trap = link.trap(marker, reply=stored)
        task = asyncio.create_task(request)
        await eventually(lambda: trap.sprung)
        doomed.kill()
        trap.cut()
        await asyncio.gather(task, return_exceptions=True)

    await kill("swap_gear_once", True, post(doomed, f"{path('ada')}/grants", {"money": 5}, "once"))
    await grant(sound, "ada", key="once", money=5)
    ada, host = await connect(sound, token=token_of("ada")), await connect(sound)
    for total, is_seated in [(6, False), (7, True)]:
        doomed.start()
        room = await host.create("shop", KEPT)
        await kill('"loans"', is_seated, (await connect(doomed, token=ada.token)).join(room))
        await ada.join(room)
        await do(ada, room, "dig", "resign")
        assert await purse(sound, "ada") == (total, None)

    doomed.start()
    room = await host.create("shop", KEPT)
    await (late := await connect(doomed, token=ada.token)).join(room)
    await do(late, room, buy("pick"))
    await kill('"returned"', True, late.act(room, "resign"))
    await eventually(lambda: "lent" not in stored_for(store.client(), sound.prefix, "ada"))
    assert await purse(sound, "ada") == (5, None)


async def test_a_waiter_who_sits_elsewhere_while_being_moved_loses_the_seat(link, sound, doomed, connect):
    asked = {"game": "shop", "options": KEPT, "key": "k"}
    stays, goes = await wait_apart(connect, (sound, doomed), asked)
    twin = await connect(sound, token=goes.token)
    trap = link.trap('"type":"moving"', reply=True)
    await goes.ask("quickplay", **asked, follow=True)
    await eventually(lambda: steps_of(sound, goes.room))  # A node with no member there does not move them.
    elsewhere = await twin.create("shop", KEPT)
    assert trap.sprung
    doomed.kill()
    trap.cut()
    await twin.join(goes.room, as_="spectator")
    await twin.until(lambda: twin.state[goes.room]["room"]["seats"] == [None, None])
    assert await steps_of(sound, goes.room) == ["moving", "reopened"]
    assert (await purse(sound, goes.player), await purse(sound, stays.player)) == (
        (0, elsewhere),
        (0, stays.room),
    )


async def test_on_a_cluster_as_the_documented_user_every_purse_follows_from_the_records(run, connect):
    cluster, dice, rooms = run(Cluster()), random.Random(1), set()
    url, *_ = map(add_documented_user, cluster.servers)
    nodes, players = [run(shop_node(url, "astragal")) for _ in range(2)], ("ada", "bo", "cy")
    granted, plays = dict.fromkeys(players, 0), 0

    async def play(node, player):
        nonlocal plays
        client = await connect(node, token=token_of(player))
        with contextlib.suppress(ConnectionClosed):
            while plays < 40:
                joined = await client.request("create", game="shop", options=KEPT | {"players": 1})
                if joined["type"] == "error":
                    assert joined.get("reason") == "gear_in_use" or joined["code"] == "unavailable"
                    room = joined["message"].partition("in use in room ")[2].partition(" ")[0]
                    if not room or nodes[1].running:
                        continue
                rooms.add(room := joined.get("room") or room)
                for action in dice.choices(["dig", "dig", buy("pick"), buy("lamp")], k=3):
                    await client.act(room, action)
                await grant(nodes[0], player, money=1)
                granted[player] += 1
                await client.act(room, "resign")
                if (plays := plays + 1) == 20:
                    nodes[1].kill()

    await asyncio.gather(*(play(node, player) for node in nodes for player in players))
    for player in players:
        client = await connect(nodes[0], token=token_of(player))
        while room := (await gear(nodes[0], player))["lent_to"]:
            if (await client.act(room, "resign"))["type"] == "update":
                rooms.add(room)
    purses = dict(granted)
    for room in rooms:
        record = (await get(f"{nodes[0].http}/api/rooms/{room}/record")).json()
        for update in record["updates"]:
            dug = update.get("command", {}).get("action") == {"type": "dig"}
            purses[record["room"]["host"]] += dug - sum(event.get("cost", 0) for event in update["events"])
    assert {player: (await purse(nodes[0], player))[0] for player in players} == purses

    cup = {"game": "tournament", "options": {"players": 2, "rated": True}, "start": True}
    made = await post(nodes[0], "rooms", cup | {"seats": [{"player": "ada"}, {"player": "bo"}]})
    for player in ("ada", "bo"):
        client = await connect(nodes[0], token=token_of(player))
        match = (await client.join(made.json()["id"]))["state"]["game"]["pairings"][0]["room"]
        await client.join(match)
    await do(client, match, "resign")

    async def ladder():
        return [
            row["player"] for row in (await get(f"{nodes[0].http}/api/leaderboards/ur")).json()["players"]
        ]

    assert await eventually(ladder) == ["ada", "bo"]
    await get(f"{nodes[0].http}/api/players/ada", method="DELETE", token=BACKEND)
    assert (await ladder(), await purse(nodes[0], "ada")) == (["bo"], (0, None))
    for server in cluster.servers:
        assert {entry["object"] for entry in server.client().acl_log()} <= {"config|get"}
