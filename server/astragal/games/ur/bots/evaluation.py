"""How good a position looks, with no search."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from math import exp, sqrt
from typing import NamedTuple

import msgspec

from astragal.rules.ur import RuleSet
from astragal.rules.ur._core import Engine, at_home, in_hand, on_board


class Weights(msgspec.Struct):
    """What each feature is worth. A pair is for the side about to throw, then for the side that waits."""

    turn: float
    step: Sequence[float]
    """A piece on this step of its route."""
    in_hand: Sequence[float]
    """Having this many pieces in the hand."""
    not_home: Sequence[float]
    """Having this many still to bring home."""
    exposed: Sequence[Sequence[float]]
    """A pair: a piece on this step, times the chance of a roll that takes it."""
    rosette: Sequence[float]
    """A pair: the chance of a roll that reaches a rosette."""
    stuck: Sequence[float]
    """A pair: the chance of a roll that the side's own pieces leave no use for."""


def board_name(rules: RuleSet) -> str:
    """Rule sets with one board share weights: the features allow for the dice and the number of pieces."""
    return f"{rules.route} route, {'safe' if rules.safe_rosettes else 'open'} rosettes"


@cache
def fitted_weights() -> Mapping[str, Weights]:
    """The output of bench/fit_bots.py, by `board_name`."""
    data = files(__package__).joinpath("weights.json").read_bytes()
    return msgspec.json.decode(data, type=dict[str, Weights])


class Lot(NamedTuple):
    """What the dice and the gear give one seat."""

    rolls: Sequence[tuple[int, float]]
    """Each roll that can come, with its chance."""
    shielded: bool

    @classmethod
    def of(cls, rules: RuleSet, blank_roll: int = 0, shielded: bool = False) -> "Lot":
        ways = list(rules.ways)
        if blank_roll:
            ways[0], ways[blank_roll] = 0, ways[blank_roll] + ways[0]
        return cls([(roll, count / sum(ways)) for roll, count in enumerate(ways) if count], shielded)


# One side's share of the sum: its worth when it throws and when it waits, its steps still to go,
# its chance of reaching each step, and its pieces at risk as (own step, enemy's step).
_Summary = tuple[float, float, int, list[float], list[tuple[int, int]]]

# Luck evens out as the root of the distance to go. This keeps the divisor sane at the very end.
_SHORTEST_RACE = 8


class Evaluation:
    """Judges the positions of one game. It remembers every force that it meets, so keep it briefly."""

    def __init__(self, engine: Engine, lots: Sequence[Lot], weights: Weights | None = None) -> None:
        self.engine = engine
        self.lots = lots
        self._weights = weights or fitted_weights()[board_name(engine.rules)]
        self._summaries: tuple[dict[int, _Summary], ...] = ({}, {})

    def chance(self, mine: int, theirs: int, seat: int) -> float:
        """The chance that `seat`, which is about to throw, wins."""
        return 1 / (1 + exp(-self.log_odds(mine, theirs, seat)))

    def log_odds(self, mine: int, theirs: int, seat: int) -> float:
        """Linear in the weights, which is what lets a regression fit them."""
        other, known = 1 - seat, self._summaries
        my_worth, _, my_way, my_reach, my_risks = known[seat].get(mine) or self._sum_up(mine, seat)
        _, worth, way, reach, risks = known[other].get(theirs) or self._sum_up(theirs, other)
        throwing, waiting = self._weights.exposed
        lead = my_worth - worth
        for step, enemy_step in my_risks:
            lead += throwing[step] * reach[enemy_step]
        for step, my_step in risks:
            lead -= waiting[step] * my_reach[my_step]
        return lead / sqrt(_SHORTEST_RACE + my_way + way)

    def _sum_up(self, force: int, seat: int) -> _Summary:
        engine, weights, (rolls, shielded) = self.engine, self._weights, self.lots[seat]
        route, steps = engine.route, on_board(force)
        not_home = engine.rules.pieces - at_home(force)
        worth = weights.in_hand[in_hand(force)] + weights.not_home[not_home]
        risks = []
        for step in steps:
            worth += weights.step[step]
            if route.facing[step] and not (shielded or (engine.rules.safe_rosettes and route.rosette[step])):
                risks.append((step, route.facing[step].bit_length() - 1))
        reach = [0.0] * (route.home + 1)
        rosette = stuck = 0.0
        for roll, chance in rolls:
            movable = engine.moves(force, 0, roll)
            throws_again = False
            for step in movable:
                reach[step + roll] += chance
                throws_again |= route.rosette[step + roll]
            rosette += chance * throws_again
            stuck += chance * (not movable)
        summary = self._summaries[seat][force] = (
            worth + rosette * weights.rosette[0] + stuck * weights.stuck[0] + weights.turn,
            worth + rosette * weights.rosette[1] + stuck * weights.stuck[1],
            not_home * route.home - sum(steps),
            reach,
            risks,
        )
        return summary
