import asyncio
from urllib.parse import quote

import pytest

from astragal.services.players.my_rooms import PAGE
from astragal_client import Client
from tests.support.client import play_move, start_ur
from tests.support.http import get
from tests.support.terminals import Terminal
from tests.support.waiting import eventually


async def rows(client, status=None):
    found, cursor = [], None
    while True:
        page = await client.ask("my_rooms", status=status, cursor=cursor)
        assert len(page["rooms"]) <= PAGE
        found += page["rooms"]
        if (cursor := page["cursor"]) is None:
            return found


async def lists(client, *rooms, status=None):
    """Wait until the client's list is just these rooms, and return its rows."""

    async def matches():
        found = await rows(client, status)
        return [row["id"] for row in found] == list(rooms) and [found]

    return (await eventually(matches, what=f"the rooms {rooms}"))[0]


def notices(client):
    return [(notice["kind"], notice["room"]) for notice in client.received("notice")]


async def test_a_room_is_listed_from_sitting_down_to_its_deletion(nodes, backend, sign_in):
    ann, bob, eve = [await sign_in(nodes[n % 2], name) for n, name in enumerate(["Ann", "Bob", "Eve"])]
    room = await ann.create("ur", {"clock": {"initial": 600}})
    await lists(ann, room, status="waiting")
    await ann.wait_seq(room, (await bob.join(room))["seq"])
    await eve.join(room)
    await play_move(room, ann, bob)
    at = (await backend.record(room))["updates"][-1]["at"]
    state = bob.state[room]
    assert await lists(bob, room) == [
        {
            **{field: state["room"][field] for field in ("id", "game", "status", "seats", "result")},
            **{"seat": 1, "turn": state["turn"], "clock": state["clock"], "at": at},
        }
    ]
    await lists(ann, status="waiting")
    await lists(ann, status="finished")

    await ann.act(room, "resign")
    assert await rows(bob) == []
    (row,) = await lists(bob, room, status="finished")
    assert (row["result"], row["turn"]) == ({"winners": [1], "how": "resigned"}, [])
    assert await backend.rooms_of(bob.player, status="finished") == {"rooms": [row], "cursor": None}
    assert await rows(eve, "finished") == []
    await backend.delete(room)
    assert await rows(bob, "finished") == []


async def test_a_room_leaves_the_list_with_the_seat(nodes, sign_in):
    ann, bob = await sign_in(nodes[0], "Ann"), await sign_in(nodes[1], "Bob")
    room = await ann.create("scoreboard", {"players": 3})
    await bob.join(room)
    await lists(bob, room)
    await bob.ask("leave", room=room)
    assert await rows(bob) == []
    await bob.join(room)
    await lists(bob, room)
    await ann.act(room, {"type": "kick", "seat": 1})
    assert await rows(bob) == []


async def test_notices_reach_the_connections_that_are_not_in_the_room(nodes, backend, sign_in, connect):
    ann, bob = await sign_in(nodes[0], "Ann"), await sign_in(nodes[1], "Bob")
    in_the_lobby = await connect(nodes[1], token=ann.token)
    room = (await backend.create("ur", seats=[ann.player, bob.player]))["id"]
    assert await bob.wait_frame("notice") == {"type": "notice", "kind": "invited", "room": room, "game": "ur"}
    assert [(row["id"], row["seat"], row["seats"]) for row in await rows(bob)] == [(room, 1, [None, None])]
    await ann.wait_frame("notice", kind="invited")
    await ann.join(room)
    await ann.wait_seq(room, (await bob.join(room))["seq"])
    while bob.state[room]["turn"] != [0]:
        await play_move(room, ann, bob)
    await bob.ask("leave", room=room)
    while ann.state[room]["turn"] == [0]:
        await play_move(room, ann)
    await bob.wait_frame("notice", kind="turn")
    await ann.act(room, "resign")
    for client in (bob, in_the_lobby):
        await client.wait_frame("notice", kind="finished")
    assert notices(in_the_lobby) == [("invited", room), ("started", room), ("finished", room)]
    assert notices(ann) == [("invited", room)]


@pytest.mark.parametrize("role", ["player", "spectator"])
async def test_a_stranger_cannot_put_a_room_in_your_list(nodes, backend, sign_in, role):
    ann, bob = await sign_in(nodes[0], "Ann"), await sign_in(nodes[0], "Bob")
    stranger = await sign_in(nodes[0], "Spam")
    first = stranger.player if role == "player" else bob.player
    unwanted = await stranger.create("ur", reserve=[first, ann.player], as_=role)
    if role == "spectator":
        await bob.join(unwanted)
    await backend.finish(unwanted, [])
    await lists(stranger if role == "player" else bob, unwanted, status="finished")
    wanted = (await backend.create("ur", seats=[ann.player, None]))["id"]
    await ann.wait_frame("notice", room=wanted)
    assert notices(ann) == [("invited", wanted)]
    await lists(ann, wanted)
    assert await rows(ann, "finished") == []


async def test_pages_give_each_room_once_the_latest_first(nodes, backend, sign_in):
    ann = await sign_in(nodes[0], "Ann")
    made = await asyncio.gather(*(backend.create("ur", seats=[ann.player, None]) for _ in range(PAGE + 7)))
    rooms = sorted(room["id"] for room in made)

    async def has_them_all(status):
        found = await rows(ann, status)
        return sorted(row["id"] for row in found) == rooms and found

    await eventually(lambda: has_them_all(None))
    await asyncio.gather(*(backend.finish(room, []) for room in rooms))
    order = [(row["at"], row["id"]) for row in await eventually(lambda: has_them_all("finished"))]
    assert order == sorted(order, reverse=True)


async def test_bad_requests_and_other_players_are_refused(nodes, sign_in):
    ann, bob = await sign_in(nodes[0], "Ann"), await sign_in(nodes[0], "Bob")
    url = f"{nodes[0].http}/api/players/{quote(ann.player, safe='')}/rooms"
    assert [(await get(url, token=token)).status for token in (None, bob.token, ann.token)] == [401, 403, 200]
    for field, value in [("status", "over"), ("cursor", "12"), ("cursor", "1-{x}")]:
        for refusal in (
            await ann.request("my_rooms", **{field: value}),
            (await get(f"{url}?{field}={quote(value)}", token=ann.token)).json(),
        ):
            assert refusal["code"] == "bad_request"
            assert field in refusal["message"]


async def test_a_name_is_kept_for_an_account_and_for_a_guest_who_has_sat(nodes, backend, sign_in, connect):
    ann, guest = await sign_in(nodes[0], "Ann"), await connect(nodes[0], "Gil")
    assert await backend.player(ann.player) == {"player": ann.player, "name": "Ann", "ratings": {}}
    assert (await backend.player(guest.player))["name"] is None
    await start_ur(ann, guest)

    async def name():
        return (await backend.player(guest.player))["name"]

    assert await eventually(name) == "Gil"
    await connect(nodes[1], "Gilbert", guest.token)
    assert await name() == "Gilbert"


async def test_the_sdk(nodes, backend):
    async with Client(nodes[1].url, name="Ann") as client:
        heard = []
        client.on_notice(heard.append)
        room = (await backend.create("ur", seats=[client.player, None]))["id"]
        assert await eventually(lambda: heard) == [{"kind": "invited", "room": room, "game": "ur"}]
        assert [row["id"] async for row in client.my_rooms()] == [room]
        assert (await client.profile())["player"] == client.player


async def test_a_terminal_finds_its_lost_link_and_hears_of_other_rooms(nodes, backend, run, tmp_path):
    def terminal(*arguments):
        return run(Terminal(*arguments, "--url", nodes[0].url, home=tmp_path))

    playing = terminal("play", "--name", "Ann")
    link = playing.link
    ann = (await backend.get(link.rpartition("/")[2]))["state"]["room"]["host"]
    room = (await backend.create("ur", seats=[{"player": "bob", "name": "Bob"}, ann]))["id"]
    playing.expect(f"You are invited to a game of ur: {nodes[0].http}/r/{room}")
    listing = terminal("mine")
    assert listing.wait() == 0
    assert [line.split() for line in listing.output.splitlines()] == [
        [f"{nodes[0].http}/r/{room}", "ur", "invited", "-,", "-"],
        [link, "ur", "waiting", "Ann", "(you),", "-"],
    ]
