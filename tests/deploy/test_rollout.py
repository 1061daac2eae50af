"""Two nodes in service: behind deploy/Caddyfile, and restarted one by one under load."""

import asyncio
import contextlib
import json
import random
import ssl
import subprocess
from pathlib import Path

import pytest

from astragal_client import Client
from tests.support.client import play_to_the_end, start_ur
from tests.support.http import fetch, get
from tests.support.processes import Process, clean_env, free_port
from tests.support.tools import need
from tests.support.waiting import eventually

CADDYFILE = Path(__file__).parents[2] / "deploy/Caddyfile"
ROOMS = 20


class Caddy(Process):
    """deploy/Caddyfile as it is, but on a loopback port in place of 80 and 443."""

    def __init__(self, nodes, **variables):
        super().__init__()
        port = free_port()
        self.http, self.url = f"https://localhost:{port}", f"wss://localhost:{port}/ws"
        self.env = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(self.folder))
        self.env |= {"SITE": "localhost", "NODES": " ".join(f"127.0.0.1:{node.port}" for node in nodes)}
        self.env |= variables
        adapt = [need("caddy"), "adapt", "--config", CADDYFILE]
        config = json.loads(subprocess.check_output(adapt, env=clean_env(self.env)))
        (server,) = config["apps"]["http"]["servers"].values()
        server |= {"listen": [f"127.0.0.1:{port}"], "automatic_https": {"disable_redirects": True}}
        server["protocols"] = ["h1", "h2"]  # HTTP/3 would want the UDP port, which `free_port` holds.
        (self.folder / "caddy.json").write_text(json.dumps(config))
        self.command = [need("caddy"), "run", "--config", self.folder / "caddy.json"]

    def is_ready(self):
        with contextlib.suppress(OSError):
            self.tls = ssl.create_default_context(cafile=self.folder / "caddy/pki/authorities/local/root.crt")
            return fetch(f"{self.http}/readyz", tls=self.tls).status == 200


async def test_a_game_over_wss(run, start_node, connect):
    nodes = [start_node("--trusted-proxy", 1) for _ in range(2)]
    proxy = run(Caddy(nodes))
    players = [await connect(proxy, ssl=proxy.tls, origin=proxy.http) for _ in range(2)]
    result = await play_to_the_end(await start_ur(*players), *players)
    assert len(result["winners"]) == 1
    assert "<html" in (await get(f"{proxy.http}/", tls=proxy.tls)).text
    assert (await get(f"{proxy.http}/metrics", tls=proxy.tls)).status == 404
    nodes[0].terminate()
    await eventually(lambda: any(player.closed for player in players))
    assert sorted(player.closed for player in players) == [False, True], "one player on each node"


async def test_caddy_passes_on_addresses_only_from_a_proxy_that_it_trusts(run, start_node, connect):
    node = start_node("--trusted-proxy", 2, "--rate-limit", 30, "--address-rooms", 1)

    async def create(proxy, address):
        player = await connect(proxy, ssl=proxy.tls, additional_headers={"X-Forwarded-For": address})
        return (await player.request("create", game="ur")).get("code")

    behind = run(Caddy([node], FRONT_PROXIES="198.51.100.0/24 127.0.0.0/8"))
    assert [await create(behind, f"192.0.2.{n}") for n in (1, 2, 2)] == [None, None, "rate_limited"]
    alone = run(Caddy([node]))
    assert [await create(alone, f"192.0.2.{n}") for n in (3, 4)] == [None, "rate_limited"]


@pytest.mark.parametrize("through_proxy", [False, True])
async def test_a_rolling_restart_shows_players_no_error(run, start_node, through_proxy):
    nodes = [start_node("--trusted-proxy", 1) for _ in range(2)]
    urls, options = [node.url for node in nodes], {}
    if through_proxy:
        proxy = run(Caddy(nodes))
        urls, options = [proxy.url], {"ssl": proxy.tls}
    confirmed, stop = {}, asyncio.Event()

    async def play(room):
        while True:
            await room.until(lambda: stop.is_set() or room.state["game"]["turn"] == room.seat)
            if stop.is_set():
                return
            await room.act({"type": "move", "from": random.choice(room.state["game"]["moves"])["from"]})
            confirmed[room.id] += 1
            await asyncio.sleep(0.02)

    async def every_room_moves_on():
        before = dict(confirmed)
        await eventually(lambda: all(confirmed[room] >= before[room] + 5 for room in before))

    async with contextlib.AsyncExitStack() as clients, asyncio.TaskGroup() as players:
        rooms = []
        for _ in range(ROOMS):
            light, dark = [
                await clients.enter_async_context(Client(order, timeout=60, socket_options=options))
                for order in (urls, urls[::-1])
            ]
            rooms.append(await light.create("ur", {"first_to": 99}))
            confirmed[rooms[-1].id] = 0
            rooms.append(await dark.join(rooms[-1].id))
            await rooms[-2].until(lambda: rooms[-2].status == "playing")
        tasks = [players.create_task(play(room)) for room in rooms]
        for node in nodes:
            await every_room_moves_on()
            assert await asyncio.to_thread(node.terminate) == 0
            await asyncio.to_thread(node.restart)
        await every_room_moves_on()
        stop.set()
        for room in rooms[::2]:
            await room.act({"type": "chat", "text": "time"})  # Wakes the player who is waiting.
        await asyncio.gather(*tasks)
    async with Client(nodes[0].url) as auditor:
        for room_id, moves in confirmed.items():
            updates = (await (await auditor.join(room_id)).record())["updates"]
            assert sum(event["type"] == "moved" for update in updates for event in update["events"]) == moves
    print(f"{sum(confirmed.values())} moves")
