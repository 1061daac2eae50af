"""The game interface as an author meets it, through real nodes."""

import asyncio
import hashlib
import hmac

import pytest

from tests.e2e.games import serving
from tests.e2e.games.authored import Auction, Cards, DearerShop, Shop, Tally, ThirdTally
from tests.support.http import get
from tests.support.nodes import Node, fresh_prefix, run_astragal
from tests.support.play import raced_rounds
from tests.support.processes import free_port


@pytest.fixture(scope="module")
def node(redis_url):
    with Node(*serving(Cards, Auction, Shop), redis_url=redis_url, prefix=fresh_prefix()) as node:
        yield node


def offer(coins, **fields):
    return {"type": "offer", "coins": coins, **fields}


async def start_auction(clients, **options):
    room = await clients[0].create("auction", options, reserve=[client.player for client in clients])
    for client in clients[1:]:
        await clients[0].wait_seq(room, (await client.join(room))["seq"])
    return room


async def test_shuffles_and_draws_follow_from_the_seed(node, connect):
    ada = await connect(node)
    room = await ada.create("cards")
    for number in range(10):
        await ada.act(room, "deal", entropy=f"e{number}")
    seed, mix = bytes.fromhex(ada.events(room, "finished")[0]["seed"]), bytes(32)

    def draw(number, below):
        return int.from_bytes(hmac.digest(seed, mix + number.to_bytes(8), "sha256")) % below

    deck = list(range(10))
    for number, i in enumerate(range(9, 0, -1)):
        j = draw(number, i + 1)
        deck[i], deck[j] = deck[j], deck[i]
    for number, dealt in enumerate(ada.events(room, "dealt")):
        mix = hashlib.sha256(mix + f"e{number}".encode()).digest()
        assert (dealt["draw"], dealt["card"]) == (9 + number, deck.pop(draw(9 + number, len(deck))))
    assert deck == []


async def test_games_serves_the_declared_types(node, connect):
    games = {game["name"]: game for game in (await (await connect(node)).ask("games"))["games"]}
    assert set(games) == {"ur", "scoreboard", "tournament", "cards", "auction", "shop"}
    options = games["auction"]["options"]["properties"]
    of_every_room = ["listed", "clock", "private", "start_within", "fill", "kept_gear", "rated"]
    assert list(options) == ["target", "seconds", "bot", *of_every_room]
    assert options["target"] == {"type": "integer", "default": 10}
    actions = {
        shape["properties"]["type"]["enum"][0]: shape for shape in games["auction"]["actions"]["anyOf"]
    }
    assert list(actions)[:6] == ["offer", "wave", "start", "resign", "chat", "rematch"]
    assert list(actions)[6:] == [
        "withdraw_rematch",
        "kick",
        "abort",
        "give_time",
        "pause",
        "resume",
        "reclaim",
    ]
    assert actions["offer"]["description"] == "A sealed bid."
    assert actions["offer"]["properties"]["coins"] == {"type": "integer", "minimum": 0, "maximum": 9}
    assert set(actions["offer"]["required"]) == {"type", "coins"}


async def test_options_and_actions_are_checked_before_the_game_sees_them(node, connect):
    ada, bo = await connect(node), await connect(node)
    for options, named in [({"target": "ten"}, "target"), ({"target": 3}, "even"), ({"colour": 1}, "colour")]:
        reply = await ada.request("create", game="auction", options=options)
        assert (reply["code"], named in reply["message"]) == ("bad_request", True), reply
    room = await start_auction([ada, bo])
    for action, named in [
        (offer(10), "coins"),
        ("offer", "coins"),
        (offer(1, tip=1), "tip"),
        ("bid", "offer"),
    ]:
        reply = await ada.act(room, action)
        assert (reply["code"], named in reply["message"]) == ("bad_request", True), reply


async def test_the_host_starts_a_range_of_seats_around_a_reservation(node, connect):
    ada, bo, cy, dee = [await connect(node) for _ in range(4)]
    room = await ada.create("auction", reserve=[None, "absent", None, bo.player])
    assert (await ada.act(room, "start"))["reason"] == "too_few"
    assert (await cy.join(room))["seat"] == 2
    assert (await dee.request("join", room=room, as_="player"))["code"] == "room_full"
    assert (await bo.join(room))["seat"] == 3
    assert (await bo.act(room, "start"))["reason"] == "not_host"
    assert (await bo.act(room, offer(1)))["code"] == "not_playing"
    await ada.act(room, "start")
    assert (await bo.act(room, offer(1)))["state"]["game"]["waiting"] == [0, 1]
    assert (bo.seat(room), len(bo.state[room]["scores"])) == (2, 3)


async def test_simultaneous_moves_through_two_nodes(start_node, connect):
    nodes = [start_node(*serving(Auction)) for _ in range(2)]
    clients = [await connect(nodes[seat % 2]) for seat in range(4)]
    room = await start_auction(clients, target=200)
    async for number in raced_rounds(nodes, 10):
        offers = [client.act(room, offer(seat, round=number)) for seat, client in enumerate(clients)]
        assert [reply["type"] for reply in await asyncio.gather(*offers)] == ["update"] * 4
    await clients[0].until(lambda: clients[0].state[room]["game"]["round"] == number + 1)
    assert [entry["score"] for entry in clients[0].state[room]["scores"]] == [0, 0, 0, 3 * number]


async def test_a_seat_that_has_moved_may_only_do_what_needs_no_turn(node, connect):
    ada, bo = await connect(node), await connect(node)
    room = await start_auction([ada, bo])
    await ada.act(room, offer(1))
    assert (await ada.act(room, offer(2)))["code"] == "not_your_turn"
    assert (await ada.act(room, "wave"))["events"] == [{"type": "waved", "seat": 0}]
    assert (await bo.act(room, offer(2, round=0)))["code"] == "stale"


async def test_python_conditions_and_callbacks(node, connect):
    ada, bo = await connect(node, "Ada"), await connect(node, "Bo")
    room = await start_auction([ada, bo], target=8)
    for coins in (7, 9):
        await bo.act(room, offer(0))
        await ada.act(room, offer(coins))
    assert [event["outcome"] for event in ada.events(room, "heard")] == ["refused", "changed", "victory"]
    assert ada.events(room, "victory") == [{"type": "victory", "seat": 0, "name": "Ada", "score": 9}]
    assert ada.events(room, "defeat") == [{"type": "defeat", "seat": 1, "name": "Bo", "score": 0}]
    assert "Ada has reached 9" in node.log()


async def test_a_game_decides_what_quitting_means(node, connect):
    ada, bo, cy = [await connect(node) for _ in range(3)]
    room = await start_auction([ada, bo, cy])
    await ada.act(room, offer(2))
    await bo.act(room, offer(1))
    assert (await cy.act(room, "resign"))["state"]["game"] == {"round": 2, "waiting": [0, 1]}
    assert (await ada.act(room, "resign"))["state"]["room"]["result"] == {"winners": [1], "how": "resigned"}


async def test_a_games_own_bot_plays(node, connect):
    ada = await connect(node)
    room = await ada.create("auction", {"bot": True, "target": 2})
    await ada.act(room, "start")
    await ada.act(room, offer(2))
    assert (await ada.wait_event(room, "settled"))["offers"] == {"0": 2, "1": 1}


async def test_a_timer_outlives_its_node_and_fires_once(start_node, connect):
    first, *others = [start_node(*serving(Auction)) for _ in range(3)]
    watcher = await connect(others[0])
    room = await start_auction([await connect(first), await connect(first)], seconds=1)
    first.kill()
    await watcher.join(room)
    await watcher.until(lambda: watcher.state[room]["room"]["result"])
    *_, started, ended = (await get(f"{others[1].http}/api/rooms/{room}/record")).json()["updates"]
    assert [event["type"] for event in started["events"]] == ["seated", "started"]
    assert [event["type"] for event in ended["events"]] == ["settled", "finished"]
    assert ended["at"] - started["at"] >= 0.999


async def test_gear_and_its_catalogue_outlive_a_restart_with_new_prices(start_node, connect):
    old = start_node(*serving(Shop))
    ada = await connect(old)
    room = await ada.create("shop")
    bought = await ada.act(room, {"type": "buy", "kind": "lamp"})
    assert bought["events"] == [{"type": "gear_bought", "seat": 0, "kind": "lamp", "level": 1, "cost": 10}]
    await ada.act(room, {"type": "burn", "hours": 1 / 3})
    before = ada.state[room]
    assert (before["gear"][0]["hand"], before["gear"][0]["charges"]["oil"]["running"]) == ("lamp", True)
    old.kill()

    ada = await connect(start_node(*serving(DearerShop)), token=ada.token)
    assert (await ada.join(room))["state"] == before
    burnt = await ada.act(room, {"type": "burn", "hours": 3})
    assert burnt["events"] == [{"type": "gear_ran_out", "seat": 0, "charge": "oil", "item": "lamp"}]
    assert ada.state[await ada.create("shop")]["catalogue"]["kinds"][0]["cost"] == [99]


async def test_newer_code_upgrades_a_room_and_older_code_leaves_it_alone(start_node, connect):
    old = start_node(*serving(Tally))
    ada = await connect(old)
    room = await ada.create("tally")
    for _ in range(2):
        await ada.act(room, "count")
    old.kill()

    ada = await connect(start_node(*serving(ThirdTally)), token=ada.token)
    assert (await ada.join(room))["state"]["game"] == {"total": 2}
    assert (await ada.act(room, "count"))["state"]["game"] == {"total": 3}
    refused = await (await connect(old.restart(), token=ada.token)).request("join", room=room)
    assert (refused["code"], "format 3" in refused["message"]) == ("unavailable", True)
    assert (await ada.act(room, "count"))["state"]["game"] == {"total": 4}


SOUND = """
from astragal.game import Action, Game, Options

class Go(Action):
    pass

class Mine(Game):
    name = "mine"
    actions = (Go,)
    def act(self, table, seat, action): pass
    def view(self, table): return {}
"""


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("class Mine", "class Yours", "no class 'Mine'"),
        ("Mine(Game)", "Mine", "not a subclass"),
        ("(Go,)", "(Gone,)", "mine.py, line"),
        ("(Go,)", "(Go,", "SyntaxError"),
        ("(Go,)", "(Go)", "tuple"),
        ('"mine"', '"ur"', "already a game"),
        ("name =", "name: str =", "annotation"),
        ("def view", "def show", "view()"),
        ("Go", "Chat", "every room has one"),
    ],
)
def test_a_class_that_cannot_be_played_stops_the_start(right, wrong, said, tmp_path, redis_url):
    file = tmp_path / "mine.py"
    file.write_text(SOUND.replace(right, wrong))
    done = run_astragal("serve", "--port", free_port(), "--redis-url", redis_url, "--game", f"{file}:Mine")
    assert done.returncode != 0
    assert said in done.stderr
    assert "Traceback" not in done.stderr


async def test_a_game_file_as_windows_saves_it(tmp_path, start_node, connect):
    file = tmp_path / "My games" / "mine.py"
    file.parent.mkdir()
    file.write_text(SOUND, "utf-8-sig", newline="\r\n")
    ada = await connect(start_node("--game", f"{file}:Mine"))
    assert ada.state[await ada.create("mine")]["room"]["game"] == "mine"
