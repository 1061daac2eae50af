"""Faults that come from games: players who act at once, secrets, and an author's mistakes."""

import asyncio
import base64
import hashlib
import itertools
import json
import re

import jwt
import pytest
import redis

from tests.e2e.games import serving
from tests.e2e.games.authored import Shop
from tests.e2e.games.troubled import HIDDEN, SECRET, WHISPER, Clumsy, Vault
from tests.support.http import get
from tests.support.nodes import Node, fresh_prefix
from tests.support.play import raced_rounds
from tests.support.waiting import eventually


def do(what):
    return {"type": "do", "what": what}


async def test_simultaneous_scores_from_two_nodes_all_land_in_one_order(start_node, connect):
    nodes = [start_node(), start_node()]
    clients = [await connect(nodes[seat % 2]) for seat in range(8)]
    room = await clients[0].create("scoreboard", {"players": 8})
    for client in clients[1:]:
        started = (await client.join(room))["seq"]

    rounds = 0
    async for _ in raced_rounds(nodes, 25):
        rounds += 1
        adds = [
            client.act(room, {"type": "add", "values": [seat + 1]}) for seat, client in enumerate(clients)
        ]
        for seat, reply in enumerate(await asyncio.gather(*adds)):
            assert [(event["type"], event["seat"]) for event in reply["events"]] == [("scored", seat)]

    last, histories = started + 8 * rounds, []
    for client in clients:
        await client.wait_seq(room, last)
        updates = [update for update in client.received("update", room) if update["seq"] > started]
        assert [update["seq"] for update in updates] == list(range(started + 1, last + 1))
        assert sum("id" in update for update in updates) == rounds
        assert [entry["score"] for entry in client.state[room]["scores"]] == [rounds * n for n in range(1, 9)]
        histories.append([(update["version"], update["events"]) for update in updates])
    assert histories == [histories[0]] * 8


async def test_money_is_spent_once_through_two_nodes(start_node, connect):
    nodes = [start_node(*serving(Shop)) for _ in range(2)]
    here = await connect(nodes[0])
    there = await connect(nodes[1], token=here.token)
    async for _ in raced_rounds(nodes, 20):
        room = await here.create("shop")
        await there.join(room)
        replies = await asyncio.gather(
            here.act(room, {"type": "buy", "kind": "lamp"}), there.act(room, {"type": "buy", "kind": "rope"})
        )
        assert sorted(reply.get("reason", "bought") for reply in replies) == ["bought", "money"]
        kit = (await here.join(room))["state"]["gear"][0]
        assert (kit["money"], sum(kit["levels"].values()), sum(kit["pack"].values())) == (5, 1, 1)


def stored_seed(node, room, commitment):
    """The room's seed, found in Redis by its commitment."""
    with redis.Redis.from_url(node.redis_url) as store:
        keys = [key for key in store.scan_iter(f"{node.prefix}*{room}*") if store.type(key) == b"hash"]
        stored = b" ".join(value for key in keys for value in store.hvals(key))
    seed = base64.b64decode(re.search(rb'"seed":"([^"]+)"', stored)[1])
    assert hashlib.sha256(seed).hexdigest() == commitment
    return seed


async def test_a_planted_marker_reaches_nobody_else(start_node, connect):
    secret = "a-signing-secret-of-at-least-32-bytes"
    nodes = [start_node(*serving(Vault), env={"ASTRAGAL_SECRET": secret}) for _ in range(2)]
    ada, bo, watcher = await connect(nodes[0]), await connect(nodes[1]), await connect(nodes[0])
    room = await ada.create("vault", {"listed": True})
    await bo.join(room)
    await watcher.join(room)
    seed = stored_seed(nodes[0], room, ada.state[room]["room"]["commitment"])

    for client, what in itertools.product((ada, bo), ("play", "refuse", "raise", "spoil", "play")):
        await client.act(room, do(what), key=what)
        await watcher.act(room, do(what))
    await ada.request("hello", token=ada.token + "x")
    await (await connect(nodes[0], hello=False)).request("hello", token=bo.token + "x")
    assert [entry["id"] for entry in (await watcher.ask("rooms"))["rooms"]] == [room]
    pages = [await get(f"{nodes[1].http}/api/rooms")]
    logs = "".join(node.log() for node in nodes)

    # An exception that quotes hidden state may reach the operator's log, but never a member.
    assert (await bo.act(room, do("quote")))["code"] == "internal"
    await ada.act(room, do("end"))
    assert (await watcher.wait_event(room, "finished"))["seed"] is None
    await bo.wait_event(room, "finished")
    admin = jwt.encode({"sub": "operator", "admin": True}, secret)
    for path in (f"/api/rooms/{room}/record", "/api/results", f"/r/{room}", "/metrics"):
        pages.append(await get(nodes[1].http + path, token=admin))
    assert [page.status for page in pages] == [200] * 5
    assert all(room in page.text for page in pages[:3])

    own = {
        ada: [SECRET.format(0), WHISPER.format(0), ada.token],
        bo: [SECRET.format(1), WHISPER.format(1), bo.token],
        watcher: [watcher.token],
    }
    markers = [HIDDEN, seed.hex(), base64.b64encode(seed).decode(), repr(seed), admin, secret]
    markers += itertools.chain(*own.values())

    def found(text):
        return [marker for marker in markers if marker in text]

    for client, expected in own.items():
        assert found(json.dumps(client.frames)) == expected
        for node in nodes:
            resumed = await connect(node, token=client.token)
            await resumed.join(room, since=0)
            assert found(json.dumps(resumed.frames)) == expected
    assert found("".join(page.text for page in pages)) == []
    assert "the lock jammed" in logs
    assert found(logs) == []
    assert found("".join(node.log() for node in nodes)) in ([], [HIDDEN])


@pytest.fixture(scope="module")
def clumsy(redis_url):
    with Node(*serving(Clumsy), redis_url=redis_url, prefix=fresh_prefix()) as node:
        yield node


@pytest.mark.parametrize(
    ("mistake", "told", "logged"),
    [
        ("raise", "act() raised RuntimeError", "act tripped"),
        ("exit", "act() raised SystemExit", "sys.exit(1)"),
        ("recurse", "act() raised RecursionError", "maximum recursion"),
        ("interrupt", "act() raised KeyboardInterrupt", "KeyboardInterrupt"),
        ("cancel", "act() raised CancelledError", "CancelledError"),
        ("view_raises", "view() raised RuntimeError", "view tripped"),
        ("view_draws", "view() raised RuntimeError", "only read the table"),
        ("view_object", "view() must return a dict that JSON can hold", "type object"),
        ("object", "`notes` would not come back from JSON", "`notes`"),
        ("tuple", "`notes` would not come back from JSON", "`notes`"),
        ("nan", "`notes` would not come back from JSON", "`notes`"),
        ("cycle", "`notes` would not come back from JSON", "`notes`"),
        ("event", "act() raised TypeError", "type object"),
        ("reserved", "act() raised ValueError", "may not emit `finished`"),
        ("turn", "act() raised TypeError", "takes a list of seats"),
        ("scores", "act() raised TypeError", "return one from scoring()"),
    ],
)
async def test_an_authors_mistake_fails_that_request_alone(mistake, told, logged, clumsy, connect):
    ada, neighbour = await connect(clumsy), await connect(clumsy)
    room, next_door = await ada.create("clumsy"), await neighbour.create("clumsy")
    good = await ada.act(room, do("well"))
    before, earlier_log = ada.state[room], len(clumsy.log())

    failed, beside = await asyncio.gather(ada.act(room, do(mistake)), neighbour.act(next_door, do("well")))
    assert (failed["code"], beside["type"]) == ("internal", "update")
    assert told in failed["message"]
    await eventually(lambda: logged in clumsy.log()[earlier_log:])

    joined = await ada.join(room, since=good["seq"])
    assert (joined["state"], joined["version"], joined["updates"]) == (before, good["version"], [])
    after = await ada.act(room, do("well"))
    assert (after["seq"], len(after["state"]["game"]["notes"])) == (good["seq"] + 1, 2)


async def test_a_slow_action_is_committed_and_logged(start_node, connect):
    node = start_node(*serving(Clumsy), "--game-timeout", "60")
    ada = await connect(node)
    assert (await ada.act(await ada.create("clumsy"), do("dawdle")))["type"] == "update"
    assert "act() of the game 'clumsy' is slow" in node.log()


async def test_an_endless_action_is_interrupted(start_node, connect):
    node = start_node(*serving(Clumsy), "--game-timeout", "0.5")
    ada = await connect(node)
    room = await ada.create("clumsy")
    assert "act() raised GameTimeout" in (await ada.act(room, do("spin")))["message"]
    assert (await ada.act(room, do("well")))["seq"] == 2


async def test_a_setup_that_raises_leaves_nothing_half_made(clumsy, connect):
    ada, bo = await connect(clumsy), await connect(clumsy)
    options = {"setup_raises": True, "listed": True}
    failed = await ada.request("create", game="clumsy", options=options)
    assert (failed["code"], "setup() raised RuntimeError" in failed["message"]) == ("internal", True)
    assert (await ada.ask("rooms"))["rooms"] == []

    room = await ada.create("clumsy", {**options, "players": 2})
    assert (await bo.request("join", room=room))["code"] == "internal"
    watched = await bo.join(room, as_="spectator")
    assert (watched["seq"], watched["state"]["room"]["seats"][1]) == (1, None)


async def test_a_timer_that_keeps_failing_backs_off(start_node, connect):
    node = start_node(*serving(Clumsy))
    ada = await connect(node)
    room = await ada.create("clumsy")
    lit = await ada.act(room, do("timer"))

    def tries():
        return [float(at) for at in re.findall(r"^fuse at (\S+)$", node.log(), re.M)]

    await eventually(lambda: len(tries()) >= 3)
    first, second, third = tries()[:3]
    assert second - first >= 0.9
    assert third - second >= 1.9
    assert "timer tripped" in node.log()
    assert (await get(f"{node.http}/api/rooms/{room}/record")).json()["updates"][-1]["seq"] == lit["seq"]
    assert (await ada.act(await ada.create("clumsy"), do("well")))["type"] == "update"
