"""What gear is worth, judged from its catalogue alone."""

from functools import lru_cache
from typing import NamedTuple

from astragal.games.ur.effects import Deed, economy_of
from astragal.games.ur.outfit import Outfit
from astragal.rules.gear import Catalogue, Kit
from astragal.rules.ur import RuleSet

# Rough figures for one seat in greedy play, by the ply of either side.
_DEEDS_A_PLY: dict[Deed, float] = {"rosette": 0.11, "capture": 0.04, "home": 0.04}
_STEPS_LOST_A_PLY = 0.3
# Income only counts while there is time to spend it.
_PLIES_TO_SPEND = 60
# What a step of progress is worth, in plies of plain income.
_STEP_IN_PLIES = 3.0
# A charge that is run only when it matters burns for a small share of the plies, and does most of its good.
_SHARE_LIT, _SHARE_GAINED = 0.15, 0.7


class Worth(NamedTuple):
    """What some gear brings in a ply, with its charges used well, and what its purse holds."""

    income: float
    steps: float
    purse: int


class Appraiser:
    def __init__(self, catalogue: Catalogue, rules: RuleSet) -> None:
        self.catalogue = catalogue
        self.economy = economy_of(catalogue)
        plain_income = sum(_DEEDS_A_PLY[deed] * wage.money for deed, wage in self.economy.earnings.items())
        self.step_price = _STEP_IN_PLIES * (plain_income or 1.0)
        """What a step of progress is worth in money."""
        self._blanks_a_ply = rules.ways[0] / sum(rules.ways) / 2
        self._worth = lru_cache(maxsize=1024)(self._appraise)

    def best_purchase(self, kit: Kit, plies_left: float) -> str | None:
        """The kind with the best return on its price, unless there is none or it must be saved up for."""
        kinds = self.catalogue.kinds
        if not any(map(kit.can_buy, kinds)):
            return None
        now = self._worth(tuple(map(kit.level, kinds)))
        prices = {kind: kit.next_cost(kind) for kind in kinds if kit.why_not(kind) in (None, "money")}
        budget = max(kit.money, now.purse)
        purse_too_small = max(prices.values()) > budget
        returns = {}
        for kind, price in prices.items():
            then = self._worth(tuple(kit.level(other) + (other == kind) for other in kinds))
            gain = (then.income - now.income) * max(plies_left - _PLIES_TO_SPEND, 0)
            gain += (then.steps - now.steps) * plies_left * self.step_price
            helps = then.steps > now.steps or (purse_too_small and then.purse > now.purse)
            # Money in a full purse is going to waste, so then anything that helps is worth its price.
            if price <= budget and (gain > price or (helps and kit.money >= now.purse)):
                returns[kind] = gain / (price + 1)
        best = max(returns, key=returns.__getitem__, default=None)
        return best if best is not None and kit.can_buy(best) else None

    def _appraise(self, levels: tuple[int, ...]) -> Worth:
        kit = Kit(self.catalogue)
        for kind, level in zip(self.catalogue.kinds.values(), levels, strict=True):
            kit.set_level(kind.key, level)
            if level and kind.item is not None:
                kit.pack[kind.item] = 1
        outfit = Outfit(kit, self.economy)
        income, steps = idle = self._yield(outfit)
        for charge in filter(outfit.carries, self.catalogue.charges):
            lit, fuel = self._yield(outfit.running(charge)), _SHARE_LIT * outfit.upkeep(charge)
            more_income, more_steps = ((on - off) * _SHARE_GAINED for on, off in zip(lit, idle, strict=True))
            income += max(more_income - fuel, 0)
            if more_steps > 0:
                # Dear fuel means lighting it less often, not never.
                steps += more_steps * more_steps / (more_steps + fuel / self.step_price)
        return Worth(income, steps, outfit.purse)

    def _yield(self, outfit: Outfit) -> tuple[float, float]:
        income = sum(rate * outfit.pay(deed) for deed, rate in _DEEDS_A_PLY.items())
        return income, outfit.shielded * _STEPS_LOST_A_PLY + outfit.blank_roll * self._blanks_a_ply
