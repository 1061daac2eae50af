"""Expectiminimax that is bounded by a count of positions, so that a busy machine plays no worse."""

from collections.abc import Sequence
from contextlib import suppress

from astragal.games.ur.bots.evaluation import Evaluation

_DEEPEST = 12
"""Only the last few plies of a game are narrow enough to get this far."""
_FINALISTS = {2: 3, 3: 2}
"""How many moves are still looked at after the search of this depth."""
_HASTE = 1e-9
"""Of two sure wins, this makes the sooner one worth more."""


class _OutOfPositions(Exception):
    pass


class Search:
    """One decision. Every value is a chance of winning, for the side whose force is `mine`."""

    def __init__(self, evaluation: Evaluation, budget: float) -> None:
        self.positions = 0
        """How many have been looked at: never more than the budget."""
        self._budget = budget
        self._engine = evaluation.engine
        self._lots = evaluation.lots
        self._estimate = evaluation.chance
        self._known: dict[tuple[int, int, int, int], float] = {}

    def choose(self, mine: int, theirs: int, seat: int, roll: int, steps: Sequence[int]) -> int:
        """The best of `steps`, by the deepest search that the budget lets finish."""
        ranked = sorted(steps, reverse=True)
        with suppress(_OutOfPositions):
            for depth in range(1, _DEEPEST + 1 if len(steps) > 1 else 0):
                values = {step: self.after_move(mine, theirs, seat, step, roll, depth - 1) for step in ranked}
                ranked = sorted(ranked, key=values.__getitem__, reverse=True)[: _FINALISTS.get(depth)]
        return ranked[0]

    def after_move(self, mine: int, theirs: int, seat: int, step: int, roll: int, depth: int) -> float:
        """The value of a move, with `depth` plies searched after it."""
        engine = self._engine
        mine, theirs = engine.play(mine, theirs, step, roll)
        if mine == engine.won:
            return 1 + depth * _HASTE
        if engine.route.rosette[step + roll]:
            return self.before_throw(mine, theirs, seat, depth)
        return 1 - self.before_throw(theirs, mine, 1 - seat, depth)

    def before_throw(self, mine: int, theirs: int, seat: int, depth: int) -> float:
        """The value of a position in which `seat` is about to throw, with `depth` plies searched."""
        if self.positions >= self._budget:
            raise _OutOfPositions
        self.positions += 1
        if not depth:
            return self._estimate(mine, theirs, seat)
        key = mine, theirs, seat, depth
        if key in self._known:
            return self._known[key]
        shielded = self._lots[1 - seat].shielded
        value = 0.0
        for roll, chance in self._lots[seat].rolls:
            if steps := self._engine.moves(mine, theirs, roll, shielded):
                best = max([self.after_move(mine, theirs, seat, step, roll, depth - 1) for step in steps])
            else:
                best = 1 - self.before_throw(theirs, mine, 1 - seat, depth - 1)
            value += chance * best
        self._known[key] = value
        return value
