"""A rule set's engine, with every throw and move written out once, as clients see them."""

from typing import Any

import msgspec

from astragal.rules.ur import RuleSet
from astragal.rules.ur._core import Engine


class Offer(msgspec.Struct, frozen=True, gc=False):
    """A move that can be made."""

    entry: msgspec.Raw
    """As it stands in the view's `moves`."""
    event: dict[str, Any]
    again: bool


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
        self.offers = [[self._offers_for(seat, roll) for roll in range(5)] for seat in (0, 1)]
        """By seat, roll and step: the enemy's bit on the target, and the move without and with a capture."""

    def _offers_for(self, seat: int, roll: int) -> list[tuple[int, Offer, Offer]]:
        return [
            (self.route.facing[to], self._offer(seat, step, to, False), self._offer(seat, step, to, True))
            for step, to in enumerate(range(roll, self.route.home + 1))
        ]

    def _offer(self, seat: int, step: int, to: int, captures: bool) -> Offer:
        names, rosette = self.route.names[seat], self.route.rosette[to]
        move = {"from": names[step], "to": names[to], "captures": captures, "rosette": rosette}
        return Offer(msgspec.Raw(msgspec.json.encode(move)), {"type": "moved", "seat": seat, **move}, rosette)
