"""Kept gear on two real nodes: every way to a seat, and every way back."""

import asyncio
import json
import secrets

import jwt
import pytest
import redis

from astragal.store.keys import Keys
from astragal.verify import verify
from astragal_client import BadRecord, Client
from tests.faults.test_merging import together, wait_apart
from tests.support.backend import BACKEND, SECRET, post
from tests.support.client import play_move
from tests.support.gear import KEPT, buy, do, gear, grant, path, purse, shop_node, stored_for, token_of
from tests.support.http import get
from tests.support.nodes import fresh_prefix, run_astragal
from tests.support.proxy import Proxy
from tests.support.races import expire, race
from tests.support.waiting import eventually

UR = {"gear": True, **KEPT}


@pytest.fixture(scope="module")
def link(shared_redis):
    with Proxy(shared_redis) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def nodes(redis_url, link):
    """The second can be held back."""
    prefix = fresh_prefix()
    with shop_node(redis_url, prefix) as one, shop_node(link.url, prefix) as two:
        yield one, two


@pytest.fixture
def node(nodes):
    return nodes[0]


@pytest.fixture
def store(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        yield client


@pytest.fixture
def player(nodes, connect):
    """Connects a new player with this much money, to either node."""

    async def new(money, on=0, game="shop"):
        name = f"user/{secrets.token_hex(4)}"
        await grant(nodes[0], name, game, money=money)
        return await connect(nodes[on], token=token_of(name))

    return new


@pytest.fixture
def is_back(node, store):
    """Waits until an event has brought the kit back, and gives it."""

    async def wait(client):
        await eventually(lambda: "lent" not in stored_for(store, node.prefix, client.player))
        return stored_for(store, node.prefix, client.player)["kit"]

    return wait


async def start(host, guest, game="shop", options=KEPT):
    room = await host.create(game, options)
    await host.wait_seq(room, (await guest.join(room))["seq"])
    return room


def money(client, room):
    return client.state[room]["gear"][client.seat(room)]["money"]


def assert_in_use(reply, room):
    assert (reply["code"], reply["reason"]) == ("illegal_action", "gear_in_use")
    assert room in reply["message"]


async def test_a_kit_goes_from_room_to_room_and_a_rematch_does_not_wait(node, player, is_back):
    ada, bo = await player(7), await player(0, on=1)
    room = await start(ada, bo)
    await do(ada, room, buy("lamp"), "dig")
    assert await purse(node, ada.player) == (7, room)
    await do(ada, room, "resign", "rematch")
    await do(bo, room, "rematch")
    again = bo.state[room]["room"]["next"]
    for client in (ada, bo):
        await client.join(again)
    kit = ada.state[again]["gear"][0]
    assert (kit["money"], kit["rep"], kit["levels"]["lamp"], kit["charges"]["oil"]["left"]) == (4, 1, 1, 3.75)
    assert await gear(node, ada.player) == {"kit": kit, "lent_to": again}
    await do(bo, again, "dig", "resign")
    assert [(await is_back(client))["money"] for client in (ada, bo)] == [4, 1]


async def test_a_kit_that_is_out_seats_nobody_by_any_way(node, player):
    ada, bo = await player(5), await player(0, on=1)
    held, other = await ada.create("shop", KEPT, key="k"), await bo.create("shop", KEPT)
    assert await ada.create("shop", KEPT, key="k") == held
    assert_in_use(await ada.request("create", game="shop", options=KEPT), held)
    assert_in_use(await ada.request("join", room=other), held)
    assert_in_use(await ada.request("quickplay", game="shop", options=KEPT | {"queue": 1}), held)
    assert (await ada.join(other, as_="spectator"))["seat"] is None
    await ada.create("shop")
    await ada.create("ur", UR)

    free = await player(1)
    seats = [{"player": free.player}, {"player": ada.player}]
    asked = {"game": "shop", "options": KEPT, "seats": seats, "start": True}
    assert_in_use((await post(node, "rooms", asked)).json(), held)
    assert await purse(node, free.player) == (1, None)
    await ada.ask("leave", room=held)
    started = (await post(node, "rooms", asked)).json()["id"]
    assert [kit["money"] for kit in (await ada.join(started))["state"]["gear"]] == [1, 5]


async def test_a_rematch_waits_for_a_kit_that_has_gone_elsewhere_and_does_not_say_where(player):
    ada, bo = await player(1), await player(2, on=1)
    room = await start(ada, bo)
    await do(ada, room, "resign", "rematch")
    elsewhere = await ada.create("shop", KEPT)
    await do(bo, room, "rematch")
    again = bo.state[room]["room"]["next"]
    refusal = await bo.request("join", room=again)
    assert refusal["reason"] == "gear_in_use" and elsewhere not in refusal["message"]
    assert_in_use(await ada.request("join", room=again), elsewhere)
    await ada.ask("leave", room=elsewhere)
    assert [kit["money"] for kit in (await bo.join(again))["state"]["gear"]] == [1, 2]


async def test_leaving_or_a_kick_gives_it_back(node, player, is_back):
    host, ada = await player(1), await player(3, on=1)
    room = await host.create("shop", KEPT | {"players": 3})
    for _ in range(3):
        await ada.join(room)
        await ada.ask("leave", room=room)
    await ada.join(room)
    assert await purse(node, ada.player) == (3, room)
    await do(host, room, {"type": "kick", "seat": 1})
    assert (await is_back(ada))["money"] == 3
    assert await purse(node, host.player) == (1, room)


@pytest.mark.parametrize("end", ["close", "delete", "expire"])
async def test_it_comes_back_as_it_stands_from_a_room_that_ends_without_its_game(node, player, is_back, end):
    ada, bo = await player(5), await player(0)
    room = await start(ada, bo)
    await do(ada, room, buy("pick"))
    if end == "expire":
        expire(node, room)
    else:  # The command does not have the game.
        flags = ("--redis-url", node.redis_url, "--prefix", node.prefix)
        assert (await asyncio.to_thread(run_astragal, "rooms", end, room, *flags)).returncode == 0
    kit = await is_back(ada)
    assert (kit["money"], kit["levels"]["pick"]) == (3, 1)


async def test_a_kit_whose_event_is_still_on_its_way_is_not_taken_for_lost(node, store, player):
    ada, bo = await player(5), await player(0)
    room = await start(ada, bo)
    await do(ada, room, "dig")
    await asyncio.sleep(1)  # The time that a node has to commit a seat.
    relay = Keys(node.prefix).of(room[:2], "relay")
    place = store.hget(relay, "c:gear").split()[0]
    store.hset(relay, "c:gear", place + b" 0 99999999999999 another-node")
    await get(f"{node.http}/api/rooms/{room}", method="DELETE", token=BACKEND)
    assert await purse(node, ada.player) == (6, None)
    store.hset(relay, "c:gear", place + b" 0 0 -")


@pytest.mark.parametrize("fate", ["vanished", "damaged"])
async def test_a_room_that_is_lost_without_an_event_gives_it_back_as_lent(node, store, player, fate):
    ada, bo, cy = await player(5), await player(0), await player(0)
    room = await start(ada, bo)
    await do(ada, room, buy("pick"))
    await grant(node, ada.player, money=10)
    keys = Keys(node.prefix).of_room(room)
    store.delete(keys.room, keys.log) if fate == "vanished" else store.hset(keys.room, "standing", "?")
    kit = ada.state[await start(ada, cy)]["gear"][0]
    assert (kit["money"], kit["levels"]["pick"]) == (15, 0)


async def test_rooms_on_two_nodes_race_for_one_kit(nodes, link, player, connect):
    async def both_join(late_room, room):
        """Each node has read that the kit is free."""
        ada = await player(2)
        late = await connect(nodes[1], token=ada.token)
        joins = late.request("join", room=late_room), ada.join(room)
        lost, won = await race(nodes[1], link, *joins, at=f'"room":"{late_room}"')
        assert (won["seat"], money(ada, room), await purse(nodes[0], ada.player)) == (1, 2, (2, room))
        return lost

    one, another, shared = [await (await player(0)).create("shop", KEPT) for _ in range(3)]
    assert_in_use(await both_join(one, another), another)
    assert (await both_join(shared, shared))["seat"] == 1


async def test_a_grant_lands_once_also_while_the_kit_is_out(nodes, link, player):
    node, ada, bo = nodes[0], await player(1), await player(0)

    async def grant_on_both(**fields):
        grants = (grant(each, ada.player, **fields) for each in reversed(nodes))
        await race(nodes[1], link, *grants, at="swap_gear_once")

    await grant_on_both(key=ada.player, money=10)
    room = await start(ada, bo)
    for _ in range(3):
        await grant_on_both(money=100, rep=1)
    assert (await gear(node, ada.player))["pending"] == {"money": 600, "rep": 6}
    await do(ada, room, "dig")
    assert money(ada, room) == 12
    await do(ada, room, "resign")
    shown = await gear(node, ada.player)
    assert (shown.keys(), shown["kit"]["money"], shown["kit"]["rep"]) == ({"kit", "lent_to"}, 612, 7)


async def test_the_routes_refuse_clearly(node):
    grants = f"{path('x')}/grants"
    for body in ({"money": -1}, {"money": 1.5}, {"rep": 10**12}, {"coins": 1}):
        response = await post(node, grants, body)
        assert response.status == 400 and next(iter(body)) in response.text
    assert "no gear" in (await post(node, f"{path('x', 'scoreboard')}/grants", {"money": 1})).text
    assert (await post(node, f"{path('x', 'chess')}/grants", {"money": 1})).json()["code"] == "unknown_game"
    assert (
        await get(f"{node.http}/api/{grants}", method="POST", token=token_of("x"), body="{}")
    ).status == 403
    tokens = (None, token_of("y"), token_of("x"))
    assert [(await get(f"{node.http}/api/{path('x')}", token=t)).status for t in tokens] == [401, 403, 200]


async def test_a_catalogue_without_lamps_leaves_them_for_one_that_has_them(node, player):
    ada, bo = await player(6), await player(0)
    await do(ada, await start(ada, bo), buy("lamp"), "dig", "resign")
    await do(ada, await start(ada, bo, options=KEPT | {"lamps": False}), buy("pick"), "resign")
    kit = (await gear(node, ada.player))["kit"]
    assert (kit["money"], kit["levels"], kit["charges"]["oil"]["left"]) == (1, {"pick": 1, "lamp": 1}, 3.75)


async def test_an_adopted_guest_keeps_their_kit(node, connect):
    guest = await connect(node)
    await do(guest, await guest.create("shop", KEPT | {"players": 1}), "dig", "resign")
    account = await connect(node, token=jwt.encode({"sub": guest.player, "adopted": True}, SECRET))
    assert money(account, await account.create("shop", KEPT | {"players": 1})) == 1


async def test_a_room_that_goes_to_the_archive_and_back_returns_a_kit_once(
    run, store, redis_url, connect, tmp_path
):
    flags = ("--database-url", f"sqlite:///{tmp_path}/rooms.db", "--archive-after", 1)
    node, alone = run(shop_node(redis_url, fresh_prefix(), *flags)), KEPT | {"players": 1}
    ada, keys = await connect(node), Keys(node.prefix)

    async def archived(room):
        await ada.ask("leave", room=room)
        await eventually(lambda: not store.exists(keys.of_room(room).log))

    first = await ada.create("shop", alone)
    await do(ada, first, "dig", "resign")
    await archived(first)
    await do(ada, await ada.create("shop", alone), "dig", "resign")
    await ada.join(first)
    await do(ada, first, "rematch")
    await ada.join(again := ada.state[first]["room"]["next"])
    await archived(first)
    assert (money(ada, again), await purse(node, ada.player)) == (2, (2, again))


async def test_erasure_stays_erased(node, store, player, is_back):
    ada, bo = await player(9), await player(1)
    room = await start(ada, bo)
    await grant(node, ada.player, money=5)
    erased = await get(
        f"{node.http}/api/{path(ada.player).partition('/gear')[0]}", method="DELETE", token=BACKEND
    )
    assert erased.status == 200
    await do(ada, room, "dig", "resign")
    await is_back(bo)
    assert stored_for(store, node.prefix, ada.player) == {}
    assert await purse(node, ada.player) == (0, None)


async def test_a_waiter_who_is_moved_takes_their_kit_along(nodes, connect):
    asked = {"game": "shop", "options": KEPT | {"queue": 2}, "key": "k"}
    stays, goes = await wait_apart(connect, nodes, asked)
    await grant(nodes[0], goes.player, money=4)
    await goes.ask("quickplay", **asked, follow=True)
    assert (await together(nodes[0], stays, goes))["status"] == "playing"
    await goes.join(stays.room)
    assert (money(goes, stays.room), await purse(nodes[0], goes.player)) == (4, (4, stays.room))


async def test_a_tournament_s_matches_borrow_in_turn(node, player):
    ada, bo = await player(3), await player(0, on=1)
    options = {"game": "shop", "options": KEPT, "players": 2}
    assert "no gear" in (await ada.request("create", game="tournament", options=options | KEPT))["message"]
    match = bo.state[await start(ada, bo, "tournament", options)]["game"]["pairings"][0]["room"]
    for client in (bo, ada):
        await client.join(match)
    await do(ada, match, buy("pick"), "resign")
    assert await purse(node, ada.player) == (1, None)


async def test_a_record_shows_the_kits_and_no_loan_and_the_purse_follows_from_it(node, store, player):
    ada, bo = await player(30, game="ur"), await player(30, game="ur")
    room = await start(ada, bo, "ur", UR)
    loans = [stored_for(store, node.prefix, client.player, "ur")["lent"]["id"] for client in (ada, bo)]
    mover = (ada, bo)[ada.state[room]["game"]["turn"]]
    await do(mover, room, buy("satchel"))
    while not ada.events(room, "earned"):
        await play_move(room, ada, bo)
    await do(ada, room, "resign")

    record = (await get(f"{node.http}/api/rooms/{room}/record")).json()
    replayed = (await get(f"{node.http}/api/rooms/{room}?seq={ada.seq[room]}", token=BACKEND)).json()
    assert "differs" not in replayed and replayed["state"]["gear"] == ada.state[room]["gear"]
    told = (await get(f"{node.http}/api/events", token=BACKEND)).text
    history = str(store.xrange(Keys(node.prefix).of_room(room).log))
    assert not any(loan in json.dumps([record, ada.frames, bo.frames, told, history]) for loan in loans)

    verify(record)
    events = [event for update in record["updates"] for event in update["events"]]
    for seat, client in enumerate((ada, bo)):
        brought, *rest = (
            e for e in events if e.get("seat") == seat and e["type"].startswith(("gear", "earned"))
        )
        total = brought["kit"]["money"] + sum(e.get("money", 0) - e.get("cost", 0) for e in rest)
        assert await purse(node, client.player, "ur") == (total, None)
    brought = [event for event in events if event["type"] == "gear_brought"]
    kit = brought[0]["kit"]
    for false, why in [
        (kit | {"money": 0}, "costs 15"),
        *((junk, "update") for junk in (5, None, kit | {"money": "x"}, kit | {"levels": {"satchel": []}})),
    ]:
        for event in brought:
            event["kit"] = false
        with pytest.raises(BadRecord, match=why):
            verify(record)


async def test_the_sdk_and_the_terminal_show_a_kit_and_quitting_frees_it(node, player):
    ada = await player(12, game="ur")
    async with Client(node.url, token=ada.token) as client:
        room = await client.create("ur", UR)
        shown = await client.gear("ur")
    assert (shown["kit"]["money"], shown["kit"]["shop"][0]["kind"], shown["lent_to"]) == (
        12,
        "satchel",
        room.id,
    )
    printed = await asyncio.to_thread(run_astragal, "gear", "--url", node.url, "--token", ada.token)
    assert "money 12" in printed.stdout and room.link in printed.stdout
    left = await asyncio.to_thread(run_astragal, "play", room.link, "--token", ada.token, input="quit\n")
    assert left.returncode == 0 and "your kit is free" in left.stdout
    assert await purse(node, ada.player, "ur") == (12, None)
