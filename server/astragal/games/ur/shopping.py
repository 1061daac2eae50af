"""A sensible way to use gear, for any catalogue. It sees only what a player sees."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from astragal.games.ur.actions import Buy, Errand, Hold, Refill, Run
from astragal.games.ur.appraisal import Appraiser
from astragal.games.ur.effects import Deed
from astragal.games.ur.outfit import Outfit, deeds_of
from astragal.rules.gear import Catalogue, Kit
from astragal.rules.ur import Board, RuleSet
from astragal.rules.ur._core import Engine, at_home, engine, on_board

_PLIES_A_STEP = 1.3
# The steps that must be at stake before a shield is worth burning: with no money, and at the least.
_WORTH_GUARDING, _LEAST_WORTH_GUARDING = 2.0, 0.3


class Outlook(NamedTuple):
    """What the board says about gear, given the move that is about to be played."""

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
    return choose_errand(_appraiser(state), perks(state, seat), outlook)


def perks(state: Mapping[str, Any], seat: int) -> Outfit:
    """A seat's gear, rebuilt from a client's state of a room that has gear."""
    appraiser, entry = _appraiser(state), state["gear"][seat]
    kit = Kit(appraiser.catalogue)
    kit.money, kit.rep, kit.pack = entry["money"], entry["rep"], dict(entry["pack"])
    kit.hidden = set(kit.catalogue.kinds) - {offer["kind"] for offer in entry["shop"]}
    kit.set_hand(entry["hand"])
    for kind, level in entry["levels"].items():
        kit.set_level(kind, level)
    for key, charge in entry["charges"].items():
        kit.charge_set(key, charge["left"])
        kit.run(key, charge["running"])
    return Outfit(kit, appraiser.economy)


def greedy(moves: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
    """A capture, else a rosette, else the most advanced piece."""
    return sorted(moves, key=lambda move: 2 if move["captures"] else move["rosette"])[-1]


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
    return Outlook(deeds_of(move), at_stake, steps_left * _PLIES_A_STEP)


def choose_errand(appraiser: Appraiser, outfit: Outfit, outlook: Outlook) -> Errand | None:
    """Buy what pays best, then run the charges that the coming move calls for and no others."""
    if purchase := appraiser.best_purchase(outfit.kit, outlook.plies_left):
        return Buy(purchase)
    kit = outfit.kit
    wanted = _wanted_charges(outfit, outlook, appraiser.step_price)
    for key, plies in wanted.items():
        charge = kit.catalogue.charges[key]
        if not _lasts(outfit, key, plies):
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


def _wanted_charges(outfit: Outfit, outlook: Outlook, step_price: float) -> dict[str, int]:
    """The charges to run for this move, each with the plies that it must outlast. The hand holds one item."""
    kit, idle = outfit.kit, outfit.running()
    good: dict[str, tuple[float, int]] = {}
    for key in filter(outfit.carries, kit.catalogue.charges):
        lit, upkeep = outfit.running(key), outfit.upkeep(key)
        more_pay = sum(lit.pay(deed) - idle.pay(deed) for deed in outlook.deeds)
        if lit.shielded and not idle.shielded and outlook.at_stake >= _worth_guarding(outfit, key):
            # The mover's own ply burns before the opponent throws.
            good[key] = (outlook.at_stake * step_price, 1)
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


def _worth_guarding(outfit: Outfit, charge: str) -> float:
    """The more refills the purse could pay for, the less need be at stake."""
    price = outfit.economy.refills.get(charge)
    refills = 0 if price is None else (outfit.kit.money + 1) / (price + 1)
    return max(_WORTH_GUARDING / (1 + refills * refills), _LEAST_WORTH_GUARDING)


def _lasts(outfit: Outfit, charge: str, plies: int) -> bool:
    return outfit.kit.charge(charge) > plies * outfit.burn_rate(charge)


def _can_last(outfit: Outfit, charge: str, plies: int) -> bool:
    kit, price = outfit.kit, outfit.economy.refills.get(charge)
    refill_helps = kit.catalogue.charges[charge].full > plies * outfit.burn_rate(charge)
    return _lasts(outfit, charge, plies) or (refill_helps and price is not None and price <= kit.money)


def _appraiser(state: Mapping[str, Any]) -> Appraiser:
    rules = RuleSet.of(state["room"]["options"]["rules"])
    return _cached_appraiser(msgspec.json.encode(state["catalogue"]), rules)


@lru_cache(maxsize=16)
def _cached_appraiser(catalogue: bytes, rules: RuleSet) -> Appraiser:
    return Appraiser(Catalogue.from_data(msgspec.json.decode(catalogue)), rules)
