import hashlib

import pytest

from tests.support.examples import EXAMPLES
from tests.support.nodes import Node, fresh_prefix


@pytest.fixture(scope="module")
def node(redis_url):
    flags = ["--game", EXAMPLES / "tictactoe.py:TicTacToe", "--game", EXAMPLES / "liars_dice.py:LiarsDice"]
    with Node(*flags, redis_url=redis_url, prefix=fresh_prefix()) as node:
        yield node


@pytest.fixture
def sit(node, connect):
    async def sit(game, count, **options):
        clients = [await connect(node) for _ in range(count)]
        table = Seated(await clients[0].create(game, options), clients)
        for client in clients[1:]:
            await table.catch_up(await client.join(table.room), clients[:1])
        return table

    return sit


class Seated:
    def __init__(self, room, clients):
        self.room, self.clients = room, clients

    def state(self, seat=0):
        return self.clients[seat].state[self.room]

    async def act(self, seat, type, **fields):
        reply = await self.clients[seat].act(self.room, {"type": type, **fields})
        if reply["type"] == "update":
            await self.catch_up(reply, self.clients)
        return reply

    async def catch_up(self, frame, clients):
        for client in clients:
            await client.wait_seq(self.room, frame["seq"])


def test_tictactoe_is_at_most_forty_lines():
    assert len((EXAMPLES / "tictactoe.py").read_text().splitlines()) <= 40


@pytest.mark.parametrize(
    ("cells", "result"),
    [
        ([0, 3, 1, 4, 2], {"winners": [0], "how": "line"}),
        ([0, 2, 1, 4, 8, 6], {"winners": [1], "how": "line"}),
        ([0, 1, 2, 3, 4, 5, 7, 6, 8], {"winners": [0], "how": "line"}),
        ([0, 1, 2, 4, 3, 5, 7, 6, 8], {"winners": [], "how": "draw"}),
    ],
)
async def test_a_game_of_tictactoe(cells, result, sit):
    table = await sit("tictactoe", 2)
    for ply, cell in enumerate(cells):
        assert table.state()["game"]["turn"] == ply % 2
        assert (await table.act(ply % 2, "place", cell=cell))["state"]["game"]["cells"][cell] == ply % 2
    assert (table.state()["room"]["result"], table.state()["game"]["turn"]) == (result, None)


async def test_tictactoe_refuses_what_is_not_a_move(sit):
    table = await sit("tictactoe", 2)
    await table.act(0, "place", cell=4)
    assert (await table.act(0, "place", cell=0))["code"] == "not_your_turn"
    assert (await table.act(1, "place", cell=4))["message"] == "that cell is taken"
    for cell in (-1, 9, "0", True):
        assert (await table.act(1, "place", cell=cell))["code"] == "bad_request"
    await table.act(1, "resign")
    assert table.state()["room"]["result"] == {"winners": [0], "how": "resigned"}


async def test_legal_lists_only_what_the_askers_seat_may_play(sit, node, connect):
    table = await sit("liars_dice", 2, lives=1)
    watcher, stranger = await connect(node), await connect(node)
    await watcher.join(table.room, as_="spectator")

    async def legal():
        replies = [await each.ask("legal", room=table.room) for each in (*table.clients, watcher, stranger)]
        assert {reply["seq"] for reply in replies} == {table.clients[0].seq[table.room]}
        return [reply["actions"] for reply in replies]

    assert await legal() == [[]] * 4
    await table.act(0, "start")
    await table.act(0, "bid", count=2, face=5)
    assert await legal() == [[], [{"type": "call"}, {"type": "bid", "count": 2, "face": 6}], [], []]
    await table.act(1, "call")
    assert await legal() == [[]] * 4
    assert (await stranger.ask("legal", room=await stranger.create("scoreboard")))["actions"] is None
    assert (await stranger.request("legal", room="nowhere"))["code"] == "no_room"


async def test_games_lists_the_levels(node, connect):
    levels = {
        game["name"]: game["bot_levels"] for game in (await (await connect(node)).ask("games"))["games"]
    }
    assert levels["ur"] == ["easy", "medium", "hard", "master", "random", "search"]
    assert (levels["tictactoe"], levels["liars_dice"]) == (["random", "search"], ["random"])
    assert levels["scoreboard"] == []


@pytest.mark.parametrize("count", [2, 3, 6])
async def test_a_game_of_liars_dice(count, sit, node, connect):
    table = await sit("liars_dice", count, lives=2)
    if count < 6:
        await table.act(0, "start")
    watcher = await connect(node)
    await watcher.join(table.room)
    lives = [2] * count
    while (bidder := table.state()["game"]["turn"]) is not None:
        hands = [table.state(seat)["game"]["hand"] for seat in range(count)]
        assert list(map(len, hands)) == table.state()["game"]["dice"] == lives
        await table.act(bidder, "bid", count=1, face=6)
        caller = table.state()["game"]["turn"]
        called = (await table.act(caller, "call"))["events"][0]
        assert called["hands"] == hands
        lives[caller if any(6 in hand for hand in hands) else bidder] -= 1
        assert [entry["score"] for entry in table.state()["scores"]] == lives

    finished = await watcher.wait_event(table.room, "finished")
    assert finished["winners"] == [seat for seat in range(count) if lives[seat]]
    assert hashlib.sha256(bytes.fromhex(finished["seed"])).hexdigest() == table.state()["room"]["commitment"]
    assert [len(watcher.events(table.room, type)) for type in ("victory", "defeat")] == [1, count - 1]
    assert "'hand'" not in str(watcher.frames)


async def test_liars_dice_refuses_bad_bids(sit):
    table = await sit("liars_dice", 2)
    await table.act(0, "start")
    assert (await table.act(0, "call"))["reason"] == "no_bid"
    assert (await table.act(0, "bid", count=7, face=1))["reason"] == "too_many_dice"
    await table.act(0, "bid", count=2, face=4)
    assert (await table.act(1, "bid", count=2, face=4))["reason"] == "too_low"
    assert (await table.act(1, "bid", count=3, face=1))["type"] == "update"


async def test_liars_dice_drops_a_quitter(sit):
    table = await sit("liars_dice", 3)
    await table.act(0, "start")
    await table.act(0, "bid", count=1, face=1)
    await table.act(1, "resign")
    assert table.state(1)["game"] == {"dice": [3, 0, 3], "bid": None, "turn": 2, "hand": []}
    assert (await table.act(1, "resign"))["reason"] == "out"
    await table.act(0, "resign")
    assert table.state()["room"]["result"] == {"winners": [2], "how": "resigned"}


async def test_liars_dice_drops_whoever_runs_out_of_time(sit):
    table = await sit("liars_dice", 3, clock={"per_move": 0.2})
    await table.act(0, "start")
    await table.act(0, "bid", count=1, face=1)
    # A stalled machine counts as an outage, which adds 30 s to a clock.
    finished = await table.clients[0].wait_event(table.room, "finished", timeout=120)
    assert [event["seat"] for event in table.clients[0].events(table.room, "dropped")] == [1, 2]
    assert (finished["winners"], finished["how"]) == ([0], "timeout")
