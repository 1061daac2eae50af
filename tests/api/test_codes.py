import asyncio
from collections import Counter

import redis

from astragal.room.codes import clean_code, random_code, shard_of
from astragal.shards import SHARDS
from tests.support.races import race


def test_a_code_names_its_shard():
    for shard in SHARDS:
        code = random_code(shard)
        assert (len(code), clean_code(code.lower()), shard_of(code)) == (6, code, shard)


async def test_a_code_leads_to_its_room_from_any_node_while_it_waits(
    start_node, connect, link, redis_url, prefix
):
    first, second = start_node(redis_url=link.url), start_node()
    ann, bob, eve = await connect(first), await connect(second), await connect(second)
    room, other_tab = await ann.create(), await connect(second, token=ann.token)
    asking = (client.ask("code", room=room) for client in (ann, other_tab))
    (code,) = {reply["code"] for reply in await race(first, link, *asking, at="\r\ncode\r\n")}
    for _ in range(12):  # A right guess counts against nobody.
        watching = await eve.ask("join", code=code, as_="spectator")
    assert (watching["room"], watching["seat"]) == (room, None)
    assert (await eve.request("code", room=room))["code"] == "not_seated"

    for _ in range(2):  # The retry comes after play has started.
        joined = await bob.ask("join", code=f" {code[:3]}-{code[3:]}".lower())
        assert (joined["room"], joined["seat"], joined["seq"]) == (room, 1, 2)
    assert (await eve.request("join", code=code))["code"] == "no_room"
    assert (await ann.request("code", room=room))["reason"] == "already_started"

    with redis.Redis.from_url(redis_url) as store:
        shard = f"{prefix}:{{{room[:2]}}}"
        assert store.pexpiretime(f"{shard}:code:{code}") == store.pexpiretime(f"{shard}:room:{room}") > 0
        assert [store.pttl(key) > 0 for key in store.scan_iter(f"{prefix}:*:guesses:*")] == [True, True]


async def test_wrong_codes_are_limited_across_nodes_by_player_and_by_address(
    start_node, connect, link, redis_url
):
    nodes = [start_node("--trusted-proxy", "127.0.0.1", redis_url=url) for url in (link.url, redis_url)]

    def at(address, number=0, **options):
        return connect(nodes[number % 2], additional_headers={"X-Forwarded-For": address}, **options)

    async def guess(clients, code):
        replies = await asyncio.gather(*(client.request("join", code=code) for client in clients))
        return Counter(reply["code"] for reply in replies)

    async def assert_last_guess(slow, hasty):
        """One that is still being looked up counts already."""
        guesses = guess([slow], "BBBBBB"), guess([hasty], "BBBBBB")
        outcomes = await race(nodes[0], link, *guesses, at="room_of_code")
        assert outcomes == (
            {"no_room": 1},
            {"rate_limited": 1},
        )

    ann = await at("192.0.2.1")
    code = (await ann.ask("code", room=await ann.create()))["code"]
    eve = await at("192.0.2.2")
    everywhere = [await at(f"198.51.100.{number}", number, token=eve.token) for number in range(11)]
    assert await guess(everywhere[2:], "{a}:*\0") == {"no_room": 9}
    await assert_last_guess(*everywhere[:2])
    assert 0 < (await eve.request("join", code=code))["retry_after"] <= 60

    guests = [await at("192.0.2.3", number) for number in range(31)]
    assert await guess(guests[2:], "BBBBBB") == {"no_room": 29}
    await assert_last_guess(*guests[:2])
    assert (await (await at("192.0.2.2")).ask("join", code=code))["seat"] == 1
