"""Measure levels against perfect play, in real rooms with seeded dice and the first move alternating.

python -m solver.strength finkel finkel.npy easy medium hard master
"""

import hashlib
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import cast

import click
import numpy as np

from astragal.games.ur import Ur
from astragal.games.ur.actions import Move
from astragal.games.ur.bots.lookahead import Lookahead
from astragal.games.ur.review import Throw, judge
from astragal.rules.ur import Board
from astragal.rules.ur._core import engine
from astragal.testing import Playtest
from solver.options import load_table, rules_and_table
from solver.table import Table


@dataclass
class Choice:
    """One of a bot's, among more than one move."""

    throw: Throw
    loss: float
    seconds: float


def play(table: Table, level: str, seat: int, seed: str) -> list[Choice]:
    """One game of `level` in `seat`. `random` picks any legal move."""
    core, exact, whim = engine(table.rules), Lookahead(table.rules, table.chances), Random(seed)
    options = {"rules": asdict(table.rules), "first": "light"}
    room, made = Playtest(Ur, options, seed=hashlib.sha256(seed.encode()).digest()), []
    while (turn := (state := room.state())["game"]["turn"]) is not None:
        game = state["game"]
        forces = core.forces(Board.parse(game["position"]))
        mine, theirs, roll = forces[turn], forces[1 - turn], game["roll"]
        choices = exact.choices([mine], [theirs], [roll])
        origins = [core.route.names[turn][step] for step in choices.steps]
        worths = dict(zip(origins, exact.worths(choices, 0).tolist(), strict=True))
        origin = best = max(worths, key=worths.__getitem__)
        if turn == seat and len(origins) > 1:
            started = time.process_time()
            origin = (
                whim.choice(origins) if level == "random" else cast(Move, Ur.bot(state, seat, level)).origin
            )
            seconds = time.process_time() - started
            throw = Throw(mine, theirs, roll, core.route.steps[seat][origin])
            made.append(Choice(throw, worths[best] - worths[origin], seconds))
        room.act(turn, {"type": "move", "from": origin})
    return made


@click.command(help=__doc__)
@rules_and_table
@click.argument("levels", nargs=-1, required=True, type=click.Choice(["random", *Ur.bot_levels]))
@click.option(
    "--pairs", type=click.IntRange(min=2), default=100, show_default=True, help="Of games, a level."
)
@click.option("--seed", default="strength", show_default=True)
def main(rules: str, path: Path, levels: tuple[str, ...], pairs: int, seed: str) -> None:
    exact = load_table(rules, path)
    click.echo("| level | wins, with a 95% interval | CPU ms a choice | p99 | the review's mean error |")
    click.echo("|---|---|---|---|---|")
    for level in levels:
        games = [play(exact, level, game % 2, f"{seed} {game}") for game in range(2 * pairs)]
        # Whatever the dice do, a side's chance changes on average only by what its moves give away.
        wins = 0.5 - np.array([sum(choice.loss for choice in game) for game in games])
        margin = 1.96 * wins.std(ddof=1) / len(wins) ** 0.5
        costs = [choice.seconds * 1000 for game in games for choice in game]
        errors = [
            abs(best - chance - choice.loss)
            for game in games
            for choice, (chance, best, _) in zip(
                game, judge(exact.rules, [c.throw for c in game]), strict=True
            )
        ]
        figures = f"{np.mean(costs):.2f} | {np.percentile(costs, 99):.2f} | {np.mean(errors):.5f}"
        click.echo(f"| `{level}` | {wins.mean():.2%} ± {margin:.2%} | {figures} |")


if __name__ == "__main__":
    main()
