"""Calls and rooms that a game asks for, on real nodes."""

import json

import msgspec
import pytest

from astragal import Server
from astragal.api.limits import Allowance
from astragal.node import children
from astragal.node.errands import Errands
from astragal.refusal import Refused
from astragal.room import answering
from astragal.room.acting import Act
from astragal.room.state import Child
from astragal_client import Client, IllegalAction
from tests.e2e.games import serving
from tests.e2e.games.worldly import Asker, Verdict
from tests.support.http import get
from tests.support.nodes import Node, fresh_prefix, run_astragal
from tests.support.races import expire
from tests.support.waiting import eventually

GAMES = serving(Asker, Verdict)


@pytest.fixture(scope="module")
def server(redis_url):
    with Node(*GAMES, redis_url=redis_url, prefix=fresh_prefix()) as node:
        yield node


async def started(client):
    room = await client.create("asker")
    await room.start()
    return room


def ask(function, *arguments, name="it", **fields):
    return {"type": "ask", "name": name, "function": function, "arguments": arguments, **fields}


async def heard(room, count=1):
    await eventually(lambda: room.state["game"]["answers"] >= count)
    return room.state["game"]["heard"]


async def test_an_answer_reaches_the_game_and_no_record(server):
    async with Client(server.url) as ada:
        room = await started(ada)
        await room.act(ask("fail", "raise"))
        await heard(room)
        await room.act(ask("stubborn", name="slow", timeout=0.3))
        assert await heard(room, 2) == [
            ["it", None, "LookupError: no such word"],
            ["slow", None, "timeout: no answer in 0.3 s"],
        ]
        await room.resign()
        record = json.dumps(await room.record())
        assert "stubborn" in record and "no such word" not in record


async def test_a_slow_answer_does_not_count_for_the_next_request_of_its_name(server, tmp_path):
    async def both_answer():
        """After a stall the node may have called off the first."""
        room = await started(ada)
        mark = tmp_path / room.id
        await room.act(ask("slow", str(mark)))
        await eventually(mark.exists)
        await room.act(ask("after_slow", str(mark)))
        answers = await heard(room)
        return answers != [["it", "alone", None]] and answers

    async with Client(server.url) as ada:
        assert await eventually(both_answer) == [["it", "second", None]]


async def test_an_answer_that_the_game_fails_to_take_is_kept(server):
    async with Client(server.url) as ada:
        room = await started(ada)
        await room.act({"type": "sulk", "on": True})
        await room.act(ask("echo", "kept"))
        await eventually(
            lambda: server.log().count(f"room {room.id}: the game 'asker' failed: on_result") > 1
        )
        await room.act({"type": "sulk", "on": False})
        assert await heard(room) == [["it", "kept", None]]


async def test_a_last_command_can_call(server, tmp_path):
    async with Client(server.url) as ada:
        room = await started(ada)
        await room.act(ask("once_there", str(tmp_path), last=True))
        await eventually(lambda: list(tmp_path.iterdir()))
        (tmp_path / "go").touch()
        assert room.result["how"] == "asked"


async def test_a_call_runs_on_one_node_until_that_is_killed(start_node, tmp_path):
    nodes = {node.pid: node for node in (start_node(*GAMES), start_node(*GAMES))}
    async with Client([node.url for node in nodes.values()]) as ada:
        room = await started(ada)
        asked = await room.act(ask("once_there", str(tmp_path)))
        await room.until(lambda: room.seq >= asked.seq + 2)  # Taken, and its lease renewed.
        ((pid, key),) = (mark.name.split() for mark in tmp_path.iterdir())
        nodes.pop(int(pid)).kill()
        (tmp_path / "go").touch()
        assert await heard(room) == [["it", key, None]]
        assert (tmp_path / f"{next(iter(nodes))} {key}").exists()


async def test_a_room_is_reserved_for_its_players_and_its_result_comes_back(server):
    async with Client(server.url) as ada, Client(server.url) as bob, Client(server.url) as cy:
        room = await ada.create("asker")
        await bob.join(room.id)
        await room.act({"type": "open", "game": "verdict"})
        match = await ada.join(room.state["game"]["room"])
        assert (match.seat, match.state["room"]["reserve"]) == (1, [bob.player, ada.player])
        assert (await cy.join(match.id)).seat is None
        with pytest.raises(IllegalAction, match="another room has arranged"):
            await match.start(fill="easy")
        await (await bob.join(match.id)).act({"type": "end", "winners": [1]})
        assert await heard(room) == [["room", {"winners": [1], "how": "said"}, None]]


async def test_a_room_that_cannot_be_opened_or_is_deleted_is_an_error(server):
    async with Client(server.url) as ada, Client(server.url) as bob:
        room = await ada.create("asker")
        await bob.join(room.id)
        await room.act({"type": "open", "game": "ur", "options": {"first_to": 0}})
        assert "first_to" in (await heard(room))[0][2]
        await room.act({"type": "open", "game": "ur"})
        match = await ada.join(room.state["game"]["room"])
        run_astragal("rooms", "delete", match.id, "--redis-url", server.redis_url, "--prefix", server.prefix)
        assert (await heard(room, 2))[1] == ["room", None, "the room has expired, or was deleted"]


async def test_rooms_count_against_their_parents_address_and_one_that_expires_is_an_error(
    start_node, connect
):
    node = start_node(*GAMES, "--rate-limit", 100, "--address-rooms", 2)
    async with Client(node.url) as ada, Client(node.url) as bob:
        room = await ada.create("asker")
        await bob.join(room.id)
        await room.act({"type": "open", "game": "verdict"})
        child = room.state["game"]["room"]

        async def is_open():
            return (await get(f"{node.http}/api/rooms/{child}/record")).status == 200

        await eventually(is_open)
        expire(node, child)
        assert await heard(room) == [["room", None, "the room has expired, or was deleted"]]
        refusal = await (await connect(node)).request("create", game="verdict")
        assert refusal["code"] == "rate_limited"


async def test_finding_a_room_already_open_takes_no_allowance(redis_url, prefix):
    """As a joiner does who came a moment before the node opened it."""
    async with Server(games=[Asker, Verdict], redis_url=redis_url, prefix=prefix) as server:
        node, child = server._gateway.node, Child("verdict", {}, ())
        room = node.rooms.live[(await server.rooms.create("asker"))["id"]]
        parent = msgspec.structs.replace(room.cache.room.config, origin="home")
        node.context.new_rooms = Allowance(1e-6, 1, "one room")
        node.context.new_rooms.charge("home", 2)
        async with room.queue:
            await children.create(node.context, room, parent, child)
        with pytest.raises(Refused, match="one room"):
            await children.create(node.context, node.rooms.live.open("0" * 16), parent, child)


async def test_a_parent_finds_the_end_that_it_was_not_told_and_opens_no_room_twice(
    redis_url, prefix, monkeypatch
):
    """As when its node dies before noting that the room is open, and a failover loses the event."""

    async def lose(*_):
        return True

    monkeypatch.setattr(Errands, "tell_parent", lose)
    monkeypatch.setattr(Errands, "_note", lose)
    monkeypatch.setattr(answering, "LEASE", 1.5)
    async with Server(games=[Asker, Verdict], redis_url=redis_url, prefix=prefix, waiting_ttl=0.2) as server:
        seats = [{"player": "ada"}, {"player": "bob"}]
        room = (await server.rooms.create("asker", seats=seats, meta="cup", start=True))["id"]
        await server._gateway.rooms.act(room, Act("ada", {"type": "open", "game": "verdict"}))

        async def answers():
            return (await server.rooms.get(room))["state"]["game"]["answers"]

        assert await eventually(answers) == 1
        events = [event for event in (await server.rooms.events())["events"] if event.get("parent") == room]
        assert [(event["type"], event["meta"]) for event in events] == [
            ("created", "cup"),
            ("expired", "cup"),
        ]
