"""The scripts that fit the bots and measure them, on a small scale."""

import pytest
from click.testing import CliRunner

from astragal.games.ur.bots.evaluation import fitted_weights
from astragal.rules.ur import RuleSet
from bench import bots as benchmark
from bench import fit_bots


def test_fitting_is_seeded_and_learns_the_middle_rosette():
    rounds = (10,) * 4
    weights = fit_bots.fit(RuleSet(pieces=4), 1, rounds)
    assert weights == fit_bots.fit(RuleSet(pieces=4), 1, rounds)
    assert weights.step[8] > max(weights.step[1:8])
    assert weights.in_hand[1] > weights.in_hand[4]


def test_the_weights_are_in_the_form_that_the_script_writes():
    assert fit_bots.as_text(fitted_weights()) == fit_bots.WEIGHTS_FILE.read_text()


def test_the_interval_is_wilsons():
    assert benchmark.wilson_interval(50, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert benchmark.wilson_interval(10, 10) == pytest.approx((0.7225, 1), abs=1e-4)


def test_medium_beats_easy():
    output = CliRunner().invoke(benchmark.main, ["medium:easy", "--games", "12", "--seed", "test"]).output
    row = output.splitlines()[2].split(" | ")
    assert row[:2] == ["| medium", "easy"]
    assert int(row[2].split()[0]) >= 9
