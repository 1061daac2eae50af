"""The Python SDK at a table: its leader, pauses, stand-ins, codes, private rooms and being moved."""

import asyncio
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from astragal.cli import main
from astragal_client import Forbidden, IllegalAction, NoRoom, Unauthorized
from astragal_client.records import fetch_record
from tests.e2e.games import serving
from tests.e2e.games.namesakes import Drums
from tests.e2e.games.tables import Relay as StandIns
from tests.support.nodes import Node, fresh_prefix
from tests.support.sdk import SHORT_UR, listen
from tests.support.waiting import DEADLINE, eventually

PRIVATE = {"private": True, **SHORT_UR}


@pytest.fixture(scope="module")
def server(redis_url):
    with Node(*serving(StandIns, Drums), redis_url=redis_url, prefix=fresh_prefix()) as node:
        yield node


def soon(work):
    return asyncio.wait_for(work, DEADLINE)


async def seat_two(sdk, node, game, options):
    ada = await (await sdk(node)).create(game, options)
    bob = await (await sdk(node)).join(ada.link)
    await soon(ada.until(lambda: ada.seq == bob.seq))
    return ada, bob


async def test_a_leader_kicks_and_fills_the_seats_with_bots(server, sdk):
    ada, bob = await sdk(server), await sdk(server)
    room = await ada.create("relay", {"most": 3})
    his = await bob.join(room.id)
    await room.kick(his.seat)
    with pytest.raises(Forbidden):
        await bob.join(room.id, role="player")
    assert await bob.join(room.id) is his and his.seat is None

    room = await ada.create("ur")
    assert "random" in (await ada.games())["ur"]["bot_levels"]
    await room.start(fill="random")
    await soon(room.until(lambda: room.state["turn"] == [room.seat]))
    await room.act(next(action for action in await room.legal() if action["type"] == "move"))


async def test_clocks_pauses_and_stand_ins(server, sdk):
    ada, bob = await seat_two(sdk, server, "relay", {"clock": {"initial": 600}})
    assert await ada.legal() is None
    await ada.give_time(bob.seat, 30)
    assert ada.state["clock"]["left"] == [600, 630]
    with pytest.raises(IllegalAction) as refusal:
        await ada.abort()
    assert refusal.value.reason == "nobody_absent"
    await ada.pause()
    await bob.pause()
    assert (bob.state["room"]["paused"], bob.state["turn"]) == (True, [])
    await ada.resume()
    await bob.resume()
    await bob.resign()
    assert bob.state["room"]["seats"][1]["bot"]
    assert [event.type for event in (await bob.reclaim()).events] == ["entropy", "reclaimed"]


async def test_waiting_for_a_rematch_ends_with_its_offer(server, relay, sdk):
    ada, _ = await seat_two(sdk, relay, "ur", {})
    await ada.resign()
    waiting = asyncio.create_task(ada.rematch(lapses=True))
    await soon(ada.until(lambda: ada.state["room"]["rematch"]))
    assert relay.sent("act")[-1]["action"] == {"type": "rematch", "lapses": True}
    await ada.withdraw_rematch()
    with pytest.raises(IllegalAction, match="withdrawn"):
        await soon(waiting)


async def test_a_game_that_ends_as_merged_moves_nobody(server, sdk):
    room = await (await sdk(server)).create("drums")
    first = room.id
    await room.act({"type": "pause", "beats": 2})
    assert room.result == {"winners": [0], "how": "merged", "ranks": [1], "data": {"beats": 2}}
    assert (await soon(room.rematch())).id != first == room.id


@pytest.mark.parametrize("options", [SHORT_UR, PRIVATE])
async def test_a_code_is_taken_for_an_id(server, sdk, options):
    room = await (await sdk(server)).create("ur", options)
    code, bob = await room.code(), await sdk(server)
    his = await bob.join(f" {code[:3]}-{code[3:].lower()}")
    assert (his.id, his.seat) == (room.id, 1)
    with pytest.raises(NoRoom):
        await (await sdk(server)).join(code)


async def test_a_private_room_is_joined_and_checked_by_its_players_alone(server, sdk):
    ada, bob, eve = await sdk(server), await sdk(server), await sdk(server)
    room = await ada.create("ur", PRIVATE)
    with pytest.raises(Forbidden):
        await eve.join(room.id, role="spectator")
    his, _ = await asyncio.gather(bob.join(room.id), bob.join(room.id))
    with pytest.raises(Forbidden):
        await eve.join(room.id)
    await his.resign()
    assert (await his.check_dice()).revealed

    def verify(*arguments, **env):
        env = {"ASTRAGAL_URL": None, "ASTRAGAL_TOKEN": None} | env
        return CliRunner().invoke(main, ["verify", room.link, *arguments], env=env)

    assert verify("--token", bob.token).exit_code == 0
    assert verify(ASTRAGAL_TOKEN=bob.token, ASTRAGAL_URL=server.url).exit_code == 0
    elsewhere = verify("--token", bob.token, "--url", f"localhost:{server.port}")
    for refused in (verify(), verify("--token", eve.token), verify(ASTRAGAL_TOKEN=bob.token), elsewhere):
        assert refused.exit_code == 2 and "--token" in refused.output


async def test_a_token_does_not_follow_a_redirect(server, sdk):
    ada = await sdk(server)
    room = await ada.create("ur", PRIVATE)

    class Redirect(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(307)
            self.send_header("Location", server.http + self.path)
            self.end_headers()

    assert fetch_record(server.http, room.id, token=ada.token)["room"]["id"] == room.id
    with HTTPServer(("127.0.0.1", 0), Redirect) as other:
        threading.Thread(target=other.handle_request, daemon=True).start()
        with pytest.raises(Unauthorized):
            fetch_record(f"127.0.0.1:{other.server_port}", room.id, token=ada.token)


@pytest.mark.parametrize("online", [True, False])
async def test_a_private_room_ends_for_one_who_is_kicked(server, relay, sdk, online):
    room = await (await sdk(server)).create("relay", {"most": 3, "private": True})
    his = await (await sdk(relay)).join(room.id)
    if not online:
        relay.cut(stay_shut=True)
    await room.kick(1)
    relay.is_open = True
    with pytest.raises(Forbidden):
        await soon(his.until(lambda: False))
    heard = [event.type async for event in his.events() if event.type != "room:presence"]
    assert heard == ["entropy", "kicked", "unseated"] * online + ["room:gone"]


async def is_unlisted(client, room_id):
    return room_id not in [summary["id"] async for summary in client.lobby("ur", "waiting")]


async def test_a_join_holds_though_the_move_comes_with_its_answer(server, sdk):
    options, away, bob = {"first_to": 4}, await sdk(server), await sdk(server)
    first = (await away.quickplay("ur", options, follow=True)).id
    await away.close()
    await eventually(lambda: is_unlisted(bob, first))
    his, ada = await bob.quickplay("ur", options), await sdk(server, token=away.token)
    entered = ada._entered

    async def once_it_has_moved(joined):
        while first in ada._rooms:  # `eventually` would look too late, once the new state has come.
            await asyncio.sleep(0)
        return await entered(joined)

    ada._entered = once_it_has_moved
    room = await soon(ada.join(first))
    await soon(room.until(lambda: room.status == "playing"))
    assert room.id == his.id


@pytest.mark.parametrize("cut", [False, True])
async def test_a_follower_is_moved_to_another_who_waits(server, relay, sdk, cut):
    options = {"first_to": 2 + cut}
    ada, bob = await sdk(relay), await sdk(server)
    room = await ada.quickplay("ur", options, follow=True)
    first, heard = room.id, listen(room)

    def cut_at_the_move(frame):
        if frame["type"] != "update" or "merged" not in [event["type"] for event in frame["events"]]:
            return frame
        return relay.cut()

    relay.cut(stay_shut=True)
    await eventually(lambda: is_unlisted(bob, first))
    his = await bob.quickplay("ur", options)
    if cut:
        relay.on_frame = cut_at_the_move
    relay.is_open = True

    async for state in room.states():
        assert not state["room"]["result"]
        if room.status == "playing":
            break
    assert room.id == his.id != first
    types = [event.type for event in heard]
    assert "finished" not in types and types.index("room:moved") < types.index("started")
    assert await ada.join(first) is room
    await room.resign()
    assert (await room.check_dice()).revealed
