import pytest

from tests.support.client import start_ur


async def test_joining_takes_a_free_seat_and_otherwise_watches(server, connect):
    ann, bob, eve = [await connect(server) for _ in range(3)]
    room = await ann.create()
    assert ann.state[room]["game"] is None
    assert (await bob.join(f"  {room.upper()} "))["seat"] == 1
    assert (await eve.request("join", room=room, as_="player"))["code"] == "room_full"
    assert (await eve.join(room))["seat"] is None
    assert (await eve.act(room, "resign"))["code"] == "not_seated"
    assert (await eve.act(room, {"type": "chat", "text": "hi"}))["code"] == "not_seated"


async def test_a_spectator_may_sit_and_a_player_always_gets_their_seat_back(server, connect):
    ann, bob = await connect(server), await connect(server)
    room = await ann.create(as_="spectator")
    assert (await bob.join(room, as_="spectator"))["seat"] is None
    assert (await bob.join(room, as_="player"))["seat"] == 0
    again = await connect(server, token=bob.token)
    rejoined = await again.join(room, as_="spectator")
    assert (rejoined["seat"], rejoined["seq"]) == (0, 2)
    assert rejoined["state"]["room"]["host"] == ann.player


async def test_leaving_frees_the_seat_only_while_the_room_waits(server, connect):
    ann, bob, eve = [await connect(server) for _ in range(3)]
    room = await ann.create()
    await eve.join(room, as_="spectator")
    await ann.ask("leave", room=room)
    await eve.wait_event(room, "unseated", seat=0)
    await bob.join(room)
    await ann.join(room)

    await ann.ask("leave", room=room)
    heard = len(ann.received("update"))
    await bob.act(room, {"type": "chat", "text": "still there?"})
    assert (await ann.join(room))["seat"] == 1
    assert len(ann.received("update")) == heard


async def test_reserved_seats_go_to_their_owners(server, connect):
    backend, ann, bob, eve = [await connect(server) for _ in range(4)]
    room = await backend.create(reserve=[bob.player, ann.player])
    assert backend.seat(room) is None
    assert (await eve.request("join", room=room, as_="player"))["code"] == "room_full"
    assert [(await client.join(room))["seat"] for client in (eve, ann, bob)] == [None, 1, 0]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"reserve": ["a"]}, "each of 2 seats"),
        ({"reserve": ["a", "a"]}, "twice"),
        ({"reserve": ["a", "b"], "as_": "player"}, "no seat"),
        ({"reserve": [None, "a"], "options": {"bot": "easy"}}, "filled"),
    ],
)
async def test_a_reserve_that_cannot_be_kept_is_refused(server, connect, fields, cause):
    refusal = await (await connect(server)).request("create", game="ur", **fields)
    assert refusal["code"] == "bad_request"
    assert cause in refusal["message"]


async def test_presence_follows_players_and_spectators_across_nodes(start_node, connect):
    first, second = start_node(), start_node()
    ann, bob, eve = await connect(first), await connect(second), await connect(second)
    room = await start_ur(ann, bob)
    await eve.join(room)
    assert (await eve.wait_frame("presence"))["online"] == [True, True]

    def ann_sees(online, spectators):
        expected = {"type": "presence", "room": room, "online": online, "spectators": spectators}
        return ann.until(lambda: ann.received("presence")[-1] == expected, what=expected)

    await ann_sees([True, True], 1)
    newer_bob = await connect(first, token=bob.token)
    await newer_bob.join(room)
    await bob.drop()
    await eve.drop()
    await ann_sees([True, True], 0)
    await newer_bob.drop()
    await ann_sees([True, False], 0)


async def test_a_room_expires_and_its_members_are_told(start_node, connect):
    ann = await connect(start_node("--waiting-ttl", "1", "--playing-ttl", "1"))
    waiting, playing = await ann.create(), await ann.create("scoreboard", {"players": 1})
    assert ann.state[playing]["room"]["status"] == "playing"
    for room in (waiting, playing):
        await ann.wait_frame("gone", room=room)
        assert (await ann.request("join", room=room))["code"] == "no_room"
