"""Redis's wall clock is wrong, and play does not notice."""

import time
from functools import partial

import pytest

from tests.e2e.games import serving
from tests.e2e.games.timed import Relay
from tests.support.play import act_once, catch_up
from tests.support.proxy import Proxy
from tests.support.redis_servers import SteppedRedis
from tests.support.waiting import CLOCK_DEADLINE, eventually

HOUR = 3600
GO = {"type": "go"}
# A room that an hour's step would expire at once, if its keys went by the nodes' time.
FLAGS = (*serving(Relay), "--finished-ttl", "600")


async def start_relay(ann, bob, **options):
    room = await ann.create("relay", options)
    await bob.join(room)
    await act_once(ann, room, GO)
    await catch_up(room, ann, bob)
    return room


async def step(redis, ahead, prefix):
    """Returns once a node has seen it."""
    redis.step(ahead)
    key = f"{prefix}:{{nodes}}:serving"
    await eventually(lambda: abs(int(redis.call("HGET", key, "wall")) / 1000 - time.time() - ahead) < 60)


async def assert_that_time_passes_as_usual(ann, bob, slow):
    """`slow` is a room of theirs with ten minutes on its clock and on its timer."""
    fast = await start_relay(ann, bob, clock={"initial": 0.3}, fuse=0.1)
    with_bot = await ann.create("relay", {"bot": "move"})
    await act_once(ann, with_bot, GO)
    await ann.wait_event(with_bot, "went", seat=1)
    await ann.wait_event(fast, "rang")
    await ann.wait_event(fast, "finished", CLOCK_DEADLINE, how="timeout")
    await bob.join(fast)

    await act_once(bob, slow, GO)
    update = await act_once(ann, slow, GO)
    assert abs(update["state"]["clock"]["at"] - time.time()) < 60
    assert all(400 < left <= 600 for left in update["state"]["clock"]["left"])
    assert {event["type"] for event in ann.events(slow)} <= {"seated", "started", "entropy", "went"}


@pytest.mark.parametrize("ahead", [HOUR, -HOUR])
async def test_a_step_that_is_put_right(run, start_node, connect, prefix, ahead):
    redis = run(SteppedRedis())
    first = start_node(*FLAGS, redis_url=redis.url)
    ann, bob = await connect(first), await connect(first)
    slow = await start_relay(ann, bob, clock={"initial": 600}, fuse=600)
    waiting = (await ann.ask("quickplay", game="relay"))["room"]

    await step(redis, ahead, prefix)
    assert (await bob.ask("quickplay", game="relay"))["room"] == waiting
    bob = await connect(start_node(*FLAGS, redis_url=redis.url), token=bob.token)
    await bob.join(slow)
    await assert_that_time_passes_as_usual(ann, bob, slow)
    made_meanwhile = await start_relay(ann, bob, clock={"initial": 600}, fuse=600)

    await step(redis, 0, prefix)
    for room in (slow, made_meanwhile):
        await assert_that_time_passes_as_usual(ann, bob, room)
    assert all(frame["online"] == [True, True] for frame in bob.received("presence", slow))


@pytest.mark.parametrize("ahead", [HOUR, -HOUR])
async def test_a_step_while_no_node_runs(run, start_node, connect, prefix, ahead):
    redis = run(SteppedRedis())
    node = start_node(*FLAGS, redis_url=redis.url)
    players = [await connect(node), await connect(node)]
    slow = await start_relay(*players, clock={"initial": 600}, fuse=600)
    node.kill()
    redis.step(ahead)
    last_served = partial(redis.call, "HGET", f"{prefix}:{{nodes}}:serving", "last")
    before = last_served()

    node = start_node(*FLAGS, redis_url=redis.url)
    await eventually(lambda: last_served() != before)  # Or a new clock is extended for the outage too.
    players = [await connect(node, token=player.token) for player in players]
    for player in players:
        await player.join(slow)
    await assert_that_time_passes_as_usual(*players, slow)


async def test_a_failover_to_a_master_with_another_clock(run, start_node, connect):
    primary = run(SteppedRedis())
    replica = run(SteppedRedis("--replicaof", "127.0.0.1", primary.port, ahead=HOUR))
    await eventually(replica.is_in_step)
    address = run(Proxy(primary))
    node = start_node(*FLAGS, redis_url=address.url)
    ann, bob = await connect(node), await connect(node)
    slow = await start_relay(ann, bob, clock={"initial": 600}, fuse=600)
    written = primary.call("INFO", "replication")["master_repl_offset"]
    await eventually(lambda: replica.call("INFO", "replication")["master_repl_offset"] >= written)

    replica.call("REPLICAOF", "NO", "ONE")
    address.server = replica
    primary.kill()
    await assert_that_time_passes_as_usual(ann, bob, slow)
