"""Play the bots against each other in real rooms with seeded dice, sides alternating.

python bench/bots.py                                  # the table in docs/bots.md
python bench/bots.py hard:easy --games 100 --options '{"rules": "masters"}'
"""

import hashlib
import json
import math
import random
import time
from collections import defaultdict
from typing import Any

import click

from astragal.games.ur import Ur
from astragal.testing import Playtest

PLAYERS = ("random", "easy", "medium", "hard", "master")
PAIRS = ("easy:random", "medium:random", "medium:easy", "hard:easy")

Costs = dict[str, list[float]]
"""By player, the CPU seconds of each decision that had more than one move to choose from."""


def play(players: list[str], options: dict[str, Any], seed: str, costs: Costs) -> list[int]:
    """One room to its end. Returns the seats that won."""
    room = Playtest(Ur, {"first": "light", **options}, seed=hashlib.sha256(seed.encode()).digest())
    whim = random.Random(seed)
    state = room.state()
    while (seat := state["game"]["turn"]) is not None:
        moves, started = state["game"]["moves"], time.process_time()
        if players[seat] == "random":
            action = {"type": "move", "from": whim.choice(moves)["from"]}
        else:
            action = Ur.bot(state, seat, players[seat])
            if len(moves) > 1:
                costs[players[seat]].append(time.process_time() - started)
        room.act(seat, action)
        state = room.state()
    return state["room"]["result"]["winners"]


def wilson_interval(wins: int, games: int, z: float = 1.96) -> tuple[float, float]:
    middle = (wins + z * z / 2) / (games + z * z)
    spread = z * math.sqrt(wins * (games - wins) / games + z * z / 4) / (games + z * z)
    return middle - spread, middle + spread


@click.command(help=__doc__)
@click.argument("pairs", nargs=-1)
@click.option("--games", type=click.IntRange(min=1), default=1000, show_default=True, help="For each pair.")
@click.option("--seed", default="benchmark", show_default=True)
@click.option("--options", type=json.loads, default="{}", metavar="JSON", help="The rooms' options.")
def main(pairs: tuple[str, ...], games: int, seed: str, options: dict[str, Any]) -> None:
    for pair in pairs:
        if pair.count(":") != 1 or not set(pair.split(":")) <= set(PLAYERS):
            raise click.UsageError(f"{pair!r} is not two of {', '.join(PLAYERS)} joined by a colon")
    costs: Costs = defaultdict(list)
    click.echo("| bot | opponent | games won | 95% interval |\n|---|---|---|---|")
    for pair in pairs or PAIRS:
        bot, opponent = pair.split(":")
        wins = 0
        for game in range(games):
            seat = game % 2
            players = [opponent, bot] if seat else [bot, opponent]
            wins += play(players, options, f"{seed} {pair} {game}", costs) == [seat]
        low, high = wilson_interval(wins, games)
        won = f"{wins:,} of {games:,} ({wins / games:.1%})"
        click.echo(f"| {bot} | {opponent} | {won} | {low:.1%} to {high:.1%} |")
    click.echo("\n| bot | CPU ms a choice, mean | p99 |\n|---|---|---|")
    for level, seconds in costs.items():
        mean, p99 = sum(seconds) / len(seconds), sorted(seconds)[len(seconds) * 99 // 100]
        click.echo(f"| {level} | {mean * 1000:.2f} | {p99 * 1000:.2f} |")


if __name__ == "__main__":
    main()
