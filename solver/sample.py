"""Print some throws with the exact chance after each of their moves, for the tests of the shipped networks.

python -m solver.sample finkel finkel.npy > tests/vectors/finkel-exact.jsonl
"""

import json
from pathlib import Path

import click

from astragal.games.ur.bots.lookahead import Lookahead
from astragal.rules.ur._core import engine
from solver.options import load_table, rules_and_table
from solver.strength import play

_GAMES, _EVERY = 16, 6


@click.command(help=__doc__)
@rules_and_table
def main(rules: str, path: Path) -> None:
    table = load_table(rules, path)
    route, exact = engine(table.rules).route, Lookahead(table.rules, table.chances)
    for game in range(_GAMES):
        for choice in play(table, "medium", 0, f"sample {game}")[game % _EVERY :: _EVERY]:
            mine, theirs, roll, _ = choice.throw
            choices = exact.choices([mine], [theirs], [roll])
            moves = zip(choices.steps, exact.worths(choices, 0).tolist(), strict=True)
            chances = {route.names[0][step]: round(chance, 5) for step, chance in moves}
            click.echo(json.dumps([route.position(mine, theirs, 0), roll, chances]))


if __name__ == "__main__":
    main()
