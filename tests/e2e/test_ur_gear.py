"""Ur's gear through real nodes."""

import asyncio

from tests.support import nodes
from tests.support.client import play_move, start_ur
from tests.support.play import raced_rounds
from tests.support.ur import EXAMPLE_GEAR, buy, take_up


def mover_of(room, *clients):
    return next(client for client in clients if client.seat(room) == client.state[room]["game"]["turn"])


async def come_back(connect, node, room, *clients):
    returned = [await connect(node, token=client.token) for client in clients]
    for client in returned:
        await client.join(room)
    return returned


async def test_the_hand_and_a_running_charge_survive_a_kill(start_node, connect):
    node = start_node()
    players = await connect(node), await connect(node)
    room = await start_ur(*players, gear={"money": 100, "rep": 50})
    mover = mover_of(room, *players)
    seat = mover.seat(room)
    for errand in take_up("shield"):
        await mover.ask("act", room=room, action=errand)
    before = mover.state[room]
    node.kill()
    node.restart()

    players = await come_back(connect, node, room, *players)
    assert players[0].state[room] == before
    gear = before["gear"][seat]
    assert (gear["hand"], gear["charges"]["shield"]["running"]) == ("shield", True)
    after = (await play_move(room, *players))["state"]
    plies = after["game"]["ply"] - before["game"]["ply"]
    left = max(gear["charges"]["shield"]["left"] - plies, 0)
    assert after["gear"][seat]["charges"]["shield"] == {"left": left, "running": left > 0}


async def test_a_room_keeps_its_catalogue_on_a_node_with_another(start_node, connect):
    first, second = start_node("--gear", EXAMPLE_GEAR), start_node()
    players = await connect(first), await connect(first)
    room = await start_ur(*players, gear={"money": 10})
    first.kill()

    players = await come_back(connect, second, room, *players)
    mover = mover_of(room, *players)
    assert (await mover.act(room, buy("torch")))["reason"] == "unknown_kind"
    assert 115 in (await mover.act(room, buy("net")))["state"]["game"]["purse"]
    fresh = await start_ur(*players, gear=True)
    assert "torch" in players[0].state[fresh]["gear"][0]["levels"]


def test_a_bad_catalogue_stops_the_start(redis_url, tmp_path):
    path = tmp_path / "gear.toml"
    path.write_text(EXAMPLE_GEAR.read_text().replace("cost = [25]", "cost = [-25]"))
    message = nodes.refusal("serve", "--port", 0, "--redis-url", redis_url, "--gear", path)
    assert f"{path}: kind 'censer': cost[0] must be 0 or more" in message


async def test_money_spent_through_two_nodes_at_once_is_spent_once(start_node, connect):
    first, second = start_node("--gear", EXAMPLE_GEAR), start_node("--gear", EXAMPLE_GEAR)
    players = await connect(first), await connect(first)
    twins = [await connect(second, token=player.token) for player in players]
    async for _ in raced_rounds((first, second), 20):
        room = await start_ur(*players, gear={"money": 25})
        mover = mover_of(room, *players)
        seat = mover.seat(room)
        await twins[seat].join(room)
        replies = await asyncio.gather(mover.act(room, buy("net")), twins[seat].act(room, buy("censer")))
        refused, accepted = sorted(replies, key=lambda reply: reply["type"])
        assert (refused["reason"], accepted["type"]) == ("money", "update")
        gear = (await mover.join(room))["state"]["gear"][seat]
        assert (gear["money"], sum(gear["levels"].values())) == (25 - accepted["events"][0]["cost"], 1)


async def test_a_bot_shops_and_plays_a_game_with_gear_to_its_end(server, connect):
    person = await connect(server)
    room = await person.create("ur", {"bot": "easy", "gear": {"money": 40, "rep": 10}})
    while True:
        await person.until(lambda: person.state[room]["game"]["turn"] != 1)
        if person.state[room]["room"]["result"]:
            break
        await play_move(room, person)
    assert {event["seat"] for event in person.events(room, "gear_bought")} == {1}
    assert person.state[room]["room"]["result"]["how"] == "home"
