"""Replicas, Sentinel and Cluster, under play."""

import asyncio

import pytest

from astragal.store.keys import Keys
from tests.support.client import play_move, play_to_the_end, start_ur
from tests.support.nodes import run_astragal
from tests.support.play import (
    STEP,
    Traffic,
    act_once,
    catch_up,
    persist,
    resume,
    scores,
    start_scoreboard,
)
from tests.support.proxy import Proxy
from tests.support.redis_servers import Cluster, RedisServer, Replicated, SentinelGroup
from tests.support.waiting import eventually

ONE_REPLICA = ("--wait-replicas", "1")


async def test_a_replica_that_was_behind_is_promoted(run, binary, start_node, connect, prefix):
    group = run(Replicated(binary=binary))
    address, slow_address = run(Proxy(group.primary)), run(Proxy(group.primary))
    near, far = start_node(redis_url=address.url), start_node(redis_url=slow_address.url)
    player, rival = await connect(near), await connect(near)
    watcher, left_late, left_early = await connect(far), await connect(far), await connect(far)
    room = await start_scoreboard(player, rival)
    for spectator in (watcher, left_late, left_early):
        await spectator.join(room)
    await left_early.drop()
    await eventually(lambda: group.replica.call("XLEN", Keys(prefix).of_room(room).log) == 2)

    group.replica.call("REPLICAOF", "NO", "ONE")
    for _ in range(5):
        await act_once(player, room)
    await catch_up(room, player, rival, watcher, left_late)
    await left_late.drop()
    group.primary.kill()

    # The far node comes back only once the new history has passed the old one's seq.
    address.server = group.replica
    for client in (player, rival):
        assert (await client.wait_frame("joined", reset=True))["seq"] == 2
    for _ in range(8):
        await act_once(rival, room)
    slow_address.server = group.replica
    assert (await watcher.wait_frame("joined", reset=True))["seq"] == 10

    back = await resume(await connect(far), room, left_late)
    assert (back["reset"], back["seq"], "updates" in back) == (True, 10, False)
    untouched = await resume(await connect(far), room, left_early)
    assert "reset" not in untouched
    assert [update["seq"] for update in untouched["updates"]] == list(range(3, 11))
    await act_once(player, room)
    await catch_up(room, player, rival, watcher)
    assert [scores(client, room) for client in (player, rival, watcher)] == [[1, 8]] * 3


async def test_a_move_and_its_duplicate_wait_for_the_replicas(run, binary, start_node, connect, prefix):
    group = run(Replicated(binary=binary, replicas=2))
    nodes = [start_node("--wait-replicas", "2", redis_url=group.url) for _ in range(2)]
    player = await connect(nodes[0])
    elsewhere = await connect(nodes[1], token=player.token)
    room = await start_scoreboard(player)
    log = Keys(prefix).of_room(room).log
    for _ in range(10):
        seq = (await act_once(player, room))["seq"]
        assert [replica.call("XLEN", log) for replica in group.replicas] == [seq, seq]

    group.replica.freeze()
    step = {"room": room, "action": STEP, "key": "unsure"}
    create = {"game": "ur", "key": "unsure"}
    for client in (player, player, elsewhere):
        for reply in await asyncio.gather(client.request("act", **step), client.request("create", **create)):
            assert reply.get("code") == "unavailable", reply
    assert group.primary.call("XLEN", log) == 12

    group.replica.thaw()
    repeat = await persist(elsewhere, "act", **step)
    assert (repeat["duplicate"], repeat["seq"]) == (True, 12)
    assert [replica.call("XLEN", log) for replica in group.replicas] == [12, 12]


async def test_a_want_of_replicas_is_an_outage_that_costs_nobody_the_game(run, start_node, connect):
    group = run(Replicated())
    node = start_node(*ONE_REPLICA, redis_url=group.url)
    players = [await connect(node), await connect(node)]
    room = await start_ur(*players, clock={"per_move": 3})
    await eventually(lambda: group.primary.call("KEYS", "*:serving"))
    await play_move(room, *players)
    group.replica.freeze()
    await players[0].until(lambda: players[0].seq[room] > 3)
    assert players[0].events(room)[-1]["type"] == "clock_extended"

    group.replica.thaw()
    await act_once(players[0], room, {"type": "chat", "text": "back"})
    await catch_up(room, *players)
    await play_move(room, *players)


@pytest.mark.parametrize("how", ["kill", "freeze"])
async def test_sentinel_replaces_a_master_under_play(run, binary, start_node, connect, how):
    group = run(SentinelGroup(binary=binary, replicas=2, sentinels=3, password="open-sesame"))
    nodes = [start_node(*ONE_REPLICA, redis_url=group.url) for _ in range(2)]
    async with Traffic.on(nodes, connect) as traffic:
        getattr(group.primary, how)()
        await eventually(lambda: group.current_primary() is not group.primary, 60)
        await traffic.goes_on()
        group.primary.thaw()  # It wakes believing that it is still the master.
        group.sentinels[0].kill()
    await traffic.assert_confirmed_moves_kept()
    for node in nodes:
        assert "open-sesame" not in node.log()


async def test_a_planned_failover_loses_no_confirmed_move_with_wait_replicas(
    run, binary, start_node, connect
):
    group = run(SentinelGroup(binary=binary, replicas=2))
    nodes = [start_node("--wait-replicas", "2", redis_url=group.url) for _ in range(2)]
    async with Traffic.on(nodes, connect) as traffic:
        group.sentinels[0].call("SENTINEL", "FAILOVER", group.NAME)
        await eventually(lambda: group.current_primary() is not group.primary, 60)
    await traffic.assert_confirmed_moves_kept()


async def test_sentinels_with_a_user_of_their_own_and_one_that_is_down(run, binary, start_node, connect):
    master = run(RedisServer(binary=binary, password="for-redis"))
    config = f"sentinel monitor games 127.0.0.1 {master.port} 1\nsentinel auth-pass games for-redis\n"
    down = run(RedisServer(binary=binary))
    down.kill()
    config += "user default off\nuser watcher on >for-sentinel +sentinel|get-master-addr-by-name\n"
    sentinel = run(RedisServer("--sentinel", binary=binary, config=config))
    hosts = f"127.0.0.1:{down.port},127.0.0.1:{sentinel.port}"
    login = "sentinel_username=watcher&sentinel_password=for-sentinel"
    node = start_node(redis_url=f"redis+sentinel://:for-redis@{hosts}/games/3?{login}")
    await start_scoreboard(await connect(node))
    assert list(master.call("INFO", "keyspace")) == ["db3"]


async def test_a_cluster_is_found_from_any_of_its_servers(run, binary, start_node, connect, prefix):
    cluster = run(Cluster(binary=binary))
    nodes = [start_node(redis_url=master.url) for master in cluster.masters[1:]]
    light, dark = [await connect(node) for node in nodes]
    room = await start_ur(light, dark)
    assert (await play_to_the_end(room, light, dark))["winners"] in ([0], [1])

    paired = [(await client.ask("quickplay", game="ur"))["room"] for client in (light, dark)]
    assert paired[0] == paired[1]
    listed = {await light.create("ur", {"listed": True}) for _ in range(45)} | {paired[0]}
    assert all(master.call("KEYS", "*:room:*") for master in cluster.masters)
    assert {card["id"] for card in (await dark.ask("rooms"))["rooms"]} == listed
    listing = run_astragal("rooms", "list", "--redis-url", cluster.url, "--prefix", prefix).stdout
    assert all(each in listing for each in listed)


async def test_a_live_rooms_slot_is_moved_and_nobody_misses_an_update(
    run, binary, start_node, connect, prefix
):
    cluster = run(Cluster(binary=binary))
    nodes = [start_node(redis_url=cluster.url) for _ in range(3)]
    watcher = await connect(nodes[2])
    async with Traffic.on(nodes[:2], connect, rooms=3) as traffic:
        for room, clients in traffic.tables.items():
            await watcher.join(room)
            clients.append(watcher)
        room = next(iter(traffic.tables))
        for key in (Keys(prefix).of_room(room).room, Keys(prefix).of_room(room).room, "{nodes}"):
            before = cluster.owner_of(key)
            for step in cluster.move_slot(key):
                if step == "moved a key":
                    await asyncio.sleep(0.1)  # A room that is half moved must wait.
                else:
                    await traffic.goes_on()
            assert cluster.owner_of(key) is not before
    await traffic.assert_nothing_lost()


async def test_a_master_of_a_cluster_dies_and_its_replica_takes_over(
    run, binary, start_node, connect, prefix
):
    cluster = run(Cluster(binary=binary, replicas=True))
    doomed = cluster.owner_of("{nodes}")
    nodes = [start_node(*ONE_REPLICA, redis_url=doomed.url) for _ in range(2)]
    async with Traffic.on(nodes, connect, rooms=12) as traffic:
        doomed.kill()
        await eventually(lambda: cluster.owner_of("{nodes}") is not doomed, 60)
        await asyncio.to_thread(doomed.restart)  # Its heir needs a replica before it can confirm again.
    await traffic.assert_confirmed_moves_kept()


async def test_a_master_with_no_replica_dies_and_comes_back(run, binary, start_node, connect, prefix):
    cluster = run(Cluster(binary=binary, durable=True))
    nodes = [start_node(redis_url=cluster.url) for _ in range(2)]
    async with Traffic.on(nodes, connect, rooms=6) as traffic:
        room, (player, _) = next(iter(traffic.tables.items()))
        doomed = cluster.owner_of(Keys(prefix).of_room(room).room)
        before = len(player.frames)
        doomed.kill()
        await player.wait_frame("error", after=before, code="unavailable")
        await asyncio.to_thread(doomed.restart)
    await traffic.assert_nothing_lost()
