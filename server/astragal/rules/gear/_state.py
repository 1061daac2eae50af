"""One player's gear: levels, the hand, charges and facts."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from . import _checks as checks
from ._catalogue import Catalogue
from ._ports import Pack, Purse, World


@dataclass(frozen=True, slots=True)
class Fact:
    """A kind was `"bought"`, or a charge `"ran_out"`."""

    what: Literal["bought", "ran_out"]
    kind: str | None = None
    level: int = 0
    cost: int = 0
    charge: str | None = None
    item: str | None = None


@dataclass(frozen=True, slots=True)
class System:
    """Gear as a game loop sees it."""

    reset: Callable[[], None]
    tick: Callable[[float], None]
    save: Callable[[], dict[str, Any]]
    load: Callable[..., None]
    name: str = "gear"
    phase: str = "simulation"


def stack_limit(base: int, mult: float) -> int:
    """`base` times `mult` as it is written, rounded down but at least 1. A base of 1 or less stays.

    >>> stack_limit(100, 1.15), int(100 * 1.15)
    (115, 114)
    """
    return base if base <= 1 else max(1, math.floor(base * _as_written(checks.number(mult, "mult"))))


class Gear:
    """One player's gear under a catalogue. An unknown key is a `KeyError`, except when buying."""

    __slots__ = ("_facts", "_hand", "_left", "_levels", "_pack", "_purse", "_running", "_world", "catalogue")

    _levels: dict[str, int]
    _left: dict[str, float]
    _running: set[str]
    _hand: str | None

    stack_limit = staticmethod(stack_limit)

    def __init__(
        self, catalogue: Catalogue, purse: Purse, pack: Pack | None = None, world: World | None = None
    ) -> None:
        self.catalogue = catalogue
        self._purse = purse
        self._pack = pack
        self._world = world
        self._facts: deque[Fact] = deque()
        self.reset()

    def facts(self) -> deque[Fact]:
        """What has happened, oldest first. The game drains it with `popleft()`."""
        return self._facts

    # Levels and buying

    def level(self, kind: str) -> int:
        return self._levels[kind]

    def owned(self, kind: str) -> bool:
        return self._levels[kind] > 0

    def best(self, kind: str) -> bool:
        """Whether no tier is left to buy."""
        return self._levels[kind] >= self.catalogue.kinds[kind].tiers

    def set_level(self, kind: str, level: int) -> None:
        """Store a level, with no payment, item, fact or cap."""
        self._levels[self.catalogue.kinds[kind].key] = checks.count(level, f"the level of {kind!r}")

    def level_name(self, kind: str, level: int) -> str:
        """The name of that tier, or "" if there is none."""
        names = self.catalogue.kinds[kind].names
        return names[level - 1] if 1 <= level <= len(names) else ""

    def next_name(self, kind: str) -> str:
        return self.level_name(kind, self._levels[kind] + 1)

    def next_cost(self, kind: str) -> int:
        return 0 if self.best(kind) else self.catalogue.kinds[kind].cost[self._levels[kind]]

    def next_rep(self, kind: str) -> int:
        return 0 if self.best(kind) else self.catalogue.kinds[kind].rep[self._levels[kind]]

    def why_not(self, kind: str) -> Literal["unknown", "hidden", "best", "rep", "money"] | None:
        """The first thing that stops this purchase, or None."""
        if kind not in self._levels:
            return "unknown"
        if self._is_hidden(kind):
            return "hidden"
        if self.best(kind):
            return "best"
        if self._purse.rep() < self.next_rep(kind):
            return "rep"
        return "money" if self._purse.money() < self.next_cost(kind) else None

    def can_buy(self, kind: str) -> bool:
        return self.why_not(kind) is None

    def buy(self, kind: str) -> bool:
        """Pay for the next tier, and get its item if the pack has none. False if nothing was bought."""
        if not self.can_buy(kind):
            return False
        cost, item = self.next_cost(kind), self.catalogue.kinds[kind].item
        if not self._purse.spend(cost):
            return False
        self._levels[kind] += 1
        if item is not None and self._pack is not None and not self._carries(item):
            self._pack.add(item, 1)
        self._facts.append(Fact("bought", kind, self._levels[kind], cost, item=item))
        return True

    def kinds_at(self, vendor: str | None = None) -> list[str]:
        """The kinds that this vendor (None: any) shows."""
        kinds = self.catalogue.kinds.values()
        return [kind.key for kind in kinds if vendor in (None, kind.vendor) and not self._is_hidden(kind.key)]

    def sync(self) -> None:
        """Give tier 1 of each unowned kind whose item is in the pack."""
        for kind in self.catalogue.kinds.values():
            if not self.owned(kind.key) and kind.item is not None and self._carries(kind.item):
                self._levels[kind.key] = 1

    # What a tier is worth

    def mult(self, kind: str) -> float:
        return _at_level(self.catalogue.kinds[kind].mult, self._levels[kind], 1.0)

    def value(self, value: str) -> float:
        definition = self.catalogue.values[value]
        return _at_level(definition.at, self._levels[definition.gear], 0.0)

    # The hand and the charges

    def hand(self) -> str | None:
        return self._hand

    def set_hand(self, item: str | None) -> None:
        """Hold any item, or nothing. A different one turns off every charge that needs the hand."""
        if item != self._hand:
            self._hand = item
            self._running = {charge for charge in self._running if not self.catalogue.charges[charge].hand}

    def charge_of(self, item: str | None) -> str | None:
        """The first charge that this item carries."""
        if item is None:
            return None
        return next((charge.key for charge in self.catalogue.charges.values() if charge.item == item), None)

    def lit(self) -> bool:
        """Whether the item held is burning."""
        charge = self.charge_of(self._hand)
        return charge is not None and self.catalogue.charges[charge].hand and self.running(charge)

    def charge(self, charge: str) -> float:
        """The units left."""
        return self._left[charge]

    def charge_set(self, charge: str, units: float) -> None:
        """Store the units, within 0 and the capacity. It neither starts nor stops the charge."""
        full = self.catalogue.charges[charge].full
        self._left[charge] = checks.number(min(max(units, 0.0), full), f"the units of {charge!r}")

    def charge_fill(self, charge: str) -> None:
        self._left[charge] = self.catalogue.charges[charge].full

    def running(self, charge: str) -> bool:
        return self.catalogue.charges[charge].key in self._running

    def run(self, charge: str, on: bool = True) -> bool:
        """Start or stop a charge. False if it cannot start: it is empty, or its item must be held."""
        definition = self.catalogue.charges[charge]
        if not on:
            self._running.discard(charge)
        elif self._left[charge] > 0 and (not definition.hand or definition.item == self._hand):
            self._running.add(charge)
        else:
            return False
        return True

    def burn(self, hours: float) -> None:
        """Let game hours pass for the running charges."""
        hours = checks.amount(hours, "hours")
        for key, charge in self.catalogue.charges.items():
            if key not in self._running:
                continue
            rate = charge.per_hour if charge.rate is None else self.value(charge.rate)
            # In binary, ten hours at 0.1 would leave a crumb of one unit, and light for an eleventh.
            left = _as_written(self._left[key]) - _as_written(hours) * _as_written(rate)
            self._left[key] = max(float(left), 0.0)
            if left <= 0:
                self._running.remove(key)
                self._facts.append(Fact("ran_out", charge=key, item=charge.item))

    # Reset, save, load

    def reset(self) -> None:
        """Starting levels, full charges that are off, an empty hand and no facts. No port is called."""
        self._levels = {key: kind.start for key, kind in self.catalogue.kinds.items()}
        self._left = {key: charge.full for key, charge in self.catalogue.charges.items()}
        self._running = set()
        self._hand = None
        self._facts.clear()

    def save(self) -> dict[str, Any]:
        """The levels, and the charges in thousandths. The hand and what is running are not saved."""
        thousandths = {key: math.floor(units * 1000 + 0.5) for key, units in self._left.items()}
        return {"levels": dict(self._levels), "charges": thousandths}

    def load(self, data: Mapping[str, Any], version: object = None) -> None:
        """Reset, apply a save, then `sync`, so restore the pack first. `version` is ignored."""
        levels = _saved(data, "levels", self._levels)
        thousandths = _saved(data, "charges", self._left)
        for kind, level in levels.items():
            checks.count(level, f"levels.{kind}")
        self.reset()
        self._levels.update(levels)
        for charge, saved in thousandths.items():
            self.charge_set(charge, saved / 1000)
        self.sync()

    def system(self) -> System:
        return System(reset=self.reset, tick=self.burn, save=self.save, load=self.load)

    def _is_hidden(self, kind: str) -> bool:
        return self._world is not None and self._world.hidden(kind)

    def _carries(self, item: str) -> bool:
        return self._pack is not None and self._pack.count(item) > 0


def _as_written(number: float) -> Fraction:
    return Fraction(str(number))


def _at_level(table: Sequence[float], level: int, if_empty: float) -> float:
    return table[min(level, len(table) - 1)] if table else if_empty


def _saved(data: Mapping[str, Any], section: str, known: Mapping[str, object]) -> dict[str, int]:
    entries = checks.table(checks.table(data, "a save").get(section, {}), section)
    return {key: checks.whole(entry, f"{section}.{key}") for key, entry in entries.items() if key in known}
