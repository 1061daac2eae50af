"""`astragal fuzz`, on sound games and on those of broken.py."""

import sys
from pathlib import Path

import pytest

from astragal.game import Game
from astragal.testing import Playtest, Refused
from tests.support.examples import EXAMPLES

BROKEN = Path(__file__).with_name("broken.py")


def run(test, **replaced):
    names = {}
    exec(test, names)
    names.update(replaced)
    next(value for name, value in names.items() if name.startswith("test_"))()


@pytest.mark.parametrize(
    ("game", "said", "error", "moves"),
    [
        ("Raises", "in step\n    self.at += by + 0 //", ZeroDivisionError, 3),
        ("RaisesLate", "raised an exception", AssertionError, 1),
        ("RaisesInSetup", "KeyError: 4", KeyError, 0),
        ("RaisesInListing", "in legal_actions", ZeroDivisionError, 2),
        ("RaisesOnQuit", "in on_quit", AttributeError, 1),
        ("RaisesOnTimer", "must define on_timer()", NotImplementedError, 1),
        ("Refuses", "{'type': 'step', 'by': 3}, but: not from here", Refused, 3),
        ("Sticks", "The game is stuck", AssertionError, 3),
        ("NeverEnds", "The game never ends", AssertionError, 2),
        ("StoresATuple", "does not survive storage: the game 'race' failed: its field `last`", TypeError, 2),
        ("KeepsStateInItsClass", "does not survive storage: the same moves", AssertionError, 1),
        ("HasItsOwnDice", "does not survive storage: the same moves", AssertionError, 1),
    ],
)
def test_a_mistake_is_shown_by_a_short_test_that_a_sound_game_passes(
    astragal, tmp_path, game, said, error, moves
):
    saved = tmp_path / "test_found.py"
    done = astragal("fuzz", "--game", f"{BROKEN}:{game}", "--max-moves", 300, "--save", saved)
    test = saved.read_text()
    assert done.exit_code == 1
    assert said in done.stdout and test in done.stdout
    assert test.count("game.act(") <= moves + 1, test
    with pytest.raises(error):
        run(test)
    if game != "RaisesInSetup":
        run(test, **{game: sys.modules["broken"].Race})


@pytest.mark.parametrize(
    "arguments",
    [
        [f"{BROKEN}:Race"],
        [f"{BROKEN}:WaitsForATimer"],
        [f"{EXAMPLES}/tictactoe.py:TicTacToe", "-o", "clock.per_move=5"],
        [f"{EXAMPLES}/liars_dice.py:LiarsDice", "-o", "lives=1"],
        [f"{EXAMPLES}/hearts.py:Hearts", "--games", 2],
        ["ur", "-o", "gear=on", "-o", "rules.pieces=2"],
    ],
    ids=lambda arguments: arguments[0].rpartition(":")[2],
)
def test_a_sound_game_passes(astragal, arguments):
    done = astragal("fuzz", "--games", 8, "--game", *arguments)
    assert (done.exit_code, done.stdout[:14]) == (0, "No mistakes in"), done.output


def test_code_that_never_returns_is_stopped_and_no_file_is_written_over(astragal, tmp_path):
    (mine := tmp_path / "test_mine.py").write_text("mine")
    done = astragal("fuzz", "--game", f"{BROKEN}:Hangs", "--game-timeout", 0.3, "--save", mine)
    assert "test_mine.py exists" in done.stderr and mine.read_text() == "mine"
    assert done.exit_code == 1
    assert "ran for over 0.3 s" in done.stdout and "in step" in done.stdout


def test_calls_are_run_only_when_asked_for(astragal):
    command = ["fuzz", "--game", f"{BROKEN}:WaitsForACall", "--games", 3]
    without, running = astragal(*command), astragal(*command, "--run-calls")
    assert (without.exit_code, running.exit_code) == (0, 0)
    assert "But 3 were played only until" in without.stdout and "But" not in running.stdout


def test_a_seed_gives_the_same_games(astragal):
    def moves(seed):
        return astragal("fuzz", "--game", f"{BROKEN}:Race", "--games", 10, "--seed", seed).stdout

    assert moves(1) == moves(1) != moves(2)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["tests/released/0.1.0/tictactoe.py:TicTacToe"], "must define legal_actions"),
        (["absent.py:Game"], "there is no file"),
        (["chess"], "write it as path/to/file.py:Class"),
        (["ur", "-o", "first_to=0"], "first_to"),
        (["ur", "-o", "first_to"], "NAME=VALUE"),
    ],
)
def test_what_cannot_be_fuzzed(astragal, arguments, said):
    done = astragal("fuzz", "--game", *arguments)
    assert done.exit_code == 2 and said in done.stderr


def test_random_play_needs_legal_actions():
    class Silent(Game):
        name, actions = "silent", ()

        def act(self, table, seat, action):
            pass

        def view(self, table):
            return {}

    with pytest.raises(TypeError, match="must define legal_actions"):
        Playtest(Silent).play_randomly()
