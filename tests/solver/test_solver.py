"""The solver and the training, on games of two and three pieces."""

import itertools
import sys
from unittest.mock import Mock

import numpy as np
import pytest
from click.testing import CliRunner

from astragal.games.ur.bots.lookahead import Lookahead
from astragal.rules.ur import RuleSet
from astragal.rules.ur._core import engine
from solver import distil, strength
from solver.table import Layout, Table

if sys.version_info >= (3, 16):
    pytest.skip("Numba is not installed for this Python", allow_module_level=True)

from solver import solve

LONG = {"route": "long", "dice": 3, "zero_rolls": 4, "safe_rosettes": False}


def solve_plainly(rules):
    """Every position that play can reach, and its chance: by the rules' own moves, all updated at once."""
    core = engine(rules)
    rolls = [roll for roll, ways in enumerate(rules.ways) if ways]
    odds = np.array([rules.ways[roll] for roll in rolls]) / sum(rules.ways)
    positions = [(core.start, core.start)]
    numbers, firsts, targets, again = {positions[0]: 0}, [], [], []
    for mine, theirs in positions:
        for roll in rolls:
            firsts.append(len(targets))
            steps = () if core.won in (mine, theirs) else core.moves(mine, theirs, roll)
            for step in steps or [None]:
                after = (mine, theirs) if step is None else core.play(mine, theirs, step, roll)
                again.append(theirs == core.won or (step is not None and core.route.rosette[step + roll]))
                after = after if again[-1] else after[::-1]
                targets.append(numbers.setdefault(after, len(positions)))
                if targets[-1] == len(positions):
                    positions.append(after)
    throwers, others = np.array(positions).T
    firsts, targets, again = map(np.array, (firsts, targets, again))
    chances, change = np.where(others == core.won, 0, 0.5), 1
    while change > 1e-8:
        worths = np.where(again, chances[targets], 1 - chances[targets])
        better = np.maximum.reduceat(worths, firsts).reshape(-1, len(rolls)) @ odds
        chances, change = better, np.abs(better - chances).max()
    return throwers, others, chances


@pytest.fixture(scope="module")
def table():
    return solve.solve(RuleSet(pieces=2))


@pytest.mark.parametrize(
    "rules",
    [
        RuleSet(pieces=2),
        RuleSet(**LONG, pieces=2),
        RuleSet(route="long", dice=3, pieces=2),
        RuleSet(zero_rolls=4, safe_rosettes=False, pieces=1),
        RuleSet(dice=3, pieces=3),
    ],
    ids=str,
)
def test_every_position_agrees_with_a_plain_solver(rules):
    throwers, others, chances = solve_plainly(rules)
    assert np.abs(solve.solve(rules).chances(throwers, others) - chances).max() < 2e-6


def test_threads_change_nothing(table, monkeypatch):
    monkeypatch.setattr(solve, "_WORTH_A_THREAD", 40)
    assert np.array_equal(solve.solve(table.rules, threads=2).leads, table.leads)


def test_finkels_table_has_a_place_for_each_published_position():
    assert Layout.of(RuleSet()).size == 137_913_936


def test_the_command_writes_a_table_and_shows_its_progress(table, tmp_path, monkeypatch):
    path = tmp_path / "two.npy"
    result = CliRunner().invoke(solve.main, ['{"pieces": 2}', str(path), "--threads", "1"])
    assert "100%" in result.stderr
    assert "The first player wins 51.8573% of games." in result.stdout
    for command, more in ((distil.main, []), (strength.main, ["easy"])):
        assert "is not the table of" in CliRunner().invoke(command, ["finkel", str(path), *more]).stderr
    assert "'pieces' must be one of" in CliRunner().invoke(solve.main, ['{"pieces": 9}', str(path)]).stderr
    assert "cannot write" in CliRunner().invoke(solve.main, ["finkel", str(tmp_path / "no" / "t.npy")]).stderr

    monkeypatch.setattr(solve, "solve", Mock(side_effect=KeyboardInterrupt))
    assert "Aborted" in CliRunner().invoke(solve.main, ["finkel", str(path)]).stderr
    assert np.array_equal(Table.load(table.rules, path).leads, table.leads)


def test_searching_an_exact_table_changes_nothing(table):
    lesson, _ = next(distil.lessons(table, np.random.default_rng(1)))
    searched = Lookahead(table.rules, table.chances).chances(lesson.throwers, lesson.others, 3)
    assert searched == pytest.approx(table.chances(lesson.throwers, lesson.others), abs=2e-6)


def test_a_network_learns_from_a_table(table, monkeypatch):
    monkeypatch.setattr(distil, "WIDTHS", (distil.FEATURES, 16, 1))
    monkeypatch.setattr(distil, "THROWS_A_BATCH", 64)
    monkeypatch.setattr(distil, "RATE", 0.02)
    random = np.random.default_rng(1)
    given_away = list(distil.train(distil.untrained(table.rules, random), table, 300, random))
    assert np.mean(given_away[-30:]) < np.mean(given_away[:30]) / 5


def test_a_better_level_gives_less_away(table):
    def given_away(level):
        games = (strength.play(table, level, game % 2, str(game)) for game in range(10))
        return sum(choice.loss for choice in itertools.chain(*games))

    assert 0 <= given_away("medium") < given_away("random") / 3
