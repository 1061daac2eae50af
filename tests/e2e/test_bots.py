"""People against bots, over real sockets."""

import random

import pytest

from astragal.rules import dice
from tests.support.client import play_move
from tests.support.http import get
from tests.support.waiting import eventually


async def wait_for_turn(client, room):
    """True once it is the person's turn, False once the room has finished."""
    await client.until(lambda: client.state[room]["game"]["turn"] != 1)
    return client.state[room]["game"]["turn"] == 0


async def play_out(client, room):
    rng = random.Random(1)
    while await wait_for_turn(client, room):
        await play_move(room, client, rng=rng)
    return client.state[room]["room"]["result"]


def bot_moves(client, room):
    return [event for event in client.events(room, "moved") if event["seat"] == 1]


@pytest.mark.parametrize(
    ("level", "rules"),
    [
        ("easy", "finkel"),
        ("master", "finkel"),
        ("medium", "masters"),
        ("hard", {"route": "long", "pieces": 2}),
    ],
    ids=str,
)
async def test_a_bot_plays_a_whole_game(server, connect, level, rules):
    ann = await connect(server)
    room = await ann.create("ur", {"bot": level, "rules": rules})
    assert ann.state[room]["room"]["seats"][1]["bot"] == level
    assert (await play_out(ann, room))["how"] == "home"
    assert bot_moves(ann, room)


async def test_a_bot_shops_and_uses_what_it_bought(server, connect):
    ann = await connect(server)
    room = await ann.create("ur", {"bot": "medium", "gear": {"money": 100, "rep": 20}})
    await play_out(ann, room)
    deeds = {event["type"] for event in ann.events(room) if event.get("seat") == 1}
    assert {"gear_bought", "gear_held", "gear_ran", "earned"} <= deeds


async def test_a_bot_allows_a_takeback_and_plays_on(server, connect):
    ann = await connect(server)
    room = await ann.create("ur", {"bot": "medium", "rules": {"pieces": 3}})
    while not (bot_moves(ann, room) and len(ann.events(room, "moved")) > len(bot_moves(ann, room))):
        await wait_for_turn(ann, room)
        before = ann.state[room]["game"]
        await play_move(room, ann)
    update = await ann.act(room, "takeback")
    assert [event["type"] for event in update["events"]] == ["takeback_asked", "took_back"]
    assert ann.state[room]["game"] == before
    assert (await play_out(ann, room))["how"] == "home"


async def test_a_bot_accepts_a_rematch(server, connect):
    ann = await connect(server)
    room = await ann.create("ur", {"bot": "hard", "first": "dark", "rules": {"pieces": 2}})
    await ann.act(room, "resign")
    await ann.act(room, "rematch")
    again = (await ann.wait_event(room, "rematch"))["room"]
    joined = await ann.join(again)
    assert (joined["seat"], joined["state"]["room"]["seats"][1]["bot"]) == (0, "hard")
    assert (await play_out(ann, again))["how"] == "home"


SPY = """
import gc, os, pickle
from astragal.game import Action, Game, Seats
from astragal.room.thinking import Question

class Tell(Action):
    process: int
    dice: list[str]

class Spy(Game):
    name = "spy"
    actions = (Tell,)
    perfect_information = True
    reveal_seed = True

    @classmethod
    def seats(cls, options):
        return Seats(2, bots={1: "search"})

    @classmethod
    def setup(cls, table):
        table.turn = [1]
        return cls()

    def legal_actions(self, table, seat):
        asked = [pickle.dumps(each) for each in gc.get_objects() if type(each) is Question]
        return [Tell(os.getpid(), [each.hex() for each in (table.config.seed, table.state.mix, *asked)])]

    def act(self, table, seat, action):
        table.emit({"type": "told", "apart": action.process != os.getpid(), "dice": action.dice})
        table.finish([], "told")

    def view(self, table):
        return {}
"""


async def test_the_process_that_searches_has_neither_seed_nor_mix(start_node, connect, tmp_path):
    (tmp_path / "spy.py").write_text(SPY)
    ann = await connect(start_node("--game", f"{tmp_path}/spy.py:Spy"))
    room = await ann.create("spy", entropy="salt")
    seed, told = (await ann.wait_event(room, "finished"))["seed"], await ann.wait_event(room, "told")
    assert told["apart"]
    assert len(told["dice"]) == 3
    assert len(seed) == 64
    for secret in (seed, dice.stir(dice.FIRST_MIX, "salt").hex()):
        assert secret not in "".join(told["dice"])


async def test_a_bots_turn_outlives_its_node(start_node, connect):
    doomed = start_node("--bot-delay", "3")
    ann = await connect(doomed)
    # Three dice with no blank throw: whatever the bot throws, it has a move.
    room = await ann.create("ur", {"bot": "hard", "rules": "masters", "first": "dark"})
    doomed.kill()
    assert ann.state[room]["game"]["turn"] == 1

    heir = start_node()

    async def recorded_moves():
        record = (await get(f"{heir.http}/api/rooms/{room}/record")).json()
        return [e for update in record["updates"] for e in update["events"] if e["type"] == "moved"]

    # Nobody has joined the room on the new node, so only the stored timer can wake it.
    assert (await eventually(recorded_moves))[0]["seat"] == 1
    ann = await connect(heir, token=ann.token)
    await ann.join(room)
    assert await wait_for_turn(ann, room)
    assert [move["rosette"] for move in await recorded_moves()].count(False) == 1
