"""A node on its private Redis."""

import asyncio
import contextlib
import os
import re
import shutil
import signal
import subprocess

import pytest
from redis import Redis, RedisError

from tests.support.client import play_move, start_ur
from tests.support.nodes import Node, refusal, run_astragal
from tests.support.processes import living_processes
from tests.support.tools import need
from tests.support.waiting import eventually


def redis_of(node):
    (pid,) = [
        pid
        for pid, (parent, group, command) in living_processes().items()
        if parent == node.pid and group == pid and "read _" not in command
    ]
    return pid


def keeper_of(node):
    return next(
        pid for pid, (up, _, text) in living_processes().items() if up == node.pid and "read _" in text
    )


@pytest.fixture
async def game(start_node, connect):
    """A node with a game under way, and a check that some node has that game and plays on."""
    node = start_node(redis_url=None)
    players = [await connect(node), await connect(node)]
    room = await start_ur(*players)
    for _ in range(5):
        await play_move(room, *players)

    async def goes_on_at(other):
        back = [await connect(other, token=player.token) for player in players]
        for player, before in zip(back, players, strict=True):
            assert (await player.join(room))["seq"] == before.seq[room]
            assert player.state[room] == before.state[room]
        await play_move(room, *back)

    return node, goes_on_at


@pytest.mark.parametrize("also_killed", [None, redis_of, keeper_of])
async def test_the_game_outlives_kill_9(game, also_killed):
    node, goes_on_at = game
    redis = redis_of(node)
    node.freeze()
    if also_killed:
        os.kill(also_killed(node), signal.SIGKILL)
    node.restart()
    assert redis not in living_processes()
    await goes_on_at(node)


async def test_redis_does_not_outlive_a_killed_node(game):
    node, _ = game
    redis = redis_of(node)
    node.kill()
    await eventually(lambda: redis not in living_processes())


async def test_a_full_disk_is_named_and_redis_is_restarted_ever_more_slowly(run):
    node = Node()
    node.command = ["sh", "-c", 'ulimit -f 256; exec "$@"', "sh", *node.command]
    client = Redis.from_url(f"unix://{run(node).data_dir}/redis.sock")

    def three_deaths():
        with contextlib.suppress(RedisError):
            client.set("more than fits", bytes(300_000))
        pauses = re.findall(r"disk of .* is full.*starting it again in (\d+) s", node.log())
        return len(pauses) >= 3 and pauses[:3]

    assert await eventually(three_deaths) == ["0", "1", "2"]
    assert node.terminate() == 0


async def test_a_second_server_is_kept_out(game):
    node, goes_on_at = game
    assert f"Games are kept in {node.data_dir}\n" in node.log()
    assert "another Astragal server is using" in refusal("serve", "--port", 0, "--data-dir", node.data_dir)
    await goes_on_at(node)


@pytest.mark.parametrize("workers", [1, 2])
async def test_ctrl_c_stops_redis_only_after_a_commit_in_flight(start_node, connect, workers):
    node = start_node("--workers", workers, redis_url=None)
    ann = await connect(node)
    room = await start_ur(ann, await connect(node))
    redis = redis_of(node)
    with Redis(unix_socket_path=str(node.data_dir / "redis.sock"), decode_responses=True) as client:
        client.client_pause(1000, all=False)
        chat = asyncio.create_task(ann.act(room, {"type": "chat", "text": "last words"}))
        await asyncio.sleep(0)
        await (await ann.socket.ping())  # The pong shows that the node has read the chat line.
    node.signal_group(signal.SIGINT)
    assert (await chat)["type"] == "update"
    assert await ann.wait_closed() == 1012
    assert node.wait() == 0
    assert redis not in living_processes()


async def test_a_copy_of_a_stopped_folder_is_a_back_up(game, start_node, tmp_path):
    node, goes_on_at = game
    node.terminate()
    shutil.copytree(node.data_dir, tmp_path / "copy")
    await goes_on_at(start_node("--data-dir", tmp_path / "copy", redis_url=None))


async def test_a_snapshot_of_a_running_server_is_a_back_up(game, start_node, tmp_path):
    node, goes_on_at = game
    snapshot = [need("redis-cli"), "-s", node.data_dir / "redis.sock", "--rdb", tmp_path / "backup.rdb"]
    subprocess.run(snapshot, check=True)
    (tmp_path / "restored").mkdir()
    shutil.copy(tmp_path / "backup.rdb", tmp_path / "restored/appendonly.aof")
    assert (
        "playing"
        in run_astragal("rooms", "list", "--data-dir", tmp_path / "restored", "--prefix", node.prefix).stdout
    )
    restored = start_node("--data-dir", tmp_path / "restored", redis_url=None)
    await goes_on_at(restored.restart())
