import asyncio
import contextlib

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from astragal.api.limits import Addresses
from astragal.config import Settings
from tests.support.client import close_code_without_hello
from tests.support.http import get
from tests.support.waiting import eventually


async def test_a_frame_too_large_closes_with_1009(server, connect):
    client = await connect(server)
    await client.socket.send("x" * (16 * 1024 + 1))
    assert await client.wait_closed() == 1009


async def test_no_hello_closes_with_1008(start_node):
    assert await close_code_without_hello(start_node("--hello-timeout", "0.3")) == 1008


async def test_a_long_name_is_refused(server, connect):
    client = await connect(server, hello=False)
    assert "32" in (await client.request("hello", name="n" * 33))["message"]
    assert (await client.hello("é" * 32))["name"] == "é" * 32


async def test_requests_past_the_rate_are_refused_with_a_time_to_retry(start_node, connect):
    client = await connect(start_node("--rate-limit", "2"))
    replies = await asyncio.gather(*(client.request("ping") for _ in range(20)))
    refusal = replies[-1]
    assert (replies[0]["type"], refusal["code"]) == ("ok", "rate_limited")
    await asyncio.sleep(refusal["retry_after"])
    assert (await client.request("ping"))["type"] == "ok"


async def test_a_flood_closes_with_1008(start_node, connect):
    client = await connect(start_node("--rate-limit", "2"))
    with contextlib.suppress(ConnectionClosed):
        for _ in range(500):
            await client.socket.send('{"type": "ping"}')
    assert await client.wait_closed() == 1008


async def test_a_connection_has_a_limit_of_unfinished_rooms(start_node, connect):
    client = await connect(start_node("--max-rooms", "3"))
    options = {"bot": "easy"}
    replies = await asyncio.gather(*(client.request("create", game="ur", options=options) for _ in range(5)))
    assert [reply.get("code") for reply in replies] == [None] * 3 + ["too_many"] * 2
    await client.join(replies[0]["room"])
    await client.act(replies[0]["room"], "resign")
    assert (await client.request("create", game="ur"))["type"] == "joined"


async def test_an_address_has_a_limit_of_connections_and_of_new_rooms(start_node, connect):
    node = start_node("--rate-limit", "30", "--address-connections", "2", "--address-rooms", "2")
    ann, bob = await connect(node), await connect(node)
    with pytest.raises(InvalidStatus, match="429"):
        await connect(node, additional_headers={"X-Forwarded-For": "192.0.2.1"})
    await ann.create()
    await bob.create()
    assert (await bob.request("quickplay", game="ur"))["code"] == "rate_limited"
    await ann.close()

    async def has_room():
        return (await get(f"{node.http}/")).status == 200

    await eventually(has_room)


async def test_a_trusted_proxys_clients_are_counted_apart(start_node, connect):
    node = start_node("--rate-limit", "30", "--address-connections", "1", "--trusted-proxy", "127.0.0.0/8")
    for forwarded in ("192.0.2.1", "192.0.2.2"):
        await connect(node, additional_headers={"X-Forwarded-For": forwarded})
    with pytest.raises(InvalidStatus, match="429"):
        await connect(node, additional_headers={"X-Forwarded-For": "192.0.2.9, 192.0.2.1"})


@pytest.mark.parametrize(
    ("trusted", "peer", "forwarded", "client"),
    [
        ((), "192.0.2.1", ["198.51.100.1"], "192.0.2.1"),
        (("1",), "192.0.2.1", ["203.0.113.1, 198.51.100.1"], "198.51.100.1"),
        (("2",), "192.0.2.1", ["203.0.113.1", "198.51.100.1"], "203.0.113.1"),
        (("1",), "192.0.2.1", ["198.51.100.1:4711"], "198.51.100.1"),
        (("1",), "192.0.2.1", ["nonsense"], "192.0.2.1"),
        (("192.0.2.0/24",), "192.0.2.1", ["203.0.113.1, 198.51.100.1, 192.0.2.7"], "198.51.100.1"),
        (("192.0.2.0/24",), "203.0.113.1", ["198.51.100.1"], "203.0.113.1"),
        ((), "::ffff:192.0.2.1", [], "192.0.2.1"),
        ((), "2001:db8::1234", [], "2001:db8::/64"),
    ],
)
def test_whom_a_request_counts_against(trusted, peer, forwarded, client):
    assert Addresses(Settings(redis_url="", trusted_proxies=trusted)).client(peer, forwarded) == client


async def test_a_rematch_counts_as_a_new_room(start_node, connect):
    ann = await connect(start_node("--rate-limit", "30", "--address-rooms", "1"))
    room = await ann.create("ur", {"bot": "easy"})
    await ann.act(room, "resign")
    assert (await ann.act(room, "rematch"))["code"] == "rate_limited"
