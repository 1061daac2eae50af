"""The shipped networks, against exact values that `python -m solver.sample` took from the tables."""

import json
from pathlib import Path

import numpy as np
import pytest

from astragal.games.ur import Ur, bots
from astragal.games.ur.bots.lookahead import Lookahead
from astragal.games.ur.bots.network import network_file
from astragal.games.ur.review import Throw, judge
from astragal.rules.ur import Board, RuleSet
from astragal.rules.ur._core import engine
from astragal.testing import Playtest

SOLVED = ["finkel", "masters"]
MIDGAME = "1d1dxx2/1l1dl1d1/l1l1xx2 l 3 0 2 1"


def facing(position, roll, **options):
    """Light's state with this roll on the table. Three dice give a 4 by showing none."""
    throw = ((1 << roll) - 1) % (15 if options.get("rules") == "masters" else 16)
    return Playtest(Ur, {"position": position, "first": "light", **options}, draws=[throw]).state(0)


def exact(rules):
    """Lines of a position with light to move, a roll, and the chance after each move."""
    lines = (Path(__file__).parents[1] / "vectors" / f"{rules}-exact.jsonl").read_text().splitlines()
    return list(map(json.loads, lines))


@pytest.mark.parametrize("rules", SOLVED)
def test_master_gives_next_to_nothing_away(rules):
    def loss(level, position, roll, chances):
        state = facing(position, roll, rules=rules)
        return max(chances.values()) - chances[bots.choose(state, 0, level).origin]

    master, medium = (
        np.mean([loss(level, *line) for line in exact(rules)]) for level in ("master", "medium")
    )
    assert master < 0.0001 < 0.001 < medium
    assert network_file(RuleSet.of(rules)).stat().st_size < 2_000_000


@pytest.mark.parametrize("rules", SOLVED)
def test_a_reviews_figures_are_close_to_the_exact_ones(rules):
    core, throws, truths = engine(RuleSet.of(rules)), [], []
    for position, roll, chances in exact(rules):
        for origin, chance in chances.items():
            throws.append(Throw(*core.forces(Board.parse(position)), roll, core.route.steps[0][origin]))
            truths.append((chance, max(chances.values()) - chance))
    found = [(chance, best - chance) for chance, best, _ in judge(core.rules, throws)]
    assert np.abs(np.subtract(found, truths)).mean(axis=0).max() < 0.002


@pytest.mark.parametrize("rules", [*SOLVED, {"route": "long"}], ids=str)
def test_the_moves_of_many_positions_at_once_are_the_rules_own(rules):
    core = engine(RuleSet.of(rules))
    throws = [
        (*core.forces(Board.parse(position)), roll)
        for position, *_ in exact("finkel" if rules == "finkel" else "masters")
        for roll in range(5)
    ]
    expected = []
    for mine, theirs, roll in throws:
        moves = [
            (core.play(mine, theirs, step, roll), step + roll) for step in core.moves(mine, theirs, roll)
        ]
        expected += [after if core.route.rosette[to] else after[::-1] for after, to in moves] or [
            (theirs, mine)
        ]
    choices = Lookahead(core.rules, None).choices(*zip(*throws, strict=True))
    assert list(zip(choices.throwers, choices.others, strict=True)) == expected


@pytest.mark.parametrize("options", [{"rules": {"safe_rosettes": False}}, {"gear": True}], ids=str)
def test_under_other_rules_or_with_gear_it_plays_as_hard(options, monkeypatch):
    monkeypatch.setattr(Lookahead, "choose", None)
    for roll in (1, 2, 3):
        state = facing(MIDGAME, roll, **options)
        assert bots.choose(state, 0, "master") == bots.choose(state, 0, "hard")
