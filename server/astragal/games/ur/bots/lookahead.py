"""Expectiminimax over many positions at once, so that a network can judge a whole ply in one call.

A position is a pair of forces: of the side about to throw, and of the other.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astragal.rules.ur import RuleSet
from astragal.rules.ur._core import HAND, STEPS, engine

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Judge = Callable[[Ints, Ints], Floats]
"""For each position, the chance that the side about to throw wins."""

_MARGINS = (0.02, 0.008, 0.003)
"""After each ply, how far behind the best a move may be and still be searched further."""


class Choices(NamedTuple):
    """The moves of several throws, one throw's after another's. A throw with no move has a pass."""

    firsts: Ints
    """By throw, the index of its first move."""
    steps: Ints
    throwers: Ints
    others: Ints
    """With `throwers`, the position after each move."""
    again: NDArray[np.bool_]

    def for_mover(self, chances: Floats) -> Floats:
        """Chances of the positions after the moves, as those of whoever moved."""
        return np.where(self.again, chances, 1 - chances)


class Lookahead:
    def __init__(self, rules: RuleSet, judge: Judge) -> None:
        self._judge = judge
        self._won, route = engine(rules).won, engine(rules).route
        self.rolls = np.flatnonzero(rules.ways)
        self.odds = np.array(rules.ways)[self.rolls] / sum(rules.ways)
        # By roll and step. The step after the last that can move stands for a pass.
        steps = np.arange(route.home + 1)
        to = steps + np.arange(5)[:, None]
        moves = (steps < to) & (to <= route.home)
        to = np.where(moves, to, 0)
        unit = np.array(route.unit, np.int32)
        self._needs = np.where(steps, unit, HAND) * moves
        self._target = unit[to] & STEPS
        self._shift = (unit[to] - unit) * moves
        self._facing = np.array(route.facing, np.int32)[to]
        self._again = np.array(route.rosette)[to]
        self._guarded = self._facing * (self._again & rules.safe_rosettes)
        self._hand = route.unit[0]

    def choices(self, throwers: ArrayLike, others: ArrayLike, rolls: ArrayLike) -> Choices:
        """What each roll allows in its position."""
        mine, theirs = np.asarray(throwers, np.int32), np.asarray(others, np.int32)
        roll = np.asarray(rolls)
        closed = mine[:, None] & self._target[roll] | theirs[:, None] & self._guarded[roll]
        legal = (mine[:, None] & self._needs[roll] != 0) & (closed == 0)
        legal[:, -1] = ~legal.any(axis=1)
        throws, steps = np.nonzero(legal)
        move = roll[throws], steps
        taken, again = theirs[throws] & self._facing[move], self._again[move]
        mine, theirs = mine[throws] + self._shift[move], theirs[throws] - taken + (taken != 0) * self._hand
        firsts = np.flatnonzero(np.diff(throws, prepend=-1))
        return Choices(firsts, steps, np.where(again, mine, theirs), np.where(again, theirs, mine), again)

    def chances(self, throwers: Ints, others: Ints, plies: int) -> Floats:
        """A `Judge` that first plays each position on for so many plies."""
        pairs, repeats = np.unique(throwers.astype(np.int64) << 32 | others, return_inverse=True)
        throwers, others = pairs >> 32, pairs & 0xFFFFFFFF
        if plies:
            count = len(self.rolls)
            choices = self.choices(
                throwers.repeat(count), others.repeat(count), np.tile(self.rolls, len(pairs))
            )
            best = np.maximum.reduceat(self.worths(choices, plies - 1), choices.firsts)
            chances = best.reshape(-1, count) @ self.odds
        else:
            chances = self._judge(throwers, others)
        return np.where(others == self._won, 0, chances)[repeats]

    def worths(self, choices: Choices, plies: int) -> Floats:
        """The mover's chance after each move, with so many plies searched beyond it."""
        return choices.for_mover(self.chances(choices.throwers, choices.others, plies))

    def choose(self, mine: int, theirs: int, roll: int) -> int:
        """The step to move. Only close decisions are searched deeply, and a forced move not at all."""
        choices = self.choices([mine], [theirs], [roll])
        for plies, margin in enumerate((*_MARGINS, 0)):
            if len(choices.steps) == 1:
                break
            worths = self.worths(choices, plies)
            close = worths >= worths.max() - margin
            choices = Choices(choices.firsts, *(column[close] for column in choices[1:]))
        return int(choices.steps[-1])
