"""Events reach a backend: as pages, by webhook and in its own process."""

import asyncio
import threading

import pytest
import redis

from astragal import Server
from astragal.api.tokens import issue
from astragal.config import SetupError
from tests.support.client import play_move, start_ur
from tests.support.http import get
from tests.support.nodes import Node, fresh_prefix, refusal, run_astragal
from tests.support.waiting import eventually
from tests.support.webhooks import SECRET, Receiver

KEY = "k" * 32
BACKEND = issue(KEY, "backend", manage=True)


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def node(redis_url, receiver):
    """Its first webhook never works."""
    with Receiver(lambda event: 500) as dead:
        hooks = ("--webhook", dead.url, "--webhook", receiver.url, "--webhook-secret", SECRET)
        with Node("--secret", KEY, *hooks, redis_url=redis_url, prefix=fresh_prefix()) as node:
            yield node


async def read_events(node, cursor=""):
    found = []
    while True:
        page = (await get(f"{node.http}/api/events?cursor={cursor}", token=BACKEND)).json()
        if not page["events"]:
            return found, page["cursor"]
        found, cursor = found + page["events"], page["cursor"]


async def test_a_room_s_life_is_told_in_order_and_a_dead_receiver_delays_no_other(node, receiver, connect):
    light, dark = await connect(node, "Light"), await connect(node, "Dark")
    room = await start_ur(light, dark, first="light")
    while light.state[room]["turn"] != [0]:
        await play_move(room, light, dark)
    await dark.ask("leave", room=room)
    while light.state[room]["turn"] == [0]:
        await play_move(room, light)
    await light.act(room, "resign")
    assert run_astragal(
        "rooms", "delete", room, "--redis-url", node.redis_url, "--prefix", node.prefix
    ).stdout

    await eventually(lambda: "deleted" in receiver.types(room))
    events = [event for event in (await read_events(node))[0] if event["room"] == room]
    assert events == [event for event in receiver.events if event["room"] == room]
    assert [event["type"] for event in events] == ["created", "started", "turn", "finished", "deleted"]
    assert len({event["id"] for event in events}) == 5
    assert events[0].keys() == {"id", "type", "room", "game", "at", "meta"}
    assert (events[2]["player"], events[3]["result"]) == (dark.player, {"winners": [1], "how": "resigned"})
    assert [seat["name"] for seat in events[3]["seats"]] == ["Light", "Dark"]
    assert "scores" in events[3]
    metrics = (await get(f"{node.http}/metrics")).text
    lag = next(line for line in metrics.splitlines() if 'lag_seconds{consumer="webhook 1"}' in line)
    assert float(lag.split()[-1]) > 0


async def test_a_reader_may_wait_for_the_next_event(node, connect):
    _, cursor = await read_events(node)
    waiting = asyncio.create_task(get(f"{node.http}/api/events?cursor={cursor}&wait=25", token=BACKEND))
    answered, _ = await asyncio.wait([waiting], timeout=0.3)
    assert not answered
    room = await (await connect(node)).create()
    assert [(event["type"], event["room"]) for event in (await waiting).json()["events"]] == [
        ("created", room)
    ]
    for query, field in (("wait=31", "wait"), ("cursor=nonsense", "cursor")):
        answer = await get(f"{node.http}/api/events?{query}", token=BACKEND)
        assert answer.status == 400
        assert field in answer.json()["message"]


async def test_a_deleted_room_s_id_gets_no_second_life(node, connect):
    host = await connect(node)
    room = await host.create(key="once")
    run_astragal("rooms", "delete", room, "--redis-url", node.redis_url, "--prefix", node.prefix)
    await host.wait_frame("gone", room=room)
    assert (await host.request("create", game="ur", key="once"))["code"] == "no_room"


async def test_a_failing_event_is_set_aside_and_old_events_are_dropped(start_node, run, connect):
    receiver = run(Receiver(lambda event: 500 if event["type"] == "created" else 200))
    hook = ("--webhook", receiver.url, "--webhook-secret", SECRET, "--retry-for", 0.001)
    node = start_node("--secret", KEY, *hook, "--waiting-ttl", 1, "--events-ttl", 4)
    _, cursor = await read_events(node)
    host = await connect(node)
    room = await host.create()
    await host.wait_frame("gone", room=room)
    await eventually(lambda: receiver.events)
    assert [event["type"] for event in receiver.tries] == ["created"] * 3 + ["expired"]
    assert receiver.events[0]["status"] == "waiting"
    assert "is set aside, because the receiver answered 500" in node.log()
    assert 'set_aside_total{consumer="webhook 1"} 1.0' in (await get(f"{node.http}/metrics")).text
    assert (await get(f"{node.http}/api/results", token=BACKEND)).json()["results"] == []

    with redis.Redis.from_url(node.redis_url) as store:
        await eventually(lambda: not store.xlen(f"{node.prefix}:{{{room[:2]}}}:outbox"))
    assert (await get(f"{node.http}/api/events?cursor={cursor}", token=BACKEND)).status == 410
    assert (await read_events(node))[0] == []


async def test_what_a_killed_node_was_delivering_comes_again(start_node, run, connect):
    released = threading.Event()
    receiver = run(Receiver(lambda event: 200 if released.is_set() else released.wait(60) and 500))
    hook = ("--webhook", receiver.url, "--webhook-secret", SECRET)
    first = start_node(*hook)
    room = await start_ur(await connect(first), await connect(first))
    await eventually(lambda: receiver.tries)
    first.kill()
    released.set()
    start_node(*hook)
    await eventually(lambda: receiver.types(room) == ["created", "started"])
    assert receiver.tries[0] == receiver.events[0]


async def test_the_host_s_functions_are_called_until_they_return(redis_url, prefix, start_node, connect):
    server, plain, tried = Server(redis_url=redis_url, prefix=prefix), [], []
    server.on("created")(plain.append)

    @server.on("created", "finished")
    async def stumble(event):
        tried.append(event["type"])
        if len(tried) == 1:
            raise KeyError("not yet")

    with pytest.raises(ValueError, match="not 'ended'"):
        server.on("ended")
    async with server:
        host = await connect(await asyncio.to_thread(start_node))
        await host.act(room := await host.create("ur", {"bot": "easy"}), "resign")
        await eventually(lambda: tried == ["created", "created", "finished"] and plain)
    assert [event["room"] for event in plain] == [room]


def test_a_webhook_needs_a_url_and_a_secret():
    assert "--webhook-secret" in refusal("serve", "--webhook", "http://127.0.0.1:1/hook")
    for settings, why in (
        ({"webhooks": ["example.com"], "webhook_secrets": [SECRET]}, "https://"),
        ({"webhooks": ["http://127.0.0.1:1"], "webhook_secrets": ["short"]}, "whsec_"),
    ):
        with pytest.raises(SetupError, match=why):
            Server(redis_url="redis://127.0.0.1:1", **settings)
