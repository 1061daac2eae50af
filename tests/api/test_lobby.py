import asyncio
from collections import Counter

import pytest

from tests.support.client import start_ur
from tests.support.http import get
from tests.support.play import persist, raced_rounds
from tests.support.races import race
from tests.support.redis_servers import Cluster, RedisServer
from tests.support.waiting import eventually


async def listed(client, **filters):
    rooms, cursor = [], None
    while True:
        page = await client.ask("rooms", cursor=cursor, **filters)
        rooms += [room["id"] for room in page["rooms"]]
        if (cursor := page["cursor"]) is None:
            return rooms


async def lobby_is(client, rooms):
    async def matches():
        return await listed(client) == rooms

    await eventually(matches)


@pytest.mark.parametrize("kind", [RedisServer, Cluster])
async def test_the_lobby_pages_through_every_listed_room_once(run, kind, start_node, connect):
    url = run(kind()).url
    node = start_node("--max-rooms", "200", redis_url=url)
    ann, bob = await connect(node, "Ann"), await connect(start_node(redis_url=url))
    waiting = [await ann.create("ur", {"listed": True}) for _ in range(120)]
    board = await ann.create("scoreboard", {"listed": True})
    playing, finished = [await start_ur(ann, bob, listed=True) for _ in range(2)]
    await ann.act(finished, "resign")
    await ann.create("ur")

    assert sorted(await listed(bob)) == sorted([*waiting, board, playing])
    assert sorted(await listed(bob, game="ur", status="waiting")) == sorted(waiting)
    assert await listed(bob, status="playing") == [playing]
    assert await listed(bob, status="finished") == [finished]
    (card,) = (await get(f"{node.http}/api/rooms?game=scoreboard")).json()["rooms"]
    assert (card["id"], card["status"], card["seats"][0]["name"]) == (board, "waiting", "Ann")


async def test_a_waiting_room_is_in_the_lobby_only_while_a_player_is_there(start_node, connect):
    node = start_node()
    ann, bob = await connect(node), await connect(node)
    room = (await ann.ask("quickplay", game="ur"))["room"]
    assert await listed(bob) == [room]
    await ann.drop()
    await lobby_is(bob, [])
    await (await connect(node, token=ann.token)).join(room)
    await lobby_is(bob, [room])


async def test_the_lobby_puts_rooms_whose_players_are_present_first(start_node, connect):
    first, second = start_node(), start_node()
    ann, eve, watcher = [await connect(first) for _ in range(3)]
    bob, cat = await connect(second), await connect(second)
    abandoned = [await ann.create("ur", {"listed": True, "bot": "easy"}) for _ in range(55)]
    for room in abandoned[:30]:  # These are found to be idle only as the lobby is read.
        await watcher.join(room)
    playing = [await bob.create("ur", {"listed": True, "bot": "easy"}) for _ in range(3)]
    empty = await bob.create("ur", {"listed": True}, as_="spectator")
    waiting = (await eve.ask("quickplay", game="ur", options={"first_to": 2}))["room"]
    await ann.drop()

    async def is_in_order(present):
        rooms = await listed(cat)
        return (
            rooms[:2] == [waiting, empty]
            and set(rooms[2 : 2 + len(present)]) == set(present)
            and sorted(rooms[2:]) == sorted([*playing, *abandoned])
        )

    await eventually(lambda: is_in_order(playing))
    back = await connect(second, token=ann.token)
    for room in (abandoned[0], abandoned[-1]):
        await back.join(room)
    await eventually(lambda: is_in_order([*playing, abandoned[0], abandoned[-1]]))

    card, other = (await cat.ask("rooms", status="waiting"))["rooms"]
    assert (card["quickplay"], "quickplay" in other) == (True, False)
    assert (await cat.ask("quickplay", game=card["game"], options=card["options"]))["room"] == waiting


async def test_sixty_who_ask_at_once_on_two_nodes_end_in_thirty_full_rooms(start_node, connect):
    nodes = start_node(), start_node()
    clients = [await connect(nodes[number % 2]) for number in range(60)]
    async for _ in raced_rounds(nodes, 1):
        replies = await asyncio.gather(*(client.ask("quickplay", game="ur") for client in clients))
        assert Counter(Counter(reply["room"] for reply in replies).values()) == {2: 30}
        for client, reply in zip(clients, replies, strict=True):
            await client.wait_seq(reply["room"], 2)
            assert client.state[reply["room"]]["room"]["status"] == "playing"
            assert client.seat(reply["room"]) == reply["seat"]


async def test_quickplay_pairs_equal_options_however_they_are_spelt(start_node, connect):
    node = start_node()
    ann, bob, eve = [await connect(node) for _ in range(3)]
    waiting = await ann.ask("quickplay", game="ur")
    other = await eve.ask("quickplay", game="ur", options={"rules": "masters"})
    spelt_out = {"clock": {"per_move": 60.0}, "first_to": 1, "rules": {"pieces": 7}}
    paired = await bob.ask("quickplay", game="ur", options=spelt_out)
    assert waiting["room"] == paired["room"] != other["room"]
    assert paired["state"]["clock"]["running"] == [paired["state"]["game"]["turn"]]


async def test_nobody_is_paired_with_themselves(start_node, connect, link):
    first, second = start_node(redis_url=link.url), start_node()
    ann, bob = await connect(first), await connect(first)
    other_tab = await connect(second, token=ann.token)
    one, two = await race(first, link, *(client.ask("quickplay", game="ur") for client in (ann, other_tab)))
    assert (one["room"], one["seat"], two["state"]["room"]["status"]) == (two["room"], two["seat"], "waiting")
    assert (await bob.ask("quickplay", game="ur"))["room"] == one["room"]


async def test_a_repeated_quickplay_gives_the_same_room_after_it_has_started(start_node, connect):
    node = start_node()
    ann, bob = await connect(node), await connect(node)
    room = (await ann.ask("quickplay", game="ur", key="k"))["room"]
    await bob.ask("quickplay", game="ur", key="k")
    for client in (ann, bob):
        repeat = await client.ask("quickplay", game="ur", key="k")
        assert (repeat["room"], repeat["seq"]) == (room, 2)


async def test_nobody_is_paired_with_someone_who_has_gone(start_node, connect):
    first, second = start_node(), start_node()
    ann, bob, eve = await connect(first), await connect(second), await connect(second)
    await ann.ask("quickplay", game="ur")
    await ann.drop()
    await lobby_is(bob, [])
    waiting = await bob.ask("quickplay", game="ur")
    assert waiting["state"]["room"]["status"] == "waiting"

    await bob.ask("leave", room=waiting["room"])
    seats = (await eve.ask("quickplay", game="ur"))["state"]["room"]["seats"]
    assert [seat["player"] for seat in seats if seat] == [eve.player]


async def test_nobody_is_paired_with_someone_whose_node_has_died(start_node, connect):
    first, second = start_node(), start_node()
    ann, bob = await connect(first), await connect(second)
    await ann.ask("quickplay", game="ur")
    first.kill()
    await lobby_is(bob, [])
    assert (await bob.ask("quickplay", game="ur"))["state"]["room"]["status"] == "waiting"


async def test_a_room_whose_host_has_left_its_seat_leaves_the_lobby_but_a_backends_stays(start_node, connect):
    node = start_node()
    ann, backend = await connect(node), await connect(node)
    hosted = await backend.create("ur", {"listed": True}, as_="spectator")
    await ann.join(hosted)
    for room in (
        hosted,
        await ann.create("ur", {"listed": True}),
        (await ann.ask("quickplay", game="ur"))["room"],
    ):
        await ann.ask("leave", room=room)
    assert await listed(ann) == [hosted]


async def test_a_room_returns_to_the_lobby_with_a_node_that_was_taken_for_dead(start_node, connect):
    first, second = start_node(), start_node()
    ann, bob = await connect(first), await connect(second)
    room = await ann.create("ur", {"listed": True})
    first.freeze()
    await lobby_is(bob, [])
    first.thaw()
    await lobby_is(bob, [room])


async def test_a_new_quickplay_never_gives_a_game_that_was_filled_by_its_link(start_node, connect):
    node = start_node()
    ann, bob = await connect(node), await connect(node)
    room = (await ann.ask("quickplay", game="ur"))["room"]
    await bob.join(room)
    await bob.act(room, "resign")
    assert (await ann.ask("quickplay", game="ur"))["state"]["room"]["status"] == "waiting"


async def test_a_waiter_who_was_away_is_seated_by_repeating_the_request(start_node, connect):
    first, second = start_node(), start_node()
    ann, bob = await connect(first), await connect(second)
    await ann.ask("quickplay", game="ur", key="k")
    first.terminate()
    await lobby_is(bob, [])
    await bob.ask("quickplay", game="ur")
    back = await connect(second, token=ann.token)
    assert (await back.ask("quickplay", game="ur", key="k"))["seat"] is not None


async def test_two_who_ask_as_the_waiter_cancels_are_paired_with_each_other(start_node, connect, link):
    first, second = start_node(redis_url=link.url), start_node()
    ann, bob, eve = await connect(second), await connect(first), await connect(second)
    room = (await ann.ask("quickplay", game="ur"))["room"]
    await (await connect(first)).join(room, as_="spectator")  # So that the first commit is Bob's seat.

    async def cancel_and_ask():
        await ann.ask("leave", room=room)
        return await eve.ask("quickplay", game="ur")

    asking = persist(bob, "quickplay", game="ur", key="k")  # Its deadline runs on while the node is frozen.
    his, hers = await race(first, link, asking, cancel_and_ask())
    assert (his["room"], his["state"]["room"]["status"]) == (hers["room"], "playing")
