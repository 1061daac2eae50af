import asyncio
import contextlib
import fcntl
import importlib.metadata
import json
import re
import resource
import signal
import socket
import sys

import pytest

from astragal.cli import MODULE_OF_COMMAND
from tests.e2e.games import serving
from tests.e2e.games.troubled import Stuck
from tests.support.client import meet_a_bot, start_ur
from tests.support.http import fetch
from tests.support.nodes import Node, refusal, run_astragal
from tests.support.processes import free_port
from tests.support.redis_servers import RedisServer
from tests.support.waiting import eventually

one_or_several_workers = pytest.mark.parametrize("workers", [1, 2])


def test_version_and_help():
    assert run_astragal("--version").stdout == f"astragal {importlib.metadata.version('astragal')}\n"
    listed = re.findall(r"^  (\w+)  ", run_astragal("--help").stdout, re.MULTILINE)
    assert listed == list(MODULE_OF_COMMAND)


async def test_it_says_where_it_is_and_logs_no_secret(run, start_node, connect):
    redis = run(RedisServer(password="open-sesame"))
    node = start_node("--port", "0", "--log-level", "debug", redis_url=redis.url)
    assert f"Redis at redis://127.0.0.1:{redis.port}\n" in node.log()
    url = re.search(r"Listening on http(://127.0.0.1:\d+)", node.log()).expand(r"ws\1/ws")
    ann, bob = await connect(url), await connect(url)
    room = await start_ur(ann, bob)
    seed = (await ann.act(room, "resign"))["events"][-1]["seed"]
    redis.kill()
    assert (await ann.request("create", game="ur"))["code"] == "unavailable"
    assert node.terminate() == 0
    for secret in ("open-sesame", ann.token, seed):
        assert secret not in node.log()


@one_or_several_workers
def test_json_logs_are_all_json(start_node, workers):
    node = start_node("--log-format", "json", "--secret", "short", "--workers", workers)
    node.terminate()
    messages = [json.loads(line)["message"] for line in node.log().splitlines()]
    assert any(message.startswith(f"Listening on {node.http}") for message in messages)
    assert any("be guessed" in message for message in messages)


@one_or_several_workers
def test_a_port_in_use_is_named(start_node, redis_url, workers):
    node = start_node("--workers", workers)
    message = refusal("serve", "--port", node.port, "--workers", workers, "--redis-url", redis_url)
    assert message == f"Error: port {node.port} is in use on 127.0.0.1; choose another with --port"


@one_or_several_workers
def test_a_redis_that_is_not_there_is_one_message(workers):
    port = free_port()
    url = f"redis://:open-sesame@127.0.0.1:{port}"
    message = refusal("serve", "--port", 0, "--workers", workers, env={"REDIS_URL": url})
    assert str(port) in message
    assert "open-sesame" not in message


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--require-redis"], "REDIS_URL is not set"),
        (["--wait-replicas", 1], "has no replicas"),
        (["--trusted-proxy", "1,10.0.0.1"], "either addresses or one number"),
        (["--host", "a..b"], "cannot listen on 'a..b'"),
        (["--game", "missing.py:Nim"], "there is no file"),
    ],
)
def test_a_start_that_cannot_work_is_one_message(tmp_path, flags, words):
    assert words in refusal("serve", "--port", 0, *flags, cwd=tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="reads another process's limits")
def test_it_raises_the_open_file_limit(run, redis_url, prefix):
    node = Node(redis_url=redis_url, prefix=prefix)
    node.command = ["sh", "-c", 'ulimit -Sn 256; exec "$@"', "sh", *node.command]
    soft, hard = resource.prlimit(run(node).pid, resource.RLIMIT_NOFILE)
    assert soft == hard


def test_a_crowd_can_queue_while_it_is_busy(start_node, run):
    node = start_node()
    node.freeze()
    for _ in range(120):  # More than asyncio's backlog of 100, and fewer than any kernel's limit.
        run(socket.create_connection(("127.0.0.1", node.port), timeout=5))
    node.thaw()
    assert fetch(f"{node.http}/healthz").status == 200


@one_or_several_workers
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
async def test_signals_to_every_process_drain_it_however_often_they_come(
    start_node, connect, workers, number
):
    node = start_node("--workers", workers)
    ann = await connect(node)
    await meet_a_bot(ann)
    await eventually(lambda: node.signal_group(number) or not node.running)
    assert node.wait() == 0
    assert await ann.wait_closed() == 1012
    assert "Traceback" not in node.log()
    assert "exiting now" not in node.log()
    await eventually(lambda: not node.group())


@one_or_several_workers
def test_a_signal_while_it_starts_stops_it_cleanly(run, workers):
    node = Node("--workers", workers)
    run(contextlib.closing(node)).launch()
    while node.running and not (node.data_dir / "redis.log").exists():
        pass  # No pause: the signal should come just as Redis is being started.
    node.signal_group(signal.SIGINT)
    assert node.wait() == 0
    with (node.data_dir / "redis.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # It raises if that Redis still runs.
    assert "Traceback" not in node.log()


def test_a_signal_that_also_ends_its_starting_redis_is_no_failure(tmp_path):
    redis = tmp_path / "redis-server"
    redis.write_text('#!/bin/sh\n[ "$1" = --version ] && echo v=7 || kill -INT $PPID $$\n')
    redis.chmod(0o755)
    result = run_astragal("serve", "--port", 0, cwd=tmp_path, env={"PATH": str(tmp_path)})
    assert (result.returncode, result.stderr) == (0, "")


async def test_it_exits_even_if_a_game_blocks_it(start_node, connect):
    node = start_node(*serving(Stuck), "--game-timeout", "60")
    ann = await connect(node)
    await ann.socket.send(json.dumps({"type": "create", "game": "stuck"}))
    await eventually(lambda: "stuck now" in node.log())
    assert await asyncio.to_thread(node.terminate) == 0
    assert "exiting now" in node.log()
