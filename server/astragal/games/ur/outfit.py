"""One seat's gear in a match: what it does, what it earns, and the errands that change it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from astragal.game import Illegal, Table
from astragal.games.ur.actions import Buy, Errand, Hold, Refill, Run
from astragal.games.ur.effects import MOST_MONEY, Deed, Economy, Effect, economy_of
from astragal.rules.gear import Kit
from astragal.rules.ur import RuleSet


class Outfit:
    """A kit, read through its catalogue's effects."""

    __slots__ = ("_is_running", "economy", "kit")

    def __init__(self, kit: Kit, economy: Economy) -> None:
        self.kit = kit
        self.economy = economy
        self._is_running: Callable[[str], bool] = kit.running

    def running(self, *charges: str) -> Outfit:
        """What this outfit would do if just these charges ran."""
        supposed = Outfit(self.kit, self.economy)
        supposed._is_running = charges.__contains__
        return supposed

    @property
    def shielded(self) -> bool:
        """Whether this seat's pieces cannot be taken."""
        return any(self._active("protect"))

    @property
    def blank_roll(self) -> int:
        """The worth of a throw that would be worth nothing."""
        return int(max(map(self.strength, self._active("blank_roll")), default=0))

    @property
    def purse(self) -> int:
        """The most that earnings can bring the money to."""
        return self._multiplied(self.economy.purse, self._active("purse"))

    def pay(self, deed: Deed) -> int:
        """The money for a deed, before the purse's limit."""
        wage = self.economy.earnings.get(deed)
        effects = (effect for effect in self._active("earnings") if deed in effect.on or not effect.on)
        return self._multiplied(wage.money if wage else 0, effects)

    def strength(self, effect: Effect) -> float:
        return self.kit.mult(effect.kind) if effect.value is None else self.kit.value(effect.value)

    def carries(self, charge: str) -> bool:
        """Whether the pack has the item that the charge needs, if it needs one."""
        item = self.kit.catalogue.charges[charge].item
        return item is None or item in self.kit.pack

    def burn_rate(self, charge: str) -> float:
        definition = self.kit.catalogue.charges[charge]
        return definition.per_hour if definition.rate is None else self.kit.value(definition.rate)

    def upkeep(self, charge: str) -> float:
        """What a ply of burning costs in refills."""
        full = self.kit.catalogue.charges[charge].full
        return self.economy.refills.get(charge, 0) * min(self.burn_rate(charge) / full, 1) if full else 0.0

    def earn(self, table: Table, seat: int, move: Mapping[str, Any]) -> None:
        deeds = [deed for deed in deeds_of(move) if deed in self.economy.earnings]
        if not deeds:
            return
        # A starting purse may be over the limit. It keeps what it has.
        money = min(sum(map(self.pay, deeds)), max(self.purse - self.kit.money, 0))
        rep = sum(self.economy.earnings[deed].rep for deed in deeds)
        self.kit.money += money
        self.kit.rep += rep
        table.emit({"type": "earned", "seat": seat, "money": money, "rep": rep})

    def errands(self, free: bool) -> Iterator[Errand]:
        """Those that it can run and that would change something. `free` ones are `Hold` and `Run`."""
        kit = self.kit
        yield from (Buy(kind) for kind in kit.kinds_at() if kit.can_buy(kind))
        if free:
            yield from (Hold(item) for item in (None, *kit.pack) if item != kit.hand())
        for key in filter(self.carries, kit.catalogue.charges):
            charge, left = kit.catalogue.charges[key], kit.charge(key)
            if left < charge.full and self.economy.refills.get(key, math.inf) <= kit.money:
                yield Refill(key)
            if free and (kit.running(key) or (left > 0 and (not charge.hand or charge.item == kit.hand()))):
                yield Run(key, not kit.running(key))

    def run_errand(self, table: Table, seat: int, errand: Errand) -> None:
        match errand:
            case Buy(kind):
                self._buy(kind)
            case Hold(item):
                self._hold(item)
                table.emit({"type": "gear_held", "seat": seat, "item": item})
            case Run(charge, on):
                self._run(charge, on)
                table.emit({"type": "gear_ran", "seat": seat, "charge": charge, "on": on})
            case Refill(charge):
                cost = self._refill(charge)
                table.emit({"type": "gear_refilled", "seat": seat, "charge": charge, "cost": cost})

    def _buy(self, kind: str) -> None:
        kit = self.kit
        match kit.why_not(kind):
            case None:
                kit.buy(kind)
            case "best":
                raise Illegal(f"there is no better {kind} to buy", "best")
            case "rep":
                needed = kit.next_rep(kind)
                raise Illegal(f"{kit.next_name(kind)} needs {needed} rep, and you have {kit.rep}", "rep")
            case "money":
                raise self._too_dear(kit.next_name(kind), kit.next_cost(kind))
            case _:
                raise Illegal(f"the shops sell {_listed(kit.kinds_at())}, not {kind!r:.40}", "unknown_kind")

    def _hold(self, item: str | None) -> None:
        if item is not None and item not in self.kit.pack:
            raise Illegal(f"your pack has {_listed(list(self.kit.pack))}, not {item!r:.40}", "no_item")
        self.kit.set_hand(item)

    def _run(self, charge: str, on: bool) -> None:
        self._require_charge(charge)
        if self.kit.run(charge, on):
            return
        if self.kit.charge(charge) <= 0:
            raise Illegal(f"{charge} is used up: refill it first", "empty")
        raise Illegal(f"hold the {self.kit.catalogue.charges[charge].item} first", "not_held")

    def _refill(self, charge: str) -> int:
        self._require_charge(charge)
        cost = self.economy.refills.get(charge)
        if cost is None:
            raise Illegal(f"{charge} cannot be refilled", "no_refill")
        if self.kit.charge(charge) >= self.kit.catalogue.charges[charge].full:
            raise Illegal(f"{charge} is already full", "full")
        if cost > self.kit.money:
            raise self._too_dear(f"refilling {charge}", cost)
        self.kit.money -= cost
        self.kit.charge_fill(charge)
        return cost

    def _require_charge(self, charge: str) -> None:
        charges = self.kit.catalogue.charges
        if charge not in charges:
            raise Illegal(f"the charges are {_listed(list(charges))}, not {charge!r:.40}", "unknown_charge")
        if not self.carries(charge):
            raise Illegal(f"you have no {charges[charge].item}: buy one first", "no_item")

    def _too_dear(self, what: str, cost: int) -> Illegal:
        return Illegal(f"{what} costs {cost}, and you have {self.kit.money}", "money")

    def _active(self, does: str) -> Iterator[Effect]:
        for effect in self.economy.effects:
            if effect.does != does or not self.kit.owned(effect.kind):
                continue
            if effect.charge is None or self._is_running(effect.charge):
                yield effect

    def _multiplied(self, base: int, effects: Iterator[Effect]) -> int:
        """In decimal and rounded down once, so that 100 times 1.15 is 115."""
        factor = math.prod(Decimal(str(self.strength(effect))) for effect in effects)
        return min(int(base * factor), MOST_MONEY)


def outfits(table: Table) -> list[Outfit]:
    economy = economy_of(table.gear[0].catalogue)
    return [Outfit(kit, economy) for kit in table.gear]


def equip(table: Table, rules: RuleSet) -> None:
    """Give each seat what it begins the match with."""
    start = table.options.gear
    for outfit in outfits(table):
        kit = outfit.kit
        if start is not True:
            kit.money, kit.rep = start.money, start.rep
        for kind in kit.catalogue.kinds.values():
            if kit.owned(kind.key) and kind.item is not None:
                kit.pack.setdefault(kind.item, 1)
            # No throw is worth nothing under these rules, so such a kind would only take a player's money.
            if rules.zero_rolls and _does(outfit.economy, kind.key) == {"blank_roll"}:
                kit.hidden.add(kind.key)


def deeds_of(move: Mapping[str, Any]) -> list[Deed]:
    """What an entry of `moves` is paid for."""
    done: dict[Deed, bool] = {
        "rosette": move["rosette"],
        "capture": move["captures"],
        "home": move["to"] == "home",
    }
    return [deed for deed, is_done in done.items() if is_done]


def _does(economy: Economy, kind: str) -> set[str]:
    return {effect.does for effect in economy.effects if effect.kind == kind}


def _listed(names: list[str]) -> str:
    return ", ".join(names) or "nothing"
