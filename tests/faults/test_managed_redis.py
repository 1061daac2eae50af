"""Redis as services offer it: behind a proxy, with commands withheld, and quick to hang up."""

import asyncio

import pytest

from astragal.config import Settings
from astragal.shards import SHARDS
from astragal.store.store import open_store
from tests.support.client import play_move
from tests.support.nodes import refusal
from tests.support.play import STEP, start_scoreboard
from tests.support.processes import free_port
from tests.support.proxy import Proxy
from tests.support.redis_servers import SLOTS, RedisServer
from tests.support.waiting import CLOCK_DEADLINE, eventually, wait_until


@pytest.fixture
def hidden_cluster(run):
    """The URL of a Cluster that says it is one plain server."""
    redis = run(RedisServer("--cluster-enabled", "yes", "--cluster-port", free_port()))
    redis.call("CLUSTER", "ADDSLOTSRANGE", 0, SLOTS - 1)
    wait_until(lambda: "cluster_state:ok" in redis.call("CLUSTER", "INFO"))
    proxy = run(Proxy(redis))
    proxy.disguise = (b"$7\r\ncluster\r\n", b"$10\r\nstandalone\r\n")
    return proxy.url


async def test_a_hidden_cluster_fails_no_request(hidden_cluster, start_node, connect, caplog):
    async with open_store(Settings(redis_url=hidden_cluster)) as store:
        assert not store.topology.clustered
        rooms = [store.keys.of_room(f"{shard}room") for shard in SHARDS]
        syncs = [store.rooms.sync(room, b"", 0, "", [], confirm=True) for room in rooms]
        due, *found = await asyncio.gather(store.indexes.due(dict.fromkeys(SHARDS, 1), 0), *syncs)
        assert (due, set(found), caplog.records) == ([], {None}, [])

    node = start_node(redis_url=hidden_cluster)
    ann, bob = await connect(node), await connect(node)
    room = await ann.create("ur", {"listed": True, "clock": {"per_move": 1}})
    assert [card["id"] for card in (await bob.ask("rooms"))["rooms"]] == [room]
    await ann.wait_seq(room, (await bob.join(room))["seq"])
    await play_move(room, ann, bob)
    await ann.wait_event(room, "finished", CLOCK_DEADLINE, how="timeout")
    assert "unavailable" not in node.log()


@pytest.mark.parametrize("command", ["SSUBSCRIBE", "SPUBLISH"])
async def test_without_sharded_pub_sub_a_node_says_so_and_polls(run, start_node, connect, command):
    redis = run(RedisServer(config=f'rename-command {command} ""\n'))
    nodes = [start_node(redis_url=redis.url) for _ in range(2)]
    assert f"unknown command '{command}'" in nodes[0].log()
    ann, bob = [await connect(node) for node in nodes]
    room = await start_scoreboard(ann, bob)
    await bob.wait_seq(room, (await ann.act(room, STEP))["seq"])


def test_without_wait_the_replicas_are_not_blamed(run):
    redis = run(RedisServer(config='rename-command WAIT ""\n'))
    assert "needs the command WAIT" in refusal(
        "serve", "--port", 0, "--redis-url", redis.url, "--wait-replicas", 1
    )


async def test_an_idle_connection_that_redis_closed_is_no_outage(run, caplog):
    redis = run(RedisServer("--timeout", 1))
    async with open_store(Settings(redis_url=redis.url)) as store:
        await store.nodes.share_secret("first")
        await eventually(lambda: "cmd=evalsha" not in redis.call("CLIENT", "LIST"))
        assert (await store.nodes.share_secret("second"))[1] == "first"
    assert not caplog.records
