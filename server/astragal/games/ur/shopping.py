"""A sensible way to use gear, for any catalogue. It sees only what a player sees."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from astragal.games.ur.actions import Buy, Errand, Hold, Refill, Run
from astragal.games.ur.effects import Deed, Economy, economy_of
from astragal.games.ur.outfit import Outfit, deeds_of
from astragal.rules.gear import Catalogue, Kit
from astragal.rules.ur import Board, RuleSet
from astragal.rules.ur._core import Engine, at_home, engine, on_board

# Rough figures for one seat in greedy play, by the ply of either side.
_DEEDS_A_PLY: dict[Deed, float] = {"rosette": 0.11, "capture": 0.04, "home": 0.04}
_STEPS_TAKEN_A_PLY = 0.3
_PLIES_A_STEP = 1.5
_STEPS_A_TEMPO = 1.0

# Income only counts while there is time to spend it.
_PLIES_TO_SPEND = 30
# What a step of progress is worth, in plies of plain income.
_STEP_IN_PLIES = 2.0
# A charge that is run only when it matters burns for this share of the plies, and gives most of its good.
_SHARE_LIT, _SHARE_GAINED = 0.15, 0.7
# The steps that must be at stake before a shield is worth burning.
_WORTH_GUARDING = 2.0


class Outlook(NamedTuple):
    """What the board says about gear, given the move that is about to be played."""

    rules: RuleSet
    deeds: Sequence[Deed]
    at_stake: float
    """The steps that the opponent's next throw can be expected to take."""
    plies_left: float
    """In the whole match."""


def next_errand(state: Mapping[str, Any], seat: int, origin: str | None = None) -> Errand | None:
    """What the seat to move should do about gear before it moves. Ask again until the answer is None.

    `origin` is the move that it means to play; by default, the greedy one.
    """
    if "gear" not in state:
        return None
    options, view = state["room"]["options"], state["game"]
    ur = engine(RuleSet.of(options["rules"]))
    forces = ur.forces(Board.parse(view["position"]))
    move = next((move for move in view["moves"] if move["from"] == origin), None) or greedy(view["moves"])
    wins_needed = options["first_to"] - max(entry["score"] for entry in state["scores"])
    outlook = look_ahead(ur, seat, (forces[seat], forces[1 - seat]), move, view["roll"], wins_needed)
    return choose_errand(perks(state, seat), outlook)


def perks(state: Mapping[str, Any], seat: int) -> Outfit:
    """A seat's gear, rebuilt from a client's state of a room that has gear."""
    catalogue, economy = _read(msgspec.json.encode(state["catalogue"]))
    entry = state["gear"][seat]
    kit = Kit(catalogue)
    kit.money, kit.rep, kit.pack = entry["money"], entry["rep"], dict(entry["pack"])
    kit.hidden = set(catalogue.kinds) - {offer["kind"] for offer in entry["shop"]}
    kit.set_hand(entry["hand"])
    for kind, level in entry["levels"].items():
        kit.set_level(kind, level)
    for key, charge in entry["charges"].items():
        kit.charge_set(key, charge["left"])
        kit.run(key, charge["running"])
    return Outfit(kit, economy)


def greedy(moves: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
    """A capture, else a rosette, else the most advanced piece."""
    return max(reversed(moves), key=lambda move: 2 if move["captures"] else move["rosette"])


def look_ahead(
    ur: Engine, seat: int, forces: tuple[int, int], move: Mapping[str, Any], roll: int, wins_needed: int
) -> Outlook:
    """`forces` are the seat's own and its opponent's; `wins_needed` is for whoever leads the match."""
    mine, theirs = ur.play(*forces, ur.route.steps[seat][move["from"]], roll)
    steps_a_game = ur.rules.pieces * ur.route.home
    lead = max(sum(on_board(force)) + at_home(force) * ur.route.home for force in (mine, theirs))
    # A match between equals lasts about half as long again as its shortest course.
    steps_left = steps_a_game - lead + 1.5 * (wins_needed - 1) * steps_a_game
    at_stake = 0.0 if move["rosette"] else _at_stake(ur, mine, theirs)
    return Outlook(ur.rules, deeds_of(move), at_stake, steps_left * _PLIES_A_STEP)


def choose_errand(outfit: Outfit, outlook: Outlook) -> Errand | None:
    """Buy what pays best, then run the charges that the coming move calls for and no others."""
    if purchase := _best_purchase(outfit, outlook):
        return Buy(purchase)
    kit = outfit.kit
    wanted = _wanted_charges(outfit, outlook)
    for key, plies in wanted.items():
        charge = kit.catalogue.charges[key]
        if not _lasts(kit, key, plies):
            return Refill(key)
        if charge.hand and kit.hand() != charge.item:
            return Hold(charge.item)
        if not kit.running(key):
            return Run(key, True)
    idle = (key for key in kit.catalogue.charges if kit.running(key) and key not in wanted)
    return next((Run(key, False) for key in idle), None)


def _at_stake(ur: Engine, mine: int, theirs: int) -> float:
    expected = 0
    for roll, ways in enumerate(ur.rules.ways):
        taken = [mine & ur.route.facing[step + roll] for step in ur.moves(theirs, mine, roll)]
        if any(taken):
            expected += ways * (max(taken).bit_length() - 1)
    return expected / (1 << ur.rules.dice)


# What to buy


def _best_purchase(outfit: Outfit, outlook: Outlook) -> str | None:
    """The kind with the best return on its price, unless it must be saved up for."""
    kit = outfit.kit
    if not any(map(kit.can_buy, kit.catalogue.kinds)):
        return None
    budget = max(kit.money, outfit.purse)
    for_sale = [kind for kind in kit.catalogue.kinds if kit.why_not(kind) in (None, "money")]
    purse_too_small = any(kit.next_cost(kind) > budget for kind in for_sale)
    money_to_spare = kit.money >= outfit.purse
    income, steps = _worth_a_ply(outfit, outlook.rules)
    returns = {}
    for kind in for_sale:
        if (cost := kit.next_cost(kind)) > budget:
            continue
        better = _with_next_tier(outfit, kind)
        new_income, new_steps = _worth_a_ply(better, outlook.rules)
        gain = (new_income - income) * max(outlook.plies_left - _PLIES_TO_SPEND, 0)
        gain += (new_steps - steps) * outlook.plies_left * _step_price(outfit.economy)
        useful = new_steps > steps or (purse_too_small and better.purse > outfit.purse)
        if gain > cost or (useful and money_to_spare):
            returns[kind] = gain / (cost + 1)
    best = max(returns, key=returns.__getitem__, default=None)
    return best if best is not None and kit.can_buy(best) else None


def _with_next_tier(outfit: Outfit, kind: str) -> Outfit:
    kit = Kit(outfit.kit.catalogue, outfit.kit.dump())
    kit.money = kit.next_cost(kind)
    kit.buy(kind)
    return Outfit(kit, outfit.economy)


def _worth_a_ply(outfit: Outfit, rules: RuleSet) -> tuple[float, float]:
    """The money and the steps that an outfit brings, with its charges used well."""
    income, steps = idle = _yield(outfit.running(), rules)
    for key in filter(outfit.carries, outfit.kit.catalogue.charges):
        lit = _yield(outfit.running(key), rules)
        more_income, more_steps = ((new - old) * _SHARE_GAINED for new, old in zip(lit, idle, strict=True))
        income += max(more_income - _SHARE_LIT * _upkeep(outfit, key), 0)
        # Fuel for steps is paid in steps, so that a tier that only burns slower counts as help on the board.
        fuel = _SHARE_LIT * _upkeep(outfit, key) / _step_price(outfit.economy)
        steps += more_steps * more_steps / (more_steps + fuel) if more_steps > 0 else 0
    return income, steps


def _yield(outfit: Outfit, rules: RuleSet) -> tuple[float, float]:
    income = sum(rate * outfit.pay(deed) for deed, rate in _DEEDS_A_PLY.items())
    steps = _STEPS_TAKEN_A_PLY if outfit.shielded else 0.0
    if outfit.blank_roll:
        blanks_a_ply = rules.ways[0] / (1 << rules.dice) / 2
        steps += blanks_a_ply * (outfit.blank_roll + _STEPS_A_TEMPO)
    return income, steps


def _step_price(economy: Economy) -> float:
    plain_income = sum(_DEEDS_A_PLY[deed] * wage.money for deed, wage in economy.earnings.items())
    return _STEP_IN_PLIES * (plain_income or 1.0)


# What to run


def _wanted_charges(outfit: Outfit, outlook: Outlook) -> dict[str, int]:
    """The charges to run for this move, each with the plies that it must outlast. The hand holds one item."""
    kit, idle = outfit.kit, outfit.running()
    good: dict[str, tuple[float, int]] = {}
    for key in filter(outfit.carries, kit.catalogue.charges):
        lit, upkeep = outfit.running(key), _upkeep(outfit, key)
        more_pay = sum(lit.pay(deed) - idle.pay(deed) for deed in outlook.deeds)
        if lit.shielded and not idle.shielded and outlook.at_stake >= _WORTH_GUARDING:
            # The mover's own ply burns before the opponent throws.
            good[key] = (outlook.at_stake * _step_price(outfit.economy), 1)
        elif more_pay > upkeep:
            good[key] = (more_pay - upkeep, 0)
        elif lit.blank_roll > idle.blank_roll:
            good[key] = (0, 2)
        elif lit.purse > idle.purse and outlook.deeds and kit.money >= idle.purse:
            good[key] = (0, 0)
    wanted, hand = {}, None
    for key in sorted(good, key=good.__getitem__, reverse=True):
        charge, plies = kit.catalogue.charges[key], good[key][1]
        if (charge.hand and hand not in (None, charge.item)) or not _can_last(outfit, key, plies):
            continue
        wanted[key], hand = plies, charge.item if charge.hand else hand
    return wanted


def _burn_rate(kit: Kit, key: str) -> float:
    charge = kit.catalogue.charges[key]
    return charge.per_hour if charge.rate is None else kit.value(charge.rate)


def _upkeep(outfit: Outfit, key: str) -> float:
    """What a ply of burning costs in refills."""
    full = outfit.kit.catalogue.charges[key].full
    return outfit.economy.refills.get(key, 0) * min(_burn_rate(outfit.kit, key) / full, 1) if full else 0.0


def _lasts(kit: Kit, key: str, plies: int) -> bool:
    return kit.charge(key) > plies * _burn_rate(kit, key)


def _can_last(outfit: Outfit, key: str, plies: int) -> bool:
    kit, price = outfit.kit, outfit.economy.refills.get(key)
    refill_helps = kit.catalogue.charges[key].full > plies * _burn_rate(kit, key)
    return _lasts(kit, key, plies) or (refill_helps and price is not None and price <= kit.money)


@lru_cache(maxsize=8)
def _read(section: bytes) -> tuple[Catalogue, Economy]:
    catalogue = Catalogue.from_data(msgspec.json.decode(section))
    return catalogue, economy_of(catalogue)
