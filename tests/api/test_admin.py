"""A backend's view of the whole deployment, and the operator's commands that share its routes."""

import asyncio
import json

import pytest
from click.testing import CliRunner

from astragal import Server
from astragal.cli import main
from astragal_client import AstragalError, AsyncBackend, BadRequest, NoRoom
from tests.e2e.games.managed import Quest
from tests.support.backend import BACKEND, QUEST
from tests.support.proxy import Proxy
from tests.support.redis_servers import Cluster, RedisServer
from tests.support.waiting import eventually


async def test_every_room_comes_in_pages_from_every_master(run):
    async with Server(redis_url=run(Cluster()).url) as server:
        games = ["ur", "ur", "scoreboard"] * 40
        made = {(await server.rooms.create(game, meta=game))["id"]: game for game in games}
        await server.rooms.delete(gone := made.popitem()[0])
        await server.rooms.finish(finished := next(iter(made)))

        async def pages(**filters):
            found = [await server.rooms.list(**filters)]
            while cursor := found[-1]["cursor"]:
                found.append(await server.rooms.list(cursor=cursor, **filters))
            return len(found), {room["id"]: room["meta"] for page in found for room in page["rooms"]}

        count, rooms = await pages()
        assert count > 1 and rooms == made and gone not in rooms
        assert list((await pages(game="scoreboard"))[1].values()) == ["scoreboard"] * 39
        assert (await pages(status="finished"))[1] == {finished: "ur"}
        with pytest.raises(BadRequest, match="cursor"):
            await server.rooms.list(cursor="junk")


async def test_a_cursor_serves_on_any_node_until_redis_restarts(run):
    store = run(RedisServer(durable=True))
    async with Server(redis_url=store.url) as one, Server(redis_url=run(Proxy(store)).url) as other:
        made = {(await one.rooms.create("ur"))["id"] for _ in range(400)}
        pages = [await one.rooms.list()]
        while cursor := pages[-1]["cursor"]:
            pages.append(await other.rooms.list(cursor=cursor))
        assert len(pages) > 1 and {room["id"] for page in pages for room in page["rooms"]} == made

        store.kill()
        store.restart()
        with pytest.raises(AstragalError, match="restarted"):
            await one.rooms.list(cursor=pages[0]["cursor"])


async def test_the_status_has_every_node_and_the_consumers_of_each(managed, connect):
    server = Server(redis_url=managed.redis_url, prefix=managed.prefix)
    server.on("created")(lambda event: 1 / 0)
    client = await connect(managed)
    async with server, AsyncBackend(managed.http, token=BACKEND) as backend:
        await server.rooms.create("ur")

        async def is_told():
            status = await backend.status()
            connections = {node.get("pid"): node.get("connections") for node in status["nodes"]}
            lags = {consumer["name"]: consumer["lag"] for consumer in status["consumers"]}
            return len(connections) >= 2 and connections.get(managed.pid) and lags.get("on <lambda>")

        await eventually(is_told)

        async def failure():
            consumers = (await backend.status())["consumers"]
            return next(each["last_failure"] for each in consumers if each["name"] == "on <lambda>")

        failed = await eventually(failure)
        assert (failed["type"], failed["error"]) == ("created", "ZeroDivisionError: division by zero")

        async def has_rates():
            await client.request("ping")
            await client.request("join", room="nosuchroom")
            (node,) = [node for node in (await backend.status())["nodes"] if node.get("pid") == managed.pid]
            return node["rates"].get("ok") and node["rates"].get("no_room")

        await eventually(has_rates)


async def test_a_player_s_ban_and_mute_can_be_read(managed):
    async with AsyncBackend(managed.http, token=BACKEND) as backend:
        assert await backend.restrictions("loud/one") == {"ban": None, "mute": None}
        await backend.ban("loud/one", reason="Shouting")
        await backend.mute("loud/one", seconds=3600)
        assert await backend.restrictions("loud/one") == {
            "ban": {"reason": "Shouting", "seconds": None},
            "mute": {"reason": "", "seconds": pytest.approx(3600, abs=300)},
        }


async def test_a_room_comes_with_the_events_that_the_seat_was_sent(redis_url, prefix):
    class Discreet(Quest):
        def on_server(self, table, action):
            table.emit({"type": "gift", "coins": action.coins}, only=[action.seat])

    async with Server(games=[Discreet], redis_url=redis_url, prefix=prefix) as server:
        room = (await server.rooms.create("quest", seats=["ann", "bob"], start=True))["id"]
        await server.rooms.act(room, {"type": "gift", "seat": 1, "coins": 4})
        told = [(await server.rooms.get(room, seat=seat))["events"] for seat in (None, 0, 1)]
        assert told == [[], [], [{"type": "gift", "coins": 4}]]
        await server.rooms.announce(room, "Closing soon")
        assert (await server.rooms.get(room, seat=1, seq=2))["events"] == told[2]


async def test_a_replay_under_changed_code_says_where_it_differs(redis_url, prefix):
    class Generous(Quest):
        def on_server(self, table, action):
            self.coins[action.seat] += 2 * action.coins

    async with Server(games=[Quest], redis_url=redis_url, prefix=prefix) as server:
        opened = await server.rooms.create("quest", seats=["ann", "bob"], start=True)
        room = opened["id"]
        assert opened["link"] == f"/r/{room}"
        await server.rooms.act(room, {"type": "gift", "seat": 0, "coins": 1})
    async with Server(games=[Generous], redis_url=redis_url, prefix=prefix) as server:
        assert "differs" not in await server.rooms.get(room, seq=1)
        assert (await server.rooms.get(room, seq=2))["differs"]["seq"] == 2
        assert (await server.rooms.get(room))["state"]["game"]["coins"] == [1, 0]
        with pytest.raises(NoRoom):
            await server.rooms.get("..")


async def test_the_operator_s_commands_do_what_a_backend_does(managed):
    def astragal(*arguments, status=0):
        env = {
            "ASTRAGAL_REDIS_URL": managed.redis_url,
            "ASTRAGAL_PREFIX": managed.prefix,
            "ASTRAGAL_GAME": QUEST,
        }
        result = CliRunner().invoke(main, arguments, env=env)
        assert result.exit_code == status, result.output
        return result.output.strip()

    def session():
        create = (
            "rooms",
            "create",
            "quest",
            "--seat",
            '{"player": "ann", "data": 7}',
            "--seat",
            "bob",
            "--start",
        )
        room = astragal(*create, "--meta", "[1]", "--key", "k")
        assert astragal(*create, "--meta", "[1]", "--key", "k") == room
        assert (
            astragal("rooms", "act", room, '{"type": "gift", "seat": 1, "coins": 3}') == "Stored as update 2"
        )
        astragal("rooms", "announce", room, "Closing soon")
        astragal("rooms", "kick", room, "0")
        assert "already finished" in astragal("rooms", "finish", room, "0", status=1)
        assert "not JSON" in astragal("rooms", "act", room, "gift", status=2)
        shown = json.loads(astragal("rooms", "show", room, "--seat", "0", "--seq", "2"))
        assert (shown["meta"], shown["game"]) == ([1], {"coins": [0, 3], "ordered": True, "mine": 7})
        assert json.loads(astragal("rooms", "show", room))["room"]["result"]["winners"] == [1]
        assert room in astragal("rooms", "list", "--game", "quest") and room not in astragal(
            "rooms", "list", "--game", "ur"
        )
        assert managed.pid in [node.get("pid") for node in json.loads(astragal("status"))["nodes"]]

    await asyncio.to_thread(session)
