import os
import sys
from pathlib import Path

from tests.support.client import play_move, start_ur
from tests.support.processes import Process, free_port
from tests.support.waiting import eventually

PROCFILE = Path(__file__).parents[2] / "Procfile"


def honcho(port, **env):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [sys.executable, "-u", "-m", "honcho", "-f", PROCFILE, "-e", os.devnull, "start", "-p", port]
    return Process(command, env={"PATH": path, **env})


async def test_it_serves_on_the_platforms_port(run, connect, redis_url, prefix):
    port = free_port()
    dyno = run(honcho(port, REDIS_URL=redis_url, ASTRAGAL_PREFIX=prefix))
    try:
        await eventually(lambda: f"Listening on http://0.0.0.0:{port}" in dyno.log())
        players = [await connect(f"ws://127.0.0.1:{port}/ws") for _ in range(2)]
        await play_move(await start_ur(*players), *players)
    finally:
        dyno.terminate()  # honcho gives the node a process group of its own, which only it can stop.
    assert await players[0].wait_closed() == 1012
    assert "web.1 stopped (rc=0)" in dyno.log()


def test_it_refuses_to_start_without_redis(run):
    dyno = run(honcho(free_port()))
    assert dyno.wait() == 1
    assert "REDIS_URL is not set" in dyno.log()
