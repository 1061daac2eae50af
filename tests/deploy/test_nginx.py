"""A node behind nginx, set up by the block in docs/deploy.md."""

import contextlib
import re
from pathlib import Path

import pytest
from websockets.exceptions import InvalidStatus

from tests.support.client import play_move, start_ur
from tests.support.http import fetch, get
from tests.support.processes import Process, free_port
from tests.support.tools import need

MANUAL = Path(__file__).parents[2] / "docs/deploy.md"
COOKIE = {"Cookie": "session=" + "x" * 30 * 1024}
SCRATCH = "".join(f"{kind}_temp_path tmp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))


class Nginx(Process):
    def __init__(self, node):
        super().__init__()
        address = f"127.0.0.1:{free_port()}"
        self.http, self.url = f"http://{address}", f"ws://{address}/ws"
        block = re.search(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
        block = block.replace("listen 8080", f"listen {address}").replace(":8000", f":{node.port}")
        (self.folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}}\n"
            f"http {{ access_log off; {SCRATCH}\n{block} }}"
        )
        self.command = [need("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def is_ready(self):
        with contextlib.suppress(OSError):
            return fetch(f"{self.http}/readyz").status == 200


async def test_our_own_page_plays_on_another_port(run, start_node, connect):
    proxy = run(Nginx(start_node("--trusted-proxy", 1, "--allow-origin", "https://example.com")))
    assert "<html" in (await get(proxy.http, headers=COOKIE)).text
    players = [await connect(proxy, origin=proxy.http) for _ in range(2)]
    await play_move(await start_ur(*players), *players)
    with pytest.raises(InvalidStatus, match="403"):
        await connect(proxy, origin="https://example.net")
    assert (await get(f"{proxy.http}/metrics")).status == 404


async def test_a_websocket_opens_with_a_large_cookie(run, server, connect):
    player = await connect(run(Nginx(server)), additional_headers=COOKIE)
    assert (await player.request("ping"))["type"] == "ok"


async def test_players_behind_a_balancer_that_adds_two_entries_are_counted_apart(run, start_node, connect):
    proxy = run(Nginx(start_node("--trusted-proxy", 3, "--rate-limit", 30, "--address-connections", 1)))
    for player in ("192.0.2.1", "192.0.2.2"):
        await connect(proxy, additional_headers={"X-Forwarded-For": f"{player},198.51.100.1"})
    with pytest.raises(InvalidStatus, match="429"):
        await connect(proxy, additional_headers={"X-Forwarded-For": "192.0.2.9,192.0.2.1,198.51.100.1"})
