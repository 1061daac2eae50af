"""Is Ur's gear a real choice? Seeded matches between greedy players who differ only in how they shop.

    python bench/gear_balance.py [--matches 1000] [--gear FILE] [--rules finkel] [--seed 0]

It plays the server's own game and the bots' own shopping, on a table that stores nothing.
"""

import argparse
import math
import random
import statistics
from collections.abc import Collection
from dataclasses import dataclass, field

from astragal.game import Table
from astragal.games.ur import Ur
from astragal.games.ur.actions import Buy, Move
from astragal.games.ur.appraisal import Appraiser
from astragal.games.ur.options import UrOptions, variant_of
from astragal.games.ur.outfit import outfits
from astragal.games.ur.shopping import choose_errand, greedy, look_ahead
from astragal.rules.gear import Kit

LONG_MATCH = 3


class BareTable(Table):
    turn = scores = gear = ()
    draws = 0
    finished = False

    def __init__(self, game, options, seed):
        self.options = options
        self.scores = [game.scoring(options).new() for _ in range(2)]
        self.gear = [Kit(game.catalogue(options)) for _ in range(2)]
        self._dice = random.Random(seed)

    def draw(self, below):
        return self._dice.randrange(below)

    def emit(self, event, only=None):
        pass

    def timer(self, name, seconds):
        raise NotImplementedError

    def finish(self, winners, how, *, announce=True):
        self.finished = True


@dataclass
class Tally:
    """What the first of two shoppers did."""

    matches: int = 0
    wins: int = 0
    turns: int = 0
    guarded_turns: int = 0
    errands: int = 0
    first_purchases: list[int] = field(default_factory=list)

    def __str__(self):
        share = self.wins / self.matches
        return f"{share:.1%} ± {196 * math.sqrt(share * (1 - share) / self.matches):.1f}"


def play(game, options, appraiser, shops: tuple[Collection[str], Collection[str]], seed, tally):
    """One match. `shops` are the kinds that each player may buy; the first player changes seat each match."""
    hero = tally.matches % 2
    table = BareTable(game, options, f"{seed} {tally.matches}")
    for kit, kinds in zip(table.gear, shops[::-1] if hero else shops, strict=True):
        kit.hidden.update(set(kit.catalogue.kinds) - set(kinds))
    match, ur, both, has_bought = game.setup(table), variant_of(options.rules), outfits(table), False
    while not table.finished:
        seat, move = match.turn, greedy(match.view(table)["moves"])
        wins_needed = options.first_to - max(player.score() for player in table.scores)
        outlook = look_ahead(ur, seat, (match.mine, match.theirs), move, match.roll, wins_needed)
        while errand := choose_errand(appraiser, both[seat], outlook):
            match.act(table, seat, errand)
            tally.errands += seat == hero
            if seat == hero and isinstance(errand, Buy) and not has_bought:
                has_bought = True
                tally.first_purchases += [match.ply] if match.number == 1 else []
        if seat == hero:
            tally.turns += 1
            tally.guarded_turns += both[seat].shielded
        match.act(table, seat, Move(move["from"]))
        # A room would tell the game of the victory.
        table.finished |= any(player.has_won() for player in table.scores)
    tally.matches += 1
    tally.wins += table.scores[hero].has_won()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--matches", type=int, default=1000, help="for each figure")
    parser.add_argument("--gear", help="a TOML catalogue in place of the default")
    parser.add_argument("--rules", choices=["finkel", "masters"], default="finkel")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    try:
        game = Ur.from_gear_file(arguments.gear) if arguments.gear else Ur
    except ValueError as error:
        parser.error(str(error))
    appraiser = Appraiser(game.catalogue(UrOptions(gear=True)), variant_of(arguments.rules).rules)
    kinds = list(appraiser.catalogue.kinds)

    def series(first_to, mine, theirs):
        options, tally = UrOptions(rules=arguments.rules, first_to=first_to, gear=True), Tally()
        for _ in range(arguments.matches):
            play(game, options, appraiser, (mine, theirs), arguments.seed, tally)
        return tally

    print(f"{arguments.matches} matches a figure; wins with a 95% interval")
    single = series(1, kinds, [])
    bought = single.first_purchases
    print(f"shops against never shops, one game: {single}")
    print(f"  buys within the game in {len(bought) / single.matches:.1%}", end="")
    print(f", first at ply {statistics.median(bought):.0f} (median)" if bought else "")
    print(f"  shielded on {single.guarded_turns / single.turns:.1%} of its moves")
    print(f"  {single.errands / single.turns:.2f} gear actions a move")
    print(f"shops against never shops, first to {LONG_MATCH}: {series(LONG_MATCH, kinds, [])}", flush=True)
    for kind in kinds:
        others = [other for other in kinds if other != kind]
        tally = series(LONG_MATCH, kinds, others)
        print(f"buys anything against never buys {kind}, first to {LONG_MATCH}: {tally}", flush=True)


if __name__ == "__main__":
    main()
