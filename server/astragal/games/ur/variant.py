"""A rule set's engine, with every throw and move written out once, as clients see them."""

from typing import Any

from astragal.rules.ur import RuleSet
from astragal.rules.ur._core import Engine


class Variant(Engine):
    """All rooms share these tables, so nothing in them may be changed."""

    def __init__(self, rules: RuleSet) -> None:
        super().__init__(rules)
        self.outcomes = 1 << rules.dice
        self.throws = [
            (tuple(throw >> die & 1 for die in range(rules.dice)), rules.roll(throw))
            for throw in range(self.outcomes)
        ]
        """By throw: its dice and its roll."""
        self._offers = [[self._offers_for(seat, roll) for roll in range(5)] for seat in (0, 1)]

    def offer(self, seat: int, theirs: int, step: int, roll: int) -> dict[str, Any]:
        """A legal move, as an entry of the view's `moves`."""
        target, quiet, capture = self._offers[seat][roll][step]
        return capture if theirs & target else quiet

    def _offers_for(self, seat: int, roll: int) -> list[tuple[int, dict[str, Any], dict[str, Any]]]:
        """By step: the enemy's bit where the move lands, and its entry without and with a capture."""
        route, names, offers = self.route, self.route.names[seat], []
        for step, to in enumerate(range(roll, route.home + 1)):
            quiet = {"from": names[step], "to": names[to], "captures": False, "rosette": route.rosette[to]}
            offers.append((route.facing[to], quiet, {**quiet, "captures": True}))
        return offers
