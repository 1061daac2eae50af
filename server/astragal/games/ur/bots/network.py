"""A small network that has learnt the exact solution of one rule set. `python -m solver.distil` trains it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from astragal.games.ur.bots.lookahead import Floats, Ints, Lookahead
from astragal.rules.ur import RuleSet
from astragal.rules.ur._core import HAND_SHIFT, engine

_STEPS = 16
_BYTE = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.float32)
# By the bits that count a force's hand and home: whether each holds more than 0, 1, 2... pieces.
_COUNTS = np.hstack([np.arange(128)[:, None] >> shift & 7 > np.arange(7) for shift in (0, 4)]).astype(
    np.float32
)
FEATURES = 2 * (2 * _STEPS + _COUNTS.shape[1])


class Network:
    def __init__(self, rules: RuleSet, layers: Sequence[Floats]) -> None:
        self.layers = layers
        """Each has a row for each of its inputs, and then one of biases."""
        route = engine(rules).route
        self._threats = np.zeros((_STEPS, _STEPS), np.float32)
        """By an enemy's step and a piece's, the chance of the roll with which one takes the other."""
        for step in range(1, route.home):
            for roll, ways in enumerate(rules.ways):
                to = step + roll
                if (
                    roll
                    and to < route.home
                    and route.facing[to]
                    and not (rules.safe_rosettes and route.rosette[to])
                ):
                    self._threats[step - 1, route.facing[to].bit_length() - 2] = ways / sum(rules.ways)

    @classmethod
    def load(cls, rules: RuleSet, path: Path) -> Self:
        with np.load(path) as file:
            return cls(rules, list(file.values()))

    def chances(self, throwers: Ints, others: Ints) -> Floats:
        return self.activations(throwers, others)[-1][:, 0]

    def activations(self, throwers: Ints, others: Ints) -> list[Floats]:
        """The features, and then what each layer makes of them."""
        forces = np.stack([throwers, others], axis=1)
        halves = np.stack([forces >> 1 & 255, forces >> 9 & 255], axis=2)
        pieces = _BYTE.take(halves, axis=0).reshape(-1, 2, _STEPS)
        threats = (pieces.reshape(-1, _STEPS) @ self._threats).reshape(pieces.shape)
        features = [pieces, pieces * threats[:, ::-1], _COUNTS.take(forces >> HAND_SHIFT, axis=0)]
        outputs = [np.concatenate(features, axis=2).reshape(-1, FEATURES)]
        for layer in self.layers:
            sums = outputs[-1] @ layer[:-1]
            sums += layer[-1]
            outputs.append(
                (1 + np.tanh(sums)) / 2 if layer is self.layers[-1] else np.maximum(sums, 0, out=sums)
            )
        return outputs


def network_file(rules: RuleSet) -> Path:
    return Path(__file__).with_name(f"{rules.name}.npz")


@cache
def master(rules: RuleSet) -> Lookahead:
    """For Finkel's rules or Masters'."""
    return Lookahead(rules, Network.load(rules, network_file(rules)).chances)
