import asyncio
import json
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from astragal.services.players import news
from astragal.store.players import Restriction
from astragal_client import BadRequest, Client, Forbidden
from tests.players.conftest import SECRET
from tests.support.client import start_ur
from tests.support.http import get
from tests.support.redis_servers import RedisServer
from tests.support.waiting import eventually


def chat(text):
    return {"type": "chat", "text": text}


async def test_a_ban_reaches_every_node_and_route_until_it_is_lifted(nodes, backend, sign_in, connect):
    ann, bob = await sign_in(nodes[0], "Ann"), await sign_in(nodes[1], "Bob")
    elsewhere = await connect(nodes[1], token=ann.token)
    room = await start_ur(ann, bob, private=True)
    await backend.ban("backend")  # A player may have the id that is in the backend's token.
    await backend.create("ur")
    await backend.ban(ann.player, reason="cheating")
    for client in (ann, elsewhere):
        assert (await client.wait_closed(), client.socket.close_reason) == (1008, "banned")

    again = await connect(nodes[1], hello=False)
    refusal = await again.request("hello", token=ann.token)
    assert (refusal["code"], refusal["reason"]) == ("forbidden", "banned")
    assert refusal["message"] == "you are banned: cheating"
    assert (await again.request("games"))["code"] == "unauthorized"
    routes = [f"players/{quote(ann.player, safe='')}/rooms", f"rooms/{room}/record"]
    for route in routes:
        answer = await get(f"{nodes[1].http}/api/{route}", token=ann.token)
        assert (answer.status, answer.json()["reason"]) == (403, "banned")
    await bob.ask("ping")

    await backend.unban(ann.player)
    await again.hello(token=ann.token)
    for route in routes:
        assert (await get(f"{nodes[1].http}/api/{route}", token=ann.token)).status == 200


async def test_a_ban_for_a_time_ends_by_itself(nodes, backend, connect):
    guest, again = await connect(nodes[0]), await connect(nodes[0], hello=False)
    await backend.ban(guest.player, seconds=3600)
    assert " s more" in (await again.request("hello", token=guest.token))["message"]
    await backend.ban(guest.player, seconds=0.05)

    async def is_welcome():
        return (await again.request("hello", token=guest.token))["type"] == "welcome"

    await eventually(is_welcome)


async def test_a_ban_that_overtakes_a_hello_still_closes_it(own_node, players, monkeypatch):
    store, expelled = own_node.context.store.players, []
    greet = store.greet

    async def greet_slowly(player, *rest):
        answer = await greet(player, *rest)
        await store.restrict(player, "ban", Restriction("", 60))
        players.restrictions.hear_of_ban(player)
        await asyncio.sleep(0)
        return answer

    monkeypatch.setattr(store, "greet", greet_slowly)
    await players.restrictions.admit("hasty", "Hasty", False)
    own_node.rooms.connect(SimpleNamespace(player="hasty", expel=expelled.append))
    assert await eventually(lambda: expelled) == ["banned"]


async def test_a_node_that_has_missed_the_news_looks_up_its_players(own_node, players, monkeypatch):
    expelled = []
    for player in ("innocent", "missed"):
        own_node.rooms.connect(
            SimpleNamespace(player=player, expel=lambda _, who=player: expelled.append(who))
        )
    await own_node.context.store.players.restrict("missed", "ban", Restriction("", 60))
    monkeypatch.setattr(news, "_LONGEST_SILENCE", 0)
    own_node.context.tasks.spawn(players.run())
    assert set(await eventually(lambda: expelled)) == {"missed"}


async def test_the_sdk_stops_at_a_ban(nodes, backend):
    async with Client(nodes[1].url) as client:
        room = await client.create("ur")
        await backend.ban(client.player)
        with pytest.raises(Forbidden, match="banned"):
            await room.until(lambda: False)
        assert client.status == "closed"


async def test_a_mute_refuses_only_chat(nodes, backend, sign_in):
    ann, bob = await sign_in(nodes[1], "Ann"), await sign_in(nodes[1], "Bob")
    room = await start_ur(ann, bob)
    await backend.mute(ann.player, reason="spam")
    refusal = await ann.act(room, chat("buy now"))
    assert (refusal["code"], refusal["reason"]) == ("forbidden", "muted")
    assert (await bob.act(room, chat("peace")))["type"] == "update"
    assert (await ann.act(room, "resign"))["type"] == "update"
    await backend.unmute(ann.player)
    await bob.wait_seq(room, (await ann.act(room, chat("sorry")))["seq"])
    assert [event["text"] for event in bob.events(room, "chat")] == ["peace", "sorry"]


async def test_requests_keep_their_order_behind_a_hello_and_a_chat(nodes, sign_in, connect):
    ann, bob = await sign_in(nodes[0], "Ann"), await sign_in(nodes[0], "Bob")
    room = await start_ur(ann, bob)
    actions = [chat("one"), chat("two"), {"type": "resign"}, chat("three")]
    requests = [{"type": "hello", "token": ann.token}, {"type": "hello"}, {"type": "join", "room": room}]
    requests += [{"type": "act", "room": room, "action": action} for action in actions]
    hasty = await connect(nodes[0], hello=False)
    await asyncio.gather(
        *(hasty.socket.send(json.dumps({"id": n, **each})) for n, each in enumerate(requests))
    )
    await hasty.wait_frame("update", id=6)
    replies = [(frame["id"], frame["type"]) for frame in hasty.frames if "id" in frame]
    assert replies == list(enumerate(["welcome", "error", "joined", *["update"] * 4]))


@pytest.mark.parametrize(
    ("player", "terms", "field"),
    [
        ("a", {"seconds": 0}, "seconds"),
        ("a", {"seconds": "long"}, "seconds"),
        ("a", {"reason": "x" * 301}, "reason"),
        ("a" * 129, {}, "player"),
        ("bot:hard", {}, "player"),
    ],
)
async def test_bad_terms_are_refused_by_name(backend, player, terms, field):
    with pytest.raises(BadRequest, match=field):
        await backend.ban(player, **terms)


async def test_nobody_slips_in_while_redis_is_away(run, start_node, backend_of, connect):
    redis = run(RedisServer())
    node = start_node(redis_url=redis.url, env={"ASTRAGAL_SECRET": SECRET})
    banned, again = await connect(node), await connect(node, hello=False)
    async with backend_of(node) as backend:
        await backend.ban(banned.player)
    redis.freeze()
    await connect(node)  # A new guest can have no ban.
    assert (await again.request("hello", token=banned.token))["code"] == "unavailable"
    redis.thaw()
    assert (await again.request("hello", token=banned.token))["code"] == "forbidden"
