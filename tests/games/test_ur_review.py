import random
import subprocess
import sys

import pytest

from astragal.games.ur import Ur, review
from astragal.games.ur.actions import Takeback
from astragal.testing import Playtest
from tests.support.ur import move


async def reviewed(play, turns=None):
    async def updates():
        for seq, event in enumerate(play.events, 1):
            yield {"seq": seq, "events": [event]}

    async def compute(function):
        if turns is not None:
            turns.append(function)
        return function()

    return await review.UrReview(play.state()["room"]["options"]).write(updates(), compute)


def play_on(play, moves, whim):
    for _ in range(moves):
        if play.result is None:
            play.act(play.turn[0], move(whim.choice(play.state()["game"]["moves"])["from"]))


def assert_adds_up(found):
    light, dark = found["seats"]
    change = sum(game["closing"] - game["opening"] for game in found["games"])
    assert light["luck"] - light["loss"] - dark["luck"] + dark["loss"] == pytest.approx(change, abs=1e-5)
    for seat, totals in enumerate(found["seats"]):
        losses = [
            each["loss"] for each in found["moves"] if each["seat"] == seat and "taken_back" not in each
        ]
        assert sum(losses) == pytest.approx(totals["loss"], abs=1e-3)


@pytest.mark.parametrize(("rules", "opening"), [("finkel", 0.515405), ("masters", 0.504809)])
async def test_a_match_is_reviewed_game_by_game_in_short_turns(rules, opening):
    play, turns = Playtest(Ur, {"rules": rules, "first": "dark", "first_to": 3}, seed=bytes(32)), []
    play_on(play, 5000, random.Random(1))
    found = await reviewed(play, turns)
    winners = [event["winner"] for event in play.events if event["type"] == "game_over"]
    assert [game["closing"] for game in found["games"]] == [1 - winner for winner in winners]
    assert [game["opening"] for game in found["games"][:2]] == pytest.approx(
        [1 - opening, opening], abs=0.002
    )
    assert all(each["loss"] >= 0 and 0 <= each["chance"] <= 1 for each in found["moves"])
    assert all(each["loss"] == 0 for each in found["moves"] if each["best"] == each["from"])
    assert len(turns) > 1
    assert_adds_up(found)


async def test_a_last_throw_is_all_luck():
    """Both need a 1, which comes one time in four. Light's chance is then 4/7, or 3/7 once it has missed."""
    play = Playtest(Ur, {"position": "4xxd1/8/4xxl1 l 0 6 0 6"}, draws=[0b11, 0b1])
    play.act(1, move("g3"))
    found = await reviewed(play)
    assert found["games"][0]["opening"] == pytest.approx(4 / 7, abs=0.01)
    assert [seat["luck"] for seat in found["seats"]] == pytest.approx([-1 / 7, 3 / 7], abs=0.01)
    assert [seat["loss"] for seat in found["seats"]] == [0, 0]


async def test_a_move_that_was_taken_back_is_listed_and_not_counted():
    play = Playtest(Ur, {"position": "d3xx2/1d1l4/4xx2 l 6 0 5 0"}, draws=[0b1] * 4)
    play.act(0, move("d2"))
    play.act(1, move("hand"))
    play.act(0, {"type": "takeback"})
    play.act(1, {"type": "answer_takeback", "accept": True})
    play.act(0, move("hand"))
    play.act(1, {"type": "resign"})
    found = await reviewed(play)
    blunder, reply, better = found["moves"]
    assert (blunder["best"], blunder["taken_back"], reply["taken_back"]) == ("hand", True, True)
    assert blunder["loss"] > 0.02
    assert better["chance"] == pytest.approx(blunder["chance"] + blunder["loss"], abs=1e-5)
    assert found["seats"][0]["loss"] == found["seats"][1]["loss"] == 0
    assert found["games"][0]["closing"] == better["chance"]
    assert_adds_up(found)


async def test_takebacks_in_a_row_keep_the_books():
    play, whim = Playtest(Ur, {}, seed=bytes(32)), random.Random(2)
    for _ in range(12):
        play_on(play, 8, whim)
        for seat in whim.sample((0, 1), 2):
            if Takeback() in play.legal(seat):
                play.act(seat, {"type": "takeback"})
                play.act(1 - seat, {"type": "answer_takeback", "accept": True})
    play_on(play, 1000, whim)
    found = await reviewed(play)
    assert found["games"][0]["closing"] == 1 - play.result["winners"][0]
    assert sum("taken_back" in each for each in found["moves"]) >= 12
    assert_adds_up(found)


async def test_a_game_that_was_given_up_at_once_has_only_its_opening():
    play = Playtest(Ur, {"first": "light"}, draws=[0b1])
    play.act(0, {"type": "resign"})
    found = await reviewed(play)
    assert (found["moves"], found["seats"]) == ([], [{"loss": 0, "luck": 0}] * 2)
    assert found["games"][0]["opening"] == found["games"][0]["closing"]


def test_a_node_loads_no_numpy():
    code = "import sys, astragal.cli.serve, astragal.server; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
