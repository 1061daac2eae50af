import random

import pytest

from astragal.games.scoreboard import Scoreboard
from astragal.games.ur import Ur
from astragal.games.ur.actions import AnswerTakeback, Buy, Hold, Move, Refill, Run, Takeback
from astragal.testing import Playtest, Refused
from tests.support.examples import example
from tests.support.legal import fork, play_checking_legal_actions

TicTacToe = example("tictactoe.py", "TicTacToe")
GEAR = {"gear": {"money": 60, "rep": 20}, "rules": {"pieces": 2}}


@pytest.mark.parametrize(
    ("game", "options", "players"),
    [
        (TicTacToe, {}, 2),
        (example("liars_dice.py", "LiarsDice"), {"lives": 2}, 3),
        (Ur, {"rules": {"pieces": 2}, "first_to": 2}, 2),
        (Ur, GEAR, 2),
    ],
)
def test_every_listed_action_is_accepted(game, options, players):
    play = Playtest(game, options, players=players)
    listed = play_checking_legal_actions(play)
    assert play.result
    errands = {Buy, Hold, Run, Refill}
    unused = set() if game is not Ur else {Takeback, AnswerTakeback} if "gear" in options else errands
    assert listed == set(game.actions) - unused


@pytest.mark.parametrize("options", [{"rules": {"pieces": 2}}, GEAR])
def test_ur_leaves_out_nothing_that_it_would_accept(options):
    play, rng = Playtest(Ur, options), random.Random(2)
    catalogue = play.state().get("catalogue", {"kinds": [], "charges": []})
    others = [Takeback(), AnswerTakeback(True), AnswerTakeback(False)]
    others += [Buy(kind["key"]) for kind in catalogue["kinds"]]
    others += [Refill(charge["key"]) for charge in catalogue["charges"]]
    for _ in range(60):
        if play.result:
            break
        view = play.state()["game"]
        for seat in (0, 1):
            legal = play.legal(seat)
            offered = [move["from"] for move in view["moves"] if seat == view["turn"]]
            assert [action.origin for action in legal if type(action) is Move] == offered
            for action in (action for action in others if action not in legal):
                with pytest.raises(Refused):
                    fork(play).act(seat, action)
        seat = rng.choice([seat for seat in (0, 1) if play.legal(seat)])
        play.act(seat, rng.choice(play.legal(seat)))


def test_the_scoreboard_takes_any_number_and_so_does_not_say():
    assert Playtest(Scoreboard).legal(0) is None


def test_listing_changes_nothing():
    class Careless(TicTacToe):
        def legal_actions(self, table, seat):
            self.cells[0] = seat
            return []

    play = Playtest(Careless)
    play.legal(0)
    play.act(0, {"type": "place", "cell": 4})
    assert play.game.cells[0] is None


@pytest.mark.parametrize(
    ("listing", "error", "cause"),
    [
        (lambda self, table, seat: [table.draw(2)], RuntimeError, "only read the table"),
        (lambda self, table, seat: [{"type": "place", "cell": 0}], TypeError, "instances of its `actions`"),
    ],
)
def test_a_mistake_in_the_listing_is_named(listing, error, cause):
    with pytest.raises(error, match=cause):
        Playtest(type("Faulty", (TicTacToe,), {"legal_actions": listing})).legal(0)
