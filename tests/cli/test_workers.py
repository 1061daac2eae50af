import contextlib
import os
import signal
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.client import meet_a_bot, play_move, start_ur
from tests.support.http import get
from tests.support.redis_servers import RedisServer
from tests.support.waiting import eventually


async def metric(node, name):
    families = text_string_to_metric_families((await get(f"{node.http}/metrics")).text)
    return sum(sample.value for family in families for sample in family.samples if sample.name == name)


async def settles_at(node, name, value):
    """Whichever worker answers, the figure is the whole node's."""

    async def every_answer_agrees():
        return {await metric(node, name) for _ in range(10)} == {value}

    await eventually(every_answer_agrees, what=f"{name} to be {value}")


async def test_a_dead_worker_is_replaced_and_drops_out_of_the_metrics(start_node, connect):
    node = start_node("--workers", 2)
    clients = [await connect(node) for _ in range(40)]
    rooms = [await start_ur(*clients[i : i + 2]) for i in range(0, 40, 2)]
    await settles_at(node, "astragal_connections", 40)

    victim, survivor = node.workers()
    os.kill(victim, signal.SIGKILL)
    await eventually(lambda: len(node.workers() - {victim, survivor}) == 1)
    assert f"worker {victim} has ended" in node.log()
    cut = sum(client.closed for client in clients)
    await settles_at(node, "astragal_connections", 40 - cut)

    for i, room in enumerate(rooms):
        pair = [await connect(node, token=client.token) for client in clients[2 * i : 2 * i + 2]]
        for client in pair:
            await client.join(room)
        assert (await play_move(room, *pair))["type"] == "update"
    await settles_at(node, "astragal_connections", 80 - cut)
    assert sys.platform != "linux" or 0 < cut < 40


async def test_workers_drain_and_go_when_their_supervisor_is_killed(start_node, connect):
    node = start_node("--workers", 2)
    ann = await connect(node)
    node.send_signal(signal.SIGKILL)
    assert await ann.wait_closed() == 1012
    await eventually(lambda: not node.group())
    assert not list(node.folder.glob("astragal-metrics-*"))


async def test_bot_processes_go_when_their_node_is_killed(start_node, connect):
    node = start_node()
    await meet_a_bot(await connect(node))
    assert len(node.group()) > 1
    node.send_signal(signal.SIGKILL)
    await eventually(lambda: not node.group())


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the workers share one socket")
async def test_the_others_stand_in_for_a_worker_that_cannot_be_replaced_yet(start_node, run, connect):
    redis = run(RedisServer(durable=True))
    node = start_node("--workers", 2, redis_url=redis.url)
    victim, survivor = node.workers()
    redis.kill()
    os.kill(victim, signal.SIGKILL)
    await eventually(lambda: f"worker {victim} has ended" in node.log())
    assert {(await get(f"{node.http}/healthz")).status for _ in range(30)} == {200}

    async def a_newcomer_serves():
        with contextlib.suppress(OSError):
            return (await get(f"{node.http}/readyz")).status == 200 and survivor not in node.workers()

    redis.restart()
    os.kill(survivor, signal.SIGKILL)
    await eventually(a_newcomer_serves)
    assert (await connect(node)).token
