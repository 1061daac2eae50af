"""`astragal.Server`, mounted in an application in this process."""

import asyncio
import contextlib
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import uvicorn
from fastapi import FastAPI
from starlette.responses import Response
from websockets.exceptions import ConnectionClosed, InvalidStatus

from astragal import Server
from astragal.config import SetupError
from astragal.node.node import Node
from tests.e2e.games.authored import Auction
from tests.support.client import play_move, start_ur
from tests.support.http import get
from tests.support.play import gauge_reaches, start_scoreboard
from tests.support.processes import Process
from tests.support.waiting import eventually


@pytest.fixture
async def mount(redis_url, prefix):
    """Mounts a new `Server` under /games, and enters it unless told otherwise."""

    async def stop(host, hosting):
        host.should_exit = host.force_exit = True
        await hosting

    async def mount(enter=True, **settings):
        server = Server(redis_url=redis_url, prefix=prefix, **settings)
        app, listener = FastAPI(), socket.create_server(("127.0.0.1", 0))
        app.mount("/games", server.asgi)
        host = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
        stack.push_async_callback(stop, host, asyncio.create_task(host.serve([listener])))
        if enter:
            await stack.enter_async_context(server)
        port = listener.getsockname()[1]
        address = f"127.0.0.1:{port}/games"
        return SimpleNamespace(server=server, port=port, http=f"http://{address}", url=f"ws://{address}/ws")

    async with contextlib.AsyncExitStack() as stack:
        yield mount


def test_a_game_imports_none_of_the_server():
    code = "import sys, astragal.game; print({'astragal.server', 'starlette', 'redis'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"set()\n"


def test_the_host_process_is_left_alone(run, redis_url, prefix):
    host = run(Process([sys.executable, Path(__file__).with_name("careless_host.py"), redis_url, prefix]))
    assert host.wait() == 0, host.log()
    assert [
        line for line in host.log().splitlines() if "secret is under" not in line and "Redis" not in line
    ] == [
        "started",
        "walkover",
        "untouched",
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"secret": "x"}, "there is no setting secret; did you mean secrets?"),
        ({"max_frame": "big"}, "max_frame: Expected `int`, got `str`"),
        ({"bot_processes": 0}, "bot_processes: must be at least 1, not 0"),
        ({"rate_limit": float("nan")}, "rate_limit: must be at least 0"),
        ({"secrets": "one string"}, "secrets: Expected `array`, got `str`"),
        ({"allow_origins": ["example.com"]}, "allow_origins: .* is not an origin"),
        ({"trusted_proxies": ["1", "::1"]}, "trusted_proxies: give either"),
        ({"redis_url": ""}, "redis_url: must not be empty"),
        ({"games": [dict]}, "games: .*dict.* not a subclass"),
        ({"games": Auction}, "games: give a list"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(SetupError, match=f"^{message}"):
        Server(**{"redis_url": "redis://127.0.0.1", **settings})


async def test_it_serves_only_while_it_is_entered_and_can_be_entered_again(mount, connect):
    node = await mount(enter=False)
    for _ in range(2):
        assert (await get(f"{node.http}/readyz")).json()["code"] == "unavailable"
        with pytest.raises(InvalidStatus, match="503"):
            await connect(node)
        async with node.server:
            ann, bob = await connect(node), await connect(node)
            await play_move(await start_ur(ann, bob), ann, bob)
            with pytest.raises(RuntimeError, match="already running"):
                await node.server.__aenter__()
        assert await ann.wait_closed() == 1012


async def test_a_node_that_has_failed_stops_serving_and_says_so(mount, connect, monkeypatch):
    fail = asyncio.Event()

    async def run(*_):
        await fail.wait()
        raise ZeroDivisionError

    monkeypatch.setattr(Node, "run", run)
    node = await mount(enter=False)
    with pytest.RaisesGroup(ZeroDivisionError):
        async with node.server:
            ann = await connect(node)
            fail.set()
            assert await ann.wait_closed() == 1012
            assert (await get(f"{node.http}/readyz")).status == 503


async def test_a_class_of_the_hosts_has_its_bots(mount, connect):
    ann = await connect(await mount(games=[Auction], bot_delay=0))
    room = await ann.create(Auction.name, {"bot": True})
    await ann.act(room, "start")
    await ann.until(lambda: ann.state[room]["game"]["waiting"] == [0])
    assert (await ann.act(room, {"type": "offer", "coins": 2}))["state"]["game"]["round"] == 2


async def test_no_hello_closes_with_1008(mount, connect):
    silent = await connect(await mount(hello_timeout=0.1), hello=False)
    assert await silent.wait_closed() == 1008


async def test_the_websockets_limits_hold(mount, connect):
    node = await mount(rate_limit=2, address_connections=2, allow_origins=["https://A.example"])
    with pytest.raises(InvalidStatus, match="403"):
        await connect(node, origin="https://b.example")
    wordy, flooding = await connect(node, origin="https://a.example"), await connect(node)
    with pytest.raises(InvalidStatus, match="429"):
        await connect(node)
    assert (await get(f"{node.http}/")).status == 429

    await wordy.socket.send(b"{}")
    assert "binary" in (await wordy.wait_frame("error"))["message"]
    await wordy.socket.send("é" * (8 * 1024 + 1))
    with contextlib.suppress(ConnectionClosed):
        for _ in range(500):
            await flooding.socket.send('{"type": "ping"}')
    assert [await client.wait_closed() for client in (wordy, flooding)] == [1009, 1008]

    async def has_room():
        return (await get(f"{node.http}/healthz")).status == 200

    await eventually(has_room)


async def test_a_spectator_who_stops_reading_is_cut(mount, connect):
    node = await mount(max_chat=15_000, rate_limit=0)
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(("127.0.0.1", node.port))
    player, stalled = (
        await connect(node, compression=None),
        await connect(node, sock=narrow, compression=None),
    )
    room = await start_scoreboard(player)
    await stalled.join(room)
    stalled.socket.transport.pause_reading()
    for _ in range(800):
        await player.ask("act", room=room, action={"type": "chat", "text": "x" * 15_000})
    await gauge_reaches(node, "astragal_connections", 1)
    stalled.socket.transport.resume_reading()
    assert await stalled.wait_closed() == 1006


async def test_a_route_can_read_a_body_up_to_the_limit(mount):
    async def echo(request):
        return Response(await request.body())

    node = await mount()
    node.server.asgi.add_route("/api/echo", echo, ["POST"])
    body = b"x" * 65_536
    assert (await get(f"{node.http}/api/echo", method="POST", body=iter([body[:9], body[9:]]))).body == body
    refusal = await get(f"{node.http}/api/echo", method="POST", body=iter([body, b"x"]))
    assert (refusal.json()["code"], refusal.headers["Access-Control-Allow-Origin"]) == ("too_large", "*")
