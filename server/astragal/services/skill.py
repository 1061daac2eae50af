"""A player's skill, and how a match changes it: the Plackett-Luce model of Weng and Lin."""

from collections.abc import Sequence
from typing import NamedTuple

from astragal.room.state import Result

# As in chess, a lead of 400 means odds of about ten to one, and an average regular has about 1500.
_NEWCOMER, _POINTS_A_MU = 1000, 30


class Skill(NamedTuple):
    mu: float = 25
    sigma: float = 25 / 3

    @property
    def rating(self) -> int:
        """What the player is all but sure to be worth."""
        return round(_NEWCOMER + _POINTS_A_MU * (self.mu - 3 * self.sigma))


def after_match(skills: Sequence[Skill], result: Result) -> list[Skill]:
    from openskill.models import PlackettLuce  # Only a node that rates pays for the import.

    model = PlackettLuce()
    ranks = result.ranks or [1 if seat in result.winners else 2 for seat in range(len(skills))]
    teams = model.rate([[model.rating(*skill)] for skill in skills], ranks=list(map(float, ranks)))
    return [Skill(player.mu, player.sigma) for (player,) in teams]
