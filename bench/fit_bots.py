"""Fit the weights of the bots' evaluation by self-play, starting from zero. docs/bots.md has the method.

python bench/fit_bots.py            # writes the weights that the bots use
python bench/fit_bots.py --check    # fits again, and fails if the result differs from them
"""

import json
import math
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import msgspec
import numpy as np

from astragal.games.ur import bots
from astragal.games.ur.bots.evaluation import Evaluation, Lot, Weights, board_name
from astragal.games.ur.bots.search import Search
from astragal.rules.ur import RuleSet
from astragal.rules.ur._core import Engine, engine

WEIGHTS_FILE = Path(bots.__file__).with_name("weights.json")
BOARDS = [
    RuleSet(),
    RuleSet(safe_rosettes=False),
    RuleSet(route="long", dice=3, zero_rolls=4),
    RuleSet.of("masters"),
]
GAMES_BY_ROUND = (40,) * 10 + (150,) * 3 + (500,)
EXPLORING = 0.1
"""The share of moves made at random, so that the weights also meet the results of bad ones."""
TRACE = 0.95
"""The lambda of TD(lambda): how much of each later correction a position's target takes in."""
INERTIA = 0.02
"""Holds a weight at its last value where a round says little about it."""

Position = tuple[int, int, int]
"""The force of the seat about to throw, the other force, and that seat."""


def size(core: Engine) -> int:
    return 21 + 3 * core.route.home


def unpack(core: Engine, values: Any) -> Weights:
    """Deal `size(core)` values out to the weights."""
    rest = iter(values)

    def take(count: int) -> list[Any]:
        return [next(rest) for _ in range(count)]

    steps = core.route.home
    return Weights(next(rest), take(steps), take(8), take(8), [take(steps), take(steps)], take(2), take(2))


def self_play(core: Engine, search: Search, dice: random.Random) -> Iterator[Position]:
    """The positions of one game in which both sides look one ply ahead."""
    mine = theirs = core.start
    seat = 0
    while theirs != core.won:
        yield mine, theirs, seat
        roll = core.rules.roll(dice.getrandbits(core.rules.dice))
        if steps := core.moves(mine, theirs, roll):
            values = {step: search.after_move(mine, theirs, seat, step, roll, 0) for step in steps}
            # Rounded, so that the last bit of a platform's exp() cannot settle a tie.
            best = max(steps, key=lambda step: (round(values[step], 9), step))
            step = dice.choice(steps) if dice.random() < EXPLORING else best
            mine, theirs = core.play(mine, theirs, step, roll)
            if core.route.rosette[step + roll]:
                continue
        mine, theirs, seat = theirs, mine, 1 - seat


def targets(game: list[Position], search: Search) -> list[float]:
    """What each position's chance should have been.

    A correction is what one ply of search adds to the estimate. That averages over the rolls, so the luck
    of the game is left out, and far fewer games are needed than with wins and losses as targets.
    """
    for_light, wanted = 0.0, []
    for position in reversed(game):
        estimate = search.before_throw(*position, depth=0)
        sign = -1 if position[2] else 1
        for_light = TRACE * for_light + sign * (search.before_throw(*position, depth=1) - estimate)
        wanted.append(min(max(estimate + sign * for_light, 0), 1))
    return wanted[::-1]


def regress(features: Any, wanted: Any, start: Any) -> Any:
    """Logistic regression by Newton's method."""
    values = start
    for _ in range(5):
        chances = 1 / (1 + np.exp(-features @ values))
        slope = features.T @ (chances - wanted) + INERTIA * (values - start)
        curvature = (features.T * (chances * (1 - chances))) @ features + INERTIA * np.eye(len(start))
        values = values - np.linalg.solve(curvature, slope)
    return values


def fit(rules: RuleSet, seed: int, games_by_round: tuple[int, ...] = GAMES_BY_ROUND) -> Weights:
    core, lots = engine(rules), [Lot.of(rules)] * 2
    dice = random.Random(f"fit {seed}")
    values = np.zeros(size(core))
    # With unit vectors for weights, the evaluation's sum is the position's vector of features.
    units = unpack(core, np.eye(size(core)))
    for games in games_by_round:
        evaluation = Evaluation(core, lots, unpack(core, values.tolist()))
        features, wanted = [], []
        for _ in range(games):
            search, describe = Search(evaluation, math.inf), Evaluation(core, lots, units).log_odds
            game = list(self_play(core, search, dice))
            # Neighbours say much the same, so every third will do.
            features += [describe(*position) for position in game[::-3]]
            wanted += targets(game, search)[::-3]
        values = regress(np.array(features), np.array(wanted), values).round(3) + 0.0  # no -0.0
    return unpack(core, values.tolist())


def as_text(weights: dict[str, Weights]) -> str:
    """JSON with each list of numbers on one line."""
    text = json.dumps(msgspec.to_builtins(weights), indent=2)
    return re.sub(r"\[[^][]*]", lambda numbers: json.dumps(json.loads(numbers[0])), text) + "\n"


@click.command(help=__doc__)
@click.option("--seed", default=1, show_default=True)
@click.option("--check", is_flag=True, help="Compare with the bots' weights, and write nothing.")
def main(seed: int, check: bool) -> None:
    weights = {}
    for rules in BOARDS:
        click.echo(f"Fitting the {board_name(rules)} on {sum(GAMES_BY_ROUND)} games")
        weights[board_name(rules)] = fit(rules, seed)
    if not check:
        WEIGHTS_FILE.write_text(as_text(weights))
    elif as_text(weights) != WEIGHTS_FILE.read_text():
        raise click.ClickException(f"{WEIGHTS_FILE} is not what this script gives")
    click.echo(f"{WEIGHTS_FILE} holds these weights")


if __name__ == "__main__":
    main()
