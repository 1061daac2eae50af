"""The SDK against a healthy node."""

import asyncio
import time

import pytest

import astragal_client
from astragal.api import tokens
from astragal_client import (
    BadRequest,
    Client,
    Closed,
    IllegalAction,
    NoRoom,
    NotSeated,
    NotYourTurn,
    RoomFull,
    Unauthorized,
    Unavailable,
    UnknownGame,
)
from astragal_client.errors import error_from
from tests.support.processes import free_port
from tests.support.sdk import ADD_ONE, COUNTER, SHORT_UR, listen, play_ur, score
from tests.support.waiting import eventually

SECRET = "a secret that is long enough to be safe"


async def test_two_players_and_a_watcher_end_with_the_same_state(server, sdk):
    ada, bob, cy = [await sdk(server, name=name) for name in ("Ada", "Bob", "Cy")]
    rooms = [await ada.create("ur", SHORT_UR)]
    rooms += [await bob.join(f" {rooms[0].link.upper()} "), await cy.join(rooms[0].id)]
    called = []

    async def on_defeat(event):
        called.append(("defeat", event["seat"]))

    rooms[2].on("victory", lambda event: called.append(("victory", event["seat"])))
    rooms[2].on("defeat", on_defeat)
    await asyncio.gather(*map(play_ur, rooms))

    [winner] = rooms[0].result["winners"]
    assert [room.seat for room in rooms] == [0, 1, None]
    assert rooms[0].state == rooms[1].state == rooms[2].state
    await eventually(lambda: len(called) == 2)
    assert dict(called) == {"victory": winner, "defeat": 1 - winner}
    throws = [event for event in await rooms[2].history() if event.type == "rolled"]
    for room in rooms:
        assert (await room.check_dice()).throws == len(throws) > 0


async def test_refusals_are_typed_and_leave_the_client_usable(server, sdk):
    ada, bob, cy = [await sdk(server) for _ in range(3)]
    room = await ada.create("ur", {"first": "light"})
    rooms = [room, await bob.join(room.id)]
    await room.until(lambda: room.status == "playing")
    turn = room.state["game"]["turn"]
    with pytest.raises(UnknownGame):
        await ada.create("chess")
    with pytest.raises(BadRequest, match="colour"):
        await ada.create("ur", {"colour": "red"})
    with pytest.raises(BadRequest, match="JSON"):
        await room.act({"type": "move", "from": {1, 2}})
    with pytest.raises(NoRoom):
        await ada.join(room.id[:2] + room.id[2:][::-1])
    with pytest.raises(RoomFull):
        await cy.join(room.id, role="player")
    with pytest.raises(NotSeated):
        await (await cy.join(room.id)).resign()
    with pytest.raises(NotYourTurn):
        await rooms[1 - turn].act({"type": "move", "from": "hand"})
    with pytest.raises(IllegalAction) as refusal:
        await rooms[turn].act({"type": "move", "from": "d2"})
    assert (refusal.value.code, refusal.value.reason) == ("illegal_action", "no_piece")
    update = await rooms[turn].act({"type": "move", "from": "hand"})
    assert [event.type for event in update.events][:2] == ["entropy", "moved"]


def test_a_newer_servers_code_is_still_an_error():
    error = error_from({"code": "banned", "message": "go away"})
    assert (type(error), error.code, str(error)) == (astragal_client.AstragalError, "banned", "go away")


async def test_a_request_too_large_fails_once_and_the_room_goes_on(server, sdk):
    room = await (await sdk(server)).create("scoreboard", COUNTER)
    with pytest.raises(BadRequest, match="bytes"):
        await room.chat("x" * 20_000)
    await room.act(ADD_ONE)
    assert score(room) == 1


async def test_events_wait_to_be_read_and_end_with_the_stay(server, sdk):
    room = await (await sdk(server)).create("scoreboard", COUNTER)
    for text in "abc":
        await room.chat(text)
    async for event in room.events():
        if event.get("text") == "a":
            break
    await room.leave()
    assert [event["text"] async for event in room.events() if event.type == "chat"] == ["b", "c"]
    with pytest.raises(Closed, match="left"):
        await room.chat("d")


async def test_unread_events_are_bounded_and_the_loss_is_told(server, sdk, monkeypatch):
    monkeypatch.setattr("astragal_client.room.KEPT_EVENTS", 5)
    room = await (await sdk(server)).create("scoreboard", COUNTER)
    for number in range(20):
        await room.chat(str(number))
    await room.leave()
    events = [event async for event in room.events()]
    assert (len(events), events[0].type) == (6, "room:truncated")
    assert "19" in [event.get("text") for event in events]


async def test_a_raising_callback_harms_nothing(server, sdk, caplog):
    room = await (await sdk(server)).create("scoreboard", COUNTER)
    broken = room.on("scored", lambda _: 1 / 0)
    heard = listen(room)
    await room.act(ADD_ONE)
    room.off("scored", broken)
    await room.act(ADD_ONE)
    assert [event["score"] for event in heard if event.type == "scored"] == [1, 2]
    assert caplog.text.count("a callback raised") == 1


async def test_a_token_brings_back_the_seat_and_presence_follows(server, sdk):
    ada, bob = await sdk(server), await sdk(server, name="Bob")
    room = await ada.create("ur")
    await bob.join(room.id)
    await room.until(lambda: room.online == [True, True])
    await bob.close()
    await room.until(lambda: room.online == [True, False])
    again = await sdk(server, token=bob.token)
    assert (again.player, again.name, (await again.join(room.id)).seat) == (bob.player, "Bob", 1)


async def test_a_spectator_may_sit_down_and_the_seat_follows_another_tab(server, sdk):
    ada = await sdk(server)
    room = await ada.create("ur", role="spectator")
    assert room.seat is None
    assert await ada.join(room.id, role="player") is room
    assert room.seat == 0
    await (await (await sdk(server, token=ada.token)).join(room.id)).leave()
    await room.until(lambda: room.seat is None)


async def test_quickplay_rematch_lobby_and_games(start_node, sdk):
    node = start_node()
    ada, bob = await sdk(node), await sdk(node)
    first = await ada.quickplay("ur")
    second = await bob.quickplay("ur")
    assert first.id == second.id
    await first.resign()
    await second.until(lambda: second.result)
    again = await asyncio.gather(first.rematch(), second.rematch())
    assert again[0].id == again[1].id != first.id
    assert {room.seat for room in again} == {0, 1}

    listed = set()
    for _ in range(120):
        maker = await sdk(node)
        listed.add((await maker.create("scoreboard", {"listed": True})).id)
    assert sorted([room["id"] async for room in bob.lobby("scoreboard", "waiting")]) == sorted(listed)
    assert "first_to" in (await bob.games())["ur"]["options"]["properties"]
    assert abs(await bob.ping() - time.time()) < 60


async def test_an_expired_room_is_gone(start_node, sdk):
    room = await (await sdk(start_node("--waiting-ttl", "1"))).create("ur")
    assert [event.type async for event in room.events()][-1] == "room:gone"
    with pytest.raises(NoRoom):
        await room.until(lambda: room.status == "playing")


async def test_the_token_function_is_asked_for_every_connection(start_node, sdk):
    node = start_node("--secret", SECRET, "--no-guests")
    calls = []

    async def supply():
        calls.append(None)
        if len(calls) == 2:
            raise RuntimeError("the backend is down too")
        return tokens.issue(SECRET, "user-1", name=f"Ada {len(calls)}")

    with pytest.raises(Unauthorized):
        await sdk(node)
    client = await sdk(node, token=supply)
    room = await client.create("scoreboard", COUNTER)
    await asyncio.to_thread(node.restart)
    await room.act(ADD_ONE)
    assert (client.player, client.name) == ("user-1", f"Ada {len(calls)}")
    assert len(calls) >= 3


async def test_a_token_refused_later_ends_the_client_with_that_error(start_node, sdk):
    node = start_node("--secret", SECRET)
    supply = iter([tokens.issue(SECRET, "user-1")])
    client = await sdk(node, token=lambda: next(supply, "forged"))
    room = await client.create("ur")
    await asyncio.to_thread(node.restart)
    with pytest.raises(Unauthorized):
        await room.until(lambda: False)
    assert client.status == "closed"


async def test_the_first_connection_tries_every_url_and_then_says_why(server):
    dead = f"127.0.0.1:{free_port()}"
    async with Client([dead, server.http], patience=0) as client:
        assert client.url == server.url
    with pytest.raises(Closed):
        await client.ping()
    with pytest.raises(Unavailable, match=dead):
        await Client(dead, patience=0).connect()


async def test_closing_wakes_whoever_waits(server, sdk):
    client = await sdk(server)
    room = await client.create("ur")
    waiting = asyncio.create_task(room.until(lambda: room.status == "playing"))
    await client.close()
    with pytest.raises(Closed):
        await waiting
